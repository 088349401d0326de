"""The first stage of SA-IS (Nong, Zhang and Chan, 2009): find the LMS suffixes, and name the LMS substrings.

A suffix is S-type if it is smaller than the next one, and otherwise L-type. An LMS (leftmost S) suffix is an S-type
just after an L-type: about a third of suffixes, and never over half. An LMS substring runs from one to the next,
both ends included. Texts repeat these as they do their words, so here they are hashed, and only the distinct ones
are sorted. Each gets a name that sorts as it does, and the text shrinks to a string of those names.
"""

from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import (
    GOLDEN,
    I64,
    U8,
    U32,
    bit_length,
    count_ones,
    rarely,
    reverse_bits,
    shift_right,
    swap_bytes,
    trailing_zeros,
    where,
)
from shannoncode.runtime.spans import Out, Span, fill, read, view, write
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, mask_bits
from shannoncode.transforms.suffix_sort.words import ITEM, ITEM_BITS, sort_words

_KEY_BYTES = 4
_CACHE_BITS = 15


class _Seen(Struct):
    key: int = field(I64)  # a substring of up to 8 bytes is its own key
    extent: int = field(I64)  # its length, above its start


def mark_lms(text: Span[U8], size: int, marks: Out[U8]) -> int:
    """Count the LMS suffixes, and set bit i of the marks if the suffix at i + 1 is one. 128 zeros follow the text.

    Among equal bytes, S-type spreads leftwards as a carry runs through a sum, so one addition settles 32 suffixes.
    """
    fill(marks[size >> 3 :], 0)
    count = later = 0
    for at in range(size & ~31, -1, -32):
        these, following = load(U8x32, text, at), load(U8x32, text, at + 1)
        less = shift_right(reverse_bits(mask_bits(these < following)), 32)
        at_most = shift_right(reverse_bits(mask_bits(these <= following)), 32)
        carries = (less + at_most + (later & 1)) ^ less ^ at_most
        s_type = shift_right(reverse_bits(carries >> 1), 32)
        both = s_type | later << 32
        lms = (both & ~(both << 1)) >> 1 & 0xFFFFFFFF
        write(marks, at >> 3, U32, lms)
        count += count_ones(lms)
        later = s_type
    return count


def list_lms(marks: Span[U8], size: int, starts: Out[U32]) -> None:
    """The first 24 of each word's LMS suffixes are written whether they exist or not, which saves a branch."""
    count = 0
    for index in range((size >> 6) + 1):
        bits = read(marks, 8 * index, I64)
        found = count_ones(bits)
        for at in range(count, count + 24):
            starts[at] = 64 * index + 1 + trailing_zeros(bits)
            bits &= bits - 1
        for at in range(count + 24, count + found):
            starts[at] = 64 * index + 1 + trailing_zeros(bits)
            bits &= bits - 1
        count += found


def _same_bytes(text: Span[U8], first: int, second: int, length: int) -> bool:
    for at in range(0, length, 32):
        differing = mask_bits(load(U8x32, text, first + at) != load(U8x32, text, second + at))
        if differing:
            return at + trailing_zeros(differing) >= length
    return True


def _deduplicate(text: Span[U8], names: Out[U32], count: int, words: Out[I64], cache: Out[_Seen]) -> int:
    """Replace each LMS substring's start with that of an equal one, and list those. Some may be listed twice."""
    bits = min(max(bit_length(count) - 2, 1), _CACHE_BITS)
    fill(view(cache[: 1 << bits], I64), 0)
    listed = 0
    for index in range(count - 1):
        start = names[index]
        length = names[index + 1] + 1 - start
        key = read(text, start, I64) & shift_right(-1, 64 - 8 * min(length, 8))
        if rarely(length > 8):
            key = (key + length) * GOLDEN + read(text, start + length - 8, I64)
        seen = cache[shift_right(key * GOLDEN, 64 - bits)]
        known = (seen.key == key) & (seen.extent >> ITEM_BITS == length)
        if rarely(length > 8) and known:
            known = _same_bytes(text, start, seen.extent & ITEM, length)
        twin = where(known, seen.extent & ITEM, start)
        seen.key, seen.extent = key, length << ITEM_BITS | twin
        names[index], words[listed] = twin, start
        listed += 1 - known
    words[listed] = names[count - 1]
    return listed + 1


def _bytes_left(marks: Span[U8], size: int, start: int, depth: int) -> int:
    """How many bytes of an LMS substring lie past the depth, if that is few. The last never ends."""
    first = min(max(start + depth - 2, start), size)
    return first + 2 + trailing_zeros(read(marks, first >> 3, U32) >> (first & 7) | 1 << 24) - min(start + depth, size)


def _sort_substrings(text: Span[U8], size: int, marks: Span[U8], words: Out[I64], spare: Out[I64], count: int) -> None:
    """Sort by a few bytes at a time, and leave each key 1 if its substring differs from the one before, or else 0.

    One that stops where another goes on is the larger, as it is S-type there and the other L-type: so pad with 255.
    The first word of each group that is yet to be sorted has the group's end and depth beside it in spare.
    """
    spare[0] = count
    at = 0
    while at < count:
        stop, depth = spare[at] & ITEM, spare[at] >> ITEM_BITS
        if stop - at == 1 or depth < 0:
            for index in range(at, stop):
                words[index] = words[index] & ITEM | int(index == at) << ITEM_BITS
            at = stop
            continue
        for index in range(at, stop):
            start = words[index] & ITEM
            padding = shift_right(-1, 8 * min(_bytes_left(marks, size, start, depth), 7))
            key = swap_bytes(read(text, min(start + depth, size), I64)) | padding
            words[index] = shift_right(key, 64 - 8 * _KEY_BYTES) << ITEM_BITS | start
        sort_words(words, spare, at, stop)
        end = stop
        for index in range(stop - 1, at - 1, -1):
            ended = _bytes_left(marks, size, words[index] & ITEM, depth) < _KEY_BYTES
            spare[index] = where(ended, -1, depth + _KEY_BYTES) << ITEM_BITS | end
            end = where((words[max(index - 1, 0)] ^ words[index]) > ITEM, index, end)


def name_substrings(
    text: Span[U8], size: int, marks: Span[U8], names: Out[U32], count: int, words: Out[I64], spare: Out[I64]
) -> int:
    """Name each LMS substring, from 0 up, and give the number of names."""
    list_lms(marks, size, names)
    listed = _deduplicate(text, names, count, words, view(spare, _Seen))
    _sort_substrings(text, size, marks, words, spare, listed)
    name_at = view(spare, U32)
    distinct = 0
    for index in range(listed):
        distinct += words[index] >> ITEM_BITS
        name_at[(words[index] & ITEM) >> 1] = distinct - 1
    for index in range(count):
        names[index] = name_at[names[index] >> 1]
    return distinct
