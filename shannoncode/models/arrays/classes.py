"""Classes: calm and rough segments of residuals get tables of their own.

Each group of 16 to 256 residuals is given a class by its mean size, and the class is stored. That is forward
adaptation: it learns nearly as much as a context of the neighbours would, and no symbol waits for the one before.
"""

from shannoncode.counting.code_length import add_counts, estimated_bits, rough_log2, rounding_bits
from shannoncode.models.arrays.bins import BITS_PER_COUNT
from shannoncode.models.static.frequencies import distinct, row_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import F32x4, F32x16, Lanes, Pattern, U8x16, U8x64
from shannoncode.runtime.scalars import F32, I32, I64, U8, U32, bit_length
from shannoncode.runtime.spans import Out, Span, copy, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import at_least, load, shuffle, splat, store, total
from shannoncode.transforms.arrays.elements import padded

MOST_CLASSES, LEAST_GROUP_BITS, MOST_GROUP_BITS = 64, 4, 8
_ALL_FILL, _ALL_ZERO, _FIRST_SIZED = range(3)
_SLOT_BITS = 11  # the precision of the coder's tables
_CLASS_BITS = 2.0  # about what a group's class costs
_TABLE_PENALTY = 400  # in bits, for the time that a decoder spends on a table
_EVENS, _ODDS = Pattern(range(0, 32, 2)), Pattern(range(1, 32, 2))


class Classes(Struct):
    count: int = field(I64)
    group_bits: int = field(I64)  # a group has 2**group_bits residuals
    differenced: int = field(I64)  # whether each class is coded less the one before


class Counts(Struct):
    fine: Out[U32] = field(U32, MOST_CLASSES << 8)
    symbols: Out[U32] = field(U32, MOST_CLASSES << 8)  # a row for each class
    classes: Out[U32] = field(U32, 256)


def groups_of(classes: Classes, count: int) -> int:
    return (count - 1 >> classes.group_bits) + 1


def stream_starts(classes: Classes, of_group: Span[U8], count: int, starts: Out[I64], lengths: Out[I64]) -> None:
    """Where each class's symbols lie, once they are gathered. The last group may be short."""
    fill(lengths, 0)
    for group in range(len(of_group)):
        lengths[of_group[group]] += 1 << classes.group_bits
    lengths[of_group[len(of_group) - 1]] -= (len(of_group) << classes.group_bits) - count
    start = 0
    for number in range(len(starts)):
        starts[number], start = start, start + padded(lengths[number])


def _move(
    lanes: Lanes,
    step: int,
    bits: int,
    of_group: Span[U8],
    first: int,
    symbols: Out[U8],
    cursors: Out[I64],
    streams: Out[U8],
    back: bool,
) -> None:
    for at in range(0, len(symbols), step):
        number = of_group[first + at >> bits]
        cursor = cursors[number]
        cursors[number] = cursor + step
        if back:
            store(symbols, at, load(lanes, streams, cursor))
        else:
            store(streams, cursor, load(lanes, symbols, at))


def regroup(
    classes: Classes, of_group: Span[U8], first: int, symbols: Out[U8], cursors: Out[I64], streams: Out[U8], back: bool
) -> None:
    """Copy the symbols of the residuals from the first on to their classes' streams, or back."""
    bits, whole = classes.group_bits, len(symbols) & -64 if classes.group_bits >= 6 else 0
    _move(U8x64, 64, bits, of_group, first, symbols[:whole], cursors, streams, back)
    _move(U8x16, 16, bits, of_group, first + whole, symbols[whole:], cursors, streams, back)


def _halve(sizes: Span[F32], groups: int, halved: Out[F32]) -> None:
    for at in range(0, groups, 32):
        a, b = load(F32x16, sizes, at), load(F32x16, sizes, at + 16)
        store(halved, at >> 1, (shuffle(a, b, _EVENS) + shuffle(a, b, _ODDS)) * 0.5)


def _choose_groups(classes: Classes, sizes: Out[F32], vectors: int) -> Out[F32]:
    """The group that costs least if residuals are Laplacian at their group's scale. Give those groups' mean sizes.

    sizes has the mean for each vector, and is followed by room for as many again, and 512 more.
    """
    groups, start, chosen, least = vectors, 0, 0, 1e30
    for bits in range(LEAST_GROUP_BITS, MOST_GROUP_BITS + 1):
        level, logs, end = sizes[start:], splat(F32x16, 0), groups + 31 & -32
        fill(level[groups:end], level[groups - 1])
        for at in range(0, groups & -16, 16):
            logs += rough_log2(at_least(load(F32x16, level, at), 0) + 1)
        mean = total(logs)
        for at in range(groups & -16, groups):
            mean += rough_log2(splat(F32x4, max(level[at], 0) + 1))[0]
        cost = mean / groups + _CLASS_BITS / (1 << bits)
        if cost < least:
            least, chosen, classes.group_bits = cost, start, bits
        _halve(level, groups, level[end:])
        groups, start = groups + 1 >> 1, start + end
    return sizes[chosen : chosen + (vectors - 1 >> classes.group_bits - LEAST_GROUP_BITS) + 1]


