"""Reading columns. Each goes through every stage a few thousand elements at a time, which keeps them in the cache."""

from typing import Any

from shannoncode.coders.bits import whole_bytes
from shannoncode.coders.residuals.decoding import Decoder, is_used_up, open_residuals, read_residuals
from shannoncode.coders.residuals.packing import add_packed
from shannoncode.methods.columns.header import get_header
from shannoncode.models.arrays.bins import RUN
from shannoncode.models.arrays.column import Column
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import I32x16, I64x16, Lanes, U8x16
from shannoncode.runtime.scalars import I32, I64, U8, where
from shannoncode.runtime.spans import Out, Span, copy, fill, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, store
from shannoncode.transforms.arrays.dictionary import MOST_ENTRIES, look_up
from shannoncode.transforms.arrays.elements import copy_elements, padded, scatter
from shannoncode.transforms.arrays.prediction import (
    CHUNK,
    FILL,
    MOST_ORDER,
    accumulate,
    clear_fill,
    run_filter,
    run_lpc,
)
from shannoncode.transforms.arrays.representation import DICTIONARY, FIXED_POINT, STORED, from_latents


class Reader(Struct):
    column: Column = field(Column)
    entries_count: int = field(I64)
    kept_count: int = field(I64)
    sums: Out[I64] = field(I64, MOST_ORDER)  # the last of each order of differences
    position: int = field(I64)  # of fixed point's next raw bit
    latents: Decoder = field(Decoder)
    corrections: Decoder = field(Decoder)
    widths: Out[U8] = field(U8, RUN)
    long: Out[I64] = field(I64, RUN)
    spare: Out[I64] = field(I64, CHUNK // 2)
    short: Out[I32] = field(I32, CHUNK)
    entries: Out[I64] = field(I64, MOST_ENTRIES)


def _integrate(lanes: Lanes, reader: Reader, differences: Span[Any], values: Out[Any], is_fill: Span[U8]) -> None:
    for order in range(reader.column.order):
        if order:
            clear_fill(lanes, values, is_fill)
        reader.sums[order] = accumulate(lanes, values if order else differences, values, reader.sums[order])


@outlined
def _finish(
    lanes: Lanes,
    element: type,
    reader: Reader,
    first: int,
    values: Out[Any],
    is_fill: Span[U8],
    packed: Span[U8],
    scratch: Out[U8],
    target: Out[U8],
) -> None:
    """From a run of latents, the first of which is element `first`, to their elements."""
    column = reader.column
    elements, representation = column.elements, column.representation
    size = min(elements.count - first, len(values))
    if representation.mapping == DICTIONARY:
        look_up(reader.entries[: reader.entries_count], values)
    else:
        if representation.mapping == FIXED_POINT:
            clear_fill(lanes, values, is_fill)
        from_latents(lanes, elements, representation, values, reader.widths)
    if representation.mapping == FIXED_POINT:
        fill(reader.widths[size:], 0)
        reader.position = add_packed(
            lanes, reader.widths, values, representation.shift, 0, False, packed, reader.position
        )
    if column.corrected:
        corrections: Out[Any] = view(reader.spare, element)[: len(values)]
        read_residuals(lanes, reader.corrections, first, elements.count, False, packed, scratch, corrections)
        for at in range(0, len(values), 16):
            store(values, at, load(lanes, values, at) + load(lanes, corrections, at))
    for at in range(0, len(values) if len(is_fill) else 0, 16):
        store(values, at, where(load(U8x16, is_fill, at) == FILL, column.fill, load(lanes, values, at)))
    if column.is_dictionary:
        for at in range(size):
            reader.entries[first + at] = values[at]
    else:
        scatter(lanes, elements, values[:size], target[first * elements.stride :])


def _read_wide(reader: Reader, packed: Span[U8], scratch: Out[U8], side: Out[U8], target: Out[U8]) -> None:
    column, count = reader.column, reader.column.elements.count
    for first in range(0, count, RUN):
        values = reader.long[: padded(count) - first]
        symbols = read_residuals(I64x16, reader.latents, first, count, column.has_fill == 1, packed, scratch, values)
        is_fill = symbols[: len(symbols) * column.has_fill]
        clear_fill(I64x16, values, is_fill)
        _integrate(I64x16, reader, values, values, is_fill)
        _finish(I64x16, I64, reader, first, values, is_fill, packed, side, target)


def _read_narrow(
    reader: Reader,
    packed: Span[U8],
    scratch: Out[U8],
    side: Out[U8],
    history: Out[I32],
    kept: Out[I32],
    target: Out[U8],
) -> None:
    column, count = reader.column, reader.column.elements.count
    step = CHUNK if column.lpc.count else RUN
    for first in range(0, count, step):
        length, chunk = min(step, padded(count) - first), history[first:] if column.rows.count else reader.short
        values, latents = chunk[:length], reader.short[:length]
        symbols = read_residuals(I32x16, reader.latents, first, count, column.has_fill == 1, packed, scratch, values)
        is_fill = symbols[: len(symbols) * column.has_fill]
        clear_fill(I32x16, values, is_fill)
        if column.channel.count:
            run_filter(column.channel, 1, kept[first:], values, is_fill, 0, 1)
        if column.kept:
            copy(kept[first:], values)
        if column.lpc.count:
            run_lpc(column.lpc, chunk, view(reader.spare, I32), 1)
        if column.rows.count:
            run_filter(column.rows, 1, history, history[: first + length], is_fill, first, 1)
            copy(latents[: length * (column.order == 0)], values)
        _integrate(I32x16, reader, values, latents, is_fill)
        for start in range(0, length, RUN):
            run, skipped = latents[start : start + RUN], is_fill[start : start + RUN]
            if column.elements.size < 8:
                _finish(I32x16, I32, reader, first + start, run, skipped, packed, side, target)
                continue
            for at in range(0, len(run), 16):
                store(reader.long, at, load(I64x16, run, at))
            _finish(I64x16, I64, reader, first + start, reader.long[: len(run)], skipped, packed, side, target)


@outlined
def _read_column(
    reader: Reader, packed: Span[U8], at: int, scratch: Out[U8], history: Out[I32], kept: Out[I32], target: Out[U8]
) -> int:
    """From after its header. Give its end, or -1 if it is not valid."""
    column, side = reader.column, scratch[len(scratch) >> 1 :]
    elements, mapping, count = column.elements, column.representation.mapping, column.elements.count
    if mapping == STORED:
        if at + count * elements.size > len(packed):
            return -1
        copy_elements(elements, packed[at:], elements.size, target, elements.stride)
        return at + count * elements.size
    if (mapping == DICTIONARY and not reader.entries_count) or (column.channel.count and reader.kept_count != count):
        return -1
    at = open_residuals(reader.latents, count, 32 << column.wide, packed, at, scratch)
    if at < 0 or at + column.raw_bytes > len(packed):
        return -1
    reader.position, raw_end = 8 * at, at + column.raw_bytes
    at = raw_end
    if column.corrected:
        at = open_residuals(reader.corrections, count, 8 * max(elements.size, 4), packed, at, side)
    if at < 0:
        return -1
    fill(reader.sums, 0)
    if column.wide:
        _read_wide(reader, packed, scratch, side, target)
    else:
        _read_narrow(reader, packed, scratch, side, history, kept, target)
    reader.kept_count = count if column.kept else reader.kept_count
    reader.entries_count = count if column.is_dictionary else reader.entries_count
    whole = is_used_up(reader.latents) and whole_bytes(reader.position) == raw_end
    return at if whole and (not column.corrected or is_used_up(reader.corrections)) else -1


@kernel
def read_columns(
    packed: Span[U8], out: Out[U8], reader: Reader, scratch: Out[U8], history: Out[I32], kept: Out[I32]
) -> bool:
    """Columns lie side by side until they fill their stride, and the next starts after them."""
    elements = reader.column.elements
    at = start = offset = count = stride = reader.entries_count = reader.kept_count = 0
    after_dictionary = 0
    while start < len(out):
        at = get_header(packed, at, reader.column)
        is_dictionary = reader.column.is_dictionary
        if at < 0 or elements.count * (1 if is_dictionary else elements.stride) > len(out) - start:
            return False
        if after_dictionary and (is_dictionary or elements.count < reader.entries_count):
            return False  # so that the work is in proportion to the content
        if not is_dictionary and offset + elements.size > elements.stride:
            return False
        if not is_dictionary and offset and (elements.count != count or elements.stride != stride):
            return False
        at, after_dictionary = (
            _read_column(reader, packed, at, scratch, history, kept, out[start + offset :]),
            is_dictionary,
        )
        if at < 0:
            return False
        if not is_dictionary:
            count, stride, offset = elements.count, elements.stride, offset + elements.size
            start, offset = (start + count * stride, 0) if offset == stride else (start, offset)
    return at == len(packed)
