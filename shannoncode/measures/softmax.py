"""The normaliser of a softmax, log Σ e**x, for each row of logits.

It comes in two parts, the greatest logit and log(1 + the sum of the others over it), so that a tiny loss keeps its
digits beside logits of any size.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode.measures.arrays import Floats
from shannoncode.measures.exponential import LOWEST, LOWEST_SINGLE, exponential, single_exponential
from shannoncode.measures.kernels import LANES, F64x8, last_values
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import F32x32, F64x16, F64x32, Lanes
from shannoncode.runtime.scalars import F32, F64, unrolled, where
from shannoncode.runtime.spans import Out, Span, prefetch
from shannoncode.runtime.vectors import Vector, convert, largest, load, splat, store, total

_NEVER = -math.inf
# Each step waits for the last, so two registers' worth run side by side. Four would spill under AVX2.
_STEP = 32  # logits
_COLUMNS = 16
_RUN = 8 * _STEP  # summed in float32, before they join the row's sum in doubles


def _short_series(r: Vector) -> Vector:
    """Eight terms of e**r, enough for a float32. Estrin's scheme lets the CPU work on several at once."""
    r2 = r * r
    return 1 + r + r2 * (1 / 2 + r * (1 / 6) + r2 * (1 / 24 + r * (1 / 120) + r2 * (1 / 720 + r * (1 / 5040))))


def _long_series(r: Vector) -> Vector:
    """Twelve terms, right to one part in 10**14."""
    r2 = r * r
    r4 = r2 * r2
    return _short_series(r) + r4 * r4 * (1 / 40320 + r * (1 / 362880) + r2 * (1 / 3628800 + r * (1 / 39916800)))


def _add(behind: Any, terms: Vector, lowest: float, sums: Any, ties: Any) -> tuple[Any, Any]:
    """A NaN fails both tests, and so spoils the sum. So does +inf, or a row of −inf, through inf − inf."""
    return where((behind == 0.0) | (behind < lowest), sums, sums + terms), where(behind == 0.0, ties + 1.0, ties)


def _add_doubles(behind: Any, sums: Any, ties: Any) -> tuple[Any, Any]:
    return _add(behind, exponential(behind, _long_series), LOWEST, sums, ties)


def _bulk_of_doubles(logits: Span[Any], start: int, end: int, top: float, ahead: int) -> tuple[float, float]:
    sums, ties = splat(F64x16, 0.0), splat(F64x16, 0.0)
    for at in range(start, end, 16):
        for line in unrolled(2):
            prefetch(logits, at + ahead + 8 * line)
        sums, ties = _add_doubles(load(F64x16, logits, at) - top, sums, ties)
    return total(sums), total(ties)


def _bulk_of_singles(logits: Span[Any], start: int, end: int, top: float, ahead: int) -> tuple[float, float]:
    """Faster than in doubles, and as accurate as the logits themselves."""
    sums, ties = splat(F64x32, 0.0), splat(F32x32, 0.0)
    for run in range(start, end, _RUN):
        part = splat(F32x32, 0.0)
        for at in range(run, min(run + _RUN, end), _STEP):
            for line in unrolled(2):
                prefetch(logits, at + ahead + 16 * line)
            behind = load(F32x32, logits, at) - top
            part, ties = _add(behind, single_exponential(behind, _short_series), LOWEST_SINGLE, part, ties)
        sums += convert(part, F64)
    return total(sums), total(convert(ties, F64))


def _sum_rows(kind: Lanes, bulk: Callable[..., Any], logits: Span[Any], greatest: Out[F64], others: Out[F64]) -> None:
    """`bulk` sums a row's whole steps, while it fetches the next row. The rest is done in doubles."""
    width = len(logits) // len(greatest)
    for row in range(len(greatest)):
        start, end = row * width, (row + 1) * width
        stepped, whole = end - width % _STEP, end - width % LANES
        last = last_values(logits, whole, end, _NEVER)
        wide_tops, tops = splat(kind, _NEVER), last
        for at in range(start, stepped, _STEP):
            wide_tops = max(wide_tops, load(kind, logits, at))
        for at in range(stepped, whole, LANES):
            tops = max(tops, load(F64x8, logits, at))
        top = max(largest(tops), largest(wide_tops))
        bulk_sum, bulk_ties = bulk(logits, start, stepped, top, width)
        sums, ties = _add_doubles(last - top, splat(F64x8, 0.0), splat(F64x8, 0.0))
        for at in range(stepped, whole, LANES):
            sums, ties = _add_doubles(load(F64x8, logits, at) - top, sums, ties)
        greatest[row], others[row] = top, total(sums) + bulk_sum + (total(ties) + bulk_ties - 1.0)


@kernel
def _of_singles(logits: Span[F32], greatest: Out[F64], others: Out[F64]) -> None:
    _sum_rows(F32x32, _bulk_of_singles, logits, greatest, others)


@kernel
def _of_doubles(logits: Span[F64], greatest: Out[F64], others: Out[F64]) -> None:
    _sum_rows(F64x32, _bulk_of_doubles, logits, greatest, others)


def _sum_columns(logits: Span[Any], greatest: Out[F64], others: Out[F64]) -> None:
    """With the classes first, each lane takes one observation. The last step overlaps the one before."""
    width = len(greatest)
    for step in range(0, width, _COLUMNS):
        start, tops = min(step, width - _COLUMNS), splat(F64x16, _NEVER)
        for at in range(start, len(logits), width):
            tops = max(tops, load(F64x16, logits, at))
        sums, ties = splat(F64x16, 0.0), splat(F64x16, 0.0)
        for at in range(start, len(logits), width):
            sums, ties = _add_doubles(load(F64x16, logits, at) - tops, sums, ties)
        store(greatest, start, tops)
        store(others, start, sums + (ties - 1.0))


@kernel
def _of_single_columns(logits: Span[F32], greatest: Out[F64], others: Out[F64]) -> None:
    _sum_columns(logits, greatest, others)


@kernel
def _of_double_columns(logits: Span[F64], greatest: Out[F64], others: Out[F64]) -> None:
    _sum_columns(logits, greatest, others)


def log_sum_exp(logits: NDArray[Any]) -> tuple[Floats, Floats]:
    """The two parts, for one row or more. The second is NaN where the greatest logit is not finite."""
    rows, single = len(logits), logits.dtype.kind == "f" and logits.itemsize <= 4
    by_columns = rows >= _COLUMNS and (logits.strides[0] < logits.strides[1] or logits.shape[1] < _STEP)
    table = np.require(logits.T if by_columns else logits, np.float32 if single else np.float64, ("C", "A"))
    if table.size < LANES:
        table = np.tile(table, (LANES, 1))
    greatest, others = np.empty((2, rows if by_columns else len(table)))
    kernels = (_of_double_columns, _of_single_columns) if by_columns else (_of_doubles, _of_singles)
    kernels[single](table, greatest, others)
    return greatest[:rows], np.log1p(others[:rows])
