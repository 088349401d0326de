"""From the experts' states to one probability, in two steps that both learn as they go.

Calibration: a state such as "seen twice, both 1" means much in one context and little in another. So each expert
keeps, for each of its states, how often a 1 really followed.

Mixing: the calibrated log-odds are added up with weights, and each weight then moves down the gradient of the code
length, which is simply input × error. There are four mixers, each choosing its weights by something that it knows
about the situation, and a last one mixes their verdicts.

All of it is integer arithmetic, so every CPU gets the same bits. Floats appear only where they give exact integers.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shannoncode.jit.scalars import F32, I16, I32, U16, unrolled, where
from shannoncode.jit.spans import Out, Span, Table, fill, view
from shannoncode.jit.vectors import (
    Lanes,
    Pattern,
    Vector,
    add_saturating,
    convert,
    load,
    lookup,
    multiply_add_pairs,
    multiply_rounding,
    reinterpret,
    shuffle,
    splat,
    store,
    total,
)
from shannoncode.models.mixing.counters import CONTEXTS, EXPERTS, HALVES, LANE_NUMBERS, STATES

CERTAIN = 1 << 16  # a chance is out of this
MIXERS = 4
CHOICES = 256  # sets of weights for each mixer
INPUTS = 2 * EXPERTS  # each expert's calibrated log-odds, then its raw lean, in 512ths of a bit

# A lesson is what a prediction leaves behind to be learnt from. These are its parts, in 16-bit places.
_LOG_ODDS, _LEANS, _ENTRIES, _VERDICTS = range(0, 4 * EXPERTS, EXPERTS)
_CHOSEN = _VERDICTS + MIXERS
_CHANCE = _CHOSEN + MIXERS
ANSWER = _CHANCE + 1
_CALIBRATIONS = 4 * EXPERTS  # of two places each
LESSON = 6 * EXPERTS

_INTEGERS, _PER_MIXER = Lanes(I32, EXPERTS), Lanes(I32, MIXERS)
_EVEN, _ODD = Pattern([0, 2, 8, 10, 4, 6, 12, 14]), Pattern([1, 3, 9, 11, 5, 7, 13, 15])
_LOW, _HIGH = Pattern(range(4)), Pattern(range(4, 8))

_ONE = 1 << 22  # a calibration is a probability of 22 bits, above a count of 9
_COUNT_BITS = 9
_MOST_COUNTED = 500
_FIRST_WEIGHT = 2400  # about a seventh, for the log-odds. The leans start with none
_SUREST = 2047  # a verdict is in 128ths of a bit


def _chances() -> Iterator[int]:
    """CERTAIN / (1 + 2**(-verdict / 128)), from verdict -_SUREST up."""
    odds, rising = 1 << 32, []
    for _ in range(_SUREST + 1):
        rising.append(min((CERTAIN << 32) // ((1 << 32) + odds), CERTAIN - 1))
        odds = odds * 4271771996 >> 32  # 2**(-1 / 128)
    yield from (CERTAIN - chance for chance in rising[:0:-1])
    yield from rising


_CHANCES = Table(U16, _chances)


class Network(NamedTuple):
    calibrations: Out[I32]  # by state, then by expert
    weights: Out[I16]  # in 2**-14ths, by mixer, then by choice, then by input
    last_weights: Out[I32]  # in 2**-16ths


def reset(network: Network) -> None:
    """A counter is at first believed to mean what its lean says. Nothing is assumed of the other experts."""
    for state in range(STATES):
        beliefs = splat(_INTEGERS, (2 * (state >> 6 ^ 16) + 1) * (_ONE // 64))
        beliefs = where(load(_INTEGERS, LANE_NUMBERS, 0) < CONTEXTS, beliefs, _ONE // 2)
        store(network.calibrations, state * EXPERTS, beliefs << _COUNT_BITS)
    for at in range(0, len(network.weights), INPUTS):
        store(network.weights, at, splat(HALVES, _FIRST_WEIGHT))
        store(network.weights, at + EXPERTS, splat(HALVES, 0))
    fill(network.last_weights, (1 << 16) // MIXERS)


def _log_odds(calibrations: Vector) -> Vector:
    """log2(p / (1 - p)). A float's bits are its logarithm: exact at powers of 2, and straight between them."""
    ones = calibrations >> _COUNT_BITS
    return convert((reinterpret(convert(ones, F32), I32) - reinterpret(convert(_ONE - ones, F32), I32)) >> 14, I16)


