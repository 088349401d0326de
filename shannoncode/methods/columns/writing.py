"""The kernels that write a column, before and after its prediction."""

from typing import Any

from shannoncode.coders.bits import SLACK, whole_bytes
from shannoncode.coders.residuals.encoding import Encoder, add_raw_bits, encode_residuals
from shannoncode.coders.residuals.packing import pack
from shannoncode.methods.columns.header import put_header
from shannoncode.models.arrays.bins import RUN
from shannoncode.models.arrays.column import Column
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import I32x16, I64x16, Lanes, U8x16
from shannoncode.runtime.scalars import I32, I64, U8, where
from shannoncode.runtime.spans import Out, Span, fill, stack, view
from shannoncode.runtime.vectors import load, mask_bits, splat, store
from shannoncode.transforms.arrays.elements import Elements, copy_elements, low_mask, padded
from shannoncode.transforms.arrays.prediction import clear_fill
from shannoncode.transforms.arrays.representation import (
    DICTIONARY,
    FIXED_POINT,
    INTEGER,
    MAGNITUDE,
    STORED,
    divide_out,
    from_latents,
    to_integers,
)

_ELEMENTS_FIELDS = Elements.nbytes // 8


@kernel
def start_column(
    column: Column, count: int, stride: int, size: int, kind: int, big_endian: bool, is_dictionary: bool
) -> None:
    fill(view(column, I64), 0)
    elements = column.elements
    elements.count, elements.stride, elements.size, elements.kind = count, stride, size, kind
    elements.big_endian, column.is_dictionary = big_endian, is_dictionary


def _represent(
    lanes: Lanes, element: type, column: Column, words: Out[Any], is_fill: Span[U8], latents: Out[Any], widths: Out[U8]
) -> bool:
    """Say whether the latents fit 32 bits."""
    elements, representation = column.elements, column.representation
    exact = representation.mapping == INTEGER and representation.multiple <= 1
    corrected = low_mask(representation.shift) if representation.mapping == FIXED_POINT else -1
    wrong, large = splat(lanes, 0), splat(I64x16, 0)
    for start in range(0, len(words), RUN):
        some, run, skipped = (
            words[start : start + RUN],
            latents[start:][: min(RUN, len(words) - start)],
            is_fill[start:],
        )
        to_integers(lanes, elements, representation, some, run)
        divide_out(lanes, representation, run)
        clear_fill(lanes, run, skipped)
        for at in range(0, len(run) if elements.size == 8 else 0, 16):
            large |= load(I64x16, run, at) + (1 << 31)
        if exact:
            continue
        guesses: Out[Any] = view(stack(I64, RUN), element)[: len(run)]
        for at in range(0, len(run), 16):
            store(guesses, at, load(lanes, run, at))
        from_latents(lanes, elements, representation, guesses, widths[start:])
        for at in range(0, len(run), 16):
            missed = load(lanes, some, at) - load(lanes, guesses, at)
            missed = where(load(U8x16, skipped, at) == 0, missed, 0) if len(skipped) else missed
            store(some, at, missed)
            wrong |= missed & corrected
    column.corrected = mask_bits(wrong != 0) != 0
    return mask_bits(large >> 32 != 0) == 0


@kernel
def represent(column: Column, words: Out[U8], is_fill: Span[U8], latents: Out[U8], widths: Out[U8]) -> None:
    """Find the latents, unless they are ranks already. Each word becomes what the representation misses of it."""
    length = padded(column.elements.count)
    is_fill, short, long = is_fill[: length * column.has_fill], view(latents, I32), view(latents, I64)
    if column.representation.mapping == DICTIONARY:
        clear_fill(I32x16, short[:length], is_fill)
    elif column.elements.size < 8:
        _represent(I32x16, I32, column, view(words, I32)[:length], is_fill, short, widths)
    elif _represent(I64x16, I64, column, view(words, I64)[:length], is_fill, long, widths):
        for at in range(0, length, 16):
            store(short, at, load(I64x16, long, at))
    else:
        column.wide = 1
    bits = 0
    for at in range(column.elements.count if column.representation.mapping == FIXED_POINT else 0):
        bits += widths[at]
    column.raw_bytes = whole_bytes(bits)


def _put_side(
    lanes: Lanes,
    element: type,
    column: Column,
    encoder: Encoder,
    missed: Out[Any],
    widths: Out[U8],
    is_fill: Span[U8],
    scratch: Out[U8],
    out: Out[U8],
    at: int,
) -> int:
    """Fixed point's raw bits, and the corrections."""
    count, shift = column.elements.count, column.representation.shift
    if column.representation.mapping == FIXED_POINT:
        position, at = 8 * at, at + column.raw_bytes
        if at > len(out) - SLACK:
            return -1
        fill(widths[count : len(missed)], 0)
        for start in range(0, count, RUN):
            some = missed[start : start + RUN]
            raw: Out[Any] = view(encoder.run, element)[: len(some)]
            for place in range(0, len(some), 16):
                store(raw, place, load(lanes, some, place) >> shift)
                store(some, place, load(lanes, some, place) & low_mask(shift))
            fill(raw[count - start :], 0)
            position = pack(lanes, widths[start:], raw, out, position)
        add_raw_bits(encoder.costs, position - 8 * (at - column.raw_bytes))
    if column.corrected:
        return encode_residuals(lanes, element, encoder, missed, count, is_fill[:0], False, scratch, out, at)
    return at


def _put_stored(column: Column, source: Span[U8], out: Out[U8], at: int) -> int:
    elements, size = column.elements, column.elements.count * column.elements.size
    fill(view(column, I64)[_ELEMENTS_FIELDS:], 0)
    column.representation.mapping = STORED
    start = put_header(column, out, at)
    if start + size > len(out) - SLACK:
        return -1
    copy_elements(elements, source, elements.stride, out[start:], elements.size)
    return start + size


@kernel
def write_column(
    column: Column,
    residuals: Out[U8],
    missed: Out[U8],
    widths: Out[U8],
    is_fill: Span[U8],
    encoder: Encoder,
    scratch: Out[U8],
    out: Out[U8],
    at: int,
) -> int:
    """Give the end, or -1 if it does not fit."""
    count = column.elements.count
    length, start = padded(count), put_header(column, out, at)
    is_fill = is_fill[: length * column.has_fill]
    encoder.costs.framing_bytes += start - at
    smooth = column.rows.count + column.lpc.count > 1 or column.representation.mapping == MAGNITUDE
    if column.wide:
        at = encode_residuals(
            I64x16, I64, encoder, view(residuals, I64)[:length], count, is_fill, smooth, scratch, out, start
        )
    else:
        at = encode_residuals(
            I32x16, I32, encoder, view(residuals, I32)[:length], count, is_fill, smooth, scratch, out, start
        )
    if at < 0:
        return -1
    if column.elements.size == 8:
        return _put_side(I64x16, I64, column, encoder, view(missed, I64)[:length], widths, is_fill, scratch, out, at)
    return _put_side(I32x16, I32, column, encoder, view(missed, I32)[:length], widths, is_fill, scratch, out, at)


@kernel
def store_column(column: Column, source: Span[U8], encoder: Encoder, out: Out[U8], at: int) -> int:
    """Likewise, with the elements as they are."""
    end, size = _put_stored(column, source, out, at), column.elements.count * column.elements.size
    encoder.costs.framing_bytes += end - at - size
    add_raw_bits(encoder.costs, 8 * size)
    return end
