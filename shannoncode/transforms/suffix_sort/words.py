"""Sorting words of three fields: a group, a key and the item that they describe.

Suffix sorting comes down to sorting millions of groups, most of two or three items. A branch for each comparison
would be guessed wrong half the time, so here a word finds its place by counting the words that are smaller.
"""

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I64x8
from shannoncode.runtime.scalars import I64, U32, rarely, unrolled
from shannoncode.runtime.spans import Out, Span, copy, fill, stack
from shannoncode.runtime.vectors import convert, load, splat, store

ITEM_BITS = 24
ITEM = (1 << ITEM_BITS) - 1
GROUP_SHIFT = 48  # a group's number may wrap: it is only ever compared with those of its neighbours

MARGIN = 16  # spare words that a span needs at each end
_NEAR = 5  # groups of up to this many words, plus one, are sorted all at once
_FEW = 96  # up to here, comparing every pair beats a radix sort


def _sort_few(words: Out[I64], spare: Out[I64], start: int, stop: int) -> None:
    places = stack(I64, 8)
    for at in range(start, stop, 8):
        these, smaller = load(I64x8, words, at), splat(I64x8, start)
        for other in range(start, stop):
            smaller += convert(these > words[other], I64)
        store(places, 0, smaller)
        for lane in range(min(8, stop - at)):
            spare[places[lane]] = words[at + lane]
    copy(words[start:stop], spare[start:stop])


def _sort_many(words: Out[I64], spare: Out[I64]) -> None:
    """A radix sort, from the key's lowest byte up, that skips the bytes in which all words agree."""
    counts = stack(U32, 256)
    differing = 0
    for at in range(len(words)):
        differing |= words[at] ^ words[0]
    source, target, moved = words, spare, False
    for shift in range(ITEM_BITS, 64, 8):
        if differing >> shift & 255:
            fill(counts, 0)
            for at in range(len(source)):
                counts[source[at] >> shift & 255] += 1
            place = 0
            for byte in range(256):
                counts[byte], place = place, place + counts[byte]
            for at in range(len(source)):
                word = source[at]
                place = counts[word >> shift & 255]
                counts[word >> shift & 255] = place + 1
                target[place] = word
            source, target, moved = target, source, not moved
    if moved:
        copy(words, spare)


@outlined
def sort_words(words: Out[I64], spare: Out[I64], start: int, stop: int) -> None:
    """Sort words[start:stop] by all that is above the item. They have one sign, and their items ascend."""
    if stop - start <= _FEW:
        _sort_few(words, spare, start, stop)
    else:
        _sort_many(words[start:stop], spare[start:stop])


def sort_groups(words: Out[I64], result: Out[I64], stop: int) -> None:
    """Sort each group of words[MARGIN:stop] into result. The groups are numbered 1, 2, 3 and so on."""
    for step in range(MARGIN):
        words[step] = step
        words[stop + step] = (((words[stop - 1] >> GROUP_SHIFT) + 1) << GROUP_SHIFT) + step
    at = MARGIN
    while at < stop:
        group = words[at] >> GROUP_SHIFT
        if rarely(words[at + _NEAR + 1] >> GROUP_SHIFT == group):
            end = at + 1
            while words[end] - words[end - 1] > 0 and words[end] >> GROUP_SHIFT == group:
                end += 1
            if words[end] >> GROUP_SHIFT == group:  # in repetitive text, it is often in order already
                while words[end] >> GROUP_SHIFT == group:
                    end += 1
                sort_words(words, result, at, end)
            at = end
        else:
            at += 1
    _sort_nearly_sorted(words, result, stop)


def _sort_nearly_sorted(words: Span[I64], result: Out[I64], stop: int) -> None:
    """A word moves left past each larger word before it, and right past each smaller word after it."""
    moves = stack(I64, 8)
    for at in range(MARGIN, stop, 8):
        these, move = load(I64x8, words, at), splat(I64x8, at)
        for step in unrolled(_NEAR):
            move += convert(load(I64x8, words, at + step + 1) - these < 0, I64)
            move -= convert(these - load(I64x8, words, at - step - 1) < 0, I64)
        store(moves, 0, move)
        for lane in unrolled(8):
            result[moves[lane] + lane] = words[at + lane]
