"""What kind of thing an argument is, told without importing the library that made it."""

from collections.abc import Hashable, Mapping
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
        raise ArgumentError(f"{name} is a set, which keeps neither order nor repeats. Give a list.")