def _grade(sizes: Span[F32], finest: int, grades: Out[U8]) -> None:
    """Fine classes, in equal steps of the sizes' logarithms, which their bits are, about their mean."""
    keys, summed, sized, spread = view(sizes, I32), 0, 0, 0
    for group in range(len(keys)):
        summed, sized = summed + max(keys[group], 0), sized + (keys[group] > 0)
    mean = summed // max(sized, 1)
    for group in range(len(keys)):
        spread += abs(keys[group] - mean) * (keys[group] > 0)
    step = min(max(bit_length(spread // max(sized, 1)) - finest, 17), 23)
    for group in range(len(keys)):
        grade = min(max((keys[group] - mean >> step) + MOST_CLASSES // 2, _FIRST_SIZED), MOST_CLASSES - 1)
        grades[group] = grade if keys[group] > 0 else _ALL_FILL if keys[group] else _ALL_ZERO


@outlined
def _merge(
    classes: Classes, counts: Counts, grades: Span[U8], in_grade: Span[U32], coarse: int, merged: Out[U8]
) -> int:
    """Merge 2**coarse fine classes at a time, and rare ones with the next. Give the bits that the symbols then take."""
    count, held, key, enough = 0, 0, -1, 256 + (len(grades) << classes.group_bits >> 8) >> classes.group_bits
    for grade in range(MOST_CLASSES):
        if in_grade[grade]:
            own = grade >> coarse if grade >= _FIRST_SIZED or 1 << coarse >= MOST_CLASSES else grade - 3
            if count == 0 or (own != key and held >= enough):
                fill(row_of(counts.symbols, count), 0)
                count, held = count + 1, 0
            add_counts(row_of(counts.symbols, count - 1), row_of(counts.fine, grade))
            merged[grade], key, held = count - 1, own, held + in_grade[grade]
    bits, plain, steps, before = 0, counts.classes, stack(U32, 256), 0
    for number in range(count):
        row = row_of(counts.symbols, number)
        bits += estimated_bits(row, row) + rounding_bits(row, _SLOT_BITS)
        bits += BITS_PER_COUNT * distinct(row) + _TABLE_PENALTY
    classes.count, classes.differenced = count, 0
    fill(plain, 0)
    if count == 1:
        return bits
    fill(steps, 0)
    for grade in range(MOST_CLASSES):
        plain[merged[grade] if in_grade[grade] else 0] += in_grade[grade]
    for group in range(len(grades)):
        steps[merged[grades[group]] - before & 255] += 1
        before = merged[grades[group]]
    if estimated_bits(steps, steps) < estimated_bits(plain, plain):
        classes.differenced = 1
        copy(plain, steps)
    return bits + estimated_bits(plain, plain) + _TABLE_PENALTY


@outlined
def classify(classes: Classes, counts: Counts, symbols: Span[U8], sizes: Out[F32], of_group: Out[U8]) -> None:
    """Give each group a class, and count each class's symbols.

    sizes: for each vector of residuals, their mean distance from the origin; a little below 0 if all are fill.
    """
    means = _choose_groups(classes, sizes, len(symbols) + 15 >> 4)
    grades, in_grade, merged = of_group[: len(means)], stack(U32, MOST_CLASSES), stack(U8, MOST_CLASSES)
    _grade(means, 3 if len(symbols) >> 16 else 2, grades)
    fill(in_grade, 0)
    for group in range(len(grades)):
        row = row_of(counts.fine, grades[group])
        if in_grade[grades[group]] == 0:
            fill(row, 0)
        in_grade[grades[group]] += 1
        some = symbols[group << classes.group_bits : group + 1 << classes.group_bits]
        if grades[group] == _ALL_ZERO and some[0] == some[len(some) - 1] == 0 and _all_zero(some):
            row[0] += len(some)
            continue
        for at in range(len(some)):
            row[some[at]] += 1
    best, least = 6, _merge(classes, counts, grades, in_grade, 6, merged)
    for coarse in range(4 if len(symbols) >> 16 else 2, -1, -1):
        bits = _merge(classes, counts, grades, in_grade, coarse, merged)
        if bits < least:
            best, least = coarse, bits
        elif coarse < 3:
            break
    if best != coarse:
        _merge(classes, counts, grades, in_grade, best, merged)
    for group in range(len(grades)):
        grades[group] = merged[grades[group]]


def _all_zero(symbols: Span[U8]) -> bool:
    together = 0
    for at in range(len(symbols) >> 3):
        together |= view(symbols, I64)[at]
    return together == 0 and len(symbols) & 7 == 0
