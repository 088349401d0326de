"""An argument is taken for what it is, or refused: masks, mappings, sets, tables, sparse matrices and generators."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import shannoncode as sc
from shannoncode import continuous, losses

LN2 = math.log(2)
SAMPLES = np.random.default_rng(0).normal(size=(2, 200))
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def hiding(values, junk):
    """The values, and then one that is masked."""
    array = np.ma.array([*values, junk])
    array[-1] = np.ma.masked
    return array


# Each call, with its argument, and a value for it that would spoil the result.
LEFT_OUT = {
    "counts": (sc.entropy_of_counts, [5, 5], 999),
    "entropy": (sc.entropy, [0.5, 0.5], 0.5),
    "long entropy": (sc.entropy, [1 / 256] * 256, math.nan),
    "kl": (lambda p: sc.kl_divergence(p, p), [0.25, 0.75], -1),
    "distribution": (lambda p: sc.entropy(sc.Distribution(p)), [0.5, 0.5], 7),
    "from_counts": (lambda counts: sc.entropy(sc.Distribution.from_counts(counts)), [1, 3], 7),
    "binary labels": (lambda y: losses.binary_cross_entropy(y, [0.5, 0.25, 1e-6][: len(y)]), [1, 0], 1),
    "binary predictions": (lambda q: losses.binary_cross_entropy([1] * len(q), q), [0.5, 0.25], 9),
    "binary logits": (lambda z: losses.binary_cross_entropy([1] * len(z), z, from_logits=True), [1, 2], math.nan),
    "classes": (lambda y: losses.categorical_cross_entropy(y, [[0.2, 0.8]] * len(y)), [1, 1], -5),
    "one-hot": (lambda y: losses.perplexity(y, [[0.2, 0.8]] * len(y)), [[0, 1]], [1, 0]),
    "rows": (lambda q: losses.categorical_cross_entropy([0] * len(q), q), [[0.2, 0.8]], [0.9, 0.1]),
    "a class": (lambda z: losses.categorical_cross_entropy(0, z, from_logits=True), [1, 2], 50),
    "bernoulli": (lambda x: losses.negative_log_likelihood(x, losses.Bernoulli(0.2)), [1, 0], 3),
    "bernoulli p": (lambda p: losses.negative_log_likelihood([1] * len(p), losses.Bernoulli(p)), [0.5], 0.1),
    "normal": (lambda x: losses.negative_log_likelihood(x, continuous.Normal()), [1, 2], 99),
    "mapping": (lambda x: losses.negative_log_likelihood(x, {"a": 0.25, "b": 0.75}), ["a", "b"], "a"),
    "gaussian values": (lambda x: losses.gaussian_loss(x, 0).loss, [1, 2], 99),
    "gaussian means": (lambda x: losses.gaussian_loss([0] * len(x), x).loss, [1, 2], math.inf),
    "differential": (continuous.differential_entropy, SAMPLES[0], 1e9),
    "continuous kl": (lambda x: continuous.kl_divergence(x, continuous.Normal(1, 1)), SAMPLES[0], 1e9),
    "continuous q": (lambda x: continuous.cross_entropy(SAMPLES[1], x), SAMPLES[0], 0.1),
}


@pytest.mark.parametrize("name", LEFT_OUT)
def test_a_masked_number_is_left_out(name):
    call, values, junk = LEFT_OUT[name]
    masked = hiding(values, junk)
    before = masked.data.copy()
    assert call(masked) == pytest.approx(call(np.array(values)))
    assert np.array_equal(masked.data, before, equal_nan=before.dtype.kind == "f")


def test_results_for_each_value_keep_the_mask():
    p = hiding([0.5], 0.25)
    assert sc.information(p).tolist() == sc.binary_entropy(p).tolist() == [1, None]
    assert losses.binary_cross_entropy([1, 1], p, reduction="none").tolist() == [pytest.approx(LN2), None]
    assert losses.binary_cross_entropy(hiding([1], 1), 0, base=2, reduction="none").tolist() == [math.inf, None]
    assert sc.entropy([hiding([0.5, 0.5], 3), hiding([1, 0], 3)]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda: continuous.Normal(hiding([0], 5)),
        lambda: sc.measure(hiding([1, 1], 2), symbols="i64"),
        lambda: losses.negative_log_likelihood(hiding([0], 1), sc.models.Categorical([0.5, 0.5])),
    ],
)
def test_a_masked_number_that_cannot_be_left_out_is_refused(call):
    with pytest.raises(sc.ArgumentError, match="masked"):
        call()


OF_SAMPLES = [
    lambda xs: sc.measure(xs).entropy,
    lambda xs: sc.entropy(sc.Distribution.from_samples(xs)),
    sc.joint_entropy,
    lambda xs: sc.mutual_information(xs, "abcd"),
    lambda xs: sc.conditional_entropy(xs, "aaaa"),
    lambda xs: sc.information_gain("abcd", xs),
]


@pytest.mark.parametrize("call", OF_SAMPLES)
@pytest.mark.parametrize(
    "make",
    [
        lambda: np.ma.array([1, 1, math.nan, 5], mask=[0, 0, 0, 1]),
        lambda: [None, np.float32("nan"), "a", "a"],
        lambda: np.array([(1, math.nan), (1, math.nan), (1, 0.0), (1, -0.0)], "i2,f8"),
        lambda: np.array([([1, 2],), ([1, 2],), ([1, 3],), ([1, 3],)], [("pair", "u1", 2)]),
        lambda: np.ma.array([(1, 2), (1, 3), (1, 4), (1, 4)], "i2,i2", mask=[(0, 1), (0, 1), (0, 0), (0, 0)]),
        lambda: pd.DataFrame({"a": list("xxyy"), "b": 1}).to_records(index=False),
        lambda: pd.Series(list("aabb"), index=[3, 3, 1, "columns"]),
        lambda: pl.Series(["a", "a", None, None]),
        lambda: pa.chunked_array([["a", None], ["a", None]]),
        lambda: (value for value in "aabb"),
    ],
)
def test_two_symbols_twice_each_are_one_bit_in_any_container(call, make):
    assert call(make()) == pytest.approx(1)


@pytest.mark.parametrize("call", OF_SAMPLES)
@pytest.mark.parametrize("column", [pl.Series, pa.array, lambda values: pd.Series(values, dtype="Int64")])
def test_a_gap_does_not_merge_large_whole_numbers(call, column):
    assert call(column([2**60, 2**60 + 1, 2**60 + 2, None])) == pytest.approx(2)


@pytest.mark.parametrize("call", [*OF_SAMPLES, lambda xs: losses.negative_log_likelihood(xs, {0: 0.5, 1: 0.5})])
def test_a_table_or_a_mapping_is_not_a_sample(call):
    for frame in FRAMES:
        with pytest.raises(sc.ArgumentError, match="measure_table"):
            call(frame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}))
    for mapping in (dict, Counter, sc.Distribution):
        with pytest.raises(sc.ArgumentError, match="from_counts"):
            call(mapping({0: 0.7, 1: 0.1, 2: 0.1, 3: 0.1}))


def test_a_mapping_from_tuples_is_a_joint_distribution():
    rows = pd.DataFrame({"x": [0] * 9 + [1], "y": [0] * 9 + [1]})
    for joint in ({(0, 0): 0.9, (1, 1): 0.1}, rows.value_counts(normalize=True)):
        assert sc.joint_entropy(joint) == pytest.approx(0.469, abs=1e-4)
    for counts in (Counter({(0, 0): 9, (1, 1): 1}), rows.value_counts()):
        with pytest.raises(sc.ArgumentError, match="from_counts"):
            sc.joint_entropy(counts)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sc.entropy({0.25, 0.75}),
        lambda: sc.entropy_of_counts({5, 6}),
        lambda: sc.entropy_of_counts(b"ab"),
        lambda: sc.entropy_of_counts("12"),
        lambda: sc.entropy_of_counts(np.array(["1", "2"])),
        lambda: sc.entropy_of_counts([1, None]),
        lambda: sc.Distribution.from_counts(frozenset({1, 2})),
        lambda: sc.Distribution.from_counts(pd.DataFrame({"a": [1]})),
        lambda: sc.mutual_information({1, 2}, [1, 2]),
        lambda: sc.kl_divergence(pd.Series([1, 1, 0]).value_counts(normalize=True), [1 / 3, 2 / 3]),
        lambda: sc.kl_divergence(pl.DataFrame({"a": [0.1], "b": [0.9]}), pl.DataFrame({"b": [0.9], "a": [0.1]})),
        lambda: losses.perplexity(pd.DataFrame({"a": [0], "b": [1]}), pd.DataFrame({"b": [0.9], "a": [0.1]})),
        lambda: losses.binary_cross_entropy([1, 1], sc.Distribution({0: 0.5, 1: 0.5})),
        lambda: continuous.differential_entropy(sc.Distribution.from_samples(range(50))),
    ],
)
def test_what_has_no_one_reading_is_refused(call):
    with pytest.raises(sc.ArgumentError):
        call()


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("form", [scipy.sparse.csr_matrix, scipy.sparse.dok_array, scipy.sparse.coo_array, np.matrix])
def test_a_matrix_of_any_class_is_its_cells(form):
    p, q = np.array([[1, 0], [0.5, 0.5]]), np.array([[0.25, 0.75], [0.5, 0.5]])
    for call in (sc.entropy, sc.information, sc.entropy_of_counts, lambda p: sc.measure(p).entropy):
        assert np.array_equal(call(form(p)), call(p))
    assert np.array_equal(sc.kl_divergence(form(p), form(q)), sc.kl_divergence(p, q))
    assert losses.perplexity(form(p), form(q)) == losses.perplexity(p, q)
    assert sc.Distribution.from_samples(form(p)) == sc.Distribution.from_samples(p)


def test_a_vast_sparse_matrix_is_not_filled_in():
    with pytest.raises(sc.LimitError, match="cells"):
        sc.entropy(scipy.sparse.coo_array((10**6, 10**6)))


def test_a_generator_is_its_values():
    assert sc.kl_divergence(iter([1, 0]), np.full(2, 0.5)) == 1
    assert losses.binary_cross_entropy(iter([1, 0]), {"a": 0.5, "b": 0.5}.values()) == pytest.approx(LN2)
    assert continuous.differential_entropy(iter(SAMPLES[0])) == continuous.differential_entropy(SAMPLES[0])


@pytest.mark.parametrize("label", ["read", "toarray", "requires_grad", "detach"])
def test_a_row_label_is_not_taken_for_a_method(label):
    """A Series gives its rows as attributes, and one of word counts may have any word."""
    column = pd.Series([0.5, 0.25, 0.25], ["name", label, "other"])
    found, expected = sc.measure(column), sc.measure(column.to_numpy())
    assert (found.path, found.symbol, found.entropy) == (expected.path, expected.symbol, expected.entropy)
    assert sc.compare(column, column.to_numpy()).kl_divergence == 0
    assert sc.entropy(column) == 1.5
