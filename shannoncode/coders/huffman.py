"""The `huffman` method: each byte gets a whole number of bits.

A block is coded in parts, each under the best code of at most 11 bits for its own counts. A new part starts
where the counts change by more than a new table costs. Under a supplied Q the block is one part, with no table.
"""

from typing import TYPE_CHECKING

from shannoncode.coders.account import Account, ideal_bits
from shannoncode.coders.bits import SLACK, get_bits, get_number, put_bits, put_number, whole_bytes
from shannoncode.coders.code_lengths import merge_lightest, package_merge, parents_to_depths
from shannoncode.coders.huffman_streams import (
    FAST_WIDTH,
    LONGEST,
    STREAMS,
    Code,
    assign_codewords,
    decode_in_step,
    decode_stream,
    decoding_table,
    encode_stream,
)
from shannoncode.coders.rows import get_row, put_row
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import kernel, outlined
from shannoncode.jit.memory import scratch
from shannoncode.jit.scalars import I64, U8, U32, count_ones
from shannoncode.jit.spans import Out, Span, copy, fill, stack
from shannoncode.jit.vectors import Lanes, load, mask_bits
from shannoncode.models.frequencies import distinct, estimated_bits, row_of
from shannoncode.sources.histogram import count_bytes, count_into, tallies

if TYPE_CHECKING:
    from shannoncode.models.trained import ByteModel

I64x16 = Lanes(I64, 16)

UNIT = 1 << 15  # a part's size is stored in these
PIECE = 4 * UNIT  # the encoder looks for a change this often
WORTH_STREAMS = 1 << 13
SIZE_BITS = 24  # of a stream's size
_WORK_BYTES = 8 * 2 << LONGEST


@outlined
def _choose_lengths(weights: Span[U32], limit: int, lengths: Out[U32], work: Out[I64]) -> None:
    """The lengths of the best code within the limit. A lone byte gets length 0, as absent ones do."""
    keys, ranked, nodes, depths = work[:272], work[272:528], work[528:1040], work[1040:1552]
    fill(lengths, 0)
    leaves = 0
    for byte in range(256):
        keys[leaves] = weights[byte] << 8 | byte
        leaves += weights[byte] > 0
    if leaves < 2:
        return
    fill(keys[leaves : leaves + 16], 1 << 62)
    for leaf in range(leaves):  # sort without a branch to guess: a key's rank is the number of keys below it
        rank = 0
        for at in range(0, leaves, 16):
            rank += count_ones(mask_bits(load(I64x16, keys, at) < keys[leaf]))
        ranked[rank], nodes[rank] = keys[leaf] & 255, keys[leaf] >> 8
    parents_to_depths(depths, merge_lightest(nodes, depths, leaves, 2))
    if depths[0] > limit:
        package_merge(nodes, depths, leaves, limit, work[1552:])
    for leaf in range(leaves):
        lengths[ranked[leaf]] = depths[leaf]


def _stream_end(size: int, longest: int, stream: int) -> int:
    """Where in a part the data of a stream ends."""
    return size * (stream + 1) // STREAMS if size >= WORTH_STREAMS and longest <= FAST_WIDTH else size


