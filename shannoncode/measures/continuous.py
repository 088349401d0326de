"""Entropy and KL divergence for real-valued variables.

A real number takes infinitely many bits. Rounded to a small step Δ, it takes h − log Δ, where h is the differential
entropy: so h depends on the unit of x and can be negative. In KL the log Δ cancels, and it keeps its meaning as it is.

A variable is a Normal, a Uniform or a Laplace, a SciPy distribution, or a 1-D array of samples for an estimate.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures.arrays import require_all
from shannoncode.measures.densities import Density, Laplace, Normal, Uniform, shape_of
from shannoncode.measures.inputs import FEWEST_SAMPLES, masked_numbers
from shannoncode.measures.units import nats_per_unit
from shannoncode.runtime import lazy

__all__ = ["Laplace", "Normal", "Uniform", "cross_entropy", "differential_entropy", "kl_divergence"]

_WORST_INTEGRAL_ERROR = 1e-6


def _variable(variable: Any, name: str) -> Any:
    """A density as it is, and anything else as checked samples."""
    if hasattr(variable, "logpdf") and not hasattr(getattr(variable, "dist", None), "pmf"):
        return variable
    samples, mask = masked_numbers(variable, f"{name}, if it is not a density,", 0)
    samples = samples.astype(np.float64, copy=False)
    require_all(np.isfinite(samples), samples, name, "a finite number")
    if mask is not None and samples.ndim == 1:
        samples = samples[~mask]
    if samples.ndim != 1 or len(samples) < FEWEST_SAMPLES:
        raise ArgumentError(f"{name} has shape {samples.shape}, but samples are {FEWEST_SAMPLES} or more in one row.")
    return samples


def _in_unit(nats: Any, base: float) -> Any:
    if np.isnan(nats).any():
        raise ArgumentError("the density gives NaN. Check its parameters.")
    return nats / nats_per_unit(base) if np.ndim(nats) else float(nats) / nats_per_unit(base)


def _entropy(p: Any) -> Any:
    if isinstance(p, Density):
        return np.broadcast_to(p.entropy(), shape_of(p))
    if not isinstance(p, np.ndarray):
        return p.entropy()
    return lazy.stats.differential_entropy(measures.neighbours.dequantised(p, "p"))


def _mean_under(p: Any, function: Callable[[float], float]) -> float:
    """Integrates over quantiles, from each tail to the median, so a narrow or distant peak cannot be missed."""
    p, quad = p.in_scipy() if isinstance(p, Density) else p, lazy.quad
    mean = 0.0
    for quantile in (p.ppf, p.isf) if hasattr(p, "ppf") else (p.icdf, p.iccdf):
        half, error, _, *trouble = quad(lambda u, at: function(at(u)), 0, 0.5, (quantile,), limit=200, full_output=True)
        diverges = any("divergent" in message for message in trouble)
        if half != math.inf and (diverges or not error <= _WORST_INTEGRAL_ERROR * max(1, abs(half))):
            raise ArgumentError("the integral does not converge. It may be infinite, if p has heavier tails than q.")
        mean += half
    return mean


def _cross_entropy(p: Any, q: Any) -> Any:
    if isinstance(q, np.ndarray):
        if not isinstance(p, np.ndarray):
            raise ArgumentError("q is samples, so p must be samples too. Draw some from p.")
        return _entropy(p) + measures.neighbours.kl_of_samples(p, q)
    if isinstance(p, Density) and isinstance(q, Density):
        return np.broadcast_to(q.cross_entropy_of(p), shape_of(p, q))
    if any(np.ndim(_entropy(density)) for density in (p, q) if not isinstance(density, np.ndarray)):
        raise ArgumentError("arrays of parameters need p and q to be Normal, Uniform or Laplace. Pass one at a time.")
    if isinstance(p, np.ndarray):
        return -np.mean(q.logpdf(p))
    (p_low, p_high), (q_low, q_high) = p.support(), q.support()
    return math.inf if p_low < q_low or p_high > q_high else _mean_under(p, lambda x: -q.logpdf(x))


def _above_tangent(x: Any) -> Any:
    return np.expm1(x) - x


def _kl(p: Any, q: Any) -> Any:
    """Within one family, a sum of parts that are never negative stays accurate when q is near p."""
    if isinstance(p, Normal) and isinstance(q, Normal):
        return (_above_tangent(2 * np.log(p.std / q.std)) + np.square((p.mean - q.mean) / q.std)) / 2
    if isinstance(p, Laplace) and isinstance(q, Laplace):
        ratio = p.scale / q.scale
        return _above_tangent(np.log(ratio)) + ratio * _above_tangent(-np.abs(p.mean - q.mean) / p.scale)
    if isinstance(p, np.ndarray) and isinstance(q, np.ndarray):
        return measures.neighbours.kl_of_samples(p, q)
    return _cross_entropy(p, q) - _entropy(p)


def differential_entropy(p: Any, base: float = 2) -> Any:
    """h(P) = −∫ p·log p."""
    return _in_unit(_entropy(_variable(p, "p")), base)


def cross_entropy(p: Any, q: Any, base: float = 2) -> Any:
    """h(P, Q) = −∫ p·log q."""
    return _in_unit(_cross_entropy(_variable(p, "p"), _variable(q, "q")), base)


def kl_divergence(p: Any, q: Any, base: float = 2) -> Any:
    """KL(P‖Q) = ∫ p·log(p/q). An estimate from samples that comes out below 0 is given as 0."""
    if isinstance(p, Density) and isinstance(q, Density):
        shape_of(p, q)
    return _in_unit(np.maximum(_kl(_variable(p, "p"), _variable(q, "q")), 0.0), base)
