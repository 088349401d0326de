"""The n-gram counter: a hash table with linear probing, keyed by the bytes that a gram's symbols are made of.

A row is a few 64-bit words. A gram's bytes fill it from the start, and its last six bytes hold a depth
(how many symbols the gram has) and a count. An empty slot is all zeros.
"""

import os
from array import array
from typing import NamedTuple

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.scalars import GOLDEN, I64, U8, shift_right, where
from shannoncode.runtime.spans import Out, Span, prefetch, read

DEPTH_SHIFT, COUNT_SHIFT = 16, 20
KEY_BITS = (1 << DEPTH_SHIFT) - 1  # the gram's part of the last word
SLACK = bytes(16)  # follows the last gram, since whole words are read

_SLACK_BYTES = len(SLACK)
_FIRST_SLOTS = 1 << 12
_CACHED_WORDS = 1 << 18  # a larger table is worth prefetching from
_SPARSE_SLOTS = 1 << 22  # from here on, a sparse table costs more in fresh memory than it saves
_AHEAD = 16
_DIRECT = 1 << 16


def row_words(gram_bytes: int) -> int:
    return max(2, (gram_bytes + 6 + 7) // 8)


def row_of(gram: bytes, depth: int, count: int, words: int) -> bytes:
    depth_and_count = (depth << DEPTH_SHIFT | count << COUNT_SHIFT) << 64 * (words - 1)
    return (int.from_bytes(gram, "little") | depth_and_count).to_bytes(8 * words, "little")


def _word(data: Span[U8], at: int, word: int, size: int) -> int:
    """One word of the `size` bytes from data[at], with zeros past their end."""
    kept = min(max(size - 8 * word, 0), 8)
    return read(data, at + 8 * word, I64) & int(where(kept == 8, -1, (1 << 8 * (kept & 7)) - 1))


def _home(data: Span[U8], at: int, size: int, words: int, slots: int, seed: int) -> int:
    mixed = seed
    for word in range(words):
        mixed = (mixed ^ shift_right(mixed, 32) ^ _word(data, at, word, size)) * GOLDEN
    return (shift_right(mixed, 32) * slots >> 32) * words


class _Table(NamedTuple):
    slots: Out[I64]
    direct: Out[I64]  # the counts of grams that, read as a number, are small enough to be an index
    room: Out[I64]  # how many more slots may be taken
    seed: int


def _insert(data: Span[U8], stride: int, size: int, depth: int, words: int, table: _Table, direct: bool) -> int:
    """With a depth, data is symbols and slack. With none, it is rows, which bring their counts."""
    cells, slots, last = table.slots, len(table.slots) // words, words - 1
    grams = (len(data) - _SLACK_BYTES - size) // stride + 1 if depth else len(data) // stride
    for gram in range(grams):
        at = gram * stride
        if direct and not _word(data, at, 0, size) & -_DIRECT:
            table.direct[_word(data, at, 0, size)] += 1
            continue
        if len(cells) > _CACHED_WORDS and gram + _AHEAD < grams:
            prefetch(cells, _home(data, at + _AHEAD * stride, size, words, slots, table.seed))
        depth_and_count = (
            depth << DEPTH_SHIFT | 1 << COUNT_SHIFT if depth else read(data, at + 8 * last, I64) & ~KEY_BITS
        )
        slot = _home(data, at, size, words, slots, table.seed)
        while cells[slot + last]:
            differences = cells[slot + last] & KEY_BITS ^ _word(data, at, last, size)
            for word in range(last):
                differences |= cells[slot + word] ^ _word(data, at, word, size)
            if not differences:
                cells[slot + last] += depth_and_count & -1 << COUNT_SHIFT
                break
            slot = where(slot + words < len(cells), slot + words, 0)
        else:
            if not table.room[0]:
                return at
            table.room[0] -= 1
            for word in range(words):
                cells[slot + word] = _word(data, at, word, size)
            cells[slot + last] |= depth_and_count
    return -1


@kernel
def _add(
    data: Span[U8], stride: int, size: int, depth: int, slots: Out[I64], direct: Out[I64], room: Out[I64], seed: int
) -> int:
    """Give the offset of the first gram for which there was no room, or -1.

    The common cases get copies of the loop in which the compiler knows the number of words.
    """
    table = _Table(slots, direct, room, seed)
    if depth > 0 and len(direct):
        return _insert(data, stride, min(size, 8), depth, 2, table, True)
    if depth > 0 and row_words(size) == 2:
        return _insert(data, stride, size, depth, 2, table, False)
    return _insert(data, stride, size, depth, row_words(size), table, False)


@kernel
def _gather(slots: Span[I64], direct: Span[I64], depth: int, words: int, rows: Out[I64]) -> int:
    """Copy the rows in use, without a branch, and give their size in bytes. `rows` has one row to spare."""
    end = 0
    for slot in range(0, len(slots), words):
        for word in range(words):
            rows[end + word] = slots[slot + word]
        end += where(slots[slot + words - 1] != 0, words, 0)
    for gram in range(len(direct)):
        rows[end], rows[end + 1] = gram, depth << DEPTH_SHIFT | direct[gram] << COUNT_SHIFT
        end += where(direct[gram] != 0, words, 0)
    return 8 * end


class GramTable:
    """Grows until it takes `most_bytes`. From then on its owner must empty it whenever it is full."""

    def __init__(self, width: int, depth: int, most_bytes: int) -> None:
        self._width, self._depth, self._words = width, depth, row_words(width * depth)
        self._most_slots = max(most_bytes // (8 * self._words), 4)
        self._seed = int.from_bytes(os.urandom(7))  # so that no file can be made to collide; no result depends on it
        # Pairs of bytes are always small numbers, and characters, labels and samples nearly always.
        self._direct_grams = _DIRECT * (width * depth <= (8 if depth == 1 else 2))
        self._slot_count = _FIRST_SLOTS
        self.clear()

    def clear(self) -> None:
        self._direct = zeros(8 * self._direct_grams)
        self._allocate(self._slot_count)

    def _allocate(self, count: int) -> None:
        # Collisions cost mispredicted branches, so a table stays sparse for as long as memory allows.
        self._slot_count = count = self._most_slots if 2 * count > self._most_slots else count
        self._capacity = 3 * count // 4 if count >= min(self._most_slots, _SPARSE_SLOTS) else count // 4
        self._slots, self._room = zeros(8 * self._words * count), array("q", [self._capacity])

    def add(self, data: memoryview, as_rows: bool) -> memoryview | None:
        """Count the grams of data, or add up its rows. If the table fills up, give what is left."""
        layout = (8 * self._words, self._width * self._depth, 0)
        if not as_rows:
            layout = (self._width, self._width * self._depth, self._depth)
        while (stopped := _add(data, *layout, self._slots, self._direct, self._room, self._seed)) >= 0:
            data = data[stopped:]
            if self._slot_count == self._most_slots:
                return data
            rows = self.rows(with_direct=False)
            self._allocate(4 * self._slot_count)
            self.add(rows, as_rows=True)
        return None

    def rows(self, more: bytes = b"", with_direct: bool = True) -> memoryview:
        """A copy of the rows and a few more, in no order. One gram may have two rows."""
        direct = self._direct if with_direct else b""
        rows = zeros(len(more) + 8 * self._words * (self._capacity - self._room[0] + len(direct) // 8 + 1))
        rows[: len(more)] = more
        return rows[: len(more) + _gather(self._slots, direct, self._depth, self._words, rows[len(more) :])]
