"""The interleaved decoder at order 0, for CPUs that can look 32 lanes up at once in a table of a few registers.

The slot table is too large for that, so it is factored into tables of 128 or 256 entries. They lead to a byte's rank,
its place in the order of the codewords or of the CDF. A state is kept as two 16-bit halves. The lanes are in
descending order, as are their words when the stream is read from its end.
"""

from shannoncode.coders.interleaved.states import MOST_LANES, WORD_BITS, Interleaved
from shannoncode.coders.rans import slot_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import Lanes, Pattern, U8x64, U8x128, U8x256, U16x32, U16x128, U16x256, U32x16
from shannoncode.runtime.scalars import (
    U8,
    U16,
    U32,
    count_ones,
    reverse_bits,
    shift_right,
    trailing_zeros,
    unrolled,
    where,
)
from shannoncode.runtime.spans import Out, Span, Table, prefetch, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    Vector,
    expand,
    funnel_shift,
    load,
    mask_bits,
    multiply_high,
    permute,
    popcount,
    reinterpret,
    shuffle,
    store,
)

_REVERSED, _LOW_BYTES_REVERSED = Pattern(range(31, -1, -1)), Pattern(range(62, -1, -2))
_LANES = Table(U16, lambda: range(31, -1, -1))
_HEAD, _TAIL = 7, 4  # the bits of a codeword that each of its two lookups takes
_FINEST = 12  # 256 words have a bit for each slot
_AHEAD = 2048
Step = tuple[Vector, Vector, Vector, Vector]  # the next bytes, the states' halves without them, and which need a word
_PREFIX, _FEW, _MANY = range(3)  # the code: canonical, or rANS of up to 128 bytes, or of more


class _Tables(Struct):
    bytes: Out[U8] = field(U8, 256)  # by rank
    # A canonical code. Heads whose codewords have the same lengths share a row of tails.
    heads: Out[U8] = field(U8, 128)  # row << 4; or the length of a codeword that ends in the head, as a tail of row 0
    tail_masks: Out[U8] = field(U8, 128)  # 0 for such a codeword
    head_ranks: Out[U8] = field(U8, 128)
    tail_lengths: Out[U8] = field(U8, 128)
    tail_ranks: Out[U8] = field(U8, 128)  # to be added to the head's
    # rANS. A slot's rank is the number of intervals that start at it or before, less 1.
    start_bits: Out[U16] = field(U16, 256)
    ranks_before: Out[U8] = field(U8, 256)
    starts: Out[U16] = field(U16, 256)  # by rank
    frequencies: Out[U16] = field(U16, 256)


def _factor_codewords(slots: Span[U32], longest: int, tables: _Tables) -> None:
    """Lengths only rise, so a row has one length from 8 to 11, or is the one in which they leave 8, 9 or 10."""
    ranks, mask, codeword, rank, filled = stack(U8, 256), (1 << longest) - 1, 0, 0, 1
    while codeword <= mask:
        entry = slots[shift_right(reverse_bits(codeword), 64 - longest)]
        tables.bytes[rank], ranks[entry & 255] = entry, rank
        codeword, rank = codeword + (1 << longest >> (entry >> 20)), rank + 1
    for length in range(1 << _TAIL):
        tables.tail_lengths[length], tables.tail_ranks[length] = length, 0
    for head in range(1 << _HEAD):
        first, last = slots[head & mask], slots[(head | -1 << _HEAD) & mask]
        row = max((first >> 20) - _HEAD, 0) + _TAIL * (first >> 20 != last >> 20)
        tables.heads[head], tables.head_ranks[head] = where(row, row << _TAIL, first >> 20), ranks[first & 255]
        tables.tail_masks[head] = where(row, (1 << _TAIL) - 1, 0)
        for tail in range(0 if filled >> row & 1 else 1 << _TAIL):
            entry = slots[(head | tail << _HEAD) & mask]
            tables.tail_lengths[row << _TAIL | tail] = entry >> 20
            tables.tail_ranks[row << _TAIL | tail] = ranks[entry & 255] - ranks[first & 255]
        filled |= 1 << row


def _factor_slots(slots: Span[U32], precision: int, tables: _Tables) -> int:
    """Give the number of ranks."""
    rank, words = 0, 1 << precision >> 4
    for word in range(words):
        bits = mask_bits(load(U32x16, slots, 16 * word) & 0xFFF00 == 0)
        tables.start_bits[word], tables.ranks_before[word] = bits, rank - 1
        while bits:
            start, bits = 16 * word + trailing_zeros(bits), bits & (bits - 1)
            tables.bytes[rank], tables.starts[rank], tables.frequencies[rank] = slots[start], start, slots[start] >> 20
            rank += 1
    for word in range(words, 256):  # so that the bits above a slot need no mask
        tables.start_bits[word] = tables.start_bits[word - words]
        tables.ranks_before[word] = tables.ranks_before[word - words]
    return rank


def _bytes_at(kind: Lanes, table: Span[U8], indexes: Vector) -> Vector:
    """Only the low byte of each lane counts, in the indexes and in the result."""
    return reinterpret(permute(load(kind, table, 0), reinterpret(indexes, U8)), U16)


