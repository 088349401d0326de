"""What has followed each context: a 16-bit counter for every decision that was made in it.

bits 15..6  the lean, from -512 (always 0) to 511 (always 1), a running average
bits  5..3  the age, which grows with use and slows the average down
bits  2..0  the last three answers
"""

from shannoncode.jit.scalars import I16, U8, U16, U32, where
from shannoncode.jit.spans import Table
from shannoncode.jit.vectors import Lanes, Vector, convert, load, mask_bits, multiply_rounding, pick_bytes, reinterpret

EXPERTS = 16
CONTEXTS = 12  # the other experts are two matches, and two that know little more than the node
STATES = 2048

WORDS, HALVES, _BYTES = Lanes(U32, EXPERTS), Lanes(I16, EXPERTS), Lanes(U8, 16)
LANE_NUMBERS = Table(U32, lambda: range(EXPERTS))

AGE = 7 << 3
# By age, in 256ths. They start as 1 / (n + 1.5), which makes the lean the mean of the n answers so far.
_RATES = Table(U8, lambda: [171, 102, 73, 57, 43, 26, 13, 6] + [0] * 8)


def states_of(counters: Vector) -> Vector:
    """The counters without the low five bits of their leans."""
    bits = reinterpret(counters, U16)
    return (bits >> 11 << 6) | (bits & 63)


def experienced(counters: Vector) -> int:
    """A bit for each of the first eight counters, set if it has been used at least twice."""
    return mask_bits(counters & AGE >= 2 << 3) & 255


def counted(counters: Vector, bit: int, oldest: int) -> Vector:
    """The counters after one more answer. Those whose age is below `oldest` grow older."""
    leans, ages = counters >> 6, counters & AGE
    rates = convert(pick_bytes(load(_BYTES, _RATES, 0), convert(ages >> 3, U8)), I16) << 7
    leans += multiply_rounding((1023 * bit - 512) - leans, rates)
    older: Vector = where(ages < oldest << 3, ages + 8, ages)
    return leans << 6 | older | (counters << 1 & 6) | bit


def age_limit(at: int) -> int:
    """Three bits cannot count far, so the last ages are reached by lot: at one position in 3, in 8 and in 24."""
    lot = (at * 0x9E3779B1 >> 24) & 255
    return 4 + int(lot < 85) + int(lot < 32) + int(lot < 11)
