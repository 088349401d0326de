"""The content of a .shz file as a raw stream, in which a seek decodes only the block that it lands in."""

import bisect
import io
import itertools
from collections.abc import Generator, Iterator
from typing import IO, Any, NamedTuple

from shannoncode.container.decoding import Decoder, Scanner, read_exactly
from shannoncode.container.frames import Header, cut_short
from shannoncode.container.incremental import Latch
from shannoncode.errors import ArgumentError


class _Place(NamedTuple):
    header: Header
    start: int  # in the content
    payload_at: int  # in the file


class _Index:
    """The blocks of a seekable file, found by hopping from header to header as far as has been needed."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._scanner, self._origin = file, Scanner(file), file.tell()
        self._resume_at, self._complete = self._origin, False
        self._places: list[_Place] = []
        self._size = 0

    def _grow(self) -> bool:
        if not self._complete:
            self._file.seek(self._resume_at)
            if header := self._scanner.header():
                self._places.append(_Place(header, self._size, self._origin + self._scanner.position))
                self._scanner.skip(header)
                self._size, self._resume_at = self._size + header.size, self._file.tell()
            self._complete = header is None
        return not self._complete

    def clamp(self, position: float) -> int:
        """The position, or the size of the content if that is less."""
        while self._size <= position and self._grow():
            pass
        return int(min(position, self._size))

    def find(self, position: int) -> tuple[int, int]:
        """The number and the start of the block that holds a clamped position."""
        number = bisect.bisect_right(self._places, position, key=lambda place: place.start) - 1
        return (number, self._places[number].start) if position < self._size else (len(self._places), position)

    def blocks(self, number: int) -> Iterator[tuple[Header, memoryview]]:
        while number < len(self._places) or self._grow():
            header, _, payload_at = self._places[number]
            self._file.seek(payload_at)
            payload = read_exactly(self._file, header.packed_size)
            if len(payload) < header.packed_size:
                raise cut_short()
            yield header, payload
            number += 1


def _decoded(decoder: Decoder, blocks: Iterator[tuple[Header, memoryview]]) -> Generator[memoryview, None, None]:
    """The first block alone, and the rest on all threads only if reading goes on."""
    yield from decoder.contents(itertools.islice(blocks, 1))
    yield from decoder.contents(blocks)


class Reader(io.RawIOBase):
    def __init__(self, file: IO[bytes], decoder: Decoder, owned: bool) -> None:
        self._file, self._decoder, self._owned, self._latch = file, decoder, owned, Latch()
        self._index = _Index(file) if hasattr(file, "seekable") and file.seekable() else None
        self._contents = _decoded(decoder, self._index.blocks(0) if self._index else Scanner(file).blocks())
        self._block, self._block_start, self._position = memoryview(b""), 0, 0

    @property
    def name(self) -> Any:
        return self._file.name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._index is not None

    def tell(self) -> int:
        return self._position

    def _next(self, most: int | None) -> memoryview:
        while self._position >= self._block_start + len(self._block):
            self._block_start += len(self._block)
            self._block = memoryview(b"")
            block = next(self._contents, None)
            if block is None:
                return self._block
            self._block = block
        piece = self._block[self._position - self._block_start :][:most]
        self._position += len(piece)
        return piece

    def readinto(self, buffer: Any) -> int:
        with memoryview(buffer).cast("B") as out:
            piece = self._latch.run(self._next, len(out))
            out[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        content = io.BytesIO()
        while piece := self._latch.run(self._next, None):
            content.write(piece)
        return content.getvalue()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if self._index is None:
            raise io.UnsupportedOperation("the compressed file is not seekable")
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ArgumentError(f"whence must be 0, 1 or 2, not {whence!r}.")
        return self._latch.run(self._move, self._index, offset, whence)

    def _move(self, index: _Index, offset: int, whence: int) -> int:
        base = index.clamp(float("inf")) if whence == io.SEEK_END else self._position if whence == io.SEEK_CUR else 0
        self._position = index.clamp(max(base + offset, 0))
        number, start = index.find(self._position)
        if start not in (self._block_start, self._block_start + len(self._block)):
            self._contents.close()
            self._contents = _decoded(self._decoder, index.blocks(number))
            self._block, self._block_start = memoryview(b""), start
        return self._position

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._contents.close()
            self._block = memoryview(b"")
            if self._owned:
                self._file.close()
