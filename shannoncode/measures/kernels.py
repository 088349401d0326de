"""The sums of terms.py on large arrays, in one pass that also checks the probabilities.

One logarithm serves them all. Read as an integer, a double is nearly its own log₂, so subtracting two gives the
whole number of octaves between them. What is left of the ratio is near 1, where a short series is exact. The ratio
itself is never formed, so it cannot overflow, and KL gets its accurate form near p = q at no extra cost.
"""

import math
from collections.abc import Callable
from typing import Any

from shannoncode.measures import terms
from shannoncode.measures.terms import atanh_less_first_term
from shannoncode.measures.units import BITS_PER_NAT
from shannoncode.runtime.kernel import Kernel, kernel
from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import F64, U64, where
from shannoncode.runtime.spans import Out, Span, Table, prefetch
from shannoncode.runtime.vectors import Vector, load, reinterpret, splat, total

LANES = 8
F64x8 = Lanes(F64, LANES)
LANE_NUMBERS = Table(F64, lambda: range(LANES))

INFINITY = math.inf
LIFT = 2.0**60  # makes every subnormal a normal number, which has its octave in its exponent
LIFTED_ZERO = 2.0**-1020  # below any lifted probability, yet normal; 0 · log(this) is the 0 that is wanted
# Put under this exponent, a 12-bit two's complement number reads as itself plus OCTAVES_OFFSET.
OCTAVES_PATTERN, OCTAVES_OFFSET = 0x433 << 52 | 2048, 2.0**52 + 2048
RUN = 2048  # values summed before they join the row's sum, so that rounding errors do not pile up
AHEAD = 256

Term = Callable[[Vector, Vector], Vector]


def _split_ratio(p: Vector, q: Vector) -> tuple[Vector, Vector]:
    """Whole octaves and s, such that p/q = 2**octaves · (1 + s)/(1 − s), and |s| < 0.21."""
    top, bottom = max(p * LIFT, splat(F64x8, LIFTED_ZERO)), max(q * LIFT, splat(F64x8, LIFTED_ZERO))
    octaves = (reinterpret(top, U64) - reinterpret(bottom, U64) + (1 << 51)) >> 52
    top = reinterpret(reinterpret(top, U64) - (octaves << 52), F64)
    return reinterpret(octaves ^ OCTAVES_PATTERN, F64) - OCTAVES_OFFSET, (top - bottom) / (top + bottom)


def _entropy_term(p: Vector, q: Vector) -> Any:
    octaves, s = _split_ratio(splat(F64x8, 1.0), q)
    return p * (octaves + 2 * BITS_PER_NAT * (s + atanh_less_first_term(s)))


def _unless_ruled_out(term: Vector, p: Vector, q: Vector) -> Any:
    return where((q == 0.0) & (p > 0.0), splat(F64x8, INFINITY), term)


def _cross_entropy_term(p: Vector, q: Vector) -> Any:
    return _unless_ruled_out(_entropy_term(p, q), p, q)


def _kl_term(p: Vector, q: Vector) -> Any:
    octaves, s = _split_ratio(p, q)
    leading = where(octaves == 0.0, (p - q) * s, (p + p) * s - (p - q))
    return _unless_ruled_out(p * octaves + BITS_PER_NAT * (leading + (p + p) * atanh_less_first_term(s)), p, q)


def _js_term(p: Vector, q: Vector) -> Any:
    return (_kl_term(p + p, p + q) + _kl_term(q + q, p + q)) * 0.25


def _mass(p: Vector) -> Any:
    """What the values add to the sum that should be 1. A negative value or a NaN spoils it."""
    return where(p >= 0.0, p, splat(F64x8, INFINITY))


def last_values(values: Span[Any], start: int, end: int, fill: float) -> Any:
    """Fewer values than a vector holds, among `fill`. Near the span's end, the load starts early to stay inside."""
    at = min(start, len(values) - LANES)
    lanes = load(F64x8, LANE_NUMBERS, 0) + float(at)
    return where((lanes >= float(start)) & (lanes < float(end)), load(F64x8, values, at), splat(F64x8, fill))


def _sum_rows(term: Term, ps: Span[F64], qs: Span[F64], bits: Out[F64], p_allowance: float, q_allowance: float) -> int:
    """Give the number of rows done, stopping at one that is not a distribution. There are LANES values or more."""
    width = len(ps) // len(bits)
    for row in range(len(bits)):
        start, end = row * width, (row + 1) * width
        whole = end - width % LANES
        p, q = last_values(ps, whole, end, 0.0), last_values(qs, whole, end, 0.0)
        row_sum, p_mass, q_mass = term(p, q), _mass(p), _mass(q)
        for run in range(start, whole, RUN):
            run_sum = splat(F64x8, 0.0)
            for at in range(run, min(run + RUN, whole), LANES):
                prefetch(ps, at + AHEAD)
                prefetch(qs, at + AHEAD)
                p, q = load(F64x8, ps, at), load(F64x8, qs, at)
                run_sum, p_mass, q_mass = run_sum + term(p, q), p_mass + _mass(p), q_mass + _mass(q)
            row_sum += run_sum
        if abs(total(p_mass) - 1.0) > p_allowance or abs(total(q_mass) - 1.0) > q_allowance:
            return row
        bits[row] = max(total(row_sum), 0.0) + 0.0
    return len(bits)


@kernel
def _entropy(ps: Span[F64], _: Span[F64], bits: Out[F64], allowance: float, __: float) -> int:
    return _sum_rows(_entropy_term, ps, ps, bits, allowance, allowance)


@kernel
def _cross_entropy(ps: Span[F64], qs: Span[F64], bits: Out[F64], p_allowance: float, q_allowance: float) -> int:
    return _sum_rows(_cross_entropy_term, ps, qs, bits, p_allowance, q_allowance)


@kernel
def _kl(ps: Span[F64], qs: Span[F64], bits: Out[F64], p_allowance: float, q_allowance: float) -> int:
    return _sum_rows(_kl_term, ps, qs, bits, p_allowance, q_allowance)


@kernel
def _js(ps: Span[F64], qs: Span[F64], bits: Out[F64], p_allowance: float, q_allowance: float) -> int:
    return _sum_rows(_js_term, ps, qs, bits, p_allowance, q_allowance)


KERNELS: dict[Callable[..., float], Kernel[int]] = {
    terms.entropy_bits: _entropy,
    terms.cross_entropy_bits: _cross_entropy,
    terms.kl_bits: _kl,
    terms.js_bits: _js,
}
