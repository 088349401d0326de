"""An alphabet of any hashable symbols, which are numbered and recognised alike in every process."""

import functools
import reprlib
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
import xxhash

from shannoncode.errors import ArgumentError
from shannoncode.measures.inputs import unmasked
from shannoncode.measures.kinds import SymbolTable
from shannoncode.models.alphabets import Alphabet, int64s
from shannoncode.models.byte_names import by_byte
from shannoncode.models.protocol import SYMBOLS_AT_ONCE, Array
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I32, I64
from shannoncode.runtime.spans import Out, Span

_WIDEST_TABLE = 1 << 21  # of the indexes of integers, or of code points


def _plain(symbol: Any) -> Any:
    """Equal symbols are one symbol, as in a dict: 1, 1.0, True and np.uint8(1) are all the integer 1."""
    if isinstance(symbol, np.number | np.bool_):
        symbol = symbol.item()
    if isinstance(symbol, Integral):
        return int(symbol)
    if isinstance(symbol, float | Fraction | Decimal) and symbol == symbol and abs(symbol) != float("inf"):
        exact = Fraction(symbol)
        return exact.numerator if exact.denominator == 1 else exact
    return symbol


def _spelling(symbol: Any) -> bytes:
    """Bytes that are the same for equal symbols in every process, and differ for others."""
    if isinstance(symbol, str):
        tag, body = b"s", symbol.encode("utf-8", "surrogatepass")
    elif isinstance(symbol, bytes):
        tag, body = b"b", symbol
    elif isinstance(symbol, tuple):
        tag, body = b"t", b"".join(map(_spelling, symbol))
    elif isinstance(symbol, frozenset):
        tag, body = b"f", b"".join(sorted(map(_spelling, symbol)))
    elif isinstance(symbol := _plain(symbol), int | Fraction):
        tag, body = b"n", b"%x/%x" % symbol.as_integer_ratio()
    else:
        tag, body = b"r", repr(symbol).encode("utf-8", "surrogatepass")
    return b"%b%d:%b" % (tag, len(body), body)


def _rank(symbol: Any) -> tuple[bool, Any]:
    """64-bit integers come first, by value, and then all others, by spelling."""
    plain = symbol if type(symbol) in (int, str) else _plain(symbol)
    return (False, plain) if type(plain) is int and -(2**63) <= plain < 2**63 else (True, _spelling(symbol))


@kernel
def look_up(keys: Span[I64], first: int, table: Span[I32], out: Out[I32]) -> bool:
    """table[key − first] for each key, and whether all of those are there and not −1."""
    signs = 0
    for at in range(len(keys)):
        index = table[keys[at] - first] if first <= keys[at] <= first + (len(table) - 1) else -1
        out[at], signs = index, signs | index
    return signs >= 0


