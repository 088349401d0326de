"""What `ans` and `arithmetic` share: a block's first byte, its stored tables, and their account."""

from typing import Any

from shannoncode import models
from shannoncode.coders.bits import SLACK, whole_bytes
from shannoncode.coders.table_rows import get_row, get_weights, put_counts, put_row
from shannoncode.counting.code_length import add_counts, estimated_bits
from shannoncode.counting.histogram import Counters, clear, count_bytes, count_into
from shannoncode.counting.sampled_histogram import SPACING, WORTH_SAMPLING, estimate_into
from shannoncode.errors import CorruptDataError
from shannoncode.methods.protocol import Account, Request, cross_entropy_bits
from shannoncode.models.static.contexts import CONTEXTS, MOST_ORDER, MOST_ROWS, Tables, add_order_2, count_order_1
from shannoncode.models.static.frequencies import distinct, row_of
from shannoncode.runtime import lazy
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.scalars import U8, U32
from shannoncode.runtime.spans import Out, Span, copy, fill, stack
from shannoncode.runtime.workspace import Workspace

ORDER_MASK = 3  # of a block's first byte, whose other bits are the coder's
MEMORY = 24 << 20  # the tables, and a block's worth of room beside them


@outlined
def _store(tables: Tables, rows: int, fineness: int, out: Out[U8], bits: int, position: int) -> int:
    """Write the counts, and leave the weights that the decoder will have. Give the end."""
    writer, estimate = (bits, position), 0
    for row in range(rows):
        counts, weights = row_of(tables.counts, row), row_of(tables.weights, row)
        if distinct(counts):
            estimate += estimated_bits(counts, counts)
            writer = put_counts(out, writer, counts, weights, fineness)
        else:
            fill(weights, 0)
            writer = put_row(out, writer, weights)
    end = whole_bytes(writer[1])
    tables.rows, tables.estimated_bits, tables.table_bytes = rows, estimate, end - 1
    return end


@kernel
def _fit_order_0(block: Span[U8], part: int, out: Out[U8], tables: Tables, counters: Counters, sample: Out[U8]) -> int:
    """Half steps of the root keep the payload within a few bytes of n·H."""
    rows = -(-len(block) // part)
    clear(counters, len(block))
    for row in range(rows):
        data, counts = block[row * part : (row + 1) * part], row_of(tables.counts, row)
        fill(counts, 0)
        if len(sample) and len(data) >= WORTH_SAMPLING:
            estimate_into(data, counts, counters, sample)
        else:
            count_into(data, counts, counters)
    out[0] = 0
    return _store(tables, rows, 4, out, 0, 8)


@kernel
def _fit_contexts(block: Span[U8], out: Out[U8], tables: Tables, order: int) -> int:
    """Order 2 falls back to 1 where it would not pay for its tables. Give 0 if order 1 would not either."""
    plain = stack(U32, 256)
    count_order_1(block, tables.counts)
    fill(plain, 0)
    for row in range(256):
        add_counts(plain, row_of(tables.counts, row))
    rows, writer = add_order_2(block, tables) if order == 2 else 256, (0, 8)
    out[0] = 1
    if rows > 256:
        for context in range(CONTEXTS):
            tables.weights[context] = tables.row_for[context] >= 256
        out[0], writer = 2, put_row(out, writer, tables.weights[:CONTEXTS])
    end = _store(tables, rows, 1, out, writer[0], writer[1])
    return end if 8 * end + tables.estimated_bits < 10 * distinct(plain) + estimated_bits(plain, plain) else 0


@kernel
def _load(packed: Span[U8], tables: Tables, order: int, rows: int) -> int:
    position = 8
    if order == 2:
        position = get_row(packed, position, tables.row_for, 1)
        for context in range(CONTEXTS):
            own = tables.row_for[context]
            tables.row_for[context], rows = rows if own else context >> 8, rows + own
    if position < 0 or rows > MOST_ROWS:
        return -1
    for row in range(rows):
        position = get_weights(packed, position, row_of(tables.weights, row))
        if position < 0:
            return -1
    tables.rows = rows
    return whole_bytes(position)


@kernel
def _adopt(weights: Span[U32], tables: Tables) -> int:
    copy(tables.weights, weights)
    tables.rows, tables.table_bytes = 1, 0
    return 1


def write(block: memoryview, out: memoryview, request: Request, part: int, roughly: bool) -> tuple[memoryview, int]:
    """Start a block. Give its Tables, and where the coder's stream starts, or -1 if it cannot fit.

    part: at order 0, there is a row for every so many bytes.
    roughly: the coder's precision is so low that the counts of a sample will do.
    """
    take = request.work.take
    tables = take(Tables.nbytes)
    at = request.order and _fit_contexts(block, out, tables, request.order)
    if not at:
        sample = take(part // SPACING) if roughly and len(block) >= WORTH_SAMPLING else bytearray()
        at = _fit_order_0(block, part, out, tables, take(Counters.nbytes), sample)
    return tables, at if at <= len(out) - SLACK else -1


def read(packed: memoryview, parts: int, work: Workspace) -> tuple[memoryview, int]:
    """The inverse of write."""
    if packed and (order := packed[0] & ORDER_MASK) <= MOST_ORDER:
        tables = work.take(Tables.nbytes)
        if (at := _load(packed, tables, order, 256 if order else parts)) >= 0:
            return tables, at
    raise CorruptDataError("its table is not valid")


def adopt(model: "models.ByteModel", work: Workspace) -> tuple[memoryview, int]:
    """In place of both, under a supplied Q of order 0: nothing is stored."""
    tables = work.take(Tables.nbytes)
    return tables, _adopt(model.weights, tables)


def itemise(block: memoryview, payload: memoryview, tables: Tables, part: int, half: int) -> Account:
    """For a payload that was coded under these tables, whose intervals are frequency << half | start."""
    np, cells = lazy.numpy, 256 * tables.rows
    if payload[0] & ORDER_MASK:
        counts = np.asarray(tables.counts[:cells])
    else:
        counts = np.array([count_bytes(block[start : start + part]) for start in range(0, len(block), part)])
    intervals: Any = np.asarray(tables.intervals).view(np.int64 if half > 16 else np.uint32)
    frequencies = intervals[:cells] >> half
    bits = cross_entropy_bits(counts, counts), cross_entropy_bits(counts, frequencies)
    return Account(len(payload), tables.table_bytes, 1 + tables.framing_bytes, *bits)
