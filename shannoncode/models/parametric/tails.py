"""An integer under a mixture of curves, as a search of its range: each choice is among 16 equal parts of what is left.

A part's weight is its probability, from the tails of the curves. Those keep their relative precision however far out,
so no mode is too narrow or too distant, and an end symbol that is nearly certain pays nothing for the others.
"""

import math
from typing import Any, NamedTuple

from shannoncode.measures.exponential import exponential
from shannoncode.models.categorical.cdf import cdf_of
from shannoncode.models.categorical.logits import series
from shannoncode.models.intervals import decode_choice, interval_of, put_interval
from shannoncode.models.parametric.bins import (
    LAPLACE_FAMILY,
    NORMAL_FAMILY,
    Curves,
    decode_by_curve,
    encode_by_curve,
    lane_of,
)
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import LANE_NUMBERS, UP_1, F64x2, F64x16
from shannoncode.runtime.scalars import F64, I64, U8, divide, rarely, where
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.runtime.vectors import Vector, load, shuffle, splat, store, with_lane

FAR_SCALES = 2.0  # a mean this far outside the range leaves too little beside the end symbol to pay for the bins

_DEEPEST = 400.0  # nats: more than the 13 choices of the widest range can cost
_LEAST_WEIGHT = 1e-170
_NARROWEST = 2.0**-11  # in scales. The tails at the edges of a narrower part would cancel, so it is widened to this


class Components(NamedTuple):
    """The last three have a value for each family, for each symbol in turn or once for all."""

    families: Span[U8]
    low: int
    high: int
    means: Span[F64]
    scales: Span[F64]
    weights: Span[F64]


def _tail(family: int, z: Any) -> Any:
    """1 − F(|z|), right to three parts in 10**8."""
    z = min(abs(z), _DEEPEST)
    if family == NORMAL_FAMILY:  # a least-squares fit of the tail over e**(−z² / 2)
        u = 4 / (4 + z)
        fit = 0.066358523 + u * (-0.036980677 + u * (0.101329611 + u * (-0.084158017 + u * 0.020553576)))
        fit = 0.099735815 + u * (0.099732031 + u * (0.093487925 + u * (0.081635567 + u * (0.058305656 + u * fit))))
        exponent: Any = min(z * z * 0.5, _DEEPEST)
        return exponential(-exponent, series) * (u * fit)
    falling = exponential(-z, series)
    return falling * 0.5 if family == LAPLACE_FAMILY else falling / (1 + falling)


def _between(left: Any, right: Any, before: Any, after: Any) -> Any:
    """F(right) − F(left), given the tails there."""
    return where((left < 0.0) & (right > 0.0), 1 - before - after, abs(before - after))


def _probabilities(family: int, mean: float, scale: float, lower: Any, upper: Any) -> Any:
    inverse = 1 / max(scale, 1e-300)
    left, right = (lower - mean) * inverse, (upper - mean) * inverse
    if rarely(inverse < _NARROWEST):
        width = (upper - lower) * inverse
        widening = max(_NARROWEST - width, 0.0) * 0.5
        left, right = left - widening, right + widening
        return _between(left, right, _tail(family, left), _tail(family, right)) * min(width / _NARROWEST, 1.0)
    after, first = _tail(family, right), _tail(family, splat(F64x2, left[0]))  # neighbours share an edge
    return _between(left, right, with_lane(shuffle(after, after, UP_1), 0, first[0]), after)


@outlined
def _weigh(model: Components, at: int, first: int, size: int, unit: int, out: Out[F64]) -> None:
    count, total = len(model.families), 0.0
    row = at * count if len(model.weights) > count else 0
    for index in range(row, row + count):
        total += model.weights[index]
    starts: Any = load(F64x16, LANE_NUMBERS, 0) * unit + first
    stops: Any = min(starts + unit, first + size)
    lower, upper = where(starts == model.low, -math.inf, starts - 0.5), where(stops > model.high, math.inf, stops - 0.5)
    weights = splat(F64x16, _LEAST_WEIGHT)
    for index in range(row, row + count):
        each = _probabilities(model.families[index - row], model.means[index], model.scales[index], lower, upper)
        weights += each * (model.weights[index] / total)
    store(out, 0, where(starts < stops, weights, 0.0))


def _split(model: Components, at: int, first: int, size: int) -> tuple[int, Vector]:
    """How many integers a part has, and the CDF of the parts."""
    unit, weights = (size + 15) >> 4, stack(F64, 16)
    _weigh(model, at, first, size, unit, weights)
    return unit, cdf_of(load(F64x16, weights, 0))


def encode_by_tails(model: Components, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    if rarely(symbol < model.low or symbol > model.high):
        return -1
    first, size = model.low, model.high - model.low + 1
    while size > 1:
        unit, cdf = _split(model, at, first, size)
        part = divide(symbol - first, unit)
        start, frequency = interval_of(cdf, part, 0)
        if rarely(frequency <= 0):  # only if the parameters changed after they were checked
            return -1
        count = put_interval(intervals, count, start, frequency)
        first, size = first + part * unit, min(unit, size - part * unit)
    return count


def decode_by_tails(model: Components, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    first, size = model.low, model.high - model.low + 1
    while size > 1:
        unit, cdf = _split(model, at, first, size)
        reader, part = decode_choice(cdf, reader, peek, take)
        if rarely(part == 16):
            return reader, first, False
        first, size = first + part * unit, min(unit, size - part * unit)
    return reader, first, True


class FarCurves(NamedTuple):
    """Curves of which some are far: those are coded as mixtures of one, and the others in bins."""

    curves: Curves
    mixtures: Components


def is_far(mean: Any, scale: Any, low: int, high: int) -> Any:
    """For numbers or arrays. A scale up to 1 has too few bins to matter."""
    return (scale > 1) & ((low - mean > FAR_SCALES * scale) | (mean - high > FAR_SCALES * scale))


def _is_far_at(curves: Curves, at: int) -> Any:
    lane_of(curves, at)  # which must see every symbol
    return is_far(curves.means[at], curves.scales[at], curves.low, curves.high)


def encode_by_far_curve(model: FarCurves, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    if _is_far_at(model.curves, at):
        return encode_by_tails(model.mixtures, at, symbol, intervals, count)
    return encode_by_curve(model.curves, at, symbol, intervals, count)


def decode_by_far_curve(model: FarCurves, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    if _is_far_at(model.curves, at):
        return decode_by_tails(model.mixtures, at, reader, peek, take)
    return decode_by_curve(model.curves, at, reader, peek, take)