def _prefix_step(tables: _Tables, high: Vector, low: Vector) -> Step:
    """Each step waits for the last, so this takes the fewest operations in a row. A funnel shift needs no mask."""
    tail = _bytes_at(U8x128, tables.heads, low) | low >> _HEAD & _bytes_at(U8x128, tables.tail_masks, low)
    length, zero = _bytes_at(U8x128, tables.tail_lengths, tail), high >> 15
    short = funnel_shift(zero, funnel_shift(high, low, 15), length) == 0
    rank = _bytes_at(U8x128, tables.head_ranks, low) + _bytes_at(U8x128, tables.tail_ranks, tail)
    return (
        _bytes_at(U8x256, tables.bytes, rank),
        funnel_shift(zero, high, length),
        funnel_shift(high, low, length),
        short,
    )


def _rans_step(tables: _Tables, few: bool, precision: int, high: Vector, low: Vector) -> Step:
    """rans.decode_step, as a long multiplication."""
    started = popcount(permute(load(U16x256, tables.start_bits, 0), low >> 4) << (~low & 15))
    rank = _bytes_at(U8x256, tables.ranks_before, low >> 4) + started
    if few:
        some, start = _bytes_at(U8x128, tables.bytes, rank), permute(load(U16x128, tables.starts, 0), rank)
        frequency = permute(load(U16x128, tables.frequencies, 0), rank)
    else:
        some, start = _bytes_at(U8x256, tables.bytes, rank), permute(load(U16x256, tables.starts, 0), rank)
        frequency = permute(load(U16x256, tables.frequencies, 0), rank)
    quotient, offset = funnel_shift(high, low, precision), slot_of(low, precision) - start
    high, product = multiply_high(frequency, quotient) + frequency * (high >> precision), frequency * quotient
    low = product + offset
    return some, where(low < offset, high + 1, high), low, high | (product | low) & 0x8000 == 0


def _decode_lanes(
    coder: Interleaved, code: int, tables: _Tables, packed: Span[U8], at: int, data: Out[U8], row: int, lanes: int
) -> tuple[int, int]:
    """16 lanes fill half a vector. The other half takes no words, and the next row overwrites its bytes."""
    highs, lows, width = stack(U16, MOST_LANES), stack(U16, MOST_LANES), max(lanes, 32)
    for place in range(width):
        state = coder.states[(width - 1 - place) & (lanes - 1)]
        highs[place], lows[place] = state >> WORD_BITS, state
    high_states, low_states = stack(U16, MOST_LANES), stack(U16, MOST_LANES)
    for vector in unrolled(width >> 5):
        store(high_states, 32 * vector, load(U16x32, highs, 32 * vector))
        store(low_states, 32 * vector, load(U16x32, lows, 32 * vector))
    while row + width <= len(data) and at >= 2 * width:
        prefetch(packed, at - _AHEAD)
        for vector in unrolled(width >> 5):
            high, low = load(U16x32, high_states, 32 * vector), load(U16x32, low_states, 32 * vector)
            if code == _PREFIX:
                some, high, low, short = _prefix_step(tables, high, low)
            else:
                some, high, low, short = _rans_step(tables, code == _FEW, coder.precision, high, low)
            some = reinterpret(some, U8)
            store(data, row + width - 32 - 32 * vector, shuffle(some, some, _LOW_BYTES_REVERSED))
            words = reinterpret(load(U8x64, packed, at - 64), U16)
            short &= load(U16x32, _LANES, 0) < lanes
            store(high_states, 32 * vector, where(short, low, high))
            store(low_states, 32 * vector, expand(shuffle(words, words, _REVERSED), short, low))
            at -= 2 * count_ones(mask_bits(short))
        row += lanes
    for vector in unrolled(width >> 5):
        store(highs, 32 * vector, load(U16x32, high_states, 32 * vector))
        store(lows, 32 * vector, load(U16x32, low_states, 32 * vector))
    for lane in range(lanes):
        coder.states[lane] = highs[width - 1 - lane] << WORD_BITS | lows[width - 1 - lane]
    return at, row


@outlined
def decode_prefix_rows(coder: Interleaved, packed: Span[U8], at: int, data: Out[U8], row: int) -> tuple[int, int]:
    """As decoding._decode_vectors, to which it leaves deep codes and few lanes."""
    lanes, tables = len(coder.states), stack(_Tables, 1)[0]
    if coder.precision > _HEAD + _TAIL or lanes < 16:
        return at, row
    _factor_codewords(coder.table, coder.precision, tables)
    if lanes == 128:
        return _decode_lanes(coder, _PREFIX, tables, packed, at, data, row, 128)
    if lanes == 64:
        return _decode_lanes(coder, _PREFIX, tables, packed, at, data, row, 64)
    if lanes == 32:
        return _decode_lanes(coder, _PREFIX, tables, packed, at, data, row, 32)
    return _decode_lanes(coder, _PREFIX, tables, packed, at, data, row, 16)


@outlined
def decode_rans_rows(coder: Interleaved, packed: Span[U8], at: int, data: Out[U8], row: int) -> tuple[int, int]:
    """Likewise, for a slot table that holds every byte's interval. A step is so long that it takes 64 lanes to hide."""
    lanes, tables = len(coder.states), stack(_Tables, 1)[0]
    if coder.precision > _FINEST or lanes < 64:
        return at, row
    few = _factor_slots(coder.table, coder.precision, tables) <= 128
    if lanes == 128 and few:
        return _decode_lanes(coder, _FEW, tables, packed, at, data, row, 128)
    if lanes == 128:
        return _decode_lanes(coder, _MANY, tables, packed, at, data, row, 128)
    if few:
        return _decode_lanes(coder, _FEW, tables, packed, at, data, row, 64)
    return _decode_lanes(coder, _MANY, tables, packed, at, data, row, 64)
