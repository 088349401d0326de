"""Choosing a column's fill value, representation and order of differences, by their code lengths on a sample."""

from typing import Any

from shannoncode.models.arrays.bins import fit_table, ninther, quick_bits
from shannoncode.models.arrays.column import Column
from shannoncode.models.arrays.divisors import binary_scale, common_multiple, find_step, fraction_on_scale, zero_bits
from shannoncode.models.arrays.sample import (
    OWN,
    PLANE,
    ROW,
    SORTED,
    Sample,
    Search,
    choose_fill,
    draw,
    is_finite,
    line_of,
    mark_fill,
)
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import I64x16
from shannoncode.runtime.scalars import I32, I64, U8, shift_right
from shannoncode.runtime.spans import Out, Span, copy, fill, view
from shannoncode.sources.layouts import FLOAT
from shannoncode.transforms.arrays.dictionary import most_entries
from shannoncode.transforms.arrays.elements import gather, low_mask, mantissa_bits, padded
from shannoncode.transforms.arrays.representation import (
    DICTIONARY,
    FIXED_POINT,
    INTEGER,
    MAGNITUDE,
    ORDERED,
    SCALED,
    Representation,
    divide_out,
    from_latents,
    to_integers,
)

_FLOAT32_SHIFT = 29  # the bits of a double that a float32 leaves unused


def _subtract(minuends: Span[I64], subtrahends: Span[I64], differences: Out[I64]) -> None:
    for at in range(len(differences)):
        differences[at] = minuends[at] - subtrahends[at]


def _count_distinct(values: Span[I64]) -> tuple[int, int, int, int]:
    """Of sorted values: how many are distinct, occur once, occur twice, and are 1 above the one before."""
    distinct = once = twice = adjacent = run = 0
    for at in range(len(values)):
        run += 1
        ends = at + 1 == len(values) or values[at + 1] != values[at]
        distinct, once, twice = distinct + ends, once + (ends & (run == 1)), twice + (ends & (run == 2))
        adjacent, run = adjacent + (values[at] - values[max(at - 1, 0)] == 1), run * (1 - ends)
    return distinct, once, twice, adjacent


def _side_bits(column: Column, trial: Representation, sample: Sample) -> tuple[float, float]:
    """The raw bits and the corrections that each element needs beside its latent."""
    size, corrections, raw, wrong = sample.size, sample.spare[: padded(sample.size)], 0, 0
    copy(corrections, line_of(sample, sample.latents, OWN))
    from_latents(I64x16, column.elements, trial, corrections, sample.widths)
    _subtract(line_of(sample, sample.words, OWN), corrections, corrections)
    for at in range(size if trial.mapping == FIXED_POINT else 0):
        raw, corrections[at] = raw + sample.widths[at], corrections[at] & low_mask(trial.shift)
    for at in range(size):
        wrong |= corrections[at]
    return raw / size, quick_bits(corrections, size, column.elements.count, False) + 0.02 if wrong else 0.0


def _order_bits(search: Search, sample: Sample, count: int, narrow: bool) -> tuple[float, int]:
    """The best prediction's bits and order. It uses up the latents."""
    size, latents, spare = sample.size, sample.latents, sample.spare[: padded(sample.size)]
    own, mapping = line_of(sample, latents, OWN), search.trial.mapping
    unpredicted = 1e9 if mapping == FIXED_POINT else quick_bits(own, size, count, False)
    if mapping == MAGNITUDE:
        return unpredicted, 0
    best, best_order = 1e9, 0
    for line, lag in ((ROW, search.row), (PLANE, search.plane)):
        if lag and narrow and search.predicted:
            _subtract(own, line_of(sample, latents, line), spare)
            best = min(best, quick_bits(spare, size, count, True))
    before = 1e9
    for order in range(1, (sample.lines - OWN) * search.predicted):
        both = latents[OWN * len(own) : (sample.lines - order) * len(own)]
        _subtract(both, latents[(OWN + 1) * len(own) :], both)
        bits = quick_bits(own, size, count, True) + 64 * order / count
        if bits < best:
            best, best_order = bits, order
        if bits > before - 0.05 or bits > unpredicted + 0.2:
            break
        before = bits
    search.predictable |= best < unpredicted + 0.3 < 1e9
    if mapping != FIXED_POINT and best > 0.6 * unpredicted - 2:
        table = fit_table(sample.bins, sample.table, line_of(sample, latents, SORTED)[:size], count)
        unpredicted = min(unpredicted, 1.01 * table + 0.1)
    return (best, best_order) if best < unpredicted else (unpredicted, 0)


