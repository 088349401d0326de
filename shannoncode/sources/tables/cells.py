"""What every format is read as: a query that gives the cells of a row as one list of strings.

A cell that the format marks as text starts with TEXT, and so is never taken for a number or for a missing value. A null
is NULL or the empty string. No text from the file goes into a query's text: columns are numbered, and paths and names
are parameters.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from shannoncode.sources.delimited import QUOTED

TEXT = QUOTED
MOST_COLUMNS = 25_000
COLUMNS_AT_ONCE = 500  # each column that is being read has buffers, so a wide table takes several passes

Query = tuple[str, dict[str, Any]]  # its text and its parameters


class Options(NamedTuple):
    """How to read a table. None leaves the choice to the file."""

    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    quoting: str | None = None
    skip: Sequence[int] = ()
    all_rows: bool = False
    orient: str | None = None
    missing: Sequence[str] | None = None
    as_text: bool = False
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()


class Cells(NamedTuple):
    titles: list[str]
    select: Callable[[list[int]], Query]  # the columns at these places, as one list named cells
    columns_at_once: int
    notes: list[str]
    typed: bool = True  # whether the format has numbers and nulls of its own
    quoted: bool = False  # whether it has none, and some cells are in quotes
    all_quoted: bool = False  # if so, quotes do not tell text from the rest
    by_column: bool = False  # whether it may be counted a column at a time


def is_long(rows: int, columns: int) -> bool:
    """Whether so many rows repay a query for each column. Every query on Parquet reads the details of all columns."""
    return rows > 8192 * max(columns, 8)


def selection(cells: Sequence[str], table: str, parameters: dict[str, Any]) -> Callable[[list[int]], Query]:
    """`cells` has an expression for each column of the table."""
    return lambda places: (f"SELECT [{', '.join(cells[at] for at in places)}] AS cells FROM {table}", parameters)


def bare(cell: str) -> str:
    """SQL for the cell without its mark as text."""
    return f"(CASE WHEN prefix({cell}, '{TEXT}') THEN substr({cell}, 2) ELSE {cell} END)"


def among(places: Iterable[int]) -> str:
    """SQL for whether a row of counts is of one of these columns."""
    return f"place IN ({', '.join(map(str, [-1, *places]))})"


def column_names(titles: Sequence[str]) -> list[str]:
    """A different name for each column."""
    names, seen = [], Counter[str]()
    for at, title in enumerate(titles, start=1):
        seen[title] += 1
        names.append(f"column {at}" if not title else title if seen[title] == 1 else f"{title} (column {at})")
    return names
