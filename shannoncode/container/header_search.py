"""Finding block headers among damaged bytes, where no sync marker shows them.

One position in forty of random bytes parses as a header, so each is put to its checksum at once. That needs XXH3
(Yann Collet) inside the kernel, though only for the 10 to 32 bytes that a header's fields can take.
"""

from array import array

from shannoncode.container.frames import (
    CHECKSUM_BYTES,
    DIGEST_BYTES,
    FRAME_START,
    HAS_MODEL,
    IDENTITY_BYTES,
    LAST,
    LONG_EXCESS,
    METHOD_BITS,
    VERSION,
)
from shannoncode.container.varint import varint_at
from shannoncode.methods.registry import BY_NUMBER, LONG, MIB
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I64, U8, U32, shift_right, swap_bytes
from shannoncode.runtime.spans import Out, Span, Table, read

# By a header's first byte, the greatest size that it may give.
_LARGEST = array("q", (BY_NUMBER[n].largest_block if n in BY_NUMBER else 0 for n in [*range(METHOD_BITS + 1)] * 4))
_START_BYTES, _LONG = len(FRAME_START), LONG.number
_LOW = 0xFFFFFFFF
SHORT = 1 << 14  # a block below this size is quick to try
_SECRET = Table(  # the start of XXH3's
    U8,
    lambda: bytes.fromhex(
        "b8fe6c3923a44bbe7c01812cf721ad1cded46de9839097db7240a4a4b7b3671fcb79e64eccc0e578825ad07dccff7221b8084674f743248e"
    ),
)


def _folded_product(a: int, b: int) -> int:
    """The two halves of the 128-bit product, XORed."""
    a_low, a_high, b_low, b_high = a & _LOW, shift_right(a, 32), b & _LOW, shift_right(b, 32)
    mixed = a_high * b_low
    middle = shift_right(a_low * b_low, 32) + (mixed & _LOW) + a_low * b_high
    return (a * b) ^ (a_high * b_high + shift_right(mixed, 32) + shift_right(middle, 32))


def _mix_16_bytes(data: Span[U8], at: int, secret_at: int, seed: int) -> int:
    first = read(data, at, I64) ^ (read(_SECRET, secret_at, I64) + seed)
    return _folded_product(first, read(data, at + 8, I64) ^ (read(_SECRET, secret_at + 8, I64) - seed))


def _verifies(data: Span[U8], at: int, start: int, seed: int) -> bool:
    """Whether the header in data[at:start] ends in the checksum that the seed gives it."""
    end = start - CHECKSUM_BYTES
    length = end - at
    if length <= 16:
        low = read(data, at, I64) ^ ((read(_SECRET, 24, I64) ^ read(_SECRET, 32, I64)) + seed)
        high = read(data, end - 8, I64) ^ ((read(_SECRET, 40, I64) ^ read(_SECRET, 48, I64)) - seed)
        state = length + swap_bytes(low) + high + _folded_product(low, high)
    else:
        state = length * -0x61C8864E7A143579 + _mix_16_bytes(data, at, 0, seed)
        state += _mix_16_bytes(data, end - 16, 16, seed)
    state = (state ^ shift_right(state, 37)) * 0x165667919E3779F9
    return (state ^ shift_right(state, 32)) & _LOW == read(data, end, U32)


def _size_at(data: Span[U8], at: int) -> tuple[int, int]:
    """No encoder pads a varint with zeros."""
    size, end = varint_at(data, at)
    return -1 if end > at + 1 and data[end - 1] == 0 else size, end


def _parse(data: Span[U8], at: int, largest: Span[I64]) -> tuple[int, int, int]:
    """The size that a header at `at` gives, and where its payload starts and ends. The size is -1 if there is none."""
    if at >= len(data) or largest[data[at]] == 0:
        return -1, 0, 0
    kind = data[at]
    size, start = _size_at(data, at + 1)
    packed_size = size
    if kind & METHOD_BITS:
        packed_size, start = _size_at(data, start)
        if packed_size < 0 or packed_size >= size + LONG_EXCESS * (kind & METHOD_BITS == _LONG):
            return -1, 0, 0
    start += (IDENTITY_BYTES if kind & HAS_MODEL else 0) + DIGEST_BYTES + CHECKSUM_BYTES
    if size > largest[kind] or start > len(data) or read(data, start - 8, I64) == 0:  # the last: a zeroed sector
        return -1, 0, 0
    return size, start, start + packed_size


def _follows(data: Span[U8], at: int, seed: int, largest: Span[I64]) -> bool:
    size, start, _ = _parse(data, at, largest)
    return size >= 0 and _verifies(data, at, start, seed)


@kernel
def _search(data: Span[U8], stop: int, seed: int, usual_size: int, usual_methods: int, largest: Span[I64]) -> int:
    for at in range(stop):
        size, start, end = _parse(data, at, largest)
        if size < 0:
            continue
        if _verifies(data, at, start, seed) or _verifies(data, at, start, VERSION):
            return at
        if size == 0 or end > len(data):
            continue
        if end == len(data) or size == usual_size or (size >= MIB and size & size - 1 == 0):
            return at
        if size < SHORT and usual_methods >> (data[at] & METHOD_BITS) & 1:
            return at
        if data[at] & LAST:
            if _follows(data, end + _START_BYTES, VERSION, largest):
                return at
        elif _follows(data, end, read(data, start - CHECKSUM_BYTES, U32), largest):
            return at
    return -1


def search(data: memoryview, stop: int, seed: int, usual_size: int, usual_method: str | None) -> int:
    """The first position before `stop` where a header is worth a closer look, or -1.

    Either its checksum follows from the seed or starts a frame; or its block is worth decoding, to try the digest:
    the next header follows from it, it ends where the data does, its size is a whole block's or the usual one, or
    it is short and of the usual method or stored. Data must reach a block past `stop`, unless the file ends first.
    """
    usual = sum(1 << number for number, method in BY_NUMBER.items() if method.name in (usual_method, "stored"))
    return _search(data, stop, seed, usual_size, usual if usual_method else 0, _LARGEST)


@kernel
def _correct(header: Out[U8], seed: int, largest: Span[I64]) -> bool:
    for at in range(len(header)):
        found = header[at]
        for byte in range(256):
            header[at] = byte
            if _follows(header, 0, seed, largest):
                return True
        header[at] = found
    return False


def corrected(data: bytes, seed: int) -> bytes | None:
    """Data with the one byte changed that makes it start with a header that follows from the seed, if there is one."""
    header = bytearray(data)
    return bytes(header) if data and _correct(header, seed, _LARGEST) else None
