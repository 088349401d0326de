"""The binary codes that came before Huffman's. Each is simpler to state, and none is ever shorter.

As in huffman_code, a symbol of probability 0 gets no codeword, and a lone symbol gets one bit.
"""

import bisect
import itertools
from collections.abc import Hashable
from typing import Any

from shannoncode.coders.prefix.prefix_code import PrefixCode
from shannoncode.coders.prefix.weighing import heaviest_first, whole_weights


def shannon_length(weight: int, total: int) -> int:
    """⌈log₂(total / weight)⌉, without a logarithm to round."""
    return ((total - 1) // weight).bit_length()


def binary_places(numerator: int, denominator: int, places: int) -> str:
    """The first bits after the point of a fraction below 1."""
    return format((numerator << places) // denominator, f"0{places}b")


def shannon_code(distribution: Any) -> PrefixCode:
    """Most probable first, each symbol takes ⌈log₂ 1/p⌉ bits of the probability before it. L < H + 1."""
    weights = whole_weights(distribution)
    total, before, words = sum(weights.values()), 0, {}
    for symbol in heaviest_first(weights):
        words[symbol] = binary_places(before, total, max(1, shannon_length(weights[symbol], total)))
        before += weights[symbol]
    return PrefixCode(words)


def midpoint_codeword(before: int, weight: int, total: int) -> str:
    """⌈log₂ 1/p⌉ + 1 bits of the middle of a CDF interval: whatever follows them, the number stays within it."""
    return binary_places(2 * before + weight, 2 * total, shannon_length(weight, total) + 1)


def shannon_fano_elias_code(distribution: Any) -> PrefixCode:
    """Arithmetic coding of one symbol. The CDF intervals lie in the order given, unsorted. H + 1 ≤ L < H + 2."""
    weights = whole_weights(distribution)
    total, before, words = sum(weights.values()), 0, {}
    for symbol, weight in weights.items():
        words[symbol] = midpoint_codeword(before, weight, total)
        before += weight
    return PrefixCode(words)


def fano_code(distribution: Any) -> PrefixCode:
    """Most probable first, split the symbols into halves as equally probable as can be, and split those. L < H + 1.

    Of two splits that are equally good, the earlier is taken.
    """
    weights = whole_weights(distribution)
    symbols = heaviest_first(weights)
    before = [0, *itertools.accumulate(weights[symbol] for symbol in symbols)]
    words: dict[Hashable, str] = {}
    groups = [(0, len(symbols), "")] if symbols else []
    while groups:
        first, end, word = groups.pop()
        if end - first == 1:
            words[symbols[first]] = word or "0"
            continue
        # Moving the cut past a symbol helps only while that symbol's middle is before the group's.
        middle = before[first] + before[end]
        cut = bisect.bisect_left(range(end), middle, first + 1, end - 1, key=lambda at: before[at] + before[at + 1])
        groups += [(cut, end, word + "1"), (first, cut, word + "0")]
    return PrefixCode(words)
