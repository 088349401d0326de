"""The `ans` method: a block's counts, through interleaved rANS. Fractions of a bit, by steps simple enough for vectors.

This module fits the lanes and the precision to a block and lays it out. coders/interleaved/ has the coder.
"""

from shannoncode import methods
from shannoncode.coders.interleaved.decoding import (
    FREQUENCY_BITS,
    ORDER_1,
    ORDER_2,
    PLAIN,
    SKEWED,
    MostProbable,
    decode_rows,
    fill_slots,
)
from shannoncode.coders.interleaved.encoding import encode_rows
from shannoncode.coders.interleaved.lanes import get_contexts, put_contexts, transpose
from shannoncode.coders.interleaved.states import (
    HALF,
    MOST_CONTEXT_LANES,
    MOST_LANES,
    Interleaved,
    choose_lanes,
    get_states,
    put_states,
    start_states,
)
from shannoncode.counting.code_length import rounding_bits
from shannoncode.errors import CorruptDataError
from shannoncode.methods import stored_counts
from shannoncode.methods.protocol import Account, Request
from shannoncode.methods.stored_counts import ORDER_MASK
from shannoncode.models.static.contexts import Tables
from shannoncode.models.static.frequencies import normalise, row_of
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U32x256
from shannoncode.runtime.scalars import I32, I64, U8, U32, bit_length, trailing_zeros
from shannoncode.runtime.spans import Out, Span, stack, view
from shannoncode.runtime.vectors import largest, load

PART = 1 << 20  # at order 0, the bytes that share a table
LEAST_PRECISION = 10
MOST_PRECISION = (15, 12, 10)  # by order: the decoder has an entry for each slot of each row


def _wasted_bits(tables: Tables, precision: int) -> int:
    wasted = 0
    for row in range(tables.rows):
        wasted += rounding_bits(row_of(tables.counts, row), precision)
    return wasted


def _choose_precision(tables: Tables, order: int, size: int) -> int:
    """The finer, the larger the decoder's table. Beyond 12 bits it is fast only if one byte is nearly all the data."""
    if order == 0:
        finest = MOST_PRECISION[0]
        for part in range(tables.rows):
            if 512 * largest(load(U32x256, row_of(tables.counts, part), 0)) <= 511 * min(size - part * PART, PART):
                finest = FREQUENCY_BITS
        return max(LEAST_PRECISION, min(bit_length(size), finest))
    precision = LEAST_PRECISION
    # Where the tables are many, a fine one no longer fits the cache, and is worth less beside what they cost.
    allowed = tables.estimated_bits // 512 + 4 * tables.table_bytes
    while precision < MOST_PRECISION[order] and _wasted_bits(tables, precision) > allowed:
        precision += 1
    return precision


def _normalise_rows(tables: Tables, precision: int) -> None:
    for row in range(tables.rows):
        normalise(row_of(tables.weights, row), row_of(tables.intervals, row), precision, HALF)


def _with_contexts(rows: Out[U8], size: int, lanes: int, contexts: Span[I64]) -> Out[U8]:
    for lane in range(lanes):
        rows[lane], rows[lanes + lane] = contexts[lane], contexts[lane] >> 8
    return rows[: 2 * lanes + size]


def _start_encoding(block: Span[U8], out: Out[U8], tables: Tables, states: Out[I32]) -> Interleaved:
    lanes = choose_lanes(len(block), tables.estimated_bits, out[0])
    precision = _choose_precision(tables, out[0], len(block))
    out[0] |= trailing_zeros(lanes) << 2 | (precision - LEAST_PRECISION) << 5
    _normalise_rows(tables, precision)
    start_states(states[:lanes])
    return Interleaved(states[:lanes], precision, tables.intervals, tables.row_for)


@kernel
def _encode_order_0(block: Span[U8], out: Out[U8], at: int, tables: Tables) -> int:
    states, precision, intervals, _ = _start_encoding(block, out, tables, stack(I32, MOST_LANES))
    tables.framing_bytes = 0
    for part in range(tables.rows - 1, -1, -1):
        coder = Interleaved(states, precision, row_of(intervals, part), intervals)
        at = encode_rows(coder, 0, False, block[part * PART : (part + 1) * PART], 0, out, at)
    return put_states(out, at, states)


