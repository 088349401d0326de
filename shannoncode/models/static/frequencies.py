"""A static model of bytes as a coder needs it: each byte's interval of an integer CDF that ends at 2**precision.

A row of 256 weights becomes a row of intervals, each packed as frequency << half | start, for half = 16 in
32-bit cells and 31 in 64-bit ones. Only integers are involved, so every CPU derives the same frequencies.
"""

from typing import Any

from shannoncode.counting.code_length import sum_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import U8x32, U32x32
from shannoncode.runtime.scalars import I64, U8, U32, count_ones, divide, rarely, trailing_zeros, where
from shannoncode.runtime.spans import Out, Span, fill
from shannoncode.runtime.vectors import load, mask_bits, splat, store

WIDE_HALF = 31
WIDE_START = (1 << WIDE_HALF) - 1


def row_of(rows: Any, row: int) -> Any:
    return rows[row << 8 : (row + 1) << 8]


def present(row: Span[U32], first: int) -> int:
    """Bit i says whether row[first + i] is not zero, for i < 64."""
    return mask_bits(load(U32x32, row, first) != 0) | mask_bits(load(U32x32, row, first + 32) != 0) << 32


def distinct(row: Span[U32]) -> int:
    count = 0
    for first in range(0, 256, 64):
        count += count_ones(present(row, first))
    return count


@outlined
def normalise(weights: Span[U32], intervals: Out[Any], precision: int, half: int) -> None:
    """Normalise the frequencies, symbol -> interval, for weights that sum to less than 2**32, and 9 <= precision <= 31.

    A byte too rare to be sure of a slot gets exactly one. The others divide the rest in proportion.
    A byte of weight 0 gets the frequency 0, and in a row of zeros byte 0 gets everything.
    """
    fill(intervals, 0)
    whole = sum_of(weights)
    if whole == 0:
        intervals[0] = 1 << precision << half
        return
    common = divide(whole - 1, (1 << precision) - 256) + 1  # the least weight that is not rare
    budget = 1 << precision
    for byte in range(256):
        rare = 0 < weights[byte] < common
        budget, whole = budget - rare, whole - where(rare, weights[byte], 0)
    start = rare_so_far = weight_so_far = 0
    for first in range(0, 256, 64):
        bytes_left = present(weights, first)
        while bytes_left:
            byte, bytes_left = first + trailing_zeros(bytes_left), bytes_left & (bytes_left - 1)
            rare_so_far += weights[byte] < common
            weight_so_far += where(weights[byte] < common, 0, weights[byte])
            end = rare_so_far + divide(weight_so_far * budget + (whole >> 1), whole)
            intervals[byte], start = (end - start) << half | start, end


@outlined
def fill_slot_table(weights: Span[U32], intervals: Span[I64], slots: Out[U8], shift: int) -> None:
    """Quantile -> symbol: slots[i] is the byte whose interval holds the quantile i << shift.

    Whole vectors are written, so up to 32 bytes after the table are overwritten.
    """
    for first in range(0, 256, 64):
        bytes_left = present(weights, first) | (first == 0)
        while bytes_left:
            byte, bytes_left = first + trailing_zeros(bytes_left), bytes_left & (bytes_left - 1)
            start = intervals[byte] & WIDE_START
            at, end = -(-start >> shift), start + (intervals[byte] >> WIDE_HALF)
            store(slots, at, splat(U8x32, byte))
            while (at + 32) << shift < end:
                at += 32
                store(slots, at, splat(U8x32, byte))


def search_cdf(intervals: Span[I64], byte: int, quantile: int) -> tuple[int, int, int]:
    """The byte whose interval holds the quantile, searched from the slot table's byte; its start and frequency."""
    while rarely(quantile - (intervals[byte] & WIDE_START) >= intervals[byte] >> WIDE_HALF):
        byte += 1
    return byte, intervals[byte] & WIDE_START, intervals[byte] >> WIDE_HALF
