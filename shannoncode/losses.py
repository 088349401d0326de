"""The losses of machine learning are code lengths: −log Q(what happened), for the Q that the model predicted.

They are in nats, as in the ML libraries. With base=2 and reduction="sum", a loss is the size in bits of the labels
coded under the predictions. Nothing is clipped, so certainty in the wrong answer costs infinity.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from shannoncode import models
from shannoncode.errors import ArgumentError
from shannoncode.measures.arrays import Floats, doubles, each_probability, require_all
from shannoncode.measures.checks import as_number
from shannoncode.measures.classes import LAST_AXIS, Predictions, weighted
from shannoncode.measures.densities import Density, Normal, shape_of
from shannoncode.measures.distribution import Distribution
from shannoncode.measures.floats import quiet_floats
from shannoncode.measures.inputs import masked_numbers, remasked, require_same_columns, unmasked
from shannoncode.measures.kinds import is_array, require_samples
from shannoncode.measures.units import BITS_PER_NAT, nats_per_unit, unit_name
from shannoncode.records import Record

Reduction = Literal["mean", "sum", "none"]


@dataclass(frozen=True)
class Bernoulli:
    """A model that gives 1 with probability p, and 0 otherwise. p is a number, or one for each observation."""

    p: Any


@dataclass(frozen=True)
class GaussianLoss(Record):
    """Squared error as a code length. For each value, loss = fixed_part + error_part."""

    mean_squared_error: float
    std: float
    fixed_part: float  # ½·log(2π·std²)
    error_part: float  # mean_squared_error / (2·std²) nats
    loss: float
    unit: str


def _reduced(nats: Any, base: float, reduction: Reduction, shares: Any = 1.0) -> Any:
    """A mean is over the sum of `shares`. Masked observations are left out, or stay masked if nothing is summed."""
    if reduction not in ("mean", "sum", "none"):
        raise ArgumentError(f"reduction is {reduction!r}, but must be 'mean', 'sum' or 'none'.")
    losses = np.asarray(nats) / nats_per_unit(base) + 0.0  # + 0.0 turns −0.0 to 0.0
    mask = nats.mask if np.ma.is_masked(nats) else None
    if reduction == "none":
        return remasked(losses, mask)
    kept = True if mask is None else ~mask
    count = np.broadcast_to(shares, losses.shape).sum(where=kept) if reduction == "mean" else 1
    if not count:
        raise ArgumentError("there are no observations that count, so there is no mean loss. Give at least one.")
    return float(losses.sum(where=kept) / count)


def _require_one_each(observed: tuple[int, ...], predicted: tuple[int, ...], name: str = "the predictions") -> None:
    """Broadcasting may repeat a prediction, but a column against a row would pair everything with everything."""
    fits = all(ours in (1, theirs) for ours, theirs in zip(predicted[::-1], observed[::-1], strict=False))
    if observed and not (fits and len(predicted) <= len(observed)):
        raise ArgumentError(f"the observations have shape {observed} and {name} {predicted}. Give one for each.")


def _weights(values: Any, name: str) -> Floats:
    return doubles(values, name, lambda x: (x >= 0) & (x < math.inf), "a finite number of 0 or more")[0]


def _class_weights(values: Any, classes: int) -> Floats:
    """A mapping or a Series from the classes, such as 1 / labels.value_counts(), is read by label, not by position."""
    if values is None:
        return np.ones(classes)
    if hasattr(values, "keys") and len(values) == classes and set(values.keys()) == set(range(classes)):
        values = [weight for _, weight in sorted(values.items())]
    array = _weights(values, "weights")
    if array.shape != (classes,):
        raise ArgumentError(
            f"weights has shape {array.shape}, but there are {classes:,} classes. "
            "For a weight for each observation, use sample_weight."
        )
    return array


def _sample_weights(values: Any, shape: tuple[int, ...]) -> Any:
    """An axis is never added, since a weight for each row could then be taken for one for each column."""
    if values is None:
        return np.float64(1)
    array = _weights(values, "sample_weight")
    fits = array.ndim == len(shape) and all(size in (1, full) for size, full in zip(array.shape, shape, strict=True))
    if array.ndim and not fits:
        raise ArgumentError(f"sample_weight has shape {array.shape}, but the observations {shape}. Give one for each.")
    return array


def binary_cross_entropy(
    labels: Any,
    predictions: Any,
    *,
    pos_weight: Any = 1,
    sample_weight: Any = None,
    from_logits: bool = False,
    base: float = math.e,
    reduction: Reduction = "mean",
) -> Any:
    """−y·log q − (1 − y)·log(1 − q). A label is 0, 1 or a probability, and q is the probability predicted for 1.

    `pos_weight` scales the first term, as in PyTorch. `sample_weight` gives a weighted mean, as in scikit-learn.
    """
    require_same_columns(labels, predictions, "labels and predictions")
    truth, no_label = each_probability(labels, "labels")
    if from_logits:
        logits, no_prediction = doubles(predictions, "predictions", lambda x: ~np.isnan(x), "a number")
        with quiet_floats():
            likelier = np.log1p(np.exp(-np.abs(logits)))  # −log σ(|z|); the other outcome costs |z| more
        if_one, if_zero = likelier - np.minimum(logits, 0), likelier + np.maximum(logits, 0)
    else:
        p, no_prediction = each_probability(predictions, "predictions", " (for logits, pass from_logits=True)")
        with quiet_floats():
            if_one, if_zero = -np.log(p), -np.log1p(-p)
    _require_one_each(truth.shape, if_one.shape)
    positive = _weights(pos_weight, "pos_weight")
    _require_one_each(truth.shape, positive.shape, "pos_weight")
    nats = weighted(truth * positive, if_one) + weighted(1 - truth, if_zero)
    shares = _sample_weights(sample_weight, nats.shape)
    return _reduced(remasked(weighted(shares, nats), no_label, no_prediction), base, reduction, shares)


def categorical_cross_entropy(
    labels: Any,
    predictions: Any,
    axis: int = LAST_AXIS,
    ignore_index: int | None = None,
    weights: Any = None,
    label_smoothing: float = 0,
    *,
    sample_weight: Any = None,
    from_logits: bool = False,
    base: float = math.e,
    reduction: Reduction = "mean",
) -> Any:
    """−Σ y·log q, with the classes along `axis`.

    Labels in the shape of the predictions are one-hot or soft. Without that axis, they are class indices.
    `ignore_index`, `weights` (one for each class) and `label_smoothing` mean what they do in PyTorch, and
    `sample_weight` (one for each observation) what it does in scikit-learn.
    """
    if not 0 <= (smoothing := as_number(label_smoothing)) <= 1:
        raise ArgumentError(f"label_smoothing is {label_smoothing!r}, but must be from 0 to 1.")
    predicted = Predictions(labels, predictions, axis, ignore_index, from_logits)
    of_classes = _class_weights(weights, predicted.classes)
    of_samples = _sample_weights(sample_weight, predicted.shape)
    nats = weighted(of_samples, predicted.nats(of_classes, float(smoothing)))
    shares = of_samples * predicted.kept * (1 if predicted.soft else of_classes[predicted.labels])
    return _reduced(remasked(nats, predicted.masked if predicted.masked.any() else None), base, reduction, shares)


def perplexity(
    labels: Any, predictions: Any, axis: int = LAST_AXIS, ignore_index: int | None = None, *, from_logits: bool = False
) -> float:
    """e to the mean categorical cross-entropy: the faces of a fair die that would be as hard to predict.

    In place of predictions, it takes a Distribution, one of `shannoncode.models` or a function of the past.
    """
    if not (hasattr(type(predictions), "information") or callable(predictions)):
        nats = categorical_cross_entropy(labels, predictions, axis, ignore_index, from_logits=from_logits)
    elif from_logits or ignore_index is not None or axis != LAST_AXIS:
        raise ArgumentError("axis, ignore_index and from_logits describe an array of predictions. Leave them out.")
    else:
        nats = negative_log_likelihood(labels, predictions, reduction="mean")
    with quiet_floats():
        return float(np.exp(nats))


def _nats_under(model: Any, observations: Any) -> Any:
    if isinstance(model, Bernoulli):
        outcomes = masked_numbers(observations, "observations", 0)[0]
        require_all((outcomes == 0) | (outcomes == 1), outcomes, "observations", "0 or 1")
        return binary_cross_entropy(outcomes, remasked(*each_probability(model.p, "p")), reduction="none")
    if hasattr(model, "logpdf") or hasattr(model, "logpmf"):
        values = doubles(observations, "observations", lambda x: ~np.isnan(x), "a number")[0]
        if isinstance(model, Density):
            _require_one_each(values.shape, shape_of(model))
        discrete = hasattr(getattr(model, "dist", None), "pmf") or not hasattr(model, "logpdf")
        return -(model.logpmf(values) if discrete else model.logpdf(values))
    if isinstance(model, Mapping):
        model = Distribution(model)
    elif is_array(model) or not hasattr(model, "information"):
        model = models.arguments.as_model(model)
    return model.information(observations) / BITS_PER_NAT


def negative_log_likelihood(
    observations: Any, model: Any, *, base: float = math.e, reduction: Reduction = "sum"
) -> Any:
    """−log Q(observations), summed unless `reduction` says otherwise.

    The model is a Bernoulli, a Distribution or mapping, a density of `continuous`, a SciPy distribution, or any model
    that encode() takes. Under a density, subtract log Δ for each value to get the length of values rounded to Δ.
    """
    require_samples(observations, "observations")
    mask = None
    if is_array(observations):
        observations, mask = unmasked(observations, "observations")
    if mask is not None:
        if not (isinstance(model, Bernoulli | Mapping) or hasattr(model, "logpdf") or hasattr(model, "logpmf")):
            raise ArgumentError("observations has masked values, but this model reads every symbol. Leave them out.")
        observations = np.where(mask, observations.flat[mask.argmin()], observations)  # one that the model takes
    return _reduced(remasked(_nats_under(model, observations), mask), base, reduction)


def gaussian_loss(observations: Any, predictions: Any, std: float | None = None, base: float = math.e) -> GaussianLoss:
    """The mean loss under Normal(predictions, std), split to show the squared error in it.

    The default std is the root mean squared error, which gives the shortest code.
    """
    values, no_value = masked_numbers(observations, "observations", 0)
    means, no_mean = masked_numbers(predictions, "predictions", 0)
    _require_one_each(values.shape, means.shape)
    errors = np.ma.asarray(remasked(values.astype(np.float64) - means, no_value, no_mean))
    require_all(np.isfinite(errors.filled(0)), errors, "the error", "a finite number")
    squared = _reduced(np.square(errors.compressed()), math.e, "mean")
    noise = Normal(0, math.sqrt(squared) if std is None else std)
    fixed_part = -float(noise.logpdf(0)) / nats_per_unit(base)
    error_part = squared / (2 * noise.std**2) / nats_per_unit(base)
    return GaussianLoss(squared, noise.std, fixed_part, error_part, fixed_part + error_part, unit_name(base))
