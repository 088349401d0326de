"""Two sources read in one way, so that equal values are equal symbols, and the way back from a symbol to its value."""

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from shannoncode.errors import ArgumentError, reworded
from shannoncode.measures.kinds import Numbering
from shannoncode.sources import arrays
from shannoncode.sources.streams import Source, in_memory, is_path, name_of
from shannoncode.sources.symbols import Reading, Symbols, is_npy
from shannoncode.sources.tokens import Speller


class Pair:
    def __init__(self, sources: Sequence[Source], reading: Reading) -> None:
        if reading.kind is None and not any(map(in_memory, sources)) and not all(map(is_npy, sources)):
            reading = dataclasses.replace(reading, kind="byte")
        self._sources, self._reading, self._numbering = sources, reading, Numbering()
        self.symbols = [self._opened(source) for source in sources]
        first, second = self.symbols
        self._dtypes = [np.dtype(np.uint8) if one.name == "byte" else one.dtype for one in self.symbols]
        self._dtype, self._part, self._part_width = self._dtypes[0], first.name, first.width
        if (first.name, first.width) != (second.name, second.width):
            self._dtype = dtype = self._common_type()
            self._part, self._part_width = ("item", 4) if dtype is None else (f"{dtype.name} value", dtype.itemsize)
        self.name = self._part if reading.ngram == 1 else f"{self._part} {reading.ngram}-gram"
        self.width = self._part_width * int(reading.ngram)

    def _opened(self, source: Source) -> Symbols:
        with reworded(f"{name_of(source)}: " if is_path(source) else ""):
            return Symbols(source, self._reading, None, False, self._numbering)

    def _common_type(self) -> Any:
        """One that holds the values of both, or None if they are to be numbered as Python's objects."""
        if any(dtype is None for dtype in self._dtypes):
            return None
        kinds = {"n" if dtype.kind in "biufc" else dtype.kind for dtype in self._dtypes}
        if len(kinds) > 1:
            raise ArgumentError(
                "A holds {} and B holds {}, which have no value in common. Convert one.".format(*self._dtypes)
            )
        common = np.result_type(*self._dtypes)
        rounds = common.kind in "fc" and any(dtype.kind in "iu" and dtype.itemsize == 8 for dtype in self._dtypes)
        return None if rounds else common

    def pieces(self, side: int) -> Iterable[Any]:
        symbols, dtype = self.symbols[side], self._dtypes[side]
        if symbols.name == "bit":
            return map(arrays.bits, symbols.pieces)
        if dtype is None or (self._dtype is not None and dtype == self._dtype):
            return symbols.pieces
        values = (np.frombuffer(piece, dtype, len(piece) // dtype.itemsize) for piece in symbols.pieces)
        if self._dtype is None:
            return arrays.numbered((value for some in values for value in some.tolist()), self._numbering)
        return (piece for some in values for piece in arrays.elements(some.astype(self._dtype)))

    def _spellings(self, wanted: set[bytes]) -> dict[bytes, str]:
        found: dict[bytes, str] = {}
        for source in self._sources:
            speller, symbols = Speller(wanted - found.keys(), self._part == "line"), self._opened(source)
            symbols.on_text = speller.see
            for piece in symbols.pieces if speller.wanted else ():
                if not speller.match(piece):
                    break
            found |= speller.found
        return found

    def values(self, symbols: Sequence[Any]) -> list[Hashable]:
        """From the bytes of each. An n-gram is a tuple."""
        width = self._part_width
        parts = [[symbol[at : at + width] for at in range(0, self.width, width)] for symbol in symbols]
        wanted = {part for symbol in parts for part in symbol}
        known: dict[bytes, Any]
        if self._part in ("word", "line"):
            known = self._spellings(wanted)
        elif self._part == "item":
            items = list(self._numbering)  # in the order of their numbers
            known = {part: items[int.from_bytes(part, "little")] for part in wanted}
        elif self._part == "character":
            known = {part: chr(int.from_bytes(part, "little")) for part in wanted}
        else:
            dtype = np.uint8 if self._dtype is None else self._dtype  # a bit has a byte to itself
            known = {part: _plain(np.frombuffer(part, dtype)[0]) for part in wanted}
        return [tuple(known[part] for part in symbol) if len(symbol) > 1 else known[symbol[0]] for symbol in parts]


def _plain(value: Any) -> Any:
    """A float keeps its shortest spelling, and a time stays a time."""
    return float(str(value)) if value.dtype.kind == "f" else value if value.dtype.kind in "mM" else value.item()
