"""Latents to residuals: what is left of each once it has been predicted from those before it.

The stages are differences of some order; a linear filter over the rows and planes before; linear predictive coding
(LPC) over the neighbours in the row; and a multiple of the channel before. First differences under the filter
`1 * the row before` are the Lorenzo predictor.

A filter's inverse needs its own output, so a vector cannot hold an element and its tap. Taps in other rows are far
enough. For LPC a chunk is cut into segments, which are transposed so that each lane runs along one.
"""

from typing import Any

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import UP_1, F32x16, F32x32, I32x16, I32x32, Lanes, Pattern, U8x16
from shannoncode.runtime.scalars import F32, I32, I64, U8, unrolled, where
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, at_least, at_most, convert, load, reinterpret, shuffle, splat, store

MOST_ORDER, MOST_TAPS, WEIGHT_BITS, NEAREST_TAP = 7, 12, 12, 16
SEGMENTS, SEGMENT = 32, 256
CHUNK = SEGMENTS * SEGMENT
FILL = 255  # in `is_fill`, which is empty for a column that has no fill value
_GREATEST_PREDICTION, _HALF_BITS = 2.0**30, 0x3F000000

# Shuffles within 16 bytes, or of whole such pieces, are the quick ones. Of two vectors, lanes 0 to 15 are the first's.
_LAST = Pattern([15] * 16)
_SUM_1, _SUM_2 = (Pattern(16 + lane - step if lane & 3 >= step else 0 for lane in range(16)) for step in (1, 2))
_SUM_4, _SUM_8 = (Pattern(15 + (lane & -step) if lane & step else 0 for lane in range(16)) for step in (4, 8))
_LOW_1, _LOW_2, _LOW_4, _LOW_8 = (Pattern(i + 16 - step if i & step else i for i in range(16)) for step in (1, 2, 4, 8))
_HIGH_1, _HIGH_2, _HIGH_4, _HIGH_8 = (
    Pattern(i + (16 if i & step else step) for i in range(16)) for step in (1, 2, 4, 8)
)


class Tap(Struct):
    lag: int = field(I64)
    weight: int = field(I64)  # in units of 2**-WEIGHT_BITS


class Filter(Struct):
    count: int = field(I64)
    taps: Out[Tap] = field(Tap, MOST_TAPS)  # the farthest first


def clear_fill(lanes: Lanes, values: Out[Any], is_fill: Span[U8]) -> None:
    for at in range(0, len(values) if len(is_fill) else 0, 16):
        store(values, at, where(load(U8x16, is_fill, at) == FILL, 0, load(lanes, values, at)))


@outlined
def difference(lanes: Lanes, values: Out[Any], is_fill: Span[U8]) -> None:
    """Subtract from each value the one before it. Fill elements are passed over, and left 0."""
    if len(is_fill):
        before = 0
        for at in range(len(values)):
            value = where(is_fill[at] == FILL, before, values[at])
            values[at], before = value - before, value
        return
    for at in range(len(values) - 16, 0, -16):
        store(values, at, load(lanes, values, at) - load(lanes, values, at - 1))
    first = load(lanes, values, 0)
    store(values, 0, first - shuffle(splat(lanes, 0), first, UP_1))


@outlined
def accumulate(lanes: Lanes, differences: Span[Any], values: Out[Any], before: int) -> int:
    """The inverse, as a prefix sum that goes on from `before`. Give the last sum."""
    zeros, carry = splat(lanes, 0), splat(lanes, before)
    for at in range(0, len(values), 16):
        sums = load(lanes, differences, at)
        sums += shuffle(zeros, sums, _SUM_1)
        sums += shuffle(zeros, sums, _SUM_2)
        sums += shuffle(zeros, sums, _SUM_4)
        sums += shuffle(zeros, sums, _SUM_8)
        store(values, at, sums + carry)
        carry += shuffle(sums, sums, _LAST)
    return int(carry[0])


def rounded(prediction: Vector) -> Vector:
    """To the nearest integer, and halves away from zero."""
    within = at_most(at_least(prediction, -_GREATEST_PREDICTION), _GREATEST_PREDICTION)
    return convert(within + reinterpret(reinterpret(within, I32) & -1 << 31 | _HALF_BITS, F32), I32)


