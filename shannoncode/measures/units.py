"""The base of the logarithm is the unit: 2 gives bits, e nats, and 10 hartleys."""

import contextlib
import math

from shannoncode.errors import ArgumentError

BITS_PER_NAT = 1 / math.log(2)


def bits_per_unit(base: float) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if 1 < base < math.inf:
            return math.log2(base)
    raise ArgumentError(f"base is {base!r}, but must be a number above 1: 2 for bits, math.e for nats.")


def nats_per_unit(base: float) -> float:
    return bits_per_unit(base) / bits_per_unit(math.e)


def unit_name(base: float) -> str:
    return {2: "bits", math.e: "nats", 10: "hartleys"}.get(base, f"base-{base:g} digits")
