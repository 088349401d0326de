"""The Burrows-Wheeler transform: sort the suffixes, and write down the byte before each.

Bytes that come before like text end up side by side, so the result is full of runs. It can be undone, because
the suffixes that start with a byte are in the same order as the places where that byte was written down.
That same fact sorts all suffixes from the valleys alone, in one sweep up and one sweep down.
"""

from shannoncode.coders.bwt.doubling import rank_suffixes
from shannoncode.coders.bwt.valleys import list_valleys, mark_valleys, name_hills
from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import I64, U8, U32, rarely, unrolled
from shannoncode.jit.spans import Out, Span, copy, fill, prefetch, stack, view

SAMPLE_BITS = 8  # the transform notes the row of every suffix that starts at a multiple of 2**8
MOST_WALKS = 32

_SAMPLED = (1 << SAMPLE_BITS) - 1
_AHEAD = 24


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


def _place(
    text: Span[U8], at: int, column: Out[U8], samples: Out[U32], queues: Out[U32], cursors: Out[U32], rising: bool
) -> None:
    """Give the suffix at `at` the next row for its first byte, and queue it to place the suffix before it.

    Each byte has three cursors: that row, the queue of suffixes that follow a rising one, which grows from the
    byte's first row, and the queue for the sweep under way, which grows down from its last.
    """
    byte = text[at]
    row = cursors[4 * byte] - int(rising)
    cursors[4 * byte] = row + int(not rising)
    if rarely(at & _SAMPLED == 0):
        samples[at >> SAMPLE_BITS] = row
        if at == 0:
            column[row] = text[len(text) - 1]
            return
    before = text[at - 1]
    column[row] = before
    if rising:
        end = cursors[4 * byte + 2]
        queues[end - 1] = at
        cursors[4 * byte + 2] = end - int(before <= byte)
    else:
        falls = int(before >= byte)
        end = cursors[4 * byte + 1 + falls]
        queues[end - falls] = at
        cursors[4 * byte + 1 + falls] = end + 1 - 2 * falls


def _induce(
    text: Span[U8], valleys: Span[U32], count: int, column: Out[U8], samples: Out[U32], queues: Out[U32]
) -> None:
    firsts, cursors = stack(U32, 257), stack(U32, 1024)
    _first_rows(text, firsts)
    firsts[256] = len(text)
    for byte in range(256):
        cursors[4 * byte] = cursors[4 * byte + 1] = firsts[byte]
        cursors[4 * byte + 2] = firsts[byte + 1]
    _place(text, len(text) - 1, column, samples, queues, cursors, False)
    valley = 0
    for byte in range(256):
        at = firsts[byte + 1]
        while at > cursors[4 * byte + 2]:
            at -= 1
            prefetch(text, queues[max(at - _AHEAD, 0)] - 1)
            _place(text, queues[at] - 1, column, samples, queues, cursors, False)
        while valley < count and text[valleys[valley]] == byte:
            prefetch(text, valleys[valley + _AHEAD] - 1)
            _place(text, valleys[valley] - 1, column, samples, queues, cursors, False)
            valley += 1
    for byte in range(256):
        cursors[4 * byte] = cursors[4 * byte + 2] = firsts[byte + 1]
    for byte in range(255, -1, -1):
        at = firsts[byte + 1]
        while at > cursors[4 * byte + 2]:
            at -= 1
            prefetch(text, queues[max(at - _AHEAD, 0)] - 1)
            _place(text, queues[at] - 1, column, samples, queues, cursors, True)
        for at in range(cursors[4 * byte + 1] - 1, firsts[byte] - 1, -1):
            prefetch(text, queues[max(at - _AHEAD, 0)] - 1)
            _place(text, queues[at] - 1, column, samples, queues, cursors, True)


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
            valleys[names[index]] = starts[index]
    _induce(text[:size], valleys, count, view(names, U8), samples, starts)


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
