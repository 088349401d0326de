"""The `ans` method: fractions of a bit like arithmetic coding, by steps simple enough for vectors.

This module fits the lanes and the precision to a block and lays it out. ans_steps.py has the loops.
"""

from typing import TYPE_CHECKING

from shannoncode.coders import tables as stored_tables
from shannoncode.coders.account import Account
from shannoncode.coders.ans_steps import (
    DIRECT_BITS,
    HALF,
    LOWEST,
    MOST_LANES,
    Stacks,
    decode_direct,
    decode_rows,
    encode_rows,
    get_states,
    put_states,
)
from shannoncode.coders.lanes import get_contexts, put_contexts, transpose
from shannoncode.coders.tables import ORDER_MASK
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import kernel, outlined
from shannoncode.jit.memory import scratch
from shannoncode.jit.scalars import I32, I64, U8, U32, bit_length, trailing_zeros
from shannoncode.jit.spans import Out, Span, Table, fill, stack, view
from shannoncode.jit.vectors import Lanes, load, store
from shannoncode.models.contexts import ESTIMATED_BITS, FRAMING_BYTES, ROWS, Tables, carve
from shannoncode.models.frequencies import index_quantiles, present, row_of, share_out, sum_of

if TYPE_CHECKING:
    from shannoncode.models.trained import ByteModel

U32x16 = Lanes(U32, 16)
OFFSETS = Table(U32, lambda: range(0, 16 << 8, 1 << 8))

LEAST_PRECISION, MOST_PRECISION = 10, 15


def _choose_lanes(size: int, bits: int) -> int:
    """A lane wastes under three bytes: about 0.7% of a small payload, and ever less of a large one."""
    payload = bits >> 3
    if payload >= 24 << 10:
        return MOST_LANES
    if payload >= 12 << 10 or size >= 1 << 18:
        return 32
    return 16 if payload >= 6 << 10 or size >= 1 << 15 else 2 if payload >= 1 << 10 else 1


def _wasted_bits(tables: Tables, precision: int) -> int:
    """About what it costs the common bytes that each rare one takes a whole quantile."""
    wasted = 0
    for row in range(tables.facts[ROWS]):
        counts = row_of(tables.counts, row)
        quantile = sum_of(counts) >> precision
        for byte in range(256 if quantile else 0):
            wasted += max(quantile - counts[byte], 0) if counts[byte] else 0
    return wasted


def _choose_precision(tables: Tables, size: int) -> int:
    """The finer, the larger the decoder's table."""
    bits = tables.facts[ESTIMATED_BITS]
    if tables.facts[ROWS] == 1:
        commonest = 0
        for byte in range(256):
            commonest = max(commonest, tables.counts[byte])
        finest = MOST_PRECISION if 64 * commonest > 63 * sum_of(tables.counts) else DIRECT_BITS
        return max(LEAST_PRECISION, min(bit_length(size), finest))
    precision = LEAST_PRECISION
    while precision < DIRECT_BITS and 512 * _wasted_bits(tables, precision) > bits:
        precision += 1
    return precision


def _share_rows(tables: Tables, precision: int) -> None:
    for row in range(tables.facts[ROWS]):
        share_out(row_of(tables.weights, row), row_of(tables.shares, row), precision, HALF)


def _with_contexts(rows: Out[U8], size: int, lanes: int, contexts: Span[I64]) -> Out[U8]:
    for lane in range(lanes):
        rows[lane], rows[lanes + lane] = contexts[lane], contexts[lane] >> 8
    return rows[: 2 * lanes + size]


