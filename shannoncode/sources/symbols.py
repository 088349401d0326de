"""Entropy belongs to data and a choice of symbol together. This is the choice: each gives symbols of a fixed width."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from shannoncode import measures, sources
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures.kinds import is_array, require_samples
from shannoncode.runtime import lazy
from shannoncode.sources.streams import Source, chunks, in_memory, is_path

NUMBERS = ("u8", "i8", *(f"{kind}{bits}" for kind in "uif" for bits in (16, 32, 64)))
TEXTS = ("char", "word", "line")
KINDS = ("byte", "bit", *TEXTS, "npy", *(number + order for number in NUMBERS for order in ("", "le", "be")))
NORMAL_FORMS = ("nfc", "nfd", "nfkc", "nfkd", "none")
LONGEST_NGRAM = 64
_CODE_POINTS = 0x110000
_PIECE_BYTES = 1 << 18  # with what it turns into, a piece stays in the cache
_BULK_FROM_FILE, _BULK_FROM_MEMORY = 1 << 20, 1 << 28

Watcher = Callable[[memoryview], None]


@dataclasses.dataclass(frozen=True)
class Reading:
    """How to take a source apart. With no kind, a file or buffer is bytes, and an array or iterable is its items."""

    kind: str | None = None
    ngram: int = 1
    encoding: str | None = None
    normalize: str | None = None
    fold_case: bool = False

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in KINDS:
            raise ArgumentError(
                f"{self.kind!r} is not a kind of symbol. Choose byte, bit, char, word, line, npy "
                f"or a number: {', '.join(NUMBERS)}, with be after it if it is big-endian."
            )
        whole_number(self.ngram, "ngram", 1, LONGEST_NGRAM)
        if self.normalize is not None and str(self.normalize).lower() not in NORMAL_FORMS:
            raise ArgumentError(f"{self.normalize!r} is not a normal form. Choose {', '.join(NORMAL_FORMS)}.")
        if self.kind not in TEXTS and (self.encoding or self.normalize or self.fold_case):
            raise ArgumentError(
                "an encoding, a normal form or case folding needs text. Add --symbols char, word or line."
            )
        if self.encoding is not None:
            sources.text.canonical(self.encoding)


def is_npy(source: Source) -> bool:
    return is_path(source) and os.fspath(source).lower().endswith(".npy")


def _holds_items(source: Source) -> bool:
    if isinstance(source, bytes) or not in_memory(source):
        return False
    try:
        return memoryview(source).format not in "Bc" or hasattr(source, "mask")
    except (TypeError, ValueError):
        return isinstance(source, Iterable) or is_array(source)


class Symbols:
    """A source, ready to be counted. Its size and encoding are known once `pieces` has been read to the end."""

    def __init__(
        self, source: Source, reading: Reading, watcher: Watcher | None, in_bulk: bool, numbering: Any = None
    ) -> None:
        """`watcher` is shown the source's bytes. `in_bulk` asks for large pieces where they need no converting.

        Sources that share a `numbering` give equal items the same symbol.
        """
        self.size = 0
        self.encoding: str | None = None
        self.name, self.width = "byte", 1
        self.possible: int | None = 256  # how many symbols there could be, if that has a limit
        self.dtype: Any = None  # of an array's or a file's values, which `pieces` holds little-endian
        self.shape: tuple[int, ...] | None = None  # of an array, as its values come
        self.lengths: sources.tokens.Lengths | None = None  # of words or lines
        self.is_text = reading.kind in TEXTS
        self.on_text: Callable[[str], None] | None = None  # is shown each piece of text, once that is normalised
        self.pieces: Iterable[Any]
        if type(source) is not bytes:
            require_samples(source, "the source")
        maskable = reading.kind and hasattr(source, "mask") and hasattr(source, "filled")
        if maskable and measures.inputs.unmasked(source, "the source")[1] is not None:
            raise ArgumentError("the source has masked values, whose bytes mean nothing. Leave out `symbols`.")
        kind = reading.kind or ("npy" if is_npy(source) else "item" if _holds_items(source) else "byte")
        if kind == "item":
            if watcher:
                raise ArgumentError("a profile is of bytes. Pass the items' bytes, or an array with symbols='byte'.")
            self._take_items(source, numbering)
            return
        piece_bytes = _PIECE_BYTES
        if in_bulk and kind in ("byte", "bit") and reading.ngram == 1 and not watcher:
            piece_bytes = _BULK_FROM_MEMORY if in_memory(source) else _BULK_FROM_FILE
        raw = self.pieces = self._read(source, piece_bytes, watcher)
        if kind == "bit":
            self.name, self.possible = "bit", 2
        elif kind in TEXTS:
            self._take_text(self._texts(raw, reading), kind)
        elif kind != "byte":
            self._take_numbers(raw, kind)

    def _read(self, source: Source, piece_bytes: int, watcher: Watcher | None) -> Iterator[memoryview]:
        for piece in chunks(source, piece_bytes):
            self.size += len(piece)
            if watcher:
                watcher(piece)
            yield piece

    def _texts(self, raw: Iterator[memoryview], reading: Reading) -> Iterator[str]:
        text = sources.text
        decoder = text.Decoder(reading.encoding)
        texts = text.with_plain_line_ends(decoder.decode(raw))
        form: Any = (reading.normalize or "nfc").upper()  # so that an accent counts the same however it was typed
        if form == "NONE":
            form = None
        if reading.fold_case:  # a compatibility form can bring out capitals, and folding can undo a normal form
            texts = map(str.casefold, text.normalized(texts, form) if form else texts)
        for piece in text.normalized(texts, form) if form else texts:
            if self.on_text:
                self.on_text(piece)
            yield piece
        self.encoding = decoder.encoding

    def _take_text(self, texts: Iterator[str], kind: str) -> None:
        if kind == "char":
            self.name, self.width, self.possible = "character", 4, _CODE_POINTS
            self.pieces = (text.encode("utf-32-le", "surrogatepass") for text in texts)
        else:
            self.name, self.width, self.possible, self.lengths = kind, 8, None, sources.tokens.Lengths()
            self.pieces = sources.tokens.tokens(texts, kind == "line", self.lengths)

    def _take_numbers(self, raw: Iterator[memoryview], kind: str) -> None:
        if kind == "npy":
            dtype, self.shape, self.pieces = sources.arrays.npy_elements(raw)
        else:
            byte_order, size = ">" if kind.endswith("be") else "<", int(kind[1:].rstrip("lbe")) // 8
            dtype = lazy.numpy.dtype(f"{byte_order}{kind[0]}{size}")
            self.pieces = sources.arrays.numbers(raw, dtype)
        self._name_after(dtype)

    def _take_items(self, source: Source, numbering: Any) -> None:
        if is_array(source) or isinstance(source, memoryview):
            values = measures.inputs.symbols(source, "the source")
            if sources.arrays.is_plain(values.dtype):
                self.size, self.shape, self.pieces = values.nbytes, values.shape, sources.arrays.elements(values)
                self._name_after(values.dtype)
                return
            source = values.flat
        self.name, self.width, self.possible, self.pieces = "item", 4, None, sources.arrays.numbered(source, numbering)

    def _name_after(self, dtype: Any) -> None:
        self.name, self.width, self.dtype = f"{dtype.name} value", dtype.itemsize, dtype.newbyteorder("<")
        self.possible = 2 if dtype.kind == "b" else 256**self.width
