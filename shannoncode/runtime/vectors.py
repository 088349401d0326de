"""SIMD vectors. Every operation gives the same lanes on every CPU; only its speed differs."""

from typing import Any

from shannoncode.runtime.lanes import Lanes, Pattern
from shannoncode.runtime.scalars import F32, I32, CompiledOnly
from shannoncode.runtime.spans import Out, Span


class Vector:
    """Operators work lane by lane and wrap at the element's width. So do min, max and abs.

    A plain number stands for itself in every lane. A comparison gives a mask. vector[lane] is a number.
    """

    def __getitem__(self, lane: int) -> Any:
        raise CompiledOnly

    def __add__(self, other: "Vector | float") -> "Vector":
        raise CompiledOnly

    def __neg__(self) -> "Vector":
        raise CompiledOnly

    def __lt__(self, other: object) -> Any:
        raise CompiledOnly

    __sub__ = __mul__ = __truediv__ = __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __add__
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rlshift__ = __rrshift__ = __add__
    __invert__ = __abs__ = __neg__
    __le__ = __gt__ = __ge__ = __eq__ = __ne__ = __lt__


def load(kind: Lanes, span: Span[Any], at: int) -> Vector:
    """The elements from span[at] on, converted to kind's."""
    raise CompiledOnly


def store(span: Out[Any], at: int, vector: Vector) -> None:
    """The inverse of load."""
    raise CompiledOnly


def splat(kind: Lanes, value: float) -> Vector:
    """The value in every lane."""
    raise CompiledOnly


def with_lane(vector: Vector, lane: int, value: float) -> Vector:
    """The vector with one lane replaced."""
    raise CompiledOnly


def convert(vector: Vector, element: type) -> Vector:
    """The same values as other elements. Integers wrap; floats round toward zero and must fit."""
    raise CompiledOnly


def reinterpret(vector: Vector, element: type) -> Vector:
    """The same bytes as other elements."""
    raise CompiledOnly


def shuffle(first: Vector, second: Vector, pattern: Pattern) -> Vector:
    """Pick lanes from first and second laid end to end."""
    raise CompiledOnly


def total(vector: Vector) -> Any:
    """The sum of the lanes at the element's width. Halves are added until one lane is left."""
    raise CompiledOnly


def largest(vector: Vector) -> Any:
    """The greatest lane."""
    raise CompiledOnly


def mask_bits(mask: Vector) -> int:
    """Bit i is lane i of the mask."""
    raise CompiledOnly


def add_saturating(a: Vector, b: Vector | int) -> Vector:
    raise CompiledOnly


def multiply_high(a: Vector, b: Vector | int) -> Vector:
    """The upper half of each product."""
    raise CompiledOnly


def multiply_rounding(a: Vector, b: Vector | int) -> Vector:
    """(a * b + 2**14) >> 15 for I16 lanes. No lane may be -2**15 in both."""
    raise CompiledOnly


def multiply_add_pairs(a: Vector, b: Vector) -> Vector:
    """a[2i] * b[2i] + a[2i + 1] * b[2i + 1]: I16 lanes in, half as many I32 lanes out."""
    raise CompiledOnly


def funnel_shift(high: Vector, low: Vector, bits: Vector | int) -> Vector:
    """The low half of the pair (high, low), shifted right by bits modulo the element's width."""
    raise CompiledOnly


def majority(a: Vector, b: Vector, c: Vector) -> Vector:
    """Each bit that is set in at least two of the three: a full adder's carry."""
    raise CompiledOnly


def popcount(vector: Vector) -> Vector:
    """The number of ones in each lane."""
    raise CompiledOnly


def opaque(vector: Vector) -> Vector:
    """The same vector, of 32 bytes or a multiple. The compiler cannot fold its making into what uses it."""
    raise CompiledOnly


def lookup(table: Span[Any], indexes: Vector) -> Vector:
    """table[index] in each lane."""
    raise CompiledOnly


def pick_bytes(table: Vector, indexes: Vector) -> Vector:
    """table[index & 15] in each U8 lane, from a table of 16; or 0 for an index of 128 and up."""
    raise CompiledOnly


def pick_words(table: Vector, indexes: Vector) -> Vector:
    """table[index % its length] in each lane, for two vectors of I32: of 8 lanes, or with wide permutes of 16."""
    raise CompiledOnly


def store_selected(span: Out[Any], at: int, vector: Vector, signs: Vector) -> int:
    """Write the low 16 bits of each lane whose sign is negative to the bytes from span[at] on. Say how many bytes.

    For 16 lanes of I32. All 32 bytes from span[at] may be overwritten.
    """
    raise CompiledOnly


def load_selected(span: Span[Any], end: int, signs: Vector) -> tuple[Vector, int]:
    """Undo the store_selected that ended at span[end]: I32 lanes, 0 in the others, and where it started.

    Up to 32 bytes on either side of end may be read.
    """
    raise CompiledOnly


def has_wide_permutes() -> bool:
    """A constant: whether permute, compress and expand are quick. Where they are not, take another route."""
    raise CompiledOnly


def permute(table: Vector, indexes: Vector) -> Vector:
    """table[index % its length] in each lane, for 64 bytes of U8 or U16 indexes and a table of 128, 256 or 512."""
    raise CompiledOnly


def compress(vector: Vector, mask: Vector) -> Vector:
    """The lanes that the mask selects, in order, and then zeros."""
    raise CompiledOnly


def expand(packed: Vector, mask: Vector, others: Vector) -> Vector:
    """The inverse of compress, for 32 lanes of 16 bits. The lanes that are not selected come from others."""
    raise CompiledOnly


def at_least(vector: Any, bound: float) -> Any:
    """max and min of a vector and a number, in a form that a type checker takes."""
    return max(vector, bound)


def at_most(vector: Any, bound: float) -> Any:
    return min(vector, bound)


def bit_lengths(numbers: Vector) -> Vector:
    """I32 lanes, from a float's exponent. Right from 1 to 2**24, and further if no number rounds up to a power of 2."""
    return (reinterpret(convert(numbers, F32), I32) >> 23) - 126
