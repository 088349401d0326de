"""Two columns of observations: whether each is discrete or continuous, and so how to find what they share."""

import functools
from collections.abc import Iterator
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures.categories import Codes, category_codes, chosen_rows, code_counts, joint_codes
from shannoncode.measures.counts import entropy_of_counts, shared_information
from shannoncode.measures.inputs import FEWEST_SAMPLES, symbols
from shannoncode.measures.kinds import is_array, is_missing, require_ordered, require_samples
from shannoncode.measures.units import BITS_PER_NAT

Discrete = bool | tuple[bool | None, bool | None] | None

_MOST_ROWS = 1 << 17  # at which an estimate is steady to about 0.002 bits
_MOST_FRACTIONS, _MOST_WHOLE_NUMBERS = 8, 16  # distinct values that are still taken for categories
_ROWS_FOR_A_CELL = 100  # with these, counting is biased by under 0.01 bits


def _require_one_length(**columns: Any) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        lengths = " and ".join(f"{name} has {len(column):,}" for name, column in columns.items())
        raise ArgumentError(f"the columns must have one value for each row, but {lengths}.")


def coded(**named: Any) -> list[Codes]:
    columns = {name: category_codes(values, name) for name, values in named.items()}
    _require_one_length(**columns)
    return list(columns.values())


def counted_bits(*columns: Codes) -> float:
    """The plug-in entropy of whole rows."""
    return entropy_of_counts(code_counts(functools.reduce(joint_codes, columns)))


def _as_numbers(values: NDArray[Any]) -> NDArray[Any] | None:
    """Numbers that sort as the values do, or None for symbols. Only those that came as floats are floats."""
    if values.dtype.kind != "O":
        return values.astype(np.int64) if values.dtype.kind in "mM" else values if values.dtype.kind in "iuf" else None
    present = np.array([not is_missing(value) for value in values], bool)
    types = set(map(type, values[present]))
    if not all(issubclass(kind, Integral | float | np.floating | Decimal) for kind in types):
        return None
    numbers = np.full(len(values), np.nan)
    if all(issubclass(kind, Integral) for kind in types):
        numbers[present] = np.unique(values[present], return_inverse=True)[1]
        return np.where(present, numbers, -1).astype(np.int64)
    numbers[present] = values[present]
    return numbers


class _Column:
    """A column, and what the rows chosen for an estimate show of it."""

    def __init__(self, values: Any, name: str) -> None:
        require_samples(values, name)
        require_ordered(values, name)
        self.name, self.values = name, list(values) if isinstance(values, Iterator) else values

    @functools.cached_property
    def array(self) -> NDArray[Any]:
        is_sequence = hasattr(self.values, "__iter__") and not is_array(self.values)
        array = np.fromiter(self.values, object) if is_sequence else symbols(self.values, self.name)
        if array.ndim != 1:
            category_codes(self.values, self.name)  # which says what is wrong
        return array

    @functools.cached_property
    def sample(self) -> NDArray[Any]:
        return self.array[chosen_rows(len(self.array), _MOST_ROWS)]

    @functools.cached_property
    def numbers(self) -> NDArray[Any] | None:
        return None if str(getattr(self.values, "dtype", "")) == "category" else _as_numbers(self.sample)

    @functools.cached_property
    def codes(self) -> Codes:
        return category_codes(self.sample, self.name)

    @functools.cached_property
    def distinct(self) -> int:
        return int(np.count_nonzero(code_counts(self.codes)))

    def looks_continuous(self) -> bool:
        dtype = getattr(self.values, "dtype", None)
        if getattr(dtype, "kind", "O") not in "fO" or str(dtype) in ("category", "str", "string"):
            return False  # known without reading it
        if isinstance(self.values, list | tuple) and {*map(type, self.values)} <= {int, str, bool, tuple}:
            return False
        if isinstance(self.values, str | bytes) or self.numbers is None or self.numbers.dtype.kind != "f":
            return False
        most = _MOST_FRACTIONS if (np.floor(self.numbers) < self.numbers).any() else _MOST_WHOLE_NUMBERS
        return len(self.sample) >= FEWEST_SAMPLES and self.distinct > most

    def seldom_repeats(self) -> bool:
        return self.distinct > max(_MOST_WHOLE_NUMBERS, len(self.sample) / 20)


class ColumnPair:
    """Two columns, whose measures are in bits. `continuous` says how each is taken."""

    def __init__(self, discrete: Discrete, **named: Any) -> None:
        self.columns = [_Column(values, name) for name, values in named.items()]
        said = list(discrete) if isinstance(discrete, tuple | list) else [discrete, discrete]
        if len(said) != 2 or not all(one is None or isinstance(one, bool | np.bool_) for one in said):
            raise ArgumentError(f"discrete is {discrete!r}, but must be None, True, False, or one for each column.")
        each = list(zip(self.columns, said, strict=True))
        self.continuous = [
            column.looks_continuous() if one is None else not one and column.numbers is not None for column, one in each
        ]
        if not any(self.continuous):
            if False in said:
                raise ArgumentError("a continuous column must hold numbers. For symbols, leave out `discrete`.")
            return
        _require_one_length(**{column.name: column.array for column in self.columns})
        first, second = self.columns
        if len(first.sample) < FEWEST_SAMPLES:
            raise ArgumentError(f"an estimate needs {FEWEST_SAMPLES} rows or more, not {len(first.sample)}.")
        if False not in said and first.distinct * second.distinct * _ROWS_FOR_A_CELL <= len(first.sample):
            self.continuous = [False, False]
            return
        for at, (column, one) in enumerate(each):  # beside measurements, whole numbers of many values are such too
            self.continuous[at] |= one is None and column.numbers is not None and column.seldom_repeats()

    def _codes(self) -> list[Codes]:
        return coded(**{column.name: column.values for column in self.columns})

    def mutual_information(self) -> float:
        if not any(self.continuous):
            xs, ys = self._codes()
            return shared_information(counted_bits(xs), counted_bits(ys), counted_bits(xs, ys))
        first, second = self.columns if self.continuous[0] else self.columns[::-1]
        assert first.numbers is not None
        if all(self.continuous) and second.numbers is not None:
            nats = measures.neighbours.kraskov_information(first.numbers, second.numbers)
        else:
            nats = measures.neighbours.ross_information(first.numbers, second.codes)
        return min(nats * BITS_PER_NAT, counted_bits(first.codes), counted_bits(second.codes))

    def conditional_entropy(self, differential: bool) -> float:
        """Of the first column, given the second."""
        if not any(self.continuous):
            unknown, known = self._codes()
            return max(0.0, counted_bits(known, unknown) - counted_bits(known))
        first = self.columns[0]
        if self.continuous[0] and differential:
            return float(measures.continuous.differential_entropy(first.sample)) - self.mutual_information()
        if self.continuous[0] and 4 * first.distinct > len(first.sample):
            raise ArgumentError(
                f"{first.name} is continuous, so its entropy depends on its precision. Pass discrete=False for "
                "the differential entropy, or discrete=True to take each value as a symbol."
            )
        return counted_bits(first.codes) - self.mutual_information()
