import math

import numpy as np
import pytest
import scipy.special
import scipy.stats
from sklearn.metrics import log_loss, mean_squared_error

import shannoncode as sc
from shannoncode import losses
from shannoncode.measures.continuous import Laplace, Normal

RANDOM = np.random.default_rng(0)
LOGITS = RANDOM.normal(0, 2, (3000, 30))
PROBABILITIES = scipy.special.softmax(LOGITS, axis=1)
CLASSES = RANDOM.integers(0, 30, 3000)


def close(value):
    return pytest.approx(value, rel=1e-11, abs=0)


def test_binary_against_scikit_learn():
    labels, logits = CLASSES % 2, LOGITS[:, 0]
    probabilities = scipy.special.expit(logits)
    expected = log_loss(labels, probabilities)
    assert losses.binary_cross_entropy(labels, probabilities) == close(expected)
    assert losses.binary_cross_entropy(labels == 1, logits, from_logits=True) == close(expected)
    assert losses.negative_log_likelihood(labels, losses.Bernoulli(probabilities)) == close(3000 * expected)
    assert losses.binary_cross_entropy(0.3, 0.6, base=2) == close(sc.cross_entropy([0.3, 0.7], [0.6, 0.4]))


@pytest.mark.parametrize("labels", [CLASSES, CLASSES[:, None], CLASSES.astype(float), np.eye(30, dtype=bool)[CLASSES]])
def test_categorical_against_scikit_learn(labels):
    expected = log_loss(CLASSES, PROBABILITIES)
    assert losses.categorical_cross_entropy(labels, PROBABILITIES) == close(expected)
    assert losses.categorical_cross_entropy(labels, LOGITS, from_logits=True) == close(expected)
    assert losses.perplexity(labels, PROBABILITIES) == close(math.exp(expected))


def test_soft_labels_in_a_batch_of_sequences():
    soft, logits = PROBABILITIES[::-1].reshape(30, 100, 30), LOGITS.reshape(30, 100, 30)
    each = losses.categorical_cross_entropy(soft, logits, from_logits=True, reduction="none")
    assert each == close(-(soft * scipy.special.log_softmax(logits, axis=-1)).sum(axis=-1))


@pytest.mark.filterwarnings("error")
def test_extreme_logits():
    logits = [1000, -1000, 40, math.inf, -math.inf]
    each = losses.binary_cross_entropy([1] * 5, logits, from_logits=True, reduction="none")
    assert each.tolist() == [0, 1000, close(math.exp(-40)), 0, math.inf]
    rows = [[1000, -1000], [-1000, 1000], [40, 0], [0, -math.inf], [-math.inf, 0]]
    for labels in ([0] * 5, [[1, 0]] * 5):
        each = losses.categorical_cross_entropy(labels, rows, from_logits=True, reduction="none")
        assert each.tolist() == [0, 2000, close(math.exp(-40)), 0, math.inf]


def test_likelihoods_against_scipy():
    values, means = LOGITS[:, 0], LOGITS[:, 1]
    for ours, theirs in ((Normal, scipy.stats.norm), (Laplace, scipy.stats.laplace)):
        expected = -theirs.logpdf(values, means, 3).sum()
        assert losses.negative_log_likelihood(values, ours(means, 3)) == close(expected)
        assert losses.negative_log_likelihood(values, theirs(means, 3)) == close(expected)
    assert losses.negative_log_likelihood([0], scipy.stats.poisson(2)) == close(2)
    assert losses.negative_log_likelihood("aab", {"a": 0.5, "b": 0.25, "c": 0.25}, base=2) == close(4)
    assert losses.negative_log_likelihood("ab", {"a": 1}) == math.inf


def test_squared_error_is_a_code_length():
    values, means = LOGITS[:, 0], LOGITS[:, 1]
    split = losses.gaussian_loss(values, means, base=2)
    assert split.mean_squared_error == close(mean_squared_error(values, means))
    assert split.loss == close(losses.negative_log_likelihood(values, Normal(means, split.std), base=2) / 3000)
    assert all(split.loss < losses.gaussian_loss(values, means, split.std * by, base=2).loss for by in (0.9, 1.1))
    assert "bits per value" in split._repr_html_()


def test_a_loss_is_a_file_size():
    model = sc.models.Categorical.from_logits(LOGITS)
    bits = losses.categorical_cross_entropy(CLASSES, LOGITS, from_logits=True, base=2, reduction="sum")
    assert losses.negative_log_likelihood(CLASSES, model, base=2) == close(bits)
    assert len(sc.encode(CLASSES, model)) == pytest.approx(bits / 8, abs=24)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: losses.binary_cross_entropy([0, 1], [[0.5], [0.5]]), "shape"),
        (lambda: losses.binary_cross_entropy([[0], [1]], [0.5, 0.5]), "shape"),
        (lambda: losses.binary_cross_entropy([-1, 1], [0.5, 0.5]), r"labels\[0\]"),
        (lambda: losses.binary_cross_entropy([1], [2.5]), "from_logits"),
        (lambda: losses.binary_cross_entropy([1], [math.nan], from_logits=True), "nan"),
        (lambda: losses.binary_cross_entropy([], []), "no observations"),
        (lambda: losses.binary_cross_entropy(1, 1, reduction="max"), "reduction"),
        (lambda: losses.categorical_cross_entropy([0], [[0.1, 0.3]]), "sum to 0.4.*from_logits"),
        (lambda: losses.categorical_cross_entropy([-1], [[0.5, 0.5]]), "class from 0 to 1"),
        (lambda: losses.categorical_cross_entropy([0.5], [[0.5, 0.5]]), "class from 0 to 1"),
        (lambda: losses.categorical_cross_entropy([[1, 1]], [[0.5, 0.5]]), "labels.*sum to 2"),
        (lambda: losses.categorical_cross_entropy([0, 1], [[0.5, 0.5]]), "shape"),
        (lambda: losses.categorical_cross_entropy([0], [[0, math.nan]], from_logits=True), "finite"),
        (lambda: losses.negative_log_likelihood([2], losses.Bernoulli(0.5)), "0 or 1"),
        (lambda: losses.negative_log_likelihood([[1], [2]], Normal([1, 2], 1)), "shape"),
        (lambda: losses.negative_log_likelihood([1], 0.5), "Give a Distribution"),
    ],
)
def test_mistakes(call, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        call()
