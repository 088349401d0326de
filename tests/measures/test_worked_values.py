"""Textbook values, computed with mpmath at 40 digits, and the points on which textbooks slip."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import shannoncode as sc
from shannoncode.measures.continuous import Normal, Uniform, differential_entropy, kl_divergence

P, Q = (0.5, 0.3, 0.2), (0.3, 0.3, 0.4)
PLAYED = ["yes"] * 2 + ["no"] * 3 + ["yes"] * 4 + ["yes"] * 3 + ["no"] * 2
OUTLOOK = ["sun"] * 5 + ["cloud"] * 4 + ["rain"] * 5


def close(value):
    return pytest.approx(value, rel=1e-9, abs=0)


@pytest.mark.parametrize("form", [list, np.array, lambda p: dict(enumerate(p)), sc.Distribution])
def test_entropy_cross_entropy_and_kl(form):
    assert sc.entropy(form([1 / 6] * 6)) == close(2.584962501)
    assert sc.entropy(form([1 / 6] * 6), base=10) == close(0.7781512504)
    assert sc.entropy(form([0.5, 0.5])) == 1
    assert sc.entropy(form([0.5, 0.5]), base=10) == close(0.3010299957)
    assert sc.entropy(form([1 / 8, 1 / 4, 1 / 8, 3 / 8, 1 / 16, 1 / 16])) == close(2.280639062)
    assert sc.entropy(form([5 / 6] + [1 / 30] * 5)) == close(1.037010437)
    assert sc.entropy(form([0.9] + [0.02] * 5), base=10) == close(0.2110787419)
    assert sc.entropy(form([1 / 2, 1 / 4, 1 / 8, 1 / 8])) == 1.75
    assert sc.entropy(form(P)) == close(1.485475297)
    assert sc.cross_entropy(form(P), form(Q)) == close(1.653958094)
    assert sc.kl_divergence(form(P), form(Q)) == close(0.1684827971)
    assert sc.kl_divergence(form(Q), form(P)) == close(0.1789103218)


@pytest.mark.parametrize("form", [list, np.array])
def test_information_and_binary_entropy(form):
    assert list(sc.information(form([0.1, 0.5, 1, 0]))) == [close(3.321928095), 1, 0, math.inf]
    assert list(sc.binary_entropy(form([0.8, 0, 1]))) == [close(0.7219280949), 0, 0]
    assert not np.signbit([*sc.information(form([1])), *sc.binary_entropy(form([0, 1])), sc.entropy(form([1.0]))]).any()


def test_losses():
    assert sc.losses.binary_cross_entropy(1, 0.8) == close(0.2231435513)
    losses = [sc.losses.categorical_cross_entropy(0, [p, 1 - p], base=10) for p in (0.001, 1, 0)]
    assert losses == [close(3), 0, math.inf]
    assert sc.losses.negative_log_likelihood(0.5, Normal(0, 1)) == close(1.043938533)
    split = sc.losses.gaussian_loss(0.5, 0, std=1)
    assert (split.fixed_part, split.error_part, split.loss) == close((math.log(math.tau) / 2, 0.5**2 / 2, 1.043938533))


def test_continuous():
    assert differential_entropy(Normal(0, 1)) == close(2.047095585)
    assert differential_entropy(Uniform(0, 0.5)) == close(-1)
    assert kl_divergence(Normal(0, 1), Normal(1, 2)) == close(0.6393262398)


def test_information_gain():
    assert sc.entropy(sc.Distribution.from_samples(PLAYED)) == close(0.9402859587)
    assert sc.information_gain(PLAYED, OUTLOOK) == close(0.2467498198)


def test_a_perfect_model_still_pays_the_entropy():
    assert sc.cross_entropy(P, P) == sc.entropy(P) > 0
    assert sc.kl_divergence(P, P) == 0


def test_the_negative_class_of_a_logit():
    assert sc.losses.binary_cross_entropy(0, 2.0, from_logits=True) == close(-math.log(1 - 1 / (1 + math.exp(-2))))


def test_only_from_counts_normalises():
    for refuses in (sc.entropy, sc.Distribution, lambda p: sc.entropy(np.array(p, np.float16))):
        with pytest.raises(sc.ArgumentError, match=r"sum to 1\.00"):
            refuses([0.167] * 6)
    assert sc.entropy(sc.Distribution.from_counts([0.167] * 6)) == close(2.584962501)


def test_huffman_is_within_a_bit_and_shannon_pays_kl():
    for p, q in np.random.default_rng(0).dirichlet(np.ones(7), (20, 2)):
        source = sc.Distribution(p)
        assert sc.entropy(p) <= sc.huffman_code(source).average_length(source) < sc.entropy(p) + 1
        assert 0 <= p @ np.ceil(sc.information(q)) - sc.entropy(p) - sc.kl_divergence(p, q) < 1


def test_huffman_need_not_pay_kl():
    p, q = {"a": 0.9, "b": 0.1}, {"a": 0.5, "b": 0.5}
    assert round(sc.kl_divergence(p, q), 3) == 0.531
    assert sc.huffman_code(p).average_length(p) == sc.huffman_code(q).average_length(p) == 1


@pytest.mark.parametrize(("size", "bits"), [(6, 0.4702), (8, 0.4758)])
def test_block_huffman_does_not_near_the_entropy_steadily(size, bits):
    coin = (Fraction(9, 10), Fraction(1, 10))
    blocks = {block: math.prod(coin[side] for side in block) for block in itertools.product((0, 1), repeat=size)}
    assert round(float(sc.huffman_code(blocks).average_length(blocks)) / size, 4) == bits


def test_order_0_entropy_does_not_bound_a_coder_with_context():
    text = "ab" * 2048
    assert sc.entropy(sc.Distribution.from_samples(text)) == 1
    assert sc.conditional_entropy(text[1:], text[:-1]) == 0
