"""The loops of the `ans` method: up to 64 stacks that share one stream of 16-bit words.

Byte i of the data goes on stack i % lanes. A stack's state stays in [2**15, 2**31): before it would outgrow
that, its low word moves to the stream. The encoder runs from the last row of bytes to the first, and the decoder
undoes it word for word, so it reads the stream from the end. Vectors take 16 lanes at a time.

At order 0 the data is the block. With contexts it is the block transposed, after two rows that hold the bytes
before each lane's stretch, so that a byte's context is always in the rows above it.
"""

from typing import Any, NamedTuple

from shannoncode.coders.bits import SLACK, get_bits, put_bits, whole_bytes
from shannoncode.coders.stack import pop, push, top
from shannoncode.jit.kernel import outlined
from shannoncode.jit.scalars import F32, I32, I64, U8, U16, U32, bit_length, divide, shift_right, unrolled, where
from shannoncode.jit.spans import Out, Span, read, stack, view, write
from shannoncode.jit.vectors import (
    Lanes,
    Vector,
    convert,
    load,
    load_selected,
    lookup,
    mask_bits,
    reinterpret,
    splat,
    store,
    store_selected,
    with_lane,
)
from shannoncode.models.contexts import Tables, row_in

I32x16 = Lanes(I32, 16)

LOWEST, STATE_BITS, WORD_BITS = 1 << 15, 31, 16
HALF = 16  # a share is frequency << HALF | start
MOST_LANES = 64
DIRECT_BITS = 12  # up to this precision, one 32-bit cell tells the decoder all about a quantile
_STATE_ROOM = 5 * MOST_LANES


class Stacks(NamedTuple):
    tables: Tables
    precision: int
    lanes: int
    states: Out[I32]


def put_symbol(out: Out[U8], at: int, state: int, share: int, precision: int) -> tuple[int, int]:
    """Push a share. Give the new state and the new end of the stream, which has room for one more word."""
    frequency = max(share >> HALF, 1)
    full = state >> (STATE_BITS - precision) >= frequency
    write(out, at, U16, state)
    state = where(full, state >> WORD_BITS, state)
    return push(state, divide(state, frequency), share & 0xFFFF, frequency, precision), at + 2 * full


def take_symbol(packed: Span[U8], at: int, state: int, share: int, precision: int) -> tuple[int, int]:
    """The inverse of put_symbol, for a stream of two bytes or more. Damage can take `at` below zero."""
    state = pop(state, top(state, precision) - (share & 0xFFFF), share >> HALF, precision)
    low = state < LOWEST
    return where(low, state << WORD_BITS | read(packed, max(at - 2, 0), U16), state), at - 2 * low


def put_states(out: Out[U8], at: int, states: Span[I32]) -> int:
    """End the stream with the states: each as its length beyond 16 bits, then its bits after the first.

    The decoder starts there, so their bytes are in reverse order. Give the end, or -1 if they do not fit.
    """
    room, writer = stack(U8, _STATE_ROOM), (0, 0)
    for lane in range(len(states)):
        length = bit_length(states[lane] & 0x7FFFFFFF | LOWEST) - 1
        writer = put_bits(room, writer, (length - 15) << length | states[lane] & ((1 << length) - 1), 4 + length)
    size = whole_bytes(writer[1])
    if at + size > len(out) - SLACK:
        return -1
    for index in range(size):
        out[at + index] = room[size - 1 - index]
    return at + size


def get_states(packed: Span[U8], states: Out[I32]) -> int:
    """The inverse of put_states: give the end of the stream, which is negative if there is none."""
    room, position = stack(U8, _STATE_ROOM)[: min(5 * len(states), len(packed))], 0
    for index in range(len(room)):
        room[index] = packed[len(packed) - 1 - index]
    for lane in range(len(states)):
        extra, position = get_bits(room, position, 4)
        rest, position = get_bits(room, position, 15 + extra)
        states[lane] = LOWEST << extra | rest
    return len(packed) - whole_bytes(position)


def _row(stacks: Stacks, order: int, data: Span[U8], at: int) -> int:
    return row_in(stacks.tables, order, data[at - stacks.lanes] << 8 | data[at - 2 * stacks.lanes]) if order else 0


