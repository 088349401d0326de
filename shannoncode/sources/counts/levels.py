"""What is kept of the counts at one order. Entropy does not care which symbol had which count."""

from typing import NamedTuple

Spectrum = dict[int, int]  # for each count, how many different things occur that often


class Level(NamedTuple):
    """Order k, over the positions that have k symbols before them."""

    grams: Spectrum  # of a context together with the symbol after it
    contexts: Spectrum
    # For the variance: the sum over positions of ln(the gram's count) · ln(the context's count), which is needed
    # only if there are several contexts, and what neighbours add to each position's, if that is known.
    cross: float = 0.0
    covariance: float = 0.0

    @property
    def positions(self) -> int:
        return sum(count * times for count, times in self.contexts.items())

    @property
    def distinct(self) -> int:
        return sum(self.grams.values())
