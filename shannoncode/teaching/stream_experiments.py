"""Experiments on arithmetic coding, which spends −log₂ Q(message): so what they really measure is the model."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode.coders.prefix.classic_codes import shannon_code
from shannoncode.coders.prefix.huffman_code import huffman_code
from shannoncode.coders.prefix.weighing import whole_weights
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import Distribution, cross_entropy, entropy, kl_divergence
from shannoncode.models.adaptive.model import Adaptive
from shannoncode.records import Record
from shannoncode.teaching.arithmetic_trace import message_interval
from shannoncode.teaching.exact_cdf import ExactCdf
from shannoncode.teaching.laboratory import (
    BIASED_COIN,
    MESSAGE_LENGTH,
    MOST_TRIALS,
    THREE_SYMBOLS,
    coded_bits,
    generator,
    round_lengths,
    row,
    shuffled,
    source_of,
)

_MOST_EXACT_BITS = 50_000  # in the denominator of an exact interval
_MOST_EXACT_STEPS = 2_000_000
_MOST_TRIAL_CELLS, _MOST_LEARNED_CELLS = 1 << 23, 1 << 28  # the length times the symbols, in a trial and in all
_PATH_STEPS = 10


@dataclass(frozen=True)
class ArithmeticRow:
    length: int
    information: float  # this and the next are means
    code_length: float
    least_excess: float
    greatest_excess: float
    encoded: float  # the mean size of what sc.encode writes, in whole bytes and with its header
    excesses: tuple[float, ...]


@dataclass(frozen=True)
class ArithmeticExperiment(Record):
    distribution: Distribution
    seed: int
    trials: int
    rows: tuple[ArithmeticRow, ...]
    unit: str = "bits per message"


def arithmetic_experiment(
    distribution: Any = THREE_SYMBOLS, length: int | None = None, trials: int = 100, seed: int = 0
) -> ArithmeticExperiment:
    """The exact code of a message is less than 2 bits longer than −log₂ P(message), at lengths up to `length`."""
    source, random = source_of(distribution), generator(seed)
    whole_number(trials, "the number of trials", 1, MOST_TRIALS)
    cdf, probabilities = ExactCdf(dict(enumerate(whole_weights(source).values()))), row(source)
    longest = max(1, min(_MOST_EXACT_BITS // cdf.total.bit_length(), _MOST_EXACT_STEPS // trials))
    length = min(1000, longest) if length is None else length
    whole_number(length, f"with {trials:,} trials in exact fractions, the length", 1, longest)
    rows = []
    for size in round_lengths(1, length):
        messages = random.choice(len(source), (trials, size), p=probabilities)
        intervals = [message_interval(message.tolist(), cdf) for message in messages]
        ideal = np.array([interval.information for interval in intervals])
        real = np.array([len(interval.shortest_bits()) for interval in intervals])
        encoded = sum(coded_bits(message, probabilities) for message in messages) / trials
        excess = tuple((real - ideal).tolist())
        rows.append(
            ArithmeticRow(size, float(ideal.mean()), float(real.mean()), min(excess), max(excess), encoded, excess)
        )
    return ArithmeticExperiment(source, seed, trials, tuple(rows))


@dataclass(frozen=True)
class Mismatch:
    """One distribution's symbols in codes made for the other. None stands where a symbol would have no code."""

    entropy: float
    cross_entropy: float
    kl_divergence: float
    arithmetic_overhead: float | None  # measured, as the size under the wrong model less that under the right one
    huffman_overhead: float | None
    shannon_length: float | None


@dataclass(frozen=True)
class MismatchRow:
    """The costs between P and the mixture M that is `mixed` of the way from P to Q."""

    mixed: float
    forward: Mismatch  # data from P, coded for M
    backward: Mismatch  # data from M, coded for P


@dataclass(frozen=True)
class MismatchExperiment(Record):
    distribution: Distribution
    model: Distribution
    seed: int
    length: int
    rows: tuple[MismatchRow, ...]  # the last is for Q itself
    unit: str = "bits per symbol"


