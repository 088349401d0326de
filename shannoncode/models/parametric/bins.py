"""An integer under a quantised curve: first the bin of [low, high] that holds it, then its place in that.

    bin:     0              1     2     ...   runs     runs + 1
             [low, first)   runs of 2**shift integers  [last, high]

Near the mean a bin is one integer, unless the curve is so wide that neighbours are as good as equally
likely. The two outer bins take all the rest, however far it goes. They begin where the ideal code length
is above the 82 bits that one of them can cost, so no symbol is dearer than it should be.

A bin's frequency is the rise of the CDF across it, plus one so that none is empty. Once the bins are laid out,
all is done in integers.
"""

from typing import Any, NamedTuple

from shannoncode.measures.exponential import nearest, nearest_integer
from shannoncode.models.doubles import next_sixteen
from shannoncode.models.intervals import PRECISION, WHOLE, decode_uniform, encode_uniform, put_interval
from shannoncode.models.parametric.cdf_tables import GUESS_FRACTION_BITS, HEIGHT_BITS, LAPLACE, LOGISTIC, NORMAL, Family
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import F64x16
from shannoncode.runtime.scalars import F64, I64, rarely, where
from shannoncode.runtime.spans import Out, Span
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import reinterpret, splat, store

NORMAL_FAMILY, LAPLACE_FAMILY, LOGISTIC_FAMILY = range(3)
FARTHEST = 1 << 50  # the limit on low and high: doubles hold their halves exactly

_FRACTION_BITS = 62 - HEIGHT_BITS  # of a place on the curve, so that a height between two entries fits a word
_CELL = float(1 << _FRACTION_BITS)
_RUNS_IN_A_SCALE = 512.0  # at least, once runs are longer than 1, and fewer than twice that
_EXPONENT = 0x7FF << 52  # the bits of a double that hold the greatest power of two within it
_BATCH = 64  # symbols whose bins are laid out together, in vectors


class Bins(Struct):
    """Those of a batch of symbols, which each have a lane."""

    first: Out[I64] = field(I64, _BATCH)
    last: Out[I64] = field(I64, _BATCH)
    shift: Out[I64] = field(I64, _BATCH)
    runs: Out[I64] = field(I64, _BATCH)
    origin: Out[I64] = field(I64, _BATCH)  # the place on the curve at which bin 0 would begin if it were a run
    step: Out[I64] = field(I64, _BATCH)  # the length of a run there
    end: Out[I64] = field(I64, _BATCH)  # the place at which the last run ends
    spare: Out[I64] = field(I64, _BATCH)  # 2**-spare of the quantiles are kept back, to give each bin one
    least: Out[I64] = field(I64, _BATCH)  # the integers from least to most are each a bin of their own
    most: Out[I64] = field(I64, _BATCH)
    slope: Out[I64] = field(I64, _BATCH)  # the bin at a guessed place is about (guess · slope − offset) / 2**32
    offset: Out[I64] = field(I64, _BATCH)


class Parameters(NamedTuple):
    """A mean and a scale for each symbol, or one of each for all."""

    family: int
    low: int
    high: int
    means: Span[F64]
    scales: Span[F64]


class Curves(NamedTuple):
    curve: Family
    low: int
    high: int
    means: Span[F64]
    scales: Span[F64]
    bins: Bins


def curves_of(given: Parameters, bins: Bins) -> Curves:
    curve = LAPLACE if given.family == LAPLACE_FAMILY else LOGISTIC if given.family == LOGISTIC_FAMILY else NORMAL
    return Curves(curve, given.low, given.high, given.means, given.scales, bins)


@kernel
def all_between(least: float, values: Span[F64], most: float) -> bool:
    inside = 0
    for at in range(len(values)):
        inside += (least < values[at]) & (values[at] < most)
    return inside == len(values)


def _clamp(value: Any, least: Any, most: Any) -> Any:
    """NaN gives `least`, so even parameters that changed after they were checked lead nowhere out of bounds."""
    return min(max(value, least), most)


