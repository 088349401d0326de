"""Three densities whose measures have closed forms. Parameters are numbers, or arrays that broadcast.

Each knows the mean square and the mean absolute distance of its values from a point. Those are all that a normal
or a Laplace code charges for, so together they give the cross-entropy of every pair. Everything here is in nats.
"""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from shannoncode.errors import ArgumentError
from shannoncode.measures.arrays import require_all
from shannoncode.measures.inputs import numbers
from shannoncode.runtime import lazy

_HALF_LOG_TAU = math.log(math.tau) / 2


def _settle(density: Any, positive: str | None = None) -> None:
    """Check the parameters, and keep them as floats or arrays of doubles."""
    for field in fields(density):
        values = numbers(getattr(density, field.name), field.name).astype(np.float64, copy=False)
        require_all(np.isfinite(values), values, field.name, "a finite number")
        if field.name == positive:
            require_all(values > 0, values, field.name, "above 0")
        object.__setattr__(density, field.name, values if values.ndim else float(values))
    shape_of(density)


def shape_of(*densities: "Density") -> tuple[int, ...]:
    shapes = [np.shape(getattr(density, field.name)) for density in densities for field in fields(density)]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise ArgumentError(f"the parameters have shapes {shapes}, which do not broadcast together.") from None


@dataclass(frozen=True)
class Normal:
    mean: Any = 0.0
    std: Any = 1.0

    def __post_init__(self) -> None:
        _settle(self, positive="std")

    def logpdf(self, x: Any) -> Any:
        return -(_HALF_LOG_TAU + np.log(self.std) + np.square((x - self.mean) / self.std) / 2)

    def support(self) -> tuple[Any, Any]:
        return -math.inf, math.inf

    def entropy(self) -> Any:
        return _HALF_LOG_TAU + np.log(self.std) + 0.5

    def cross_entropy_of(self, source: "Density") -> Any:
        return _HALF_LOG_TAU + np.log(self.std) + np.square(source.rms_distance(self.mean) / self.std) / 2

    def rms_distance(self, point: Any) -> Any:
        return np.hypot(self.mean - point, self.std)

    def mean_distance(self, point: Any) -> Any:
        z = (self.mean - point) / self.std / math.sqrt(2)
        return self.std * math.sqrt(2 / math.pi) * np.exp(-z * z) + (self.mean - point) * lazy.special.erf(z)

    def in_scipy(self) -> Any:
        return lazy.stats.norm(self.mean, self.std)


@dataclass(frozen=True)
class Laplace:
    """The density exp(−|x − mean| / scale) / (2 · scale)."""

    mean: Any = 0.0
    scale: Any = 1.0

    def __post_init__(self) -> None:
        _settle(self, positive="scale")

    def logpdf(self, x: Any) -> Any:
        return -(np.log(2 * self.scale) + np.abs(x - self.mean) / self.scale)

    def support(self) -> tuple[Any, Any]:
        return -math.inf, math.inf

    def entropy(self) -> Any:
        return np.log(2 * self.scale) + 1

    def cross_entropy_of(self, source: "Density") -> Any:
        return np.log(2 * self.scale) + source.mean_distance(self.mean) / self.scale

    def rms_distance(self, point: Any) -> Any:
        return np.hypot(self.mean - point, math.sqrt(2) * self.scale)

    def mean_distance(self, point: Any) -> Any:
        gap = np.abs(self.mean - point)
        return gap + self.scale * np.exp(-gap / self.scale)

    def in_scipy(self) -> Any:
        return lazy.stats.laplace(self.mean, self.scale)


@dataclass(frozen=True)
class Uniform:
    low: Any = 0.0
    high: Any = 1.0

    def __post_init__(self) -> None:
        _settle(self)
        width = np.asarray(self.high - self.low)
        require_all(width > 0, width, "high − low", "above 0")

    def logpdf(self, x: Any) -> Any:
        return np.where((x >= self.low) & (x <= self.high), -self.entropy(), -math.inf)

    def support(self) -> tuple[Any, Any]:
        return self.low, self.high

    def entropy(self) -> Any:
        return np.log(self.high - self.low)

    def cross_entropy_of(self, source: "Density") -> Any:
        low, high = source.support()
        return np.where((low >= self.low) & (high <= self.high), self.entropy(), math.inf)

    def rms_distance(self, point: Any) -> Any:
        return np.hypot((self.low + self.high) / 2 - point, (self.high - self.low) / math.sqrt(12))

    def mean_distance(self, point: Any) -> Any:
        nearest = np.clip(point, self.low, self.high)
        left, right = nearest - self.low, self.high - nearest
        return np.abs(point - nearest) + (left * left + right * right) / (2 * (left + right))

    def in_scipy(self) -> Any:
        return lazy.stats.uniform(self.low, self.high - self.low)


Density = Normal | Laplace | Uniform