@kernel
def _encode(block: Span[U8], out: Out[U8], at: int, work: Out[U32], rows: Out[U8], precision: int) -> int:
    tables, order, contexts = carve(work), out[0], stack(I64, MOST_LANES)
    lanes = _choose_lanes(len(block), tables.facts[ESTIMATED_BITS])
    stacks = Stacks(tables, precision or _choose_precision(tables, len(block)), lanes, stack(I32, MOST_LANES)[:lanes])
    out[0] |= trailing_zeros(lanes) << 2 | (stacks.precision - LEAST_PRECISION) << 5
    _share_rows(tables, stacks.precision)
    fill(stacks.states, LOWEST)
    start = put_contexts(block, lanes, order, contexts, out, at)
    tables.facts[FRAMING_BYTES] = start - at
    data, first = view(block, U8), 0
    if order:
        data, first = _with_contexts(rows, len(block), lanes, contexts), 2 * lanes
        transpose(view(block, U8), data[first:], lanes, False)
    return put_states(out, encode_rows(stacks, order, data, first, out, start), stacks.states)


@outlined
def _index_directly(tables: Tables, precision: int) -> None:
    """A cell for each quantile: (frequency - 1) << 20 | its offset in the share << 8 | the byte."""
    for row in range(tables.facts[ROWS]):
        weights, shares = row_of(tables.weights, row), row_of(tables.shares, row)
        for first in range(0, 256, 64):
            bytes_left = present(weights, first) | (first == 0)
            while bytes_left:
                byte, bytes_left = first + trailing_zeros(bytes_left), bytes_left & (bytes_left - 1)
                frequency, at = shares[byte] >> HALF, (row << precision) + (shares[byte] & 0xFFFF)
                cells, end = load(U32x16, OFFSETS, 0) + ((frequency - 1) << 20 | byte), at + frequency
                store(tables.owners, at, cells)
                while at + 16 < end:
                    at, cells = at + 16, cells + (16 << 8)
                    store(tables.owners, at, cells)


@kernel
def _decode(packed: Span[U8], at: int, out: Out[U8], work: Out[U32], rows: Out[U8]) -> int:
    tables, contexts = carve(work), stack(I64, MOST_LANES)
    order, lanes, precision = packed[0] & ORDER_MASK, 1 << (packed[0] >> 2 & 7), LEAST_PRECISION + (packed[0] >> 5)
    if lanes > MOST_LANES or precision > (DIRECT_BITS if order else MOST_PRECISION):
        return -1
    stacks = Stacks(tables, precision, lanes, stack(I32, MOST_LANES)[:lanes])
    end = get_states(packed, stacks.states)
    start = get_contexts(packed, at, lanes, order, contexts)
    if end < start:
        return -1
    data, row = out, 0
    if order:
        data, row = _with_contexts(rows, len(out), lanes, contexts), 2 * lanes
    _share_rows(tables, precision)
    if (
        lanes == MOST_LANES
        and precision <= DIRECT_BITS
        and (order == 0 or (order == 1 and precision == LEAST_PRECISION))
    ):
        _index_directly(tables, precision)
        end, row = decode_direct(stacks, order, packed, end, data, row, tables.facts[64:])
    for table in range(tables.facts[ROWS]):
        symbols = view(tables.owners, U8)[table << precision :]
        index_quantiles(row_of(tables.weights, table), row_of(tables.shares, table), HALF, symbols, 0)
    end = decode_rows(stacks, order, packed, end, data, row)
    if order:
        transpose(out, data[2 * lanes :], lanes, True)
    return 0 if end == start else -1


def _rows(size: int, order: int) -> memoryview:
    return scratch(size + 2 * MOST_LANES if order else 0)


def encode(block: memoryview, out: memoryview, order: int = 0, model: "ByteModel | None" = None) -> int:
    work, at = stored_tables.write(block, out, order, model)
    return at if at < 0 else _encode(block, out, at, work, _rows(len(block), order), MOST_PRECISION if model else 0)


def decode(packed: memoryview, out: memoryview, model: "ByteModel | None" = None) -> None:
    work, at = stored_tables.read(packed, model)
    if _decode(packed, at, out, work, _rows(len(out), packed[0] & ORDER_MASK)) < 0:
        raise CorruptDataError("its ANS stream is not valid")


def account(
    block: memoryview, out: memoryview, order: int = 0, model: "ByteModel | None" = None
) -> tuple[int, Account]:
    return encode(block, out, order, model), stored_tables.account(block, order, model, HALF)
