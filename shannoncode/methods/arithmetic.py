"""The `arithmetic` method: a block's counts, or a supplied Q, through the range coder at 31 bits of precision.

A lane ends with up to two spare bytes, so there are at most eight, which keeps the payload within 32 bytes of n·H.
"""

from typing import Any

from shannoncode import methods
from shannoncode.coders.bits import get_bits
from shannoncode.coders.interleaved.lanes import get_contexts, lane_start, put_contexts
from shannoncode.coders.range_coder import (
    decode_interval,
    encode_interval,
    finish_encoding,
    quantile,
    start_decoding,
    start_encoding,
)
from shannoncode.errors import CorruptDataError
from shannoncode.methods import stored_counts
from shannoncode.methods.protocol import Account, Request
from shannoncode.models.static.contexts import MOST_ORDER, Tables, row_in
from shannoncode.models.static.frequencies import WIDE_HALF, WIDE_START, fill_slot_table, normalise, row_of, search_cdf
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.scalars import I64, U8, unrolled
from shannoncode.runtime.spans import Out, Span, copy, stack, view
from shannoncode.runtime.structs import Struct, field

PRECISION = 31
MOST_LANES = 8
SIZE_BYTES = 3  # of each lane's stream but the last
INDEX_BITS = (13, 10, 8)  # by order: the decoder's slot table narrows a quantile down to a few bytes


class _Lane(Struct):
    """A range coder for one segment of the block."""

    low: int = field(I64)
    width: int = field(I64)
    position: int = field(I64)
    context: int = field(I64)
    start: int = field(I64)  # of the segment


def _lane_count(size: int) -> int:
    return MOST_LANES if size >= 1 << 16 else 4 if size >= 1 << 13 else 1


def _normalise_rows(tables: Tables) -> None:
    for row in range(tables.rows):
        normalise(row_of(tables.weights, row), row_of(view(tables.intervals, I64), row), PRECISION, WIDE_HALF)


def _encode_byte(tables: Tables, order: int, lane: _Lane, block: Span[U8], step: int, room: Out[U8]) -> None:
    byte = block[lane.start + step]
    interval = view(tables.intervals, I64)[row_in(tables, order, lane.context) << 8 | byte]
    lane.low, lane.width, lane.position = encode_interval(
        room, (lane.low, lane.width, lane.position), interval & WIDE_START, interval >> WIDE_HALF, PRECISION
    )
    if order:
        lane.context = byte << 8 | lane.context >> 8


def _decode_byte(tables: Tables, order: int, lane: _Lane, packed: Span[U8], step: int, out: Out[U8]) -> None:
    coder, row, bits = (lane.low, lane.width, lane.position), row_in(tables, order, lane.context), INDEX_BITS[order]
    point, intervals = quantile(coder, PRECISION), view(tables.intervals, I64)
    near = view(tables.slots, U8)[row << bits | point >> (PRECISION - bits)]
    byte, start, frequency = search_cdf(intervals[row << 8 :], near, point)
    lane.low, lane.width, lane.position = decode_interval(packed, coder, start, frequency, PRECISION)
    out[lane.start + step] = byte
    if order:
        lane.context = byte << 8 | lane.context >> 8


@outlined
def _in_step(
    code: Any, tables: Tables, order: int, lanes: Out[_Lane], size: int, source: Span[U8], target: Out[U8]
) -> None:
    """A byte of each lane in turn, so that the CPU need not wait for any."""
    steps = size // len(lanes)
    fast = steps if order == 0 and len(lanes) == MOST_LANES else 0
    for step in range(fast):
        for index in unrolled(MOST_LANES):
            code(tables, 0, lanes[index], source, step, target)
    for step in range(fast, steps + 1):
        for index in range(len(lanes) if step < steps else size % len(lanes)):
            code(tables, order, lanes[index], source, step, target)


@kernel
def _encode(block: Span[U8], out: Out[U8], at: int, tables: Tables, room: Out[U8]) -> int:
    """Each lane writes to an equal part of room, which is ample, and the parts are then joined."""
    order, contexts = out[0], stack(I64, MOST_LANES)
    lanes, count = stack(_Lane, MOST_LANES), _lane_count(len(block))
    part = len(room) // count
    _normalise_rows(tables)
    sizes = put_contexts(block, count, order, contexts, out, at)
    end = sizes + SIZE_BYTES * (count - 1)
    tables.framing_bytes = end - at
    for index in range(count):
        lane = lanes[index]
        lane.low, lane.width, lane.position = start_encoding(room, index * part + 1)
        lane.context, lane.start = contexts[index], lane_start(len(block), count, index)
    _in_step(_encode_byte, tables, order, lanes[:count], len(block), block, room)
    for index in range(count):
        lane = lanes[index]
        stream = room[index * part + 1 : finish_encoding(room, (lane.low, lane.width, lane.position))]
        if end + len(stream) > len(out):
            return -1
        for place in range(SIZE_BYTES if index < count - 1 else 0):
            out[sizes + SIZE_BYTES * index + place] = len(stream) >> 8 * (SIZE_BYTES - 1 - place)
        copy(out[end:], stream)
        end += len(stream)
    return end


@kernel
def _decode(packed: Span[U8], at: int, out: Out[U8], tables: Tables) -> None:
    order, contexts = packed[0], stack(I64, MOST_LANES)
    lanes, count = stack(_Lane, MOST_LANES), _lane_count(len(out))
    _normalise_rows(tables)
    for row in range(tables.rows):
        intervals, slots = row_of(view(tables.intervals, I64), row), view(tables.slots, U8)[row << INDEX_BITS[order] :]
        fill_slot_table(row_of(tables.weights, row), intervals, slots, PRECISION - INDEX_BITS[order])
    sizes = get_contexts(packed, at, count, order, contexts)
    start = sizes + SIZE_BYTES * (count - 1)
    for index in range(count):
        lane = lanes[index]
        lane.low, lane.width, lane.position = start_decoding(packed, start)
        lane.context, lane.start = contexts[index], lane_start(len(out), count, index)
        start += get_bits(packed, 8 * (sizes + SIZE_BYTES * index), 8 * SIZE_BYTES)[0]
    _in_step(_decode_byte, tables, order, lanes[:count], len(out), packed, out)


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    model, work = request.model, request.work
    if model and model.order:
        return methods.supplied.encode(block, out, request, model, False)
    out[0] = 0
    tables, at = (
        stored_counts.adopt(model, work) if model else stored_counts.write(block, out, request, len(block), False)
    )
    size = at if at < 0 else _encode(block, out, at, tables, work.take(4 * len(block) + 64 * MOST_LANES))
    if size < 0 or not request.itemised:
        return None if size < 0 else Account(size)
    account = stored_counts.itemise(block, out[:size], Tables(tables), len(block), WIDE_HALF)
    return account._replace(ideal_bits=model.bits(block)) if model else account


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    model, work = request.model, request.work
    if model and model.order:
        methods.supplied.decode(packed, out, model, False)
        return
    tables, at = stored_counts.adopt(model, work) if model else stored_counts.read(packed, 1, work)
    if not packed or packed[0] > (0 if model else MOST_ORDER):
        raise CorruptDataError("its first byte is not valid")
    _decode(packed, at, out, tables)


def memory(size: int) -> int:
    return stored_counts.MEMORY
