"""Observations of any kind as categories. Every missing value (None, NaN, NaT, pandas.NA, masked) is the same one."""

import contextlib
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode.errors import ArgumentError
from shannoncode.measures.inputs import symbols
from shannoncode.measures.kinds import Numbering, is_array, is_missing, require_ordered, require_samples
from shannoncode.runtime.seeding import seeded

Codes = NDArray[np.unsignedinteger[Any]]  # no wider than they need be: fresh memory costs more than the arithmetic

_PIECE = 1 << 18


def chosen_rows(count: int, most: int) -> slice | NDArray[np.int64]:
    """An index for all the rows, or for a random `most` of them, which are the same for any column of that length."""
    if count <= most:
        return slice(None)
    edges = np.arange(most + 1) * count // most  # one from each of equal segments, so none is drawn twice
    return seeded(0).integers(edges[:-1], edges[1:])


def _less(values: NDArray[Any], least: int) -> Codes:
    """Whole numbers, less one that is no greater than any. Right even where the subtraction wraps."""
    differences: Codes = (values - values.dtype.type(least)).view(f"u{values.itemsize}")
    return differences


def code_counts(codes: Codes) -> NDArray[np.int64]:
    """How often each code occurs. np.bincount widens all that it is given, so it is given pieces."""
    counts = np.zeros(int(codes.max(initial=0)) + 1, np.int64)
    piece = max(_PIECE, 4 * len(counts))
    for at in range(0, len(codes), piece):
        counts += np.bincount(codes[at : at + piece].astype(np.intp), minlength=len(counts))
    return counts


def count_values(samples: Any) -> dict[Any, int]:
    """How often each value of an array occurs."""
    if hasattr(samples, "factorize") and str(samples.dtype) in ("str", "string"):  # pandas holds no objects to count
        codes, labels = samples.factorize(use_na_sentinel=False)
        found = (None if is_missing(label) else label for label in labels.tolist())
        return dict(zip(found, np.bincount(codes).tolist(), strict=True))
    array = symbols(samples, "samples")
    if array.dtype.kind in "iu" and array.itemsize <= 2 and array.size > 1 << 16:  # NumPy sorts these slowly
        least = np.iinfo(array.dtype).min
        counts = code_counts(_less(array.reshape(-1), least))
        return {int(value) + least: int(counts[value]) for value in np.flatnonzero(counts)}
    if array.dtype.kind != "O":
        values, counts = np.unique(array, return_counts=True)
        return dict(zip(values.tolist(), counts.tolist(), strict=True))
    merged: Counter[Any] = Counter()
    try:
        for value, count in Counter(array.flat).items():
            merged[None if is_missing(value) else value] += count
    except TypeError as error:
        raise ArgumentError(f"samples must be hashable symbols, such as tuples: {error}.") from error
    return merged


def _renumbered(values: NDArray[Any]) -> Codes:
    """Codes no greater than the number of values. Whole numbers in a narrow range need no sorting."""
    if values.dtype.kind in "iu" and len(values):
        least = int(values.min())
        if int(values.max()) - least <= len(values):
            return _less(values, least) if least or values.dtype.kind == "i" else values
    return _less(np.unique(values, return_inverse=True)[1], 0)


def category_codes(values: Any, name: str) -> Codes:
    """One small whole number for each observation, equal where the observations are."""
    require_samples(values, name)
    require_ordered(values, name)
    if hasattr(values, "factorize"):  # pandas gives −1 for whatever it holds to be missing
        with contextlib.suppress(TypeError):  # an unhashable value, which is named below
            return _less(np.asarray(values.factorize()[0]), -1)
    if is_array(values):
        values = symbols(values, name)
        if values.ndim != 1:
            raise ArgumentError(
                f"{name} has shape {values.shape}, but must be one column, with a value for each row. "
                "For a table of probabilities or counts, use Distribution.from_table."
            )
        if values.dtype.kind != "O":
            return _renumbered(values)
    numbering = Numbering({None: 0})
    try:
        return np.fromiter(map(numbering.__getitem__, values), np.uint32).astype(np.min_scalar_type(len(numbering)))
    except TypeError as error:
        raise ArgumentError(f"{name} must be a sequence of hashable values, such as tuples: {error}.") from error


def joint_codes(first: Codes, second: Codes) -> Codes:
    """Codes for the pairs."""
    seconds = int(second.max(initial=0)) + 1
    pairs = first.astype(np.min_scalar_type((int(first.max(initial=0)) + 1) * seconds))
    pairs *= seconds
    np.add(pairs, second, out=pairs, casting="unsafe")
    return _renumbered(pairs)
