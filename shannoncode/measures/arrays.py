"""The measures on arrays of any dtype and layout: checked, laid out as rows of doubles, and summed row by row."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures.checks import WAYS_OUT, allowance_for, checked_probabilities
from shannoncode.measures.floats import quiet_floats
from shannoncode.measures.inputs import Mask, masked_numbers, remasked, weights
from shannoncode.measures.units import BITS_PER_NAT

Floats = NDArray[np.float64]
Weighed = tuple[list[Any], Any]  # weights, and their total

_LARGEST_TOTAL = 2**1000  # past which a share may be too small for a double
_FEWEST_ROUNDED_BITS = 1e-6  # rounding the shares costs a divergence of b bits up to √b · 2**-52
_MOST_WITHOUT_A_KERNEL = 128  # values; these are summed as a list of them is, and so agree with it to the last bit


def require_all(allowed: Any, values: NDArray[Any], name: str, need: str) -> None:
    """Name the first of the values that is not allowed."""
    if not np.all(allowed):
        place = np.unravel_index(np.argmin(allowed), np.shape(allowed))
        index = f"[{', '.join(map(str, place))}]" if place else ""
        raise ArgumentError(f"{name}{index} is {values[place]}, but must be {need}.")


def doubles(values: Any, name: str, allowed: Callable[[Floats], Any], need: str) -> tuple[Floats, Mask]:
    """Checked numbers, with 0 in place of those that are masked."""
    array, mask = masked_numbers(values, name, 0)
    array = array.astype(np.float64, copy=False)
    require_all(allowed(array), array, name, need)
    return array, mask


def each_probability(values: Any, name: str, hint: str = "") -> tuple[Floats, Mask]:
    return doubles(values, name, lambda p: (p >= 0) & (p <= 1), f"a probability from 0 to 1{hint}")


def row_name(name: str, row: int, shape: tuple[int, ...]) -> str:
    return f"{name} (distribution {', '.join(map(str, np.unravel_index(row, shape)))})" if shape else name


def information_each(p: Any, unit: float) -> Any:
    probabilities, mask = each_probability(p, "p")
    with quiet_floats():
        return remasked(0.0 - np.log2(probabilities) / unit, mask)


def binary_entropy_each(p: Any, unit: float) -> Any:
    heads, mask = each_probability(p, "p")
    rare = np.minimum(heads, 1 - heads)
    bits = 0.0 - rare * np.log2(np.where(rare > 0, rare, 1)) - (1 - rare) * np.log1p(-rare) * BITS_PER_NAT
    return remasked(bits / unit, mask)


def _symbols_last(arrays: list[NDArray[Any]], axis: int | None) -> list[NDArray[Any]]:
    """One shape for all. Beside a larger array, a 1-D array is one distribution, whatever the axis."""
    shapes = " and ".join(str(array.shape) for array in arrays)
    dimensions = max(array.ndim for array in arrays)
    if not all(array.ndim for array in arrays):
        raise ArgumentError(f"one number is not a distribution. Give a probability for each symbol. {WAYS_OUT}")
    if axis is None:
        moved = [array.reshape(-1) for array in arrays] if arrays[0].shape == arrays[-1].shape else None
    elif isinstance(axis, int | np.integer) and -dimensions <= axis < dimensions:
        padded = (array[(np.newaxis,) * (dimensions - array.ndim)] if array.ndim > 1 else array for array in arrays)
        moved = [np.moveaxis(array, axis, -1) if array.ndim > 1 else array for array in padded]
    else:
        raise ArgumentError(f"axis is {axis!r}, which an array of shape {shapes} does not have.")
    if moved is not None and moved[0].shape[-1] == moved[-1].shape[-1]:
        try:
            return list(np.broadcast_arrays(*moved))
        except ValueError:
            pass
    raise ArgumentError(f"p and q have shapes {shapes}, which do not match. Give one probability for each symbol.")


def measure_along(measure: Callable[..., float], axis: int | None, **named: Any) -> Any:
    """One of the sums in terms.py, for each distribution along the axis: a float for one, else an array."""
    arrays = _symbols_last([weights(values, name) for name, values in named.items()], axis)
    shape, width = arrays[0].shape[:-1], arrays[0].shape[-1]
    bits = np.zeros(math.prod(shape))
    allowances = [allowance_for(values, width) for values in named.values()]
    tables = [np.require(array, np.float64, ("C", "A")).reshape(len(bits), width) for array in arrays]
    done = 0
    if tables[0].size > _MOST_WITHOUT_A_KERNEL:
        done = measures.kernels.KERNELS[measure](tables[0], tables[-1], bits, allowances[0], allowances[-1])
    for row in range(done, len(bits)):  # a kernel stops at a row that is not a distribution, and the check says why
        rows = (
            checked_probabilities(range(width), table[row].tolist(), row_name(name, row, shape), allowance)
            for name, table, allowance in zip(named, tables, allowances, strict=True)
        )
        bits[row] = measure(*rows)
    return bits.reshape(shape) if shape else float(bits[0])


def measure_rounded(measure: Callable[..., float], p: Weighed, q: Weighed) -> float | None:
    """The sum for long lists of weights, from their shares as doubles; or None, if rounding them could tell."""
    if not all(total < _LARGEST_TOTAL and {*map(type, row)} <= {int, float} for row, total in (p, q)):
        return None
    ps = np.array(p[0], np.float64) / float(p[1])
    qs, bits = ps if q is p else np.array(q[0], np.float64) / float(q[1]), np.zeros(1)
    measures.kernels.KERNELS[measure](ps, qs, bits, math.inf, math.inf)
    return float(bits[0]) if bits[0] >= _FEWEST_ROUNDED_BITS or (bits[0] == 0 and p == q) else None
