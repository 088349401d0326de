"""The code length of 256 counts, quickly and the same on every CPU."""

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import F32x16, I64x16, U32x16
from shannoncode.runtime.scalars import F32, I32, U32
from shannoncode.runtime.spans import Out, Span
from shannoncode.runtime.vectors import Vector, convert, load, reinterpret, splat, store, total


def sum_of(row: Span[U32]) -> int:
    sums = splat(I64x16, 0)
    for at in range(0, 256, 16):
        sums += load(I64x16, row, at)
    return int(total(sums))


def add_counts(row: Out[U32], more: Span[U32]) -> None:
    for at in range(0, 256, 16):
        store(row, at, load(U32x16, row, at) + load(U32x16, more, at))


def rough_log2(x: Vector) -> Vector:
    """To within 0.0002 for x >= 1, and exact at 1: the exponent, and a polynomial in the mantissa."""
    bits = reinterpret(x, I32)
    m = reinterpret(bits & 0x7FFFFF | 0x3F800000, F32) - 1
    return convert((bits >> 23) - 127, F32) + m * (1.43807 + m * (-0.67477 + m * (0.31700 - m * 0.08030)))


@outlined
def estimated_bits(counts: Span[U32], weights: Span[U32]) -> int:
    """About what it costs to code the counts under the weights, each below 2**31. For an encoder's choices."""
    bits, whole = splat(F32x16, 0), max(sum_of(weights), 1)
    for at in range(0, 256, 16):
        weight = convert(reinterpret(max(load(U32x16, weights, at), splat(U32x16, 1)), I32), F32)
        bits += convert(reinterpret(load(U32x16, counts, at), I32), F32) * rough_log2(whole / weight)
    return int(total(bits))


def rounding_bits(counts: Span[U32], precision: int) -> int:
    """About what it costs the common symbols that each rare one takes a whole slot of 2**precision."""
    slot, wasted = sum_of(counts) >> precision, 0
    for symbol in range(256):
        wasted += max(slot - counts[symbol], 0) if counts[symbol] else 0
    return wasted
