"""The whole model, a byte at a time. It is written once for both directions.

next_byte walks down the tree and hands each decision's probability to a function `decide`, along with the answer
that the byte gives. An encoder codes that answer and returns it; a decoder ignores it and returns the one it reads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from shannoncode.jit.kernel import kernel
from shannoncode.jit.memory import scratch, zeros
from shannoncode.jit.scalars import F32, I16, I32, I64, U8, U16, U32, bit_length, rarely, unrolled, where
from shannoncode.jit.spans import Out, Span, copy, fill, view
from shannoncode.jit.vectors import load, mask_bits, store, with_lane
from shannoncode.models.mixing.contexts import FOLLOWERS, NOTES, History, contexts_after, last_bytes, remember
from shannoncode.models.mixing.counters import CONTEXTS, EXPERTS, HALVES, STATES, age_limit, counted, states_of
from shannoncode.models.mixing.matches import (
    LENGTH,
    LONG,
    MATCH_FIELDS,
    NOTHING,
    SHORT,
    expected_byte,
    follow,
    seek,
    strength,
)
from shannoncode.models.mixing.mixer import ANSWER, CHOICES, INPUTS, LESSON, MIXERS, Network, learn, learning_rate, predict, reset
from shannoncode.models.mixing.slots import PAGE, ROWS, SLOT, hashed, locate, put_back, take_out
from shannoncode.models.mixing.tree import LEAF

Coder = TypeVar("Coder")
# (channel, coder, the chance of a 1 in 65536ths, the answer if it is known) to (coder, the answer)
Decide = Callable[[Any, Coder, int, int], tuple[Coder, int]]

SK = 0
TD = 64
_DEPTH = 4  # decisions in a slot
_SURE_LENGTH = 1024  # from here on, a match is only asked whether it goes on
_SURE_LEVELS = 32

# Where each part starts in a model's working memory. Constant places spare the hot loop a register for each.
_WEIGHTS = 4 * STATES * EXPERTS
_FOLLOWERS = _WEIGHTS + 4 * MIXERS * CHOICES * INPUTS
_TREE = _FOLLOWERS + 2 * FOLLOWERS
_ROWS = _TREE + 4 * LEAF
_HOMES = _ROWS + 2 * ROWS
_LESSONS = _HOMES + 4 * EXPERTS
_UNLEARNT = _LESSONS + 4 * _DEPTH * LESSON
_LAST_WEIGHTS = _UNLEARNT + 64
_BREAKS = _LAST_WEIGHTS + 4 * MIXERS
_MATCHES = _BREAKS + 8 * _SURE_LEVELS
_NOTES = _MATCHES + 16 * MATCH_FIELDS
WORKING_BYTES = _NOTES + 8 * NOTES


class Plan(NamedTuple):
    """What a block's model is built from."""

    kind: int
    stride: int
    tree: Any  # 512 16-bit numbers, in a buffer


class Model(NamedTuple):
    network: Network
    rows: Out[I16]
    homes: Out[U32]
    lessons: Out[I32]
    unlearnt: Out[I64]
    tree: Out[U16]
    breaks: Out[I64]  # for sure matches, by the length's logarithm: how often they broke and how often they were asked
    short_match: Out[I64]
    long_match: Out[I64]
    history: History
    table: Out[I16]
    short_places: Out[I32]
    long_places: Out[I32]


