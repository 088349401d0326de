"""Encoding residuals: fit the bins, find the symbols, classify, store the tables, and code from last to first."""

from typing import Any

from shannoncode.coders.bits import SLACK, Writer, whole_bytes
from shannoncode.coders.interleaved.streams import encode_stream, stream_bits
from shannoncode.coders.residuals.packing import pack
from shannoncode.coders.residuals.streams import (
    STREAM_HEADER,
    Stream,
    end_stream,
    put_fields,
    start_stream,
    states_of,
)
from shannoncode.coders.table_rows import put_counts
from shannoncode.counting.code_length import estimated_bits, sum_of
from shannoncode.counting.merge_sort import sort_numbers
from shannoncode.models.arrays.bins import (
    LARGEST_SAMPLE,
    RUN,
    TABLE,
    ZIGZAG,
    Bins,
    BinTable,
    bounds,
    fit_logarithmic,
    fit_table,
    lane_bits,
    lower_of,
    offsets_of,
    symbols_of,
    width_of,
)
from shannoncode.models.arrays.classes import MOST_CLASSES, Classes, Counts, classify, groups_of, regroup, stream_starts
from shannoncode.models.arrays.sample import sample_size, sampled
from shannoncode.models.static.frequencies import distinct, row_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I64x16, Lanes, U8x16
from shannoncode.runtime.scalars import F32, F64, I64, U8, U32, bit_length, where
from shannoncode.runtime.spans import Out, Span, copy, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import at_most, convert, largest, load, splat, store, total
from shannoncode.transforms.arrays.elements import low_mask, padded
from shannoncode.transforms.arrays.prediction import FILL


class Costs(Struct):
    """For the ledger. It adds up over a block, and the bits are counted only if itemised is set."""

    itemised: int = field(I64)
    model_bytes: int = field(I64)
    framing_bytes: int = field(I64)
    ideal_bits: float = field(F64)
    table_bits: float = field(F64)


class Encoder(Struct):
    costs: Costs = field(Costs)
    bins: Bins = field(Bins)
    classes: Classes = field(Classes)
    stream: Stream = field(Stream)
    table: BinTable = field(BinTable)
    counts: Counts = field(Counts)
    sample: Out[I64] = field(I64, 2 * LARGEST_SAMPLE)
    run: Out[I64] = field(I64, RUN)
    widths: Out[U8] = field(U8, RUN)


def scratch_bytes(count: int) -> int:
    return 3 * count + 8192


@outlined
def _choose_bins(encoder: Encoder, size: int, count: int, least: int, bits: int, smooth: bool) -> None:
    """A table is slower, so it must be clearly smaller."""
    sample, rival = encoder.sample, stack(Bins, 1)[0]
    sort_numbers(sample[:size], sample[LARGEST_SAMPLE:])
    logarithmic = fit_logarithmic(encoder.bins, sample, size, count, least, bits)
    if not smooth and 1.01 * fit_table(rival, encoder.table, sample[:size], count) + 0.04 < logarithmic:
        copy(view(encoder.bins, I64), view(rival, I64))


def _bin_logarithmically(lanes: Lanes, bins: Bins, offsets: Span[Any], is_fill: Span[U8], symbols: Out[U8]) -> None:
    mantissa, shift, bits, last, together = bins.mantissa, bins.shift, lane_bits(offsets), FILL - (len(is_fill) > 0), 0
    for at in range(len(offsets)):
        together |= offsets[at]
    together &= low_mask(bits)  # at least the greatest offset, and no longer
    bins.last = last = min(last, symbols_of(I64x16, splat(I64x16, together), mantissa, shift, 64)[0])
    bins.last_width = bit_length(together - lower_of(mantissa, shift, last))
    for at in range(0, len(offsets), 16):
        store(symbols, at, at_most(symbols_of(lanes, load(lanes, offsets, at), mantissa, shift, bits), last))


