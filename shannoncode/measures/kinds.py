"""What kind of thing an argument is, told without importing the library that made it."""

import functools
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from shannoncode.errors import ArgumentError

LONGEST_PLAIN_LIST = 1024  # a longer list of numbers is worth NumPy's import


def is_array(values: Any) -> bool:
    """Whether NumPy is the one to read it: an array, a column, a tensor or a sparse matrix."""
    return hasattr(values, "__array__") or hasattr(values, "toarray")


def is_data_frame(values: Any) -> bool:
    """Whether it is a table of pandas, Polars, Arrow or the like."""
    return hasattr(type(values), "columns")


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas.NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA will not say whether it equals itself
        return True


class Numbering(dict[Hashable, int]):
    """Numbers each value as it first appears. Missing values share one number, though no NaN equals another."""

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(None if is_missing(value) else value, len(self))


class SymbolTable(dict[Hashable, Any]):
    """A model's value for each symbol, or `absent`. Any missing value finds the one that is listed."""

    def __init__(self, pairs: Iterable[tuple[Hashable, Any]], absent: Any) -> None:
        super().__init__(pairs)
        self.absent = absent

    @functools.cached_property
    def _of_missing(self) -> Any:
        return next((value for symbol, value in self.items() if is_missing(symbol)), self.absent)

    def __missing__(self, symbol: Hashable) -> Any:
        return self._of_missing if is_missing(symbol) else self.absent

    def require_kind(self, symbols: Any) -> None:
        """Every one of some bytes would be impossible under a model of letters, and likewise the reverse."""
        other = str if isinstance(symbols, bytes | bytearray) else int if isinstance(symbols, str) else None
        if other and symbols and self and all(isinstance(symbol, other) for symbol in self):
            raise ArgumentError(
                f"the model gives symbol {symbols[0]!r} probability 0, since it does not list it. Give symbols of the"
                f" model's kind, such as {next(iter(self))!r}: text is encoded to bytes, and bytes decoded to text."
            )


def require_samples(values: Any, name: str) -> None:
    """Refuse what can be looped over, but would give its keys, or the cells of all its columns mixed."""
    if is_data_frame(values):
        raise ArgumentError(
            f"{name} is a table, whose columns are different variables. Pass one column, or use measure_table."
        )
    if isinstance(values, Mapping) and not is_array(values):
        raise ArgumentError(
            f"{name} is a mapping, not a sequence of observations. For counts, use Distribution.from_counts."
        )


def require_ordered(values: Any, name: str) -> None:
    if isinstance(values, set | frozenset):
        raise ArgumentError(f"{name} cannot be a set, which keeps neither order nor repeats. Give a list.")
