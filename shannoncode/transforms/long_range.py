"""Long-range LZ77 (Ziv and Lempel, 1977): take out long matches, and keep the literals for the BWT.

As in Bentley and McIlroy's scheme (1999), only a few places are hashed: one anchor in every 32 bytes, chosen by
content so that a match tends to have the same anchors as its source.

The BWT pays a little for every byte of a match, in bits and in time, where a match costs five bytes or so. But a
string that comes up again and again is almost free once sorted, so it has to be longer to be worth taking out.

An edited copy, such as a related genome, is a chain of short matches that repeat one offset. Where two anchors in a
row agree on an offset, the chain is followed both ways across the mismatches, and is taken or left as a whole.
"""

from typing import Any

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import GOLDEN, I64, U8, U32, bit_length, leading_zeros, shift_right, trailing_zeros
from shannoncode.runtime.spans import Out, Span, copy, copy_match, fill, read
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, mask_bits

SHORTEST = 8  # of a match in a chain
WINDOW = 32  # bytes for each anchor. Finding and hashing one reads twice as many

_HASHED = 24
_PLACE = (1 << 24) - 1
_WORTH_A_MATCH = 128  # bytes, for a string's second occurrence; it doubles for the third and again for the rest
_REPEAT_COST = 12  # bytes, for each later match of a chain
_NEAREST_CHAIN = 4096  # nearer ones are mostly lines of one template, which the BWT codes better


class Match(Struct):
    literals: int = field(U32)  # bytes since the last match
    length: int = field(U32)
    offset: int = field(U32)  # how far back its source starts


def find_anchor(block: Span[U8], at: int) -> int:
    """A place in the window from `at`."""
    mixed = load(U8x32, block, at) + (load(U8x32, block, at + 1) << 1) ^ (load(U8x32, block, at + 2) + 5)
    return at + trailing_zeros(mask_bits((mixed + load(U8x32, block, at + 3)) & 15 == 0) | 1 << (WINDOW - 1))


def hash_anchor(block: Span[U8], at: int) -> int:
    """Of _HASHED bytes. The top bits are the best."""
    mixed = read(block, at, I64) * GOLDEN + read(block, at + 8, I64)
    return ((mixed ^ mixed >> 29) * GOLDEN + read(block, at + 16, I64)) * GOLDEN


def _equal(block: Span[U8], source: Span[U8], at: int, offset: int) -> int:
    """Bit i says whether block[at + i] is source[at + i - offset]. Within one block, the source is the block."""
    return mask_bits(load(U8x32, block, at) == load(U8x32, source, at - offset))


def extend(block: Span[U8], source: Span[U8], at: int, offset: int) -> int:
    end = min(len(block), len(source) + offset)
    while at + 32 <= end:
        same = trailing_zeros(~_equal(block, source, at, offset))
        if same < 32:
            return at + same
        at += 32
    while at < end and block[at] == source[at - offset]:
        at += 1
    return at


def extend_back(block: Span[U8], source: Span[U8], at: int, offset: int, earliest: int) -> int:
    while at - 32 >= earliest:
        differing = _equal(block, source, at - 32, offset) ^ 0xFFFFFFFF
        if differing:
            return at - 32 + bit_length(differing)
        at -= 32
    while at > earliest and block[at - 1] == source[at - 1 - offset]:
        at -= 1
    return at


def _agreements(block: Span[U8], source: Span[U8], at: int, offset: int, length: int) -> int:
    """Bit i is set if `length` bytes match from block[at + i] on, all within 64 bytes of `at`. 8 <= length <= 32."""
    same = _equal(block, source, at, offset) | _equal(block, source, at + 32, offset) << 32
    for step in (1, 2, 4, min(length - 8, 8), max(length - 16, 0)):
        same &= shift_right(same, step)
    return same


def _next_agreement(block: Span[U8], source: Span[U8], at: int, offset: int, length: int, within: int) -> int:
    """Where the next match of this offset and `length` starts, or -1 if none does so soon."""
    for start in range(at, min(at + within, min(len(block), len(source) + offset) - 63), 32):
        same = _agreements(block, source, start, offset, length)
        if same:
            return start + trailing_zeros(same)
    return -1


def _slot_and_check(block: Span[U8], anchor: int, seen: Span[U32]) -> tuple[int, int]:
    """An entry of seen is a check on the hash, how often it has come up (up to 2), and where it did last."""
    digest = hash_anchor(block, anchor)
    return shift_right(digest, leading_zeros(len(seen)) + 1), digest >> 32 & 63


