"""Counting grams: runs of a few symbols, taken as the bytes that they are made of, in a hash table.

A row is a few 64-bit words. A gram's bytes fill it from the start, and its last six bytes hold a depth
(how many symbols the gram has) and a count. An empty slot is all zeros.
"""

import os

from shannoncode.jit.kernel import kernel
from shannoncode.jit.memory import zeros
from shannoncode.jit.scalars import I64, U8, shift_right, where
from shannoncode.jit.spans import Out, Span, prefetch, read

DEPTH_SHIFT, COUNT_SHIFT = 16, 20
KEY_BITS = (1 << DEPTH_SHIFT) - 1  # the gram's part of the last word
SLACK = bytes(16)  # follows the last gram, since whole words are read
GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)  # 2**64 over the golden ratio: its multiples spread most evenly
_SLACK_BYTES = len(SLACK)
_FIRST_SLOTS = 1 << 12
_CACHED_WORDS = 1 << 16  # a larger table is worth prefetching from
_AHEAD = 16


def row_words(gram_bytes: int) -> int:
    return max(2, (gram_bytes + 6 + 7) // 8)


def row_of(gram: bytes, depth: int, words: int) -> bytes:
    """The row of a gram that occurs once."""
    marks = (depth << DEPTH_SHIFT | 1 << COUNT_SHIFT) << 64 * (words - 1)
    return (int.from_bytes(gram, "little") | marks).to_bytes(8 * words, "little")


def _word(data: Span[U8], at: int, word: int, size: int) -> int:
    """One word of the `size` bytes from data[at], with zeros past their end."""
    kept = min(max(size - 8 * word, 0), 8)
    return read(data, at + 8 * word, I64) & int(where(kept == 8, -1, (1 << 8 * (kept & 7)) - 1))


def _home(data: Span[U8], at: int, size: int, words: int, slots: int, seed: int) -> int:
    mixed = seed
    for word in range(words):
        mixed = (mixed ^ _word(data, at, word, size)) * GOLDEN
        mixed ^= shift_right(mixed, 32)
    return (shift_right(mixed * GOLDEN, 32) * slots >> 32) * words


def _insert(
    data: Span[U8], stride: int, size: int, depth: int, table: Out[I64], room: Out[I64], words: int, seed: int
) -> int:
    """With a depth, data is symbols and slack. With none, it is rows, which bring their counts."""
    slots, last, free = len(table) // words, words - 1, room[0]
    grams = (len(data) - _SLACK_BYTES - size) // stride + 1 if depth else len(data) // stride
    for gram in range(grams):
        at = gram * stride
        if len(table) > _CACHED_WORDS and gram + _AHEAD < grams:
            prefetch(table, _home(data, at + _AHEAD * stride, size, words, slots, seed))
        marks = depth << DEPTH_SHIFT | 1 << COUNT_SHIFT if depth else read(data, at + 8 * last, I64) & ~KEY_BITS
        slot = _home(data, at, size, words, slots, seed)
        while table[slot + last]:
            differences = table[slot + last] & KEY_BITS ^ _word(data, at, last, size)
            for word in range(last):
                differences |= table[slot + word] ^ _word(data, at, word, size)
            if not differences:
                table[slot + last] += marks & -1 << COUNT_SHIFT
                break
            slot = where(slot + words < len(table), slot + words, 0)
        else:
            if not free:
                room[0] = 0
                return at
            free -= 1
            for word in range(words):
                table[slot + word] = _word(data, at, word, size)
            table[slot + last] |= marks
    room[0] = free
    return -1


@kernel
def _add(data: Span[U8], stride: int, size: int, depth: int, table: Out[I64], room: Out[I64], seed: int) -> int:
    """Give the offset of the first gram for which there was no room, or -1."""
    if row_words(size) == 2 and depth > 0:  # nearly every use, and a constant lets the loops over words unroll
        return _insert(data, stride, size, depth, table, room, 2, seed)
    return _insert(data, stride, size, depth, table, room, row_words(size), seed)


@kernel
def _gather(table: Span[I64], words: int, rows: Out[I64]) -> int:
    """Copy the rows in use, without a branch. `rows` has one row to spare."""
    end = 0
    for slot in range(0, len(table), words):
        for word in range(words):
            rows[end + word] = table[slot + word]
        end += where(table[slot + words - 1] != 0, words, 0)
    return 8 * end


class GramTable:
    """Grows until it takes `most_bytes`. From then on its owner must empty it whenever it is full."""

    def __init__(self, gram_bytes: int, most_bytes: int) -> None:
        self._size, self._words = gram_bytes, row_words(gram_bytes)
        self._most_slots = max(most_bytes // (8 * self._words), 4)
        self._seed = int.from_bytes(os.urandom(7))  # so that no file can be made to collide; no result depends on it
        self._allocate(_FIRST_SLOTS)

    def _allocate(self, slots: int) -> None:
        # Collisions cost mispredicted branches, so a table stays sparse for as long as memory allows.
        slots = self._most_slots if 2 * slots > self._most_slots else slots
        self._slots, self._capacity = slots, 3 * slots // 4 if slots == self._most_slots else slots // 4
        self._table = zeros(8 * self._words * slots)
        self._room = memoryview(bytearray(8)).cast("q")
        self._room[0] = self._capacity

    def add(self, data: memoryview, stride: int, depth: int) -> memoryview | None:
        """Count the grams of data, or with depth 0 its rows. If the table fills up, give what is left."""
        while (stopped := _add(data, stride, self._size, depth, self._table, self._room, self._seed)) >= 0:
            data = data[stopped:]
            if self._slots == self._most_slots:
                return data
            rows = self.rows()
            self._allocate(4 * self._slots)
            self.add(rows, 8 * self._words, 0)
        return None

    def rows(self, more: bytes | bytearray = b"") -> memoryview:
        """A copy of the rows and a few more, in no order."""
        rows = zeros(len(more) + 8 * self._words * (self._capacity - self._room[0] + 1))
        rows[: len(more)] = more
        return rows[: len(more) + _gather(self._table, self._words, rows[len(more) :])]

    def clear(self) -> None:
        self._allocate(self._slots)
