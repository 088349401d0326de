"""Symbols of any kind as indexes, in an order that depends only on what the symbols are."""

import numbers
from collections.abc import Hashable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from shannoncode.errors import ArgumentError
from shannoncode.models.per_symbol.base import detached


def _plain(symbol: Any) -> Any:
    """Equal symbols are one symbol, as in a dict: 1, 1.0, True and np.uint8(1) are all the integer 1."""
    if isinstance(symbol, np.number | np.bool_):
        symbol = symbol.item()
    if isinstance(symbol, numbers.Integral):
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


class Labels:
    def __init__(self, symbols: Iterable[Hashable]) -> None:
        symbols = list(symbols)
        ranked = dict(zip(map(_rank, symbols), symbols, strict=True))
        if len(ranked) < len(symbols):
            raise ArgumentError("two of the model's symbols have the same repr. Use strings or tuples as symbols.")
        ranks = sorted(ranked)
        self.symbols = np.fromiter((ranked[rank] for rank in ranks), object, len(ranks))
        self.identities = np.array(
            [xxhash.xxh3_64_intdigest(key) - 2**63 if spelt else key for spelt, key in ranks], np.int64
        )
        self._index = {symbol: index for index, symbol in enumerate(self.symbols)}
        self._all_integers = bool(ranks) and not ranks[-1][0]

    def _nearest(self, values: NDArray[Any]) -> Any:
        """The index of each value that is a symbol, and some index for any other."""
        first, last = int(self.identities[0]), int(self.identities[-1])
        if last - first < values.size:  # search once for each value in the range, not for each in the message
            table = self.identities.searchsorted(first + np.arange(last - first + 1))
            return table.take(np.subtract(values, first, dtype=np.int64), mode="clip")
        return np.minimum(self.identities.searchsorted(values), len(self.symbols) - 1)

    def indexes(self, symbols: Any) -> NDArray[np.int64]:
        """An array keeps its shape. Anything else is a flat sequence, since a tuple in it may be a symbol."""
        if isinstance(symbols, bytes | bytearray):
            symbols = np.frombuffer(symbols, np.uint8)
        try:
            if not hasattr(symbols, "__array__"):
                return np.fromiter(map(self._index.__getitem__, symbols), np.int64)
            array = np.asarray(detached(symbols))
            if self._all_integers and np.can_cast(array.dtype, np.int64):
                found = self._nearest(array)
                if (self.identities[found] == array).all():
                    return np.asarray(found, np.int64)
            return self.indexes(array.reshape(-1).tolist()).reshape(array.shape)
        except KeyError as error:
            raise ArgumentError(
                f"the model gives symbol {error.args[0]!r} probability 0, since it does not list it. Add it."
            ) from None
        except TypeError as error:
            raise ArgumentError(f"the symbols must be a sequence of hashable values, or an array: {error}") from error
