"""Bins: a residual is a symbol, which names a range of 2**width values, and `width` raw bits.

Logarithmic bins are a small float format, as in DEFLATE's distances: exact near the origin, and wider away from it.
They are computed, so they are fast. A table of bins fits any other shape, such as spikes or several modes.
"""

import math
from typing import Any

from shannoncode.counting.code_length import estimated_bits
from shannoncode.models.static.frequencies import distinct
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x16, I64x16, Lanes, U8x16, U8x64
from shannoncode.runtime.scalars import F32, I16, I32, I64, U8, U32, bit_length, where
from shannoncode.runtime.spans import Out, Span, Table, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import (
    Vector,
    at_least,
    at_most,
    bit_lengths,
    convert,
    largest,
    load,
    splat,
    store,
    total,
)
from shannoncode.transforms.arrays.elements import low_mask, padded
from shannoncode.transforms.arrays.prediction import FILL

ONE_SIDED, ZIGZAG, TABLE = range(3)
MOST_MANTISSA, LARGEST_SAMPLE = 7, 4096
RUN = 1024  # residuals that are coded at a time
_TWO_RUNS = 2 * RUN
BITS_PER_COUNT = 7  # about what a symbol adds to a stored table
_LOGS = Table(I16, lambda: (round(256 * math.log2(max(number, 1))) for number in range(LARGEST_SAMPLE + 1)))
_INVERSE_SQUARES = Table(F32, lambda: (1 / max(number * number, 1) for number in range(LARGEST_SAMPLE + 1)))
_RARE_BITS = 0.0002  # what each symbol costs the others, as the rare ones take more than their share of slots
_MOST_LEAVES, _MOST_STARTS = 126, LARGEST_SAMPLE + 1


class Bins(Struct):
    """A residual less the origin, zigzagged or not, is its offset. Offsets are unsigned."""

    kind: int = field(I64)
    origin: int = field(I64)
    mantissa: int = field(I64)  # 2**mantissa bins for each power of two
    shift: int = field(I64)  # the narrowest bins' width
    last: int = field(I64)  # the last symbol
    last_width: int = field(I64)  # its bin holds all greater offsets


class BinTable(Struct):
    lowers: Out[I64] = field(I64, 256)
    widths: Out[U8] = field(U8, 256)


def lane_bits(values: Span[Any]) -> int:
    """32 or 64, for a span that is not empty."""
    return 64 if len(view(values, U8)) == 8 * len(values) else 32


def offsets_of(residuals: Vector, origin: int, zigzag: bool) -> Vector:
    centred = residuals - origin
    return where(centred < 0, ~(centred << 1), centred << 1) if zigzag else centred


def residuals_of(offsets: Vector, origin: int, zigzag: bool, bits: int) -> Vector:
    return (offsets >> 1 & low_mask(bits - 1) ^ -(offsets & 1) if zigzag else offsets) + origin


def symbols_of(lanes: Lanes, offsets: Vector, mantissa: int, shift: int, bits: int) -> Vector:
    """Logarithmic bins' symbols as I32 lanes, not yet limited to the last."""
    room = stack(I32, 16)
    upper = offsets >> shift + mantissa + 1 & low_mask(bits - shift - mantissa - 1)
    # With no two ones in a row, a number cannot round up to the next power of two.
    exponents = at_least(bit_lengths(upper & ~(upper >> 1)), 0)
    store(room, 0, exponents)
    leading = convert(offsets >> load(lanes, room, 0) + shift, I32) & (2 << mantissa) - 1
    symbols: Vector = leading + (exponents << mantissa)
    return symbols


def width_of(mantissa: int, shift: int, symbol: Any) -> Any:
    return max((symbol >> mantissa) - 1, 0) + shift


def lower_of(mantissa: int, shift: int, symbol: int) -> int:
    width: int = width_of(mantissa, shift, symbol)
    return symbol - (width - shift << mantissa) << width


def _split(
    lanes: Lanes, step: int, bins: Bins, symbols: Span[U8], has_fill: bool, parts: Out[U8], widths: Out[U8]
) -> None:
    """In bytes, of which a vector holds many: the widths, and each lower bound's leading bits and their shift."""
    mantissa, shift, last, last_width = bins.mantissa, bins.shift, bins.last, bins.last_width
    for at in range(0, len(symbols), step):
        given = load(lanes, symbols, at)
        symbol = at_most(given, last)
        exponent = at_least(symbol >> mantissa, 1) - 1
        store(parts, at, symbol - (exponent << mantissa))
        store(parts, at + RUN, exponent + shift)
        width = where(symbol == last, last_width, exponent + shift)
        store(widths, at, where(given == FILL, 0, width) if has_fill else width)


