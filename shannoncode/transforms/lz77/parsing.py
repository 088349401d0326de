"""Choosing matches among the candidates.

Hash tables for keys of several lengths stand in for hash chains: the longest key that has occurred before is likely
to give the longest match. Each match is also extended backwards, and replaces the one before if it covers nearly all
of that, which gains much of what lazy matching would.

A step has few branches, but it waits for the step before. So the greedy parser takes both halves of a chunk at once,
and the second half's matches are trimmed later where they overlap the first's.
"""

from typing import NamedTuple

from shannoncode.runtime.scalars import (
    I64,
    U8,
    U32,
    bit_length,
    leading_zeros,
    rarely,
    shift_right,
    trailing_zeros,
    unrolled,
    where,
)
from shannoncode.runtime.spans import Out, Span, Table, read, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import U8x32, U8x64, load, mask_bits
from shannoncode.transforms.lz77.hashing import CHUNK, Candidates, HashTable, look_up
from shannoncode.transforms.lz77.sequences import WORTH_A_MATCH, Match

GREEDY, GREEDY_TWICE, LAZY = 1, 2, 3  # the efforts
READ_AHEAD = 160  # the data must go on for this many bytes after what is parsed
_SIGHT = 28  # how far ahead a step looks for the start of a match
_NOWHERE = 1 << 30
_HALF_ROOM = CHUNK // WORTH_A_MATCH + 16  # matches


class Index(NamedTuple):
    """How a hash table is made and used."""

    key_bytes: int
    slot_bits: int
    group_bits: int
    tries: int = 1  # the lazy parser measures this many of its next candidates
    straddles: bool = False  # and one whose key starts inside the last match, which is likely to replace it


# For each effort. The sizes keep the total below that of zstd -1, -3 and -9 on text, logs, tables and programs.
INDEXES = {
    GREEDY: [Index(7, 15, 1)],
    GREEDY_TWICE: [Index(5, 16, 0), Index(11, 17, 2)],
    LAZY: [Index(4, 17, 0, 2), Index(7, 19, 0, 2), Index(10, 19, 1, 1, True), Index(24, 18, 2, 1, True)],
}
_COUNTS = Table(U8, lambda: [len(INDEXES.get(effort, ())) for effort in range(4)])
_FIELDS = Table(U8, lambda: [n for effort in INDEXES for index in (INDEXES[effort] * 4)[:4] for n in index])


def _index(effort: int, number: int) -> Index:
    """Both are constants wherever this is inlined, so it costs nothing."""
    fields = _FIELDS[5 * (4 * effort - 4 + number) :]
    return Index(fields[0], fields[1], fields[2], fields[3], fields[4] > 0)


class Parser(Struct):
    literal_cost: int = field(I64)  # lately, in sixteenths of a bit. Only the lazy parser weighs it
    misses: int = field(I64)  # chunks in a row that had no match
    candidates: Out[Candidates] = field(Candidates, 4)
    matches: Out[Match] = field(Match, 2 * _HALF_ROOM)  # of each half, after two entries that stand for earlier ones


class _Chunk(NamedTuple):
    data: Span[U8]
    parser: Parser
    effort: int
    base: int
    stop: int  # no match goes beyond this
    first_group_bits: int  # of the first index, which may be sparser than usual


class _Found(NamedTuple):
    start: int  # after extending it backwards
    end: int  # as far as it has been compared
    offset: int  # 0 for none
    may_go_on: bool


def _equal(data: Span[U8], at: int, offset: int) -> int:
    """A bit for each of the next 32 bytes that matches."""
    return mask_bits(load(U8x32, data, at) == load(U8x32, data, at - offset))


def _equal_64(data: Span[U8], at: int, offset: int) -> int:
    return mask_bits(load(U8x64, data, at) == load(U8x64, data, at - offset))


def _measured(chunk: _Chunk, at: int, offset: int) -> _Found:
    ahead, behind = trailing_zeros(~_equal_64(chunk.data, at, offset)), 0
    if not rarely(at - offset < 64):
        same = (
            _equal_64(chunk.data, at - 64, offset)
            if chunk.effort == LAZY
            else _equal(chunk.data, at - 32, offset) << 32
        )
        behind = leading_zeros(~same)
    return _Found(at - behind, at + ahead, offset, ahead == 64)


def _next_repeat(data: Span[U8], at: int, offset: int) -> int:
    """Where the next four bytes start that match at this offset, if that is in sight."""
    same = _equal(data, at, offset)
    same &= same >> 1
    same &= same >> 2
    return int(where(same, at + trailing_zeros(same), _NOWHERE))


def _groups_ahead(chunk: _Chunk, number: int, at: int) -> tuple[int, int]:
    """A position's group in one index, and a bit for each from there on that has a candidate or is out of sight."""
    bits = _index(chunk.effort, number).group_bits if number else chunk.first_group_bits
    group = (at - chunk.base) >> bits
    found = shift_right(read(view(chunk.parser.candidates[number].found, U8), group >> 3, I64), group & 7)
    return group, found | -1 << (_SIGHT >> bits)


def _greedy(chunk: _Chunk, at: int, repeat: int, repeated: int) -> _Found:
    """The first candidate, taken on trust; or one from a longer key, or the repeat, if that is hardly later."""
    position = offset = 0
    for number in unrolled(_COUNTS[chunk.effort]):
        group, ahead = _groups_ahead(chunk, number, at)
        group, candidates = group + trailing_zeros(ahead), chunk.parser.candidates[number]
        there, other = max(candidates.positions[group], at), candidates.offsets[group]
        better = (number == 0) | (there <= position + 2) & (other > 0)
        position, offset = where(better, there, position), where(better, other, offset)
    better = repeat <= position + 1
    return _measured(chunk, where(better, repeat, position), where(better, repeated, offset))


