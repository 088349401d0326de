"""Whether codewords that are not prefix-free can still be read in only one way (Sardinas and Patterson).

Two readings of one string race each other. The one that is ahead leaves a dangling end, which the other must
match with its next codeword. The code is ambiguous exactly when they can finish together, and since a dangling end
is always the end of a codeword, there are only so many to try.
"""

import bisect
import heapq
import itertools
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from shannoncode.records import Record


@dataclass(frozen=True)
class Ambiguity(Record):
    digits: str
    readings: tuple[tuple[Hashable, ...], tuple[Hashable, ...]]


def _longer(words: list[str], start: str) -> Iterator[str]:
    """Those of the sorted words that go on from `start`. '~' sorts after every digit."""
    yield from words[bisect.bisect_right(words, start) : bisect.bisect_left(words, start + "~")]


def shortest_ambiguity(codewords: Mapping[Hashable, str]) -> Ambiguity | None:
    """A shortest string with two readings, or None if the code is uniquely decodable."""
    symbols: dict[str, Hashable] = {}
    # A race is (digits so far, a tie-breaker, the dangling end, the reading ahead, the reading behind).
    races: list[tuple[int, int, str, tuple[Hashable, ...], tuple[Hashable, ...]]] = []
    ticket = itertools.count()

    def enter(length: int, dangling: str, ahead: tuple[Hashable, ...], behind: tuple[Hashable, ...]) -> None:
        heapq.heappush(races, (length, next(ticket), dangling, ahead, behind))

    for symbol, word in codewords.items():
        if word in symbols:
            enter(len(word), "", (symbols[word],), (symbol,))
        symbols.setdefault(word, symbol)
    words, lengths, tried = sorted(symbols), sorted({*map(len, symbols)}), set()
    for word in words:
        for longer in _longer(words, word):
            enter(len(longer), longer[len(word) :], (symbols[longer],), (symbols[word],))
    while races:
        length, _, dangling, ahead, behind = heapq.heappop(races)
        if not dangling:
            return Ambiguity("".join(codewords[symbol] for symbol in ahead), (ahead, behind))
        if dangling in tried:
            continue
        tried.add(dangling)
        for end in lengths[: bisect.bisect_right(lengths, len(dangling))]:
            if dangling[:end] in symbols:
                enter(length, dangling[end:], ahead, (*behind, symbols[dangling[:end]]))
        for longer in _longer(words, dangling):
            enter(length + len(longer) - len(dangling), longer[len(dangling) :], (*behind, symbols[longer]), ahead)
    return None
