"""Joint distributions, and the measures of Jensen and Shannon and of Rényi."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import mutual_info_score

import shannoncode as sc

table = sc.Distribution.from_table


def test_cover_and_thomas_example():
    counts = np.array([[4, 2, 1, 1], [2, 4, 1, 1], [2, 2, 2, 2], [8, 0, 0, 0]]).T
    for matrix in (counts, counts * 1.0, counts / 32, [[Fraction(int(cell), 32) for cell in row] for row in counts]):
        joint = table(matrix)
        assert joint.marginal(0) == {0: 1 / 2, 1: 1 / 4, 2: 1 / 8, 3: 1 / 8}
        assert (sc.joint_entropy(joint), sc.conditional_entropy(joint)) == (27 / 8, 11 / 8)
        assert sc.conditional_entropy(joint.marginal((1, 0))) == 13 / 8
        assert sc.mutual_information(joint) == pytest.approx(3 / 8, abs=1e-15)
    assert joint.marginal(-1).exact


def test_a_table_gives_what_its_rows_do():
    xs, noise = np.random.default_rng(0).integers(0, 6, (2, 300))
    rows = pd.DataFrame({"x": np.array(list("abcdef"))[xs], "y": xs + noise})
    pairs = sc.Distribution.from_samples(zip(rows.x, rows.y, strict=True))
    for joint in (table(pd.crosstab(rows.x, rows.y)), pairs, dict(pairs), rows.value_counts(normalize=True)):
        assert sc.mutual_information(joint, base=math.e) == pytest.approx(mutual_info_score(rows.x, rows.y))
        assert sc.conditional_entropy(joint) == pytest.approx(sc.conditional_entropy(rows.x, rows.y))
    assert table(pd.crosstab(rows.x, rows.y)).marginal(0) == sc.Distribution.from_samples(rows.x)


def test_exact_weights_lose_nothing():
    thirds, sevenths = [Fraction(1, 3), Fraction(2, 3)], [Fraction(1, 7), Fraction(6, 7)]
    assert sc.mutual_information(table(np.outer(thirds, sevenths))) == 0
    assert sc.conditional_entropy(table(np.diag(thirds))) == 0
    for many in (10**20, 10**100):
        near = table([[many + 1, many - 1], [many - 1, many + 1]])
        assert sc.mutual_information(near, base=math.e) == pytest.approx(0.5 / many**2, rel=1e-12, abs=0)


def test_more_axes_and_masks():
    joint = table(np.ma.masked_equal(np.arange(8).reshape(2, 2, 2), 7))
    assert joint.marginal((0, 2)).weights == {(0, 0): 2, (0, 1): 4, (1, 0): 10, (1, 1): 5}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: table([0.5, 0.5]), "rows and columns"),
        (lambda: table([[0.5, 0.2], [0.1, 0.1]]), "sum to 0.9"),
        (lambda: table([[1, -1]]), r"\(0, 1\)"),
        (lambda: table([[1, 2], [3]]), "equal length"),
        (lambda: table([[1, 2]]).marginal(2), "axis"),
        (lambda: sc.Distribution([1]).marginal(0), "tuples"),
        (lambda: sc.mutual_information(np.eye(2) / 2), "from_table"),
        (lambda: sc.joint_entropy(np.eye(2) / 2), "from_table"),
        (lambda: sc.mutual_information(table(np.ones((2, 2, 2)))), "pairs"),
        (lambda: sc.renyi_entropy([1], -1), "alpha"),
        (lambda: sc.renyi_entropy([1], math.nan), "alpha"),
        (lambda: sc.renyi_entropy([1, 2], 2), "sum to 3"),
    ],
)
def test_mistakes(call, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        call()


@pytest.mark.parametrize("shape", [(4,), (3, 5), (50, 301)])
def test_jensen_shannon_against_scipy(shape):
    p, q = np.random.default_rng(0).dirichlet(np.full(shape[-1], 0.2), (2, *shape[:-1]))
    assert sc.js_divergence(p, q) == pytest.approx(jensenshannon(p, q, 2, axis=-1) ** 2, rel=1e-12)
    assert np.all(sc.js_divergence(p, p) == 0)


@pytest.mark.parametrize("zeros", [0, 300])
def test_jensen_shannon_at_its_bounds(zeros):
    assert sc.js_divergence({"a": 1}, {"b": 0.3, "c": 0.7}) == pytest.approx(1, abs=1e-15)
    p, q = np.pad([[1, 5e-324, 0], [0, 0, 1]], [(0, 0), (0, zeros)])
    assert 1 - 1e-15 < sc.js_divergence(p, q) <= 1


@pytest.mark.parametrize("alpha", [1e-9, 0.5, 0.8, 1 - 1e-12, 1 + 1e-9, 2, 5000])
def test_renyi_against_its_definition(alpha):
    p = [0.5, 0.25, 0.125, 0.125, 0]
    with mpmath.workdps(60):
        expected = float(mpmath.log(sum(mpmath.mpf(one) ** alpha for one in p), 2) / (1 - mpmath.mpf(alpha)))
    for form in (p, iter(p), dict(zip("abcde", p, strict=True)), np.array(p, "f4"), [p, p[::-1]]):
        assert sc.renyi_entropy(form, alpha) == pytest.approx(expected, rel=1e-13)


def test_renyi_at_its_limits():
    p = sc.Distribution.from_counts([4, 2, 1, 1, 0])
    assert [sc.renyi_entropy(p, alpha) for alpha in (0, 1, math.inf)] == [2, 1.75, 1]
    assert sc.renyi_entropy(np.array([[0.5, 1], [0.5, 0]]), 2, base=4, axis=0).tolist() == [0.5, 0]
    assert repr(sc.renyi_entropy([1], math.inf)) == repr(sc.renyi_entropy([], 2)) == "0.0"


@pytest.mark.parametrize("normalize", [False, True])
def test_the_margins_of_a_crosstab_are_left_out(normalize):
    xs, ys = pd.Series([*"aabbbc"]), pd.Series([*"xyyyzz"])
    table = pd.crosstab(xs, ys, margins=True, normalize=normalize)
    assert sc.mutual_information(sc.Distribution.from_table(table)) == pytest.approx(sc.mutual_information(xs, ys))
    assert len(sc.Distribution.from_table(pd.DataFrame({"some": [1, 2], "all": [2, 1]}))) == 4


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("whole", [True, False])
def test_an_array_gives_exactly_what_its_cells_do_as_objects(dtype, whole):
    cells = np.random.default_rng(0).integers(0, 200, (5, 40, 7))
    cells = (cells if whole or "int" in dtype else cells / cells.sum()).astype(dtype).T
    joint, expected = sc.Distribution.from_table(cells), sc.Distribution.from_table(cells.astype(object))
    cells[0] = 0  # it has its own copy
    for axis in (0, 1, -1, (2, 0)):
        assert repr(joint.marginal(axis)) == repr(expected.marginal(axis))
    assert (repr(joint), repr(joint.total)) == (repr(expected), repr(expected.total))