def _rows(stacks: Stacks, order: int, previous: Vector, data: Span[U8], at: int) -> Vector:
    """The rows for the bytes below `previous`, which are those at data[at]."""
    if order == 1:
        return previous
    return lookup(view(stacks.tables.row_for, I32), previous << 8 | load(I32x16, data, at - stacks.lanes))


def _look_up(table: Span[U32], keys: Span[Any], at: int) -> Vector:
    """lookup() for keys that are in memory already, where scalar loads reach them soonest."""
    cells = splat(I32x16, 0)
    for lane in unrolled(16):
        cells = with_lane(cells, lane, table[keys[at + lane]])
    return cells


def _quotient(state: Vector, frequency: Vector) -> Vector:
    """state // frequency, for quotients below 2**21. The divisor is shrunk by more than three roundings can
    add, so the float quotient is never too small, and too great by less than 1."""
    guess = convert(convert(state, F32) / (convert(frequency, F32) * (1 - 2.0**-22)), I32)
    return guess + ((state - guess * frequency) >> 31)


def _encode_vectors(stacks: Stacks, order: int, data: Span[U8], first: int, end: int, out: Out[U8], at: int) -> int:
    lanes, precision, shares = stacks.lanes, stacks.precision, stack(I32, MOST_LANES)
    for row in range(end - lanes, first - 1, -lanes):
        if at + 2 * lanes + 32 > len(out):
            return len(out)
        for lane in range(0, lanes, 16):
            if order == 0:
                store(shares, lane, _look_up(stacks.tables.shares, data, row + lane))
            else:
                above = row + lane - lanes
                rows = _rows(stacks, order, load(I32x16, data, above), data, above)
                keys = rows << 8 | load(I32x16, data, row + lane)
                store(shares, lane, lookup(view(stacks.tables.shares, I32), keys))
        for lane in range(0, lanes, 16):
            share, state = load(I32x16, shares, lane), load(I32x16, stacks.states, lane)
            frequency = reinterpret(reinterpret(share, U32) >> HALF, I32)
            full = state >> (STATE_BITS - precision) >= frequency
            at += store_selected(out, at, state, full)
            state = where(full, state >> WORD_BITS, state)
            store(stacks.states, lane, push(state, _quotient(state, frequency), share & 0xFFFF, frequency, precision))
    return at


@outlined
def encode_rows(stacks: Stacks, order: int, data: Span[U8], first: int, out: Out[U8], at: int) -> int:
    """Push data[first:], and give the end of the stream: len(out) if it does not fit."""
    lanes = stacks.lanes
    vector_end = len(data) & -lanes if lanes >= 16 else first
    for row in range((len(data) - 1) & -lanes, vector_end - 1, -lanes):
        if at + 2 * lanes > len(out):
            return len(out)
        for lane in range(min(lanes, len(data) - row)):
            share = stacks.tables.shares[_row(stacks, order, data, row + lane) << 8 | data[row + lane]]
            stacks.states[lane], at = put_symbol(out, at, stacks.states[lane], share, stacks.precision)
    if order == 0:
        return _encode_vectors(stacks, 0, data, first, vector_end, out, at)
    return _encode_vectors(stacks, order, data, first, vector_end, out, at)


def _refill(packed: Span[U8], at: int, state: Vector) -> tuple[Vector, int]:
    low = state < LOWEST
    words, at = load_selected(packed, at, low)
    return where(low, state << WORD_BITS, state) | words, at


def _keys(stacks: Stacks, order: int, state: Vector, previous: Vector, data: Span[U8], at: int) -> Vector:
    quantiles: Vector = top(state, stacks.precision)
    return _rows(stacks, order, previous, data, at) << stacks.precision | quantiles if order else quantiles


def _direct_cells(cells: Span[U32], keys: Span[U32], at: int) -> Vector:
    found, pairs = splat(I32x16, 0), view(keys, I64)
    for lane in unrolled(8):
        pair = pairs[(at >> 1) + lane]
        found = with_lane(
            with_lane(found, 2 * lane, cells[pair & 0xFFFFFFFF]), 2 * lane + 1, cells[shift_right(pair, 32)]
        )
    return found


