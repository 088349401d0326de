"""Numbers of given widths, through the same states as the symbols: n raw bits are a symbol of probability 2**-n.

So a vector of them needs no gather from a bit stream. A state holds 15 bits at least, so wider numbers take
several passes, the lowest bits first.
"""

from shannoncode.coders.interleaved.states import LOWEST, WORD_BITS
from shannoncode.coders.rans import State
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x16
from shannoncode.runtime.scalars import I32, U8, U16, where
from shannoncode.runtime.spans import Out, Span, read, write
from shannoncode.runtime.vectors import load, load_selected, store, store_selected

PASS_BITS = 15


def _width(width: State, shift: int) -> State:
    return min(max(width - shift, 0), PASS_BITS)


@outlined
def encode_bits(states: Out[I32], widths: Span[U8], values: Span[I32], shift: int, out: Out[U8], at: int) -> int:
    """One pass: the bits of each value from `shift` up, within its width. Give the end, or len(out) if it is full."""
    lanes = len(states)
    for row in range((len(widths) - 1) & -lanes, -1, -lanes):
        if at + 2 * lanes + 32 > len(out):
            return len(out)
        used = min(lanes, len(widths) - row)
        for lane in range(0, used & -16, 16):
            bits, state = _width(load(I32x16, widths, row + lane), shift), load(I32x16, states, lane)
            headroom = (0x7FFFFFFF >> bits) - state
            at += store_selected(out, at, state, headroom)
            state = where(headroom < 0, state >> WORD_BITS, state)
            store(states, lane, state << bits | load(I32x16, values, row + lane) >> shift & (1 << bits) - 1)
        for lane in range(used & -16, used):
            width = _width(widths[row + lane], shift)
            full = states[lane] > 0x7FFFFFFF >> width
            write(out, at, U16, states[lane])
            at += 2 * full
            states[lane] = states[lane] >> WORD_BITS * full << width | values[row + lane] >> shift & (1 << width) - 1
    return at


@outlined
def decode_bits(
    states: Out[I32], widths: Span[U8], values: Out[I32], shift: int, packed: Span[U8], first: int, at: int
) -> int:
    """The inverse, which adds the bits to the values unless shift is 0. The stream is packed[first:at]."""
    lanes, kept = len(states), (1 << shift) - 1
    for row in range(0, len(widths), lanes):
        used = min(lanes, len(widths) - row)
        vectors = used & -16 if first + 2 * lanes <= at <= len(packed) - 32 else 0
        for lane in range(used - 1, vectors - 1, -1):
            width, state = _width(widths[row + lane], shift), states[lane]
            values[row + lane] = values[row + lane] & kept | (state & (1 << width) - 1) << shift
            low = (state >> width < LOWEST) & (at - 2 >= first)
            word = read(packed, at - 2, U16) if at >= 2 else 0
            states[lane], at = where(low, state >> width << WORD_BITS | word, state >> width), at - 2 * low
        for lane in range(vectors - 16, -1, -16):
            bits, some = _width(load(I32x16, widths, row + lane), shift), load(I32x16, states, lane)
            store(values, row + lane, load(I32x16, values, row + lane) & kept | (some & (1 << bits) - 1) << shift)
            some >>= bits
            words, at = load_selected(packed, at, some - LOWEST)
            store(states, lane, where(some < LOWEST, some << WORD_BITS, some) | words)
    return at
