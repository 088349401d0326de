"""Codes for whole numbers: a rule gives each its codeword, so no table is stored, and small numbers are cheap.

Golomb's codes suit probabilities that fall geometrically, and Elias's those that fall like a power. Symbols that
are whole numbers stand for themselves. Any others are numbered from the most probable down.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from shannoncode.coders.prefix.prefix_code import PrefixCode
from shannoncode.coders.prefix.weighing import heaviest_first, whole_weights
from shannoncode.errors import ArgumentError

MOST_UNARY_BITS = 10_000_000  # in all the codewords of a Golomb code together
_MOST_DECIMALS = 100  # a longer string of digits is a name


def own_numbers(symbols: Iterable[Hashable]) -> dict[Hashable, int] | None:
    """Each symbol as the number from 0 up that it is or spells, or None unless all are different ones."""
    numbers: dict[Hashable, int] = {}
    for symbol in symbols:
        spelling = str(symbol)
        if not spelling.isdecimal() or len(spelling) > _MOST_DECIMALS:
            return None
        numbers[symbol] = int(spelling)
    return numbers if len(set(numbers.values())) == len(numbers) else None


def _numbered(weights: Mapping[Hashable, int], first: int) -> dict[Hashable, int]:
    """Numbers from `first` up. A code that starts at 1 takes n + 1 for n where one of the symbols is 0."""
    numbers = own_numbers(weights) or {symbol: rank for rank, symbol in enumerate(heaviest_first(weights))}
    shift = first if 0 in numbers.values() else 0
    return {symbol: number + shift for symbol, number in numbers.items()}


def _golomb_word(number: int, divisor: int) -> str:
    """The quotient in ones and a closing 0, then the remainder in truncated binary: the first few get a bit less."""
    quotient, remainder = divmod(number, divisor)
    width = (divisor - 1).bit_length()
    short = (1 << width) - divisor
    tail, width = (remainder, width - 1) if remainder < short else (remainder + short, width)
    return "1" * quotient + format(tail, f"0{width + 1}b")


def golomb_divisor(distribution: Any) -> int:
    """The best divisor for the geometric distribution of the same mean (Gallager and van Voorhis)."""
    weights = whole_weights(distribution)
    moment = sum(weights[symbol] * number for symbol, number in _numbered(weights, 0).items())
    total = sum(weights.values())
    if moment <= total:
        return 1
    # The least m with r**m + r**(m + 1) <= 1, for r = mean / (mean + 1) the ratio of each probability to the last.
    return math.ceil(math.log1p(moment / (moment + total)) / math.log1p(total / moment))


def rice_divisor(distribution: Any) -> int:
    """The power of two that gives the shortest Golomb code."""
    weights = whole_weights(distribution)
    numbers = _numbered(weights, 0)
    shifts = range(max(numbers.values(), default=0).bit_length() + 1)
    return 1 << min(shifts, key=lambda k: sum(weights[symbol] * ((n >> k) + k) for symbol, n in numbers.items()))


def golomb_code(distribution: Any, divisor: int | None = None) -> PrefixCode:
    """Golomb's code of the numbers from 0 up. A divisor of 1 gives the unary code."""
    divisor = golomb_divisor(distribution) if divisor is None else divisor
    if not isinstance(divisor, int) or divisor < 1:
        raise ArgumentError(f"a Golomb code cannot divide by {divisor!r}. Give a whole number of at least 1.")
    numbers = _numbered(whole_weights(distribution), 0)
    if (bits := sum(number // divisor for number in numbers.values())) > MOST_UNARY_BITS:
        raise ArgumentError(
            f"with the divisor {divisor:,} the codewords take over {bits:,} bits, and the limit is "
            f"{MOST_UNARY_BITS:,}. Choose a larger divisor, or an Elias code."
        )
    return PrefixCode({symbol: _golomb_word(number, divisor) for symbol, number in numbers.items()})


def rice_code(distribution: Any, divisor: int | None = None) -> PrefixCode:
    """A Golomb code whose divisor is a power of two, so that the remainder is the number's low bits."""
    if isinstance(divisor, int) and divisor.bit_count() > 1:
        raise ArgumentError(f"a Rice code divides by a power of two, not by {divisor}. Use a Golomb code for that.")
    return golomb_code(distribution, rice_divisor(distribution) if divisor is None else divisor)


def _gamma_word(number: int) -> str:
    return f"{number:0{2 * number.bit_length() - 1}b}"


def _delta_word(number: int) -> str:
    return _gamma_word(number.bit_length()) + f"{number:b}"[1:]


def _omega_word(number: int) -> str:
    word = "0"
    while number > 1:
        word, number = f"{number:b}{word}", number.bit_length() - 1
    return word


def _elias_code(distribution: Any, word: Callable[[int], str]) -> PrefixCode:
    return PrefixCode({symbol: word(number) for symbol, number in _numbered(whole_weights(distribution), 1).items()})


def elias_gamma_code(distribution: Any) -> PrefixCode:
    """A number from 1 up in binary, after a 0 for each of its bits but the first."""
    return _elias_code(distribution, _gamma_word)


def elias_delta_code(distribution: Any) -> PrefixCode:
    """The gamma code of a number's length, then its bits after the leading 1."""
    return _elias_code(distribution, _delta_word)


def elias_omega_code(distribution: Any) -> PrefixCode:
    """A number in binary and a 0, after its length less 1, after that one's length less 1, and so on."""
    return _elias_code(distribution, _omega_word)
