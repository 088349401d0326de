"""What counts as a weight, and as a distribution. Nothing is normalised or clipped in silence."""

import contextlib
import math
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from types import MappingProxyType
from typing import Any

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures.kinds import is_array, is_data_frame, require_ordered

Weight = float | Fraction

WAYS_OUT = "For counts or weights use Distribution.from_counts, and for observed data Distribution.from_samples."


def rounding_allowance(size: int) -> float:
    """How far rounding alone can take the sum of `size` probabilities from 1.

    A float32 softmax passes, even after it was widened to doubles. Three values of 0.3333 do not.
    """
    return 1e-5 + math.sqrt(size) * 2**-23


def allowance_for(values: Any, size: int) -> float:
    """The rounding allowance for an argument, by the precision that it came in."""
    if isinstance(values, list | tuple) and values:
        return allowance_for(values[0], size)
    dtype = next(iter(getattr(values, "dtypes", ())), "") if is_data_frame(values) else getattr(values, "dtype", "")
    name = getattr(dtype, "name", str(dtype))
    if name.endswith("bfloat16"):  # three roundings to 8 bits
        return 3 * 2**-8
    if name.endswith("float16"):  # three to 11 bits, and the tail that it holds only in steps of 2**-24
        return 3 * 2**-11 + size * 2**-25
    return rounding_allowance(size)


def as_number(value: Any) -> Weight:
    """The value as an int, a Fraction or a float, exact if it was. NaN for what is not a number."""
    if type(value) in (float, int, Fraction):
        return value  # type: ignore[no-any-return]
    if isinstance(value, Integral):
        return int(value)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, Decimal | Fraction):
            return Fraction(value)
        if not isinstance(value, str | bytes):
            return float(value)
    return math.nan


def checked_weights(symbols: Iterable[Hashable], values: Iterable[Any], name: str) -> list[Any]:
    weights = list(values)
    if {*map(type, weights)} <= {float, int} and min(weights, default=0) >= 0 and sum(weights) < math.inf:
        return weights
    for at, (symbol, value) in enumerate(zip(symbols, weights, strict=True)):
        weights[at] = weight = as_number(value)
        if not 0 <= weight < math.inf:
            hint = f" {WAYS_OUT}" if isinstance(value, str | bytes) else ""
            raise ArgumentError(
                f"{name} gives symbol {symbol!r} the value {value!r}, but needs a finite number of 0 or more.{hint}"
            )
    return weights


def checked_probabilities(
    symbols: Iterable[Hashable],
    values: Iterable[Any],
    name: str,
    allowance: float | None = None,
    way_out: str = WAYS_OUT,
) -> list[Any]:
    """Exact values must sum to exactly 1, and floats to 1 but for rounding. No symbols at all is allowed."""
    weights = checked_weights(symbols, values, name)
    total = sum(weights)
    if allowance is None:
        allowance = rounding_allowance(len(weights)) if isinstance(total, float) else 0
    if weights and not abs(total - 1) <= allowance:
        shown = f"{total:.7g}" if isinstance(total, float) else total
        raise ArgumentError(f"the values of {name} sum to {shown}, but probabilities sum to 1. {way_out}")
    return weights


def labelled(values: Any, name: str) -> tuple[Sequence[Any], Sequence[Any]]:
    """The symbols and values of a mapping or a pandas Series. The symbols of anything else are its positions."""
    require_ordered(values, name)
    if is_array(values):
        array, mask = measures.inputs.unmasked(values, name)
        if array.ndim != 1:
            raise ArgumentError(f"{name} has shape {array.shape}, but must have one value for each symbol. {WAYS_OUT}")
        if not hasattr(values, "items"):
            values = array.tolist()
            if mask is not None:
                values = [0 if hidden else value for value, hidden in zip(values, mask, strict=True)]
    if hasattr(values, "items"):
        table = values if type(values) in (dict, MappingProxyType) else dict(values.items())
        if len(table) != len(values):
            raise ArgumentError(f"{name} lists a symbol twice. Give each symbol one value.")
        return list(table), list(table.values())
    if isinstance(values, str | bytes | bytearray) or not isinstance(values, Iterable):
        raise ArgumentError(f"{name} is of type {type(values).__name__}, not a mapping or a sequence. {WAYS_OUT}")
    values = list(values)
    return range(len(values)), values
