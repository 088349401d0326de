"""Counting bytes in vectors, by positional population counts (Klarqvist, Muła and Lemire; for bytes, Aptroot).

The bytes are sorted into four quarters by their top two bits. In a quarter, the other six name one bit of a 64-bit
word, and the count of a byte is the number of words in which its bit is set. Carry-save adders (Harley and Seal) sum
512 such bits at once, into bit planes. So the time is the same for any data.
"""

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import U8x64, U8x256, U16x8, U16x64, U64x8
from shannoncode.runtime.scalars import I64, U8, U16, U32, U64, count_ones, unrolled, where
from shannoncode.runtime.spans import Out, Span, fill, prefetch, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    Vector,
    compress,
    convert,
    funnel_shift,
    load,
    majority,
    mask_bits,
    reinterpret,
    splat,
    store,
)

_PLANES = 5
_GROUP = 8 << _PLANES  # the bytes that carry once, at most, out of the last plane
_SEGMENT = 4096  # its quarters stay in the first-level cache
LONGEST_RUN = 254 * _GROUP  # so few groups that a byte holds their carries, and 16 bits their count
FEWEST = 2048  # bytes, which repay the totalling
_TOP_BIT = -(1 << 63)


class Quarter(Struct):
    planes: Out[U8] = field(U8, 64 * _PLANES)
    carries: Out[U8] = field(U8, 64 * 8)  # for each bit of a byte, how often it has carried in each byte of a vector
    waiting: Out[U8] = field(U8, _SEGMENT + 2 * _GROUP + 64)
    size: int = field(I64)  # of waiting


def _sort(segment: Span[U8], quarters: Out[Quarter], used: int) -> None:
    sizes = stack(I64, 4)
    for index in unrolled(used):
        sizes[index] = quarters[index].size
    for at in range(0, len(segment), 64):
        prefetch(segment, at + _SEGMENT)
        some = load(U8x64, segment, at)
        for index in unrolled(used):
            own = some & 0xC0 == index << 6
            store(quarters[index].waiting, sizes[index], compress(some, own))
            sizes[index] += count_ones(mask_bits(own))
    for index in unrolled(used):
        quarters[index].size = sizes[index]


def _one_hot(data: Span[U8], at: int) -> Vector:
    """Bit 63 - (byte & 63), for every eighth byte from data[at]. A rotation ignores the rest of each word."""
    top = splat(U64x8, _TOP_BIT)
    return funnel_shift(top, top, reinterpret(load(U8x64, data, at), U64))


def _add(planes: Out[U64], plane: int, a: Vector, b: Vector) -> Vector:
    """A full adder in each bit. The sum stays in the plane, and the carry is given."""
    c = load(U64x8, planes, 8 * plane)
    store(planes, 8 * plane, a ^ b ^ c)
    return majority(a, b, c)


def _add_32(planes: Out[U64], data: Span[U8], at: int) -> Vector:
    first = _add(planes, 0, _one_hot(data, at), _one_hot(data, at + 1))
    return _add(planes, 1, first, _add(planes, 0, _one_hot(data, at + 2), _one_hot(data, at + 3)))


def _add_128(planes: Out[U64], data: Span[U8], at: int) -> Vector:
    first = _add(planes, 2, _add_32(planes, data, at), _add_32(planes, data, at + 4))
    return _add(planes, 3, first, _add(planes, 2, _add_32(planes, data, at + 64), _add_32(planes, data, at + 68)))


@outlined
def _add_groups(quarter: Quarter) -> None:
    """Take the whole groups that are waiting."""
    planes, carries, whole = stack(U64, 40), stack(U8, 512), quarter.size & -_GROUP
    for plane in unrolled(_PLANES):
        store(planes, 8 * plane, reinterpret(load(U8x64, quarter.planes, 64 * plane), U64))
    for bit in unrolled(8):
        store(carries, 64 * bit, load(U8x64, quarter.carries, 64 * bit))
    for at in range(0, whole, _GROUP):
        first = _add_128(planes, quarter.waiting, at)
        carry = reinterpret(_add(planes, 4, first, _add_128(planes, quarter.waiting, at + 128)), U8)
        for bit in unrolled(8):
            before = load(U8x64, carries, 64 * bit)
            store(carries, 64 * bit, where(carry & 1 << bit != 0, before + 1, before))
    for plane in unrolled(_PLANES):
        store(quarter.planes, 64 * plane, reinterpret(load(U64x8, planes, 8 * plane), U8))
    for bit in unrolled(8):
        store(quarter.carries, 64 * bit, load(U8x64, carries, 64 * bit))
    store(quarter.waiting, 0, load(U8x256, quarter.waiting, whole))
    quarter.size -= whole


def _total(quarter: Quarter, counts: Out[U32]) -> None:
    """Add to the quarter's 64 counts. Its last group is padded with zeros, which are then taken off."""
    store(quarter.waiting, quarter.size, splat(U8x256, 0))
    counts[0] -= _GROUP - quarter.size
    quarter.size, sums = _GROUP, stack(U16, 64)
    _add_groups(quarter)
    for bit in range(8):
        some = load(U16x64, quarter.carries, 64 * bit)
        for plane in unrolled(_PLANES):
            some = some + some + convert(load(U8x64, quarter.planes, 64 * (_PLANES - 1 - plane)) & 1 << bit != 0, U16)
        store(sums, 0, some)
        by_byte = splat(U16x8, 0)
        for word in unrolled(8):
            by_byte += load(U16x8, sums, 8 * word)
        for byte in unrolled(8):
            counts[63 - 8 * byte - bit] += by_byte[byte]


@outlined
def count_by_popcount(data: Span[U8], counts: Out[U32], quarters: Out[Quarter]) -> None:
    """Add a multiple of 64 bytes, and LONGEST_RUN at most, to 256 counts. It works in four quarters."""
    for index in range(4):
        fill(quarters[index].planes, 0)
        fill(quarters[index].carries, 0)
        quarters[index].size = 0
    used = 2  # ASCII needs no more
    for start in range(0, len(data), _SEGMENT):
        segment, seen = data[start : start + _SEGMENT], splat(U8x64, 0)
        for at in range(0, len(segment), 64):
            seen |= load(U8x64, segment, at)
        if mask_bits(seen > 127):
            _sort(segment, quarters, 4)
            used = 4
        else:
            _sort(segment, quarters, 2)
        for index in range(used):
            if quarters[index].size >= _GROUP:
                _add_groups(quarters[index])
    for index in range(used):
        _total(quarters[index], counts[64 * index :])
