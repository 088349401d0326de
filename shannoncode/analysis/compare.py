"""How two sources' symbols differ: by how much, in which symbols, and whether chance explains it."""

import contextlib
import dataclasses
import math
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from shannoncode.analysis.homogeneity import JointSpectrum, js_by_chance, js_terms, p_from_batches, p_if_independent
from shannoncode.analysis.measure import refuse_text
from shannoncode.counting.paired_counts import SequenceCounts, paired, symbol_of
from shannoncode.errors import ArgumentError, reworded
from shannoncode.measures.discrete import js_divergence, kl_divergence
from shannoncode.records import Record
from shannoncode.sources.pairs import Pair
from shannoncode.sources.streams import Source, is_folder, is_path, name_of, rereadable
from shannoncode.sources.symbols import Reading

MOST_DIFFERENCES = 10
SIGNIFICANCE = 0.05
_TOO_MUCH_BY_CHANCE = 0.05  # bits of Jensen–Shannon divergence
_BARELY_OVERLAPPING = 0.5  # of one source's symbols, that the other lacks
_LONGEST_GUESSED = 1 << 16


@dataclass(frozen=True)
class Side:
    path: str
    symbols: int
    distinct: int
    encoding: str | None
    unmatched: int  # its symbols whose value the other never has


@dataclass(frozen=True)
class Difference:
    symbol: Hashable  # a byte is a number, and an n-gram a tuple
    count_a: int
    count_b: int
    js_divergence: float  # its part of the whole


@dataclass(frozen=True)
class Comparison(Record):
    """The divergences are plug-in figures, of the two sources' counts."""

    a: Side
    b: Side
    symbol: str
    unit: str
    kl_divergence: float  # KL(A‖B)
    reverse_kl_divergence: float
    js_divergence: float
    js_by_chance: float  # what independent draws from one source would give
    smoothed_kl_divergence: float | None  # with half added to each of B's counts; None if it would rest on that alone
    smoothed_reverse_kl_divergence: float | None
    undersampled: bool
    p_value: float
    significant: bool  # at the 5% level
    differences: tuple[Difference, ...]


def _joined(a: SequenceCounts, b: SequenceCounts) -> tuple[JointSpectrum, list[Difference]]:
    """Entropy does not care which symbol had which pair of counts, so only those that differ most are kept."""
    spectrum: Counter[complex] = Counter()
    most: list[Difference] = []
    for keys, counts in paired(a, b):
        pairs, times = np.unique(counts @ [1, 1j], return_counts=True)  # NumPy sorts complex numbers, but rows slowly
        spectrum.update(dict(zip(pairs.tolist(), times.tolist(), strict=True)))
        terms = js_terms(counts[:, 0] / a.symbols, counts[:, 1] / b.symbols)
        rivals = np.flatnonzero(terms > (most[-1].js_divergence if len(most) == MOST_DIFFERENCES else 0))
        for at in rivals[np.argsort(-terms[rivals], kind="stable")[:MOST_DIFFERENCES]]:
            in_a, in_b = counts[at].tolist()
            most.append(Difference(symbol_of(keys[at], a.width), in_a, in_b, float(terms[at])))
        most = sorted(most, key=lambda difference: -difference.js_divergence)[:MOST_DIFFERENCES]
    pairs = np.array([*spectrum])
    return JointSpectrum(pairs.real, pairs.imag, np.array([*spectrum.values()], float)), most


