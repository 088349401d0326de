"""The range coder and rANS, each as one stream, for any model: CDF intervals in and bytes out, and back again.

A model may be so sure that a million symbols cost a bit, so neither coder may lose a fixed amount on each.
"""

from typing import NamedTuple

from shannoncode.coders.range_coder import (
    Coder,
    finish_encoding,
    narrow,
    shift_in,
    shift_out,
    start_decoding,
    start_encoding,
)
from shannoncode.coders.rans import decode_step, encode_step, slot_of
from shannoncode.models.intervals import ESTIMATE_BITS, PRECISION, WHOLE, unpack_interval
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I64, U8, bit_length, divide, leading_zeros, rarely, shift_right
from shannoncode.runtime.spans import Out, Span, read, write
from shannoncode.runtime.structs import Struct, field

LEAD = 8  # a decoder may read this many bytes before its payload
SLACK = 32  # and an encoder may write this many after it

# The rANS state stays below 2**63, and at or above 2**55 once it has got there. It starts at 0, so a
# short message does not pay for bits that it never used.
_STATE_BITS = 63
_JUST_OVER_A_QUANTILE = (1 + 2.0**-50) / WHOLE


class State(Struct):
    """A coder between calls. An encoder starts as zeros."""

    value: int = field(I64)  # the range coder's low, or the rANS state
    bound: int = field(I64)  # the range coder's width, or where the rANS payload starts
    position: int = field(I64)
    rans: int = field(I64)  # whether a decoder is of rANS
    turn: int = field(I64)  # in the first of interleaved streams, how many symbols they have given


class Reader(NamedTuple):
    packed: Span[U8]
    rans: bool
    coder: Coder  # value, bound and position
    estimate: int  # of the next quantile's leading bits


def coder_of(state: State) -> Coder:
    return state.value, state.bound, state.position


def overran(packed: Span[U8], decoder: State) -> bool:
    """The range decoder reads ahead, but by no more than 8 bytes past the end of a sound payload."""
    return decoder.position > len(packed) + 8


def save(state: State, coder: Coder) -> None:
    state.value, state.bound, state.position = coder


def _scaled(width: int, quantile: int) -> int:
    """width · quantile / 2**31, rounded down."""
    return (width >> PRECISION) * quantile + ((width & (WHOLE - 1)) * quantile >> PRECISION)


def _narrow_exactly(low: int, width: int, start: int, frequency: int) -> tuple[int, int]:
    """narrow() leaves the remainder of width / 2**31 unused, up to 2**-16 of it. Divide that too."""
    remainder = width & (WHOLE - 1)
    below, through = remainder * start >> PRECISION, remainder * (start + frequency) >> PRECISION
    low, width = narrow(low, width, start, frequency, PRECISION)
    return low + below, width + through - below


@kernel
def write_range(intervals: Span[I64], encoder: State, out: Out[U8], last: bool) -> int:
    """The payload starts at out[1]. After the last intervals, the result is its end."""
    low, width, position = coder_of(encoder) if encoder.bound else start_encoding(out, 1)
    for at in range(len(intervals)):
        start, frequency = unpack_interval(intervals[at])
        low, width = _narrow_exactly(low, width, start, frequency)
        low, width, position = shift_out(out, low, width, position)
    save(encoder, (low, width, position))
    return finish_encoding(out, (low, width, position)) if last else position


def push(out: Out[U8], coder: Coder, start: int, frequency: int, precision: int, waiting: bool) -> Coder:
    """Encode an interval in rANS, after emitting the bytes that would not fit.

    waiting: the CPU has little else to do while it divides, so it works out the quotient's length meanwhile.
    """
    state, bound, position = coder
    quotient, spare, unused = divide(state, frequency), leading_zeros(state | 1), leading_zeros(frequency)
    bits = unused - spare + ((state | 1) << spare >= frequency << unused) if waiting else 0
    excess = max(bits - (_STATE_BITS - precision), 0) if waiting else bit_length(quotient >> (_STATE_BITS - precision))
    emitted = (excess + 7) & 56
    write(out, position, I64, state)
    state = encode_step(state >> emitted, quotient >> emitted, start, frequency, precision)
    return state, bound, position + (emitted >> 3)


def finish_rans(out: Out[U8], state: int, position: int) -> int:
    write(out, position, I64, state)
    return position + ((bit_length(state) + 7) >> 3)


@kernel
def write_rans(intervals: Span[I64], encoder: State, out: Out[U8], last: bool) -> int:
    """Likewise, from the last interval to the first. The payload is what renormalising emitted, then the state."""
    state, position = encoder.value, max(encoder.position, 1)
    for at in range(len(intervals) - 1, -1, -1):
        start, frequency = unpack_interval(intervals[at])
        state, _, position = push(out, (state, 0, position), start, frequency, PRECISION, True)
    save(encoder, (state, 0, position))
    return finish_rans(out, state, position) if last else position


def _renormalise(packed: Span[U8], state: int, first: int, position: int) -> Coder:
    """Take back the bytes that fit in the rANS state."""
    bits = (leading_zeros(state) - 1) & 56
    if rarely(position - first < 8):
        bits = min(bits, (position - first) << 3)
    fresh = shift_right(shift_right(read(packed, position - 8, I64), 1), 63 - bits)
    return state << bits | fresh, first, position - (bits >> 3)


def pop(packed: Span[U8], coder: Coder, start: int, frequency: int, precision: int) -> Coder:
    """The inverse of push."""
    state = decode_step(coder[0], slot_of(coder[0], precision) - start, frequency, precision)
    return _renormalise(packed, state, coder[1], coder[2])


@kernel
def start_reading(packed: Span[U8], rans: bool, first: int, decoder: State) -> int:
    """Whether the payload, from packed[first] on, starts as one can. first >= LEAD."""
    decoder.rans = rans
    if rans:
        state, _, position = _renormalise(packed, 0, first, len(packed))
        save(decoder, _renormalise(packed, state, first, position))
        return True
    save(decoder, start_decoding(packed, first))
    return decoder.value + decoder.bound > 0


def peek(reader: Reader) -> int:
    """The next quantile."""
    value, width, _ = reader.coder
    if reader.rans:
        return int(slot_of(value, PRECISION))
    # The exact quotient needs 86 bits. In doubles it comes out right or, very rarely, one too low.
    quantile = int(-value / (width * _JUST_OVER_A_QUANTILE))
    while rarely(_scaled(width, quantile + 1) <= -value):
        quantile += 1
    return quantile


def take(reader: Reader, start: int, frequency: int) -> Reader:
    """Step past the CDF interval that holds the next quantile."""
    packed, (value, bound, position) = reader.packed, reader.coder
    if reader.rans:
        state, bound, position = pop(packed, reader.coder, start, frequency, PRECISION)
        estimate = slot_of(state, PRECISION) >> (PRECISION - ESTIMATE_BITS)
        return Reader(packed, reader.rans, (state, bound, position), estimate)
    low, width = _narrow_exactly(value, bound, start, frequency)
    estimate = divide(-low, (width >> ESTIMATE_BITS) + 1)  # renormalising hardly changes it, so it need not wait
    return Reader(packed, reader.rans, shift_in(packed, low, width, position), estimate)