def _bin_by_table(bins: Bins, table: BinTable, offsets: Span[Any], symbols: Out[U8]) -> None:
    """A binary search among the cuts. Then each bin shrinks to the offsets in it."""
    cuts, least, greatest, steps = stack(I64, 256), table.lowers, stack(I64, 256), bit_length(bins.last)
    fill(cuts, low_mask(63))
    for symbol in range(1, bins.last + 1):
        cuts[symbol] = table.lowers[symbol] - 1
    fill(least, low_mask(63))
    fill(greatest, -1 << 63)
    for at in range(len(offsets)):
        symbol, offset = 0, offsets[at]
        for step in range(steps - 1, -1, -1):
            symbol = where(offset > cuts[symbol + (1 << step)], symbol + (1 << step), symbol)
        symbols[at], least[symbol], greatest[symbol] = symbol, min(least[symbol], offset), max(greatest[symbol], offset)
    end = 0
    for symbol in range(256):
        used = least[symbol] <= greatest[symbol]
        table.widths[symbol] = bit_length(greatest[symbol] - least[symbol]) if used else 0
        table.lowers[symbol] = least[symbol] if used else end
        end = table.lowers[symbol] + low_mask(table.widths[symbol])


def _put_table(out: Out[U8], writer: Writer, bins: Bins, table: BinTable) -> Writer:
    fields, end = stack(I64, 2), 0
    for symbol in range(bins.last + 1):
        fields[0], fields[1] = table.lowers[symbol] - end, table.widths[symbol]
        writer, end = put_fields(out, writer, fields), table.lowers[symbol] + low_mask(table.widths[symbol])
    return writer


def add_raw_bits(costs: Costs, bits: int) -> None:
    costs.ideal_bits += bits
    costs.table_bits += bits


@outlined
def _put_model(encoder: Encoder, out: Out[U8], at: int) -> int:
    """Store the bins and the tables, whose counts become their weights. Give the end, where the raw bits start."""
    bins, classes, counts, costs = encoder.bins, encoder.classes, stack(U32, 256), encoder.costs
    writer = put_fields(out, (0, 8 * at), view(bins, I64))
    writer = put_fields(out, writer, view(classes, I64))
    if bins.kind == TABLE:
        writer = _put_table(out, writer, bins, encoder.table)
    bits = raw = coded = 0
    for number in range(classes.count + (classes.count > 1)):
        weights = row_of(encoder.counts.symbols, number) if number < classes.count else encoder.counts.classes
        copy(counts, weights)
        writer = put_counts(out, writer, counts, weights, 1)
        bits, coded = bits + estimated_bits(counts, counts), coded + sum_of(counts) * (distinct(counts) > 1)
        for symbol in range(bins.last + 1 if number < classes.count else 0):
            width = bins.last_width if symbol == bins.last else width_of(bins.mantissa, bins.shift, symbol)
            raw += counts[symbol] * (encoder.table.widths[symbol] if bins.kind == TABLE else width)
        if costs.itemised:
            ideal, table = stream_bits(counts, weights)
            costs.ideal_bits, costs.table_bits = costs.ideal_bits + ideal, costs.table_bits + table
    length = stack(I64, 1)
    length[0] = whole_bytes(raw)
    writer = put_fields(out, writer, length)
    add_raw_bits(costs, raw)
    costs.model_bytes += whole_bytes(writer[1]) - at
    costs.framing_bytes += STREAM_HEADER
    start_stream(encoder.stream, whole_bytes(writer[1]) + length[0], coded, 2 * (bits + raw))
    return whole_bytes(writer[1])


@outlined
def _put_symbols(encoder: Encoder, weights: Span[U32], symbols: Span[U8], out: Out[U8]) -> None:
    if distinct(weights) > 1:
        encoder.stream.at = encode_stream(states_of(encoder.stream), weights, symbols, out, encoder.stream.at)


