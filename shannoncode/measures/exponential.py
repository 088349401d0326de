"""e**x on vectors, from operations that round alike on every CPU. A platform's own exp does not."""

from collections.abc import Callable
from typing import Any

from shannoncode.runtime.scalars import F32, F64, I32, I64
from shannoncode.runtime.vectors import Vector, reinterpret

LOWEST = -700.0  # e**-700 is still a normal double
LOWEST_SINGLE = -80.0
_LN_2, _LOG2_E = 0.6931471805599453, 1.4426950408889634
# Adding 1.5 · 2**52 to a double of at most 2**51 rounds it to a whole number, and leaves that in the low bits.
ROUNDER, ROUNDER_BITS = 1.5 * 2.0**52, 0x4338 << 48
_SINGLE_ROUNDER = 1.5 * 2.0**23 + 127  # with the bias of a float32's exponent already added


def nearest(x: Any) -> Any:
    """The nearest whole numbers, ties to even."""
    return x + ROUNDER - ROUNDER


def nearest_integer(x: Any) -> Any:
    """Likewise, as integers. Before AVX-512, x86 has no instruction for this."""
    return reinterpret(x + ROUNDER, I64) - ROUNDER_BITS


def exponential(x: Vector, series: Callable[[Vector], Vector]) -> Vector:
    """2**n · e**r, for x from LOWEST to 0. `series` gives e**r for |r| <= ln(2) / 2, as finely as the caller needs."""
    return series(x - nearest(x * _LOG2_E) * _LN_2) * reinterpret((nearest_integer(x * _LOG2_E) + 1023) << 52, F64)


def single_exponential(x: Vector, series: Callable[[Vector], Vector]) -> Vector:
    """The same in float32, for x from LOWEST_SINGLE to 0."""
    rounded = x * _LOG2_E + _SINGLE_ROUNDER
    return series(x - (rounded - _SINGLE_ROUNDER) * _LN_2) * reinterpret(reinterpret(rounded, I32) << 23, F32)