def _mismatch(p: NDArray[np.float64], q: NDArray[np.float64], random: np.random.Generator) -> Mismatch:
    truth, model = Distribution(p.tolist()), Distribution(q.tolist())
    theory = entropy(truth), cross_entropy(truth, model), kl_divergence(truth, model)
    if math.isinf(theory[2]):
        return Mismatch(*theory, None, None, None)
    message = shuffled(p, random)
    arithmetic = (coded_bits(message, q) - coded_bits(message, p)) / len(message)
    huffman = huffman_code(model).average_length(truth) - huffman_code(truth).average_length(truth)
    return Mismatch(*theory, arithmetic, float(huffman), float(shannon_code(model).average_length(truth)))


def mismatch_experiment(distribution: Any = BIASED_COIN, model: Any = None, seed: int = 0) -> MismatchExperiment:
    """The wrong model costs KL(P‖Q), which is not KL(Q‖P). Q is uniform unless a model is given."""
    source, random = source_of(distribution), generator(seed)
    wrong = Distribution(dict.fromkeys(source, Fraction(1, len(source)))) if model is None else source_of(model)
    if source.keys().isdisjoint(wrong):
        raise ArgumentError("the distribution and the model have no symbol in common. Name their symbols alike.")
    symbols = {**source, **wrong}
    p, q, rows = row(source, symbols), row(wrong, symbols), []
    for step in range(_PATH_STEPS + 1):
        mixed = step / _PATH_STEPS
        between = (1 - mixed) * p + mixed * q
        rows.append(MismatchRow(mixed, _mismatch(p, between, random), _mismatch(between, p, random)))
    return MismatchExperiment(source, wrong, seed, MESSAGE_LENGTH, tuple(rows))


@dataclass(frozen=True)
class LearningRow:
    length: int
    predicted: float
    ideal: float  # the mean of log₂ P(message) − log₂ Q(message), for Q the learner
    measured: float  # the mean difference in what the arithmetic coder writes


@dataclass(frozen=True)
class LearningExperiment(Record):
    distribution: Distribution
    seed: int
    trials: int
    parameters: int
    constant: float  # predicted = parameters · ½·log₂ length + constant
    rows: tuple[LearningRow, ...]
    unit: str = "bits per message"


def learning_experiment(
    distribution: Any = THREE_SYMBOLS, length: int | None = None, trials: int = 400, seed: int = 0
) -> LearningExperiment:
    """A coder that learns the distribution as it goes pays ½·log₂ n bits a parameter more than one that knows it."""
    source, random = source_of(distribution), generator(seed)
    whole_number(trials, "the number of trials", 1, MOST_TRIALS)
    symbols, probabilities = len(source), row(source)
    longest = min(_MOST_TRIAL_CELLS, _MOST_LEARNED_CELLS // trials) // symbols
    length = min(10_000, longest) if length is None else length
    whole_number(length, f"with {trials:,} trials of {symbols} symbols, the length", 10, longest)
    lengths, learner = round_lengths(10, length), Adaptive(symbols)
    ideal, measured = np.zeros(len(lengths)), np.zeros(len(lengths))
    for _ in range(trials):
        message = random.choice(symbols, length, p=probabilities)
        ideal += np.cumsum(learner.information(message) + np.log2(probabilities[message]))[np.add(lengths, -1)]
        measured += [coded_bits(message[:n], learner) - coded_bits(message[:n], probabilities) for n in lengths]
    # Clarke and Barron's expansion, which for this learner is the same for every distribution on these symbols.
    parameters, volume = symbols - 1, symbols * math.lgamma(0.5) - math.lgamma(symbols / 2)
    constant = volume / math.log(2) - parameters / 2 * math.log2(2 * math.pi * math.e)
    rows = tuple(
        LearningRow(
            n, parameters / 2 * math.log2(n) + constant, float(ideal[at] / trials), float(measured[at] / trials)
        )
        for at, n in enumerate(lengths)
    )
    return LearningExperiment(source, seed, trials, parameters, constant, rows)
