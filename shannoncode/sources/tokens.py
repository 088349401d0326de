"""Words and lines as 8-byte symbols, so that counting them needs no dictionary of their spellings.

A token of up to 7 bytes is its own symbol. A longer one is hashed to 64 bits: among ten million different tokens,
the probability that any two are taken for one is 3 in a million.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import GOLDEN, I64, U8, rarely, shift_right, trailing_zeros
from shannoncode.runtime.spans import Out, Span, read
from shannoncode.runtime.vectors import load, mask_bits

_SLACK = 32  # bytes after the text, for whole vectors and words to be read from
_LONG = 1024  # bytes
_SPELLED = 200  # characters of a token that are looked up
# What str.split() splits at, outside ASCII.
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _fold(text: Span[U8], start: int, end: int, state: int) -> tuple[int, int]:
    """Mix whole words of 8 bytes into the state. Give it, and where the odd bytes start."""
    while end - start >= 8:
        state = (state ^ read(text, start, I64)) + GOLDEN
        for _ in range(3):
            state = (state ^ shift_right(state, 32)) * GOLDEN
        start += 8
    return state, start


@kernel
def _split(text: Span[U8], into_lines: bool, carried: Out[I64], symbols: Out[I64], lengths: Out[I64]) -> int:
    """Give the number of tokens that end in the text. `carried` has the last one's state, rest and start."""
    length, start, state, first, found = len(text) - _SLACK, 0, carried[0], carried[2], 0
    for at in range(0, length, 32):
        some = load(U8x32, text, at)
        ends = mask_bits(some == 10) if into_lines else mask_bits((some - 9 < 5) | (some - 28 < 5))
        while ends:
            end = at + trailing_zeros(ends)
            ends &= ends - 1
            state, start = _fold(text, start, end, state)
            odd = end - start
            symbols[found] = state ^ (read(text, start, I64) & (1 << 8 * odd) - 1 | odd << 56)
            is_token = into_lines | (end > first)
            found += is_token
            lengths[min(end - first, _LONG)] += is_token
            if rarely(end - first > _LONG):
                lengths[_LONG + 1] += end - first - _LONG
            state, start, first = 0, end + 1, end + 1
    carried[0], carried[1] = _fold(text, start, length, state)
    carried[2] = first - carried[1]
    return found


def _utf8(text: str, into_lines: bool) -> bytes:
    if not into_lines and not text.isascii():
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
    return text.encode("utf-8", "surrogatepass")


class Lengths:
    """How many tokens have each length in bytes. The last two counts are of the long ones, and their further bytes."""

    def __init__(self) -> None:
        self.counts = np.zeros(_LONG + 2, np.int64)

    def of_longest(self, number: int) -> int:
        """The bytes of so many of the longest tokens, each with a separator. No list of different ones takes more."""
        taken = np.diff(np.minimum(np.cumsum(self.counts[_LONG::-1]), number), prepend=0)
        return int(taken @ np.arange(_LONG + 1, 0, -1) + self.counts[-1])


def tokens(texts: Iterable[str], into_lines: bool, lengths: Lengths | None = None) -> Iterator[memoryview]:
    """The tokens that end in each text, then any last one. Lines end at a newline. Words are what str.split() gives."""
    carried, odd_bytes, counts = np.zeros(3, np.int64), b"", (lengths or Lengths()).counts

    def split(piece: bytes) -> memoryview:
        nonlocal odd_bytes
        text = b"".join([odd_bytes, piece, bytes(_SLACK)])
        symbols = np.empty(len(text), np.int64)
        found = _split(text, into_lines, carried, symbols, counts)
        odd_bytes = text[carried[1] : -_SLACK]
        return symbols[:found].data

    for text in texts:
        yield split(_utf8(text, into_lines))
    if odd_bytes or carried[0]:
        yield split(b"\n")


class Speller:
    """Finds how some tokens are spelled. It is shown each text, and then the symbols that tokens() made of it."""

    def __init__(self, wanted: set[bytes], into_lines: bool) -> None:
        self.wanted, self._into_lines = set(wanted), into_lines
        self.found: dict[bytes, str] = {}
        self._text = ""  # from the start of the first token that has not been matched

    def see(self, text: str) -> None:
        self._text += text

    def match(self, symbols: memoryview) -> bool:
        """Whether any are still wanted."""
        text, hashes = self._text, np.asarray(symbols)
        if len(hits := np.flatnonzero(np.isin(hashes, np.frombuffer(b"".join(self.wanted), np.int64)))):
            spellings = text.split("\n") if self._into_lines else text.split()
            for at in hits[np.unique(hashes[hits], return_index=True)[1]]:
                spelling = spellings[at]
                self.found[hashes[at].tobytes()] = spelling[:_SPELLED] + "…" * (len(spelling) > _SPELLED)
            self.wanted -= self.found.keys()
        last = text.rpartition("\n")[2] if self._into_lines else (text + ".").rsplit(None, 1)[-1][:-1]
        self._text = last[: _SPELLED + 1]
        return bool(self.wanted)
