"""A row of small numbers, most of them zero, in few bits: the form of every stored table.

Runs of zeros are skipped. The other values are Exp-Golomb codes whose order follows the size of those before.
"""

import math
from typing import Any

from shannoncode.coders.bits import Writer, get_number, put_number
from shannoncode.counting.code_length import sum_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import U32x32
from shannoncode.runtime.scalars import U8, U32, bit_length, count_ones, trailing_zeros
from shannoncode.runtime.spans import Out, Span, fill
from shannoncode.runtime.vectors import load, mask_bits

FIRST_LEVEL = 8
_GREATEST_ROOT = 1 << 14


def _order(level: int) -> int:
    return max(level - 2, 0) >> 2


def _next_level(level: int, number: int) -> int:
    """Four times a running mean of the numbers' lengths in bits."""
    return level - (level >> 2) + bit_length(number)


def _edges(row: Span[U32], at: int) -> int:
    """Bit i says whether a run starts or ends at row[at + i]."""
    before = int(at > 0 and row[at - 1] != 0)
    present = mask_bits(load(U32x32, row, at) != 0) if at < len(row) else 0
    return (present ^ (present << 1 | before)) & 0xFFFFFFFF


@outlined
def put_row(out: Out[U8], writer: Writer, row: Span[U32]) -> Writer:
    """The row's length is a multiple of 32, and its values are below 2**15."""
    edges = 0
    for at in range(0, len(row) + 1, 32):
        edges += count_ones(_edges(row, at))
    writer = put_number(out, writer, edges >> 1, 0)
    level, previous, inside = FIRST_LEVEL, -1, False
    for at in range(0, len(row) + 1, 32):
        edges = _edges(row, at)
        while edges:
            edge = at + trailing_zeros(edges)
            writer = put_number(out, writer, edge - previous - 1, 0)
            if inside:
                for index in range(previous, edge):
                    writer = put_number(out, writer, row[index] - 1, _order(level))
                    level = _next_level(level, row[index] - 1)
            edges, previous, inside = edges & (edges - 1), edge, not inside
    return writer


@outlined
def get_row(packed: Span[U8], position: int, row: Out[Any], greatest: int) -> int:
    """The inverse of put_row. Give the position after the row, or -1 if it is damaged or a value is too great."""
    fill(row, 0)
    runs, position = get_number(packed, position, 0)
    level, end = FIRST_LEVEL, -1
    for _ in range(runs):
        gap, position = get_number(packed, position, 0)
        length, position = get_number(packed, position, 0)
        start = end + gap + 1
        end = start + length + 1
        if end > len(row):
            return -1
        for index in range(start, end):
            number, position = get_number(packed, position, _order(level))
            if number >= greatest:
                return -1
            row[index], level = number + 1, _next_level(level, number)
    return position if position <= 8 * len(packed) else -1


def put_counts(out: Out[U8], writer: Writer, counts: Span[U32], weights: Out[U32], fineness: int) -> Writer:
    """Store 256 counts, and leave the weights that the decoder will have.

    A count c is uncertain by about sqrt(c), so what is stored is its square root, rounded. That halves the bits
    of a count and costs a quarter of a bit in the payload.
    """
    for byte in range(256):
        weights[byte] = int(math.sqrt(fineness * counts[byte]) + 0.5)
    writer = put_row(out, writer, weights)
    for byte in range(256):
        weights[byte] *= weights[byte]
    return writer


def get_weights(packed: Span[U8], position: int, weights: Out[U32]) -> int:
    """The inverse of put_counts. Give the position after the row, or -1 if it is not valid."""
    position = get_row(packed, position, weights, _GREATEST_ROOT)
    for byte in range(256):
        weights[byte] *= weights[byte]
    return -1 if sum_of(weights) >> 31 else position
