"""Numbers of given widths, end to end, the lowest bit first.

Sixteen are read at once: a prefix sum of the widths says where each starts, and a permutation brings it its words.
"""

from typing import Any

from shannoncode.models.arrays.bins import RUN, lane_bits, residuals_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x8, I32x16, I64x8, I64x16, Lanes, Pattern, U8x16, U8x64, U16x32
from shannoncode.runtime.scalars import I32, I64, U8, U16, U32, shift_right, where
from shannoncode.runtime.spans import Out, Span, copy, read, stack, view, write
from shannoncode.runtime.vectors import (
    Vector,
    funnel_shift,
    has_wide_permutes,
    largest,
    load,
    pick_words,
    reinterpret,
    shuffle,
    splat,
    store,
)
from shannoncode.transforms.arrays.elements import low_mask

_BEYOND = 128  # the bytes past its end that reading a run can touch
_WINDOW, _STARTS, _EACH = 8 * RUN + _BEYOND, RUN + 1, 0x1000100010001
_PIECE = 56  # the bits that one store can add
_UP_1, _UP_2, _UP_4 = (Pattern(range(8 - step, 16 - step)) for step in (1, 2, 4))
_FOURTHS, _LAST = Pattern(lane | 3 for lane in range(32)), Pattern([7] * 8)
_EVENS, _ODDS = Pattern(range(0, 16, 2)), Pattern(range(1, 16, 2))


def _widest(widths: Span[U8]) -> int:
    many, few = splat(U8x64, 0), splat(U8x16, 0)
    for at in range(0, len(widths) & -64, 64):
        many = max(many, load(U8x64, widths, at))
    for at in range(len(widths) & -64, len(widths), 16):
        few = max(few, load(U8x16, widths, at))
    return int(max(largest(many), largest(few)))


def _put(out: Out[U8], position: int, bits: int, value: int, width: int) -> tuple[int, int]:
    """bits: those of the byte that is not yet full."""
    bits |= value << (position & 7)
    write(out, position >> 3, I64, bits)
    return position + width, shift_right(bits, (position & 7) + width & 56)


@outlined
def pack(lanes: Lanes, widths: Span[U8], values: Span[Any], out: Out[U8], position: int) -> int:
    """Append a run of values, each within its width. Give the new position. It overwrites 8 bytes beyond that."""
    numbers, lengths, count = stack(I64, RUN), stack(I64, RUN), len(values)
    widest, bits = _widest(widths[:count]), out[position >> 3] & (1 << (position & 7)) - 1
    if widest == 0:
        return position
    kept = low_mask(lane_bits(values))
    for at in range(0, count, 16):
        store(numbers, at, load(I64x16, values, at) & kept)
        store(lengths, at, load(I64x16, widths, at))
    while 2 * widest <= _PIECE and count & 15 == 0:  # neighbours are joined in vectors
        for at in range(0, count, 16):
            some, sizes = load(I64x16, numbers, at), load(I64x16, lengths, at)
            first = shuffle(sizes, sizes, _EVENS)
            store(numbers, at >> 1, shuffle(some, some, _EVENS) | shuffle(some, some, _ODDS) << first)
            store(lengths, at >> 1, first + shuffle(sizes, sizes, _ODDS))
        count, widest = count >> 1, 2 * widest
    for at in range(count if widest <= _PIECE else 0):
        position, bits = _put(out, position, bits, numbers[at], lengths[at])
    for at in range(count if widest > _PIECE else 0):
        position, bits = _put(out, position, bits, numbers[at] & 0xFFFFFFFF, min(lengths[at], 32))
        position, bits = _put(out, position, bits, shift_right(numbers[at], 32), max(lengths[at] - 32, 0))
    return position


def _window_at(packed: Span[U8], position: int, room: Out[U8]) -> Span[U8]:
    """The bytes from the one that holds this bit. Those past the end are whatever was in the room."""
    if (position >> 3) + len(room) <= len(packed):
        return packed[position >> 3 :]
    copy(room, packed[position >> 3 :])
    return room


