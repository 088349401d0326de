"""Every order's counts from one pass over sorted grams.

In dictionary order, grams that start alike lie together. So a running total for each length of prefix counts
all the shorter grams too, and a prefix is the context of the grams one symbol longer.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shannoncode.counting.grams import COUNT_SHIFT, DEPTH_SHIFT, KEY_BITS
from shannoncode.counting.levels import Level
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import F64, I64, divide, shift_right, trailing_zeros
from shannoncode.runtime.spans import Out, Span
from shannoncode.runtime.structs import Struct, field

_LENGTHS = 16  # room for every length of prefix
_SPECTRA = 2 * _LENGTHS  # the grams of length n are spectrum 2n, and those that serve as contexts 2n + 1
_SMALL = 1024  # a count below this has a cell of its own; the few larger ones are listed
_LISTED = 1 << 14


class _Prefix(Struct):
    """The running totals of the open prefix of one length, and the sums over those before it."""

    ended: int = field(I64)  # its occurrences that no symbol follows
    continued: int = field(I64)
    log_sum: float = field(F64)  # of count · ln(count), over the grams that continue it
    cross: float = field(F64)


class _Totals(Struct):
    prefixes: Out[_Prefix] = field(_Prefix, _LENGTHS)
    listed: int = field(I64)


class _Counts(NamedTuple):
    totals: _Totals
    small: Out[I64]
    listed: Out[I64]


def _note(found: _Counts, spectrum: int, count: int) -> None:
    if count < _SMALL:
        found.small[count * _SPECTRA + spectrum] += 1
    else:
        found.listed[found.totals.listed] = count * _SPECTRA + spectrum
        found.totals.listed += 1


def _close(found: _Counts, length: int) -> None:
    """No more rows have the open prefix of this length."""
    prefix = found.totals.prefixes[length]
    as_context, count = prefix.continued, prefix.continued + prefix.ended
    prefix.continued = prefix.ended = 0
    _note(found, 2 * length + 1, as_context)
    _note(found, 2 * length, count)
    if prefix.log_sum > 0:
        prefix.cross += prefix.log_sum * math.log(as_context)
        prefix.log_sum = 0
    if length and count:
        context = found.totals.prefixes[length - 1]
        context.continued += count
        if count > 1:
            context.log_sum += count * math.log(count)


def _symbols_shared(row: Span[I64], other: Span[I64], width: int, longest: int) -> int:
    for word in range(len(row)):
        different = (row[word] ^ other[word]) & (KEY_BITS if word == len(row) - 1 else -1)
        if different:
            return divide(8 * word + (trailing_zeros(different) >> 3), width)
    return longest


@kernel
def _scan(
    rows: Span[I64], previous: Out[I64], width: int, longest: int, totals: _Totals, small: Out[I64], listed: Out[I64]
) -> int:
    """Give the bytes of rows that were taken before the list filled up. With no rows, close every prefix."""
    found, words = _Counts(totals, small, listed), len(previous)
    found.totals.listed = 0
    for at in range(0, max(len(rows), 1), words):
        if found.totals.listed + _SPECTRA > len(listed):
            return 8 * at
        row = rows[at : at + words]
        for length in range(longest, _symbols_shared(row, previous, width, longest) if len(row) else -1, -1):
            _close(found, length)
        if len(row):
            for word in range(words):
                previous[word] = row[word]
            depth = row[words - 1] >> DEPTH_SHIFT & _LENGTHS - 1
            found.totals.prefixes[depth].ended += shift_right(row[words - 1], COUNT_SHIFT)
    return 8 * len(rows)


def levels_of(batches: Iterable[memoryview], words: int, width: int, order: int) -> tuple[Level, ...]:
    previous, small = np.zeros(words, np.int64), np.zeros(_SMALL * _SPECTRA, np.int64)
    totals = _Totals(memoryview(bytearray(_Totals.nbytes)))
    listed = np.empty(_LISTED, np.int64)
    found: Counter[int] = Counter()

    def scan(rows: memoryview | bytes) -> int:
        taken = _scan(rows, previous, width, order + 1, totals.buffer, small, listed)
        found.update(listed[: totals.listed].tolist())
        return taken

    for rows in batches:
        while rows:
            rows = rows[scan(rows) :]
    scan(b"")

    cells = np.flatnonzero(small[_SPECTRA:]) + _SPECTRA  # a count of 0 is no gram
    found.update(dict(zip(cells.tolist(), small[cells].tolist(), strict=True)))
    spectra: list[dict[int, int]] = [{} for _ in range(_SPECTRA)]
    for cell, times in sorted(found.items()):
        spectra[cell % _SPECTRA][cell // _SPECTRA] = times
    prefixes = totals.prefixes
    return tuple(Level(spectra[2 * k + 2], spectra[2 * k + 1], prefixes[k].cross) for k in range(order + 1))
