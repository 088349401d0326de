"""Words to latents: integers that are close where the numbers are, and have no digits that say nothing.

A representation need not be exact. What its inverse misses is stored as corrections, so every bit comes back.
The idea, and the word latent, are pcodec's (Loncaric, 2025).
"""

from typing import Any

from shannoncode.measures.exponential import ROUNDER, ROUNDER_BITS, nearest_integer
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x16, I64x16, Lanes
from shannoncode.runtime.scalars import F32, F64, I32, I64, U8, where
from shannoncode.runtime.spans import Out, Span, copy
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, at_least, at_most, bit_lengths, convert, load, reinterpret, store
from shannoncode.transforms.arrays.elements import Elements, low_mask, mantissa_bits

# How a word maps to an integer.
INTEGER = 0  # as it is
ORDERED = 1  # a float's bits, in the order of the floats
MAGNITUDE = 2  # a float's bits with the sign lowest, the largest first: for noise about zero, as weights are
SCALED = 3  # the float is integer * multiplier / divisor: decimals, or a common multiple
FIXED_POINT = 4  # the float's leading bits on one scale, where linear prediction works; its other bits are raw
DICTIONARY = 5  # the word's rank among the distinct words
STORED = 6  # there are no latents, only the elements

FIXED_BITS = 24  # so that a float32 holds any fixed-point latent exactly


class Representation(Struct):
    mapping: int = field(I64)
    shift: int = field(I64)  # the float's unused low bits
    base: int = field(I64)  # unless multiple is 0, the integer is base + multiple * latent
    multiple: int = field(I64)
    top: int = field(I64)  # the greatest exponent that fixed point holds
    multiplier: float = field(F64)
    divisor: float = field(F64)


def nearest(numbers: Vector, limit: float) -> Any:
    """Doubles to I64 lanes. NaN, and what is not within the limit, gives 0."""
    return nearest_integer(where(abs(numbers) < limit, numbers, 0.0))


def floats_at(elements: Elements, words: Span[Any], at: int) -> Vector:
    if elements.size == 8:
        return reinterpret(load(I64x16, words, at), F64)
    return convert(reinterpret(load(I32x16, words, at), F32), F64)


def _magnitude_mask(elements: Elements, representation: Representation) -> int:
    return low_mask(8 * elements.size - 1 - representation.shift)


def _fixed_point(elements: Elements, representation: Representation) -> tuple[int, int]:
    """The mantissa's bits, and the exponent of the fixed-point number 1."""
    mantissa = mantissa_bits(elements) - representation.shift
    return mantissa, representation.top - min(mantissa, FIXED_BITS - 1)


def _to_fixed_point(
    lanes: Lanes, elements: Elements, representation: Representation, words: Span[Any], latents: Out[Any]
) -> None:
    """Level 0 is zero, level 1 any float out of range, and level q + 1 the fixed-point number q."""
    shift, mask, top = representation.shift, _magnitude_mask(elements, representation), representation.top
    mantissa, unit = _fixed_point(elements, representation)
    for at in range(0, len(latents), 16):
        word = load(lanes, words, at) >> shift
        magnitude = word & mask
        exponent = magnitude >> mantissa
        dropped = at_most(at_least(mantissa + unit - exponent, 0), mantissa)
        number = (magnitude & (1 << mantissa) - 1 | 1 << mantissa) >> dropped
        level = where((exponent >= max(unit, 1)) & (exponent <= top), number + 1, min(magnitude, 1))
        store(latents, at, where(word < 0, ~level, level))


def _from_fixed_point(
    lanes: Lanes, elements: Elements, representation: Representation, values: Out[Any], widths: Out[U8]
) -> None:
    shift, mask = representation.shift, _magnitude_mask(elements, representation)
    mantissa, unit = _fixed_point(elements, representation)
    whole = 8 * elements.size - 1 - shift
    for at in range(0, len(values), 16):
        latent, short = load(lanes, values, at), load(I32x16, values, at)
        number = (short ^ short >> 31) - 1
        exponent = at_most(at_least(bit_lengths(number) - 1, 0), mantissa)
        store(widths, at, where(number > 0, mantissa - exponent, (number + 1) * whole))
        store(values, at, number)
        width = load(lanes, widths, at)
        magnitude = (mantissa + unit - 1 - width << mantissa) + (load(lanes, values, at) << width)
        magnitude = where(number > 0, magnitude, 0)
        store(values, at, where(latent < 0, magnitude | ~mask, magnitude) << shift)


@outlined
def to_integers(
    lanes: Lanes, elements: Elements, representation: Representation, words: Span[Any], latents: Out[Any]
) -> None:
    mapping, shift, mask = representation.mapping, representation.shift, _magnitude_mask(elements, representation)
    if mapping == ORDERED:
        for at in range(0, len(latents), 16):
            word = load(lanes, words, at) >> shift
            store(latents, at, where(word < 0, word ^ mask, word))
    elif mapping == MAGNITUDE:
        for at in range(0, len(latents), 16):
            word = load(lanes, words, at) >> shift
            even = mask - ((word & mask) << 1)
            store(latents, at, where(word < 0, even - 1, even))
    elif mapping == SCALED:
        scale, limit = representation.divisor / representation.multiplier, 2.0**50 if elements.size == 8 else 2.0**30
        for at in range(0, len(latents), 16):
            store(latents, at, nearest(floats_at(elements, words, at) * scale, limit))
    elif mapping == FIXED_POINT:
        _to_fixed_point(lanes, elements, representation, words, latents)
    else:
        copy(latents, words)


@outlined
def divide_out(lanes: Lanes, representation: Representation, latents: Out[Any]) -> None:
    """Take the base and the multiple out of the integers."""
    base, multiple = representation.base, representation.multiple
    if multiple == 1:
        for at in range(0, len(latents), 16):
            store(latents, at, load(lanes, latents, at) - base)
    elif multiple:
        for at in range(0, len(latents), 16):
            store(latents, at, nearest(convert(load(lanes, latents, at) - base, F64) * (1 / multiple), 2.0**50))


@outlined
def from_latents(
    lanes: Lanes, elements: Elements, representation: Representation, values: Out[Any], widths: Out[U8]
) -> None:
    """Latents to words, in place. Fixed point leaves out each word's raw bits, and gives their number in widths."""
    mapping, shift, mask = representation.mapping, representation.shift, _magnitude_mask(elements, representation)
    base, multiple = representation.base, representation.multiple
    multiplier, divisor = representation.multiplier, representation.divisor
    for at in range(0, len(values) if multiple else 0, 16):
        store(values, at, load(lanes, values, at) * multiple + base)
    if mapping == ORDERED:
        for at in range(0, len(values), 16):
            latent = load(lanes, values, at)
            store(values, at, where(latent < 0, latent ^ mask, latent) << shift)
    elif mapping == MAGNITUDE:
        for at in range(0, len(values), 16):
            rotated = mask - load(lanes, values, at)
            store(values, at, (rotated >> 1 & mask | -(rotated & 1) & ~mask) << shift)
    elif mapping == SCALED:
        for at in range(0, len(values), 16):
            number = (reinterpret(load(I64x16, values, at) + ROUNDER_BITS, F64) - ROUNDER) * multiplier / divisor
            if elements.size < 8:
                store(values, at, reinterpret(convert(number, F32), I32))
            else:  # a double with unused bits was once a float32
                store(values, at, reinterpret(convert(convert(number, F32), F64) if shift else number, I64))
    elif mapping == FIXED_POINT:
        _from_fixed_point(lanes, elements, representation, values, widths)
