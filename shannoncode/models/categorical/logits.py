"""Logits to weights, with an exponential of our own: a platform's may differ from another's in the last bit."""

import math

from shannoncode.measures.exponential import LOWEST, exponential
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import F64x16
from shannoncode.runtime.scalars import F64, where
from shannoncode.runtime.spans import Out
from shannoncode.runtime.vectors import Vector, largest, load, splat, store

LANES = 16


def series(r: Vector) -> Vector:
    """Eight terms, right to one part in 10**8. The format fixes them."""
    return 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))))))


@kernel
def exponentiate(values: Out[F64], rows: int, size: int) -> None:
    """Turn each row of logits into weights, of which the greatest is 1. LANES spare values follow the last row.

    NaN and +inf give NaN, which the check of the row then finds.
    """
    for start in range(0, rows * size, size):
        row, greatest = values[start : start + size], splat(F64x16, -math.inf)
        for at in range(0, size - LANES + 1, LANES):
            greatest = max(greatest, load(F64x16, row, at))
        top = largest(greatest)
        for at in range(size & -LANES, size):
            top = max(top, row[at])
        for at in range(size):
            row[at] = where(row[at] == -math.inf, row[at], max(LOWEST, row[at] - top))  # finite: weight > 0
    for at in range(0, rows * size, LANES):
        x = load(F64x16, values, at)
        store(values, at, where(x < LOWEST, 0.0, exponential(x, series)))
