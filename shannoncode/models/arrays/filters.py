"""Fitting a column's linear filters: least squares on a sample, reweighted so that large residuals do not rule it."""

from shannoncode.models.arrays.bins import LARGEST_SAMPLE, quick_bits
from shannoncode.models.arrays.column import Column
from shannoncode.models.arrays.sample import sample_size, sampled
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import F32x16, F64x16, I32x16, I32x32, I64x16, U8x16
from shannoncode.runtime.scalars import F32, F64, I32, I64, U8, bit_length, where
from shannoncode.runtime.spans import Out, Span, copy, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, mask_bits, splat, store, total
from shannoncode.transforms.arrays.elements import padded
from shannoncode.transforms.arrays.prediction import (
    CHUNK,
    MOST_TAPS,
    NEAREST_TAP,
    WEIGHT_BITS,
    Filter,
    accumulate,
    clear_fill,
    difference,
    rounded,
    run_filter,
    run_lpc,
)
from shannoncode.transforms.arrays.representation import MAGNITUDE

_TARGET = 15  # the line of the design matrix after those of the taps on trial
_FEWEST = 512  # elements worth a filter
_GREATEST_WEIGHT = 64.0
# What a stage must save, in bits for each element, to be worth the time that decoding spends on it.
_ROWS_PENALTY, _LPC_PENALTY, _CHANNEL_PENALTY = 0.03, 0.12, 0.04


class Regression(Struct):
    lags: Out[I64] = field(I64, _TARGET + 1)  # those on trial, the farthest first
    weights: Out[F64] = field(F64, _TARGET + 1)
    gram: Out[F64] = field(F64, 256)
    design: Out[F32] = field(F32, (_TARGET + 1) * (LARGEST_SAMPLE + 16))
    counted: Out[F32] = field(F32, LARGEST_SAMPLE)  # 0 for fill, or 1
    residuals: Out[F32] = field(F32, LARGEST_SAMPLE)
    weighted: Out[F32] = field(F32, LARGEST_SAMPLE)
    whole: Out[I64] = field(I64, LARGEST_SAMPLE)
    spare: Out[I32] = field(I32, CHUNK)


def _line(fit: Regression, line: int, size: int) -> Out[F32]:
    return fit.design[line * (size + 16) :][:size]


def _fill_gram(fit: Regression, taps: int, size: int, own: float) -> None:
    """Sums of products. A residual weighs as the slope of its code length does, which falls with its size.

    own: 0 at first, when the residuals are only the values, and no more than their local scale should count.
    """
    for at in range(0, size, 16):
        residuals = load(F32x16, fit.residuals, at)
        scale = total(abs(residuals)) / 16 + 0.5
        store(fit.residuals, at, load(F32x16, fit.counted, at) / (residuals * residuals * own + scale * scale))
    fill(fit.gram, 0)
    for turn in range(taps + 1):
        first = turn if turn < taps else _TARGET
        for at in range(0, size, 16):
            store(fit.weighted, at, load(F32x16, _line(fit, first, size), at) * load(F32x16, fit.residuals, at))
        for other in range(turn + 1):
            second, sums = other if other < taps else _TARGET, splat(F32x16, 0)
            for at in range(0, size, 16):
                sums += load(F32x16, fit.weighted, at) * load(F32x16, _line(fit, second, size), at)
            fit.gram[16 * first + second] = fit.gram[16 * second + first] = total(sums)


def _select(fit: Regression, taps: int, size: int) -> int:
    """Forward selection by Gauss-Jordan elimination: take the tap that explains most, while it explains enough."""
    gram, floors, taken = fit.gram, stack(F64, 16), 0
    for tap in range(taps):
        floors[tap] = 3e-6 * gram[17 * tap] + 1e-20  # what is left of a tap below this is rounding
    for _ in range(min(taps, MOST_TAPS)):
        best, most = -1, max(gram[17 * _TARGET] * (0.015 + 3 / size), 1e-20)
        for tap in range(taps):
            explained = gram[16 * tap + _TARGET] * gram[16 * tap + _TARGET] / max(gram[17 * tap], 1e-20)
            if not taken >> tap & 1 and gram[17 * tap] > floors[tap] and explained > most:
                best, most = tap, explained
        if best < 0:
            break
        pivot, taken = load(F64x16, gram, 16 * best) / gram[17 * best], taken | 1 << best
        for line in range(16):
            store(gram, 16 * line, load(F64x16, gram, 16 * line) - pivot * gram[16 * line + best])
        store(gram, 16 * best, pivot)
    for tap in range(taps):
        weight = min(max(gram[16 * tap + _TARGET], -_GREATEST_WEIGHT), _GREATEST_WEIGHT) * (1 << WEIGHT_BITS)
        fit.weights[tap] = int(weight + (0.5 if weight > 0 else -0.5)) if taken >> tap & 1 else 0
    return taken