def _lazy(chunk: _Chunk, at: int, repeat: int, repeated: int, previous: Match) -> _Found:
    """Among those that start about first, the best. In bits, a byte more is worth 4, and a later start costs 7."""
    start, end, offset, _ = _measured(chunk, min(repeat, at + 32), repeated)
    first, offset, score = repeat, where(repeat < _NOWHERE, offset, 0), 4 * end - 7 * repeat + 2
    for number in unrolled(_COUNTS[LAZY]):
        index, candidates = _index(LAZY, number), chunk.parser.candidates[number]
        nearest, ahead = _groups_ahead(chunk, number, at)
        for turn in unrolled(index.tries + index.straddles):
            if turn == index.tries:
                nearest, ahead = _groups_ahead(chunk, number, max(at + 4 - index.key_bytes, chunk.base))
            group, ahead = nearest + trailing_zeros(ahead), ahead & (ahead - 1)
            there = max(candidates.positions[group], at) if index.group_bits else chunk.base + group
            other = _measured(chunk, there, candidates.offsets[group])
            begins = where(other.offset, max(other.start, previous.end), 2 * _NOWHERE)
            value = 4 * other.end - 7 * begins - bit_length(other.offset) + 16 * _replaces(other.start, previous)
            better = (begins + 2 < first) | (begins <= first + 2) & (value > score)
            start, end = where(better, other.start, start), where(better, other.end, end)
            offset, first = where(better, other.offset, offset), where(better, begins, first)
            score = where(better, value, score)
    return _Found(start, end, offset, end - first >= 64)


def _replaces(start: int, previous: Match) -> bool:
    """Two literals cost less than a sequence."""
    return start <= previous.start + 2


def _costs_more(length: int, offset: int, parser: Parser) -> bool:
    """Than literals, as do the short matches that hexadecimal digits have by chance."""
    return length * parser.literal_cost < 16 * (bit_length(offset) + 7)


def _step(chunk: _Chunk, at: int, last: int) -> tuple[int, int]:
    """Look for a match from `at` on, to follow matches[last]. Give the new `at` and `last`."""
    data, matches = chunk.data, chunk.parser.matches
    previous, repeated = matches[last], matches[last].offset
    repeat = _next_repeat(data, at, repeated)
    if chunk.effort == LAZY:
        other = _next_repeat(data, at, matches[last - 1].offset)
        repeat, repeated = min(repeat, other), where(other < repeat, matches[last - 1].offset, repeated)
        start, end, offset, may_go_on = _lazy(chunk, at, repeat, repeated, previous)
    else:
        start, end, offset, may_go_on = _greedy(chunk, at, repeat, repeated)
    if rarely(offset == 0):
        return at + _SIGHT, last
    while may_go_on and end < chunk.stop:
        more = trailing_zeros(~_equal_64(data, end, offset))
        end, may_go_on = end + more, more == 64
    if rarely(end > chunk.stop) or rarely(end - max(start, previous.end) < WORTH_A_MATCH):
        end = min(end, chunk.stop)
        if end - max(start, previous.end) < WORTH_A_MATCH:
            return max(at + 1, end), last
    if chunk.effort == LAZY and rarely(_costs_more(end - start, offset, chunk.parser) & (offset != repeated)):
        return max(at + 1, end - 2), last
    last += not _replaces(start, previous)
    match = matches[last]
    match.start, match.end, match.offset = max(start, matches[last - 1].end), end, offset
    return end, last


def entries_for(effort: int, size: int) -> int:
    """Of all the hash tables together, for data of this size."""
    return sum(1 << min(index.slot_bits, size.bit_length() - index.group_bits) for index in INDEXES[effort])


def parse(
    data: Span[U8], base: int, stop: int, before: Match, effort: int, sparser: int, entries: Out[U32], parser: Parser
) -> tuple[Span[Match], Span[Match]]:
    """The matches of each half of the chunk at base. They start after the match `before`, and end by stop.

    sparser: by how many bits the first index's groups grow, which loses little where matches are long.
    """
    size, position_bits = min(stop - base, CHUNK), bit_length(len(data))
    chunk = _Chunk(data, parser, effort, base, stop, min(_index(effort, 0).group_bits + sparser, 2))
    for number in unrolled(_COUNTS[effort]):
        index = _index(effort, number)
        bits = min(index.slot_bits, position_bits - index.group_bits)
        key_bytes = 6 if effort == GREEDY and position_bits <= 18 else index.key_bytes  # less data has shorter matches
        table = HashTable(entries, bits, key_bytes, index.group_bits if number else chunk.first_group_bits)
        look_up(data, base, size, table, position_bits, parser.candidates[number])
        entries = entries[1 << bits :]
    for entry in unrolled(4):
        match = parser.matches[(entry >> 1) * _HALF_ROOM + (entry & 1)]
        match.start, match.end, match.offset = -_NOWHERE, before.end, before.offset
    end = base + size
    middle = base + CHUNK // 2 if size == CHUNK and effort != LAZY else end
    first_at, first, second_at, second = max(base, 1), 1, middle, _HALF_ROOM + 1
    while effort != LAZY and first_at < middle and second_at < end:
        first_at, first = _step(chunk, first_at, first)
        second_at, second = _step(chunk, second_at, second)
    at, last, limit = (first_at, first, middle) if first_at < middle else (max(first_at, second_at), second, end)
    while at < limit:
        at, last = _step(chunk, at, last)
    first, second = (last, second) if first_at < middle else (first, last)
    return parser.matches[2 : first + 1], parser.matches[_HALF_ROOM + 2 : second + 1]
