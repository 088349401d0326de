"""From the experts' states to one probability, in two steps that both learn as they go.

Calibration: a state such as "seen twice, both 1" means much in one context and little in another. So each expert
keeps, for each of its states, how often a 1 really followed.

Mixing: the calibrated log-odds are added up with weights, and each weight then moves down the gradient of the code
length, which is simply input × error. There are several mixers, each choosing its weights by something that it knows
about the situation, and a last one mixes their verdicts.

Numbers are single floats, and only added, multiplied and divided, so that every CPU gets the same bits.
"""

from typing import NamedTuple

from shannoncode.jit.scalars import F32, I32, U32, unrolled
from shannoncode.jit.spans import Out, Span, fill, view
from shannoncode.jit.vectors import Lanes, Vector, convert, load, lookup, reinterpret, splat, store, total, with_lane
from shannoncode.models.mixing.counters import CONTEXTS, EXPERTS, LANE_NUMBERS, STATES, WORDS

MIXERS = 4
CHOICES = 256  # sets of weights for each mixer
INPUTS = 2 * EXPERTS  # each expert's calibrated log-odds, then its raw lean

# A lesson is what a prediction leaves behind to be learnt from, as 32-bit numbers. These are its parts.
_LOG_ODDS, _LEANS, _ENTRIES, _CALIBRATIONS, _VERDICTS = range(0, 5 * EXPERTS, EXPERTS)
_CHOSEN = _VERDICTS + MIXERS
_PROBABILITY = _CHOSEN + MIXERS
ANSWER = _PROBABILITY + 1
LESSON = 6 * EXPERTS

_FLOATS, _INTEGERS, _PER_MIXER = Lanes(F32, EXPERTS), Lanes(I32, EXPERTS), Lanes(F32, MIXERS)
_ONE = 1 << 22  # a calibration is a probability of 22 bits, above a count of 9
_COUNT_BITS = 9
_MOST_COUNTED = (1 << _COUNT_BITS) - 1
_OCTAVE = float(1 << 23)  # what doubling a float adds to its bits
_SUREST = 17.0  # in bits of log-odds


class Network(NamedTuple):
    calibrations: Out[I32]  # by state, then by expert
    weights: Out[F32]  # by mixer, then by choice, then by input
    last_weights: Out[F32]


def reset(network: Network) -> None:
    """A counter is at first believed to mean what its lean says. Nothing is assumed of a match."""
    for state in range(STATES):
        beliefs = splat(_INTEGERS, (2 * (state >> 6 ^ 16) + 1) * (_ONE // 64))
        beliefs = with_lane(with_lane(beliefs, CONTEXTS, _ONE // 2), CONTEXTS + 1, _ONE // 2)
        store(network.calibrations, state * EXPERTS, beliefs << _COUNT_BITS)
    for at in range(0, len(network.weights), INPUTS):
        store(network.weights, at, splat(_FLOATS, W0))
        store(network.weights, at + EXPERTS, splat(_FLOATS, W1))
    fill(network.last_weights, 1 / MIXERS)


def _stretch(calibrations: Vector) -> Vector:
    """log2(p / (1 - p)). A float's bits are its logarithm: exact at powers of 2, and straight between them."""
    ones = calibrations >> _COUNT_BITS
    difference = reinterpret(convert(ones, F32), I32) - reinterpret(convert(_ONE - ones, F32), I32)
    return convert(difference, F32) * (1 / _OCTAVE)


def _squash(log_odds: Vector) -> Vector:
    """1 / (1 + 2**-log_odds), by the same trick. Straight lines lie above 2**x, so they are lowered a little."""
    bits_of_one = (127 << 23) - (15 << 15)
    return 1.0 / (reinterpret(bits_of_one - convert(log_odds * _OCTAVE, I32), F32) + 1.0)


def _limited(log_odds: Vector) -> Vector:
    return max(min(log_odds, _SUREST), -_SUREST)


def predict(network: Network, states: Vector, counters: Vector, choices: tuple[int, ...], lesson: Out[I32]) -> int:
    """The chance of a 1, in 65536ths. The caller adds the answer to the lesson."""
    entries = convert(states, U32) * EXPERTS + load(WORDS, LANE_NUMBERS, 0)
    calibrations = lookup(network.calibrations, entries)
    log_odds, leans = _stretch(calibrations), convert(counters, F32) * LEAN
    verdicts = splat(_PER_MIXER, 0.0)
    for mixer in unrolled(MIXERS):
        lesson[_CHOSEN + mixer] = at = (mixer * CHOICES + choices[mixer]) * INPUTS
        terms = load(_FLOATS, network.weights, at) * log_odds + load(_FLOATS, network.weights, at + EXPERTS) * leans
        verdicts = with_lane(verdicts, mixer, total(terms))
    verdicts = _limited(verdicts)
    probability = _squash(_limited(splat(_PER_MIXER, total(verdicts * load(_PER_MIXER, network.last_weights, 0)))))

    floats = view(lesson, F32)
    store(floats, _LOG_ODDS, log_odds)
    store(floats, _LEANS, leans)
    store(lesson, _ENTRIES, entries)
    store(lesson, _CALIBRATIONS, calibrations)
    store(floats, _VERDICTS, verdicts)
    floats[_PROBABILITY] = probability[0]
    return min(max(int(convert(probability * 65536.0, I32)[0]), 1), 65535)


def learn(network: Network, lesson: Out[I32], rate: float) -> None:
    """Each mixer learns from its own error, as though it were the only one."""
    floats, bit = view(lesson, F32), lesson[ANSWER]
    store(lesson, _CALIBRATIONS, _calibrated(load(_INTEGERS, lesson, _CALIBRATIONS), bit))

    answer, verdicts = splat(_PER_MIXER, bit), load(_PER_MIXER, floats, _VERDICTS)
    log_odds, leans, weights = load(_FLOATS, floats, _LOG_ODDS), load(_FLOATS, floats, _LEANS), network.weights
    steps = (answer - _squash(verdicts)) * rate
    for mixer in unrolled(MIXERS):
        at, step = lesson[_CHOSEN + mixer], steps[mixer]
        store(weights, at, load(_FLOATS, weights, at) + log_odds * step)
        store(weights, at + EXPERTS, load(_FLOATS, weights, at + EXPERTS) + leans * step)
    last_step = (answer - floats[_PROBABILITY]) * L2
    store(network.last_weights, 0, load(_PER_MIXER, network.last_weights, 0) + verdicts * last_step)

    for expert in unrolled(EXPERTS):
        network.calibrations[lesson[_ENTRIES + expert]] = lesson[_CALIBRATIONS + expert]


def _calibrated(calibrations: Vector, bit: int) -> Vector:
    """The calibrations after one more answer. A step never reaches its target, so 0 < p < 1 stays true."""
    counts = calibrations & _MOST_COUNTED
    gaps = bit * _ONE - (calibrations >> _COUNT_BITS)
    steps = convert(convert(gaps, F32) / convert(counts + C0, F32), I32)
    return calibrations + (steps << _COUNT_BITS) + min(_MOST_COUNTED - counts, 1)


def learning_rate(at: int) -> float:
    """Quick while the weights know nothing, then steadier."""
    return LR + LD / (at + LT)


W0 = 0.12
W1 = 0.0
LEAN = 1 / 16384
L2 = 0.001
C0 = 4
LR = 0.0028
LD = 128.0
LT = 8192
