"""What has followed each context: a 16-bit counter for every decision that was made in it.

    bits 15..6  the lean, from -512 (always 0) to 511 (always 1), a running average
    bits  5..3  the age, which grows with use and slows the average down
    bits  2..0  the last three answers

A fetch from main memory takes longer than a whole decision. So the 15 counters for four levels of the tree share
one 32-byte slot with a check of its owner, and the two slots where a context may live share one cache line.
"""

from shannoncode.jit.scalars import I16, U8, U32, trailing_zeros, where
from shannoncode.jit.spans import Out, Table, view
from shannoncode.jit.vectors import (
    Lanes,
    Vector,
    convert,
    load,
    lookup,
    mask_bits,
    multiply_high,
    multiply_rounding,
    pick_bytes,
    splat,
    store,
    with_lane,
)

EXPERTS = 16
CONTEXTS = 14  # the other two experts are matches
SLOT = 16  # a check, then the counters: the first decision's at 1, and after the one at p, those at 2p and 2p + 1
LINE_BYTES = 64

WORDS, HALVES, BYTES = Lanes(U32, EXPERTS), Lanes(I16, EXPERTS), Lanes(U8, 16)
LANE_NUMBERS = Table(U32, lambda: range(EXPERTS))

_AGE = 7 << 3
# By age, in 256ths. They start as 1 / (n + 1.5), which makes the lean the mean of the n answers so far.
_RATES = Table(U8, lambda: [171, 102, 73, 57, 43, 26, 13, 6] + [0] * 8)


def find_slots(table: Out[I16], contexts: Vector, node: int) -> Vector:
    """Where each context's counters are, from this node down. A newcomer evicts the younger slot of its line."""
    hashes = (contexts + (load(WORDS, LANE_NUMBERS, 0) + node * EXPERTS) * 0x9E3779B1) * 0x2C1B3C6D
    hashes = (hashes ^ (hashes >> 15)) * 0x297A2D39
    checks = ((contexts * 0x2C1B3C6D) >> 16) ^ (hashes & 0xFFFF)
    lines = multiply_high(hashes, len(table) // (2 * SLOT)) * (2 * SLOT)

    heads = view(table, U32)  # a slot's check, below its first counter
    first, second = lookup(heads, lines >> 1), lookup(heads[SLOT // 2 :], lines >> 1)
    in_first, in_second = (first & 0xFFFF) == checks, (second & 0xFFFF) == checks
    second_is_younger = (second & (_AGE << 16)) < (first & (_AGE << 16))
    slots: Vector = where(~in_first & (in_second | second_is_younger), lines + SLOT, lines)

    newcomers = mask_bits(~(in_first | in_second)) & ((1 << CONTEXTS) - 1)
    while newcomers:
        lane = trailing_zeros(newcomers)
        store(table, slots[lane], with_lane(splat(HALVES, 0), 0, checks[lane]))
        newcomers &= newcomers - 1
    return slots


def counted(counters: Vector, bit: int, oldest: int) -> Vector:
    """The counters after one more answer. Those whose age is below `oldest` grow older."""
    leans, ages = counters >> 6, counters & _AGE
    rates = convert(pick_bytes(load(BYTES, _RATES, 0), convert(ages >> 3, U8)), I16) << 7
    leans += multiply_rounding((1023 * bit - 512) - leans, rates)
    return leans << 6 | where(ages < oldest << 3, ages + 8, ages) | (counters << 1 & 6) | bit


def age_limit(at: int) -> int:
    """Three bits cannot count far, so the last ages are reached by lot: at one position in 3, in 8 and in 24."""
    lot = (at * 0x9E3779B1 >> 24) & 255
    return 4 + int(lot < 85) + int(lot < 32) + int(lot < 11)
