"""The `huffman` method (Huffman, 1952): each byte gets a whole number of bits.

A block is coded in parts, each under the best code of at most 11 bits for its own counts. A new part starts
where the counts change by more than a new table costs. Under a supplied Q the block is one part, with no table.
"""

import operator
from typing import Any

from shannoncode.coders.bits import Writer, get_bits, get_number, put_bits, put_number, whole_bytes
from shannoncode.coders.interleaved.decoding import PREFIX, MostProbable, decode_rows
from shannoncode.coders.interleaved.encoding import encode_rows, fill_pairs
from shannoncode.coders.interleaved.states import MOST_LANES, Interleaved, get_states, put_states, start_states
from shannoncode.coders.prefix.canonical import TREE_CELLS, assign_codewords, choose_lengths, index_codewords
from shannoncode.coders.table_rows import get_row, put_row
from shannoncode.counting.code_length import add_counts, estimated_bits
from shannoncode.counting.histogram import Counters, clear, count_bytes, count_into
from shannoncode.errors import CorruptDataError
from shannoncode.methods.protocol import Account, Request, cross_entropy_bits
from shannoncode.models.static.frequencies import distinct
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.scalars import I32, I64, U8, U32
from shannoncode.runtime.spans import Out, Span, copy, fill, stack
from shannoncode.runtime.structs import Struct, field

LONGEST, LONGEST_UNDER_Q = 11, 15  # a smoothed Q has a codeword for every byte, and needs the depth
UNIT = 1 << 15  # a part's size is stored in these
PIECE = 4 * UNIT  # the encoder looks for a change this often
_FEW_BYTES = 32
_LARGEST_BLOCK = 16 << 20  # of the format. The encoder is safe only below 8 MiB, where counts fit choose_lengths


class _Part(Struct):
    counts: Out[U32] = field(U32, 256)
    lengths: Out[U32] = field(U32, 256)
    end: int = field(U32)


