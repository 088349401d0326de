"""Every order's counts from one pass over sorted grams.

In dictionary order, grams that start alike lie together. So a running total for each length of prefix counts
all the shorter grams too, and a prefix is the context of the grams one symbol longer.
"""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import F64, I64, divide, shift_right, trailing_zeros
from shannoncode.jit.spans import Out, Span
from shannoncode.sources.grams import COUNT_SHIFT, DEPTH_SHIFT, KEY_BITS
from shannoncode.sources.levels import Level

_SMALL = 1024  # a count below this has a cell of its own; the few larger ones are listed
_LISTED = 1 << 14
_SPECTRA = 32  # room for two a level: the grams of length n are number 2n, and those that serve as contexts 2n + 1
# The parts of the state, each with a place for every length of prefix.
_ENDED, _LONGER, _LIST_LENGTH = 0, 16, 32
_LOG_SUM, _CROSS = 0, 16


def _note(spectrum: int, count: int, small: Out[I64], listed: Out[I64], totals: Out[I64]) -> None:
    if count < _SMALL:
        small[count * _SPECTRA + spectrum] += 1
    else:
        listed[totals[_LIST_LENGTH]] = count * _SPECTRA + spectrum
        totals[_LIST_LENGTH] += 1


def _close(length: int, totals: Out[I64], logs: Out[F64], small: Out[I64], listed: Out[I64]) -> None:
    """The prefix of this length has had its last row."""
    as_context = totals[_LONGER + length]
    count = as_context + totals[_ENDED + length]
    totals[_LONGER + length] = totals[_ENDED + length] = 0
    _note(2 * length + 1, as_context, small, listed, totals)
    _note(2 * length, count, small, listed, totals)
    if count > 1:
        logarithm = math.log(count)
        if logs[_LOG_SUM + length] > 0:
            logs[_CROSS + length] += logs[_LOG_SUM + length] * (
                logarithm if count == as_context else math.log(as_context)
            )
            logs[_LOG_SUM + length] = 0
        if length:
            logs[_LOG_SUM + length - 1] += count * logarithm
    if length:
        totals[_LONGER + length - 1] += count


@kernel
def _walk(
    rows: Span[I64],
    previous: Out[I64],
    width: int,
    longest: int,
    totals: Out[I64],
    logs: Out[F64],
    small: Out[I64],
    listed: Out[I64],
) -> int:
    """Give the bytes of rows that were taken before the list filled up. With no rows, close every prefix."""
    words = len(previous)
    totals[_LIST_LENGTH] = 0
    for at in range(0, max(len(rows), 1), words):
        if totals[_LIST_LENGTH] + _SPECTRA > len(listed):
            return 8 * at
        shared = -1
        if len(rows):
            shared = longest
            for word in range(words - 1, -1, -1):
                different = (rows[at + word] ^ previous[word]) & (KEY_BITS if word == words - 1 else -1)
                previous[word] = rows[at + word]
                if different:
                    shared = divide(8 * word + (trailing_zeros(different) >> 3), width)
        for length in range(longest, shared, -1):
            _close(length, totals, logs, small, listed)
        if len(rows):
            marks = previous[words - 1]
            totals[_ENDED + (marks >> DEPTH_SHIFT & 15)] += shift_right(marks, COUNT_SHIFT)
    return 8 * len(rows)


def levels_of(batches: Iterable[memoryview], words: int, width: int, order: int) -> tuple[Level, ...]:
    previous, totals, logs = np.zeros(words, np.int64), np.zeros(_LIST_LENGTH + 1, np.int64), np.zeros(2 * _CROSS)
    small, listed = np.zeros(_SMALL * _SPECTRA, np.int64), np.empty(_LISTED, np.int64)
    found: Counter[int] = Counter()

    def walk(rows: memoryview | bytes) -> int:
        taken = _walk(rows, previous, width, order + 1, totals, logs, small, listed)
        found.update(listed[: totals[_LIST_LENGTH]].tolist())
        return taken

    for rows in batches:
        while rows:
            rows = rows[walk(rows) :]
    walk(b"")

    cells = np.flatnonzero(small[_SPECTRA:]) + _SPECTRA  # a count of 0 is no gram
    found.update(dict(zip(cells.tolist(), small[cells].tolist(), strict=True)))
    spectra: list[dict[int, int]] = [{} for _ in range(_SPECTRA)]
    for cell, times in sorted(found.items()):
        spectra[cell % _SPECTRA][cell // _SPECTRA] = times
    return tuple(Level(spectra[2 * k + 2], spectra[2 * k + 1], float(logs[_CROSS + k])) for k in range(order + 1))
