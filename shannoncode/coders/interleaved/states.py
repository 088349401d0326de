"""Interleaved rANS: up to 128 states that share one stream of 16-bit words, and so fill a CPU's vectors.

Byte i of the data goes to lane i % lanes. A prefix code uses the same states, and shifts its codeword in with the first
bit lowest. A state stays in [2**15, 2**31): before it would outgrow that, renormalising moves its low word to
the stream. The encoder runs from the last row of bytes to the first, and the decoder undoes it word for word,
so it reads the stream from the end.

At order 0 the data is the block. With contexts it is the block transposed (lanes.py), after two rows that hold
the bytes before each lane's segment, so that a byte's context is always in the rows above it.
"""

from typing import NamedTuple

from shannoncode.coders.bits import SLACK, get_bits, put_bits, whole_bytes
from shannoncode.runtime.lanes import I32x16
from shannoncode.runtime.scalars import I32, U8, U32, bit_length
from shannoncode.runtime.spans import Out, Span, fill, stack, view
from shannoncode.runtime.vectors import Vector, load, lookup

LOWEST, STATE_BITS, WORD_BITS = 1 << 15, 31, 16
MOST_LANES, MOST_CONTEXT_LANES = 128, 64
HALF = 16  # a CDF interval is frequency << HALF | start
_LENGTH_BITS = 5
_STATE_ROOM = 5 * MOST_LANES


class Interleaved(NamedTuple):
    states: Out[I32]  # one for each lane
    precision: int  # the low bits of a state that name a byte
    # The encoder's table has `frequency << 16 | start` for each byte, or `length << 16 | codeword`.
    # The decoder's has `frequency << 20 | offset in the interval << 8 | byte` for each slot, or `length << 20 | byte`.
    table: Span[U32]
    row_for: Span[U32]  # by context, at order 2; or for a prefix code's encoder, what fill_pairs gave


def choose_lanes(size: int, bits: int, order: int) -> int:
    """A lane wastes under three bytes: about 0.5% of a small payload, and ever less of a large one."""
    payload = bits >> 3
    if payload >= 256 << 10 and order == 0:
        return MOST_LANES
    if payload >= 48 << 10 or size > 1 << 20:
        return MOST_CONTEXT_LANES
    if payload >= 16 << 10 or size >= 1 << 18:
        return 32
    return 16 if payload >= 8 << 10 or size >= 1 << 15 else 2 if payload >= 1 << 10 else 1


def row_above(coder: Interleaved, order: int, data: Span[U8], at: int) -> int:
    """The row of the table for data[at]."""
    lanes = len(coder.states)
    if order == 2:
        return coder.row_for[data[at - lanes] << 8 | data[at - 2 * lanes]]
    return data[at - lanes] if order else 0


def rows_below(coder: Interleaved, order: int, previous: Vector, data: Span[U8], at: int) -> Vector:
    """Likewise for the 16 bytes below `previous`, which are those at data[at]."""
    if order == 1:
        return previous
    return lookup(view(coder.row_for, I32), previous << 8 | load(I32x16, data, at - len(coder.states)))


def start_states(states: Out[I32]) -> None:
    """A lone state starts below its range and wastes nothing: its decoder can tell when the stream is used up."""
    fill(states, LOWEST if len(states) > 1 else 0)


def put_states(out: Out[U8], at: int, states: Span[I32]) -> int:
    """End the stream with the states: each as its length in bits, then its bits after the first.

    The decoder starts there, so their bytes are in reverse order. Give the end, or -1 if they do not fit.
    """
    room, writer = stack(U8, _STATE_ROOM), (0, 0)
    for lane in range(len(states)):
        length = bit_length(states[lane] & 0x7FFFFFFF)
        rest = max(length - 1, 0)
        writer = put_bits(room, writer, length << rest | states[lane] & ((1 << rest) - 1), _LENGTH_BITS + rest)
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
        length, position = get_bits(room, position, _LENGTH_BITS)
        states[lane] = length
        if length > 1:
            rest, position = get_bits(room, position, length - 1)
            states[lane] = 1 << (length - 1) | rest
    return len(packed) - whole_bytes(position)
