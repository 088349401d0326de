"""The interleaved decoder, 16 lanes at a time: one entry of the slot table says all about the next byte."""

from typing import NamedTuple

from shannoncode.coders.interleaved.register_decoding import decode_prefix_rows, decode_rans_rows
from shannoncode.coders.interleaved.states import (
    HALF,
    LOWEST,
    MOST_LANES,
    WORD_BITS,
    Interleaved,
    row_above,
    rows_below,
)
from shannoncode.coders.rans import State, decode_step, slot_of
from shannoncode.models.static.frequencies import present
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x16, U32x16
from shannoncode.runtime.scalars import I32, I64, U8, U16, U32, shift_right, trailing_zeros, unrolled, where
from shannoncode.runtime.spans import Out, Span, Table, prefetch, read, stack, view
from shannoncode.runtime.vectors import (
    Vector,
    has_wide_permutes,
    load,
    load_selected,
    lookup,
    mask_bits,
    opaque,
    reinterpret,
    splat,
    store,
    with_lane,
)

FREQUENCY_BITS = 12  # in an entry of the table
_AHEAD = 2048
_WORTH_PERMUTING = 8 << 10  # bytes, which repay turning the slot table into small ones
_OFFSETS = Table(U32, lambda: range(0, 16 << 8, 1 << 8))

# How an entry is read. A caller passes one of these as a constant, so each gets loops of its own.
# A PREFIX code is canonical and complete.
PREFIX, PLAIN, SKEWED, ORDER_1, ORDER_2 = -2, 0, -1, 1, 2


class MostProbable(NamedTuple):
    """In SKEWED data, the most probable symbol (MPS), whose frequency is too great for the slot table."""

    byte: int
    start: int
    frequency: int


@outlined
def fill_slots(weights: Span[U32], intervals: Span[U32], order: int, slots: Out[U32]) -> MostProbable:
    """Fill a row of the slot table. Give the byte that does not fit in it, with frequency -1 if several do not."""
    mps = MostProbable(0, 0, 0)
    for first in range(0, 256, 64):
        bytes_left = present(weights, first) | (first == 0)
        while bytes_left:
            byte, bytes_left = first + trailing_zeros(bytes_left), bytes_left & (bytes_left - 1)
            frequency, at = intervals[byte] >> HALF, intervals[byte] & 0xFFFF
            if order == 0 and frequency >> FREQUENCY_BITS:
                mps = MostProbable(byte, at, -1 if mps.frequency else frequency)
                continue
            some, end = load(U32x16, _OFFSETS, 0) + ((frequency - (order > 0)) << 20 | byte), at + frequency
            store(slots, at, some)
            while at + 16 < end:
                at, some = at + 16, some + (16 << 8)
                store(slots, at, some)
    return mps


def _keys(coder: Interleaved, mode: int, state: Vector, previous: Vector, data: Span[U8], at: int) -> Vector:
    slots: Vector = slot_of(state, coder.precision)
    return rows_below(coder, mode, previous, data, at) << coder.precision | slots if mode > 0 else slots


def _outside(mps: MostProbable, state: State, precision: int) -> State:
    """Negative unless the most probable symbol is next."""
    offset = slot_of(state, precision) - mps.start
    return offset | (mps.frequency - 1 - offset)


def _decoded(
    mode: int, mps: MostProbable, state: State, entry: State, upper: State, precision: int
) -> tuple[State, State]:
    """The next byte, and the state without it. With contexts, an entry holds frequency - 1, so that 2**12 fits."""
    if mode == PREFIX:
        return entry & 255, state >> upper
    byte, offset, frequency = entry & 255, entry >> 8 & 0xFFF, upper + int(mode > 0)
    if mode == SKEWED:
        other = _outside(mps, state, precision) < 0
        byte, frequency = where(other, byte, mps.byte), where(other, frequency, mps.frequency)
        offset = where(other, offset, slot_of(state, precision) - mps.start)
    return byte, decode_step(state, offset, frequency, precision)


