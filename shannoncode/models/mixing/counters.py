"""What has followed each context: a 16-bit counter for every decision that was made in it.

bits 15..6  a running average, from -512 (always 0) to 511 (always 1)
bits  5..3  the age, which grows with use and slows the average down
bits  2..0  the bit history: the last three
"""

from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import I16, U8, U16, U32, where
from shannoncode.runtime.spans import Table
from shannoncode.runtime.vectors import Vector, load, mask_bits, multiply_rounding, pick_bytes, reinterpret

CONTEXTS = 8
STATES = 2048

WORDS, HALVES, _BYTES = Lanes(U32, CONTEXTS), Lanes(I16, CONTEXTS), Lanes(U8, 16)
LANE_NUMBERS = Table(U16, lambda: range(CONTEXTS))

AGE = 7 << 3
# By age, in 128ths. They start as 1 / (n + 1.5), which makes the average that of the n bits so far.
_RATES = Table(U8, lambda: [85, 51, 36, 28, 20, 11, 5, 2] + [0] * 8)
_ZERO_BYTE = 128  # as an index to pick_bytes


def states_of(counters: Vector) -> Vector:
    """The counters without the low five bits of their averages."""
    bits = reinterpret(counters, U16)
    return (bits >> 11 << 6) | (bits & 63)


def confidence_of(counters: Vector) -> int:
    """A bit for each counter, set if it has been used at least twice."""
    return mask_bits(counters & AGE >= 2 << 3)


def updated(counters: Vector, bit: int, oldest: int) -> Vector:
    """The counters after one more bit. Those whose age is below `oldest` grow older."""
    averages, ages = counters >> 6, counters & AGE
    rates = pick_bytes(load(_BYTES, _RATES, 0), reinterpret(ages << 5 | _ZERO_BYTE, U8))  # in the upper bytes
    averages += multiply_rounding((1023 * bit - 512) - averages, reinterpret(rates, I16))
    older: Vector = where(ages < oldest << 3, ages + 8, ages)
    return averages << 6 | older | (counters << 1 & 6) | bit


def age_limit(at: int) -> int:
    """Three bits cannot count far, so the last ages come at one position in 3, 8 and 24, as in Morris's counter."""
    draw = (at * 0x9E3779B1 >> 24) & 255
    return 4 + int(draw < 85) + int(draw < 32) + int(draw < 11)