@outlined
def _encode_streams(part: Span[U8], code: Code, longest: int, out: Out[U8], at: int) -> tuple[int, int]:
    """Write each stream after its size, which the last needs not. Give the end, and the bytes that sizes took."""
    start = stream = 0
    while _stream_end(len(part), longest, stream) < len(part):
        end = _stream_end(len(part), longest, stream)
        after = encode_stream(part[start:end], code, longest, out, at + SIZE_BITS // 8)
        if after > len(out) - SLACK:
            return after, 0
        for index in range(SIZE_BITS // 8):
            out[at + index] = (after - at - SIZE_BITS // 8) >> (SIZE_BITS - 8 - 8 * index)
        at, start, stream = after, end, stream + 1
    return encode_stream(part[start:], code, longest, out, at), stream * SIZE_BITS // 8


@outlined
def _decode_streams(packed: Span[U8], at: int, code: Code, longest: int, out: Out[U8], work: Out[I64]) -> int:
    """The inverse of _encode_streams."""
    positions, starts, ends = stack(I64, STREAMS), stack(I64, STREAMS), stack(I64, STREAMS)
    streams = 1 if _stream_end(len(out), longest, 0) == len(out) else STREAMS
    for stream in range(streams):
        size, positions[stream] = get_bits(packed, 8 * at, SIZE_BITS) if stream < streams - 1 else (0, 8 * at)
        starts[stream], ends[stream] = ends[stream - 1] if stream else 0, _stream_end(len(out), longest, stream)
        at = (positions[stream] >> 3) + size
    width = FAST_WIDTH if streams > 1 else longest
    table = decoding_table(code, work, width)
    if streams > 1:
        decode_in_step(packed, table, out, positions, starts, ends)
    for stream in range(streams):
        at = whole_bytes(
            decode_stream(packed, positions[stream], code, table, width, out[starts[stream] : ends[stream]])
        )
    return at


def _put_lengths(out: Out[U8], at: int, units: int, counts: Span[U32], lengths: Span[U32], longest: int) -> int:
    row = stack(U32, 256)
    for byte in range(256):
        row[byte] = longest + 1 - lengths[byte] if counts[byte] else 0
    writer = put_bits(out, put_number(out, (0, 8 * at), units, 0), longest, 4)
    return whole_bytes(put_row(out, writer, row)[1])


def _worth_joining(part: Span[U32], piece: Span[U32]) -> bool:
    """Whether one code for both costs less than 0.05% more than two codes and the second's table."""
    both = stack(U32, 256)
    for byte in range(256):
        both[byte] = part[byte] + piece[byte]
    alone = estimated_bits(piece, piece)
    loss = estimated_bits(both, both) - estimated_bits(part, part) - alone
    return loss < 3 * distinct(piece) + STREAMS * SIZE_BITS + (alone >> 11)


@kernel
def _encode(block: Span[U8], out: Out[U8], parts: Out[U32], cells: Out[U32], work: Out[I64]) -> int:
    """Leave in `parts` the bytes of tables and of framing, and then each part's counts and lengths, in rows."""
    piece, codewords, ranked = stack(U32, 256), stack(U32, 256), stack(U8, 256)
    fill(parts, 0)
    count_into(block[:PIECE], row_of(parts, 1), cells)
    start, at, row = 0, 0, 1
    for end in range(PIECE, len(block) + PIECE, PIECE):
        counts = row_of(parts, row)
        if end < len(block):
            fill(piece, 0)
            count_into(block[end : end + PIECE], piece, cells)
            if _worth_joining(counts, piece):
                for byte in range(256):
                    counts[byte] += piece[byte]
                continue
            copy(row_of(parts, row + 2), piece)
        code = Code(row_of(parts, row + 1), codewords, ranked)
        _choose_lengths(counts, FAST_WIDTH, code.lengths, work)
        longest = max(assign_codewords(code), 0)
        after = _put_lengths(out, at, (end - start) // UNIT if end < len(block) else 0, counts, code.lengths, longest)
        parts[0], at = parts[0] + after - at, after
        if longest:
            at, framing = _encode_streams(block[start:end], code, longest, out, at)
            parts[1] += framing
        start, row = end, row + 2
    return at if at <= len(out) - SLACK else -1


@kernel
def _decode(packed: Span[U8], out: Out[U8], work: Out[I64]) -> int:
    code = Code(stack(U32, 256), stack(U32, 256), stack(U8, 256))
    start = at = 0
    while start < len(out):
        units, position = get_number(packed, 8 * at, 0)
        longest, position = get_bits(packed, position, 4)
        position = get_row(packed, position, code.lengths, max(longest, 1))
        if position < 0 or longest > FAST_WIDTH:
            return -1
        part, at, lone = out[start : start + units * UNIT if units else len(out)], whole_bytes(position), 0
        for byte in range(256):
            if code.lengths[byte]:
                code.lengths[byte], lone = longest + 1 - code.lengths[byte], byte
        if longest == 0:
            fill(part, lone)
        elif assign_codewords(code) == longest:
            at = _decode_streams(packed, at, code, longest, part, work)
        else:
            return -1
        start += len(part)
    return at


@kernel
def _code_under(
    weights: Span[U32], data: Span[U8], out: Out[U8], decoding: bool, parts: Out[U32], work: Out[I64]
) -> int:
    """Encode or decode under a supplied Q. `parts` is left as _encode leaves it, but for the counts."""
    fill(parts, 0)
    code = Code(row_of(parts, 2), stack(U32, 256), stack(U8, 256))
    _choose_lengths(weights, LONGEST, code.lengths, work)
    longest = assign_codewords(code)
    if longest < 0:
        for byte in range(256):
            if decoding and weights[byte]:
                fill(out, byte)
        return 0
    if decoding:
        return _decode_streams(data, 0, code, longest, out, work)
    at, parts[1] = _encode_streams(data, code, longest, out, 0)
    return at if at <= len(out) - SLACK else -1


def _parts(size: int) -> memoryview:
    return scratch(1024 * (3 + 2 * (size // PIECE)), "parts")


def encode(block: memoryview, out: memoryview, model: "ByteModel | None" = None) -> int:
    if model:
        return _code_under(model.weights, block, out, False, _parts(0), scratch(_WORK_BYTES))
    return _encode(block, out, _parts(len(block)), tallies(), scratch(_WORK_BYTES))


def decode(packed: memoryview, out: memoryview, model: "ByteModel | None" = None) -> None:
    work = scratch(_WORK_BYTES)
    end = _code_under(model.weights, packed, out, True, _parts(0), work) if model else _decode(packed, out, work)
    if end != len(packed):
        raise CorruptDataError("its Huffman code is not valid")


def account(block: memoryview, out: memoryview, model: "ByteModel | None" = None) -> tuple[int, Account]:
    import numpy as np

    size = encode(block, out, model)
    rows = np.frombuffer(_parts(0 if model else len(block)), np.uint32).reshape(-1, 256).astype(np.int64)
    counts = np.array([count_bytes(block)]) if model else rows[1::2]
    ideal = model.bits(block) if model else ideal_bits(counts, counts)
    return size, Account(int(rows[0, 0]), int(rows[0, 1]), ideal, float((counts * rows[2::2]).sum()))