def _start_of_chain(block: Span[U8], at: int, offset: int, earliest: int) -> int:
    while at - 64 >= earliest and _agreements(block, block, at - 64, offset, SHORTEST):
        last = at - 65 + bit_length(_agreements(block, block, at - 64, offset, SHORTEST))
        at = extend_back(block, block, last, offset, earliest)
    return at


def list_chain(
    block: Span[U8], source: Span[U8], at: int, offset: int, done: int, length: int, within: int, matches: Out[Any]
) -> tuple[int, int, int]:
    """Set the literals and the length of each match in a chain. Give their number, end and bytes."""
    count = matched = 0
    while at >= 0 and count < len(matches):
        stop = extend(block, source, at, offset)
        matches[count].literals, matches[count].length = at - done, stop - at
        count, done, matched = count + 1, stop, matched + stop - at
        at = _next_agreement(block, source, stop, offset, length, within)
    return count, done, matched


def copy_literals(block: Span[U8], matches: Span[Any], out: Out[U8]) -> int:
    """Give their number."""
    at = size = 0
    for index in range(len(matches)):
        literals = matches[index].literals
        copy(out[size:], block[at : at + literals])
        at, size = at + literals + matches[index].length, size + literals
    copy(out[size:], block[at:])
    return size + len(block) - at


def _is_rare(block: Span[U8], start: int, stop: int, offset: int, seen: Span[U32]) -> bool:
    """Were the chain's anchors mostly last seen in its source? If elsewhere, the BWT has many like strings to go by."""
    votes = 0
    for at in range(start, min(stop, start + 256 * WINDOW, len(block) - 2 * WINDOW), WINDOW):
        anchor = find_anchor(block, at)
        slot, check = _slot_and_check(block, anchor, seen)
        if seen[slot] >> 26 == check and seen[slot] & _PLACE != anchor:
            votes += 1 if seen[slot] & _PLACE == anchor - offset else -1
    return votes >= 0


def _find_matches(block: Span[U8], matches: Out[Match], seen: Out[U32]) -> int:
    fill(seen, 0)
    at = done = tried = count = offset = 0
    while at + 2 * WINDOW <= len(block) and count < len(matches):
        anchor = find_anchor(block, at)
        at += WINDOW
        slot, check = _slot_and_check(block, anchor, seen)
        entry = seen[slot]
        seen[slot] = check << 26 | anchor
        if entry == 0 or entry >> 26 != check:
            continue
        times, before, offset = entry >> 24 & 3, offset, anchor - (entry & _PLACE)
        seen[slot] |= min(times + 1, 2) << 24
        if offset == 0:  # after a collision of hashes, the last match can end at its own anchor
            continue
        start, stop = extend_back(block, block, anchor, offset, max(done, offset)), extend(block, block, anchor, offset)
        if offset == before and offset >= _NEAREST_CHAIN and start >= tried and stop - start >= _HASHED:
            first = _start_of_chain(block, start, offset, max(done, offset, tried))
            listed, tried, matched = list_chain(block, block, first, offset, done, SHORTEST, 32, matches[count:])
            worth = matched - _REPEAT_COST * (listed - 1)
            if worth >= _WORTH_A_MATCH << times and _is_rare(block, first, tried, offset, seen):
                for index in range(count, count + listed):
                    matches[index].offset = offset
                at, done, count = tried, tried, count + listed
                continue
        if stop - start >= _WORTH_A_MATCH << times:
            match = matches[count]
            match.literals, match.length, match.offset = start - done, stop - start, offset
            at, done, count = stop, stop, count + 1
    return count


def room_for_matches(size: int) -> int:
    """In bytes, for a block of this size. The search stops when it is full."""
    return Match.nbytes * (size // 16 + 1)


@kernel
def forward(block: Span[U8], text: Out[U8], matches: Out[Match], seen: Out[U32]) -> int:
    """Write the literals to text, and give their number. seen is scratch, of len(block) / 2 + 8 bytes."""
    count = _find_matches(block, matches, seen[: 1 << bit_length(len(block) >> 4 | 1)])
    return copy_literals(block, matches[:count], text)


@kernel
def inverse(text: Span[U8], matches: Span[Match], out: Out[U8]) -> int:
    """Give -1 if the matches do not fit the sizes of text and out."""
    at = used = index = 0
    while at - used < len(out) - len(text):
        literals, length, offset = matches[index].literals, matches[index].length, matches[index].offset
        if used + literals > len(text) or not 0 < offset <= at + literals or at - used + length > len(out) - len(text):
            return -1
        copy(out[at:], text[used : used + literals])
        copy_match(out, at + literals, offset, length)
        at, used, index = at + literals + length, used + literals, index + 1
    copy(out[at:], text[used:])
    return 0
