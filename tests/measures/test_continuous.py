import itertools
import math

import numpy as np
import pytest
import scipy.integrate
import scipy.stats

import shannoncode as sc
from shannoncode.measures.continuous import Laplace, Normal, Uniform, cross_entropy, differential_entropy, kl_divergence

PAIRS = [
    (Normal(0.5, 1.5), scipy.stats.norm(0.5, 1.5)),
    (Normal(-1, 0.7), scipy.stats.norm(-1, 0.7)),
    (Laplace(2, 0.8), scipy.stats.laplace(2, 0.8)),
    (Laplace(0, 2), scipy.stats.laplace(0, 2)),
    (Uniform(-0.5, 1), scipy.stats.uniform(-0.5, 1.5)),
    (Uniform(-2, 3), scipy.stats.uniform(-2, 5)),
]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(PAIRS, repeat=2)))
def test_closed_forms_against_a_fine_grid(first, second):
    (p, scipy_p), (q, scipy_q) = first, second
    x = np.linspace(scipy_p.ppf(1e-12), scipy_p.isf(1e-12), 40_001)
    expected = scipy.integrate.trapezoid(scipy_p.pdf(x) * (scipy_p.logpdf(x) - scipy_q.logpdf(x)), x)
    assert differential_entropy(p, math.e) == pytest.approx(scipy_p.entropy())
    assert kl_divergence(p, q, math.e) == pytest.approx(expected, abs=1e-5)
    assert cross_entropy(p, q, math.e) == pytest.approx(expected + scipy_p.entropy(), abs=1e-5)


def test_kl_between_near_neighbours():
    assert kl_divergence(Normal(0, 1), Normal(1e-9, 1), math.e) == pytest.approx(5e-19, rel=1e-6, abs=0)
    assert kl_divergence(Laplace(0, 1), Laplace(1e-9, 1), math.e) == pytest.approx(5e-19, rel=1e-6, abs=0)


def test_parameters_broadcast():
    assert differential_entropy(Uniform(0, [1, 2, 4])) == pytest.approx([0, 1, 2])
    assert kl_divergence(Normal([0, 2], 1), Normal(), math.e) == pytest.approx([0, 2])


def test_other_densities_are_integrated():
    assert differential_entropy(scipy.stats.expon(), math.e) == pytest.approx(1)
    assert kl_divergence(scipy.stats.expon(), scipy.stats.expon(scale=2), math.e) == pytest.approx(math.log(2) - 0.5)
    assert kl_divergence(Normal(1e6, 1e-3), scipy.stats.norm(1e6 + 1e-3, 2e-3)) == pytest.approx(0.6393262398)
    assert kl_divergence(Normal(), scipy.stats.expon()) == math.inf


def test_samples_give_estimates():
    random = np.random.default_rng(0)
    p, q = random.normal(0, 1, 20_000), random.normal(1, 2, 30_000)
    assert differential_entropy(p) == pytest.approx(2.047, abs=0.02)
    assert kl_divergence(p, Normal(1, 2)) == pytest.approx(0.639, abs=0.03)
    assert kl_divergence(p, q) == pytest.approx(0.639, abs=0.03)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Normal(0, 0), "std"),
        (lambda: Laplace(math.nan, 1), "mean"),
        (lambda: Uniform(1, 1), "high"),
        (lambda: kl_divergence(Normal([1, 2]), Normal([1, 2, 3])), "shapes"),
        (lambda: differential_entropy([1.0, 2.0]), "10 or more"),
        (lambda: differential_entropy([0, 1] * 50), "from_samples"),
        (lambda: differential_entropy(scipy.stats.poisson(2)), "density"),
        (lambda: kl_divergence(scipy.stats.cauchy(), Normal()), "does not converge"),
        (lambda: kl_divergence(Normal(), np.arange(20)), "samples too"),
    ],
)
def test_mistakes(call, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        call()


@pytest.mark.parametrize("step", [1 / 4, 1 / 32, 1 / 256])
@pytest.mark.parametrize(
    ("density", "model", "draw"), [(Normal, "Gaussian", "normal"), (Laplace, "Laplace", "laplace")]
)
def test_a_quantised_variable_costs_h_less_log_step(density, model, draw, step):
    count, reach = 200_000, round(60 / step)
    symbols = np.rint(getattr(np.random.default_rng(0), draw)(0, 3, count) / step).astype(int)
    quantised = getattr(sc.models, model)(0, 3 / step, -reach, reach)
    message = sc.encode(symbols, quantised)
    assert np.array_equal(sc.decode(message, quantised), symbols)
    assert 8 * len(message) / count == pytest.approx(differential_entropy(density(0, 3)) - math.log2(step), abs=0.01)
