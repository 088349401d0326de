"""Which byte starts the next run of a BWT output?

It is coded as two nibbles, so a whole distribution fits in one vector of 16 lanes. Four predictors each keep counts
that decay exponentially: three of order 0, at different rates, and one of order 1. Q is their linear mixture, whose
weights are a softmax, trained by gradient descent on the code length.
"""

from shannoncode.runtime.lanes import Lanes, Pattern
from shannoncode.runtime.scalars import F32, I32, U16, unrolled
from shannoncode.runtime.spans import Out, Table, fill, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    Vector,
    convert,
    load,
    multiply_high,
    reinterpret,
    shuffle,
    splat,
    store,
    with_lane,
)

Parts = tuple[Vector, Vector, Vector, Vector]  # each predictor's weighted counts
LogWeights = tuple[Vector, Vector]  # a short-term and a long-term addend of the logarithm of each weight

_NIBBLES = Lanes(U16, 16)


class _Row(Struct):
    counts: Out[U16] = field(U16, 16)


class _Predictor(Struct):
    high: _Row = field(_Row)
    low: Out[_Row] = field(_Row, 16)  # for each high nibble


class ByteCounts(Struct):
    fast: _Predictor = field(_Predictor)
    medium: _Predictor = field(_Predictor)
    slow: _Predictor = field(_Predictor)
    order1: Out[_Predictor] = field(_Predictor, 256)
    weights: Out[U16] = field(U16, 16)  # in the even places. A load spreads one across a vector for free


_FLOOR = 10  # added to every nibble's count, so that none is impossible
_WEIGHT_SUM = 65280.0  # leaves room for the floors below 2**16

_WEIGHTS = Lanes(I32, 8)  # four for the high nibble, then four for the low one
_HALF_LANES = Lanes(U16, 8)
# A mask for each nibble, and a last one for none.
_ONLY = Table(U16, lambda: (0xFFFF * (lane == nibble) for nibble in range(17) for lane in range(16)))
# What the fast and the medium count gain from a run of each level: a longer run is likelier to come back.
_GAINS = Table(
    U16, lambda: (gain for level in range(4) for gain in [11264 + 7168 * level] * 16 + [2112 + 320 * level] * 16)
)
_OCTAVE = 1 << 23  # log weights are in the units of a float's bits, so reading one as a float raises 2 to its power
_ONE = 127 * _OCTAVE


def _in_halves(lanes: list[int]) -> Pattern:
    """The same choice within each half of the vectors, which is the kind of shuffle that CPUs do fastest."""
    return Pattern([lane + half for half in (0, 8) for lane in lanes])


_UP_1, _UP_2, _UP_4 = (_in_halves([16] * step + list(range(8 - step))) for step in (1, 2, 4))
_CARRY = Pattern([16] * 8 + [7] * 8)
_ZIP_FRONT, _ZIP_BACK = (_in_halves([at + lane for lane in (0, 16, 1, 17, 2, 18, 3, 19)]) for at in (0, 4))
_PAIR_FRONT, _PAIR_BACK = (_in_halves([at + lane for lane in (0, 1, 16, 17, 2, 3, 18, 19)]) for at in (0, 4))
_QUARTER_0, _QUARTER_1, _QUARTER_2, _QUARTER_3 = (
    Pattern([at + lane for lane in (0, 1, 2, 3, 16, 17, 18, 19)]) for at in (0, 4, 8, 12)
)
_SWAP_1, _SWAP_2, _SWAP_4 = (Pattern(lane ^ step for lane in range(8)) for step in (1, 2, 4))


def start_counts(model: ByteCounts) -> LogWeights:
    """The model is all zeros on entry."""
    fill(model.slow.high.counts, 2900)
    fill(view(model.slow.low, U16), 2900)
    logs = splat(_WEIGHTS, 0), splat(_WEIGHTS, 0)
    set_weights(model, logs)
    return logs


def _only(nibble: int) -> Vector:
    return load(_NIBBLES, _ONLY, 16 * nibble)


def _sum_of_four(values: Vector) -> Vector:
    pairs = values + shuffle(values, values, _SWAP_1)
    return pairs + shuffle(pairs, pairs, _SWAP_2)


def set_weights(model: ByteCounts, logs: LogWeights) -> None:
    limit = splat(_WEIGHTS, 6 * _OCTAVE)
    powers = reinterpret(min(max(logs[0] + logs[1], -limit), limit) + _ONE, F32)
    store(model.weights, 0, reinterpret(convert(powers * _WEIGHT_SUM / _sum_of_four(powers), I32), U16))


def _weight(model: ByteCounts, index: int) -> Vector:
    return splat(_NIBBLES, model.weights[2 * index])


def _weighted(row: _Row, weight: Vector) -> Vector:
    return multiply_high(load(_NIBBLES, row.counts, 0), weight)


