"""A symbol under a row of weights, as one choice for each of its hexadecimal digits, the lowest first.

Adding a row up 16 values at a time leaves, in lane d, the weight of all symbols that end in the digit d.
So the first choice costs one pass of vector additions and no running sum, and the next looks at only a
sixteenth of the row. The symbols still in question are always row[residue::stride].

Weights are widened to doubles and added in a fixed order, so equal values give equal frequencies on every CPU.
"""

import math
from typing import Any, NamedTuple

from shannoncode.models.doubles import next_sixteen, sixteen
from shannoncode.models.intervals import BUDGET, decode_choice, interval_of, put_interval
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import UP_1, UP_2, UP_4, UP_8, F64x16, I32x16
from shannoncode.runtime.scalars import F32, F64, I32, I64, U8, rarely, where
from shannoncode.runtime.spans import Out, Span, prefetch, view
from shannoncode.runtime.vectors import Vector, convert, load, mask_bits, reinterpret, shuffle, splat, store, total

_LEVELS = 0x111111  # (stride − 1) & this is stride // 15
_AHEAD = 256  # values; fetching this far on hides the wait for memory behind the coder's work
_BEYOND_HALF_PRECISION = (1 << 42) - 1  # the bits of a double that are 0 if it came from float16 or bfloat16


# Both kinds of model give a choice's CDF. `first` says that stride is 1, as a constant that
# leaves only one of the two ways in each place where it is inlined.


class Rows(NamedTuple):
    """A row for each symbol."""

    values: Span[U8]
    single: bool  # float32, or else float64
    size: int
    allowance: float  # how far the sum of a row may be from 1


class Trees(NamedTuple):
    """Rows that several symbols share, with every choice worked out beforehand."""

    cdfs: Span[I32]
    nodes: int  # choices in the tree of one row
    size: int
    row_of: Span[I64]  # for each symbol; empty if there is only one row


def tree_nodes(size: int) -> int:
    """The choice for (residue, stride) is node stride // 15 + residue: the levels start at 0, 1, 17, 273..."""
    stride = 1
    while 16 * stride < size:
        stride *= 16
    return stride // 15 + min(stride, max(size - stride, 1))


@outlined
def _is_coarse(row: Span[Any]) -> bool:
    """Whether the values have at most 11 significant bits, whatever holds them now."""
    bits = 0
    for at in range(0, len(row), 16):
        bits |= mask_bits((reinterpret(next_sixteen(row, at), I64) & _BEYOND_HALF_PRECISION) != 0)
    return bits == 0


def _first_weights(row: Span[Any], allowance: float) -> Any:
    """The weight of each last digit, or zeros if the row is not a distribution."""
    sums = lowest = splat(F64x16, 0.0)
    whole_vectors = len(row) & -16
    for at in range(0, whole_vectors, 16):
        prefetch(row, at + _AHEAD)
        prefetch(row, at + _AHEAD + 8)
        values = load(F64x16, row, at)
        sums, lowest = sums + values, min(lowest, values)
    if whole_vectors < len(row):
        values = next_sixteen(row, whole_vectors)
        sums, lowest = sums + values, min(lowest, values)
    miss = abs(total(sums) - 1)
    # Rounding to bfloat16 moves a sum by up to 2**-8, twice over in a softmax, and float16 drops its far tail.
    sound = miss <= allowance or (miss <= 2.0**-7 + len(row) * 2.0**-25 and _is_coarse(row))
    if rarely(not sound or miss == math.inf or mask_bits(lowest < 0.0) != 0):
        return splat(F64x16, 0.0)
    return sums


def _later_weights(row: Span[Any], residue: int, stride: int) -> Any:
    sums = sixteen(row, residue, stride)
    while residue + 16 * stride < len(row):
        residue += 16 * stride
        sums += sixteen(row, residue, stride)
    return sums


def _weights(row: Span[Any], allowance: float, first: bool, residue: int, stride: int) -> Any:
    return _first_weights(row, allowance) if first else _later_weights(row, residue, stride)