@kernel
def _encode_contexts(block: Span[U8], out: Out[U8], at: int, tables: Tables, rows: Out[U8]) -> int:
    order, contexts = out[0], stack(I64, MOST_LANES)
    coder = _start_encoding(block, out, tables, stack(I32, MOST_LANES))
    lanes = len(coder.states)
    start = put_contexts(block, lanes, order, contexts, out, at)
    tables.framing_bytes = start - at
    data = _with_contexts(rows, len(block), lanes, contexts)
    transpose(view(block, U8), data[2 * lanes :], lanes, False)
    return put_states(out, encode_rows(coder, order, False, data, 2 * lanes, out, start), coder.states)


def _fill_row(tables: Tables, order: int, row: int, slots: Out[U32]) -> MostProbable:
    return fill_slots(row_of(tables.weights, row), row_of(tables.intervals, row), order, slots)


def _start_decoding(first_byte: int, packed: Span[U8], tables: Tables, states: Out[I32]) -> tuple[Interleaved, int]:
    """Also give the end of the stream, which is negative if the block is not valid."""
    lanes, precision = 1 << (first_byte >> 2 & 7), LEAST_PRECISION + (first_byte >> 5)
    coder = Interleaved(states[:lanes], precision, tables.slots, tables.row_for)
    order = first_byte & ORDER_MASK
    if precision > MOST_PRECISION[order] or (order and lanes > MOST_CONTEXT_LANES):
        return coder, -1
    _normalise_rows(tables, precision)
    return coder, get_states(packed, coder.states)


@kernel
def _decode_order_0(first_byte: int, packed: Span[U8], start: int, out: Out[U8], tables: Tables) -> bool:
    coder, end = _start_decoding(first_byte, packed, tables, stack(I32, MOST_LANES))
    for part in range(tables.rows):
        if end < start:
            return False
        mps, data = _fill_row(tables, 0, part, tables.slots), out[part * PART : (part + 1) * PART]
        if mps.frequency < 0:
            return False
        if mps.frequency:
            end = decode_rows(coder, SKEWED, mps, packed, start, end, data, tables.counts)
        else:
            end = decode_rows(coder, PLAIN, mps, packed, start, end, data, tables.counts)
    return end == start


@kernel
def _decode_contexts(first_byte: int, packed: Span[U8], at: int, out: Out[U8], tables: Tables, rows: Out[U8]) -> bool:
    order, contexts, mps = first_byte & ORDER_MASK, stack(I64, MOST_LANES), MostProbable(0, 0, 0)
    coder, end = _start_decoding(first_byte, packed, tables, stack(I32, MOST_LANES))
    lanes = len(coder.states)
    start = get_contexts(packed, at, lanes, order, contexts)
    if end < start:
        return False
    for table in range(tables.rows):
        _fill_row(tables, order, table, tables.slots[table << coder.precision :])
    data = _with_contexts(rows, len(out), lanes, contexts)
    if order == 1:
        end = decode_rows(coder, ORDER_1, mps, packed, start, end, data, tables.counts)
    else:
        end = decode_rows(coder, ORDER_2, mps, packed, start, end, data, tables.counts)
    transpose(out, data[2 * lanes :], lanes, True)
    return end == start


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    if request.model:
        return methods.supplied.encode(block, out, request, request.model, True)
    tables, at = stored_counts.write(block, out, request, PART, roughly=True)
    if at < 0:
        return None
    if out[0]:
        size = _encode_contexts(block, out, at, tables, request.work.take(len(block) + 2 * MOST_LANES))
    else:
        size = _encode_order_0(block, out, at, tables)
    if size < 0:
        return None
    return stored_counts.itemise(block, out[:size], Tables(tables), PART, HALF) if request.itemised else Account(size)


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    if request.model:
        methods.supplied.decode(packed, out, request.model, True)
        return
    tables, at = stored_counts.read(packed, -(-len(out) // PART), request.work)
    first_byte = packed[0]
    if len(out) > 32 * len(packed):  # vectors stop this far short of the start, which would leave them much undone
        packed, at = memoryview(bytes(2 * MOST_LANES) + packed), at + 2 * MOST_LANES
    if first_byte & ORDER_MASK:
        valid = _decode_contexts(first_byte, packed, at, out, tables, request.work.take(len(out) + 2 * MOST_LANES))
    else:
        valid = _decode_order_0(first_byte, packed, at, out, tables)
    if not valid:
        raise CorruptDataError("its rANS stream is not valid")


def memory(size: int) -> int:
    return stored_counts.MEMORY