def _shares(counts: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Symbols with the same two counts can be taken as one, which changes no divergence."""
    return np.asarray(counts * times / (counts @ times))


def _smoothed_kl(ours: np.ndarray, theirs: np.ndarray, times: np.ndarray) -> float | None:
    """Krichevsky and Trofimov's estimator, only where the other source rules out a symbol."""
    p = _shares(ours, times)
    if (unmatched := p[theirs == 0].sum()) > _BARELY_OVERLAPPING:
        return None
    return float(kl_divergence(p, _shares(theirs + 0.5 * (unmatched > 0), times)))


def _is_distribution(source: Source) -> bool:
    """Whether it is a few fractions that sum to 1, which are unlikely to be samples."""
    is_flat = isinstance(source, list | tuple) or (isinstance(source, np.ndarray) and source.ndim == 1)
    if not is_flat or len(source) > _LONGEST_GUESSED:
        return False
    if not all(isinstance(value, Real) and 0 <= float(value) < 1 for value in source):
        return False
    return math.isclose(math.fsum(source), 1, abs_tol=1e-6)


def _check(a: Source, b: Source) -> None:
    for source in (a, b):
        refuse_text(source, 'sc.compare(a.encode(), b.encode(), symbols="char")')
        if is_folder(source):
            raise ArgumentError(f"{name_of(source)} is a folder. Name two files.")
    if (is_path(a) and is_path(b) and a == b == "-") or (a is b and hasattr(a, "__next__")):
        raise ArgumentError("A and B are one stream, which can be read only once. Give two sources.")
    if _is_distribution(a) and _is_distribution(b) and len(a) == len(b):
        raise ArgumentError(
            "A and B look like probabilities, not samples. Use sc.kl_divergence or sc.js_divergence, "
            "or pass iter(a) to take them as samples."
        )


def compare(
    a: Source,
    b: Source,
    *,
    symbols: str | None = None,
    ngram: int = 1,
    encoding: str | None = None,
    normalize: str | None = None,
    fold_case: bool = False,
) -> Comparison:
    """KL both ways and the Jensen–Shannon divergence of two sources' symbols, and whether chance explains them.

    The sources and the options are those of measure(), but for folders.
    """
    reading = Reading(symbols, ngram, encoding, normalize, fold_case)
    _check(a, b)
    with contextlib.ExitStack() as stack:
        spelled = reading.kind in ("word", "line")  # counted by their hashes, and looked up afterwards
        pair = Pair([stack.enter_context(rereadable(source)) if spelled else source for source in (a, b)], reading)
        counted: list[SequenceCounts] = []
        for side, source in enumerate((a, b)):
            with reworded(f"{name_of(source) if is_path(source) else 'AB'[side]}: "):
                counted.append(SequenceCounts(pair.width, pair.pieces(side)))
                if not counted[side].symbols:
                    raise ArgumentError(f"it has no {pair.name}s, so there is nothing to compare.")
        spectrum, most = _joined(*counted)
        values: list[Any] = pair.values([difference.symbol for difference in most])

    first, second, times = spectrum
    p, q, by_chance = _shares(first, times), _shares(second, times), js_by_chance(spectrum)
    p_value = max(p_if_independent(spectrum), p_from_batches(*counted)) if most else 1.0

    def side_of(source: Source, side: int) -> Side:
        ours, theirs = spectrum[side], spectrum[1 - side]
        distinct, unmatched = int(times[ours > 0].sum()), int((ours * times)[theirs == 0].sum())
        return Side(name_of(source), counted[side].symbols, distinct, pair.symbols[side].encoding, unmatched)

    return Comparison(
        a=side_of(a, 0),
        b=side_of(b, 1),
        symbol=pair.name,
        unit=f"bits per {pair.name}",
        kl_divergence=float(kl_divergence(p, q)),
        reverse_kl_divergence=float(kl_divergence(q, p)),
        js_divergence=float(js_divergence(p, q)),
        js_by_chance=by_chance,
        smoothed_kl_divergence=_smoothed_kl(first, second, times),
        smoothed_reverse_kl_divergence=_smoothed_kl(second, first, times),
        undersampled=bool(most) and by_chance > _TOO_MUCH_BY_CHANCE,
        p_value=p_value,
        significant=p_value < SIGNIFICANCE,
        differences=tuple(dataclasses.replace(one, symbol=value) for one, value in zip(most, values, strict=True)),
    )