def _predicted(lanes: Lanes, lags: Span[I64], weights: Span[F32], source: Span[I32], at: int) -> Vector:
    prediction = load(lanes, source, at - lags[0]) * weights[0]
    for tap in range(1, len(lags)):
        prediction += load(lanes, source, at - lags[tap]) * weights[tap]
    return rounded(prediction)


def _run_taps(
    taps: Span[Tap], unit: int, source: Span[I32], values: Out[I32], is_fill: Span[U8], start: int, end: int, sign: int
) -> None:
    """For a range in which every tap is within the source. Where none is too near, 32 values go at a time."""
    lags, weights = stack(I64, MOST_TAPS)[: len(taps)], stack(F32, MOST_TAPS)
    for tap in range(len(taps)):
        lags[tap], weights[tap] = taps[tap].lag * unit, taps[tap].weight * (sign / (1 << WEIGHT_BITS))
    pairs = 0 if len(is_fill) or 0 < lags[len(lags) - 1] < 32 else end - start >> 5
    for turn in range(pairs):
        at = start + 32 * turn if sign > 0 else end - 32 - 32 * turn
        store(values, at, load(I32x32, values, at) + _predicted(F32x32, lags, weights, source, at))
    for turn in range(2 * pairs, end - start >> 4):
        at = start + 16 * turn if sign > 0 else end - 16 - 16 * turn
        value = load(I32x16, values, at) + _predicted(F32x16, lags, weights, source, at)
        store(values, at, where(load(U8x16, is_fill, at - start) == FILL, 0, value) if len(is_fill) else value)


@outlined
def run_filter(
    filter_: Filter, unit: int, source: Span[I32], values: Out[I32], is_fill: Span[U8], start: int, sign: int
) -> None:
    """Subtract the prediction from values[start:] (sign -1) or add it (1). The source may be the values themselves.

    is_fill is for values[start:], and lags are in units of `unit`.
    A tap is left out of each vector that it would reach before the source's start.
    """
    taps = filter_.taps[: filter_.count]
    for turn in range(len(taps)):
        first = len(taps) - 1 - turn if sign > 0 else turn
        low = max(taps[first].lag * unit + 15 & -16, start)
        high = min(taps[first - 1].lag * unit + 15 & -16, len(values)) if first else len(values)
        if low < high:
            _run_taps(taps[first:], unit, source, values, is_fill[low - start :], low, high, sign)


def _exchange(tile: Out[I32], step: int, low: Pattern, high: Pattern) -> None:
    """Swap one bit of each value's line with the same bit of its lane."""
    for pair in unrolled(8):
        at = 16 * (pair + (pair & -step))
        a, b = load(I32x16, tile, at), load(I32x16, tile, at + 16 * step)
        store(tile, at, shuffle(a, b, low))
        store(tile, at + 16 * step, shuffle(a, b, high))


@outlined
def _transpose(source: Span[I32], rows: int, columns: int, target: Out[I32]) -> None:
    tile = stack(I32, 256)
    for row in range(0, rows, 16):
        for column in range(0, columns, 16):
            for line in unrolled(16):
                store(tile, 16 * line, load(I32x16, source, (row + line) * columns + column))
            _exchange(tile, 1, _LOW_1, _HIGH_1)
            _exchange(tile, 2, _LOW_2, _HIGH_2)
            _exchange(tile, 4, _LOW_4, _HIGH_4)
            _exchange(tile, 8, _LOW_8, _HIGH_8)
            for line in unrolled(16):
                store(target, (column + line) * rows + row, load(I32x16, tile, 16 * line))


def run_lpc(filter_: Filter, chunk: Out[I32], spare: Out[I32], sign: int) -> None:
    """Likewise for the neighbours within each segment of a whole chunk. What lies past the data is only carried."""
    _transpose(chunk, SEGMENTS, SEGMENT, spare)
    run_filter(filter_, SEGMENTS, spare, spare[:CHUNK], stack(U8, 1)[:0], 0, sign)
    _transpose(spare, SEGMENT, SEGMENTS, chunk)
