"""Any two-way table that a lesson is given, in exact fractions."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from shannoncode.coders.prefix.weighing import exact_weight
from shannoncode.errors import ArgumentError
from shannoncode.measures import Distribution
from shannoncode.measures.checks import checked_weights, rounding_allowance
from shannoncode.measures.inputs import cells
from shannoncode.sources import two_way_tables
from shannoncode.sources.two_way_tables import TwoWayTable
from shannoncode.sources.weights import common_denominator, wrong_sum


def _of_pairs(pairs: Mapping[Any, Any], square: bool) -> TwoWayTable:
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs):
        raise ArgumentError("the table must map each pair (row, column) to a number, or each row to a mapping.")
    rows, columns = (list(dict.fromkeys(pair[axis] for pair in pairs)) for axis in (0, 1))
    if square:
        rows = columns = list(dict.fromkeys(rows + columns))
    two_way_tables.check_shape(len(rows), len(columns))
    exact = dict(zip(pairs, map(exact_weight, checked_weights([*pairs], [*pairs.values()], "the table")), strict=True))
    return TwoWayTable([[Fraction(exact.get((row, column), 0)) for column in columns] for row in rows], rows, columns)


def _of_matrix(matrix: Any, square: bool) -> TwoWayTable:
    axes, array = cells(matrix, "the table")
    if len(axes) != 2:
        raise ArgumentError(f"the table has {len(axes)} axes. Give one of rows and columns.")
    two_way_tables.check_shape(*map(len, axes))
    values = array.ravel().tolist()
    width, exact = len(axes[1]), [*map(exact_weight, checked_weights(range(len(values)), values, "the table"))]
    labels: list[Any] = [None if isinstance(axis, range) else list(axis) for axis in axes]
    names = tuple(str(getattr(axis, "name", None) or "") for axis in axes)
    grid = [[*map(Fraction, exact[at : at + width])] for at in range(0, len(exact), width)]
    return two_way_tables.without_totals(TwoWayTable(grid, labels[0], labels[1], names), square, guess=False)


def as_table(given: Any, labels: str | None, square: bool) -> TwoWayTable:
    """From a typed table, a file, a matrix, a data frame, a mapping from pairs, or a mapping of mappings."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and two_way_tables.names_file(given)):
        table = two_way_tables.read_table(given, labels, square)
    elif isinstance(given, str):
        table = two_way_tables.parse_table(given, labels, square)
    elif isinstance(given, Mapping) and all(isinstance(row, Mapping) for row in given.values()):
        table = _of_pairs({(x, y): cell for x, row in given.items() for y, cell in row.items()}, square)
    elif isinstance(given, Mapping) or (hasattr(given, "items") and getattr(given, "ndim", 0) == 1):
        table = _of_pairs(dict(given.items()), square)
    else:
        table = _of_matrix(given, square)
    for line in [[cell for row in table.cells for cell in row]] if not square else table.cells:
        common_denominator(line)
    return table


def sums_to_one(weights: Sequence[Fraction]) -> bool:
    return abs(sum(weights, Fraction(-1))) <= rounding_allowance(len(weights))


def scaled(symbols: Iterable[Hashable], weights: Sequence[Fraction], name: str, may_scale: bool) -> Distribution:
    """The weights over their sum, which must be 1 unless they may be scaled."""
    if not any(weights):
        raise ArgumentError(f"{name} are all 0. At least one must be above 0.")
    if not may_scale and not sums_to_one(weights):
        raise wrong_sum(name, sum(weights, Fraction(0)))
    return Distribution.from_counts(dict(zip(symbols, weights, strict=True)))
