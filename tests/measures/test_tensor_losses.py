"""Losses with a class axis, weights, padding and smoothing, against their definitions and scikit-learn."""

import itertools
import math

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_softmax, softmax
from sklearn.metrics import log_loss

import shannoncode as sc
from shannoncode.losses import binary_cross_entropy, categorical_cross_entropy, perplexity

RANDOM = np.random.default_rng(0)
LOGITS, LABELS = RANDOM.normal(0, 3, (200, 5)), RANDOM.integers(0, 5, 200)


def by_definition(targets, logits, weights, smoothing):
    """The loss of each observation, with the classes along axis 1."""
    smoothed = np.moveaxis(targets * (1 - smoothing) + smoothing / len(weights), 1, -1)
    return -(weights * smoothed * np.moveaxis(log_softmax(logits, axis=1), 1, -1)).sum(axis=-1)


@pytest.mark.parametrize("shape", [(9, 5), (2, 4, 4, 4), (2, 3, 50_000), (5, 40_001)])
@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_every_option_together(shape, smoothing):
    random, classes = np.random.default_rng(1), shape[1]
    logits, weights = random.normal(0, 3, shape), random.random(classes)
    labels = random.integers(0, classes, (shape[0], *shape[2:]))
    one_hot = np.moveaxis(labels[..., None] == np.arange(classes), -1, 1)
    expected = by_definition(one_hot, logits, weights, smoothing)
    kept = np.arange(labels.size).reshape(labels.shape) % 3 > 0
    for predictions, from_logits in ((logits, True), (softmax(logits, axis=1), False)):
        padded = np.where(kept, labels, -100), np.where(kept[:, None], predictions, math.nan)
        loss, each = (
            categorical_cross_entropy(*padded, 1, -100, weights, smoothing, from_logits=from_logits, reduction=how)
            for how in ("mean", "none")
        )
        np.testing.assert_allclose(each, expected * kept, 1e-9)
        assert loss == pytest.approx(expected[kept].sum() / weights[labels[kept]].sum())
        soft = categorical_cross_entropy(one_hot, predictions, 1, None, weights, smoothing, from_logits=from_logits)
        assert soft == pytest.approx(expected.mean())


def test_sample_weights_against_scikit_learn():
    weights, p = np.arange(200) % 7, softmax(LOGITS, axis=1)
    for reduction, normalize in (("mean", True), ("sum", False)):
        ours = {"sample_weight": weights, "reduction": reduction}
        theirs = {"sample_weight": weights, "normalize": normalize}
        assert categorical_cross_entropy(LABELS, p, **ours) == pytest.approx(log_loss(LABELS, p, **theirs))
        binary = LABELS % 2, expit(LOGITS[:, 0])
        assert binary_cross_entropy(*binary, **ours) == pytest.approx(log_loss(*binary, **theirs))


