"""The whole model, a byte at a time. It is written once for both directions.

next_byte walks down the tree and hands each decision's probability to a function `decide`, along with the answer
that the byte gives. An encoder codes that answer and returns it; a decoder ignores it and returns the one it reads.
"""

from array import array
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from shannoncode.jit.kernel import kernel
from shannoncode.jit.memory import scratch, zeros
from shannoncode.jit.scalars import I16, I32, I64, U8, U16, U32, bit_length, rarely, unrolled, where
from shannoncode.jit.spans import Out, Span, copy, fill, view
from shannoncode.jit.vectors import Vector, load, store, total, with_lane
from shannoncode.models.mixing.contexts import (
    FOLLOWERS,
    NOTES,
    History,
    contexts_after,
    last_byte,
    neighbourhood,
    remember,
)
from shannoncode.models.mixing.counters import (
    CONTEXTS,
    EXPERTS,
    HALVES,
    STATES,
    age_limit,
    counted,
    experienced,
    states_of,
)
from shannoncode.models.mixing.matches import (
    GRADES,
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
from shannoncode.models.mixing.mixer import (
    ANSWER,
    CERTAIN,
    CHOICES,
    INPUTS,
    LESSON,
    MIXERS,
    Network,
    calibrate,
    learning_rate,
    predict,
    reset,
    train,
)
from shannoncode.models.mixing.slots import PAGE, ROWS, SLOT, hashed, locate, put_back, take_out
from shannoncode.models.mixing.tree import LEAF

Coder = TypeVar("Coder")
# From (a channel, a coder, the chance of a 1 out of CERTAIN, the answer if it is known) to (the coder, the answer).
Decide = Callable[[Any, Coder, int, int], tuple[Coder, int]]

_DEPTH = 4  # the decisions in a slot
_NEGLIGIBLE = 64  # an error this small, out of CERTAIN, is not worth learning from
_SURE_LENGTH = 512  # from here on, a match is only asked whether it goes on
_SURE_LEVELS = 32
_MOST_PAGES = 96 << 10  # 384 MiB

# Where each part starts in a model's working memory. Constant places spare the hot loop a register for each.
_WEIGHTS = 4 * STATES * EXPERTS
_FOLLOWERS = _WEIGHTS + 2 * MIXERS * CHOICES * INPUTS
_TREE = _FOLLOWERS + 2 * FOLLOWERS
_ROWS = _TREE + 4 * LEAF
_HOMES = _ROWS + 2 * ROWS
_LESSONS = _HOMES + 4 * EXPERTS
_LAST_WEIGHTS = _LESSONS + 2 * _DEPTH * LESSON
_UNLEARNT = _LAST_WEIGHTS + 4 * MIXERS
_STREAKS = _UNLEARNT + 8
_MATCHES = _STREAKS + 16 * _SURE_LEVELS
_NOTES = _MATCHES + 16 * MATCH_FIELDS
WORKING_BYTES = _NOTES + 8 * NOTES


class Model(NamedTuple):
    network: Network
    history: History
    tree: Out[U16]
    table: Out[I16]
    rows: Out[I16]  # the slots in use
    homes: Out[U32]  # where they belong in the table
    lessons: Out[U16]  # from the decisions made with them
    unlearnt: Out[I64]  # one number: how many lessons there are
    streaks: Out[I64]  # for sure matches, by the length's logarithm: how often they were asked, and broke
    short_match: Out[I64]
    long_match: Out[I64]
    short_places: Out[I32]
    long_places: Out[I32]


def _table_bytes(size: int) -> int:
    """128 for each byte of a small block, where most contexts are new, and 64 for each byte after that."""
    return 2 * PAGE * min(size // 32 + 16, size // 64 + 4096, _MOST_PAGES)


def _places_bytes(size: int) -> int:
    """For both matches."""
    return 8 << min(max(size.bit_length(), 10), 22)


def model_bytes(size: int) -> int:
    """The memory that the model of a block of this size takes."""
    return WORKING_BYTES + _table_bytes(size) + _places_bytes(size)


def new_model(
    kind: int, stride: int, tree: "array[int]", size: int
) -> tuple[memoryview, memoryview, memoryview, int, int]:
    """A model that has seen nothing, as the arguments of open_model. It lasts until this thread's next one."""
    working = scratch(WORKING_BYTES, "mixing")
    _reset(working, tree)
    return working, zeros(_table_bytes(size)), zeros(_places_bytes(size)), kind, stride


@kernel
def _reset(working: Out[U8], tree: Span[U16]) -> None:
    fill(working[_FOLLOWERS:], 0)
    reset(_network(working))
    copy(view(working[_TREE:_ROWS], U16), tree)


def _network(working: Out[U8]) -> Network:
    return Network(
        view(working[:_WEIGHTS], I32),
        view(working[_WEIGHTS:_FOLLOWERS], I16),
        view(working[_LAST_WEIGHTS:_UNLEARNT], I32),
    )


def open_model(working: Out[U8], table: Out[I16], places: Out[I32], kind: int, stride: int) -> Model:
    matches = view(working[_MATCHES:_NOTES], I64)
    return Model(
        _network(working),
        History(kind, stride, view(working[_NOTES:], I64), view(working[_FOLLOWERS:_TREE], U16)),
        view(working[_TREE:_ROWS], U16),
        table,
        view(working[_ROWS:_HOMES], I16),
        view(working[_HOMES:_LESSONS], U32),
        view(working[_LESSONS:_LAST_WEIGHTS], U16),
        view(working[_UNLEARNT:_STREAKS], I64),
        view(working[_STREAKS:_MATCHES], I64),
        matches[:MATCH_FIELDS],
        matches[MATCH_FIELDS:],
        places[: len(places) >> 1],
        places[len(places) >> 1 :],
    )


def next_byte(
    model: Model, past: Span[U8], byte: int, decide: Decide[Coder], channel: Any, coder: Coder
) -> tuple[Coder, int]:
    """Decide the byte after `past`, which a decoder gives as NOTHING. Call observe once it has been added."""
    short, long = expected_byte(model.short_match, past), expected_byte(model.long_match, past)
    if rarely(model.long_match[LENGTH] >= _SURE_LENGTH):
        streaks, level = model.streaks, 2 * bit_length(model.long_match[LENGTH])
        chance = max((2 * streaks[level + 1] + 1) * (CERTAIN // 2) // (streaks[level] + _SURE_LENGTH), 1)
        coder, broke = decide(channel, coder, chance, int(byte != long))
        streaks[level] += 1
        streaks[level + 1] += broke
        if not broke:
            return coder, long

    expected = short if long == NOTHING else long
    hashes = hashed(model.table, contexts_after(model.history, past, expected))
    oldest, rate, surroundings = age_limit(len(past)), learning_rate(len(past)), neighbourhood(model.history)
    node, short_strength, long_strength = model.tree[0], 0, 0
    while node < LEAF:
        # Whatever can wait is done here, while the lines are on their way from memory.
        lines, checks = locate(model.table, hashes, node)
        _catch_up(model, rate)
        if node == model.tree[0]:
            seek(model.short_match, model.short_places, past, SHORT)
            seek(model.long_match, model.long_places, past, LONG)
            short, long = expected_byte(model.short_match, past), expected_byte(model.long_match, past)
            short_strength, long_strength = strength(model.short_match), strength(model.long_match)
        take_out(model.table, lines, checks, model.rows, model.homes)
        _look_ahead(model, hashes, node, expected if byte == NOTHING else byte)

        place, lessons = 1, 0
        while node < LEAF and place < SLOT:
            counters, lesson = load(HALVES, model.rows, place * EXPERTS), _lesson(model, lessons)
            short_state, long_state = 2 * short_strength + int(short >= node), 2 * long_strength + int(long >= node)
            states = _states(counters, short_state, long_state, node, last_byte(model.history), len(past))
            choices = node, GRADES[short_state] + 9 * GRADES[long_state], experienced(counters), surroundings
            chance = predict(model.network, states, counters, choices, lesson)

            coder, bit = decide(channel, coder, chance, int(byte >= node))
            bit = _foreseen(bit, counters) if byte == NOTHING else bit

            lesson[ANSWER] = bit
            lessons += int(abs(bit * CERTAIN - chance) > _NEGLIGIBLE)
            store(model.rows, place * EXPERTS, counted(counters, bit, oldest))
            short_strength = where(short_state & 1 == bit, short_strength, 0)
            long_strength = where(long_state & 1 == bit, long_strength, 0)
            node, place = model.tree[2 * node + bit], 2 * place + bit
        model.unlearnt[0] = lessons
    return coder, node - LEAF


def _look_ahead(model: Model, hashes: tuple[Vector, Vector], node: int, likely: int) -> None:
    """Send for the lines that will be needed next if the byte is this one."""
    for _ in unrolled(_DEPTH):
        node = model.tree[2 * node + int(likely >= node)] if node < LEAF else node
    if node < LEAF and likely != NOTHING:
        locate(model.table, hashes, node)


def _foreseen(bit: int, counters: Vector) -> int:
    """The same bit, by way of a quick guess. The CPU runs ahead on the guess while the real answer is being decoded."""
    guess = int(total(counters >> 4) > 0)
    if rarely(bit != guess):
        return 1 - guess
    return guess


def _states(counters: Vector, short_state: int, long_state: int, node: int, last: int, at: int) -> Vector:
    """Every expert's state. The last two have no counters: their calibrations are a model of order 0."""
    states = with_lane(with_lane(states_of(counters), CONTEXTS, short_state), CONTEXTS + 1, long_state)
    return with_lane(with_lane(states, CONTEXTS + 2, last >> 5 << 8 | node), CONTEXTS + 3, (at & 3) << 8 | node)


def _lesson(model: Model, index: int) -> Out[U16]:
    return model.lessons[index % _DEPTH * LESSON :]  # the remainder tells the compiler that it is in range


def _catch_up(model: Model, rate: int) -> None:
    """Finish with the slots that were used last."""
    put_back(model.table, model.rows, model.homes)
    for index in range(model.unlearnt[0]):
        train(model.network, _lesson(model, index), rate)
        calibrate(model.network, _lesson(model, index))


def observe(model: Model, past: Span[U8]) -> None:
    """Take in the byte that has just been added to `past`."""
    remember(model.history, past[len(past) - 1], len(past))
    follow(model.short_match, past)
    follow(model.long_match, past)
