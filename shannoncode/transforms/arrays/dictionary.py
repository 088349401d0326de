"""A dictionary: where the distinct words are few and far apart, each word becomes its rank among them."""

from typing import Any

from shannoncode.counting.merge_sort import sort_numbers
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import GOLDEN, I32, I64, U8, bit_length, rarely, shift_right
from shannoncode.runtime.spans import Out, Span, fill, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms.arrays.elements import padded

MOST_ENTRIES = 1 << 17
_MOST_PROBES = 64  # words made to collide cost size, not time


class Dictionary(Struct):
    entries: Out[I64] = field(I64, MOST_ENTRIES)  # in ascending order
    words: Out[I64] = field(I64, MOST_ENTRIES)  # in the order of their first use
    spare: Out[I64] = field(I64, MOST_ENTRIES)
    slots: Out[I32] = field(I32, 2 * MOST_ENTRIES)  # a hash table of indexes into words, plus 1


def most_entries(count: int, bits: float) -> int:
    """That could pay for themselves, where elements take so many bits without them."""
    return min(int(count * min(max(bits, 8) / 80, 0.5)), MOST_ENTRIES - 1)


def _find(words: Span[I64], slots: Span[I32], word: int) -> int:
    """The word's slot, which may be empty; or -1."""
    slot = shift_right((word ^ shift_right(word, 32)) * GOLDEN, 65 - bit_length(len(slots)))
    for _ in range(_MOST_PROBES):
        if slots[slot] == 0 or words[slots[slot] - 1] == word:
            return slot
        slot = slot + 1 & len(slots) - 1
    return -1


def _rank(
    words: Span[Any], is_fill: Span[U8], flipped: int, limit: int, ranks: Out[I32], dictionary: Dictionary
) -> int:
    distinct, entries, size = dictionary.words, dictionary.entries, 0
    slots = dictionary.slots[: 2 << bit_length(limit)]
    fill(slots, 0)
    for at in range(len(words)):
        if len(is_fill) and is_fill[at]:
            ranks[at] = 0
            continue
        slot = _find(distinct, slots, words[at])
        if rarely(slot < 0 or slots[slot] == 0):
            if slot < 0 or size == limit:
                return 0
            distinct[size], slots[slot], size = words[at], size + 1, size + 1
        ranks[at] = slots[slot] - 1
    for at in range(size):
        entries[at] = distinct[at] ^ distinct[at] >> 63 & flipped
    sort_numbers(entries[:size], dictionary.spare)
    for rank in range(size):
        entries[rank] ^= entries[rank] >> 63 & flipped
        dictionary.spare[slots[_find(distinct, slots, entries[rank])] - 1] = rank
    for at in range(len(words)):
        ranks[at] = dictionary.spare[ranks[at]]
    fill(ranks[len(words) : padded(len(words))], 0)
    return size


@kernel
def rank_words(
    words: Span[U8],
    count: int,
    size: int,
    floats: bool,
    bits: float,
    is_fill: Span[U8],
    ranks: Out[I32],
    dictionary: Dictionary,
) -> int:
    """Rank the words of elements of this size. Give the number of entries, or 0 if they are too many."""
    flipped = shift_right(-1, 65 - 8 * size) if floats else 0  # negative floats are in descending order
    limit = most_entries(count, bits)
    if size == 8:
        return _rank(view(words, I64)[:count], is_fill, flipped, limit, ranks, dictionary)
    return _rank(view(words, I32)[:count], is_fill, flipped, limit, ranks, dictionary)


def look_up(entries: Span[I64], values: Out[Any]) -> None:
    """Ranks to words, in place."""
    for at in range(len(values)):
        values[at] = entries[min(values[at] & MOST_ENTRIES - 1, len(entries) - 1)]