@outlined
def _try(column: Column, search: Search, sample: Sample, base: int, multiple: int) -> None:
    trial, elements, size = search.trial, column.elements, sample.size
    latents = sample.latents[: sample.lines * padded(size)]
    to_integers(I64x16, elements, trial, sample.words, latents)
    trial.base, trial.multiple = base, multiple
    divide_out(I64x16, trial, latents)
    raw, corrections = _side_bits(column, trial, sample)
    distinct, once, _, adjacent = _count_distinct(latents[:size])
    search.dense |= trial.mapping != FIXED_POINT and corrections < 0.1 and 4 * adjacent >= 3 * (distinct - once - 1)
    narrow = elements.size < 8 or shift_right(latents[size - 1] - latents[0], 31) == 0
    bits, order = _order_bits(search, sample, elements.count, narrow)
    # Filters gain most in fixed point, and are fitted only later.
    bits += raw + corrections - (0.3 if trial.mapping == FIXED_POINT and 3 < bits < 24 else 0.0)
    if bits < search.bits - 0.02:
        copy(view(column.representation, I64), view(trial, I64))
        column.order, search.bits = order, bits


@outlined
def _try_integers(column: Column, search: Search, sample: Sample) -> None:
    """With and without a common multiple."""
    integers = line_of(sample, sample.latents, OWN)
    to_integers(I64x16, column.elements, search.trial, line_of(sample, sample.words, OWN), integers)
    multiple, base = common_multiple(integers[: sample.size])
    middle, wide = ninther(integers[: sample.size]), column.elements.size == 8
    power = 1 << zero_bits(integers[: sample.size], 40, 1)
    if multiple > 1:
        _try(column, search, sample, base, multiple)
    if max(multiple, 4) < power < 1 << 40:  # most are multiples of it, as foreign floats are
        _try(column, search, sample, 0, power)
    if multiple == 1 or not search.dense:
        far = wide and abs(middle) >> 24 != 0  # a base may let the latents fit 32 bits
        _try(column, search, sample, middle if far else 0, int(far))


def _try_scales(column: Column, search: Search, sample: Sample) -> None:
    trial, elements = search.trial, column.elements
    trial.mapping, trial.multiplier, trial.divisor = SCALED, 1.0, 1.0
    shift, best = _FLOAT32_SHIFT if elements.size == 8 and trial.shift >= _FLOAT32_SHIFT else 0, 0.4
    for digits in range(10 if elements.size == 4 or shift else 17):
        trial.shift = shift if digits else 0
        fraction = fraction_on_scale(elements, sample, trial.shift, trial.divisor)
        if fraction > best + 0.02:
            best = fraction
            _try_integers(column, search, sample)
        if best > 0.98:
            break
        trial.divisor *= 10
    if search.dense and best > 0.98:
        return
    trial.shift = shift
    trial.divisor = binary_scale(elements, line_of(sample, sample.words, OWN)[: min(sample.size, 256)])
    if trial.divisor:
        _try_integers(column, search, sample)
    if not find_step(elements, sample, trial):
        return
    if fraction_on_scale(elements, sample, trial.shift, trial.divisor / trial.multiplier) > 0.8:
        _try_integers(column, search, sample)