def _decode_direct(
    stacks: Stacks, order: int, packed: Span[U8], at: int, data: Out[U8], row: int, keys: Out[U32]
) -> tuple[int, int]:
    """For 64 lanes. A vector's cells are fetched while the one before it is still being decoded."""
    cells, states = stacks.tables.owners, stacks.states
    for lane in unrolled(4):
        above = row + 16 * lane - MOST_LANES
        previous = load(I32x16, data, above) if order else splat(I32x16, 0)
        store(keys, 16 * lane, _keys(stacks, order, load(I32x16, states, 16 * lane), previous, data, above))
    upcoming = _direct_cells(cells, keys, 48)
    while row + MOST_LANES <= len(data) and at >= 2 * MOST_LANES:
        for turn in unrolled(4):
            lane = 48 - 16 * turn
            cell, upcoming = reinterpret(upcoming, U32), _direct_cells(cells, keys, (lane - 16) & 48)
            symbols = reinterpret(cell & 255, I32)
            store(data, row + lane, symbols)
            state = load(I32x16, states, lane)
            # The cell holds frequency - 1, so that a frequency of 2**12 fits.
            state = pop(state, reinterpret(cell >> 8 & 0xFFF, I32), reinterpret(cell >> 20, I32) + 1, stacks.precision)
            state, at = _refill(packed, at, state)
            store(states, lane, state)
            store(keys, lane, _keys(stacks, order, state, symbols, data, row + lane))
        row += MOST_LANES
    return at, row


def _decode_vectors(stacks: Stacks, order: int, packed: Span[U8], at: int, data: Out[U8], row: int) -> tuple[int, int]:
    """Quantile -> symbol, then symbol -> share."""
    lanes, precision, index = stacks.lanes, stacks.precision, view(stacks.tables.owners, U8)
    # On very skewed data, a whole vector is mostly the byte that holds the middle quantile, and needs no lookup.
    usual = index[1 << (precision - 1)]
    usual_start, usual_frequency = stacks.tables.shares[usual] & 0xFFFF, stacks.tables.shares[usual] >> HALF
    while row + lanes <= len(data) and at >= 2 * lanes:
        for lane in range(lanes - 16, -1, -16):
            state, rows = load(I32x16, stacks.states, lane), splat(I32x16, 0)
            quantiles = top(state, precision)
            symbols, offset, frequency = splat(I32x16, usual), quantiles - usual_start, splat(I32x16, usual_frequency)
            if order or mask_bits((offset | (frequency - 1 - offset)) < 0):
                if order:
                    rows = _rows(stacks, order, load(I32x16, data, row + lane - lanes), data, row + lane - lanes)
                symbols = convert(lookup(index, rows << precision | quantiles), I32)
                share = lookup(stacks.tables.shares, rows << 8 | symbols)
                offset, frequency = quantiles - reinterpret(share & 0xFFFF, I32), reinterpret(share >> HALF, I32)
            store(data, row + lane, symbols)
            state, at = _refill(packed, at, pop(state, offset, frequency, precision))
            store(stacks.states, lane, state)
        row += lanes
    return at, row


@outlined
def decode_direct(
    stacks: Stacks, order: int, packed: Span[U8], at: int, data: Out[U8], row: int, keys: Out[U32]
) -> tuple[int, int]:
    if order == 0:
        return _decode_direct(stacks, 0, packed, at, data, row, keys)
    return _decode_direct(stacks, 1, packed, at, data, row, keys)


@outlined
def decode_rows(stacks: Stacks, order: int, packed: Span[U8], at: int, data: Out[U8], row: int) -> int:
    """Pop data[row:] off the stream that ends at packed[at], and give where the stream started.

    With 16 lanes or more, packed has 32 bytes after the stream.
    """
    lanes, precision, index = stacks.lanes, stacks.precision, view(stacks.tables.owners, U8)
    if lanes >= 16 and order == 0:
        at, row = _decode_vectors(stacks, 0, packed, at, data, row)
    elif lanes >= 16:
        at, row = _decode_vectors(stacks, order, packed, at, data, row)
    for first in range(row, len(data), lanes):
        for lane in range(min(lanes, len(data) - first) - 1, -1, -1):
            state, table = stacks.states[lane], _row(stacks, order, data, first + lane)
            symbol = index[table << precision | top(state, precision)]
            data[first + lane] = symbol
            stacks.states[lane], at = take_symbol(
                packed, at, state, stacks.tables.shares[table << 8 | symbol], precision
            )
    return at
