"""Long-distance matching: LZ77 matches whose source lies far back, even in the earlier blocks of a window.

It uses long_range.py's anchors, but only one in four, as its table covers a whole window. Nearer matches are left to
the block's own method. The earlier content is in a ring buffer: position p is at ring[p % len(ring)].
"""

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I64, U8, U32, bit_length, shift_right
from shannoncode.runtime.spans import Out, Span, copy, fill, prefetch, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms.long_range import (
    WINDOW,
    copy_literals,
    extend,
    extend_back,
    find_anchor,
    hash_anchor,
    list_chain,
)

SPACING = 4 * WINDOW  # bytes for each entry of the table, on average
NEAR = 1 << 18  # within a block, even the fastest `lz` remembers this far back
SHORTEST = 24  # so a match is longer than its record

_POSITION_BITS = 36  # an entry is the top of a hash, and then this much of a position
_POSITION = (1 << _POSITION_BITS) - 1
_WORTH_A_LOOK, _WORTH_AN_OFFSET = 64, 512  # bytes: shorter strings are cheap in the block's own method
_LONGEST_GAP = 1024  # between two matches with one offset, as where a file has been edited in place
_AHEAD = 16
_RECENT = 2 * NEAR // SPACING  # entries


class Match(Struct):
    literals: int = field(U32)  # bytes since the last match
    length: int = field(U32)
    step: int = field(I64)  # its offset, less that of the last match


def _slot(entry: int, table: Span[I64]) -> int:
    return shift_right(entry, 65 - bit_length(len(table)))


@kernel
def find_anchors(block: Span[U8], position: int, entries: Out[I64], novel: Out[U32]) -> int:
    """Give their number. novel[i] counts those before the ith that have no equal a short way before them."""
    count = 0
    for at in range(0, len(block) - 2 * WINDOW + 1, WINDOW):
        anchor = find_anchor(block, at)
        digest = hash_anchor(block, anchor)
        entries[count] = digest & ~_POSITION | (position + anchor) & _POSITION
        count += digest >> (_POSITION_BITS - 2) & 3 == 0
    recent, novel[0] = stack(I64, _RECENT), 0
    fill(recent, 0)
    for index in range(count):
        entry, slot = entries[index], _slot(entries[index], recent)
        novel[index + 1], recent[slot] = novel[index] + (not 0 < entry - recent[slot] < NEAR), entry
    return count


@kernel
def enter(entries: Span[I64], table: Out[I64]) -> None:
    """Also moves a table into a larger one. Empty entries clear the first slot, which costs less than a branch."""
    for index in range(len(entries)):
        prefetch(table, _slot(entries[min(index + _AHEAD, len(entries) - 1)], table))
        table[_slot(entries[index], table)] = entries[index]


@kernel
def forward(
    block: Span[U8],
    position: int,
    ring: Span[U8],
    window: int,
    nearest: int,
    entries: Out[I64],
    novel: Span[U32],
    table: Out[I64],
    out: Out[U8],
) -> int:
    """Write the records of the matches, and give their number. The block starts at `position`.

    The entries that go into the table are cleared, and the rest are left for enter().
    nearest: the least offset of a match within the block.
    """
    matches, oldest = view(out, Match), max(position - window, 0)
    count = done = last_offset = untried = 0
    for index in range(len(entries)):
        prefetch(table, _slot(entries[min(index + _AHEAD, len(entries) - 1)], table))
        entry = entries[index]
        anchor, slot = (entry - position) & _POSITION, _slot(entry, table)
        if anchor < done:
            continue
        offset = (entry - table[slot]) & _POSITION
        found = position + anchor - offset
        is_known = index >= untried and (entry ^ table[slot]) >> _POSITION_BITS == 0
        if is_known and oldest <= found and (found < position or offset >= nearest):
            lap = found - found % window  # no match crosses a lap, even in a ring that is longer than the window
            first = max(lap, oldest)
            source = ring[first % max(len(ring), 1) :][: min(position, lap + window) - first]
            shift = anchor - (found - first)
            if found >= position:
                source, shift = block[: anchor - nearest // 2], offset  # it ends before the match starts
            start = extend_back(block, source, anchor, shift, max(done, shift, len(source) if found >= position else 0))
            if extend(block[: anchor + _WORTH_A_LOOK], source, anchor, shift) - start >= _WORTH_A_LOOK:
                room = matches[count:]
                listed, end, matched = list_chain(block, source, start, shift, done, SHORTEST, _LONGEST_GAP, room)
                if matched >= _WORTH_AN_OFFSET:
                    untried = index
                    while untried < len(entries) and (entries[untried] - position) & _POSITION < end:
                        untried += 1
                # Runs, and what has just occurred, are nearly free in the block's own method. A record is not, so
                # a chain needs a novel anchor for each, or else hardly any others.
                if untried > index and novel[untried] - novel[index] > min(listed, 7 * (untried - index) // 8):
                    for place in range(count, count + listed):
                        matches[place].step, last_offset = offset - last_offset, offset
                    count, done = count + listed, end
                    continue
        # It stays among the literals, where the block's own method will find its repeats.
        table[slot], entries[index] = entry, 0
    return count


@kernel
def matched_bytes(matches: Span[Match]) -> int:
    matched = 0
    for index in range(len(matches)):
        matched += matches[index].length
    return matched


@kernel
def gather_literals(block: Span[U8], matches: Span[Match], out: Out[U8]) -> None:
    copy_literals(block, matches, out)


@kernel
def inverse(matches: Span[Match], literals: Span[U8], position: int, ring: Span[U8], window: int, out: Out[U8]) -> bool:
    """False unless every source lies in the window, and the matches and the literals just fill out."""
    at = used = offset = 0
    for index in range(len(matches)):
        match = matches[index]
        run, length, offset = match.literals, match.length, offset + match.step
        source = position + at + run - offset
        if used + run > len(literals) or at + run + length > len(out):
            return False
        copy(out[at:], literals[used : used + run])
        at, used = at + run, used + run
        if position <= source <= position + at - length:
            copy(out[at : at + length], out[source - position :])
        elif max(position - window, 0) <= source <= position - length:
            first = min(length, len(ring) - source % len(ring))
            copy(out[at : at + first], ring[source % len(ring) :])
            copy(out[at + first : at + length], ring)
        else:
            return False
        at += length
    copy(out[at:], literals[used:])
    return len(out) - at == len(literals) - used
