"""What a model says to a coder: intervals of an integer CDF over 2**31 quantiles.

One CDF cannot be exact both for a near-certain symbol and for 250,000 unlikely ones, which each need a quantile
of their own. So a symbol is a short series of choices among few options, each with its CDF interval.

A model has three kernel functions, and knows no coder:

    encode_symbol(model, at, symbol, intervals, count) -> count          -1 if the symbol has no interval
    decode_symbol(model, at, reader, peek, take) -> reader, symbol, found
    learn(model, symbol)

peek(reader) is the coder's next quantile, and take(reader, start, frequency) steps past the interval that holds it.
reader.estimate is roughly the quantile's leading bits. It is ready sooner, so a search can start from it.
"""

import math
from typing import Any

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import F64x16, I64x16
from shannoncode.runtime.scalars import F64, I64, U32, count_ones, divide, rarely, where
from shannoncode.runtime.spans import Out, Span
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, convert, load, mask_bits, splat

PRECISION = 31  # so that cumulative frequencies fit the signed 32-bit lanes that every CPU can compare
WHOLE = 1 << PRECISION
BUDGET = WHOLE - 17  # for a choice among 16: each option is rounded up, and the sum must stay below 2**31
ESTIMATE_BITS = 12
MOST_INTERVALS, INTERVAL_BYTES = 13, 8  # for one symbol, and for one interval

_MOST_OPTIONS = 1 << 16  # in one uniform choice: their frequencies then differ by at most one part in 2**15


class History(Struct):
    """The state of a model that only looks back. It starts as zeros."""

    recent: int = field(I64)  # the last symbols, the latest lowest
    length: int = field(I64)


def learn_nothing(model: Any, symbol: int) -> None:
    pass


def put_interval(intervals: Out[I64], count: int, start: int, frequency: int) -> int:
    intervals[count] = start << 32 | frequency
    return count + 1


def unpack_interval(interval: int) -> tuple[int, int]:
    return interval >> 32, interval & 0xFFFFFFFF


def bisect(values: Span[Any], start: int, stop: int, value: float) -> int:
    """The last place in [start, stop) whose value is not above this one, or else start."""
    count = stop - start
    while count > 1:
        half = count >> 1
        start, count = where(values[start + half] <= value, start + half, start), count - half
    return start


def interval_of(cdf: Any, option: int, first: int) -> tuple[int, int]:
    """The start and the frequency of one of 16 options, given where each ends in a vector or span, from `first` on."""
    start = where(option > 0, cdf[first + ((option - 1) & 15)], 0)
    return start, cdf[first + option] - start


def decode_choice(cdf: Vector, reader: Any, peek: Any, take: Any) -> tuple[Any, int]:
    """The option is 16 if none holds the quantile."""
    option = count_ones(mask_bits(cdf <= peek(reader)))
    if rarely(option == 16):
        return reader, option
    start, frequency = interval_of(cdf, option, 0)
    return take(reader, start, frequency), option


@kernel
def bits_of(intervals: Span[I64]) -> float:
    """Their ideal length. A double holds the product of 32 probabilities."""
    bits, whole_batches = 0.0, len(intervals) & -512
    for first in range(0, whole_batches, 512):
        products = splat(F64x16, 1.0)
        for at in range(first, first + 512, 16):
            products *= convert(convert(load(I64x16, intervals, at), U32), F64) / WHOLE
        for lane in range(16):
            bits -= math.log2(products[lane])
    for at in range(whole_batches, len(intervals)):
        bits -= math.log2(unpack_interval(intervals[at])[1] / WHOLE)
    return bits


def _split_evenly(size: int) -> tuple[int, int]:
    """How many values each option stands for, and its frequency."""
    unit = divide(size - 1, _MOST_OPTIONS) + 1
    return unit, divide(WHOLE, divide(size - 1, unit) + 1)


def encode_uniform(value: int, size: int, intervals: Out[I64], count: int) -> int:
    """One of `size` equally likely values, 16 bits at a time."""
    while size > 1:
        unit, frequency = _split_evenly(size)
        option = divide(value, unit)
        count = put_interval(intervals, count, option * frequency, frequency)
        value, size = value - option * unit, min(unit, size - option * unit)
    return count


def decode_uniform(size: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    value = 0
    while size > 1:
        unit, frequency = _split_evenly(size)
        option = divide(peek(reader), frequency)
        reader = take(reader, option * frequency, frequency)
        value, size = value + option * unit, min(unit, size - option * unit)
    return reader, value, size == 1