def _table_bytes(size: int) -> int:
    return 2 * PAGE * min(size // TD + 16, 96 << 10)


def _places_bytes(size: int) -> int:
    """For both matches."""
    return 8 << min(max(size.bit_length(), 10), 22)


def model_bytes(size: int) -> int:
    """The memory that the model of a block of this size takes."""
    return WORKING_BYTES + _table_bytes(size) + _places_bytes(size)


def new_model(plan: Plan, size: int) -> tuple[memoryview, memoryview, memoryview, int, int]:
    """A model that has seen nothing, as the arguments of open_model. It lasts until this thread's next one."""
    working = scratch(WORKING_BYTES, "mixing")
    _reset(working, plan.tree)
    return working, zeros(_table_bytes(size)), zeros(_places_bytes(size)), plan.kind, plan.stride


@kernel
def _reset(working: Out[U8], tree: Span[U16]) -> None:
    fill(working[_FOLLOWERS:], 0)
    reset(_network(working))
    copy(view(working[_TREE:_ROWS], U16), tree)


def _network(working: Out[U8]) -> Network:
    return Network(
        view(working[:_WEIGHTS], I32), view(working[_WEIGHTS:_FOLLOWERS], F32), view(working[_LAST_WEIGHTS:_BREAKS], F32)
    )


def open_model(working: Out[U8], table: Out[I16], places: Out[I32], kind: int, stride: int) -> Model:
    matches = view(working[_MATCHES:_NOTES], I64)
    return Model(
        _network(working),
        view(working[_ROWS:_HOMES], I16),
        view(working[_HOMES:_LESSONS], U32),
        view(working[_LESSONS:_UNLEARNT], I32),
        view(working[_UNLEARNT:_LAST_WEIGHTS], I64),
        view(working[_TREE:_ROWS], U16),
        view(working[_BREAKS:_MATCHES], I64),
        matches[:MATCH_FIELDS],
        matches[MATCH_FIELDS:],
        History(kind, stride, view(working[_NOTES:], I64), view(working[_FOLLOWERS:_TREE], U16)),
        table,
        places[: len(places) >> 1],
        places[len(places) >> 1 :],
    )


def next_byte(
    model: Model, past: Span[U8], byte: int, decide: Decide[Coder], channel: Any, coder: Coder
) -> tuple[Coder, int]:
    """Decide the byte after `past`, and learn from it. Then call observe."""
    short, long = expected_byte(model.short_match, past), expected_byte(model.long_match, past)
    if rarely(model.long_match[LENGTH] >= _SURE_LENGTH):
        level = bit_length(model.long_match[LENGTH])
        broken, asked = model.breaks[level] >> 32, model.breaks[level] & 0xFFFFFFFF
        coder, broke = decide(channel, coder, max(((2 * broken + 1) << 15) // (asked + 512), 1), int(byte != long))
        model.breaks[level] += broke << 32 | 1
        if not broke:
            return coder, long

    hashes = hashed(model.table, contexts_after(model.history, past, short if long == NOTHING else long))
    recent, oldest, rate = last_bytes(model.history), age_limit(len(past)), learning_rate(len(past))
    node = model.tree[0]
    short_strength = long_strength = short_grade = long_grade = 0
    while node < LEAF:
        lines, checks = locate(model.table, hashes, node)
        put_back(model.table, model.rows, model.homes)
        for index in range(model.unlearnt[0]):
            learn(model.network, model.lessons[(index & 3) * LESSON :], rate)
        if node == model.tree[0]:
            seek(model.short_match, model.short_places, past, SHORT)
            seek(model.long_match, model.long_places, past, LONG)
            short, long = expected_byte(model.short_match, past), expected_byte(model.long_match, past)
            short_strength = 0 if short == NOTHING else strength(model.short_match)
            long_strength = 0 if long == NOTHING else strength(model.long_match)
            short_grade, long_grade = _grade(short_strength), _grade(long_strength)
        take_out(model.table, lines, checks, model.rows, model.homes)
        place, depth = 1, 0
        while True:
            short_bit, long_bit = int(short >= node), int(long >= node)
            counters = load(HALVES, model.rows, place * EXPERTS)
            states = with_lane(states_of(counters), CONTEXTS, 2 * short_strength + short_bit)
            states = with_lane(states, CONTEXTS + 1, 2 * long_strength + long_bit)
            agreement = where(short_strength, short_grade + short_bit, 0) + 9 * where(long_strength, long_grade + long_bit, 0)
            choices = node, agreement, mask_bits(counters != 0) & 255, recent & 255
            lesson = model.lessons[(depth & 3) * LESSON :]
            chance = predict(model.network, states, counters, choices, lesson)
            coder, bit = decide(channel, coder, chance, int(byte >= node))
            lesson[ANSWER] = bit
            store(model.rows, place * EXPERTS, counted(counters, bit, oldest))
            short_strength = where(short_bit == bit, short_strength, 0)
            long_strength = where(long_bit == bit, long_strength, 0)
            node, place, depth = model.tree[2 * node + bit], 2 * place + bit, depth + int(abs((bit << 16) - chance) > SK)
            if node >= LEAF or place >= SLOT:
                break
        model.unlearnt[0] = depth
    return coder, node - LEAF


def _grade(strength: int) -> int:
    length = (strength - 1) & 31
    return 1 + 2 * (int(length >= 1) + int(length >= 16) + int(length >= 19))


def observe(model: Model, past: Span[U8]) -> None:
    """Take in the byte that has just been added to `past`."""
    remember(model.history, past[len(past) - 1], len(past))
    follow(model.short_match, past)
    follow(model.long_match, past)
