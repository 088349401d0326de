"""Sequences as five streams of bytes, each of which suits an order-0 model.

A token holds both lengths of a sequence. A length that is too great for it goes on in a stream of its own.
An offset is a symbol and raw bits. The symbol says that the offset is that of one of the last few sequences;
or else it holds the offset's magnitude and its low three bits, which are far from random in binary data.
"""

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import LANE_NUMBERS, I32x16, U8x32, U8x64
from shannoncode.runtime.scalars import I32, I64, U8, U32, rarely, shift_right, trailing_zeros, unrolled, where
from shannoncode.runtime.spans import Out, Span, copy, fill, read, write
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    at_most,
    bit_lengths,
    largest,
    load,
    mask_bits,
    splat,
    store,
    total,
)

SHORTEST_MATCH, WORTH_A_MATCH = 2, 4  # that a token can hold, and that pays for one
RECENT = 8  # offsets that can be repeated
RUN_BITS = 3
LONG_RUN, LONG_MATCH = (1 << RUN_BITS) - 1, 255 >> RUN_BITS  # in a token: the length goes on
ESCAPE = 255  # in a stream of lengths: three bytes follow
MOST_SEQUENCES, MOST_LITERALS = 1 << 15, 1 << 17  # in a part
WIDEST = 21  # of an offset's raw bits, in a block of 16 MiB
_SLACK = 64  # for whole vectors

LITERALS, TOKENS, OFFSETS, RUN_LENGTHS, MATCH_LENGTHS, STREAMS = range(6)


class Match(Struct):
    start: int = field(I32)
    end: int = field(I32)
    offset: int = field(I32)
    unused: int = field(I32)  # so that an index is a shift


class Sequences(Struct):
    """One part of a block. Damaged tokens can ask for more lengths than there are, so there is room for the most."""

    at: int = field(I64)  # in the data, where they end
    delta: int = field(I64)  # whether the literals are delta literals
    sizes: Out[I64] = field(I64, STREAMS)
    tokens: Out[U8] = field(U8, MOST_SEQUENCES + _SLACK)
    symbols: Out[U8] = field(U8, MOST_SEQUENCES + _SLACK)  # of the offsets
    widths: Out[U8] = field(U8, MOST_SEQUENCES + _SLACK)  # of their raw bits
    offsets: Out[I32] = field(I32, RECENT + MOST_SEQUENCES + _SLACK)  # after the last few of the part before
    run_lengths: Out[U8] = field(U8, 4 * MOST_SEQUENCES + _SLACK)
    match_lengths: Out[U8] = field(U8, 4 * MOST_SEQUENCES + _SLACK)
    literals: Out[U8] = field(U8, MOST_LITERALS + _SLACK)
    runs: Out[I32] = field(I32, MOST_SEQUENCES + _SLACK)
    starts: Out[I32] = field(I32, MOST_SEQUENCES)  # the encoder's alone: where each run lies in the data
    lengths: Out[I32] = field(I32, MOST_SEQUENCES + _SLACK)  # less SHORTEST_MATCH


def stream_of(part: Sequences, kind: int) -> Out[U8]:
    return (part.literals, part.tokens, part.symbols, part.run_lengths, part.match_lengths)[kind][: part.sizes[kind]]


def start_block(part: Sequences) -> None:
    part.at = 0
    for back in range(RECENT):
        part.offsets[RECENT - 1 - back] = 1 + back
    fill(part.sizes, 0)


def next_part(part: Sequences) -> None:
    copy(part.offsets[:RECENT], part.offsets[part.sizes[TOKENS] :])
    fill(part.sizes, 0)


@outlined
def add_matches(part: Sequences, data: Span[U8], matches: Span[Match]) -> None:
    """A sequence for each match, less what the part already covers."""
    at, count, literals = part.at, part.sizes[TOKENS], part.sizes[LITERALS]
    for index in range(len(matches)):
        match = matches[index]
        run, end = max(match.start - at, 0), match.end
        length = end - at - run - SHORTEST_MATCH
        if rarely(length < WORTH_A_MATCH - SHORTEST_MATCH):
            continue
        part.starts[count], part.runs[count], part.lengths[count] = at, run, length
        part.offsets[RECENT + count] = match.offset
        store(part.literals, literals, load(U8x32, data, at))
        if rarely(run > 32):
            copy(part.literals[literals:], data[at : at + run])
        at, count, literals = end, count + 1, literals + run
    part.at, part.sizes[TOKENS], part.sizes[OFFSETS], part.sizes[LITERALS] = at, count, count, literals


def add_literals(part: Sequences, data: Span[U8], stop: int) -> None:
    """End the part with the bytes up to stop."""
    rest = data[part.at : stop]
    copy(part.literals[part.sizes[LITERALS] :], rest)
    part.sizes[LITERALS] += len(rest)
    part.at += len(rest)


