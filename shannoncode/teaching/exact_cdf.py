"""A model as the exact coders use it: symbol → CDF interval, and quantile → symbol, in whole numbers of any size."""

import bisect
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from shannoncode.coders.prefix.weighing import in_order, whole_weights
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import Distribution

_LARGEST_ALPHABET = 1 << 16
MOST_STEPS = 500
MOST_DECIMALS = 2000  # of a number in a trace


class ExactCdf:
    """The symbols divide the quantiles [0, total) among them, in the order given."""

    def __init__(self, frequencies: Mapping[Hashable, int]) -> None:
        if not frequencies:
            raise ArgumentError("there are no symbols to code with. Give a message or a distribution.")
        self.frequencies = dict(frequencies)
        *self._starts, self.total = [0, *itertools.accumulate(frequencies.values())]
        self._symbols = list(frequencies)
        self.starts = dict(zip(self._symbols, self._starts, strict=True))

    def interval_of(self, symbol: Hashable) -> tuple[int, int]:
        """The start and the frequency."""
        if symbol not in self.starts:
            raise ArgumentError(f"the message has {symbol!r}, whose probability is 0. Add it to the distribution.")
        return self.starts[symbol], self.frequencies[symbol]

    def symbol_at(self, quantile: int) -> Hashable:
        return self._symbols[bisect.bisect_right(self._starts, quantile) - 1]

    def check_steps(self, steps: int) -> None:
        """Each step can add the total's digits to every number that a trace shows."""
        most = min(MOST_STEPS, int(MOST_DECIMALS / math.log10(max(self.total, 2))))
        if not isinstance(steps, int) or steps < 0:
            raise ArgumentError(f"a message cannot have {steps!r} symbols. Give a whole number from 0 up.")
        if steps > most:
            raise ArgumentError(f"cannot trace {steps:,} symbols. With this distribution, the limit is {most:,}.")


def own_distribution(message: Iterable[Hashable]) -> Distribution:
    """The message's counts, with the symbols sorted."""
    counts = Distribution.from_samples(message).weights
    return Distribution.from_counts({symbol: counts[symbol] for symbol in in_order(counts)})


def weights_for(message: Iterable[Hashable], distribution: Any) -> dict[Hashable, int]:
    return whole_weights(own_distribution(message) if distribution is None else distribution)


def alphabet_of(message: Sequence[Hashable], alphabet: Any) -> tuple[Hashable, ...]:
    """The symbols given, in their order; 0 to K − 1 for a size K; or for None the message's own, sorted."""
    if alphabet is None:
        alphabet = own_distribution(message)
    elif not isinstance(alphabet, Iterable):
        alphabet = range(whole_number(alphabet, "the alphabet's size", 1, _LARGEST_ALPHABET))
    symbols = dict.fromkeys(alphabet)
    if not symbols:
        raise ArgumentError("there are no symbols to code with. Give a message or an alphabet.")
    for symbol in message:
        if symbol not in symbols:
            raise ArgumentError(f"the message has {symbol!r}, which the alphabet lacks. Add it to the alphabet.")
    return tuple(symbols)
