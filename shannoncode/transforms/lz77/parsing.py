"""Choosing matches among the candidates.

Hash tables for keys of several lengths stand in for hash chains: the longest key that has occurred before is likely
to give the longest match. Each match is also extended backwards, and replaces the one before if it covers nearly all
of that, which gains much of what lazy matching would.

A step has few branches, but it waits for the step before. So the parser takes both halves of a chunk at once,
and the second half's matches are trimmed later where they overlap the first's.
"""

from typing import Any, NamedTuple

from shannoncode.runtime.lanes import LANE_NUMBERS, I32x8, U8x32, U8x64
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
from shannoncode.runtime.spans import Out, Span, Table, read, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, at_least, bit_lengths, largest, load, mask_bits, splat, with_lane
from shannoncode.transforms.lz77.hashing import CHUNK, Candidates, HashTable, look_up
from shannoncode.transforms.lz77.sequences import RECENT, TOKENS, WORTH_A_MATCH, Match, Sequences, add_matches

GREEDY, GREEDY_TWICE, LAZY = 1, 2, 3  # the efforts
READ_AHEAD = 160  # the data must go on for this many bytes after what is parsed
_SIGHT = 28  # how far ahead a step looks for the start of a match
_NOWHERE = 1 << 30
_HALF = CHUNK // 2
_HALF_ROOM = _HALF // WORTH_A_MATCH + 16  # matches


class Index(NamedTuple):
    """How a hash table is made and used."""

    key_bytes: int
    slot_bits: int
    group_bits: int


# For each effort. The sizes keep the total below that of zstd -1, -3 and -9 on text, logs, tables and programs.
INDEXES = {
    GREEDY: [Index(7, 15, 1)],
    GREEDY_TWICE: [Index(5, 16, 0), Index(11, 17, 2)],
    LAZY: [Index(4, 17, 0), Index(7, 19, 0), Index(10, 19, 1), Index(24, 18, 2)],
}
_COUNTS = Table(U8, lambda: [len(INDEXES.get(effort, ())) for effort in range(4)])
_FIELDS = Table(U8, lambda: [n for effort in INDEXES for index in (INDEXES[effort] * 4)[:4] for n in index])


def _index(effort: int, number: int) -> Index:
    """Both are constants wherever this is inlined, so it costs nothing."""
    fields = _FIELDS[3 * (4 * effort - 4 + number) :]
    return Index(fields[0], fields[1], fields[2])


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
    may_go_on: bool  # also if there is none, so that a step has one branch for both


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
    """Where the next four bytes start that match at this offset, or at + 64 if that is out of sight."""
    same = _equal(data, at, offset)
    same &= same >> 1
    same &= same >> 2
    return at + trailing_zeros(same)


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


def _candidates(chunk: _Chunk, at: int) -> tuple[Vector, Vector, Vector]:
    """The starts, ends and offsets of two matches from each index.

    The second of a sparse index has a key that starts inside the last match, which it is then likely to replace.
    """
    starts = ends = offsets = splat(I32x8, 0)
    for number in unrolled(_COUNTS[LAZY]):
        index, candidates = _index(LAZY, number), chunk.parser.candidates[number]
        nearest, ahead = _groups_ahead(chunk, number, at)
        for turn in unrolled(2):
            if turn and index.group_bits:
                nearest, ahead = _groups_ahead(chunk, number, max(at + 4 - index.key_bytes, chunk.base))
            group, ahead, lane = nearest + trailing_zeros(ahead), ahead & (ahead - 1), 2 * number + turn
            there = max(candidates.positions[group], at) if index.group_bits else chunk.base + group
            start, end, offset, _ = _measured(chunk, there, candidates.offsets[group])
            starts, ends = with_lane(starts, lane, start), with_lane(ends, lane, end)
            offsets = with_lane(offsets, lane, offset)
    return starts, ends, offsets


def _lazy(chunk: _Chunk, at: int, repeat: int, repeated: int, previous: Match) -> _Found:
    """Among those that start about first, the best. In bits, a byte more is worth 4, and a later start costs 8."""
    starts, ends, offsets = _candidates(chunk, at)
    begins = where(offsets > 0, at_least(starts, previous.end), _NOWHERE)
    first = min(-largest(-begins), repeat)
    values = 4 * (ends - at) - 8 * (begins - at) - bit_lengths(offsets)
    values = where(_replaces(starts, previous), values + 16, values)
    best = largest(where(begins <= first + 2, values << 3 | 7 - load(I32x8, LANE_NUMBERS, 0), -_NOWHERE))
    value, lane = best >> 3, 7 - (best & 7)
    start, end, offset, _ = _measured(chunk, min(repeat, at + 32), repeated)
    better = (repeat <= min(first + 2, at + _SIGHT)) & (4 * (end - at) - 8 * (repeat - at) + 2 >= value)
    start, end = where(better, start, starts[lane]), where(better, end, ends[lane])
    offset = where(better, offset, offsets[lane])
    return _Found(start, end, offset, (end - first >= 64) | (offset == 0))


def _replaces(start: Any, previous: Match) -> Any:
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
    if rarely(may_go_on):
        if offset == 0:
            return at + _SIGHT, last
        while may_go_on and end < chunk.stop:
            more = trailing_zeros(~_equal_64(data, end, offset))
            end, may_go_on = end + more, more == 64
    end = min(end, chunk.stop)
    if rarely(end - max(start, previous.end) < WORTH_A_MATCH):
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
    data: Span[U8], base: int, stop: int, effort: int, sparser: int, entries: Out[U32], parser: Parser, part: Sequences
) -> None:
    """Add the matches of the chunk at base to the part. They end by stop.

    sparser: by how many bits the first index's groups grow, which loses little where matches are long.
    """
    size, position_bits = min(stop - base, CHUNK), bit_length(len(data))
    chunk = _Chunk(data, parser, effort, base, stop, min(_index(effort, 0).group_bits + sparser, 2))
    for number in unrolled(_COUNTS[effort]):
        index = _index(effort, number)
        bits = min(index.slot_bits, position_bits - index.group_bits)
        key_bytes = index.key_bytes
        if effort == GREEDY:  # less data has shorter matches
            key_bytes -= (position_bits <= 18) + (position_bits <= 16)
        table = HashTable(entries, bits, key_bytes, index.group_bits if number else chunk.first_group_bits)
        look_up(data, base, size, table, position_bits, parser.candidates[number])
        entries = entries[1 << bits :]
    ats, lasts = stack(I64, 2), stack(I64, 2)
    for half in unrolled(2):
        ats[half], lasts[half] = max(base + half * _HALF, 1), half * _HALF_ROOM + 1
        for entry in unrolled(2):
            match = parser.matches[half * _HALF_ROOM + entry]
            match.start, match.end, match.offset = -_NOWHERE, part.at, part.offsets[RECENT + part.sizes[TOKENS] - 1]
    busy = True
    while busy:
        busy = False
        for half in unrolled(2):
            if not rarely(ats[half] >= base + min((half + 1) * _HALF, size)):
                ats[half], lasts[half] = _step(chunk, ats[half], lasts[half])
                busy = True
    for half in unrolled(2):
        add_matches(part, data, parser.matches[half * _HALF_ROOM + 2 : lasts[half] + 1])
