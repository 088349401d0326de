"""What the experiments share: a source to draw from, limits that are checked before any work, and the real coder."""

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shannoncode.coders.prefix.weighing import as_distribution
from shannoncode.container.messages.steps import Encoder
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import Distribution
from shannoncode.runtime.seeding import seeded

BIASED_COIN = Distribution({"heads": Fraction(9, 10), "tails": Fraction(1, 10)})
THREE_SYMBOLS = Distribution({"a": Fraction(1, 2), "b": Fraction(3, 10), "c": Fraction(1, 5)})
MESSAGE_LENGTH = 200_000  # long enough that a coded message's header is below 0.001 bits a symbol
MOST_SYMBOLS = 256
MOST_TRIALS = 10_000
_RAREST = 1e-12


def source_of(distribution: Any) -> Distribution:
    """The symbols that can occur."""
    source = Distribution.from_counts(
        {s: weight for s, weight in as_distribution(distribution).weights.items() if weight}
    )
    if not 2 <= len(source) <= MOST_SYMBOLS:
        raise ArgumentError(f"an experiment needs 2 to {MOST_SYMBOLS} possible symbols, and this has {len(source):,}.")
    for symbol, probability in source.items():
        if probability < _RAREST:
            raise ArgumentError(
                f"{symbol!r} is too rare for an experiment to meet. The least probability is {_RAREST}."
            )
    return source


def generator(seed: int) -> np.random.Generator:
    return seeded(whole_number(seed, "the seed", 0, 2**64 - 1))


def round_lengths(first: int, last: int, digits: Sequence[int] = (1, 2, 5)) -> list[int]:
    """1, 2, 5, 10, 20, ... from first, and last itself."""
    ladder = (digit * 10**power for power in range(len(str(last))) for digit in digits)
    return [*(length for length in ladder if first <= length < last), last]


def row(source: Distribution, symbols: Iterable[Hashable] | None = None) -> NDArray[np.float64]:
    return np.array([float(source.get(symbol, 0)) for symbol in (source if symbols is None else symbols)])


def shuffled(probabilities: ArrayLike, random: np.random.Generator) -> NDArray[np.int64]:
    """A message in just these proportions, so that what is measured is the coder and not the luck of the draw."""
    ends = np.rint(np.cumsum(probabilities) * MESSAGE_LENGTH).astype(np.int64)
    return random.permutation(np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)))


def coded_bits(message: ArrayLike, model: Any) -> int:
    """The size of what the arithmetic coder really writes, header included.

    An Encoder writes one stream. encode() may interleave several for speed, and their ends would count as overhead.
    """
    encoder = Encoder()
    encoder.encode(message, model)
    return 8 * len(encoder.finish())
