"""The framing of a .shz file, as docs/format/README.md specifies it.

A frame is a magic number, a version and one or more blocks. Each block's header ends in a header checksum that
covers it and the checksum before, so a header is known to be whole, and in its place, before its sizes are believed.
"""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from shannoncode.container.varint import LONGEST_VARINT, varint, varint_at, varint_length
from shannoncode.errors import CorruptDataError
from shannoncode.methods.registry import BY_NUMBER, LONG, STORED, Method

MAGIC, VERSION = b"\x89SHZ", 1
FRAME_START = MAGIC + bytes([VERSION])
LAST, HAS_MODEL, METHOD_BITS = 0x80, 0x40, 0x3F
IDENTITY_BYTES, DIGEST_BYTES, CHECKSUM_BYTES = 4, 8, 4
LONG_EXCESS = 40  # a long block is never stored, so its fields may make it longer than its content, by less than this
LONGEST_HEADER = len(FRAME_START) + 1 + 2 * LONGEST_VARINT + IDENTITY_BYTES + DIGEST_BYTES + CHECKSUM_BYTES


class Header(NamedTuple):
    method: Method
    size: int
    packed_size: int
    model: bytes  # its identity, or nothing
    digest: bytes
    last: bool


def _layout(data: memoryview, start: int) -> tuple[int, int, int, int, int] | None:
    """A header's kind, its two sizes, where they end and where it ends; or None if more bytes are needed."""
    size, at = varint_at(data, start + 1)
    if at >= len(data):
        return None
    kind = data[start]
    packed_size, at = (size, at) if kind & METHOD_BITS == STORED.number else varint_at(data, at)
    if size < 0 or (packed_size < 0 and at < len(data)):
        raise CorruptDataError("a block's header is damaged.")
    end = at + (IDENTITY_BYTES if kind & HAS_MODEL else 0) + DIGEST_BYTES + CHECKSUM_BYTES
    return (kind, size, packed_size, at, end) if end <= len(data) else None


def _header(data: memoryview, kind: int, size: int, packed_size: int, at: int, end: int) -> Header:
    method, digest_at = checked_method(kind & METHOD_BITS, size, packed_size), end - CHECKSUM_BYTES - DIGEST_BYTES
    model, digest = bytes(data[at:digest_at]), bytes(data[digest_at : end - CHECKSUM_BYTES])
    return Header(method, size, packed_size, model, digest, kind >= LAST)


def unverified_header(data: memoryview) -> tuple[Header, int] | None:
    """What data starts with, taken as a header whatever its checksum, and its length; or None if it cannot be one."""
    try:
        layout = _layout(data, 0)
        return layout and (_header(data, *layout), layout[-1])
    except CorruptDataError:
        return None


def stored_header_length(size: int, has_model: bool) -> int:
    """Of a stored block. Any other also gives its packed size."""
    return 1 + varint_length(size) + IDENTITY_BYTES * has_model + DIGEST_BYTES + CHECKSUM_BYTES


def header_checksum(fields: bytes | memoryview, previous: int | None) -> int:
    """`previous` is that of the block before, or None at the start of a frame."""
    return xxh3_64_intdigest(fields, VERSION if previous is None else previous) & 0xFFFFFFFF


class Chain:
    """Writes or reads the headers of frames, one after another."""

    def __init__(self) -> None:
        self.frames = 0  # that have ended
        self._previous: int | None = None  # the last header checksum; None between frames

    def _passed(self, checksum: int, last: bool) -> None:
        self._previous = None if last else checksum
        self.frames += last

    def likely_length(self, size: int, has_model: bool) -> int:
        """Of what write() will give for the next block, if that shrinks by half."""
        length = stored_header_length(size, has_model) + varint_length(size // 2)
        return len(FRAME_START) * (self._previous is None) + length

    def write(self, header: Header) -> bytes:
        """The bytes that go before the block's payload."""
        method, size, packed_size, model, digest, last = header
        sizes = varint(size) + (b"" if method is STORED else varint(packed_size))
        fields = (method.number | LAST * last | HAS_MODEL * bool(model)).to_bytes() + sizes + model + digest
        start, checksum = FRAME_START if self._previous is None else b"", header_checksum(fields, self._previous)
        self._passed(checksum, last)
        return start + fields + checksum.to_bytes(CHECKSUM_BYTES, "little")

    def read(self, data: memoryview) -> tuple[Header, int] | None:
        """The header that data starts with, and its length; or None if more bytes are needed."""
        start = 0
        if self._previous is None:
            start = len(FRAME_START)
            if data[:start] != FRAME_START:
                self._check_start(bytes(data[:start]))
        layout = _layout(data, start)
        if layout is None:
            return None
        end = layout[-1]
        checksum = header_checksum(data[start : end - CHECKSUM_BYTES], self._previous)
        if checksum != int.from_bytes(data[end - CHECKSUM_BYTES : end], "little"):
            raise CorruptDataError("a block's header is damaged, or the block is out of place.")
        header = _header(data, *layout)
        self._passed(checksum, header.last)
        return header, end

    def _check_start(self, start: bytes) -> None:
        if not MAGIC.startswith(start[: len(MAGIC)]):
            raise CorruptDataError(
                "other bytes follow the compressed data." if self.frames else "this is not .shz data."
            )
        if len(start) > len(MAGIC):
            raise CorruptDataError(
                f"the data has format version {start[-1]}, and this release reads {VERSION}. "
                "It is damaged, or needs a newer shannoncode."
            )

    def finish(self, unread: int) -> None:
        """The input has ended, `unread` bytes after the last whole block."""
        if unread or self._previous is not None or not self.frames:
            raise cut_short()


def cut_short() -> CorruptDataError:
    return CorruptDataError("the compressed data is cut short.")


def checked_method(number: int, size: int, packed_size: int) -> Method:
    method = BY_NUMBER.get(number)
    if method is None:
        raise CorruptDataError(f"a block uses method number {number}, which needs a newer shannoncode.")
    if size > method.largest_block:
        raise CorruptDataError(
            f"a {method.name} block claims {size:,} bytes, but the limit is {method.largest_block:,}."
        )
    if method is not STORED and packed_size >= size + LONG_EXCESS * (method is LONG):
        raise CorruptDataError(f"a block of {size:,} bytes claims to be packed into {packed_size:,}.")
    return method