def _top_exponent(column: Column, words: Span[Any], limit: int) -> int:
    """The greatest exponent below the limit, among finite words."""
    elements, top, mantissa = column.elements, 1, mantissa_bits(column.elements)
    exponents = low_mask(8 * elements.size - 1 - mantissa)
    limit = min(limit, exponents)
    for at in range(len(words)):
        exponent = words[at] >> mantissa & exponents
        top = max(top, exponent if exponent < limit else 0)
    return top


@outlined
def _try_all(column: Column, search: Search, sample: Sample) -> None:
    trial, elements, words = search.trial, column.elements, sample.words[: sample.size]
    if column.representation.mapping == DICTIONARY:
        trial.mapping = DICTIONARY
        _try(column, search, sample, 0, 0)
    elif elements.kind < FLOAT:
        trial.mapping = INTEGER
        _try_integers(column, search, sample)
    else:
        trial.mapping, trial.shift = ORDERED, zero_bits(words, mantissa_bits(elements), 6)
        _try(column, search, sample, 0, 0)
        if column.order == 0 and is_finite(elements, words[0]):
            trial.mapping = MAGNITUDE
            _try(column, search, sample, 0, 0)
        if search.predictable:
            trial.mapping, trial.top = FIXED_POINT, _top_exponent(column, words, 1 << 11)
            _try(column, search, sample, 0, 0)
            trial.top = 0
        if elements.size >= 4:
            _try_scales(column, search, sample)


def _choose(
    column: Column, sample: Sample, words: Span[Any], is_fill: Out[U8], row: int, plane: int, predicted: bool
) -> Search:
    fill(view(sample.search, U8), 0)
    elements, count, search = column.elements, column.elements.count, sample.search
    search.row, search.plane, search.bits, search.predicted = row, plane, 1e9, predicted
    if column.representation.mapping != DICTIONARY:
        draw(sample, elements, words[:count], is_fill[:0], row, plane)
        choose_fill(column, sample)
        if column.has_fill:
            mark_fill(words[: padded(count)], column.fill, is_fill)
    if column.has_fill or column.representation.mapping == DICTIONARY:
        draw(sample, elements, words[:count], is_fill[: count * column.has_fill], row, plane)
    _try_all(column, search, sample)
    if column.representation.mapping == FIXED_POINT:  # the sample may have missed the greatest
        column.representation.top = _top_exponent(column, words[:count], column.representation.top + 3)
    return search


@kernel
def choose(
    source: Span[U8],
    column: Column,
    words: Out[U8],
    is_fill: Out[U8],
    row: int,
    plane: int,
    predicted: bool,
    sample: Sample,
) -> float:
    """Gather a column's words, mark its fill and choose for it. The column has only its elements filled in.

    Give the bits for each element if a dictionary might take fewer, and otherwise 0.
    """
    gather(column.elements, source, words)
    if column.elements.size == 8:
        search = _choose(column, sample, view(words, I64), is_fill, row, plane, predicted)
    else:
        search = _choose(column, sample, view(words, I32), is_fill, row, plane, predicted)
    distinct, once, twice, _ = _count_distinct(sample.words[: sample.size])
    unseen = once * (once - 1) // (2 * twice + 2)  # Chao's estimate
    few = distinct > once and distinct + unseen < most_entries(column.elements.count, search.bits)
    return search.bits if few and not search.dense else 0.0


@kernel
def choose_for_ranks(
    column: Column, ranks: Span[I32], is_fill: Out[U8], row: int, plane: int, predicted: bool, sample: Sample
) -> float:
    """Likewise for a copy of that column, once its words have been ranked. Give the bits for each element."""
    elements = column.elements
    size, kind = elements.size, elements.kind
    column.representation.mapping, elements.size, elements.kind = DICTIONARY, 4, 0
    bits = _choose(column, sample, ranks, is_fill, row, plane, predicted).bits
    elements.size, elements.kind = size, kind
    return bits
