"""The Burrows-Wheeler transform: sort the suffixes, and write down the byte before each.

Bytes that come before like text end up side by side, so the result is full of runs. It can be undone, because
the suffixes that start with a byte are in the same order as the places where that byte was written down.
That same fact sorts all suffixes from the valleys alone, in one sweep up and one sweep down.
"""

from typing import NamedTuple

from shannoncode.coders.bwt.doubling import rank_suffixes
from shannoncode.coders.bwt.valleys import list_valleys, mark_valleys, name_hills
from shannoncode.jit.kernel import kernel, outlined
from shannoncode.jit.scalars import I64, U8, U16, U32, rarely, unrolled, where
from shannoncode.jit.spans import Out, Span, copy, fill, prefetch, read, stack, view

SAMPLE_BITS = 8  # the transform notes the row of every suffix that starts at a multiple of 2**8
MOST_WALKS = 32

_SAMPLED = (1 << SAMPLE_BITS) - 1
_BATCH = 64


def count_bytes(text: Span[U8], counts: Out[U32]) -> None:
    """Four tallies take turns, so that a run does not wait on one counter."""
    tallies = stack(U32, 1024)
    fill(tallies, 0)
    for at in range(0, len(text) - 3, 4):
        for lane in unrolled(4):
            tallies[256 * lane + text[at + lane]] += 1
    for at in range(len(text) & ~3, len(text)):
        tallies[text[at]] += 1
    for byte in range(256):
        counts[byte] = tallies[byte] + tallies[256 + byte] + tallies[512 + byte] + tallies[768 + byte]


def _first_rows(text: Span[U8], rows: Out[U32]) -> None:
    """Where the suffixes that start with each byte begin."""
    count_bytes(text, rows)
    row = 0
    for byte in range(256):
        rows[byte], row = row, row + rows[byte]


class _Sweep(NamedTuple):
    """Each byte has three cursors: its next free row, and the ends of two queues of suffixes that start with it.

    Those that the sweep under way will extend are queued down from the byte's last row. Falling suffixes that
    follow a rising one wait for the sweep down, and are queued up from its first row.
    """

    text: Span[U8]
    column: Out[U8]
    samples: Out[U32]
    queues: Out[U32]
    cursors: Out[U32]


def _place(sweep: _Sweep, at: int, byte: int, before: int, rising: bool) -> None:
    """Give the suffix at `at` the next row for its first byte, and queue it to be extended by the byte before."""
    cursors = sweep.cursors
    row = cursors[4 * byte] - int(rising)
    cursors[4 * byte] = row + int(not rising)
    sweep.column[row] = before
    if rarely(at & _SAMPLED == 0):
        sweep.samples[at >> SAMPLE_BITS] = row
        if at == 0:
            sweep.column[row] = sweep.text[len(sweep.text) - 1]
            return
    if rising:
        end = cursors[4 * byte + 2]
        sweep.queues[end - 1] = at
        cursors[4 * byte + 2] = end - int(before <= byte)
    else:
        falls = int(before >= byte)
        end = cursors[4 * byte + 1 + falls]
        sweep.queues[end - falls] = at
        cursors[4 * byte + 1 + falls] = end + 1 - 2 * falls


def _extend(sweep: _Sweep, suffixes: Span[U32], start: int, stop: int, rising: bool) -> None:
    """Place the suffix one byte longer than each of suffixes[start:stop], from the last to the first.

    Fetching a batch of bytes before placing any keeps the fetches from waiting on the stores.
    """
    pairs = stack(U16, _BATCH)
    for top in range(stop - 1, start - 1, -_BATCH):
        count = min(_BATCH, top + 1 - start)
        for index in range(count):
            pairs[index] = read(sweep.text, max(suffixes[top - index] - 2, 0), U16)
        for index in range(count):
            prefetch(sweep.text, suffixes[max(top - index - _BATCH, 0)] - 1)
            at = suffixes[top - index] - 1
            _place(sweep, at, where(at, pairs[index] >> 8, pairs[index] & 255), pairs[index] & 255, rising)


