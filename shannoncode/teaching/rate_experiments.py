"""Experiments on a source with memory: which coders reach its entropy rate, and how soon."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode.coders.prefix.weighing import as_distribution
from shannoncode.container import oneshot
from shannoncode.container.messages.calls import encode
from shannoncode.container.settings import choose
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.models import Adaptive, Markov
from shannoncode.records import Record
from shannoncode.teaching import lz78_trace
from shannoncode.teaching.laboratory import generator, round_lengths
from shannoncode.teaching.markov_chains import MarkovChain, markov_chain

WEATHER = "sun rain; 0.9 0.1; 0.2 0.8"
USUAL_LENGTH = 1_000_000
SHORTEST, LONGEST = 100, 4_000_000
_MOST_MESSAGES = 20  # of each length, cut from the one sample

Message = NDArray[np.uint8]


@dataclass(frozen=True)
class MarkovRow:
    """What each coder writes, header included."""

    length: int
    order_0: float  # arithmetic coding under Adaptive(order=0)
    order_1: float
    bwt: float
    known: float  # arithmetic coding under the chain itself


@dataclass(frozen=True)
class MarkovExperiment(Record):
    chain: MarkovChain
    seed: int
    entropy_rate: float
    rows: tuple[MarkovRow, ...]
    unit: str = "bits per symbol"


@dataclass(frozen=True)
class LempelZivRow:
    length: int
    phrases: float  # of LZ78
    lz78: float
    lz: float  # the method, which is LZ77
    order_1: float


@dataclass(frozen=True)
class LempelZivExperiment(Record):
    chain: MarkovChain
    seed: int
    entropy_rate: float
    rows: tuple[LempelZivRow, ...]
    unit: str = "bits per symbol"


def _chain(source: Any) -> tuple[MarkovChain, Markov]:
    """The chain, and the same over the states 0, 1, 2, ... A distribution is the chain whose rows are all alike."""
    if isinstance(source, Mapping) and not any(isinstance(row, Mapping) for row in source.values()):
        source = dict.fromkeys(source, as_distribution(source))
    chain = markov_chain(source)
    if len(chain.states) < 2:
        raise ArgumentError("an experiment needs 2 states or more, and this has 1.")
    return chain, Markov([[*map(float, state.transitions)] for state in chain.states])


def _messages(model: Markov, length: int, seed: int) -> Iterator[tuple[int, list[Message]]]:
    """For 100, 1,000, ... and `length` itself, some messages of that length."""
    whole_number(length, "the length", SHORTEST, LONGEST)
    sample = model.sample(length, generator(seed)).astype(np.uint8)
    for size in round_lengths(SHORTEST, length, digits=(1,)):
        yield size, [sample[at * size :][:size] for at in range(min(_MOST_MESSAGES, length // size))]


def _rate(coder: Callable[[Message], bytes], messages: list[Message]) -> float:
    return statistics.fmean(8 * len(coder(message)) / len(message) for message in messages)


def _under(model: Any) -> Callable[[Message], bytes]:
    return lambda message: encode(message, model)


def _by_method(method: str) -> Callable[[Message], bytes]:
    return lambda message: oneshot.compress(message, choose(method), 1)


def markov_experiment(transitions: Any = WEATHER, length: int = USUAL_LENGTH, seed: int = 0) -> MarkovExperiment:
    """Coders that use context approach a chain's entropy rate, while order 0 stops at the entropy of one symbol."""
    chain, model = _chain(transitions)
    coders = _under(Adaptive(model.size)), _under(Adaptive(model.size, order=1)), _by_method("bwt"), _under(model)
    rows = tuple(
        MarkovRow(size, *(_rate(coder, messages) for coder in coders))
        for size, messages in _messages(model, length, seed)
    )
    return MarkovExperiment(chain, seed, float(chain.entropy_rate), rows)


def lempel_ziv_experiment(transitions: Any = WEATHER, length: int = USUAL_LENGTH, seed: int = 0) -> LempelZivExperiment:
    """LZ78 reaches the entropy rate of any ergodic source without a model, but its excess falls only as 1 / log n."""
    chain, model = _chain(transitions)
    coders, rows = (_by_method("lz"), _under(Adaptive(model.size, order=1))), []
    for size, messages in _messages(model, length, seed):
        parses = [[*lz78_trace.parse(message.tobytes())] for message in messages]
        lz78 = statistics.fmean(lz78_trace.code_length(tokens, model.size) for tokens in parses) / size
        phrases = statistics.fmean(map(len, parses))
        rows.append(LempelZivRow(size, phrases, lz78, *(_rate(coder, messages) for coder in coders)))
    return LempelZivExperiment(chain, seed, float(chain.entropy_rate), tuple(rows))