def _decode_vector(
    coder: Interleaved, mode: int, mps: MostProbable, lane: int, entry: Vector, packed: Span[U8], at: int
) -> tuple[Vector, Vector, int]:
    upper = reinterpret(reinterpret(entry, U32) >> 20, I32)
    some, state = _decoded(mode, mps, load(I32x16, coder.states, lane), entry, upper, coder.precision)
    excess = state - LOWEST
    words, at = load_selected(packed, at, excess)
    # Left to itself, the compiler makes this two shifts, and the units that shift are the busiest.
    state = where(excess < 0, opaque(state << WORD_BITS), state) | words
    store(coder.states, lane, state)
    return some, state, at


def _entries(table: Span[U32], keys: Span[U32], lane: int) -> Vector:
    entries, pairs = splat(I32x16, 0), view(keys, I64)
    for pair in unrolled(8):
        two = pairs[(lane >> 1) + pair]
        entries = with_lane(
            with_lane(entries, 2 * pair, table[two & 0xFFFFFFFF]), 2 * pair + 1, table[shift_right(two, 32)]
        )
    return entries


def _decode_many(
    coder: Interleaved,
    mode: int,
    mps: MostProbable,
    packed: Span[U8],
    at: int,
    data: Out[U8],
    row: int,
    keys: Out[U32],
    lanes: int,
) -> tuple[int, int]:
    """A vector's entries are fetched while the one before it is still being decoded."""
    for lane in range(0, lanes, 16):
        above = row + lane - lanes
        previous = load(I32x16, data, above) if mode > 0 else splat(I32x16, 0)
        store(keys, lane, _keys(coder, mode, load(I32x16, coder.states, lane), previous, data, above))
    upcoming = _entries(coder.table, keys, lanes - 16)
    while row + lanes <= len(data) and at >= 2 * lanes:
        prefetch(packed, at - _AHEAD)
        for turn in unrolled(lanes >> 4):
            lane = lanes - 16 - 16 * turn
            entry, upcoming = upcoming, _entries(coder.table, keys, (lane - 16) & (lanes - 1))
            some, state, at = _decode_vector(coder, mode, mps, lane, entry, packed, at)
            store(data, row + lane, some)
            store(keys, lane, _keys(coder, mode, state, some, data, row + lane))
        row += lanes
    return at, row


def _decode_few(
    given: Interleaved, mode: int, mps: MostProbable, packed: Span[U8], at: int, data: Out[U8], row: int, lanes: int
) -> tuple[int, int]:
    """With few lanes each step waits for the last, so the states stay in registers. SKEWED data skips lookups."""
    coder = Interleaved(stack(I32, MOST_LANES)[:lanes], given.precision, given.table, given.row_for)
    for vector in unrolled(lanes >> 4):
        store(coder.states, 16 * vector, load(I32x16, given.states, 16 * vector))
    while row + lanes <= len(data) and at >= 2 * lanes:
        for vector in unrolled(lanes >> 4):
            lane = lanes - 16 - 16 * vector
            state, entry = load(I32x16, coder.states, lane), splat(I32x16, 0)
            if mode != SKEWED or mask_bits(_outside(mps, state, coder.precision) < 0):
                previous = load(I32x16, data, row + lane - lanes) if mode > 0 else entry
                entry = lookup(view(coder.table, I32), _keys(coder, mode, state, previous, data, row + lane - lanes))
            some, _, at = _decode_vector(coder, mode, mps, lane, entry, packed, at)
            store(data, row + lane, some)
        row += lanes
    for vector in unrolled(lanes >> 4):
        store(given.states, 16 * vector, load(I32x16, coder.states, 16 * vector))
    return at, row


