"""The bytes of an `lz` payload, as docs/format/lz.md has them: each part's header, and then the coded streams of all.

rANS is last in, first out, so the encoder keeps every part's streams until the block has been parsed.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from shannoncode.coders.bits import Writer, get_bits, get_number, put_bits, put_number, whole_bytes
from shannoncode.coders.interleaved.raw_bits import PASS_BITS, decode_bits, encode_bits
from shannoncode.coders.interleaved.states import MOST_LANES, choose_lanes, put_states, start_states
from shannoncode.coders.interleaved.streams import SlotTable, decode_stream, encode_stream, fill_table, stream_bits
from shannoncode.coders.table_rows import get_weights, put_counts
from shannoncode.counting.code_length import estimated_bits
from shannoncode.counting.histogram import Counters, count_into
from shannoncode.models.static.frequencies import distinct, present, row_of
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.scalars import F64, I32, I64, U8, U32, trailing_zeros
from shannoncode.runtime.spans import Out, Span, Table, copy, fill, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms.lz77.sequences import (
    LITERALS,
    MOST_LITERALS,
    MOST_SEQUENCES,
    OFFSETS,
    RECENT,
    STREAMS,
    TOKENS,
    WIDEST,
    Sequences,
    find_widths,
    split_lengths,
    split_offsets,
    stream_of,
)

KEPT, NEW, RAW = range(3)  # how a stream is coded: under the table before, under one that follows, or not at all
_COUNTED_AT_ONCE = 1 << 15  # too few for the table of pairs, which would have to be cleared
_SAMPLE, _SNIPPET = 4096, 256


def _predefined() -> Iterator[int]:
    """The weights that each stream starts with. They suit a kilobyte or so, for which a table would cost too much."""
    yield from [1] * 256
    for length in (1, 1, 32, *(256 // more for more in range(1, 29)), 96):
        yield from (length * run for run in (6, 5, 2, 2, 1, 1, 1, 6))
    yield from (512, 32, *[12] * 6)
    for magnitude in (6, 20, 40, 40, 40, 40, 40, 28, 12, 8, 4, 4, 4, *[0] * 18):
        yield from [magnitude] * 8
    for typical in (10, 24):
        yield from (65536 // (byte + typical) ** 2 + 1 for byte in range(256))


_PREDEFINED = Table(U32, _predefined)


class _Stream(Struct):
    counts: Out[U32] = field(U32, 256)
    weights: Out[U32] = field(U32, 256)
    start: int = field(I64)  # in Waiting.symbols
    size: int = field(I64)
    mode: int = field(I64)


class Part(Struct):
    streams: Out[_Stream] = field(_Stream, STREAMS)


class Totals(Struct):
    """Of the parts so far."""

    parts: int = field(I64)
    symbols: int = field(I64)
    sequences: int = field(I64)
    header_bytes: int = field(I64)  # with the streams that are not coded
    table_bits: int = field(I64)
    raw_bits: int = field(I64)  # of the offsets
    estimated_bits: int = field(I64)  # of the coded streams


class Waiting(NamedTuple):
    """What has yet to be coded."""

    totals: Totals
    parts: Out[Part]
    symbols: Out[U8]
    raw: Out[I32]


def _size_order(kind: int) -> int:
    return 6 if kind <= TOKENS else 3


def _looks_flat(data: Span[U8], counts: Out[U32], counters: Counters) -> bool:
    """Whether a sample of a long stream has so much entropy that counting it all would be a waste."""
    sample = stack(U8, _SAMPLE)
    for at in range(0, _SAMPLE, _SNIPPET):
        copy(sample[at : at + _SNIPPET], data[at * (len(data) // _SAMPLE) :])
    fill(counts, 0)
    count_into(sample, counts, counters)
    return estimated_bits(counts, counts) > 7.92 * _SAMPLE


def _choose_mode(data: Span[U8], stream: _Stream, counters: Counters) -> tuple[int, int]:
    """Also give about how many bits the coder will write. Decoding takes time, so coding must save 1.5%."""
    counts = stream.counts
    if len(data) >= 4 * _SAMPLE and _looks_flat(data, counts, counters):
        return RAW, 0
    fill(counts, 0)
    for at in range(0, len(data), _COUNTED_AT_ONCE):
        count_into(data[at : at + _COUNTED_AT_ONCE], counts, counters)
    new, kept = estimated_bits(counts, counts) + 5 * distinct(counts) + 24, estimated_bits(counts, stream.weights)
    for first in range(0, 256, 64):
        if present(counts, first) & ~present(stream.weights, first):
            kept = new + 1
    if min(new, kept) >= 8 * len(data) - (len(data) >> 3):
        return RAW, 0
    return KEPT if kept <= new else NEW, min(new, kept)


def _put_stream(
    data: Span[U8], stream: _Stream, totals: Totals, counters: Counters, out: Out[U8], writer: Writer
) -> Writer:
    stream.mode, bits = _choose_mode(data, stream, counters)
    writer = put_bits(out, writer, stream.mode, 2)
    start = writer[1]
    if stream.mode == NEW:
        writer = put_counts(out, writer, stream.counts, stream.weights, 1)
    totals.estimated_bits += bits
    totals.table_bits += writer[1] - start
    return writer


@outlined
def put_part(found: Sequences, waiting: Waiting, counters: Counters, out: Out[U8]) -> None:
    """Write its header, and keep its streams."""
    totals = waiting.totals
    streams, writer = waiting.parts[totals.parts].streams, put_bits(out, (0, 8 * totals.header_bytes), found.delta, 1)
    split_lengths(found)
    split_offsets(found, waiting.raw[totals.sequences :])
    totals.raw_bits += find_widths(found.symbols, found.sizes[OFFSETS], found.widths)[0]
    for kind in range(STREAMS):
        stream, data = streams[kind], stream_of(found, kind)
        before = waiting.parts[totals.parts - 1].streams[kind].weights if totals.parts else row_of(_PREDEFINED, kind)
        copy(stream.weights, before)
        stream.start, stream.size, stream.mode = totals.symbols, len(data), RAW
        if kind != OFFSETS:
            writer = put_number(out, writer, len(data), _size_order(kind))
        if len(data):
            writer = _put_stream(data, stream, totals, counters, out, writer)
        if stream.mode != RAW or kind == OFFSETS:
            copy(waiting.symbols[totals.symbols :], data)
            totals.symbols += len(data)
    totals.header_bytes = whole_bytes(writer[1])
    for kind in range(STREAMS):
        if streams[kind].mode == RAW:
            copy(out[totals.header_bytes :], stream_of(found, kind))
            totals.header_bytes += found.sizes[kind]
    totals.parts += 1
    totals.sequences += found.sizes[TOKENS]


def put_streams(waiting: Waiting, widths: Out[U8], out: Out[U8]) -> int:
    """End the payload. Give its size, or -1 if it does not fit."""
    totals = waiting.totals
    # Each stream waits for the last, so lanes are worth more than in `ans`.
    # A lone state may start below its range, which only the decoder of the last part could tell.
    lanes = max(
        choose_lanes(8 * totals.symbols, 2 * (totals.estimated_bits + totals.raw_bits), 0), min(totals.parts, 2)
    )
    states, at, sequences = stack(I32, MOST_LANES)[:lanes], totals.header_bytes, totals.sequences
    out[0] = trailing_zeros(lanes)
    start_states(states)
    for index in range(totals.parts - 1, -1, -1):
        streams = waiting.parts[index].streams
        count = streams[OFFSETS].size
        _, widest = find_widths(waiting.symbols[streams[OFFSETS].start :], count, widths)
        sequences -= count
        for shift in range(PASS_BITS * (widest > PASS_BITS), -1, -PASS_BITS):
            at = encode_bits(states, widths[:count], waiting.raw[sequences:], shift, out, at)
        for kind in range(STREAMS - 1, -1, -1):
            stream = streams[kind]
            if stream.mode != RAW:
                at = encode_stream(states, stream.weights, waiting.symbols[stream.start :][: stream.size], out, at)
    return put_states(out, at, states)


class Bits(Struct):
    """What the streams cost."""

    ideal: float = field(F64)  # under their own counts
    table: float = field(F64)  # under the coder's frequencies
    literals: float = field(F64)  # their share of the ideal
    uncoded_bytes: int = field(I64)


def add_bits(part: Part, bits: Bits) -> None:
    for kind in range(STREAMS):
        stream = part.streams[kind]
        if stream.mode == RAW:
            ideal = table = 8.0 * stream.size
            bits.uncoded_bytes += stream.size
        else:
            ideal, table = stream_bits(stream.counts, stream.weights)
        bits.ideal, bits.table = bits.ideal + ideal, bits.table + table
        bits.literals += ideal * (kind == LITERALS)


class Reader(Struct):
    at: int = field(I64)  # where the next part's header starts
    end: int = field(I64)  # of the words that are left
    filled: int = field(I64)  # a bit for each table
    tables: Out[SlotTable] = field(SlotTable, STREAMS)


@kernel
def _fill_predefined(tables: Out[SlotTable]) -> None:
    for kind in range(STREAMS):
        fill_table(row_of(_PREDEFINED, kind), tables[kind])


@functools.cache
def predefined_tables() -> memoryview:
    """Filling them would take half the time that decoding a kilobyte does."""
    _fill_predefined(tables := zeros(STREAMS * SlotTable.nbytes))
    return tables.toreadonly()


def _get_header(
    packed: Span[U8], predefined: Span[SlotTable], reader: Reader, part: Sequences, modes: Out[I64]
) -> bool:
    sizes, weights = part.sizes, stack(U32, 256)
    part.delta, position = get_bits(packed, 8 * reader.at, 1)
    for kind in range(STREAMS):
        sizes[kind], modes[kind] = sizes[TOKENS], RAW
        if kind != OFFSETS:
            sizes[kind], position = get_number(packed, position, _size_order(kind))
        if sizes[kind]:
            modes[kind], position = get_bits(packed, position, 2)
        if modes[kind] == NEW:
            position = get_weights(packed, position, weights)
        if position < 0 or modes[kind] > RAW or sizes[kind] > (MOST_SEQUENCES if kind == TOKENS else MOST_LITERALS):
            return False
        if modes[kind] == NEW:
            fill_table(weights, reader.tables[kind])
        elif modes[kind] == KEPT and not reader.filled >> kind & 1:
            copy(reader.tables[kind].slots, predefined[kind].slots)
        reader.filled |= (modes[kind] != RAW) << kind
    reader.at = whole_bytes(position)
    return True


def get_part(packed: Span[U8], predefined: Span[SlotTable], reader: Reader, states: Out[I32], part: Sequences) -> bool:
    """The next part's streams, and its offsets' raw bits. False if they are not valid."""
    modes = stack(I64, STREAMS)
    if not _get_header(packed, predefined, reader, part, modes):
        return False
    for kind in range(STREAMS):
        if modes[kind] == RAW:
            copy(stream_of(part, kind), packed[reader.at :])
            reader.at += part.sizes[kind]
    at, end, count = reader.at, reader.end, part.sizes[OFFSETS]
    if at > end:
        return False
    for kind in range(STREAMS):
        if modes[kind] != RAW:
            end = decode_stream(states, reader.tables[kind], packed, at, end, stream_of(part, kind))
    _, widest = find_widths(part.symbols, count, part.widths)
    for shift in range(0, PASS_BITS * (1 + (widest > PASS_BITS)), PASS_BITS):
        end = decode_bits(states, part.widths[:count], part.offsets[RECENT:], shift, packed, at, end)
    reader.end = end
    return widest <= WIDEST and at <= end
