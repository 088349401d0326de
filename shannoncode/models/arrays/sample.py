"""A sample of a column, with each word's neighbours, on which representations and orders can be tried."""

from typing import Any

from shannoncode.counting.merge_sort import sort_numbers
from shannoncode.models.arrays.bins import LARGEST_SAMPLE, Bins, BinTable
from shannoncode.models.arrays.column import Column
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.scalars import F64, GOLDEN, I64, U8, shift_right, where
from shannoncode.runtime.spans import Out, Span, fill
from shannoncode.runtime.structs import Struct, field
from shannoncode.sources.layouts import FLOAT
from shannoncode.transforms.arrays.elements import Elements, low_mask, mantissa_bits, padded
from shannoncode.transforms.arrays.prediction import FILL, MOST_ORDER
from shannoncode.transforms.arrays.representation import Representation

# Its lines: the words in order of value, those a row and a plane before, the words, those one before, and so on.
SORTED, ROW, PLANE, OWN = range(4)
_MOST_LINES = OWN + MOST_ORDER + 1
_FARTHEST = 64  # fill elements passed over in looking for a neighbour


class Search(Struct):
    trial: Representation = field(Representation)
    predicted: int = field(I64)  # 0 to see what prediction saves
    row: int = field(I64)
    plane: int = field(I64)
    bits: float = field(F64)  # for each element, under the best so far
    predictable: int = field(I64)  # whether any prediction came close to paying
    dense: int = field(I64)  # whether some representation leaves no gaps for a dictionary to close


class Sample(Struct):
    search: Search = field(Search)
    size: int = field(I64)
    lines: int = field(I64)
    bins: Bins = field(Bins)
    table: BinTable = field(BinTable)
    widths: Out[U8] = field(U8, LARGEST_SAMPLE)
    spare: Out[I64] = field(I64, LARGEST_SAMPLE)
    words: Out[I64] = field(I64, _MOST_LINES * LARGEST_SAMPLE)
    latents: Out[I64] = field(I64, _MOST_LINES * LARGEST_SAMPLE)


def sample_size(count: int) -> int:
    """A power of two, or all of a short column."""
    size = 256 if count >= 4096 else 128
    while size < LARGEST_SAMPLE and size << 7 <= count:
        size *= 2
    return min(size, count)


def sampled(index: int, size: int, count: int, is_fill: Span[U8]) -> int:
    """A place in the index-th of `size` equal ranges, at no regular step and not fill; or -1."""
    step = (count << 16) // size
    start, end = index * step >> 16, (index + 1) * step >> 16
    at = start + (shift_right((index + 1) * (index + 77) * GOLDEN, 40) * (end - start) >> 24)
    for _ in range(end - start if len(is_fill) else 0):
        if not is_fill[at]:
            return at
        at = at + 1 if at + 1 < end else start
    return -1 if len(is_fill) else at


def line_of(sample: Sample, lines: Out[I64], line: int) -> Out[I64]:
    return lines[line * padded(sample.size) : (line + 1) * padded(sample.size)]


def ordered(elements: Elements, word: int) -> int:
    """A key in the order of the values. It is its own inverse."""
    return word ^ word >> 63 & (low_mask(8 * elements.size - 1) if elements.kind >= FLOAT else 0)


@outlined
def draw(sample: Sample, elements: Elements, words: Span[Any], is_fill: Span[U8], row: int, plane: int) -> None:
    places, size, wanted = sample.latents, 0, sample_size(len(words))
    for index in range(wanted):
        places[size] = sampled(index, wanted, len(words), is_fill)
        size += places[size] >= 0
    places[size], size = 0, max(size, 1)
    fill(places[size : padded(size)], places[0])
    sample.size, sample.lines = size, _MOST_LINES if elements.size == 8 else OWN + 4
    pitch, lines, held = padded(size), sample.lines, sample.words
    for index in range(pitch):
        place = at = places[index]
        held[index] = ordered(elements, words[at])
        for line in range(OWN, lines):
            held[line * pitch + index], before = words[at], max(at - 1, 0)
            while len(is_fill) and is_fill[before] and before > max(at - _FARTHEST, 0):
                before -= 1
            at = at if len(is_fill) and is_fill[before] else before
        for line, lag in ((ROW, row), (PLANE, plane)):
            known = lag <= place and not (len(is_fill) and is_fill[place - lag])
            held[line * pitch + index] = words[place - lag] if known else held[(OWN + 1) * pitch + index]
    sort_numbers(held[:size], sample.spare)
    for index in range(pitch):
        held[index] = ordered(elements, held[index])


def _run_of(words: Span[I64], at: int, step: int) -> int:
    length = 1
    while 0 <= at + length * step < len(words) and words[at + length * step] == words[at]:
        length += 1
    return length


def is_finite(elements: Elements, word: int) -> bool:
    exponents = low_mask(8 * elements.size - 1) & ~low_mask(mantissa_bits(elements))
    return elements.kind < FLOAT or word & exponents != exponents


@outlined
def choose_fill(column: Column, sample: Sample) -> None:
    """A fill value is a NaN, a frequent extreme that stands apart, or the zero of sparse floats."""
    elements, words, most = column.elements, sample.words[: sample.size], 0
    for at, step in ((0, 1), (len(words) - 1, -1)):
        length = _run_of(words, at, step)
        if most < length < len(words):
            following = at + length * step
            apart = abs(words[following] - words[at]) > 1 and _run_of(words, following, step) <= 2 + (length >> 5)
            if not is_finite(elements, words[at]) or (apart and length >= max(6, len(words) >> 6)):
                most, column.has_fill, column.fill = length, 1, words[at]
    zeros = repeats = 0
    for at in range(1, len(words) if elements.kind >= FLOAT else 0):
        zeros, repeats = zeros + (words[at] == 0), repeats + (words[at] == words[at - 1])
    if zeros > max(most, len(words) >> 4, 6) and 2 * (repeats - zeros) < len(words) - zeros:
        column.has_fill, column.fill = 1, 0


def mark_fill(words: Span[Any], word: int, is_fill: Out[U8]) -> None:
    for at in range(len(words)):
        is_fill[at] = where(words[at] == word, FILL, 0)