@outlined
def _filtered_bits(fit: Regression, taps: int, size: int, count: int) -> float:
    """Leave the sample's residuals under the weights, and give the bits for each."""
    copy(fit.residuals, _line(fit, _TARGET, size))
    for tap in range(taps):
        weight, line = fit.weights[tap] / (1 << WEIGHT_BITS), _line(fit, tap, size)
        for at in range(0, size if weight else 0, 16):
            store(fit.residuals, at, load(F32x16, fit.residuals, at) - load(F32x16, line, at) * weight)
    kept = 0
    for at in range(0, size, 16):
        store(fit.whole, at, rounded(load(F32x16, fit.residuals, at)))
    for at in range(size):
        fit.whole[kept] = fit.whole[at]
        kept += fit.counted[at] != 0
    return quick_bits(fit.whole, kept, count, True) if kept else 0.0


def _try_whole_weights(fit: Regression, taps: int, size: int, count: int, bits: float) -> float:
    """Where weights are nearly whole, as Lorenzo's are, the sample's noise may be all that sets them apart."""
    fitted, farthest = stack(F64, 16), 0.0
    copy(fitted, fit.weights)
    for tap in range(taps):
        fit.weights[tap] = int(fitted[tap]) + (1 << WEIGHT_BITS - 1) & -1 << WEIGHT_BITS
        farthest = max(farthest, abs(fit.weights[tap] - fitted[tap]))
    if farthest < 1 << WEIGHT_BITS - 4:
        whole = _filtered_bits(fit, taps, size, count)
        if whole < bits + 0.005:
            return whole
    copy(fit.weights, fitted)
    return bits


@outlined
def _fit(
    filter_: Filter, fit: Regression, taps: int, source: Span[I32], values: Span[I32], is_fill: Span[U8], penalty: float
) -> float:
    """Fit the first `taps` lags. Give the bits for each residual. Unless it saves the penalty, the filter is empty."""
    size, first = min(2 * sample_size(len(values)), LARGEST_SAMPLE), padded(fit.lags[0])
    runs, size = min(size, len(values) - first) >> 4, min(size, len(values) - first) & -16
    for run in range(runs):
        at = first + 16 * sampled(run, runs, len(values) - first >> 4, is_fill[:0])
        for tap in range(taps):
            store(_line(fit, tap, size), 16 * run, load(F32x16, source, at - fit.lags[tap]))
        store(_line(fit, _TARGET, size), 16 * run, load(F32x16, values, at))
        ones = splat(F32x16, 1)
        store(fit.counted, 16 * run, where(load(U8x16, is_fill, at) == 0, ones, 0.0) if len(is_fill) else ones)
    plain, filter_.count = _filtered_bits(fit, 0, size, len(values)), 0
    for turn in range(1 + (len(values) >= 1 << 16)):
        _fill_gram(fit, taps, size, float(turn))
        if not _select(fit, taps, size):
            return plain
        bits = _filtered_bits(fit, taps, size, len(values))
        if turn == 0 and bits > plain - penalty / 2:
            return plain
    bits = _try_whole_weights(fit, taps, size, len(values), bits)
    for tap in range(taps):
        if fit.weights[tap]:
            chosen = filter_.taps[filter_.count]
            chosen.lag, chosen.weight, filter_.count = fit.lags[tap], int(fit.weights[tap]), filter_.count + 1
    bits += penalty * min(plain / 4, 1) + filter_.count * (40 / len(values) + 1 / size)
    filter_.count *= bits < plain
    return min(bits, plain)


def _grid_lags(lags: Out[I64], row: int, plane: int, count: int) -> int:
    """The neighbours in the rows and planes before, as far as a vector can use them. Give their number."""
    taps, two = 0, 2 * row
    in_planes = 2 * plane, plane + row, plane + 1, plane, plane - 1, plane - row
    in_rows = two + 1, two, two - 1, row + 2, row + 1, row, row - 1, row - 2
    for index in range(0 if plane else 6, 14):
        lag = in_planes[index] if index < 6 else in_rows[index - 6]
        if NEAREST_TAP <= lag <= count - (count >> 2):
            lags[taps] = lag
            taps += taps == 0 or lag < lags[taps - 1]
    return taps