class Labels(Alphabet):
    """Symbols of any kind, in an order that depends only on what they are."""

    kept_as, plain, _several = np.int32, False, (list,)

    def __init__(self, symbols: Any) -> None:
        try:
            symbols = dict.fromkeys(symbols.tolist() if hasattr(symbols, "tolist") else symbols)
        except TypeError as error:
            raise ArgumentError(f"the alphabet must be a size, or a sequence of hashable symbols: {error}.") from error
        for nan in [each for each in symbols if isinstance(each, float) and each != each][1:]:  # all are one symbol
            del symbols[nan]
        ranked = dict(zip(map(_rank, symbols), symbols, strict=True))
        if len(ranked) < len(symbols):
            raise ArgumentError("two of the model's symbols have the same repr. Use strings or tuples as symbols.")
        ranks = sorted(ranked)
        self.size, self.labels = len(ranks), np.fromiter((ranked[rank] for rank in ranks), object, len(ranks))
        self._identities = np.array(
            [xxhash.xxh3_64_intdigest(key) - 2**63 if spelt else key for spelt, key in ranks], np.int64
        )
        self.identity = self._identities.item
        self._index = SymbolTable(zip(self.labels, range(self.size), strict=True), -1)
        self._all_integers = bool(ranks) and not ranks[-1][0]
        self._all_letters = bool(ranks) and all(type(label) is str and len(label) == 1 for label in symbols)
        self._numbered = self._all_integers and (ranks[0][1], ranks[-1][1]) == (0, self.size - 1)

    @functools.cached_property
    def _table(self) -> tuple[int, Array] | None:
        """For integers or single characters that lie close enough: the least, and the index of each from there on."""
        if self._all_integers:
            keys = self._identities
        elif self._all_letters:
            keys = np.array([*map(ord, self.labels)])
        else:
            return None
        first, last = int(keys.min()), int(keys.max())
        if last - first >= _WIDEST_TABLE:
            return None
        table = np.full(last - first + 1, -1, np.int32)
        table[keys - first] = np.arange(self.size)
        return first, table

    def _search(self, line: Any) -> Array | None:
        """The indexes of a line of integers or of a string, or None if any is missing."""
        found = np.empty(len(line), np.int32)
        for start in range(0, len(line), SYMBOLS_AT_ONCE):
            keys, out = line[start : start + SYMBOLS_AT_ONCE], found[start : start + SYMBOLS_AT_ONCE]
            if isinstance(keys, str):
                keys = np.frombuffer(keys.encode("utf-32-le", "surrogatepass"), np.uint32)
            if self._table:
                complete = look_up(int64s(keys), *self._table, out)
            else:
                out[:] = np.minimum(self._identities.searchsorted(keys), self.size - 1)
                complete = (self._identities[out] == keys).all()
            if not complete:
                return None
        return found

    def index(self, symbol: Any) -> int | None:
        return self._index.get(symbol)

    def step(self, symbols: Any, several: bool, strict: bool = True) -> Array:
        """Bytes or text can be one symbol only where the model lists more than single bytes or letters."""
        if not several and isinstance(symbols, bytes | str):
            several = self._all_integers if isinstance(symbols, bytes) else len(symbols) > 1 and self._all_letters
        return super().step(symbols, several, strict)

    def _look_up(self, line: Any, strict: bool) -> Array:
        found = np.fromiter(map(self._index.__getitem__, line), np.int32, len(line))
        if strict and len(found) and found[at := found.argmin()] < 0:
            symbol, listed = line[at], self.labels[-1]
            confused = {type(symbol), type(listed)} == {str, int}  # text for bytes, or the reverse
            way_out = f"Add it, or give symbols of the model's kind, such as {listed!r}" if confused else "Add it"
            raise ArgumentError(
                f"the model gives symbol {reprlib.repr(symbol)} probability 0, since it does not list it. {way_out}."
            )
        return found

    def indexes(self, symbols: Any, strict: bool = True) -> Array:
        """An array keeps its shape. Anything else is a flat sequence, since a tuple in it may be a symbol."""
        self._index.require_kind(symbols)
        if isinstance(symbols, bytes | bytearray):
            symbols = np.frombuffer(symbols, np.uint8)
        if type(symbols) is str and self._all_letters and self._table and (found := self._search(symbols)) is not None:
            return found
        try:
            if not hasattr(symbols, "__array__"):
                return self._look_up(symbols if isinstance(symbols, list | tuple | str) else [*symbols], strict)
            array, mask = unmasked(symbols, "the symbols")
            if mask is not None:
                raise ArgumentError("the symbols have masked values, but each one is needed. Fill them in.")
            if self._all_integers and np.can_cast(array.dtype, np.int64):
                if self._numbered and array.size > SYMBOLS_AT_ONCE and 0 <= array.min() <= array.max() < self.size:
                    return array
                if (found := self._search(array.reshape(-1))) is not None:
                    return found.reshape(array.shape)
            return self.indexes(array.reshape(-1).tolist(), strict).reshape(array.shape)
        except TypeError as error:
            raise ArgumentError(f"the symbols must be a sequence of hashable values, or an array: {error}") from error

    def symbols(self, indexes: Array) -> Any:
        if indexes.ndim != 1 or len(indexes) <= SYMBOLS_AT_ONCE:
            return self.labels.take(indexes).tolist() if indexes.ndim else self.labels[int(indexes)]
        symbols = []
        for start in range(0, len(indexes), SYMBOLS_AT_ONCE):
            symbols += self.symbols(indexes[start : start + SYMBOLS_AT_ONCE])
        return symbols

    def identities(self, indexes: Array) -> Array:
        return int64s(indexes) if self._numbered else self._identities.take(indexes, mode="clip")

    def symbols_of_bytes(self, data: bytes) -> Any:
        """A byte that is not listed is named as those that are, since a function's next model may list it."""
        if self._all_integers:
            return super().symbols_of_bytes(data)
        named, text = by_byte(self.labels), isinstance(self.labels[-1], str)
        names = [named.get(byte, chr(byte) if text else bytes([byte])) for byte in range(256)]
        return [*map(names.__getitem__, data)]