def cdf_of(weights: Vector) -> Vector:
    """Where each option's interval ends. Rounding up gives any positive weight a quantile."""
    cdf = convert(where(weights > 0.0, weights / total(weights) * BUDGET + 1, 0.0), I32)
    nothing = splat(I32x16, 0)
    cdf += shuffle(nothing, cdf, UP_1)
    cdf += shuffle(nothing, cdf, UP_2)
    cdf += shuffle(nothing, cdf, UP_4)
    return cdf + shuffle(nothing, cdf, UP_8)


def _cdf_in_rows(rows: Rows, at: int, first: bool, residue: int, stride: int) -> Vector:
    start, stop = at * rows.size, (at + 1) * rows.size
    if rows.single:
        return cdf_of(_weights(view(rows.values, F32)[start:stop], rows.allowance, first, residue, stride))
    return cdf_of(_weights(view(rows.values, F64)[start:stop], rows.allowance, first, residue, stride))


def _node(trees: Trees, at: int, residue: int, stride: int) -> int:
    row = trees.row_of[at] if len(trees.row_of) else 0
    return 16 * (row * trees.nodes + (stride - 1 & _LEVELS) + residue)


def _cdf_in_trees(trees: Trees, at: int, first: bool, residue: int, stride: int) -> Vector:
    return load(I32x16, trees.cdfs, _node(trees, at, residue, stride))


def _interval_in_rows(rows: Rows, at: int, first: bool, residue: int, stride: int, digit: int) -> tuple[int, int]:
    return interval_of(_cdf_in_rows(rows, at, first, residue, stride), digit, 0)


def _interval_in_trees(trees: Trees, at: int, first: bool, residue: int, stride: int, digit: int) -> tuple[int, int]:
    return interval_of(trees.cdfs, digit, _node(trees, at, residue, stride))


def build_tree(rows: Rows, at: int, trees: Out[I32], node: int) -> int:
    """Store the CDF of every choice of a row, from that node on, and give the node after."""
    store(trees, 16 * node, _cdf_in_rows(rows, at, True, 0, 1))
    node, stride = node + 1, 16
    while stride < rows.size:
        for residue in range(min(stride, rows.size - stride)):
            store(trees, 16 * (node + residue), _cdf_in_rows(rows, at, False, residue, stride))
        node, stride = node + min(stride, rows.size - stride), 16 * stride
    return node


@kernel
def check_and_build(values: Span[U8], single: bool, size: int, allowance: float, count: int, trees: Out[I32]) -> int:
    """How many of the rows come before the first bad one. Unless `trees` is empty, their trees go there."""
    rows, node = Rows(values, single, size, allowance), 0
    for at in range(count):
        if _cdf_in_rows(rows, at, True, 0, 1)[15] == 0:
            return at
        if len(trees):
            node = build_tree(rows, at, trees, node)
    return count


def _encode_digits(interval_in: Any, model: Any, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    if rarely(symbol < 0 or symbol >= model.size):
        return -1
    (start, frequency), shift = interval_in(model, at, True, 0, 1, symbol & 15), 4
    while not rarely(frequency <= 0):
        count = put_interval(intervals, count, start, frequency)
        residue, stride = symbol & ((1 << shift) - 1), 1 << shift
        if residue + stride >= model.size:  # no other symbol ends in these digits
            return count
        (start, frequency), shift = interval_in(model, at, False, residue, stride, symbol >> shift & 15), shift + 4
    return -1


def _decode_digits(cdf_in: Any, model: Any, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    cdf, residue, stride = cdf_in(model, at, True, 0, 1), 0, 1
    while True:
        reader, digit = decode_choice(cdf, reader, peek, take)
        if rarely(digit == 16):
            return reader, residue, False
        residue, stride = residue + digit * stride, 16 * stride
        if residue + stride >= model.size:
            return reader, residue, True
        cdf = cdf_in(model, at, False, residue, stride)


def encode_by_row(rows: Rows, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    return _encode_digits(_interval_in_rows, rows, at, symbol, intervals, count)


def decode_by_row(rows: Rows, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    return _decode_digits(_cdf_in_rows, rows, at, reader, peek, take)


def encode_by_tree(trees: Trees, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    return _encode_digits(_interval_in_trees, trees, at, symbol, intervals, count)


def decode_by_tree(trees: Trees, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    return _decode_digits(_cdf_in_trees, trees, at, reader, peek, take)