@outlined
def _period(values: Span[I32]) -> int:
    """How far back the last 32 values have occurred before, as a table's key does in each group; or 0."""
    last, tries = len(values) - 32, 0
    wanted = load(I32x32, values, last)
    if mask_bits(wanted != values[last]) == 0:
        return 0
    for start in range(last - 32, len(values) >> 2, -16):
        found = mask_bits((load(I32x16, values, start) == wanted[0]) & (load(I32x16, values, start + 31) == wanted[31]))
        while found:
            at, found, tries = start + bit_length(found) - 1, found ^ 1 << bit_length(found) - 1, tries + 1
            if mask_bits(load(I32x32, values, at) != wanted) == 0:
                return last - at
        if tries > 256:
            break
    return 0


@outlined
def _predict_by_rows(
    column: Column, fit: Regression, values: Out[I32], is_fill: Span[U8], row: int, plane: int
) -> None:
    """The best order under a filter may be one more or less than the best without."""
    count, trial = column.elements.count, stack(Filter, 1)[0]
    row = row if row or count < _FEWEST else _period(values[:count])
    taps = _grid_lags(fit.lags, row, plane, count) if count >= _FEWEST and row else 0
    lowest = max(column.order - (count >= 1 << 16), 0) if taps else column.order
    highest, least = min(column.order + 1, 3) if taps else column.order, 1e9
    for order in range(max(highest, lowest) + 1):
        if order:
            difference(I32x16, values, is_fill)
        if order >= lowest and taps:
            bits = _fit(trial, fit, taps, values, values[:count], is_fill, _ROWS_PENALTY)
            if bits < least - 0.01:
                least, column.order = bits, order
                copy(view(column.rows, I64), view(trial, I64))
            else:
                break
    for _ in range(order - column.order):
        accumulate(I32x16, values, values, 0)
        clear_fill(I32x16, values, is_fill)
    run_filter(column.rows, 1, values, values, is_fill, 0, -1)


def _predict_by_neighbours(column: Column, fit: Regression, latents: Out[I32]) -> None:
    count = column.elements.count
    for tap in range(_TARGET):
        fit.lags[tap] = _TARGET - tap
    nearest = _TARGET if count >= 1 << 16 else 8
    copy(fit.lags, fit.lags[_TARGET - nearest :])
    _fit(column.lpc, fit, nearest, latents, latents[:count], view(latents, U8)[:0], _LPC_PENALTY)
    for start in range(0, count if column.lpc.count else 0, CHUNK):
        run_lpc(column.lpc, latents[start:], fit.spare, -1)


@kernel
def predict(
    column: Column,
    latents: Out[U8],
    is_fill: Span[U8],
    row: int,
    plane: int,
    kept: Out[I32],
    has_kept: bool,
    keep: bool,
    fit: Regression,
) -> bool:
    """Fit the filters, and turn the latents into residuals. latents has room for whole chunks.

    has_kept: kept has the residuals of the channel before. keep: the next wants these. Say whether it will get them.
    """
    count = column.elements.count
    is_fill = is_fill[: padded(count) * column.has_fill]
    if column.wide:
        for _ in range(column.order):
            difference(I64x16, view(latents, I64)[: padded(count)], is_fill)
        return False
    if column.representation.mapping == MAGNITUDE:
        return False
    values = view(latents, I32)[: padded(count)]
    _predict_by_rows(column, fit, values, is_fill, row, plane)
    if column.has_fill or count < _FEWEST:
        return False
    if column.order or column.rows.count:
        _predict_by_neighbours(column, fit, view(latents, I32))
    fit.lags[0], column.kept = 0, keep
    if has_kept:
        _fit(column.channel, fit, 1, kept, values[:count], is_fill, _CHANNEL_PENALTY)
    for start in range(0, len(values) if keep or column.channel.count else 0, CHUNK):
        copy(fit.spare, values[start:])
        run_filter(column.channel, 1, kept[start:], values[start : start + CHUNK], is_fill, 0, -1)
        copy(kept[start : len(values)], fit.spare)
    return keep