def _discounted(row: _Row, weight: Vector, excluded: Vector) -> Vector:
    return _weighted(row, weight - multiply_high(weight, excluded))


def predict_high(model: ByteCounts, previous: int, low_frequency: int) -> Parts:
    """Exclusion: the previous byte cannot come next, so its high nibble loses the fraction that its low one had."""
    excluded = _only(previous >> 4) & low_frequency
    return (
        _discounted(model.fast.high, _weight(model, 0), excluded),
        _discounted(model.medium.high, _weight(model, 1), excluded),
        _discounted(model.slow.high, _weight(model, 2), excluded),
        _weighted(model.order1[previous].high, _weight(model, 3)),
    )


def predict_low(model: ByteCounts, previous: int, high: int) -> Parts:
    """After the previous byte's high nibble, its low one is excluded."""
    allowed = ~_only(min(previous ^ high << 4, 16))
    return (
        _weighted(model.fast.low[high], _weight(model, 4)) & allowed,
        _weighted(model.medium.low[high], _weight(model, 5)) & allowed,
        _weighted(model.slow.low[high], _weight(model, 6)) & allowed,
        _weighted(model.order1[previous].low[high], _weight(model, 7)),
    )


def cdf_of(parts: Parts) -> Vector:
    """The CDF. Its last lane is the total, which is below 2**16."""
    zeros = splat(_NIBBLES, 0)
    cdf = (parts[0] + parts[1]) + (parts[2] + parts[3]) + _FLOOR
    cdf += shuffle(cdf, zeros, _UP_1)
    cdf += shuffle(cdf, zeros, _UP_2)
    cdf += shuffle(cdf, zeros, _UP_4)
    return cdf + shuffle(cdf, zeros, _CARRY)


def _decay(row: _Row, rate: int, gain: Vector) -> None:
    """A gain of at most the rate keeps the row's sum below 2**16."""
    store(row.counts, 0, multiply_high(load(_NIBBLES, row.counts, 0), 65536 - rate) + gain)


def _count(predictor: _Predictor, byte: int, rate: int, gain: Vector) -> None:
    _decay(predictor.high, rate, _only(byte >> 4) & gain)
    _decay(predictor.low[byte >> 4], rate, _only(byte & 15) & gain)


def update_counts(model: ByteCounts, previous: int, level: int, byte: int) -> None:
    """Note that byte followed a run of previous, whose length was of that level, from 0 to 3.

    The order-0 predictors count a run only now, as it could not have been followed by itself.
    """
    _count(model.fast, previous, 32768, load(_NIBBLES, _GAINS, 32 * level))
    _count(model.medium, previous, 3072, load(_NIBBLES, _GAINS, 32 * level + 16))
    _count(model.slow, previous, 208, splat(_NIBBLES, 208))
    _count(model.order1[previous], byte, 2048, splat(_NIBBLES, 2048))


def _partial_totals(parts: Parts) -> Vector:
    """Lanes 0, 4, 8 and 12 add up to the first predictor's total, and so on."""
    first, second, third, fourth = parts
    front = shuffle(first, second, _ZIP_FRONT) + shuffle(first, second, _ZIP_BACK)
    back = shuffle(third, fourth, _ZIP_FRONT) + shuffle(third, fourth, _ZIP_BACK)
    return shuffle(front, back, _PAIR_FRONT) + shuffle(front, back, _PAIR_BACK)


def _fractions(parts: Vector, floor: int) -> Vector:
    wide = convert(convert(parts, I32), F32)
    return wide / (_sum_of_four(wide) + floor)


def update_weights(logs: LogWeights, high: Parts, low: Parts, byte: int, room: Out[U16]) -> LogWeights:
    """A predictor gains weight if it gave a larger part of the coded nibble's count than of the total."""
    hits = splat(_HALF_LANES, 0)
    for predictor in unrolled(4):
        store(room, 16 * predictor, high[predictor])
        store(room, 64 + 16 * predictor, low[predictor])
    for predictor in unrolled(4):
        hits = with_lane(hits, predictor, room[16 * predictor + (byte >> 4)])
        hits = with_lane(hits, 4 + predictor, room[64 + 16 * predictor + (byte & 15)])
    first, second = _partial_totals(high), _partial_totals(low)
    totals = (shuffle(first, second, _QUARTER_0) + shuffle(first, second, _QUARTER_1)) + (
        shuffle(first, second, _QUARTER_2) + shuffle(first, second, _QUARTER_3)
    )
    gradient = convert((_fractions(hits, _FLOOR) - _fractions(totals, 16 * _FLOOR)) * 32768.0, I32)
    short_term, long_term = logs
    return (
        short_term - (short_term >> 5) + (gradient + shuffle(gradient, gradient, _SWAP_4)) * 160,
        long_term - (long_term >> 13) + gradient * 48,
    )