def _exponent(x: Any) -> Any:
    return (reinterpret(x, I64) >> 52) - 1023


def _lay_out(curve: Family, mean: Any, scale: Any, low: int, high: int, bins: Bins, lane: int) -> None:
    """The bins of as many symbols as the vectors have lanes. Places on the curve are in 2**-22 of a cell."""
    # The anchor's lower edge is the nearest to the mean. Under a very narrow curve only that edge cuts the
    # table, and the others need only fall outside it: hence the cap on cells for each integer.
    anchor = nearest(_clamp(mean + 0.5, low + 1, high))
    density = curve.cells / max(scale, 1e-300)
    centre = _clamp((anchor - 0.5 - mean) * density, -curve.middle, curve.middle) + curve.middle
    density = min(density, 2 * curve.middle)
    radius = nearest(_clamp(curve.reach * scale + 1.5 - abs(anchor - 0.5 - mean), 1, 2 * FARTHEST))
    first, last = max(anchor - radius, low + 1), min(anchor + radius, high)
    run: Any = reinterpret(reinterpret(_clamp(scale / _RUNS_IN_A_SCALE, 1, 2 * FARTHEST), I64) & _EXPONENT, F64)
    runs = nearest((last - first) / run)
    runs = where(runs * run < last - first, runs + 1, runs)
    step = nearest(density * run * _CELL)
    origin = nearest((centre + (first - anchor) * density) * _CELL) - step
    # The last run may be short, and its length is rounded up.
    end = _clamp(origin + step + nearest((last - first) / run * step + 1), 0, 2 * curve.middle * _CELL)
    slope = 2.0**32 / max(step, _CELL / 8)  # only a curve far wider than any range has shorter steps
    store(bins.first, lane, nearest_integer(first))
    store(bins.last, lane, nearest_integer(last))
    store(bins.shift, lane, _exponent(run))
    store(bins.runs, lane, nearest_integer(runs))
    store(bins.origin, lane, nearest_integer(origin))
    store(bins.step, lane, nearest_integer(step))
    store(bins.end, lane, nearest_integer(end))
    store(bins.spare, lane, PRECISION - 1 - _exponent(runs + 2))
    store(bins.least, lane, nearest_integer(where(first == low + 1, low, first)))
    store(bins.most, lane, nearest_integer(where(run > 1, low - 1, where(last < high, last - 1, last))))
    store(bins.slope, lane, nearest_integer(slope * (_CELL / (1 << GUESS_FRACTION_BITS))))
    store(bins.offset, lane, nearest_integer(slope * origin))


@outlined
def _lay_out_batch(model: Curves, start: int) -> None:
    for at in range(start, min(start + _BATCH, len(model.means)), 16):
        if len(model.means) == 1:
            mean, scale = splat(F64x16, model.means[0]), splat(F64x16, model.scales[0])
        else:
            mean, scale = next_sixteen(model.means, at), next_sixteen(model.scales, at)
        _lay_out(model.curve, mean, scale, model.low, model.high, model.bins, at - start)


def lane_of(model: Curves, at: int) -> int:
    """For at = 0, 1, 2... in turn."""
    if rarely(at & (_BATCH - 1) == 0):
        _lay_out_batch(model, at)
    return at & (_BATCH - 1 if len(model.means) > 1 else 0)


def _quantiles_below(curve: Family, bins: Bins, lane: int, place: int) -> int:
    cell, fraction = place >> _FRACTION_BITS, place & ((1 << _FRACTION_BITS) - 1)
    height = (curve.heights[cell] << _FRACTION_BITS) + (curve.heights[cell + 1] - curve.heights[cell]) * fraction
    return (height - (height >> bins.spare[lane])) >> (62 - PRECISION)


