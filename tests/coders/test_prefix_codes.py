"""PrefixCode and huffman_code, as a user calls them."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from bitarray import bitarray
from bitarray.util import huffman_code as peer_code

import shannoncode as sc

DYADIC = {"a": 0.5, "b": 0.25, "c": 0.125, "d": 0.125}


def fibonacci(count):
    weights = [1, 1]
    while len(weights) < count:
        weights.append(weights[-1] + weights[-2])
    return sc.Distribution.from_counts(weights)


def test_no_end_symbol_distorts_the_code():
    code = sc.huffman_code(DYADIC)
    assert code.codewords == {"a": bitarray("0"), "b": bitarray("10"), "c": bitarray("110"), "d": bitarray("111")}
    assert code.average_length(DYADIC) == sc.entropy(DYADIC) == 1.75
    assert code.kraft_sum == 1


def test_exact_probabilities_give_an_exact_length():
    source = sc.Distribution.from_samples("abracadabra")
    assert sc.huffman_code(source).average_length(source) == Fraction(23, 11)


@pytest.mark.parametrize("symbols", ["abcde", [3, "a", (1, 2), None, b"x"], [frozenset({n}) for n in range(5)]])
def test_ties_do_not_depend_on_the_order_given(symbols):
    first, *others = (sc.huffman_code(dict.fromkeys(order, 0.2)) for order in itertools.permutations(symbols))
    assert all(other == first for other in others)


def test_ties_fall_as_documented():
    code = sc.huffman_code(dict.fromkeys("edcba", 0.2))
    assert code.digits == {"c": "00", "d": "01", "e": "10", "a": "110", "b": "111"}


def test_floats_tie_as_their_decimals_do():
    counts = sc.Distribution.from_counts([1, 6, 7, 7, 79])
    assert 0.01 + 0.06 != 0.07
    assert sc.huffman_code([0.01, 0.06, 0.07, 0.07, 0.79]) == sc.huffman_code(counts)


def test_a_users_own_table():
    code = sc.PrefixCode({"a": "0", "b": bitarray("10"), "c": "11"})
    assert code.encode("cab") == bitarray("11010")
    assert code.decode("11 0 10") == code.decode(bitarray("11010", endian="little")) == list("cab")


@pytest.mark.parametrize(
    ("codewords", "message"),
    [
        ({"a": "0", "b": "01"}, "not prefix-free.*'a'.*'b'"),
        ({"a": "1", "b": "1"}, "not prefix-free"),
        ({"a": ""}, "'a' is empty"),
        ({"a": "020"}, "'a' contains '2'"),
        ({"a": 10}, "'a' is of type int"),
        (["0", "1"], "must map each symbol"),
    ],
)
def test_bad_codewords_are_refused(codewords, message):
    with pytest.raises(sc.ArgumentError, match=message):
        sc.PrefixCode(codewords)


@pytest.mark.parametrize("arity", [2, 3, 36])
@pytest.mark.parametrize(
    "message", ["", "z", "zzzzz", [-7, 70000, -7], ["the", "cat", "the"], [(1, 2), (), None, "가"], range(100)]
)
def test_any_hashable_symbols_round_trip(message, arity):
    code = sc.huffman_code(sc.Distribution.from_samples(message), arity)
    assert code.decode(code.encode(message)) == list(message)


@pytest.mark.parametrize("symbols", [60, 400])
def test_very_deep_trees(symbols):
    code = sc.huffman_code(fibonacci(symbols))
    assert max(code.lengths.values()) == symbols - 1
    assert code.decode(code.encode(range(symbols))) == list(range(symbols))


def test_a_length_limit_costs_a_little():
    source = fibonacci(60)
    limited = sc.huffman_code(source, max_length=11)
    assert (max(limited.lengths.values()), limited.kraft_sum) == (11, 1)
    assert 0 < limited.average_length(source) - sc.huffman_code(source).average_length(source) < 0.1
    with pytest.raises(sc.ArgumentError, match="6 or more"):
        sc.huffman_code(source, max_length=5)


def test_a_symbol_of_probability_zero_has_no_codeword():
    code = sc.huffman_code(np.array([0.5, 0, 0.5]))
    assert code.decode(code.encode(np.array([0, 2]))) == [0, 2]
    code = sc.huffman_code({"a": 1, "b": 0})
    for use in lambda: code.encode("ab"), lambda: code.average_length({"a": 0.5, "b": 0.5}):
        with pytest.raises(sc.ArgumentError, match="'b'"):
            use()


@pytest.mark.parametrize(
    ("weights", "message"),
    [({"a": 1, "b": math.nan}, "'b'"), ({"a": 1, "b": -0.5, "c": 0.5}, "'b'"), ([0.167] * 6, "from_counts")],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(sc.ArgumentError, match=message):
        sc.huffman_code(weights)


@pytest.mark.parametrize(
    ("bits", "message"), [("01", "ends inside a codeword: 1, from digit 2"), ("011", "matches no")]
)
def test_bits_that_are_no_message_are_refused(bits, message):
    with pytest.raises(sc.CorruptDataError, match=message):
        sc.PrefixCode({"a": "0", "b": "10"}).decode(bits)


def test_lengths_make_a_code_exactly_if_krafts_inequality_holds():
    for arity, lengths in itertools.product((2, 3), itertools.product(range(1, 4), repeat=4)):
        wanted = dict(enumerate(lengths))
        if sum(Fraction(1, arity**length) for length in lengths) <= 1:
            assert sc.PrefixCode.from_lengths(wanted, arity).lengths == wanted
        else:
            with pytest.raises(sc.ArgumentError, match="Kraft"):
                sc.PrefixCode.from_lengths(wanted, arity)


def test_as_short_as_another_librarys_on_large_alphabets():
    draw = random.Random(2)
    for size in (50, 2000):
        counts = {symbol: draw.randint(1, 10 ** draw.randint(1, 6)) for symbol in range(size)}
        source = sc.Distribution.from_counts(counts)
        assert sc.huffman_code(source).average_length(source) == sc.PrefixCode(peer_code(counts)).average_length(source)