@outlined
def bounds(
    lanes: Lanes, bins: Bins, table: BinTable, symbols: Span[U8], has_fill: bool, lowers: Out[Any], widths: Out[U8]
) -> None:
    """The least offset and the width of each symbol's bin, for a run."""
    if bins.kind == TABLE:
        for at in range(len(lowers)):
            lowers[at], widths[at] = table.lowers[symbols[at]], table.widths[symbols[at]]
        return
    parts, whole = stack(U8, _TWO_RUNS), len(lowers) & -64
    _split(U8x64, 64, bins, symbols[:whole], has_fill, parts, widths)
    _split(U8x16, 16, bins, symbols[whole : len(lowers)], has_fill, parts[whole:], widths[whole:])
    for at in range(0, len(lowers), 16):
        store(lowers, at, load(lanes, parts, at) << load(lanes, parts, at + RUN))


@outlined
def _logarithmic_bits(sample: Out[I64], size: int, count: int, kind: int, origin: int, fine: int, shift: int) -> float:
    """The bits for each of `count` residuals like sample[:size], with the table's share."""
    counts, symbols, raw = stack(U32, 256), stack(U8, LARGEST_SAMPLE), splat(I32x16, 0)
    fill(sample[size : padded(size)], origin)
    greatest = raw
    for at in range(0, size, 16):
        offsets = offsets_of(load(I64x16, sample, at), origin, kind == ZIGZAG)
        some = symbols_of(I64x16, offsets, fine, shift, 64)
        store(symbols, at, at_most(some, FILL))
        raw, greatest = raw + where(some < FILL, width_of(fine, 0, some), 0), max(greatest, some)
    fill(counts, 0)
    for at in range(size):
        counts[symbols[at]] += 1
    escapes = counts[FILL] * (width_of(fine, 0, largest(greatest)) + fine + 1 if largest(greatest) > FILL else 1)
    used = distinct(counts)  # a sample's own counts flatter it by 0.72 bits for each (Miller and Madow)
    bits = estimated_bits(counts, counts) + total(raw) + escapes + 0.72 * (used - 1) * (1 - size / count)
    return float(shift + bits / size + used * (BITS_PER_COUNT / count + _RARE_BITS))


def _median_of_three(sample: Span[I64], at: int, step: int) -> int:
    a, b, c = sample[at], sample[at + step], sample[at + 2 * step]
    return max(min(a, b), min(max(a, b), c))


def ninther(sample: Span[I64]) -> int:
    """Tukey's rough median."""
    step, medians = (len(sample) - 1) // 8, stack(I64, 3)
    for third in range(3):
        medians[third] = _median_of_three(sample, 3 * third * step, step)
    return _median_of_three(medians, 0, 1)


@outlined
def quick_bits(sample: Out[I64], size: int, count: int, centred: bool) -> float:
    """About the bits for each residual, to compare predictions by. centred: most likely about zero."""
    middle = ninther(sample[:size])
    least = middle
    for at in range(size):
        least = min(least, sample[at])
    if centred and least < 0 and abs(middle) <= -least >> 1:
        return _logarithmic_bits(sample, size, count, ZIGZAG, 0, 1, 0)
    shift = min(max(bit_length(middle - least) - 4, 0), 58)
    one_sided = _logarithmic_bits(sample, size, count, ONE_SIDED, least, 3, shift)
    return min(one_sided, _logarithmic_bits(sample, size, count, ZIGZAG, middle, 1, 0))


@outlined
def _try_bins(bins: Bins, sample: Out[I64], size: int, count: int, trial: Bins, best: float) -> float:
    bits = _logarithmic_bits(sample, size, count, trial.kind, trial.origin, trial.mantissa, trial.shift)
    if trial.kind == ONE_SIDED and sample[size >> 3] <= 0 <= sample[size * 7 >> 3] and sample[0] < 0:
        bits += 0.15  # of residuals about zero, classes tell more if they are zigzagged
    if bits < best:
        bins.kind, bins.origin, bins.mantissa, bins.shift = trial.kind, trial.origin, trial.mantissa, trial.shift
    return min(bits, best)