def _decode_vectors(
    coder: Interleaved, mode: int, mps: MostProbable, packed: Span[U8], at: int, data: Out[U8], row: int, keys: Out[U32]
) -> tuple[int, int]:
    """Fill whole rows from data[row] on, off the stream that ends at packed[at]. Give the new `at` and `row`."""
    if has_wide_permutes() and len(data) - row >= _WORTH_PERMUTING:
        if mode == PREFIX:
            at, row = decode_prefix_rows(coder, packed, at, data, row)
        elif mode == PLAIN:
            at, row = decode_rans_rows(coder, packed, at, data, row)
    lanes = len(coder.states) if at + 32 <= len(packed) else 0
    if lanes == 128 and mode <= 0:
        return _decode_many(coder, mode, mps, packed, at, data, row, keys, 128)
    if lanes == 64 and mode == SKEWED:
        return _decode_few(coder, mode, mps, packed, at, data, row, 64)
    if lanes == 64:
        return _decode_many(coder, mode, mps, packed, at, data, row, keys, 64)
    if lanes == 32:
        return _decode_few(coder, mode, mps, packed, at, data, row, 32)
    return _decode_few(coder, mode, mps, packed, at, data, row, 16) if lanes == 16 else (at, row)


def _decode_scalars(
    coder: Interleaved,
    mode: int,
    mps: MostProbable,
    packed: Span[U8],
    first: int,
    at: int,
    data: Out[U8],
    row: int,
    lanes: int,
) -> tuple[int, int]:
    """One lane or two, at order 0, in registers. It stops short of the start of the stream."""
    states = stack(I64, 2)
    for lane in unrolled(lanes):
        states[lane] = coder.states[lane]
    while row + lanes <= len(data) and at >= first + 2 * lanes:
        for turn in unrolled(lanes):
            lane = lanes - 1 - turn
            entry = coder.table[slot_of(states[lane], coder.precision)]
            data[row + lane], state = _decoded(mode, mps, states[lane], entry, entry >> 20, coder.precision)
            low = state < LOWEST
            states[lane], at = where(low, state << WORD_BITS | read(packed, at - 2, U16), state), at - 2 * low
        row += lanes
    for lane in unrolled(lanes):
        coder.states[lane] = states[lane]
    return at, row


@outlined
def _decode_rest(
    coder: Interleaved, mode: int, mps: MostProbable, packed: Span[U8], first: int, at: int, data: Out[U8], row: int
) -> int:
    """Likewise to the end of data, a byte at a time."""
    lanes, precision = len(coder.states), coder.precision
    if lanes == 1 and mode == PREFIX:
        at, row = _decode_scalars(coder, PREFIX, mps, packed, first, at, data, row, 1)
    elif lanes == 1 and mode <= 0 and not mps.frequency:
        at, row = _decode_scalars(coder, PLAIN, mps, packed, first, at, data, row, 1)
    elif lanes == 2 and PREFIX < mode <= 0 and not mps.frequency:
        at, row = _decode_scalars(coder, PLAIN, mps, packed, first, at, data, row, 2)
    for start in range(row, len(data), lanes):
        for lane in range(min(lanes, len(data) - start) - 1, -1, -1):
            state = coder.states[lane]
            entry = coder.table[
                row_above(coder, max(mode, 0), data, start + lane) << precision | slot_of(state, precision)
            ]
            data[start + lane], state = _decoded(mode, mps, state, entry, entry >> 20, precision)
            low = (state < LOWEST) & (at - 2 >= first)
            word = read(packed, at - 2, U16) if at >= 2 else 0
            coder.states[lane], at = where(low, state << WORD_BITS | word, state), at - 2 * low
    return at


def decode_rows(
    coder: Interleaved, mode: int, mps: MostProbable, words: Span[U8], first: int, at: int, out: Out[U8], keys: Out[U32]
) -> int:
    """The inverse of encode_rows, off words[first:at]. Give the end of those that are left.

    keys has an entry for each lane, and must not be on the stack: from there the compiler would move them into vectors.
    """
    at, row = _decode_vectors(coder, mode, mps, words, at, out, 2 * len(coder.states) * (mode > 0), keys)
    return _decode_rest(coder, mode, mps, words, first, at, out, row)
