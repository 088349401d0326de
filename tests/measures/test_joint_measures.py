import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn.metrics import mutual_info_score

import shannoncode as sc
from corpora.sources import SOURCES


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.Series,
        lambda values: (values * 40 - 120).astype(np.int8),
        lambda values: values.astype(np.uint64) + np.uint64(2**64 - 9),
        lambda values: values * 10**15,
        lambda values: values.astype(str),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: [(value, "x") for value in values],
    ],
)
def test_against_scikit_learn(form):
    random = np.random.default_rng(0)
    xs = random.integers(0, 5, 500)
    ys = xs + random.integers(0, 3, 500)
    shared = mutual_info_score(xs, ys)
    alone = scipy.stats.entropy(np.bincount(xs))
    rows = scipy.stats.entropy(list(Counter(zip(xs, ys, xs[::-1], strict=True)).values()), base=2)
    assert sc.mutual_information(form(xs), form(ys), base=math.e) == pytest.approx(shared, abs=1e-13)
    assert sc.information_gain(form(ys), form(xs)) == pytest.approx(shared / math.log(2), abs=1e-13)
    assert sc.conditional_entropy(form(xs), form(ys), base=math.e) == pytest.approx(alone - shared, abs=1e-13)
    assert sc.joint_entropy(form(xs), form(ys), form(xs[::-1])) == pytest.approx(rows, abs=1e-13)


@pytest.mark.parametrize(
    "column",
    [
        [None, float("nan"), pd.NA, pd.NaT, *"aaaa"],
        np.array([math.nan] * 4 + [1] * 4),
        np.ma.array([1, 2, 3, 4, 1, 1, 1, 1], mask=[1] * 4 + [0] * 4),
        pd.Series([None] * 4 + [1] * 4, dtype="Int64"),
        pd.Series([None, math.nan, pd.NA, None, *"aaaa"], dtype=object),
        [1, 1, 1, 1, "1", "1", "1", "1"],
    ],
)
def test_missing_values_are_one_symbol_and_types_stay_apart(column):
    assert sc.joint_entropy(column) == sc.mutual_information(column, "nnnnyyyy") == 1


def test_bounds():
    assert sc.mutual_information([], []) == 0
    assert 0 <= sc.mutual_information("abc" * 7, sorted("tuvwxyz" * 3)) < 1e-15
    assert sc.conditional_entropy("aabbc", range(5)) == 0


@pytest.mark.parametrize("ys", [[1], np.ones((2, 2)), [[1], [2]], 3])
def test_what_is_not_a_matching_column(ys):
    with pytest.raises(sc.ArgumentError, match="ys"):
        sc.mutual_information([1, 2], ys)


@pytest.mark.parametrize("name", SOURCES)
def test_seeded_sources_have_the_entropy_they_state(name):
    source = SOURCES[name]
    symbols = source.draw(200_000, seed=1)
    assert np.array_equal(symbols, source.draw(200_000, seed=1))
    assert sc.joint_entropy(symbols) == pytest.approx(sc.entropy(source.probabilities), abs=0.015)
    before = symbols[:-1] % 4
    assert sc.conditional_entropy(symbols[1:], before) == pytest.approx(source.entropy, abs=0.015)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u2", "i4", ">u8", "i8"])
def test_long_columns_at_the_edges_of_their_type_count_as_their_ranks_do(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    xs = rng.integers(0, 256, 300_000)
    ys = (xs + rng.integers(0, 9, len(xs))) % 256
    low, high = (np.array(range(first, first + 256), dtype) for first in (limits.min, limits.max - 255))
    counts = [np.unique(column, return_counts=True)[1] for column in (xs, ys, 256 * xs + ys)]
    first, second, joint = (scipy.stats.entropy(count, base=2) for count in counts)
    assert sc.mutual_information(low[xs], high[ys]) == pytest.approx(first + second - joint)
    assert sc.Distribution.from_samples(low[xs]).weights == dict(zip(low.tolist(), counts[0], strict=True))


@pytest.mark.parametrize("dtype", [int, float, object, str])
def test_masked_values_are_one_symbol(dtype):
    column = np.ma.array(np.array([1, 1, 2, 3], dtype), mask=[0, 0, 1, 1])
    assert sc.joint_entropy(column) == sc.entropy(sc.Distribution.from_samples(column)) == 1


def test_a_constant_column_has_an_entropy_of_plus_zero():
    assert repr(sc.joint_entropy([1, 1, 1])) == "0.0"


def test_unhashable_values_in_a_series_are_named():
    with pytest.raises(sc.ShannonError, match="hashable"):
        sc.joint_entropy(pd.Series([[1], [2]]))
