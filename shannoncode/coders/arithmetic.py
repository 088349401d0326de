"""The `arithmetic` method: a block's counts, or a supplied Q, through the interval coder at 31 bits of precision.

A lane costs about four bytes, so there are at most four, which keeps the payload within 32 bytes of n·H.
"""

from typing import TYPE_CHECKING

from shannoncode.coders import tables as stored_tables
from shannoncode.coders.account import Account
from shannoncode.coders.bits import SLACK, get_bits
from shannoncode.coders.interval import (
    decode_share,
    encode_share,
    finish_encoding,
    quantile,
    start_decoding,
    start_encoding,
)
from shannoncode.coders.lanes import get_contexts, lane_start, put_contexts
from shannoncode.coders.tables import ORDER_MASK
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import kernel, outlined
from shannoncode.jit.scalars import I64, U8, U32, unrolled
from shannoncode.jit.spans import Out, Span, stack, view
from shannoncode.models.contexts import FRAMING_BYTES, ROWS, Tables, carve, row_in
from shannoncode.models.frequencies import WIDE_HALF, index_quantiles, owner_of, row_of, share_out

if TYPE_CHECKING:
    from shannoncode.models.trained import ByteModel

PRECISION = 31
LANES, WORTH_LANES = 4, 1 << 13
SIZE_BYTES = 3  # of each lane's stream but the last
_START = (1 << WIDE_HALF) - 1


def _share_rows(tables: Tables) -> None:
    for row in range(tables.facts[ROWS]):
        share_out(row_of(tables.weights, row), row_of(view(tables.shares, I64), row), PRECISION, WIDE_HALF)


def _encode_lane(tables: Tables, order: int, data: Span[U8], context: int, out: Out[U8], at: int) -> int:
    coder, shares = start_encoding(out, at), view(tables.shares, I64)
    for index in range(len(data)):
        share = shares[row_in(tables, order, context) << 8 | data[index]]
        coder = encode_share(out, coder, share & _START, share >> WIDE_HALF, PRECISION)
        context = data[index] << 8 | context >> 8
    return finish_encoding(out, coder)


@kernel
def _encode(block: Span[U8], out: Out[U8], at: int, work: Out[U32]) -> int:
    tables, order, contexts = carve(work), out[0], stack(I64, LANES)
    lanes = LANES if len(block) >= WORTH_LANES else 1
    _share_rows(tables)
    sizes = put_contexts(block, lanes, order, contexts, out, at)
    start = sizes + SIZE_BYTES * (lanes - 1)
    tables.facts[FRAMING_BYTES] = start - at
    for lane in range(lanes):
        if start > len(out) - SLACK:
            return -1
        data = block[lane_start(len(block), lanes, lane) : lane_start(len(block), lanes, lane + 1)]
        if order == 0:
            end = _encode_lane(tables, 0, data, 0, out, start)
        else:
            end = _encode_lane(tables, order, data, contexts[lane], out, start)
        if end < 0:
            return -1
        for index in range(SIZE_BYTES if lane < lanes - 1 else 0):
            out[sizes + SIZE_BYTES * lane + index] = (end - start) >> 8 * (SIZE_BYTES - 1 - index)
        start = end
    return start


def _decode_steps(
    tables: Tables, order: int, bits: int, packed: Span[U8], out: Out[U8], lanes: int, state: Out[I64], steps: int
) -> None:
    """Advance each lane, whose state is its coder, its context and its place in out."""
    shares, index, local = view(tables.shares, I64), view(tables.owners, U8), stack(I64, 20)
    for cell in unrolled(5 * lanes):
        local[cell] = state[cell]
    for step in range(steps):
        for lane in unrolled(lanes):
            at = 5 * lane
            coder, row = (local[at], local[at + 1], local[at + 2]), row_in(tables, order, local[at + 3])
            point = quantile(coder, PRECISION)
            symbol, start, frequency = owner_of(
                shares[row << 8 :] if order else shares, index[row << bits | point >> (PRECISION - bits)], point
            )
            local[at], local[at + 1], local[at + 2] = decode_share(packed, coder, start, frequency, PRECISION)
            out[local[at + 4] + step] = symbol
            if order:
                local[at + 3] = symbol << 8 | local[at + 3] >> 8
    for cell in unrolled(5 * lanes):
        state[cell] = local[cell] + (steps if cell % 5 == 4 else 0)


@outlined
def _decode_together(tables: Tables, order: int, bits: int, packed: Span[U8], out: Out[U8], state: Out[I64]) -> None:
    if order == 0:
        _decode_steps(tables, 0, 13, packed, out, LANES, state, len(out) // LANES)
    else:
        _decode_steps(tables, order, bits, packed, out, LANES, state, len(out) // LANES)


@kernel
def _decode(packed: Span[U8], at: int, out: Out[U8], work: Out[U32]) -> int:
    tables, order, contexts, state = carve(work), packed[0], stack(I64, LANES), stack(I64, 20)
    if order > ORDER_MASK:
        return -1
    lanes = LANES if len(out) >= WORTH_LANES else 1
    # The index narrows a quantile down to a few bytes, and a search does the rest.
    bits = 13 if order == 0 and lanes > 1 else 10 if order < 2 else 8
    _share_rows(tables)
    for row in range(tables.facts[ROWS]):
        shares, index = row_of(view(tables.shares, I64), row), view(tables.owners, U8)[row << bits :]
        index_quantiles(row_of(tables.weights, row), shares, index, PRECISION - bits)
    sizes = get_contexts(packed, at, lanes, order, contexts)
    start = sizes + SIZE_BYTES * (lanes - 1)
    for lane in range(lanes):
        state[5 * lane], state[5 * lane + 1], state[5 * lane + 2] = start_decoding(packed, start)
        state[5 * lane + 3], state[5 * lane + 4] = contexts[lane], lane_start(len(out), lanes, lane)
        start += get_bits(packed, 8 * (sizes + SIZE_BYTES * lane), 8 * SIZE_BYTES)[0]
    if lanes > 1:
        _decode_together(tables, order, bits, packed, out, state)
    for lane in range(lanes):
        steps = lane_start(len(out), lanes, lane + 1) - state[5 * lane + 4]
        _decode_steps(tables, order, bits, packed, out, 1, state[5 * lane :], steps)
    return 0


def encode(block: memoryview, out: memoryview, order: int = 0, model: "ByteModel | None" = None) -> int:
    work, at = stored_tables.write(block, out, order, model)
    return at if at < 0 else _encode(block, out, at, work)


def decode(packed: memoryview, out: memoryview, model: "ByteModel | None" = None) -> None:
    work, at = stored_tables.read(packed, model)
    if _decode(packed, at, out, work) < 0:
        raise CorruptDataError("its first byte is not valid")


def account(
    block: memoryview, out: memoryview, order: int = 0, model: "ByteModel | None" = None
) -> tuple[int, Account]:
    return encode(block, out, order, model), stored_tables.account(block, order, model, WIDE_HALF)
