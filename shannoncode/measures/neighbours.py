"""Estimates from samples of real numbers, in nats. A density is about k/n over the width that holds k neighbours.

Mutual information follows Kraskov, Stögbauer and Grassberger, and Ross where one variable is discrete. KL follows
Wang, Kulkarni and Verdú. What is random here is seeded, so the same samples always give the same figure.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, minimum_filter1d
from scipy.spatial import KDTree
from scipy.special import digamma, ndtri

from shannoncode.errors import ArgumentError
from shannoncode.measures.arrays import Floats
from shannoncode.measures.categories import chosen_rows
from shannoncode.runtime.seeding import seeded

_NEIGHBOUR = 5  # a farther neighbour gives a steadier estimate, and a nearer one a less biased one
_MOST_FOR_KL = 1 << 20
_CLASSES_APART = 100.0  # further than any two normal scores
_MOST_EXTRAPOLATED = 0.35  # nats of KL; for normal tails, the error that remains is about as large
_MOST_FOR_A_POINT = 20  # nats, so that one outlier cannot decide
_FULLEST_STEP = 0.25  # a normal rounded to 0.63σ, which adds 0.02 bits to its entropy


def _normal_scores(values: NDArray[Any], random: np.random.Generator) -> Floats:
    """The normal quantile of each value's rank, with ties broken at random and NaNs last.

    That can be undone, so it keeps all the information, but it removes scales, long tails, rounding and point masses.
    """
    count = len(values)
    quantiles, ties = ndtri((np.arange(count) + 0.5) / count), np.unique(values, return_counts=True)[1]
    is_mass = ties >= max(count / 10, 100)  # set apart like a class, so that no neighbours lie across its edge
    quantiles += np.repeat(2 * np.cumsum(is_mass) - is_mass, ties) * _CLASSES_APART
    shuffled, scores = random.permutation(count), np.empty(count)
    scores[shuffled[np.argsort(values[shuffled], kind="stable")]] = quantiles
    return scores


def _nearer_than(values: Floats, radii: Floats) -> Any:
    """How many values lie strictly within each one's radius, counting itself."""
    ordered, inside = np.sort(values), radii - 1e-11
    return np.searchsorted(ordered, values + inside, "right") - np.searchsorted(ordered, values - inside, "left")


def _kraskov(xs: Floats, ys: Floats, class_sizes: Any) -> float:
    k = np.minimum(np.clip(np.sqrt(class_sizes) / 3, 3, 16).astype(int), class_sizes - 1)
    points = np.column_stack([xs, ys])
    radii = KDTree(points).query(points, int(k.max()) + 1, p=math.inf)[0][np.arange(len(xs)), k]
    nats = digamma(k) + digamma(len(xs)) - digamma(_nearer_than(xs, radii)) - digamma(_nearer_than(ys, radii))
    return max(0.0, float(nats.mean()))


def kraskov_information(xs: NDArray[Any], ys: NDArray[Any]) -> float:
    """The mutual information of two continuous variables."""
    random = seeded(0)
    xs, ys = sorted((xs, ys), key=np.ndarray.tobytes)  # so that swapping them breaks ties in the same way
    return _kraskov(_normal_scores(xs, random), _normal_scores(ys, random), len(xs))


def ross_information(values: NDArray[Any], classes: NDArray[Any]) -> float:
    """Ross's estimator is Kraskov's, with the classes so far apart that every neighbour is of a point's own.

    A class with one member has no neighbour, so its row is taken to tell nothing.
    """
    sizes = np.bincount(classes.astype(np.intp))[classes]
    if not (repeated := sizes > 1).any():
        return 0.0
    scores = _normal_scores(values[repeated], seeded(0))
    apart = np.ptp(scores) + _CLASSES_APART
    return _kraskov(scores, classes[repeated] * apart, sizes[repeated]) * float(repeated.mean())


def _repeats(name: str) -> ArgumentError:
    return ArgumentError(
        f"the samples of {name} repeat too often to come from a density, even a finely rounded one. "
        "For discrete values, use Distribution.from_samples."
    )


def dequantised(samples: Floats, name: str, seed: int = 0) -> Floats:
    """The samples in order. If they were rounded, each is moved to a random place within its step."""
    values, counts = np.unique(samples, return_counts=True)
    if len(values) == len(samples):
        return values
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    too_coarse = counts.max() > _FULLEST_STEP * len(samples) + math.sqrt(len(samples)) or len(values) < 4
    if too_coarse or (counts > 4 * beside + 20).any():  # a point mass, as from clipping
        raise _repeats(name)
    gaps = np.diff(values)
    steps = minimum_filter1d(gaps, 17)  # found nearby, because floats and significant digits have more than one
    on_a_grid = np.median(np.abs(gaps / steps - np.rint(gaps / steps))) < 0.05
    if not on_a_grid and len(values) < 0.98 * len(samples) - 2:  # copies, as from resampling
        raise _repeats(name)
    offsets = seeded(seed).uniform(-0.5, 0.5, len(samples))
    return np.sort(np.repeat(values, counts) + np.repeat(np.append(steps, steps[-1]), counts) * offsets)


