"""Logistic mixing, as in Mahoney's PAQ7: p = squash(Σ weight × stretch(p_i)).

Each weight then moves down the gradient of the code length, which is simply input × error. The right weights depend
on the situation, so they are the sum of six sets, each chosen by a mixer context, and all six take the same step.

All of it is integer arithmetic, so every CPU gets the same bits. Floats appear only where they give exact integers.
"""

from collections.abc import Iterator

from shannoncode.models.mixing.counters import CONTEXTS
from shannoncode.models.mixing.state_map import StateMap, reset_map
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import Lanes, Pattern
from shannoncode.runtime.scalars import I16, I64, U16, bit_length, unrolled
from shannoncode.runtime.spans import Out, Span, Table, fill
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    Vector,
    add_saturating,
    load,
    lookup,
    multiply_add_pairs,
    multiply_rounding,
    shuffle,
    store,
    total,
    with_lane,
)

CERTAIN = 1 << 16  # a probability is out of this
# In 512ths of a bit: each context's logit, the match model's, and the averages of all counters but the first.
INPUTS = Lanes(I16, 2 * CONTEXTS)

Sets = tuple[int, int, int]  # where three sets of weights start

_SET = INPUTS.count
_CHOICES = 256  # of a mixer context
_JOINED = Pattern(range(_SET))
_FIRST_WEIGHT = 3600  # about two ninths, for the logits. The averages start with none
_LOGIT_LIMIT = 2047  # of the output, in 128ths of a bit


def _squashed() -> Iterator[int]:
    """CERTAIN / (1 + 2**(-logit / 128)), from logit -_LOGIT_LIMIT up."""
    odds, rising = 1 << 32, []
    for _ in range(_LOGIT_LIMIT + 1):
        rising.append(min((CERTAIN << 32) // ((1 << 32) + odds), CERTAIN - 1))
        odds = odds * 4271771996 >> 32  # 2**(-1 / 128)
    yield from (CERTAIN - probability for probability in rising[:0:-1])
    yield from rising


_SQUASH = Table(U16, _squashed)


class Mixer(Struct):
    state_map: StateMap = field(StateMap)
    weights: Out[I16] = field(I16, _SET * _CHOICES * (3 + 2 * 3))  # in 2**-14ths
    seen: int = field(I64)  # the bytes that it has predicted


@kernel
def reset_mixer(mixer: Mixer) -> None:
    reset_map(mixer.state_map)
    fill(mixer.weights, 0)
    for node in range(_CHOICES):
        fill(mixer.weights[node * _SET :][: CONTEXTS + 1], _FIRST_WEIGHT)
    mixer.seen = 0


def inputs_from(mixer: Mixer, entries: Vector, counters: Vector, match_logit: int) -> Vector:
    return shuffle(lookup(mixer.state_map.logits, entries), with_lane(counters >> 4, 0, match_logit), _JOINED)


def sets_for_decision(node: int, confidence: int, match_state: int) -> Sets:
    return node * _SET, (_CHOICES + confidence) * _SET, (2 * _CHOICES + match_state) * _SET


def sets_for_byte(mixer_contexts: Span[I64], later: int) -> Sets:
    """The decisions after a byte's fourth have sets of their own."""
    first = (3 * _CHOICES + later) * _SET
    return (
        first + 2 * _SET * mixer_contexts[0],
        first + 2 * _SET * (_CHOICES + mixer_contexts[1]),
        first + 2 * _SET * (2 * _CHOICES + mixer_contexts[2]),
    )


def with_sets(mixer: Mixer, sets: Sets, weights: Vector) -> Vector:
    for which in unrolled(3):
        weights = add_saturating(weights, load(INPUTS, mixer.weights, sets[which]))
    return weights


def probability_of_one(weights: Vector, inputs: Vector) -> int:
    logit = total(multiply_add_pairs(weights, inputs)) >> 16
    probability: int = _SQUASH[max(min(logit, _LOGIT_LIMIT), -_LOGIT_LIMIT) + _LOGIT_LIMIT]
    return probability


def learning_rate(mixer: Mixer) -> int:
    """In 2**-18ths: quick while the weights know nothing, and soon steady."""
    return 1700 + (3600 >> bit_length(mixer.seen >> 14))


def gradient(inputs: Vector, probability: int, bit: int, rate: int) -> Vector:
    return multiply_rounding(inputs, (bit * CERTAIN - probability) * rate >> 18)


def train(mixer: Mixer, sets: Sets, change: Vector) -> None:
    for which in unrolled(3):
        store(mixer.weights, sets[which], add_saturating(load(INPUTS, mixer.weights, sets[which]), change))


def is_updating_map(mixer: Mixer) -> bool:
    """That costs as much as all the rest and soon has little to learn, so it thins out to 64 bytes in 512."""
    return mixer.seen >> 6 & ((1 << min(bit_length(mixer.seen >> 16), 3)) - 1) == 0
