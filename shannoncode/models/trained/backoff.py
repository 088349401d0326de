"""A trained n-gram model with backoff: each byte is predicted by the longest context that the model knows.

A context's key is its bytes, the latest lowest, under a leading 1. Each count gives up 3/4, and what is gathered
is spread as the next shorter context would spread it: absolute discounting (Ney, Essen and Kneser, 1994).
The integer frequencies that come out are the model's probabilities, exactly.
"""

import math
from typing import Any, NamedTuple

from shannoncode.models.intervals import PRECISION as MESSAGE_PRECISION
from shannoncode.models.intervals import History, put_interval
from shannoncode.models.static.frequencies import normalise
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U16x16, U32x16
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.scalars import (
    F64,
    I64,
    U8,
    U16,
    U32,
    bit_length,
    count_ones,
    rarely,
    shift_right,
    trailing_zeros,
)
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, mask_bits

PRECISION, HALF = 15, 16  # an interval is frequency << HALF | start
MOST_ORDER = 6
MOST_CONTEXTS = 1 << 15
ROOT = 1  # the key of the empty context
_SLOT_BITS = 17
_SLOTS = 1 << _SLOT_BITS
_SCRAMBLE = 0x2545F4914F6CDD1D  # any odd number with its bits well mixed
_COARSER = MESSAGE_PRECISION - PRECISION


class Contexts(NamedTuple):
    """The arguments of expand, as little-endian bytes."""

    keys: bytes = b""
    sizes: bytes = b""
    symbols: bytes = b""
    counts: bytes = b""


class _Index(Struct):
    keys: Out[I64] = field(I64, _SLOTS)  # a hash table of keys,
    numbers: Out[U16] = field(U16, _SLOTS)  # and their rows


class _Row(Struct):
    intervals: Out[U32] = field(U32, 256)
    sixteenths: Out[U16] = field(U16, 16)  # the start of every sixteenth byte


class NGram(NamedTuple):
    history: History
    table: _Index
    rows: Out[_Row]
    order: int


def empty_tables(contexts: int) -> tuple[memoryview, memoryview]:
    """An NGram's table and rows."""
    return zeros(_Index.nbytes), zeros(_Row.nbytes * contexts)


def _slot(index: _Index, key: int) -> int:
    slot = shift_right(key * _SCRAMBLE, 64 - _SLOT_BITS)
    while index.keys[slot] != key and index.keys[slot] != 0:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


def _longest(model: NGram, recent: int, most: int) -> _Row:
    for length in range(most, 0, -1):
        slot = _slot(model.table, 1 << 8 * length | recent & ((1 << 8 * length) - 1))
        if model.table.keys[slot]:
            return model.rows[model.table.numbers[slot]]
    return model.rows[0]


def _next_row(model: NGram) -> _Row:
    return _longest(model, model.history.recent, model.history.length)


def _widened(interval: int) -> tuple[int, int]:
    return (interval & 0xFFFF) << _COARSER, interval >> HALF << _COARSER


def encode_by_context(model: NGram, at: int, byte: int, intervals: Out[I64], count: int) -> int:
    start, frequency = _widened(_next_row(model).intervals[byte])
    return -1 if rarely(frequency == 0) else put_interval(intervals, count, start, frequency)


def decode_by_context(model: NGram, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    row, quantile = _next_row(model), peek(reader) >> _COARSER
    first = 16 * count_ones(mask_bits(load(U16x16, row.sixteenths, 0) <= quantile)) - 16
    intervals = load(U32x16, row.intervals, first)
    byte = first + trailing_zeros(mask_bits(quantile - (intervals & 0xFFFF) < intervals >> HALF))
    start, frequency = _widened(row.intervals[byte])
    return take(reader, start, frequency), byte, True


def remember(model: NGram, byte: int) -> None:
    history = model.history
    history.recent, history.length = history.recent << 8 | byte, min(history.length + 1, model.order)


@kernel
def expand(
    root: Span[U32], keys: Span[I64], sizes: Span[U8], symbols: Span[U8], counts: Span[U32], model: NGram
) -> None:
    """Fill empty tables. Context i has sizes[i] + 1 symbols and counts, and the keys ascend from above ROOT."""
    weights, first = stack(U32, 256), 0
    normalise(root, model.rows[0].intervals, PRECISION, HALF)
    for number in range(1, len(keys) + 1):
        key, end, seen = keys[number - 1], first + sizes[number - 1] + 1, 0
        shorter = _longest(model, key, (bit_length(key) >> 3) - 1).intervals
        for entry in range(first, end):
            seen += counts[entry]
        shift = max(bit_length(4 * seen) + PRECISION - 31, 0)
        for byte in range(256):
            weights[byte] = -(-3 * (end - first) * (shorter[byte] >> HALF) >> shift)
        for entry in range(first, end):
            weights[symbols[entry]] += (4 * counts[entry] - 3) << PRECISION >> shift
        normalise(weights, model.rows[number].intervals, PRECISION, HALF)
        slot, first = _slot(model.table, key), end
        model.table.keys[slot], model.table.numbers[slot] = key, number
    for number in range(len(keys) + 1):
        row, start = model.rows[number], 0
        for group in range(16):
            row.sixteenths[group] = start
            for byte in range(16 * group, 16 * group + 16):
                start += row.intervals[byte] >> HALF


@kernel
def code_lengths(data: Span[U8], bits: Out[F64], model: NGram) -> None:
    for at in range(len(data)):
        bits[at] = PRECISION - math.log2(_next_row(model).intervals[data[at]] >> HALF)
        remember(model, data[at])