def _share_beyond(p: Floats, q: Floats) -> float:
    """The share of p that lies past the ends of q, or in its holes. Both are in order."""
    gaps = np.diff(q)
    bare = np.concatenate([[True], gaps > 20 * median_filter(gaps, 21, mode="mirror"), [True]])
    return float(bare[np.searchsorted(q, p)].mean())


def _nats_in_a_weibull_tail(points: Floats, q: Floats) -> Floats | None:
    """For a tail that is clearly lighter than exponential, as a normal's is, and otherwise None.

    There x grows as a power θ < 1 of the cumulative hazard H = −log P(X > x). The gap under the i-th greatest sample,
    times i, is exponential with the mean dx/dH (Rényi), so a line through their logarithms has the slope θ − 1.
    """
    ranks = np.arange(1, int(len(q) ** 0.75))
    logs, gaps = np.log(np.log(len(q) / ranks)), ranks * (q[-ranks] - q[-ranks - 1])
    if not gaps.all():
        return None
    slope, error = np.polyfit(logs, np.log(gaps), 1)[0], math.pi / math.sqrt(6 * len(ranks) * logs.var())
    if slope > -2 * error:
        return None
    power = max(1 + slope, 0.5)
    scale = np.mean(gaps * np.exp((1 - power) * logs))
    start = math.log(len(q)) - digamma(_NEIGHBOUR)
    hazards = (start**power + power * (points - q[-_NEIGHBOUR]) / scale) ** (1 / power)
    return np.asarray(hazards + np.log(scale) + (power - 1) * np.log(hazards))


def _nats_past_the_end(points: Floats, q: Floats) -> Floats:
    """−log q for points above all its samples. Neighbours would give every variable a tail like 1/x.

    One that is exponential or heavier is taken as generalised Pareto, and fitted by L-moments (Hosking).
    """
    if (nats := _nats_in_a_weibull_tail(points, q)) is not None:
        return nats
    count = max(_NEIGHBOUR, math.isqrt(len(q)) // 2)
    start = q[-count - 1]
    excess = q[-count:] - start
    mean, l_scale = excess.mean(), (excess * np.linspace(-1, 1, count)).mean()
    shape = np.clip(2 - mean / l_scale, 1e-9, 0.9)
    scale = mean * (1 - shape)
    return np.asarray(np.log(scale * len(q) / count) + (1 + 1 / shape) * np.log1p(shape * (points - start) / scale))


def kl_of_samples(p: Floats, q: Floats) -> float:
    """Compare the widths that hold a point's k nearest neighbours in p and in q."""
    p = dequantised(p[chosen_rows(len(p), _MOST_FOR_KL)], "p")
    q = dequantised(q[chosen_rows(len(q), _MOST_FOR_KL)], "q", seed=1)
    points = p[:, None]
    own = KDTree(points).query(points, [_NEIGHBOUR + 1])[0][:, 0]  # the nearest of all is the point itself
    other = KDTree(q[:, None]).query(points, [_NEIGHBOUR])[0][:, 0]
    if not (own.all() and other.all()):
        raise _repeats("q" if own.all() else "p")
    extrapolated = 0.0
    for sign in (1, -1):
        ordered = sign * q[::sign]
        past = sign * p > ordered[-1]
        if past.sum() > 2 + 2 * len(p) / len(q):  # a few lie there even when p is q
            by_neighbours = np.log(2 * len(q) * other[past]) - digamma(_NEIGHBOUR)
            extra = _nats_past_the_end(sign * p[past], ordered) - by_neighbours
            extrapolated += extra.clip(0, _MOST_FOR_A_POINT).sum() / len(p)
    beyond, noise = _share_beyond(p, q), 1 / math.sqrt(min(len(p), len(q)))
    if beyond > 0.1 + 2 * noise or extrapolated > _MOST_EXTRAPOLATED + 2 * noise:
        raise ArgumentError(
            f"the samples overlap too little: {beyond:.1%} of p lies where q has none, so KL is too large to estimate, "
            "and may be infinite. Draw more of q, or give it as a density, such as continuous.Normal."
        )
    return max(0.0, float(np.mean(np.log(other / own))) + math.log(len(q) / (len(p) - 1)) + extrapolated)