@outlined
def _extend_to_falling(sweep: _Sweep, suffixes: Span[U32], start: int, stop: int) -> None:
    _extend(sweep, suffixes, start, stop, False)


@outlined
def _extend_to_rising(sweep: _Sweep, suffixes: Span[U32], start: int, stop: int) -> None:
    _extend(sweep, suffixes, start, stop, True)


def _induce(text: Span[U8], valleys: Span[U32], column: Out[U8], samples: Out[U32], queues: Out[U32]) -> None:
    """The valleys come from the largest to the smallest."""
    firsts, cursors = stack(U32, 257), stack(U32, 1024)
    sweep = _Sweep(text, column, samples, queues, cursors)
    _first_rows(text, firsts)
    firsts[256] = len(text)
    for byte in range(256):
        cursors[4 * byte] = cursors[4 * byte + 1] = firsts[byte]
        cursors[4 * byte + 2] = firsts[byte + 1]
    _place(sweep, len(text) - 1, text[len(text) - 1], text[max(len(text) - 2, 0)], False)
    left = len(valleys)
    for byte in range(256):
        done = firsts[byte + 1]
        while done > cursors[4 * byte + 2]:
            end = cursors[4 * byte + 2]
            _extend_to_falling(sweep, queues, end, done)
            done = end
        larger = _count_larger(text, valleys[:left], byte)
        _extend_to_falling(sweep, valleys, larger, left)
        left = larger
    for byte in range(256):
        cursors[4 * byte] = cursors[4 * byte + 2] = firsts[byte + 1]
    for byte in range(255, -1, -1):
        done = firsts[byte + 1]
        while done > cursors[4 * byte + 2]:
            end = cursors[4 * byte + 2]
            _extend_to_rising(sweep, queues, end, done)
            done = end
        _extend_to_rising(sweep, queues, firsts[byte], cursors[4 * byte + 1])


def _count_larger(text: Span[U8], valleys: Span[U32], byte: int) -> int:
    """How many valleys start with a larger byte."""
    low, high = 0, len(valleys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if text[valleys[middle]] > byte else (low, middle)
    return low


@kernel
def transform(
    text: Span[U8], size: int, marks: Out[U8], names: Out[U32], words: Out[I64], spare: Out[I64], samples: Out[U32]
) -> None:
    """Leave the transform of text[:size] in the first bytes of names."""
    count = mark_valleys(text, size, marks)
    starts, valleys = view(words, U32), view(spare, U32)
    if count:
        distinct = name_hills(text, size, marks, names, count, words, spare)
        rank_suffixes(names, count, distinct, words, spare)
        list_valleys(marks, starts)
        for index in range(count):
            valleys[count - 1 - names[index]] = starts[index]
    _induce(text[:size], valleys[:count], view(names, U8), samples, starts)


@kernel
def restore(column: Span[U8], starts: Span[U32], stride: int, links: Out[U32], text: Out[U8]) -> None:
    """The inverse of transform, given the rows of the suffixes at 0, stride, 2 * stride and so on.

    Each step of a walk waits on memory, so several walks take turns. text may be the column itself.
    """
    places, rows = stack(U32, 256), stack(U32, MOST_WALKS)
    _first_rows(column, places)
    whole = starts[0]  # the byte in this row is the text's last, and the empty suffix after that precedes all others
    _link(column, whole, whole + 1, places, links)
    _link(column, 0, whole, places, links)
    _link(column, whole + 1, len(column), places, links)
    copy(rows, view(starts, U32))
    last_stride = len(text) - (len(starts) - 1) * stride
    for step in range(min(stride, len(text))):
        for walk in range(len(starts) - int(step >= last_stride)):
            link = links[rows[walk]]
            text[walk * stride + step] = link
            rows[walk] = link >> 8
            prefetch(links, link >> 8)


def _link(column: Span[U8], start: int, stop: int, places: Out[U32], links: Out[U32]) -> None:
    """A suffix's link holds its first byte, and above that the row of the next suffix."""
    for row in range(start, stop):
        byte = column[row]
        place = places[byte]
        places[byte] = place + 1
        links[place] = row << 8 | byte