class _Encoding(Struct):
    part_count: int = field(U32)
    table_bytes: int = field(U32)
    tree: Out[I64] = field(I64, TREE_CELLS)
    parts: Out[_Part] = field(_Part, _LARGEST_BLOCK // PIECE)
    counters: Counters = field(Counters)


class _Decoding(Struct):
    keys: Out[U32] = field(U32, MOST_LANES)
    slots: Out[U32] = field(U32, 1 << LONGEST_UNDER_Q)
    tree: Out[I64] = field(I64, TREE_CELLS)


def _lanes(size: int) -> int:
    """A lane wastes under three bytes, so a small block has few."""
    return (
        128 if size >= 1 << 21 else 64 if size >= 1 << 17 else 32 if size >= 1 << 16 else 16 if size >= 1 << 14 else 1
    )


@outlined
def _bits_for(counts: Span[U32], exactly: bool, work: Out[I64]) -> int:
    """Under their own code. The entropy is quicker to find, and will do unless whole bits are coarse beside it."""
    if not exactly:
        return estimated_bits(counts, counts)
    lengths, bits = stack(U32, 256), 0
    choose_lengths(counts, LONGEST, lengths, work)
    for byte in range(256):
        bits += counts[byte] * lengths[byte]
    return bits


def _worth_joining(part: Span[U32], piece: Span[U32], work: Out[I64]) -> bool:
    """Whether one code for both costs less than 0.1% more than two codes and the second's table."""
    both, few = stack(U32, 256), distinct(piece) <= _FEW_BYTES
    copy(both, part)
    add_counts(both, piece)
    alone = _bits_for(piece, few, work)
    return _bits_for(both, few, work) - _bits_for(part, few, work) - alone < 3 * distinct(piece) + (alone >> 10)


def _count_parts(block: Span[U8], work: _Encoding) -> None:
    count, piece = 0, stack(U32, 256)
    clear(work.counters, len(block))
    for start in range(0, len(block), PIECE):
        fill(piece, 0)
        count_into(block[start : start + PIECE], piece, work.counters)
        if count == 0 or not _worth_joining(work.parts[count - 1].counts, piece, work.tree):
            fill(work.parts[count].counts, 0)
            count += 1
        part = work.parts[count - 1]
        add_counts(part.counts, piece)
        part.end = min(start + PIECE, len(block))
    work.part_count = count


def _put_lengths(out: Out[U8], writer: Writer, counts: Span[U32], lengths: Span[U32]) -> Writer:
    """Most codewords are long, so what is stored is how far each falls short of the longest."""
    row, longest = stack(U32, 256), 0
    for byte in range(256):
        longest = max(longest, lengths[byte])
    for byte in range(256):
        row[byte] = longest + 1 - lengths[byte] if counts[byte] else 0
    return put_row(out, put_bits(out, writer, longest, 4), row)


@outlined
def _encode_parts(block: Span[U8], work: _Encoding, out: Out[U8]) -> int:
    states, entries = stack(I32, MOST_LANES)[: _lanes(len(block))], stack(U32, 256)
    start_states(states)
    at, coded = work.table_bytes, False
    for index in range(work.part_count - 1, -1, -1):
        data = block[work.parts[index - 1].end if index else 0 : work.parts[index].end]
        longest = assign_codewords(work.parts[index].lengths, entries)
        if longest:
            pairs = fill_pairs(entries, longest, len(data), work.counters.pairs)
            at, coded = encode_rows(Interleaved(states, 0, entries, pairs), 0, True, data, 0, out, at), True
    return put_states(out, at, states) if coded else work.table_bytes


@kernel
def _encode(block: Span[U8], out: Out[U8], work: _Encoding) -> int:
    writer, start = (0, 0), 0
    _count_parts(block, work)
    for index in range(work.part_count):
        part = work.parts[index]
        choose_lengths(part.counts, LONGEST, part.lengths, work.tree)
        writer = put_number(out, writer, (part.end - start) // UNIT if part.end < len(block) else 0, 0)
        writer, start = _put_lengths(out, writer, part.counts, part.lengths), part.end
    work.table_bytes = whole_bytes(writer[1])
    return _encode_parts(block, work, out)


@outlined
def _decode_part(
    states: Out[I32], lengths: Span[U32], packed: Span[U8], first: int, at: int, part: Out[U8], work: _Decoding
) -> int:
    """Give where the rest of the stream ends, or -1 if the lengths are not those of a complete code."""
    coder = Interleaved(states, index_codewords(lengths, work.slots), work.slots, work.slots)
    if coder.precision == 0 or at < 0:
        return -1
    return decode_rows(coder, PREFIX, MostProbable(0, 0, 0), packed, first, at, part, work.keys)


@kernel
def _decode(packed: Span[U8], out: Out[U8], work: _Decoding) -> bool:
    states, lengths = stack(I32, MOST_LANES)[: _lanes(len(out))], stack(U32, 256)
    at, start, position, coded = get_states(packed, states), 0, 0, False
    while start < len(out):
        units, position = get_number(packed, position, 0)
        longest, position = get_bits(packed, position, 4)
        position = get_row(packed, position, lengths, max(longest, 1))
        if position < 0:
            return False
        part, lone = out[start : start + units * UNIT if units else len(out)], 0
        for byte in range(256):
            if lengths[byte]:
                lengths[byte], lone = longest + 1 - lengths[byte], byte
        if longest:
            at, coded = _decode_part(states, lengths, packed, whole_bytes(position), at, part, work), True
        else:
            fill(part, lone)
        start += len(part)
    return (at if coded else len(packed)) == whole_bytes(position)


def _lengths_under(weights: Span[U32], lengths: Out[U32], work: Out[I64]) -> None:
    for byte in range(256):
        lengths[byte] = (weights[byte] + 255) >> 8
    choose_lengths(lengths, LONGEST_UNDER_Q, lengths, work)


@kernel
def _encode_under(weights: Span[U32], block: Span[U8], out: Out[U8], work: _Encoding) -> int:
    work.part_count, work.table_bytes, work.parts[0].end = 1, 0, len(block)
    _lengths_under(weights, work.parts[0].lengths, work.tree)
    return _encode_parts(block, work, out)


@kernel
def _decode_under(weights: Span[U32], packed: Span[U8], out: Out[U8], work: _Decoding) -> bool:
    states, lengths = stack(I32, MOST_LANES)[: _lanes(len(out))], stack(U32, 256)
    if distinct(weights) == 1:
        for byte in range(256):
            fill(out[: len(out) if weights[byte] else 0], byte)
        return len(packed) == 0
    _lengths_under(weights, lengths, work.tree)
    return _decode_part(states, lengths, packed, 0, get_states(packed, states), out, work) == 0


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    model, held = request.model, request.work.take(_Encoding.nbytes)
    size = _encode_under(model.weights, block, out, held) if model else _encode(block, out, held)
    if size < 0 or not request.itemised:
        return None if size < 0 else Account(size)
    work: Any = _Encoding(held)
    parts = work.parts[: work.part_count]
    counts = [count_bytes(block)] if model else [part.counts for part in parts]
    ideal = model.bits(block) if model else cross_entropy_bits(counts, counts)
    bits = sum(sum(map(operator.mul, row, part.lengths)) for row, part in zip(counts, parts, strict=True))
    return Account(size, work.table_bytes, 0, ideal, bits)


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    model, held = request.model, request.work.take(_Decoding.nbytes)
    if not (_decode_under(model.weights, packed, out, held) if model else _decode(packed, out, held)):
        raise CorruptDataError("its Huffman code is not valid")


def memory(size: int) -> int:
    return _Encoding.nbytes
