"""Elements, at any stride and in either byte order, to words: their bits as native integers of 32 or 64 bits."""

from typing import Any

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x16, I64x16, Lanes
from shannoncode.runtime.scalars import I8, I16, I32, I64, U8, U16, shift_right, swap_bytes
from shannoncode.runtime.spans import Out, Span, copy, read, view, write
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, store
from shannoncode.sources.layouts import BFLOAT, UNSIGNED


class Elements(Struct):
    count: int = field(I64)
    stride: int = field(I64)  # in bytes
    size: int = field(I64)  # 1, 2, 4 or 8 bytes
    kind: int = field(I64)
    big_endian: int = field(I64)


def padded(count: int) -> int:
    return count + 15 & -16


def low_mask(bits: int) -> int:
    """So many ones, from 0 to 64."""
    return shift_right(-1, 64 - bits) if bits > 0 else 0


def mantissa_bits(elements: Elements) -> int:
    return 52 if elements.size == 8 else 23 if elements.size == 4 else 7 if elements.kind == BFLOAT else 10


def _swap(elements: Elements, words: Out[Any]) -> None:
    unused = 64 - 8 * elements.size
    kept = shift_right(-1, unused) if elements.kind == UNSIGNED else -1
    for at in range(len(words)):
        words[at] = swap_bytes(words[at]) >> unused & kept


def _gather(lanes: Lanes, element: type[int], elements: Elements, source: Span[U8], words: Out[Any]) -> None:
    stride, count = elements.stride, elements.count
    vectors = count & -16 if stride == elements.size else 0
    for at in range(0, vectors, 16):
        store(words, at, load(lanes, view(source, element), at))
    for at in range(vectors, count):
        words[at] = read(source, at * stride, element)
    if elements.big_endian:
        _swap(elements, words[:count])
    for at in range(count, padded(count)):
        words[at] = words[count - 1]


def gather(elements: Elements, source: Span[U8], words: Out[U8]) -> None:
    """A word is its element extended by its top bit, or by zeros if it is unsigned."""
    narrow, signed = view(words, I32), elements.kind != UNSIGNED
    if elements.size == 8:
        _gather(I64x16, I64, elements, source, view(words, I64))
    elif elements.size == 4:
        _gather(I32x16, I32, elements, source, narrow)
    elif elements.size == 2 and signed:
        _gather(I32x16, I16, elements, source, narrow)
    elif elements.size == 2:
        _gather(I32x16, U16, elements, source, narrow)
    elif signed:
        _gather(I32x16, I8, elements, source, narrow)
    else:
        _gather(I32x16, U8, elements, source, narrow)


def _scatter(lanes: Lanes, element: type[int], elements: Elements, words: Span[Any], target: Out[U8]) -> None:
    stride = elements.stride
    vectors = len(words) & -16 if stride == elements.size else 0
    for at in range(0, vectors, 16):
        store(view(target, element), at, load(lanes, words, at))
    for at in range(vectors, len(words)):
        write(target, at * stride, element, words[at])


@outlined
def scatter(lanes: Lanes, elements: Elements, words: Out[Any], target: Out[U8]) -> None:
    """The inverse of gather, for some of the words, which it may overwrite."""
    if elements.big_endian:
        _swap(elements, words)
    if len(view(words, U8)) == 8 * len(words):
        _scatter(lanes, I64, elements, words, target)
    elif elements.size == 4:
        _scatter(lanes, I32, elements, words, target)
    elif elements.size == 2:
        _scatter(lanes, I16, elements, words, target)
    else:
        _scatter(lanes, I8, elements, words, target)


def copy_elements(elements: Elements, source: Span[U8], source_stride: int, target: Out[U8], stride: int) -> None:
    if source_stride == stride:
        copy(target, source[: elements.count * elements.size])
        return
    for index in range(elements.count):
        for byte in range(elements.size):
            target[index * stride + byte] = source[index * source_stride + byte]
