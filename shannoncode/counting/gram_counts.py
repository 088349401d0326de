"""Exact counts of orders 0 to k, for symbols of any fixed width, in bounded memory.

Only the longest grams are counted. The shorter ones are their prefixes, but for the few that run into the end of
the data. When the table is full, it goes to disk as a sorted run.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from shannoncode.counting.grams import SLACK, GramTable, row_of, row_words
from shannoncode.counting.levels import Level
from shannoncode.counting.prefixes import levels_of
from shannoncode.counting.sorting import Runs, sort_rows
from shannoncode.counting.triples import MOST_TRIPLES, Triples
from shannoncode.errors import ArgumentError, LimitError

TABLE_BYTES = 40 << 20  # a sort takes one and a half times as much besides
_LONGEST_GRAM = 1 << 14  # bytes
_WORTH_TRIPLES = 4 << 20  # the bytes after which a counter for every triple pays for its 64 MiB
_WORTH_A_RUN = 1 << 20


class GramCounts:
    """The counts of a sequence that arrives in pieces. A piece may end anywhere, even inside a symbol.

    With most_grams, the counts stay in memory, and more distinct grams than that are refused as soon as they come.
    """

    def __init__(self, width: int, order: int, most_grams: int = 0) -> None:
        self._width, self._order, self._most_grams = width, order, most_grams
        self._size = width * (order + 1)
        if self._size > _LONGEST_GRAM:
            raise ArgumentError(
                f"a symbol and its context take {self._size:,} bytes, and the limit is {_LONGEST_GRAM:,}. "
                "Use a lower order or shorter n-grams."
            )
        self._words = row_words(self._size)
        self._table = GramTable(width, order + 1, 8 * self._words * -(-4 * most_grams // 3) or TABLE_BYTES)
        self._runs = Runs(self._words, self._size)
        self._triples: Triples | None = None
        self._added = 0
        self._head = b""  # the first k symbols, which complete the grams of whatever comes before
        self._tail = b""  # the bytes at which no whole gram starts yet
        self._endings: Counter[bytes] = Counter()  # the last k symbols of earlier sequences

    @property
    def leftover(self) -> int:
        """The bytes after the last whole symbol."""
        return len(self._tail) % self._width

    def add(self, piece: Any) -> None:
        data = b"".join([self._tail, piece, SLACK])
        length = len(data) - len(SLACK)
        if len(self._head) < self._order * self._width:
            self._head = data[: min(self._order * self._width, length)]
        grams = max(length // self._width - self._order, 0)
        self._added += length
        if self._size == 3 and self._added > _WORTH_TRIPLES:
            if self._triples and self._triples.grams + grams > MOST_TRIPLES:
                self._empty_triples()
            self._triples = self._triples or Triples(self._width)
            self._triples.add(data, grams)
        elif grams:
            self._count(memoryview(data), as_rows=False)
        self._tail = data[grams * self._width : length]

    def extend(self, following: "GramCounts") -> None:
        """Become the counts of this sequence with the other after it, the grams across the cut included."""
        if self.leftover:
            raise ArgumentError(f"the cut is inside a symbol. Cut at a multiple of {self._width} bytes.")
        self.add(following._head)
        if len(following._head) == self._order * self._width:
            self._tail = following._tail
        self._absorb(following._whole_grams())

    def end_sequence(self) -> None:
        """What is added next is a separate sequence."""
        self._endings[self._ending()] += 1
        self._tail = b""

    def pool(self, other: "GramCounts") -> None:
        """Add the counts of a separate sequence. No gram spans the two."""
        self._endings.update(other._all_endings())
        self._absorb(other._whole_grams())

    def levels(self) -> tuple[Level, ...]:
        return levels_of(self.sorted_rows(), self._words, self._width, self._order)

    def __getstate__(self) -> tuple[Any, ...]:
        """Lets a worker process send its counts to another."""
        return self._width, self._order, self._head, self._tail, self._endings, [*map(bytes, self._whole_grams())]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        GramCounts.__init__(self, *state[:2])
        self._head, self._tail, self._endings, rows = state[2:]
        self._absorb(map(memoryview, rows))

    def _count(self, data: memoryview, as_rows: bool) -> None:
        while (rest := self._table.add(data, as_rows)) is not None:
            if self._most_grams:
                raise LimitError(
                    f"the samples have more different runs of {self._size} bytes than the limit, {self._most_grams:,}. "
                    "Use a lower order or fewer samples."
                )
            data = rest
            self._spill()

    def _spill(self) -> None:
        rows = self._table.rows()
        self._table.clear()
        self._runs.write(rows)

    def _absorb(self, batches: Iterable[memoryview]) -> None:
        for rows in batches:
            self._count(rows, as_rows=True)

    def _empty_triples(self) -> None:
        for rows in self._triples.rows() if self._triples else ():
            if len(rows) >= _WORTH_A_RUN and not self._most_grams:
                self._runs.write(rows)
            else:
                self._count(rows, as_rows=True)
        self._triples = None

    def _whole_grams(self) -> Iterator[memoryview]:
        self._empty_triples()
        yield self._table.rows()
        yield from self._runs.merged()

    def _ending(self) -> bytes:
        return self._tail[: len(self._tail) - self.leftover]

    def _all_endings(self) -> Counter[bytes]:
        return self._endings + Counter([self._ending()])

    def sorted_rows(self) -> Iterable[memoryview]:
        """In batches: every position's gram, cut short where its sequence ends. One gram may have several rows."""
        more = b"".join(
            row_of(ending[at:], (len(ending) - at) // self._width, count, self._words)
            for ending, count in self._all_endings().items()
            for at in range(0, len(ending), self._width)
        )
        if self._most_grams and self._triples:
            more, self._triples = b"".join([more, *self._triples.rows()]), None
        self._empty_triples()
        if self._runs:
            self._spill()
            return self._runs.merged(more)
        rows = self._table.rows(more)
        sort_rows(rows, self._words, self._size)
        return [rows]
