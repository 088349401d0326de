"""Information, entropy, cross-entropy and KL divergence.

An ideal code for a model Q spends −log Q(x) on symbol x. If symbols really come from P, it spends H(P, Q) on average,
the cross-entropy. The least that can be is H(P), the entropy, when Q is P; the excess is KL(P‖Q).

A distribution is a mapping, a sequence or an array. An array holds one along `axis`, or a single one for axis=None.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures import terms
from shannoncode.measures.checks import as_number, checked_probabilities, labelled
from shannoncode.measures.counts import entropy_of_counts
from shannoncode.measures.distribution import Distribution
from shannoncode.measures.kinds import LONGEST_PLAIN_LIST, is_array
from shannoncode.measures.units import BITS_PER_NAT, bits_per_unit


def _is_array(values: Any, axis: int | None) -> bool:
    if isinstance(values, list | tuple) and values:
        first = values[0]
        nested = isinstance(first, list | tuple) or getattr(first, "ndim", 0) > 0
        return nested or axis not in (-1, 0, None) or (len(values) > LONGEST_PLAIN_LIST and isinstance(first, float))
    return is_array(values)


def _table(values: Any, name: str) -> Mapping[Any, Any]:
    if isinstance(values, Distribution):
        return values
    symbols, values = labelled(values, name)
    return dict(zip(symbols, checked_probabilities(symbols, values, name), strict=True))


def _lined_up(ours: Mapping[Any, Any], theirs: Mapping[Any, Any]) -> tuple[list[Any], list[Any]]:
    """The values of each over the symbols of both, with 0 for one that it lacks."""
    qs = [*(theirs if [*ours] == [*theirs] else {**dict.fromkeys(ours, 0), **theirs}).values()]
    return [*ours.values(), *[0] * (len(qs) - len(ours))], qs


def _compare_long(measure: Callable[..., float], *tables: Mapping[Any, Any]) -> float | None:
    (ours, our_total), (theirs, their_total) = (
        (table.weights.copy(), table.total) if isinstance(table, Distribution) else (table, 1) for table in tables
    )
    ps, qs = _lined_up(ours, theirs)
    return measures.arrays.measure_rounded(measure, (ps, our_total), (qs, their_total))


def _labels_differ(p: Any, q: Any) -> bool:
    """Whether these are two pandas objects that cannot be matched by position."""
    labels = zip(getattr(p, "axes", ())[::-1], getattr(q, "axes", ())[::-1], strict=False)
    return not all(ours.equals(theirs) for ours, theirs in labels)


def _require_plain_positions(series: Any, other: Any) -> None:
    """value_counts gives a Series whose labels are positions out of order. Beside a list, it has two readings."""
    if hasattr(series, "axes") and series.ndim == 1 and not hasattr(other, "items"):
        labels, positions = list(series.index), range(len(series))
        if labels != list(positions) and set(labels) == set(positions):
            raise ArgumentError(
                "of p and q, one has only positions, and the other has them as labels in another order. "
                "Use .sort_index() to match by label, or .to_numpy() to match by position."
            )


def _compare(measure: Callable[..., float], p: Any, q: Any, axis: int | None) -> Any:
    by_symbol = any(isinstance(values, Mapping) and not is_array(values) for values in (p, q))
    _require_plain_positions(p, q)
    _require_plain_positions(q, p)
    if _labels_differ(p, q):
        if p.ndim > 1 or q.ndim > 1:
            raise ArgumentError("p and q have different labels. Line them up first, with p.align(q, fill_value=0).")
    elif not by_symbol and (_is_array(p, axis) or _is_array(q, axis)):
        measures.inputs.require_same_columns(p, q, "p and q")
        return measures.arrays.measure_along(measure, axis, p=p, q=q)
    ours, theirs = _table(p, "p"), _table(q, "q")
    if not (hasattr(p, "items") and hasattr(q, "items")):
        positions, symbols = (theirs, ours) if hasattr(p, "items") else (ours, theirs)
        if by_symbol and not symbols.keys() <= positions.keys():
            raise ArgumentError("of p and q, one has symbols and one only positions. Give both as mappings.")
        if not by_symbol and len(ours) != len(theirs):
            raise ArgumentError(f"p has {len(ours)} probabilities and q has {len(theirs)}. Give one for each symbol.")
    if len(ours) > LONGEST_PLAIN_LIST and theirs and (bits := _compare_long(measure, ours, theirs)) is not None:
        return bits
    return measure(*_lined_up(ours, theirs)) if ours else 0.0


def entropy(p: Any, base: float = 2, axis: int | None = -1) -> Any:
    """H(P) = −Σ p·log p: the least average code length for independent symbols from P."""
    if isinstance(p, Distribution):
        return entropy_of_counts(p.weights, base)
    if _is_array(p, axis):
        return measures.arrays.measure_along(terms.entropy_bits, axis, p=p) / bits_per_unit(base)
    values = checked_probabilities(*labelled(p, "p"), "p")
    if len(values) > LONGEST_PLAIN_LIST and isinstance(values[0], float):
        return entropy(values, base)
    return terms.entropy_bits(values) / bits_per_unit(base)


def cross_entropy(p: Any, q: Any, base: float = 2, axis: int | None = -1) -> Any:
    """H(P, Q) = −Σ p·log q: the average length of symbols from P in a code made for Q. Mappings match by symbol."""
    return _compare(terms.cross_entropy_bits, p, q, axis) / bits_per_unit(base)


def kl_divergence(p: Any, q: Any, base: float = 2, axis: int | None = -1) -> Any:
    """KL(P‖Q) = H(P, Q) − H(P): what the wrong model costs. It is infinite if Q rules out a symbol that P allows."""
    return _compare(terms.kl_bits, p, q, axis) / bits_per_unit(base)


def js_divergence(p: Any, q: Any, base: float = 2, axis: int | None = -1) -> Any:
    """The Jensen–Shannon divergence: what one symbol tells of whether P or Q made it. Symmetric, from 0 to 1 bit."""
    bits = _compare(terms.js_bits, p, q, axis)  # rounding can leave it just above 1
    return (min(bits, 1.0) if isinstance(bits, float) else bits.clip(max=1)) / bits_per_unit(base)


def _each(function: Callable[[Any], float], p: Any, unit: float) -> Any:
    """A function of one probability, for a number or for each value of a mapping, a list or a tuple."""
    if isinstance(p, Mapping):
        return {symbol: _each(function, value, unit) for symbol, value in p.items()}
    if isinstance(p, list | tuple):
        return [_each(function, value, unit) for value in p]
    if not 0 <= (probability := as_number(p)) <= 1:
        raise ArgumentError(f"p is {p!r}, but a probability is a number from 0 to 1.")
    return function(probability) / unit + 0.0  # + 0.0 turns −0.0 to 0.0


def information(p: Any, base: float = 2) -> Any:
    """−log p: the ideal code length of an outcome of probability p. Containers are taken value by value."""
    if is_array(p):
        return measures.arrays.information_each(p, bits_per_unit(base))
    return _each(lambda one: -terms.log2(one) if one else math.inf, p, bits_per_unit(base))


def _binary_entropy_bits(p: Any) -> float:
    rare = min(p, 1 - p)
    return float(-rare * terms.log2(rare) - (1 - rare) * math.log1p(-rare) * BITS_PER_NAT) if rare else 0.0


def binary_entropy(p: Any, base: float = 2) -> Any:
    """The entropy of a coin that lands heads with probability p. Containers are taken value by value."""
    if is_array(p):
        return measures.arrays.binary_entropy_each(p, bits_per_unit(base))
    return _each(_binary_entropy_bits, p, bits_per_unit(base))