@outlined
def _put_classes(
    encoder: Encoder, symbols: Out[U8], count: int, of_group: Out[U8], streams: Out[U8], out: Out[U8]
) -> None:
    classes, starts, lengths = encoder.classes, stack(I64, MOST_CLASSES), stack(I64, MOST_CLASSES)
    if classes.count == 1:
        _put_symbols(encoder, row_of(encoder.counts.symbols, 0), symbols[:count], out)
        return
    cursors = stack(I64, MOST_CLASSES)
    stream_starts(classes, of_group, count, starts, lengths)
    copy(cursors, starts)
    regroup(classes, of_group, 0, symbols[: padded(count)], cursors, streams, False)
    for number in range(classes.count - 1, -1, -1):
        _put_symbols(encoder, row_of(encoder.counts.symbols, number), streams[starts[number] :][: lengths[number]], out)
    for group in range(len(of_group) - 1 if classes.differenced else 0, 0, -1):
        of_group[group] -= of_group[group - 1]
    _put_symbols(encoder, encoder.counts.classes, of_group, out)


@outlined
def encode_residuals(
    lanes: Lanes,
    element: type,
    encoder: Encoder,
    values: Out[Any],
    count: int,
    is_fill: Span[U8],
    smooth: bool,
    scratch: Out[U8],
    out: Out[U8],
    at: int,
) -> int:
    """Give the end, or -1 if they do not fit. It overwrites the values, which are padded.

    smooth: they are what a fitted filter left, or noise, which no table of bins would fit better.
    """
    bins, sample, size, wanted = encoder.bins, encoder.sample, 0, sample_size(count)
    for index in range(wanted):
        place = sampled(index, wanted, count, is_fill)
        sample[size], size = values[max(place, 0)], size + (place >= 0)
    fill(values[count:], values[0])
    least = load(lanes, values, 0)
    for start in range(0, len(values), 16):
        some = load(lanes, values, start)
        least = min(least, where(load(U8x16, is_fill, start) == FILL, sample[0], some) if len(is_fill) else some)
    _choose_bins(encoder, max(size, 1), count, ~largest(~least), lane_bits(values), smooth)

    pitch = len(values) + 64
    symbols, streams, of_group = scratch[:pitch], scratch[pitch : 2 * pitch], scratch[2 * pitch :][: pitch >> 4]
    sizes = view(scratch[2 * pitch + (pitch >> 4) + 63 & -64 :], F32)
    origin, zigzag = bins.origin, bins.kind == ZIGZAG
    fill(values[count:], origin)
    for start in range(0, len(values), 16):
        offsets = offsets_of(load(lanes, values, start), origin, zigzag)
        magnitudes = abs(convert(offsets, F32))
        if len(is_fill):
            skipped = load(U8x16, is_fill, start) == FILL
            offsets, magnitudes = where(skipped, 0, offsets), where(skipped, -(2.0**-30), magnitudes)
        store(values, start, offsets)
        sizes[start >> 4] = total(magnitudes) / 16
    if bins.kind == TABLE:
        _bin_by_table(bins, encoder.table, values, symbols)
    else:
        _bin_logarithmically(lanes, bins, values, is_fill, symbols)
    for start in range(0, len(is_fill), 16):
        store(symbols, start, load(U8x16, symbols, start) | load(U8x16, is_fill, start))
    classify(encoder.classes, encoder.counts, symbols[:count], sizes, of_group)
    position = 8 * _put_model(encoder, out, at)
    if encoder.stream.first > len(out) - SLACK:
        return -1

    for start in range(0, count, RUN):
        run = values[start : start + RUN]
        lowers: Out[Any] = view(encoder.run, element)[: len(run)]
        bounds(lanes, bins, encoder.table, symbols[start:], len(is_fill) > 0, lowers, encoder.widths)
        for place in range(0, len(run), 16):
            raw = load(lanes, run, place) - load(lanes, lowers, place)
            store(run, place, where(load(U8x16, encoder.widths, place) == 0, 0, raw))
        fill(encoder.widths[count - start :], 0)
        fill(run[count - start :], 0)
        position = pack(lanes, encoder.widths, run, out, position)
    _put_classes(encoder, symbols, count, of_group[: groups_of(encoder.classes, count)], streams, out)
    return end_stream(encoder.stream, out)
