"""The classic codes: codewords worked from their definitions, and their bounds on random distributions."""

import itertools
import random
from collections import Counter
from fractions import Fraction

import pytest

import shannoncode as sc
from shannoncode.teaching import build_code, check_code, code_table, compare_codes
from shannoncode.teaching.code_tables import METHODS

FIVE = sc.Distribution.from_counts({"a": 15, "b": 7, "c": 6, "d": 6, "e": 5})


def distributions(seed, count=60, size=None):
    draw = random.Random(seed)
    for _ in range(count):
        symbols = range(size or draw.randint(2, 12))
        yield sc.Distribution.from_counts({f"s{n}": draw.randint(1, 10 ** draw.randint(0, 4)) for n in symbols})


def uniform(numbers):
    return sc.Distribution.from_samples(list(numbers))


@pytest.mark.parametrize(
    ("source", "method", "options", "codewords"),
    [
        (FIVE, "huffman", {}, "0 100 101 110 111"),
        (FIVE, "huffman", {"arity": 3}, "0 1 20 21 22"),
        (FIVE, "shannon", {}, "00 011 100 101 110"),
        (FIVE, "fano", {}, "00 01 10 110 111"),
        (sc.Distribution([0.25, 0.5, 0.125, 0.125]), "sfe", {}, "001 10 1101 1111"),
        (uniform(range(4)), "golomb", {"divisor": 1}, "0 10 110 1110"),
        (uniform(range(7)), "golomb", {"divisor": 3}, "00 010 011 100 1010 1011 1100"),
        (uniform([42]), "golomb", {"divisor": 10}, "11110010"),
        (uniform([0, 3, 4, 9]), "rice", {"divisor": 4}, "000 011 1000 11001"),
        (uniform([1, 2, 4, 17]), "gamma", {}, "1 010 00100 000010001"),
        (uniform([1, 2, 4, 17]), "delta", {}, "1 0100 01100 001010001"),
        (uniform([1, 2, 4, 17]), "omega", {}, "0 100 101000 10100100010"),
        (uniform(["0", "3"]), "gamma", {}, "1 00100"),
        (sc.Distribution({"x": 0.1, "y": 0.6, "z": 0.3}), "Elias Gamma", {}, "011 1 010"),
    ],
)
def test_codewords(source, method, options, codewords):
    code = build_code(source, method, **options)
    assert isinstance(code, sc.PrefixCode)
    assert [code.digits[symbol] for symbol in source] == codewords.split()


@pytest.mark.parametrize("method", METHODS)
def test_each_code_round_trips_keeps_its_bound_and_never_beats_huffman(method):
    for source in [*distributions(1), sc.Distribution({"z": 1})]:
        table, entropy = code_table(source, method), sc.entropy(source)
        assert table.code.decode(table.code.encode(source)) == list(source)
        assert table.kraft_sum <= 1
        assert table.average_length >= sc.huffman_code(source).average_length(source)
        assert table.average_length >= entropy + table.excess_at_least - 1e-12
        assert table.excess_below is None or table.average_length < entropy + table.excess_below


@pytest.mark.parametrize("arity", [2, 3, 10])
def test_huffman_is_within_one_digit_of_the_entropy(arity):
    for source in distributions(2):
        entropy = sc.entropy(source, base=arity)
        assert entropy - 1e-12 <= sc.huffman_code(source, arity).average_length(source) < entropy + 1


def test_the_upper_bound_is_not_claimed_where_it_can_fail():
    skewed = sc.Distribution.from_counts([1000, *[1] * 7])
    for table in code_table({"z": 1}), code_table(skewed, max_length=3):
        assert table.redundancy >= 1
        assert table.excess_below is None


def test_shannons_code_for_the_wrong_model_is_within_one_bit_of_the_cross_entropy():
    for p, q in zip(distributions(3, size=6), distributions(4, size=6), strict=True):
        least = sc.entropy(p) + sc.kl_divergence(p, q)
        assert least - 1e-12 <= build_code(q, "shannon").average_length(p) < least + 1