def _limited(verdict: Any) -> Any:
    return max(min(verdict, _SUREST), -_SUREST)


def _terms(weights: Span[I16], at: int, log_odds: Vector, leans: Vector) -> Vector:
    first, second = load(HALVES, weights, at), load(HALVES, weights, at + EXPERTS)
    return multiply_add_pairs(first, log_odds) + multiply_add_pairs(second, leans)


def _add_neighbours(a: Vector, b: Vector) -> Vector:
    """Halve two vectors into one, so that the four mixers' sums end up side by side."""
    return shuffle(a, b, _EVEN) + shuffle(a, b, _ODD)


def predict(network: Network, states: Vector, counters: Vector, choices: tuple[int, ...], lesson: Out[U16]) -> int:
    """The chance of a 1. The caller adds the answer to the lesson."""
    entries = states * EXPERTS + convert(load(HALVES, LANE_NUMBERS, 0), U16)
    calibrations = lookup(network.calibrations, entries)
    log_odds, leans, weights = _log_odds(calibrations), counters >> 4, network.weights
    a, b, c, d = choices[0], CHOICES + choices[1], 2 * CHOICES + choices[2], 3 * CHOICES + choices[3]
    sums = _add_neighbours(
        _add_neighbours(_terms(weights, a * INPUTS, log_odds, leans), _terms(weights, b * INPUTS, log_odds, leans)),
        _add_neighbours(_terms(weights, c * INPUTS, log_odds, leans), _terms(weights, d * INPUTS, log_odds, leans)),
    )
    verdicts = _limited((shuffle(sums, sums, _LOW) + shuffle(sums, sums, _HIGH)) >> 16)
    verdict = total(verdicts * load(_PER_MIXER, network.last_weights, 0)) >> 16
    chance: int = _CHANCES[_limited(verdict) + _SUREST]

    store(lesson, _LOG_ODDS, log_odds)
    store(lesson, _LEANS, leans)
    store(lesson, _ENTRIES, entries)
    store(lesson, _VERDICTS, verdicts)
    store(view(lesson, I32), _CALIBRATIONS // 2, calibrations)
    lesson[_CHOSEN], lesson[_CHOSEN + 1], lesson[_CHOSEN + 2], lesson[_CHOSEN + 3], lesson[_CHANCE] = a, b, c, d, chance
    return chance


def _nudge(weights: Out[I16], at: int, inputs: Vector, step: int) -> None:
    store(weights, at, add_saturating(load(HALVES, weights, at), multiply_rounding(inputs, step)))


def train(network: Network, lesson: Span[U16], rate: int) -> None:
    """Each mixer learns from its own error, as though it were the only one."""
    signed, answer = view(lesson, I16), lesson[ANSWER] * CERTAIN
    log_odds, leans = load(HALVES, signed, _LOG_ODDS), load(HALVES, signed, _LEANS)
    for mixer in unrolled(MIXERS):
        at = lesson[_CHOSEN + mixer] * INPUTS
        step = (answer - _CHANCES[signed[_VERDICTS + mixer] + _SUREST]) * rate >> 16
        _nudge(network.weights, at, log_odds, step)
        _nudge(network.weights, at + EXPERTS, leans, step)
    verdicts = load(_PER_MIXER, signed, _VERDICTS)
    change = (verdicts * (answer - lesson[_CHANCE]) + (1 << 16)) >> 17
    store(network.last_weights, 0, load(_PER_MIXER, network.last_weights, 0) + change)


def calibrate(network: Network, lesson: Out[U16]) -> None:
    """Move each calibration towards the answer.

    Up to four lessons may have read the same one. Each goes at most a sixth of the way, so 0 < p < 1 stays true.
    """
    changes = view(lesson, I32)[_CALIBRATIONS // 2 :]
    calibrations = load(_INTEGERS, changes, 0)
    counts, gaps = calibrations & ((1 << _COUNT_BITS) - 1), lesson[ANSWER] * _ONE - (calibrations >> _COUNT_BITS)
    steps = convert(convert(gaps, F32) / convert(counts + 6, F32), I32) << _COUNT_BITS
    store(changes, 0, where(counts < _MOST_COUNTED, steps + 1, steps))
    for expert in unrolled(EXPERTS):
        network.calibrations[lesson[_ENTRIES + expert]] += changes[expert]


def learning_rate(at: int) -> int:
    """In 2**-20ths: quick while the weights know nothing, and half way to steady after 16 kB."""
    return 2300 + (15000 << 14) // (at + (1 << 14))
