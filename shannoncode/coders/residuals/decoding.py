"""Decoding residuals: all the symbols first, a class at a time, and then the raw bits as the residuals are wanted."""

from typing import Any

from shannoncode.coders.bits import whole_bytes
from shannoncode.coders.interleaved.streams import SlotTable, decode_stream, fill_table
from shannoncode.coders.residuals.packing import add_packed
from shannoncode.coders.residuals.streams import STREAM_HEADER, Stream, get_fields, open_stream, states_of
from shannoncode.coders.table_rows import get_weights
from shannoncode.models.arrays.bins import (
    MOST_MANTISSA,
    RUN,
    TABLE,
    ZIGZAG,
    Bins,
    BinTable,
    bounds,
    width_of,
)
from shannoncode.models.arrays.classes import (
    LEAST_GROUP_BITS,
    MOST_CLASSES,
    MOST_GROUP_BITS,
    Classes,
    groups_of,
    regroup,
    stream_starts,
)
from shannoncode.models.static.frequencies import distinct, row_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import I64, U8, U32
from shannoncode.runtime.spans import Out, Span, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms.arrays.elements import low_mask, padded
from shannoncode.transforms.arrays.prediction import CHUNK, FILL


class Decoder(Struct):
    bins: Bins = field(Bins)
    classes: Classes = field(Classes)
    position: int = field(I64)  # of the next raw bit
    stream: Stream = field(Stream)
    cursors: Out[I64] = field(I64, MOST_CLASSES)
    table: BinTable = field(BinTable)
    slots: SlotTable = field(SlotTable)
    symbols: Out[U8] = field(U8, CHUNK)
    weights: Out[U32] = field(U32, MOST_CLASSES + 1 << 8)


def scratch_bytes(count: int) -> int:
    """For the symbols, and the groups' classes after them."""
    return padded(count) + (padded(count) >> LEAST_GROUP_BITS)


def _get_bins(decoder: Decoder, packed: Span[U8], position: int, bits: int) -> int:
    """Give the position after them, or -1 if they are not valid."""
    bins, classes, table = decoder.bins, decoder.classes, decoder.table
    position = get_fields(packed, position, view(bins, I64))
    position = get_fields(packed, position, view(classes, I64))
    if not (
        0 <= bins.kind <= TABLE
        and 0 <= bins.mantissa <= MOST_MANTISSA
        and 0 <= bins.shift < bits
        and 0 <= bins.last <= FILL
        and 0 <= bins.last_width <= bits
        and (bins.kind == TABLE or width_of(bins.mantissa, bins.shift, bins.last) < bits)
        and 1 <= classes.count <= MOST_CLASSES
        and LEAST_GROUP_BITS <= classes.group_bits <= MOST_GROUP_BITS
    ):
        return -1
    if bins.kind == TABLE:
        fields, end = stack(I64, 2), 0
        fill(table.lowers, 0)
        fill(table.widths, 0)
        for symbol in range(bins.last + 1):
            position = get_fields(packed, position, fields)
            if not 0 <= fields[1] <= bits:
                return -1
            table.lowers[symbol], table.widths[symbol] = end + fields[0], fields[1]
            end += fields[0] + low_mask(fields[1])
    return position


@outlined
def _get_symbols(decoder: Decoder, number: int, packed: Span[U8], symbols: Out[U8]) -> None:
    weights, stream = row_of(decoder.weights, number), decoder.stream
    if distinct(weights) > 1:
        fill_table(weights, decoder.slots)
        stream.at = decode_stream(states_of(stream), decoder.slots, packed, stream.first, stream.at, symbols)
        return
    only = 0
    for symbol in range(256):
        only += symbol * (weights[symbol] != 0)
    fill(symbols, only)


@outlined
def read_model(decoder: Decoder, bits: int, packed: Span[U8], at: int) -> int:
    """Read the bins, the tables and the states. Give the end of these residuals, or -1 if they are not valid."""
    classes, position = decoder.classes, _get_bins(decoder, packed, 8 * at, bits) if at >= 0 else -1
    for number in range(classes.count + (classes.count > 1) if position >= 0 else 0):
        position = get_weights(packed, position, row_of(decoder.weights, number)) if position >= 0 else -1
    if position < 0:
        return -1
    length = stack(I64, 1)
    start = whole_bytes(get_fields(packed, position, length))
    decoder.position = 8 * start
    return open_stream(decoder.stream, packed, start + length[0]) if 0 <= length[0] <= len(packed) else -1


def is_used_up(decoder: Decoder) -> bool:
    stream = decoder.stream
    return stream.at == stream.first == whole_bytes(decoder.position) + STREAM_HEADER


@outlined
def open_residuals(decoder: Decoder, count: int, bits: int, packed: Span[U8], at: int, scratch: Out[U8]) -> int:
    """Likewise, and decode the symbols."""
    classes, end = decoder.classes, read_model(decoder, bits, packed, at)
    if end < 0:
        return -1
    if classes.count == 1:
        _get_symbols(decoder, 0, packed, scratch[:count])
        return end
    of_group, lengths = scratch[padded(count) :][: groups_of(classes, count)], stack(I64, MOST_CLASSES)
    _get_symbols(decoder, classes.count, packed, of_group)
    greatest, number, carried = 0, 0, 255 if classes.differenced else 0
    for group in range(len(of_group)):
        number = (number & carried) + of_group[group] & 255
        of_group[group], greatest = number, max(greatest, number)
    if greatest >= classes.count:
        return -1
    stream_starts(classes, of_group, count, decoder.cursors, lengths)
    for number in range(classes.count):
        _get_symbols(decoder, number, packed, scratch[decoder.cursors[number] :][: lengths[number]])
    return end


@outlined
def read_residuals(
    lanes: Lanes,
    decoder: Decoder,
    first: int,
    count: int,
    has_fill: bool,
    packed: Span[U8],
    scratch: Out[U8],
    values: Out[Any],
) -> Span[U8]:
    """The next residuals, from the first of `count` on: whole runs up to a chunk, or the rest. Give their symbols."""
    bins, classes, widths = decoder.bins, decoder.classes, stack(U8, RUN)
    symbols = scratch[first : first + len(values)]
    if classes.count > 1:
        symbols = decoder.symbols[: len(values)]
        regroup(classes, scratch[padded(count) :], first, symbols, decoder.cursors, scratch, True)
    for start in range(0, len(values), RUN):
        run = values[start : start + RUN]
        bounds(lanes, bins, decoder.table, symbols[start:], has_fill, run, widths)
        fill(widths[count - first - start :], 0)
        if bins.kind == ZIGZAG:
            decoder.position = add_packed(lanes, widths, run, 0, bins.origin, True, packed, decoder.position)
        else:
            decoder.position = add_packed(lanes, widths, run, 0, bins.origin, False, packed, decoder.position)
    return symbols
