"""The interleaved encoder, 16 lanes at a time. `prefix` says that the table holds codewords."""

from shannoncode.coders.interleaved.states import MOST_LANES, STATE_BITS, WORD_BITS, Interleaved, row_above, rows_below
from shannoncode.coders.rans import State, encode_step
from shannoncode.models.static.frequencies import distinct
from shannoncode.runtime.lanes import I32x8, I32x16, Pattern, U8x64, U8x256, U32x64
from shannoncode.runtime.scalars import F32, I32, U8, U16, U32, divide, unrolled, where
from shannoncode.runtime.spans import Out, Span, prefetch, read, stack, view, write
from shannoncode.runtime.vectors import (
    Vector,
    convert,
    has_wide_permutes,
    load,
    lookup,
    permute,
    reinterpret,
    shuffle,
    splat,
    store,
    store_selected,
    with_lane,
)

_ZIP = Pattern(lane // 2 + lane % 2 * 64 for lane in range(128))
_BY_PAIRS, _PAIRED_BITS = -1, 12  # in place of an order; and the longest codeword that it takes
_BATCH = 256  # the bytes that are looked up together
_NEXT_BLOCK = 2 << 20  # memory is idle while a block is coded, and the next is often right after it


def _headroom(state: State, upper: State, precision: int, prefix: bool) -> State:
    """Negative if a word must leave the state before a byte can be encoded."""
    return (0x7FFFFFFF >> upper) - state if prefix else (upper << (STATE_BITS - precision)) + ~state


def _quotient(state: Vector, frequency: Vector) -> Vector:
    """state // frequency, for quotients below 2**21.

    The reciprocal is raised by more than three roundings can take away, so the float quotient is never too
    small, and too great by less than 1.
    """
    guess = convert(convert(state, F32) * ((1 + 2.0**-22) / convert(frequency, F32)), I32)
    return guess + ((state - guess * frequency) >> 31)


def fill_pairs(entries: Span[U32], longest: int, size: int, room: Out[U32]) -> Span[U32]:
    """A prefix code's table of pairs of bytes, which halves the lookups; or none, if it would not pay for `size`.

    Each half of an entry is `length << 12 | codeword`. Only the rows of bytes that have a codeword are filled.
    """
    if has_wide_permutes() or longest > _PAIRED_BITS or size < max(distinct(entries) << 8, 1 << 14):
        return room[:0]
    halves = stack(U32, 256)
    for byte in range(256):
        halves[byte] = entries[byte] >> 16 << _PAIRED_BITS | entries[byte] & 0xFFFF
    for second in range(256):
        upper = halves[second] << 16
        for first in range(256 if upper else 0):
            room[second << 8 | first] = upper | halves[first]
    return room


def _entries(coder: Interleaved, order: int, data: Span[U8], at: int) -> Vector:
    if order == _BY_PAIRS:
        pairs = splat(I32x8, 0)
        for pair in unrolled(8):
            pairs = with_lane(pairs, pair, coder.row_for[read(data, at + 2 * pair, U16)])
        return convert(reinterpret(pairs, U16), I32)
    if order:
        above = at - len(coder.states)
        rows = rows_below(coder, order, load(I32x16, data, above), data, above)
        return lookup(view(coder.table, I32), rows << 8 | load(I32x16, data, at))
    entries = splat(I32x16, 0)
    for lane in unrolled(16):  # the indexes are in memory already, where scalar loads reach them soonest
        entries = with_lane(entries, lane, coder.table[data[at + lane]])
    return entries


def _encode_vector(
    state: Vector, upper: Vector, lower: Vector, precision: int, prefix: bool, out: Out[U8], at: int
) -> tuple[Vector, int]:
    headroom = _headroom(state, upper, precision, prefix)
    at += store_selected(out, at, state, headroom)
    state = where(headroom < 0, state >> WORD_BITS, state)
    if prefix:
        return state << upper | lower, at
    return encode_step(state, _quotient(state, upper), lower, upper, precision), at


def _encode_vectors(
    coder: Interleaved, order: int, prefix: bool, data: Span[U8], first: int, out: Out[U8], at: int
) -> int:
    """For whole rows. A row's entries are fetched while the row before it is being coded."""
    lanes, precision, entries = len(coder.states), coder.precision, stack(I32, MOST_LANES)
    for lane in range(0, lanes, 16):
        store(entries, lane, _entries(coder, order, data, len(data) - lanes + lane))
    for row in range(len(data) - lanes, first - 1, -lanes):
        if at + 2 * lanes + 32 > len(out):
            return len(out)
        prefetch(data, row + _NEXT_BLOCK)
        for lane in range(0, lanes, 16):
            entry, state = load(I32x16, entries, lane), load(I32x16, coder.states, lane)
            store(entries, lane, _entries(coder, order, data, max(row - lanes, first) + lane))
            split = _PAIRED_BITS if order == _BY_PAIRS else 16
            upper, lower = reinterpret(reinterpret(entry, U32) >> split, I32), entry & (1 << split) - 1
            state, at = _encode_vector(state, upper, lower, precision, prefix, out, at)
            store(coder.states, lane, state)
    return at


def _translate(planes: Span[U8], data: Span[U8], at: int, halves: Out[U16], to: int) -> None:
    """Look 64 bytes up in a table of 16-bit numbers, which is kept as their low bytes and then their high bytes."""
    some = load(U8x64, data, at)
    low, high = permute(load(U8x256, planes, 0), some), permute(load(U8x256, planes, 256), some)
    store(halves, to, reinterpret(shuffle(low, high, _ZIP), U16))


def _encode_by_permutes(
    given: Interleaved, prefix: bool, data: Span[U8], out: Out[U8], at: int, lanes: int
) -> tuple[int, int]:
    """At order 0, with the table and the states in registers. Give the new `at`, and how many bytes are left."""
    planes, uppers, lowers = stack(U8, 1024), stack(U16, _BATCH), stack(U16, _BATCH)
    states, left = stack(I32, MOST_LANES), len(data)
    for part in unrolled(16):
        store(planes, 64 * part, load(U32x64, given.table, 64 * (part & 3)) >> 8 * (part >> 2))
    for vector in unrolled(lanes >> 4):
        store(states, 16 * vector, load(I32x16, given.states, 16 * vector))
    while left >= _BATCH and at + 2 * _BATCH + 32 <= len(out):
        left -= _BATCH
        for line in range(0, _BATCH, 64):
            prefetch(data, left + line + _NEXT_BLOCK)
            _translate(planes, data, left + line, lowers, line)
            _translate(planes[512:], data, left + line, uppers, line)
        for row in range(_BATCH - lanes, -1, -lanes):
            for vector in unrolled(lanes >> 4):
                upper, lower = load(I32x16, uppers, row + 16 * vector), load(I32x16, lowers, row + 16 * vector)
                state = load(I32x16, states, 16 * vector)
                state, at = _encode_vector(state, upper, lower, given.precision, prefix, out, at)
                store(states, 16 * vector, state)
    for vector in unrolled(lanes >> 4):
        store(given.states, 16 * vector, load(I32x16, states, 16 * vector))
    return at, left


def _encode_batches(coder: Interleaved, prefix: bool, data: Span[U8], out: Out[U8], at: int) -> tuple[int, int]:
    """Each number of lanes gets a loop of its own."""
    if len(coder.states) == 128:
        return _encode_by_permutes(coder, prefix, data, out, at, 128)
    if len(coder.states) == 64:
        return _encode_by_permutes(coder, prefix, data, out, at, 64)
    if len(coder.states) == 32:
        return _encode_by_permutes(coder, prefix, data, out, at, 32)
    return _encode_by_permutes(coder, prefix, data, out, at, 16)


def _encode_byte(coder: Interleaved, prefix: bool, lane: int, entry: int, out: Out[U8], at: int) -> int:
    state, upper, lower = coder.states[lane], max(entry >> 16, int(not prefix)), entry & 0xFFFF
    full: bool = _headroom(state, upper, coder.precision, prefix) < 0
    write(out, at, U16, state)
    state = where(full, state >> WORD_BITS, state)
    coder.states[lane] = (
        state << upper | lower if prefix else encode_step(state, divide(state, upper), lower, upper, coder.precision)
    )
    return at + 2 * full


def _encode_alone(given: Interleaved, prefix: bool, data: Span[U8], out: Out[U8], at: int) -> int:
    """One lane at order 0. Each step waits for the last, so the state stays in a register."""
    coder = Interleaved(stack(I32, 1), given.precision, given.table, given.row_for)
    coder.states[0] = given.states[0]
    for place in range(len(data) - 1, -1, -1):
        if at + 2 > len(out):
            return len(out)
        at = _encode_byte(coder, prefix, 0, coder.table[data[place]], out, at)
    given.states[0] = coder.states[0]
    return at


def encode_rows(coder: Interleaved, order: int, prefix: bool, data: Span[U8], first: int, out: Out[U8], at: int) -> int:
    """Encode data[first:], and give the end of the stream: len(out) if it does not fit."""
    lanes = len(coder.states)
    if lanes == 1 and order == 0:
        return _encode_alone(coder, prefix, data[first:], out, at)
    vectors_end = len(data) & -lanes if lanes >= 16 else first
    for row in range((len(data) - 1) & -lanes, vectors_end - 1, -lanes):
        if at + 2 * lanes > len(out):
            return len(out)
        for lane in range(min(lanes, len(data) - row)):
            entry = coder.table[row_above(coder, order, data, row + lane) << 8 | data[row + lane]]
            at = _encode_byte(coder, prefix, lane, entry, out, at)
    if has_wide_permutes() and order == 0 and vectors_end - first >= _BATCH:
        at, left = _encode_batches(coder, prefix, data[first:vectors_end], out, at)
        vectors_end = first + left
    if prefix and len(coder.row_for) == 1 << 16 and vectors_end > first:
        return _encode_vectors(coder, _BY_PAIRS, True, data[:vectors_end], first, out, at)
    return _encode_vectors(coder, order, prefix, data[:vectors_end], first, out, at) if vectors_end > first else at
