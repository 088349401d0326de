"""A distribution: symbols, each with a probability, that sum to 1."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Any, Self

from shannoncode import measures
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import terms
from shannoncode.measures.checks import Weight, allowance_for, checked_probabilities, checked_weights, labelled
from shannoncode.measures.kinds import SymbolTable, is_array, is_missing, require_samples
from shannoncode.records import Record
from shannoncode.runtime import lazy


class Distribution(Mapping[Any, Weight], Record):
    """A read-only mapping from symbol to probability, in the order given.

    Fractions and whole-number counts give exact Fractions; floats give floats. The symbols of a sequence are its
    positions. The distribution of no data is empty, and its entropy is 0.
    """

    _total: Weight  # a float, unless every weight is exact
    _table: Any = None  # the labels of each axis and the array of weights, if it was made from plain numbers in those
    as_model: Any = None  # the form that coders take, which models/arguments.py keeps here once it has made it

    def __init__(self, probabilities: Mapping[Any, Any] | Iterable[Any]) -> None:
        symbols, values = labelled(probabilities, "the distribution")
        half_precision = str(getattr(probabilities, "dtype", "")).endswith("float16")
        allowance = allowance_for(probabilities, len(values)) if half_precision else None
        values = checked_probabilities(symbols, values, "the distribution", allowance)
        self._weights = dict(zip(symbols, values, strict=True))
        self._total = sum(values) if half_precision else 1.0 if any(type(value) is float for value in values) else 1

    @classmethod
    def from_counts(cls, counts: Mapping[Any, Any] | Iterable[Any]) -> Self:
        """Each symbol's share of the total. Any weights of 0 or more will do."""
        symbols, values = labelled(counts, "counts")
        values = checked_weights(symbols, values, "counts")
        if values and not any(values):
            raise ArgumentError(f"every count is 0, from symbol {symbols[0]!r} on. At least one must be above 0.")
        total = sum(values)
        if total == math.inf:
            greatest = max(values)
            values = [value / greatest for value in values]
        distribution = cls.__new__(cls)
        distribution._weights = dict(zip(symbols, values, strict=True))
        distribution._total = math.fsum(values) if isinstance(total, float) else total
        return distribution

    @classmethod
    def from_samples(cls, samples: Iterable[Hashable]) -> Self:
        """How often each value occurs. Missing values are one symbol. An array of any shape is taken value by value."""
        require_samples(samples, "samples")
        if is_array(samples):
            return cls.from_counts(measures.categories.count_values(samples))
        try:
            counts = Counter(iter(samples))
        except TypeError as error:
            raise ArgumentError(f"samples must be an iterable of hashable symbols, such as tuples: {error}.") from error
        if missing := list(filter(is_missing, counts)):
            count = sum(map(counts.pop, missing[1:]))
            counts[missing[0]] += count
            if isinstance(missing[0], float):  # the NaN that a caller can look up
                counts[math.nan] = counts.pop(missing[0])
        return cls.from_counts(counts)

    @classmethod
    def from_table(cls, matrix: Any) -> Self:
        """A joint distribution over (row, column), or over longer tuples for more axes.

        Whole numbers are counts, and anything else must sum to 1. A pandas table's labels become the symbols.
        """
        axes, cells = measures.inputs.cells(matrix, "the table")
        if cells.size and any(len({*labels}) < len(labels) for labels in axes):
            raise ArgumentError("the table has a label twice. Give each row and each column its own.")
        if cells.dtype.kind in "iuf" and cells.any() and cells.min() >= 0 and float(cells.max()) < 2**53 / cells.size:
            total, whole = cells.sum(dtype=float), cells.dtype.kind != "f" or (cells == cells.round()).all()
            if whole or abs(total - 1) <= allowance_for(total, cells.size):
                distribution = cls.__new__(cls)
                distribution._table = [*map(list, axes)], cells.astype("int64" if whole else float)
                distribution._total = int(total) if whole else 1.0
                return distribution
        table = dict(zip(itertools.product(*axes), cells.ravel().tolist(), strict=True))
        values = checked_weights(table, table.values(), "the table")
        if any(value % 1 for value in values):
            return cls(table)
        return cls.from_counts(dict(zip(table, map(int, values), strict=True)))

    @functools.cached_property
    def _weights(self) -> dict[Any, Weight]:
        """A table's are listed only when they are needed, as that takes far longer than summing them."""
        axes, cells = self._table
        return dict(zip(itertools.product(*axes), cells.ravel().tolist(), strict=True))

    def marginal(self, axis: int | tuple[int, ...]) -> Self:
        """The distribution of the variable at that place in each tuple: 0 for a table's rows, 1 for its columns.

        A tuple of axes keeps several variables.
        """
        if self._table and not isinstance(axis, tuple):
            axes, cells = self._table
            labels = axes[whole_number(axis, "axis", -cells.ndim, cells.ndim - 1)]
            # A running sum adds in the order that the loop below does, and so rounds alike.
            rows = lazy.numpy.moveaxis(cells, axis, 0).reshape(len(labels), -1)
            return self.from_counts(dict(zip(labels, rows.cumsum(axis=1)[:, -1].tolist(), strict=True)))
        lengths = {len(symbol) if isinstance(symbol, tuple) else 0 for symbol in self}
        if len(lengths) > 1 or 0 in lengths:
            raise ArgumentError("a marginal needs symbols that are tuples of one length. Use Distribution.from_table.")
        for length, one in itertools.product(lengths, axis if isinstance(axis, tuple) else [axis]):
            whole_number(one, "axis", -length, length - 1)
        sums: dict[Any, Any] = {}
        for symbol, weight in self._weights.items():
            kept = tuple(symbol[one] for one in axis) if isinstance(axis, tuple) else symbol[axis]
            sums[kept] = sums.get(kept, 0) + weight
        return self.from_counts(sums)

    @property
    def weights(self) -> MappingProxyType[Any, Weight]:
        """The numbers that it was made from, before they were divided by their total."""
        return MappingProxyType(self._weights)

    @property
    def total(self) -> Weight:
        """What the weights are divided by."""
        return self._total

    @property
    def exact(self) -> bool:
        """Whether the probabilities are Fractions."""
        return not isinstance(self._total, float)

    def information(self, symbols: Any) -> Any:
        """The ideal code length of each symbol in bits, as an array. It is infinite for one that is not listed."""
        np = lazy.numpy
        bits = SymbolTable(((symbol, 0.0 - terms.log2(min(p, 1))) for symbol, p in self.items() if p), math.inf)
        bits.require_kind(symbols)
        shape, line = (np.shape(symbols), np.ravel(symbols).tolist()) if is_array(symbols) else (-1, symbols)
        try:
            return np.array([*map(bits.__getitem__, line)]).reshape(shape)
        except TypeError as error:
            raise ArgumentError(f"the observations must be a sequence of symbols: {error}.") from error

    def __getitem__(self, symbol: Any) -> Weight:
        weight, total = self._weights[symbol], self._total
        return weight / total if isinstance(total, float) or isinstance(weight, float) else Fraction(weight, total)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return f"Distribution({dict(self)!r})"

    __str__ = __repr__  # it prints as a dict would, and not as a table