def split_offsets(part: Sequences, raw: Out[I32]) -> None:
    """Into symbols, and numbers whose low bits are the raw ones."""
    for at in range(0, part.sizes[OFFSETS], 16):
        offsets = load(I32x16, part.offsets, at + RECENT)
        high = (offsets + 7) >> 3
        symbols = bit_lengths(high) << 3 | (offsets + 7) & 7
        for earlier in unrolled(RECENT):
            symbols = where(load(I32x16, part.offsets, at + earlier) == offsets, RECENT - 1 - earlier, symbols)
        store(part.symbols, at, symbols)
        store(raw, at, high)


@outlined
def find_widths(symbols: Span[U8], count: int, widths: Out[U8]) -> tuple[int, int]:
    """How many raw bits follow each symbol, all of them, and the most. symbols goes on for 16 bytes after count."""
    bits, most = splat(I32x16, 0), splat(I32x16, 0)
    for at in range(0, count, 16):
        some = where(load(I32x16, LANE_NUMBERS, 0) < count - at, max((load(I32x16, symbols, at) >> 3) - 1, 0), 0)
        store(widths, at, some)
        bits, most = bits + some, max(most, some)
    return total(bits), largest(most)


def join_offsets(part: Sequences) -> None:
    """The inverse of split_offsets, in place: part.offsets holds the raw bits."""
    count, offsets = part.sizes[OFFSETS], part.offsets
    for at in range(0, count, 16):
        high = 1 << load(I32x16, part.widths, at) | load(I32x16, offsets, at + RECENT)
        store(offsets, at + RECENT, (high << 3 | load(I32x16, part.symbols, at) & 7) - 7)
    for at in range(0, count, 64):
        repeats = _first(mask_bits(load(U8x64, part.symbols, at) < RECENT), count - at)
        while repeats:
            index, repeats = at + trailing_zeros(repeats), repeats & (repeats - 1)
            offsets[RECENT + index] = offsets[RECENT - 1 + index - part.symbols[index]]


def _first(mask: int, count: int) -> int:
    return mask & shift_right(-1, 64 - min(count, 64))


def _going_on(tokens: Span[U8], at: int, count: int, shift: int, long: int) -> int:
    """A bit for each of the next 64 tokens whose field is too small for its length."""
    return _first(mask_bits(load(U8x64, tokens, at) & long << shift == long << shift), count - at)


def _put_excess(tokens: Span[U8], count: int, shift: int, long: int, lengths: Span[I32], stream: Out[U8]) -> int:
    size = 0
    for at in range(0, count, 64):
        going_on = _going_on(tokens, at, count, shift, long)
        while going_on:
            excess, going_on = lengths[at + trailing_zeros(going_on)] - long, going_on & (going_on - 1)
            write(stream, size, U32, where(excess < ESCAPE, excess, excess << 8 | ESCAPE))
            size += where(excess < ESCAPE, 1, 4)
    return size


@outlined
def split_lengths(part: Sequences) -> None:
    """Into tokens, and what goes on in the two streams."""
    count, sizes = part.sizes[TOKENS], part.sizes
    for at in range(0, count, 16):
        runs, lengths = load(I32x16, part.runs, at), load(I32x16, part.lengths, at)
        store(part.tokens, at, at_most(lengths, LONG_MATCH) << RUN_BITS | at_most(runs, LONG_RUN))
    sizes[RUN_LENGTHS] = _put_excess(part.tokens, count, 0, LONG_RUN, part.runs, part.run_lengths)
    sizes[MATCH_LENGTHS] = _put_excess(part.tokens, count, RUN_BITS, LONG_MATCH, part.lengths, part.match_lengths)


def join_lengths(
    tokens: Span[U8], count: int, shift: int, long: int, stream: Span[U8], out: Out[I32]
) -> tuple[int, int]:
    """One field of each token, with what goes on in its stream. Give their sum, and the bytes of stream used."""
    sums, more, used = splat(I32x16, 0), 0, 0
    for at in range(0, count, 16):
        fields = load(I32x16, tokens, at) >> shift & long
        store(out, at, fields)
        sums += where(load(I32x16, LANE_NUMBERS, 0) < count - at, fields, 0)
    for at in range(0, count, 64):
        going_on = _going_on(tokens, at, count, shift, long)
        while going_on:
            excess, used = stream[used], used + 1
            if rarely(excess == ESCAPE):
                excess, used = read(stream, used, U32) & 0xFFFFFF, used + 3
            out[at + trailing_zeros(going_on)] = long + excess
            more, going_on = more + excess, going_on & (going_on - 1)
    return total(sums) + more, used
