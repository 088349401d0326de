"""Bytes to canonical Huffman codewords and back, at speed.

Each codeword's length is known only once it is decoded, so one stream makes the CPU wait on every lookup. A long
stretch of data is therefore cut into STREAMS streams that are decoded in step, and a lookup gives every
codeword that fits in the table's width.
"""

from typing import NamedTuple

from shannoncode.coders.bits import peek, put_bits, whole_bytes
from shannoncode.jit.kernel import outlined
from shannoncode.jit.scalars import I64, U8, U32, shift_right, swap_bytes, trailing_zeros, unrolled
from shannoncode.jit.spans import Out, Span, fill, read, stack, view, write

LONGEST = 15
FAST_WIDTH = 11  # five such codewords fit in the 56 bits that move at once
STREAMS = 6  # as many as x86's registers hold

# A cell of the decoding table: up to six symbols, then the bits that they take, then how many they are.
_SYMBOLS = (1 << 48) - 1
_BITS_BYTE, _COUNT_BYTE = 6, 7
_LOOKUPS = 5
_ROUND_OUTPUT = 6 * _LOOKUPS + 2  # the last cell is stored whole
_ROUND_INPUT = FAST_WIDTH * _LOOKUPS


class Code(NamedTuple):
    lengths: Out[U32]  # 0 for a byte that has no codeword
    codewords: Out[U32]
    ranked: Out[U8]  # the bytes by (length, byte), which is the order of their codewords


@outlined
def assign_codewords(code: Code) -> int:
    """Fill in the canonical code for code.lengths. Give the longest, or -1 unless the Kraft sum is exactly 1."""
    ranks, codewords = stack(I64, 16), stack(I64, 16)
    fill(ranks, 0)
    for byte in range(256):
        if code.lengths[byte]:
            ranks[code.lengths[byte]] += 1
    rank = codeword = longest = 0
    for length in range(1, LONGEST + 1):
        count = ranks[length]
        ranks[length], codewords[length] = rank, codeword
        rank, codeword = rank + count, (codeword + count) << 1
        if count:
            longest = length
    for byte in range(256):
        length = code.lengths[byte]
        if length:
            code.ranked[ranks[length]], code.codewords[byte] = byte, codewords[length]
            ranks[length] += 1
            codewords[length] += 1
    return longest if codeword == 2 << LONGEST else -1


def _encode_groups(data: Span[U8], code: Code, out: Out[U8], bits: int, position: int, group: int) -> tuple[int, int]:
    for at in range(0, len(data), group):
        joined = count = 0
        for index in unrolled(group):
            length = code.lengths[data[at + index]]
            joined, count = joined << (length & 63) | code.codewords[data[at + index]], count + length
        bits, position = put_bits(out, (bits, position), joined, count)
    return bits, position


@outlined
def encode_stream(data: Span[U8], code: Code, longest: int, out: Out[U8], at: int) -> int:
    """Write the codewords from out[at] on, and give where they end."""
    if longest <= FAST_WIDTH:
        whole = len(data) // 5 * 5
        bits, position = _encode_groups(data[:whole], code, out, 0, 8 * at, 5)
    else:
        whole = len(data) // 3 * 3
        bits, position = _encode_groups(data[:whole], code, out, 0, 8 * at, 3)
    return whole_bytes(_encode_groups(data[whole:], code, out, bits, position, 1)[1])


def _fill_table(code: Code, tables: Out[I64], width: int, deepest: int) -> None:
    """After its first codeword, a cell holds what a narrower table says of the bits that are left."""
    at, end = 1 << width, 2 << width
    for rank in range(256):
        byte = code.ranked[rank]
        left = width - code.lengths[byte]
        if left < 0:
            break
        first = byte | code.lengths[byte] << 8 * _BITS_BYTE | 1 << 8 * _COUNT_BYTE
        if left <= deepest:
            for index in range(1 << left):
                rest = tables[(1 << left) + index]
                tables[at + index] = first + rest + (rest & _SYMBOLS) * 255
        else:
            for index in range(1 << left):
                rest = tables[(1 << deepest) + (index >> (left - deepest))]
                tables[at + index] = first + rest + (rest & _SYMBOLS) * 255
        at += 1 << left
        if at == end:
            break
    fill(tables[at:end], 0)


@outlined
def decoding_table(code: Code, tables: Out[I64], width: int) -> Out[I64]:
    """The table for a complete code no longer than width. tables[2**w : 2**(w + 1)] holds the one of width w."""
    shortest = code.lengths[code.ranked[0]]
    deepest = min(width - shortest, 5 * shortest)  # at most five symbols follow the first
    for narrower in range(deepest + 1):
        _fill_table(code, tables, narrower, deepest)
    _fill_table(code, tables, width, deepest)
    return tables[1 << width : 2 << width]


def _look_up(table: Span[I64], width: int, bits: int, out: Out[U8], at: int) -> tuple[int, int]:
    cell, fields = shift_right(bits, 64 - width), view(table, U8)
    write(out, at, I64, table[cell])
    return bits << (fields[8 * cell + _BITS_BYTE] & 63), at + fields[8 * cell + _COUNT_BYTE]


@outlined
def _decode_rounds(
    packed: Span[U8], table: Span[I64], out: Out[U8], positions: Out[I64], ats: Out[I64], rounds: int
) -> None:
    bits, at = stack(I64, STREAMS), stack(I64, STREAMS)
    for stream in unrolled(STREAMS):
        at[stream] = ats[stream]
    for _ in range(rounds):
        for stream in unrolled(STREAMS):
            # A marker bit under the unread ones moves up as they are used, and so counts them.
            bits[stream] = (swap_bytes(read(packed, positions[stream] >> 3, I64)) | 1) << (positions[stream] & 7)
        for _ in unrolled(_LOOKUPS):
            for stream in unrolled(STREAMS):
                bits[stream], at[stream] = _look_up(table, FAST_WIDTH, bits[stream], out, at[stream])
        for stream in unrolled(STREAMS):
            positions[stream] = (positions[stream] & -8) + trailing_zeros(bits[stream])
    for stream in unrolled(STREAMS):
        ats[stream] = at[stream]


def decode_in_step(
    packed: Span[U8], table: Span[I64], out: Out[U8], positions: Out[I64], ats: Out[I64], ends: Span[I64]
) -> None:
    """Advance every stream, with a table of FAST_WIDTH, for as long as none can reach its end."""
    while True:
        rounds = len(out)
        for stream in range(STREAMS):
            unread = 8 * (len(packed) - 8) - positions[stream]
            rounds = min(rounds, (ends[stream] - ats[stream]) // _ROUND_OUTPUT, unread // _ROUND_INPUT)
        if rounds <= 0:
            return
        _decode_rounds(packed, table, out, positions, ats, rounds)


@outlined
def decode_stream(packed: Span[U8], position: int, code: Code, table: Span[I64], width: int, out: Out[U8]) -> int:
    """Fill out from one stream, and give the position after its last codeword."""
    at = 0
    while at + _ROUND_OUTPUT <= len(out):
        bits = peek(packed, position) | 1
        for _ in unrolled(3):
            bits, at = _look_up(table, width, bits, out, at)
        position += trailing_zeros(bits)
    for index in range(at, len(out)):
        out[index] = table[shift_right(peek(packed, position), 64 - width)]
        position += code.lengths[out[index]]
    return position
