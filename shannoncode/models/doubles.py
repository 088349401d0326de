"""Vectors of doubles for the models of messages, using only operations that round alike on every CPU."""

from typing import Any

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import LANE_NUMBERS, F64x16, I32x16
from shannoncode.runtime.scalars import F64, where
from shannoncode.runtime.spans import Span
from shannoncode.runtime.vectors import convert, load, lookup


def sixteen(values: Span[Any], first: int, stride: int) -> Any:
    """values[first::stride][:16], with zeros past the end. There are from 1 to 2**24 values."""
    places: Any = load(I32x16, LANE_NUMBERS, 0) * stride + first
    within: Any = min(places, len(values) - 1)
    return where(places < len(values), convert(lookup(values, within), F64), 0.0)


@outlined
def _last_few(values: Span[Any], first: int) -> Any:
    """Inlined, its sixteen addresses would be worked out ahead for every row, whether it has a remainder or not."""
    return sixteen(values, first, 1)


def next_sixteen(values: Span[Any], first: int) -> Any:
    return load(F64x16, values, first) if first + 16 <= len(values) else _last_few(values, first)