@outlined
def fit_logarithmic(bins: Bins, sample: Out[I64], size: int, count: int, least: int, bits: int) -> float:
    """The best logarithmic bins for a sorted sample of residuals of so many bits. Give the bits for each.

    least: of all the residuals. Those below a one-sided origin wrap round, and cost all their bits.
    """
    middle, trial, best = sample[size >> 1], stack(Bins, 1)[0], 1e9
    near, spread = sample[size * 9 >> 4] - sample[size * 7 >> 4], sample[size * 3 >> 2] - sample[size >> 2]
    # A sample's median is only so accurate, and differences are often exactly zero.
    trial.kind, trial.origin = ZIGZAG, 0 if 0 <= abs(middle) <= spread >> 3 else middle
    usual = 2 + int(count >= 1 << 17)
    coarse = max(bit_length(near) - usual - 1, 0)
    # The second is for a spike at the centre, or else for a sharp edge.
    for mantissa, shift in ((usual, coarse), (2, 0) if coarse > 2 else (4, coarse)):
        trial.mantissa, trial.shift = mantissa, min(shift, bits - mantissa - 2)
        best = _try_bins(bins, sample, size, count, trial, best)
    within = 0 <= sample[0] - least <= middle - sample[0]
    trial.kind, trial.origin = ONE_SIDED, least if within else 2 * sample[0] - sample[min(3, size - 1)]
    reach = bit_length(sample[size * 7 >> 3] - trial.origin)
    for mantissa, shift in ((2, 0), (4, reach - 5), (4, reach - 6), (MOST_MANTISSA, 0)):
        if mantissa < MOST_MANTISSA or bit_length(sample[size - 1] - trial.origin) <= 8:
            trial.mantissa, trial.shift = mantissa, min(max(shift, 0), bits - mantissa - 2)
            best = _try_bins(bins, sample, size, count, trial, best)
    return best


def _leaf_width(sample: Span[I64], start: int, end: int) -> int:
    return bit_length(sample[start] - sample[0] ^ sample[end - 1] - sample[0])


def _prune(sample: Span[I64], count: int, penalty: float, starts: Out[I32]) -> tuple[int, float]:
    """The leaves of the sample's binary trie that describe it in the fewest bits, and those bits.

    A leaf pays for its place as far as the sample, or a stored table, must tell where it is.
    """
    size, whole = len(sample), _leaf_width(sample, 0, len(sample))
    log_size, sampled = _LOGS[size] / 256, size / count
    levels, firsts, costs = stack(I64, 66), stack(I64, 66), stack(F32, 66)
    depth = leaves = end = 0
    while end < size:
        start, first = end, leaves
        while end < size and sample[end] == sample[start]:
            end += 1
        level = _leaf_width(sample, end - 1, end + 1) if end < size else 65
        starts[leaves], leaves, split, width = start, leaves + 1, 1e9, 0
        while True:
            held = end - starts[first]
            place = (24 + whole - width) * max(sampled, _INVERSE_SQUARES[held])
            cost = held * (log_size - _LOGS[held] / 256 + width) + penalty + place
            if cost <= split:
                leaves = first + 1
            cost = min(cost, split)
            if depth == 0 or levels[depth - 1] > level:
                break
            depth -= 1
            first, split, width = firsts[depth], cost + costs[depth], levels[depth]
        levels[depth], firsts[depth], costs[depth], depth = level, first, cost, depth + 1
    return leaves, costs[0]


@outlined
def fit_table(bins: Bins, table: BinTable, sample: Span[I64], count: int) -> float:
    """A table of bins for a sorted sample: the leaves, and the gaps between them. Give the bits for each residual.

    The table's lower bounds are only where to cut, until the residuals themselves have been put in the bins.
    """
    starts, penalty = stack(I32, _MOST_STARTS), 3.0
    leaves, bits = _prune(sample, count, penalty, starts)
    while leaves > _MOST_LEAVES:
        penalty *= 2
        leaves, bits = _prune(sample, count, penalty, starts)
    starts[leaves], last, origin = len(sample), 0, sample[len(sample) >> 1]
    table.lowers[0] = -1 << 63
    for leaf in range(leaves):
        width = _leaf_width(sample, starts[leaf], starts[leaf + 1])
        lower = (sample[starts[leaf]] - sample[0] & ~low_mask(width)) + sample[0] - origin
        for cut in (lower, lower + low_mask(width) + 1):
            if cut > table.lowers[last]:
                last += 1
                table.lowers[last] = cut
    bins.kind, bins.origin, bins.mantissa, bins.shift, bins.last, bins.last_width = TABLE, origin, 0, 0, last, 0
    return (bits - (penalty - 3) * leaves) / len(sample)
