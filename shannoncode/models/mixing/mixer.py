"""From the experts' states to one probability, in two steps that both learn as they go.

Calibration: a state such as "seen twice, both 1" means much in one context and little in another. So each expert
keeps, for each of its states, how often a 1 really followed.

Mixing: the calibrated log-odds are added up with weights, and each weight then moves down the gradient of the code
length, which is simply input × error. There are several mixers, each choosing its weights by something that it knows
about the situation, and a last one mixes their verdicts.

Numbers are single floats, and only added, multiplied and divided, so that every CPU gets the same bits.
"""

from typing import NamedTuple

from shannoncode.jit.scalars import F32, I32, unrolled
from shannoncode.jit.spans import Out, fill
from shannoncode.jit.vectors import Lanes, Vector, convert, load, reinterpret, splat, store, total, with_lane
from shannoncode.models.mixing.counters import CONTEXTS, EXPERTS

STATES = 2048
MIXERS = 4
INPUTS = 2 * EXPERTS  # each expert's calibrated log-odds, then its raw lean

_PER_EXPERT, _PER_MIXER = Lanes(F32, EXPERTS), Lanes(F32, MIXERS)
_ONE = 1 << 22  # a calibration is a probability of 22 bits, above a count of 9
_COUNT_BITS = 9
_MOST_COUNTED = (1 << _COUNT_BITS) - 1
_OCTAVE = float(1 << 23)  # what doubling a float adds to its bits
_SUREST = 17.0  # in bits of log-odds


class Mixture(NamedTuple):
    """One prediction, with what learning from it will need."""

    log_odds: Vector
    leans: Vector
    verdicts: Vector  # each mixer's log-odds
    probability: Vector  # of a 1, the same in every lane


def reset_calibrations(calibrations: Out[I32]) -> None:
    """A context's state is at first believed to mean what its lean says. Nothing is assumed of a match."""
    for state in range(STATES):
        lean = state >> 6
        beliefs = splat(Lanes_I32, ((2 * (lean ^ 16) + 1) * (_ONE // 64)) << _COUNT_BITS)
        for lane in unrolled(EXPERTS - CONTEXTS):
            beliefs = with_lane(beliefs, CONTEXTS + lane, (_ONE // 2) << _COUNT_BITS)
        store(calibrations, state * EXPERTS, beliefs)


Lanes_I32 = Lanes(I32, EXPERTS)


def reset_weights(weights: Out[F32], last_weights: Out[F32]) -> None:
    for row in range(0, len(weights), INPUTS):
        store(weights, row, splat(_PER_EXPERT, W0))
        store(weights, row + EXPERTS, splat(_PER_EXPERT, 0.0))
    fill(last_weights, 1 / MIXERS)


def _stretch(calibrations: Vector) -> Vector:
    """log2(p / (1 - p)). A float's bits, read as an integer, are its logarithm: exact at powers of 2, straight between."""
    ones = calibrations >> _COUNT_BITS
    difference = reinterpret(convert(ones, F32), I32) - reinterpret(convert(_ONE - ones, F32), I32)
    return convert(difference, F32) * (1 / _OCTAVE)


def _squash(log_odds: Vector) -> Vector:
    """1 / (1 + 2**-log_odds), by the same trick backwards. Straight lines lie above 2**x, so they are lowered a little."""
    bits_of_one = (127 << 23) - (15 << 15)
    return 1.0 / (reinterpret(bits_of_one - convert(log_odds * _OCTAVE, I32), F32) + 1.0)


def _limited(log_odds: Vector) -> Vector:
    return max(min(log_odds, _SUREST), -_SUREST)


def mix(
    weights: Out[F32], last_weights: Out[F32], rows: tuple[int, ...], calibrations: Vector, counters: Vector
) -> Mixture:
    """rows says where each mixer's weights are."""
    log_odds, leans = _stretch(calibrations), convert(counters, F32) * LEAN
    verdicts = splat(_PER_MIXER, 0.0)
    for mixer in unrolled(MIXERS):
        row = rows[mixer]
        terms = load(_PER_EXPERT, weights, row) * log_odds + load(_PER_EXPERT, weights, row + EXPERTS) * leans
        verdicts = with_lane(verdicts, mixer, total(terms))
    verdicts = _limited(verdicts)
    verdict = splat(_PER_MIXER, total(verdicts * load(_PER_MIXER, last_weights, 0)))
    return Mixture(log_odds, leans, verdicts, _squash(_limited(verdict)))


def train(
    weights: Out[F32], last_weights: Out[F32], rows: tuple[int, ...], mixture: Mixture, bit: int, rate: float
) -> None:
    """Each mixer learns from its own error, as though it were the only one."""
    steps = (float(bit) - _squash(mixture.verdicts)) * rate
    for mixer in unrolled(MIXERS):
        row, step = rows[mixer], steps[mixer]
        store(weights, row, load(_PER_EXPERT, weights, row) + mixture.log_odds * step)
        store(weights, row + EXPERTS, load(_PER_EXPERT, weights, row + EXPERTS) + mixture.leans * step)
    last_step = (float(bit) - mixture.probability) * L2
    store(last_weights, 0, load(_PER_MIXER, last_weights, 0) + mixture.verdicts * last_step)


def calibrated(calibrations: Vector, bit: int) -> Vector:
    """The calibrations after one more answer. A step never reaches its target, so 0 < p < 1 stays true."""
    counts = calibrations & _MOST_COUNTED
    gaps = bit * _ONE - (calibrations >> _COUNT_BITS)
    steps = convert(convert(gaps, F32) / convert(counts + C0, F32), I32)
    return calibrations + (steps << _COUNT_BITS) + min(_MOST_COUNTED - counts, 1)


def learning_rate(at: int) -> float:
    """Quick while the weights know nothing, then steadier."""
    return LR + LD / (at + LT)


W0 = 0.12
LEAN = 1 / 16384
L2 = 0.001
C0 = 4
LR = 0.0028
LD = 128.0
LT = 8192
