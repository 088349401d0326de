"""Each experiment's theory against its measurement, and against a slower way to the same figure."""

import itertools
import math
import random

import pytest

import shannoncode as sc
from shannoncode import teaching

approx = pytest.approx


def source(seed, symbols=3):
    draw = random.Random(seed)
    return sc.Distribution.from_counts([draw.randint(1, 20) for _ in range(symbols)])


def test_huffman_is_within_a_bit_and_comes_near_both_ends():
    rows = teaching.huffman_experiment(trials=30).rows
    assert all(entropy - 1e-12 <= length < entropy + 1 for row in rows for entropy, length in row.points)
    assert rows[0].least_excess < 0.05 < 0.95 < rows[0].greatest_excess


def test_the_seed_decides_the_figures():
    first, again, other = (teaching.huffman_experiment(trials=2, seed=seed).rows for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(3))
def test_blocks_of_k_are_within_1_over_k_of_the_entropy(seed):
    experiment = teaching.block_experiment(source(seed), block=5, seed=seed)
    for row in experiment.rows:
        assert experiment.entropy - 1e-12 <= row.average_length < experiment.entropy + 1 / row.block
        assert row.measured == approx(row.average_length, abs=0.005)


def test_blocks_do_not_near_the_entropy_steadily():
    rows = teaching.block_experiment([0.9, 0.1], block=8).rows
    assert (round(rows[5].average_length, 4), round(rows[7].average_length, 4)) == (0.4702, 0.4758)


def test_huffman_is_stuck_at_one_bit_and_arithmetic_coding_is_not():
    for row in teaching.binary_experiment().rows:
        assert row.huffman == 1
        assert row.entropy < row.arithmetic < row.entropy + 0.001


@pytest.mark.parametrize("seed", range(3))
def test_an_arithmetic_code_is_within_two_bits(seed):
    for row in teaching.arithmetic_experiment(source(seed), length=200, trials=10, seed=seed).rows:
        assert -1e-9 <= row.least_excess <= row.greatest_excess < 2
        assert row.code_length < row.encoded <= row.code_length + 8 * 14


@pytest.mark.parametrize("seed", range(2))
def test_the_wrong_model_costs_kl_in_each_direction(seed):
    p, q = source(seed), source(seed + 10)
    rows = teaching.mismatch_experiment(p, q, seed).rows
    assert rows[-1].forward.kl_divergence == approx(sum(p[s] * math.log2(p[s] / q[s]) for s in p))
    assert rows[-1].backward.kl_divergence == approx(sum(q[s] * math.log2(q[s] / p[s]) for s in p))
    assert rows[-1].forward.kl_divergence != approx(rows[-1].backward.kl_divergence, abs=0.001)
    assert rows[0].forward.cross_entropy == approx(sc.entropy(p))
    for cost in (way for row in rows for way in (row.forward, row.backward)):
        assert cost.arithmetic_overhead == approx(cost.kl_divergence, abs=1e-4)
        assert cost.cross_entropy - 1e-12 <= cost.shannon_length < cost.cross_entropy + 1


def test_a_model_that_rules_out_a_symbol_costs_infinitely_much():
    last = teaching.mismatch_experiment([0.25, 0.25, 0.5], [0.5, 0.5, 0]).rows[-1]
    assert (last.forward.kl_divergence, last.forward.arithmetic_overhead) == (math.inf, None)
    assert last.backward.arithmetic_overhead == approx(1, abs=1e-4)


@pytest.mark.parametrize(("symbols", "length"), [(2, 10), (3, 7), (4, 5)])
def test_the_typical_set_is_what_listing_every_message_gives(symbols, length):
    p = source(symbols, symbols)
    chances = [*map(math.prod, itertools.product(map(float, p.values()), repeat=length))]
    typical = [chance for chance in chances if abs(-math.log2(chance) / length - sc.entropy(p)) <= 0.15]
    row = teaching.typical_experiment(p, length, epsilon=0.15).rows[-1]
    assert row.probability == approx(sum(typical))
    assert 2 ** (row.rate * length) == approx(len(typical))
    assert 2**row.log2_share == approx(len(typical) / len(chances))


@pytest.mark.parametrize("seed", range(3))
def test_the_typical_set_takes_the_probability_and_stays_small(seed):
    experiment = teaching.typical_experiment(source(seed), 1000, epsilon=0.1, seed=seed)
    assert experiment.rows[-1].probability > 0.99
    for row in experiment.rows:
        assert row.measured == approx(row.probability, abs=0.04)
        if row.rate is not None:
            assert experiment.entropy - 0.1 + math.log2(row.probability) / row.length <= row.rate
            assert row.rate <= experiment.entropy + 0.1


@pytest.mark.parametrize("symbols", [2, 5])
def test_learning_costs_half_a_log_a_parameter(symbols):
    rows = {row.length: row for row in teaching.learning_experiment(source(1, symbols), 2000, trials=100).rows}
    assert rows[2000].ideal - rows[200].ideal == approx((symbols - 1) / 2 * math.log2(10), abs=0.6)
    assert rows[2000].ideal == approx(rows[2000].predicted, abs=0.5)
    assert rows[2000].measured == approx(rows[2000].predicted, abs=1.2)


@pytest.mark.parametrize(
    ("experiment", "options", "limit"),
    [
        (teaching.block_experiment, {"block": 40}, "at most 16"),
        (teaching.block_experiment, {"block": 10**18}, "at most 16"),
        (teaching.block_experiment, {"distribution": [1]}, "2 to 256"),
        (teaching.typical_experiment, {"distribution": [0.1] * 10, "length": 1000}, "from 1 to 16"),
        (teaching.typical_experiment, {"epsilon": math.nan}, "above 0"),
        (teaching.arithmetic_experiment, {"length": 10**9}, "12,500"),
        (teaching.learning_experiment, {"length": 10**9}, "223,696"),
        (teaching.huffman_experiment, {"trials": 10**9}, "10,000"),
        (teaching.binary_experiment, {"seed": -1}, "from 0"),
    ],
)
def test_a_request_past_a_limit_is_refused_with_the_limit(experiment, options, limit):
    with pytest.raises(sc.ArgumentError, match=limit):
        experiment(**options)