def _start(curve: Family, bins: Bins, lane: int, index: int) -> int:
    """The first quantile of a bin's interval, for 0 <= index <= runs + 2."""
    start = (
        _quantiles_below(curve, bins, lane, _clamp(bins.origin[lane] + index * bins.step[lane], 0, bins.end[lane]))
        + index
    )
    return int(where(index == 0, 0, where(index > bins.runs[lane] + 1, WHOLE, start)))


def _interval(curve: Family, bins: Bins, lane: int, index: int) -> tuple[int, int, int]:
    """The nearest bin that there is, and the ends of its interval. Most bins can skip the clamps, which are slow."""
    place = bins.origin[lane] + index * bins.step[lane]
    if rarely(index < 1 or index > bins.runs[lane] or place < 0 or place + bins.step[lane] > bins.end[lane]):
        index = _clamp(index, 0, bins.runs[lane] + 1)
        return index, _start(curve, bins, lane, index), _start(curve, bins, lane, index + 1)
    below, through = (
        _quantiles_below(curve, bins, lane, place),
        _quantiles_below(curve, bins, lane, place + bins.step[lane]),
    )
    return index, below + index, through + index + 1


def _members(model: Curves, bins: Bins, lane: int, index: int) -> tuple[int, int]:
    """A bin's least integer, and how many it has."""
    if index == 0:
        return model.low, bins.first[lane] - model.low
    if index > bins.runs[lane]:
        return bins.last[lane], model.high + 1 - bins.last[lane]
    least = bins.first[lane] + ((index - 1) << bins.shift[lane])
    return least, min(1 << bins.shift[lane], bins.last[lane] - least)


def encode_by_curve(model: Curves, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    if model.low == model.high:
        return count if symbol == model.low else -1
    bins, lane = model.bins, lane_of(model, at)
    index, plain = symbol - bins.first[lane] + 1, bins.least[lane] <= symbol <= bins.most[lane]
    if rarely(not plain):
        if symbol < model.low or symbol > model.high:
            return -1
        run = (symbol - bins.first[lane]) >> bins.shift[lane]
        index = bins.runs[lane] + 1 if symbol >= bins.last[lane] else max(run + 1, 0)
    _, start, end = _interval(model.curve, bins, lane, index)
    count = put_interval(intervals, count, start, end - start)
    if rarely(not plain):
        least, size = _members(model, bins, lane, index)
        return encode_uniform(symbol - least, size, intervals, count)
    return count


def _search(curve: Family, bins: Bins, lane: int, quantile: int, guess: int, too_high: bool) -> tuple[int, int, int]:
    """The bin that holds the quantile, and the ends of its interval: stride away from the guess, then halve the gap."""
    below, above = (0, guess) if too_high else (guess + 1, bins.runs[lane] + 2)
    stride = 1
    while above - below > 1:
        middle = (below + above) >> 1
        probe = max(above - stride, middle) if too_high else min(below + stride, middle)
        below, above = (probe, above) if _start(curve, bins, lane, probe) <= quantile else (below, probe)
        stride = min(2 * stride, WHOLE)
    return below, _start(curve, bins, lane, below), _start(curve, bins, lane, above)


def decode_by_curve(model: Curves, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    if model.low == model.high:
        return reader, model.low, True
    bins, lane, quantile = model.bins, lane_of(model, at), peek(reader)
    guess = (model.curve.guesses[reader.estimate] * bins.slope[lane] - bins.offset[lane]) >> 32
    index, start, end = _interval(model.curve, bins, lane, guess)
    if rarely(quantile < start or quantile >= end):
        index, start, end = _search(model.curve, bins, lane, quantile, index, quantile < start)
    reader, symbol = take(reader, start, end - start), bins.first[lane] + index - 1
    if rarely(not bins.least[lane] <= symbol <= bins.most[lane]):
        least, size = _members(model, bins, lane, index)
        reader, place, found = decode_uniform(size, reader, peek, take)
        return reader, least + place, found
    return reader, symbol, True