def test_huffmans_overhead_can_be_less_or_more_than_kl():
    def overhead(p, q):
        return sc.huffman_code(q).average_length(p) - sc.huffman_code(p).average_length(p)

    assert overhead([0.9, 0.1], [0.5, 0.5]) == 0
    assert sc.kl_divergence([0.9, 0.1], [0.5, 0.5]) == pytest.approx(0.531, abs=5e-4)
    assert overhead([0.4, 0.35, 0.25], [0.35, 0.4, 0.25]) > sc.kl_divergence([0.4, 0.35, 0.25], [0.35, 0.4, 0.25])


def test_fanos_first_split_is_the_most_even():
    for source in distributions(5):
        words, shares = build_code(source, "fano").digits, sorted(source.values(), reverse=True)
        left = sum(share for symbol, share in source.items() if words[symbol][0] == "0")
        assert abs(2 * left - 1) == min(abs(2 * before - 1) for before in itertools.accumulate(shares[:-1]))


@pytest.mark.parametrize("ratio", [0.5, 0.7, 0.8, 0.9])
@pytest.mark.parametrize(("method", "divisors"), [("golomb", range(1, 10)), ("rice", (1, 2, 4, 8, 16))])
def test_the_fitted_divisor_is_the_best_on_a_geometric_source(ratio, method, divisors):
    source = sc.Distribution.from_counts([ratio**n for n in range(150)])
    best = min(divisors, key=lambda divisor: build_code(source, method, divisor=divisor).average_length(source))
    assert code_table(source, method).divisor == best


def test_exact_input_gives_exact_figures():
    table = code_table(sc.Distribution.from_counts([4, 2, 1, 1]))
    assert [repr(figure) for figure in (table.entropy, table.redundancy)] == [repr(Fraction(7, 4)), repr(Fraction(0))]
    assert isinstance(code_table(FIVE).entropy, float)


def test_a_comparison_shows_what_a_limit_costs():
    free, limited, fano = compare_codes([0.5, 0.25, 0.125, 0.125], ["huffman", "fano"], max_length=2).codes
    assert (free.average_length, limited.average_length, fano.average_length) == (1.75, 2, 1.75)


def shortest_by_search(words, longest):
    """The length of the shortest string that two sequences of codewords spell."""
    spellings = [Counter({"": 1})]
    for length in range(1, longest + 1):
        spellings.append(Counter())
        for word in words:
            for start in spellings[length - len(word)] if len(word) <= length else ():
                spellings[length][start + word] += 1
        if max(spellings[length].values(), default=0) > 1:
            return length
    return None


def test_the_verdict_on_every_small_code_agrees_with_a_search():
    short = ["".join(bits) for length in (1, 2, 3) for bits in itertools.product("01", repeat=length)]
    kinds = set()
    for words in [*itertools.combinations_with_replacement(short, 3), *itertools.combinations(short[2:], 4)]:
        check = check_code(dict(enumerate(words)))
        kinds.add((check.prefix_free, check.uniquely_decodable))
        assert check.prefix_free == (not any(b.startswith(a) for a, b in itertools.permutations(words, 2)))
        if check.uniquely_decodable:
            assert shortest_by_search(words, 12) is None
            assert check.kraft_sum <= 1
        else:
            first, second = check.ambiguity.readings
            assert first != second
            assert {"".join(words[n] for n in reading) for reading in (first, second)} == {check.ambiguity.digits}
            assert shortest_by_search(words, 20) == len(check.ambiguity.digits)
    assert kinds == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(("words", "optimal"), [("1 01 00", True), ("00 01 1", False), ("0 1 01", False)])
def test_whether_a_students_code_is_optimal(words, optimal):
    assert check_code(dict(enumerate(words.split())), [0.5, 0.3, 0.2]).optimal is optimal