def test_a_weight_of_0_cancels_an_infinite_loss():
    assert binary_cross_entropy([1, 1], [0, 0.5], sample_weight=[0, 1], pos_weight=3, base=2) == pytest.approx(3)
    options = {"weights": [1, 1, 0], "label_smoothing": 0.3, "from_logits": True, "base": 2}
    assert categorical_cross_entropy([0], [[0, 0, -math.inf]], **options) == pytest.approx(0.9)


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", ml_dtypes.bfloat16])
def test_logits_of_any_type_and_width(dtype):
    for rows, width in itertools.product((1, 3), (1, 2, 7, 8, 9, 31, 32, 33, 77, 1001)):
        logits = np.random.default_rng(width).normal(0, 9, (rows, width)).astype(dtype)
        each = categorical_cross_entropy([width - 1] * rows, logits, from_logits=True, reduction="none")
        error = 3e-7 if dtype not in (">f8", "i1") else 1e-12
        assert each == pytest.approx(-log_softmax(logits.astype(float), axis=1)[:, -1], abs=error, rel=0)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_bad_logit_is_found_wherever_it_is(bad):
    for at in range(45):
        logits = np.zeros((3, 45), "f4")
        logits[1, at] = bad
        with pytest.raises(sc.ArgumentError, match=r"distribution 1\).*finite"):
            categorical_cross_entropy([0, 0, 0], logits, from_logits=True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_wide_rows_with_ties_ruled_out_classes_and_tiny_losses(dtype):
    logits = np.full((4, 100), [[7], [-math.inf], [-1e30], [-40]], dtype)
    logits[1:, 3] = 0
    each = categorical_cross_entropy([3] * 4, logits, from_logits=True, reduction="none")
    assert each == pytest.approx([math.log(100), 0, 0, 99 * math.exp(-40)], rel=1e-5, abs=0)


def test_a_softmax_in_bfloat16_is_accepted():
    p = softmax(LOGITS, axis=1)
    rounded = p.astype(ml_dtypes.bfloat16)
    assert perplexity(LABELS, rounded) == pytest.approx(perplexity(LABELS, p), rel=0.01)
    assert sc.entropy(rounded) == pytest.approx(sc.entropy(p), abs=0.02)


class Tensor:
    """Like PyTorch's in bfloat16: NumPy can read it only once it is detached and widened."""

    def __init__(self, array, requires_grad=True, dtype="torch.bfloat16"):
        self.array, self.requires_grad, self.dtype = array, requires_grad, dtype

    def detach(self):
        return Tensor(self.array, False, self.dtype)

    def float(self):
        return Tensor(self.array, self.requires_grad, "torch.float32")

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad or self.dtype == "torch.bfloat16":
            raise RuntimeError("cannot be read")
        return self.array


def test_tensors_that_require_gradients():
    expected = perplexity(LABELS, LOGITS, from_logits=True)
    for logits in (Tensor(LOGITS), [*map(Tensor, LOGITS)]):
        assert perplexity(LABELS, logits, from_logits=True) == expected


@pytest.mark.filterwarnings("error")
def test_a_shape_with_two_readings_is_not_taken_in_silence():
    labels, logits = np.zeros((2, 4, 4), int), LOGITS.ravel()[:128].reshape(2, 4, 4, 4)
    with pytest.warns(UserWarning, match="axis=1"):
        unsaid = categorical_cross_entropy(labels, logits, from_logits=True)
    assert unsaid == categorical_cross_entropy(labels, logits, -1, from_logits=True)
    assert perplexity(labels, softmax(logits, axis=-1)) == pytest.approx(math.exp(unsaid))
    with pytest.raises(sc.ArgumentError, match="pass axis"):
        categorical_cross_entropy(labels, softmax(logits, axis=1))
    with pytest.raises(sc.ArgumentError, match="pass axis=1"):
        categorical_cross_entropy(labels, logits[:, :3], from_logits=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"axis": 2}, "axis"),
        ({"weights": np.ones(200)}, "sample_weight"),
        ({"weights": [1, 1, 1, 1, -1]}, r"weights\[4\]"),
        ({"sample_weight": np.ones((200, 1))}, "shape"),
        ({"sample_weight": np.zeros(200)}, "no observations"),
        ({"label_smoothing": 2}, "label_smoothing"),
        ({"ignore_index": 0.5}, "ignore_index"),
    ],
)
def test_mistakes(options, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        categorical_cross_entropy(LABELS, LOGITS, from_logits=True, **options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 3, 16), (3, 40, 17), (2, 5, 3, 7), (2, 70, 45, 45), (33, 2)])
def test_logits_with_the_classes_first_in_memory(shape, dtype):
    random = np.random.default_rng(0)
    logits = random.normal(0, 9, shape).round().astype(dtype)  # with ties for the greatest
    logits[0, 0] = -math.inf
    labels = random.integers(1, shape[1], (shape[0], 1, *shape[2:]))
    expected = -np.take_along_axis(log_softmax(logits.astype(float), axis=1), labels, 1)[:, 0]
    losses = categorical_cross_entropy(labels, logits, axis=1, from_logits=True, reduction="none")
    assert losses == pytest.approx(expected, abs=1e-6)
    logits.flat[-1] = math.nan
    with pytest.raises(sc.ArgumentError, match="no softmax"):
        categorical_cross_entropy(labels, logits, axis=1, from_logits=True)


def test_class_weights_are_read_by_label():
    expected = categorical_cross_entropy(LABELS, LOGITS, weights=1 / np.bincount(LABELS), from_logits=True)
    by_frequency = 1 / pd.Series(LABELS).value_counts()
    for weights in (by_frequency, by_frequency.to_dict()):
        assert categorical_cross_entropy(LABELS, LOGITS, weights=weights, from_logits=True) == expected
