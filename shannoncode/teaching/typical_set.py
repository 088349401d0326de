"""The typical set: the messages whose information is within ε of H a symbol.

As messages grow, nearly every one that occurs is typical, yet there are at most 2**(n·(H + ε)) of them. So numbering
them takes about H bits a symbol, which is the source coding theorem. A message's probability depends only on how
often it has each symbol, which is its type, so the exact figures are sums over the types, not over the messages.
"""

import bisect
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import Distribution, entropy, information
from shannoncode.records import Record
from shannoncode.teaching.laboratory import (
    BIASED_COIN,
    MOST_TRIALS,
    generator,
    round_lengths,
    row,
    source_of,
)

MOST_TYPES = 3_000_000
_LONGEST = 1_000_000
_EDGE = 1e-9  # so that rounding does not decide about a message that lies exactly ε away


@dataclass(frozen=True)
class TypicalRow:
    length: int
    probability: float  # that a message is typical
    measured: float  # the fraction of the drawn messages that were
    rate: float | None  # log₂(how many are typical) / length, or None if none is
    log2_share: float | None  # of all messages


@dataclass(frozen=True)
class TypicalExperiment(Record):
    distribution: Distribution
    seed: int
    trials: int
    epsilon: float
    entropy: float
    rows: tuple[TypicalRow, ...]
    unit: str = "bits per symbol"


def _type_classes(costs: NDArray[np.float64], length: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each type (a count for each symbol): one such message's information, and log₂ of their number."""
    log_factorial = np.concatenate([[0], np.cumsum(np.log2(np.arange(1, length + 1)))])
    left, bits, ways = np.array([length]), np.zeros(1), log_factorial[-1:]
    for cost in costs[:-1]:
        parent = np.repeat(np.arange(len(left)), left + 1)
        count = np.arange(len(parent)) - (np.cumsum(left + 1) - left - 1)[parent]
        left, bits, ways = left[parent] - count, bits[parent] + count * cost, ways[parent] - log_factorial[count]
    return bits + left * costs[-1], ways - log_factorial[left]


def _longest(symbols: int) -> int:
    return bisect.bisect(range(1, _LONGEST + 1), MOST_TYPES, key=lambda n: math.comb(n + symbols - 1, symbols - 1))


def typical_experiment(
    distribution: Any = BIASED_COIN, length: int | None = None, epsilon: float = 0.05, trials: int = 2000, seed: int = 0
) -> TypicalExperiment:
    """How probable and how large the typical set is, at lengths up to `length`."""
    source, random = source_of(distribution), generator(seed)
    whole_number(trials, "the number of trials", 1, MOST_TRIALS)
    if not 0 < epsilon < math.inf:
        raise ArgumentError(f"epsilon cannot be {epsilon!r}. Give a number of bits above 0, such as 0.05.")
    longest = _longest(len(source))
    length = min(5000, longest) if length is None else length
    whole_number(length, f"with {len(source)} symbols, whose types are all counted, the length", 1, longest)
    probabilities, least, rows = row(source), entropy(source), []
    costs = np.array(information(probabilities.tolist()))
    for size in round_lengths(10 if length >= 100 else 1, length):
        bits, ways = _type_classes(costs, size)
        drawn = random.multinomial(size, probabilities, trials) @ costs
        typical, hits = (abs(total / size - least) <= epsilon + _EDGE for total in (bits, drawn))
        probability = min(1.0, float(np.exp2(ways[typical] - bits[typical]).sum()))
        rate = fraction = None
        if typical.any():
            members = float(np.logaddexp2.reduce(ways[typical]))
            rate, fraction = members / size, min(0.0, members - size * math.log2(len(source)))
        rows.append(TypicalRow(size, probability, float(hits.mean()), rate, fraction))
    return TypicalExperiment(source, seed, trials, epsilon, least, tuple(rows))
