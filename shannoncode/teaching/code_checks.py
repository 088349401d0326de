"""A verdict on someone's own codewords. Prefix-free implies uniquely decodable, which implies a Kraft sum of at most 1.

Neither holds the other way round.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from shannoncode.coders.prefix.decodability import Ambiguity, shortest_ambiguity
from shannoncode.coders.prefix.huffman_code import huffman_code
from shannoncode.coders.prefix.prefix_code import kraft_sum, prefix_pair, spell_codewords
from shannoncode.coders.prefix.weighing import as_distribution, whole_weights
from shannoncode.errors import ArgumentError
from shannoncode.records import Record
from shannoncode.teaching.code_tables import CodeTable, Number, tabulate

MOST_DIGITS = 20_000  # in all the codewords of a code that is not prefix-free: the search is quadratic in them


@dataclass(frozen=True)
class CodeCheck(Record):
    codewords: Mapping[Hashable, str]
    arity: int
    kraft_sum: Fraction
    prefix_free: bool
    prefix_pair: tuple[Hashable, Hashable] | None  # the first one's codeword starts the second one's
    uniquely_decodable: bool
    ambiguity: Ambiguity | None
    table: CodeTable | None  # this and the rest need a distribution
    huffman_length: Number | None
    optimal: bool | None


def check_code(codewords: Mapping[Any, Any], distribution: Any = None, arity: int = 2) -> CodeCheck:
    """Whether the codewords can be decoded, and with a distribution, how far they are from the best."""
    words = spell_codewords(codewords, arity)
    if not words:
        raise ArgumentError("there are no codewords to check. Give at least one.")
    pair = prefix_pair(words)
    if pair and (digits := sum(map(len, words.values()))) > MOST_DIGITS:
        raise ArgumentError(
            f"the code is not prefix-free, and its {digits:,} digits are too many to search for an ambiguous string. "
            f"The limit is {MOST_DIGITS:,}."
        )
    ambiguity = shortest_ambiguity(words) if pair else None
    table = best = optimal = None
    if distribution is not None:
        source = as_distribution(distribution)
        table = tabulate(source, words, arity, (None if ambiguity else 0, None))
        huffman = huffman_code(source, arity)
        best = huffman.average_length(source)
        lengths = huffman.lengths
        excess = sum(
            weight * (len(words[symbol]) - lengths[symbol]) for symbol, weight in whole_weights(source).items()
        )
        optimal = not ambiguity and excess == 0
    kraft = kraft_sum(map(len, words.values()), arity)
    return CodeCheck(words, arity, kraft, not pair, pair, not ambiguity, ambiguity, table, best, optimal)