def _find_starts(widths: Span[U8], first: int, starts: Out[U16]) -> None:
    """Where each number starts, and the last ends. Four are summed within a word, and then the words."""
    carry, zeros, starts[0] = splat(I64x8, first * _EACH), splat(I64x8, 0), first
    for at in range(0, len(widths), 32):
        sums = load(U16x32, widths, at)
        sums += reinterpret(reinterpret(sums, I64) << 16, U16)
        sums += reinterpret(reinterpret(sums, I64) << 32, U16)
        fours = reinterpret(shuffle(sums, sums, _FOURTHS), I64)
        upto = fours + shuffle(zeros, fours, _UP_1)
        upto += shuffle(zeros, upto, _UP_2)
        upto += shuffle(zeros, upto, _UP_4)
        store(starts, at + 1, sums + reinterpret(upto - fours + carry, U16))
        carry += shuffle(upto, upto, _LAST)


def _take(lanes: Lanes, window: Span[U8], starts: Span[U16], widths: Span[U8], at: int, short: bool) -> Vector:
    """Numbers of up to 32 bits. If short, of up to 16: then each lies within one word of those at every second byte."""
    byte, sizes = starts[at] >> 3, load(lanes, widths, at)
    places = load(lanes, starts, at) - 8 * byte
    if short:
        halves = view(window[byte:], U16)
        words = pick_words(load(lanes, halves, 0) | load(lanes, halves, 1) << 16, places >> 4)
        return words >> (places & 15) & ~(-1 << sizes)
    low = pick_words(load(lanes, view(window[byte:], I32), 0), places >> 5)
    high = pick_words(load(lanes, view(window[byte:], I32), 1), places >> 5)
    beyond: Vector = where(sizes < 32, -1 << sizes, 0)
    return funnel_shift(high, low, places) & ~beyond


def _add_vectors(
    lanes: Lanes,
    widths: Span[U8],
    values: Out[Any],
    scale: int,
    origin: int,
    zigzag: bool,
    window: Span[U8],
    starts: Span[U16],
    short: bool,
) -> None:
    room = stack(U32, 16)
    for at in range(0, len(values), 16):
        if has_wide_permutes():
            store(room, 0, _take(I32x16, window, starts, widths, at, short))
        else:
            store(room, 0, _take(I32x8, window, starts, widths, at, short))
            store(room, 8, _take(I32x8, window, starts, widths, at + 8, short))
        offsets = load(lanes, values, at) + (load(lanes, room, 0) << scale)
        store(values, at, residuals_of(offsets, origin, zigzag, lane_bits(values)))


def add_packed(
    lanes: Lanes,
    widths: Span[U8],
    values: Out[Any],
    scale: int,
    origin: int,
    zigzag: bool,
    packed: Span[U8],
    position: int,
) -> int:
    """The inverse of pack. Each number is shifted up by scale and added to its value, which makes an offset.

    Offsets become residuals in the same pass. widths has room for a whole run.
    """
    bits, starts = lane_bits(values), stack(U16, _STARTS)
    window, used = _window_at(packed, position, stack(U8, _WINDOW)[: bits * RUN // 8 + _BEYOND]), position & 7
    widest = _widest(widths[: len(values)])
    if widest == 0 or widest > 32:
        for at in range(len(values) if widest else 0):
            start, width = used & 7, widths[at]
            number = shift_right(read(window, used >> 3, I64), start) | window[(used >> 3) + 8] << 1 << 63 - start
            values[at], used = values[at] + ((number & low_mask(width)) << scale), used + width
        for at in range(0, len(values), 16):
            store(values, at, residuals_of(load(lanes, values, at), origin, zigzag, bits))
        return (position & -8) + used
    _find_starts(widths[: len(values) + 31 & -32], used, starts)
    if widest <= 16 and not has_wide_permutes():
        _add_vectors(lanes, widths, values, scale, origin, zigzag, window, starts, True)
    else:
        _add_vectors(lanes, widths, values, scale, origin, zigzag, window, starts, False)
    return (position & -8) + starts[len(values)]
