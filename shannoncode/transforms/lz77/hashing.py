"""Candidates for matches: for the positions of a chunk, the offset to where their next few bytes last occurred.

A hash table is filled in a pass of its own, with no branch, so that many cache misses are in flight at once.
An entry keeps spare bits of its hash as a tag, which rejects nearly all false candidates without a look at the data.

For speed, only one position of each group may be entered: the one whose hash is least, its minimizer (Roberts and
others, 2004). A repeat has mostly the same minimizers as its source, however the two are aligned.
"""

from typing import NamedTuple

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import LANE_NUMBERS, ZIP_HIGH, ZIP_LOW, U8x64, U32x16
from shannoncode.runtime.scalars import U8, U16, U32, unrolled, where
from shannoncode.runtime.spans import Out, Span, prefetch
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, load, mask_bits, reinterpret, shuffle, splat, store

CHUNK = 2048
_MULTIPLIER, _MIXER = 0x9E3779B1, 0x85EBCA6B  # odd, with bits that look random


class HashTable(NamedTuple):
    entries: Out[U32]  # tag << position bits | position
    slot_bits: int
    key_bytes: int  # 4 or more
    group_bits: int  # a group has 1, 2 or 4 positions. This may change from chunk to chunk


class Candidates(Struct):
    """One for each group of positions. Groups that have none follow, so that a parser may look ahead."""

    offsets: Out[U32] = field(U32, CHUNK + 80)  # 0 where there is no candidate
    positions: Out[U32] = field(U32, CHUNK + 80)
    found: Out[U16] = field(U16, CHUNK // 16 + 16)  # a bit for each offset that is not 0


def _hashes(data: Span[U8], at: int, table: HashTable, member: int) -> Vector:
    """Of the keys at every fourth position from at + member on. The low two bits are the member."""
    mixed = reinterpret(load(U8x64, data, at + member), U32) * _MULTIPLIER
    for word in range((table.key_bytes - 1) >> 2):
        following = load(U8x64, data, at + member + min(4 * word + 4, table.key_bytes - 4))
        mixed = (mixed ^ mixed >> 15 ^ reinterpret(following, U32)) * _MIXER
    return mixed & -4 | member


def _prepare(hashes: Vector, table: HashTable, start: int, group: int, position_bits: int, out: Candidates) -> None:
    """For 16 groups, leave the slot in place of the offset, and the new entry in place of the position."""
    positions = (((load(U32x16, LANE_NUMBERS, 0) + group) << table.group_bits) & -4 | hashes & 3) + start
    hashes = (hashes & -4) * _MULTIPLIER  # the least of several hashes is not uniform
    store(out.offsets, group, hashes >> (32 - table.slot_bits))
    store(out.positions, group, (hashes << table.slot_bits) & (-1 << position_bits) | positions)


@outlined
def _exchange(entries: Out[U32], groups: int, out: Candidates) -> None:
    """Put each new entry in its slot, and the old one in place of the slot. Inlined, this runs out of registers."""
    for at in range(0, groups, 8):
        for lane in unrolled(8):
            slot, new = out.offsets[at + lane], out.positions[at + lane]
            out.offsets[at + lane], entries[slot] = entries[slot], new


def look_up(data: Span[U8], start: int, size: int, table: HashTable, position_bits: int, out: Candidates) -> None:
    """Enter the positions from start on, as far as the next multiple of 64 from size."""
    for at in range(0, size, 64):
        prefetch(data, start + at + CHUNK)
        a, b = _hashes(data, start + at, table, 0), _hashes(data, start + at, table, 1)
        c, d = _hashes(data, start + at, table, 2), _hashes(data, start + at, table, 3)
        if table.group_bits == 2:
            _prepare(min(a, b, c, d), table, start, at >> 2, position_bits, out)
        elif table.group_bits == 1:
            _prepare(shuffle(min(a, b), min(c, d), ZIP_LOW), table, start, at >> 1, position_bits, out)
            _prepare(shuffle(min(a, b), min(c, d), ZIP_HIGH), table, start, (at >> 1) + 16, position_bits, out)
        else:
            for half in unrolled(2):
                even = shuffle(a, c, ZIP_HIGH) if half else shuffle(a, c, ZIP_LOW)
                odd = shuffle(b, d, ZIP_HIGH) if half else shuffle(b, d, ZIP_LOW)
                _prepare(shuffle(even, odd, ZIP_LOW), table, start, at + 32 * half, position_bits, out)
                _prepare(shuffle(even, odd, ZIP_HIGH), table, start, at + 32 * half + 16, position_bits, out)
    groups = ((size + 63) & -64) >> table.group_bits
    _exchange(table.entries, groups, out)
    for at in range(0, groups, 16):
        entries = load(U32x16, out.positions, at)
        offsets, positions = entries - load(U32x16, out.offsets, at), entries & (1 << position_bits) - 1
        valid = offsets - 1 < positions  # unless the tags are equal, the difference is huge
        store(out.offsets, at, where(valid, offsets, 0))
        store(out.positions, at, positions)
        out.found[at >> 4] = mask_bits(valid)
    for at in unrolled(4):
        out.found[(groups >> 4) + at] = 0
        store(out.offsets, groups + 16 * at, splat(U32x16, 0))
        store(out.positions, groups + 16 * at, splat(U32x16, start + (groups << table.group_bits)))
