"""A two-way table of probabilities or counts, as people type and save one: labelled or not, with or without totals.

Labels that are numbers can look like cells. Where the table itself does not say which they are, it is refused.
"""

import itertools
import json
import os
import re
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple

from shannoncode.errors import ArgumentError, reworded
from shannoncode.sources.delimited import find_separators, rows
from shannoncode.sources.streams import Source, name_of
from shannoncode.sources.typed_numbers import is_number, may_be_thousands, parse_number
from shannoncode.sources.weights import WEIGHT_TITLE, table_text

MOST_LINES = 256  # rows, and columns
LABELS = ("both", "rows", "columns", "none")

_SIDES = "row", "column"
_EMPTY = "", "-", "–", "—", "."  # a cell of 0, as a pivot table or a book leaves it
_TOTAL = re.compile(r"(grand |row |col(umn)? )?(totals?|sums?)|[Σ∑]", re.IGNORECASE)
_MAYBE_TOTAL = re.compile(r"|all|margin(al)?s?|p_?\w?\(\w+\)", re.IGNORECASE)
_RULE = re.compile(r"[-+=|:\s]*[-=]{3}[-+=|:\s]*|#\s*[^\W\d].*")  # or a comment
_LEAST_TELLING_TOTAL = 8  # smaller counts add up to a last line too often by chance

Grid = list[list[str]]


class TwoWayTable(NamedTuple):
    cells: list[list[Fraction]]
    rows: Sequence[Hashable] | None = None  # the labels, if it has them
    columns: Sequence[Hashable] | None = None
    names: tuple[str, ...] = ()  # of the rows' variable and of the columns', as far as it says

    @property
    def has_counts(self) -> bool:
        return all(cell.denominator == 1 for row in self.cells for cell in row)

    def transposed(self) -> "TwoWayTable":
        return TwoWayTable([*map(list, zip(*self.cells, strict=True))], self.columns, self.rows, self.names[::-1])


def check_shape(height: int, width: int, spare: int = 0) -> None:
    if max(height, width) > MOST_LINES + spare:
        raise ArgumentError(f"a table of {height:,} by {width:,} is too large. The limit is {MOST_LINES} each way.")
    if not height or not width:
        raise ArgumentError('the table has no numbers. Write it row by row, as in "1/2 1/4; 0 1/4".')


def _of_json(text: str) -> Grid:
    """An object of rows, each an object."""
    try:
        table = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        columns = list(dict.fromkeys(column for row in table.values() for column in row.keys()))  # noqa: SIM118
    except (ValueError, RecursionError, AttributeError):
        raise ArgumentError('the JSON is not a table. Write it like {"a": {"a": 1, "b": 3}, "b": {"a": 2}}.') from None
    check_shape(len(table), len(columns), spare=1)
    return [["", *columns], *([label, *(str(row.get(c, "")) for c in columns)] for label, row in table.items())]


def _grid(text: str) -> Grid:
    if re.match(r"\s*\{", text):
        return _of_json(text)
    if re.match(r"\s*\[[\s\[\d.]", text):  # as Python, NumPy, MATLAB and JSON write a matrix
        text = re.sub(r"""[\["']""", "", re.sub(r"\][\s,]*|;", "\n", " ".join(text.split()) if "]]" in text else text))
        return [line.replace(",", " ").split() for line in text.splitlines() if line.strip()]
    lines = [line for line in text.splitlines() if line.strip() and not _RULE.fullmatch(line)]
    if len(lines) == 1:
        lines = lines[0].split(";")
    if all(line.lstrip().startswith("|") for line in lines):  # Markdown
        lines = [line.strip()[1:].removesuffix("|") for line in lines]
    text = "\n".join(lines)
    separator = [*find_separators(text), " "][0]
    if separator == "," and re.search(r"\d,\d+ +\d+,\d", text):  # decimal commas
        separator = " "
    grid = [[cell.strip() for cell in row.cells if cell or separator != " "] for row in rows(text, separator)]
    grid = grid[1:] if grid and grid[0][0].startswith("sep=") else grid
    while grid and all(len(row) > 1 and not row[-1] for row in grid):
        grid = [row[:-1] for row in grid]
    while len(grid) > 2 and not any(grid[0][1:]) and not is_number(grid[0][0]):  # a title
        grid = grid[1:]
    return grid


def _pivoted(grid: Grid) -> Grid:
    """A line for each cell, under titles such as x, y and count, becomes a table. Any other grid stays as it is."""
    if {*map(len, grid)} != {3} or [bool(WEIGHT_TITLE.match(title)) for title in grid[0]] != [False, False, True]:
        return grid
    cells = {(row, column): cell for row, column, cell in grid[1:]}
    side, top = (list(dict.fromkeys(line[axis] for line in grid[1:])) for axis in (0, 1))
    if len(side) == len(grid) - 1 and all(map(is_number, top)):
        return grid
    if len(cells) < len(grid) - 1:
        raise ArgumentError(f"a pair of {grid[0][0]!r} and {grid[0][1]!r} is listed twice. Give each pair one line.")
    check_shape(len(side), len(top))
    return [["\\".join(grid[0][:2]), *top], *([row, *(cells.get((row, c), "") for c in top)] for row in side)]


def _is_word(cell: str) -> bool:
    return cell not in _EMPTY and not is_number(cell)


def _ascending(line: Sequence[str]) -> bool:
    """Whether they are whole numbers in order, as tools write labels."""
    return all(re.fullmatch(r"-?\d{1,18}", cell) for cell in line) and all(
        int(first) < int(second) for first, second in itertools.pairwise(line)
    )


def _has_header(grid: Grid) -> bool | None:
    """Whether the first row is labels, or None if it could be counts just as well."""
    (corner, *top), side = grid[0], [row[0] for row in grid[1:]]
    words = [cell for cell in top if _is_word(cell)]
    if _is_word(corner) or not corner:
        if words or not corner or re.search(r".[\\/].", corner) or not any(map(_is_word, side)):
            return bool(words) or len(grid) > 2 or None
        plausible = _ascending(top)
    elif words:
        return not any(re.match(r"[-\d.]", word) for word in words)  # or else it is a slip in a number
    else:
        plausible = grid[0] in ([str(n + first) for n in range(len(grid[0]))] for first in (0, 1))
    if not plausible or len(grid) < 3:
        return False
    if any(re.search(r"[.,/%]", cell) for row in grid[1:] for cell in row[1:]):
        return True
    return False if corner == "1" else None


def _labelled_sides(grid: Grid, square: bool) -> tuple[bool, bool]:
    """Whether the first row is labels, and whether the first column is."""
    guesses = _has_header(grid), _has_header([*map(list, zip(*grid, strict=True))])
    tops, sides = ([False, True] if guess is None else [guess] for guess in guesses)
    readings = list(itertools.product(tops, sides))
    if square:  # a row such as 0 1 is then a sound row of probabilities too
        if len(grid) == len(grid[0]) and all(cell and not _is_word(cell) for row in grid for cell in row):
            readings.insert(0, (False, False))
        readings = [(top, side) for top, side in readings if len(grid) - top == len(grid[0]) - side][:1] or readings
    if len(readings) > 1:
        side = _SIDES[guesses.index(None)]
        raise ArgumentError(
            f"the first {side} could be labels or counts. Say what has labels with --labels: {', '.join(LABELS)}."
        )
    return readings[0]


def _cell(text: str, row: int, column: int) -> Fraction:
    value = Fraction(0) if text in _EMPTY else parse_number(text)
    if value is None or value < 0:
        raise ArgumentError(
            f"row {row}, column {column} has {text[:40]!r}, but needs a number of 0 or more: 3, 0.25, 1/4 or 25%."
        )
    return value


def _without_total(table: TwoWayTable, side: str, guess: bool) -> TwoWayTable:
    """The table without a last row that is the sum of the others. A printed table's sums are rounded."""
    *body, last = table.cells
    label = None if table.rows is None else str(table.rows[-1])
    named = label is not None and (_TOTAL.fullmatch(label) or _MAYBE_TOTAL.fullmatch(label))
    if len(body) < 2 or not (named or (guess and label is None)):
        return table
    sums = [*map(sum, zip(*body, strict=True))]
    slack = 0 if table.has_counts else max(last) * (Fraction(1, 30) if named else Fraction(1, 300))
    if any(total and abs(total - added) > slack for total, added in zip(last, sums, strict=True)) or not any(last):
        if label and _TOTAL.fullmatch(label):
            raise ArgumentError(f"the {side} {label!r} is not the sum of the other {side}s. Correct or remove it.")
        return table
    if not named:
        if not all(total or not added for total, added in zip(last, sums, strict=True)):
            return table
        if table.has_counts and sum(last) >= _LEAST_TELLING_TOTAL:
            raise ArgumentError(
                f"the last {side} is the sum of the others. Remove it if it holds totals, or else give --labels."
            )
        if table.has_counts or sum(last) < 0.9:
            return table
    return table._replace(cells=body, rows=table.rows and table.rows[:-1])


def without_totals(table: TwoWayTable, square: bool, guess: bool) -> TwoWayTable:
    """With `guess`, also without those that have no label."""
    for side in _SIDES:
        spare = not square or len(table.cells) > len(table.cells[0])
        if spare or (table.rows and _TOTAL.fullmatch(str(table.rows[-1]))):
            table = _without_total(table, side, guess)
        if table.rows and len({*table.rows}) < len(table.rows):
            twice = next(label for label in table.rows if table.rows.count(label) > 1)
            raise ArgumentError(f"two {side}s have the label {twice!r}. Give each its own, or correct the number.")
        table = table.transposed()
    return table


def parse_table(text: str, labels: str | None = None, square: bool = False) -> TwoWayTable:
    """Rows are lines, or are parted by semicolons. `labels` is one of LABELS, or None to tell from the table."""
    if labels not in (None, *LABELS):
        raise ArgumentError(f"labels cannot be {labels!r}. Choose from {', '.join(LABELS)}.")
    grid = _pivoted(_grid(text))
    check_shape(len(grid), max(map(len, grid), default=0), spare=2)
    if len(grid) > 1 and len(grid[0]) == len(grid[1]) - 1 and (len(grid) > 2 or all(map(_is_word, grid[0]))):
        grid[0].insert(0, "")  # a header with nothing over the rows' labels
    if len(grid) > 2 and len(grid[-1]) == len(grid[0]) - 1 and _TOTAL.fullmatch(grid[0][-1]):
        grid[-1].append("")  # no grand total
    for number, row in enumerate(grid, start=1):
        if len(row) != len(grid[0]):
            raise ArgumentError(f"row {number} has {len(row)} cells, and row 1 has {len(grid[0])}. Give 0 for a gap.")
    if min(len(grid), len(grid[0])) < 2:
        raise ArgumentError('the table needs two rows and two columns, or more. Write it like "1/2 1/4; 0 1/4".')
    top, side = _labelled_sides(grid, square) if labels is None else (labels in LABELS[::2], labels in LABELS[:2])
    texts = [row[side:] for row in grid[top:]]
    cells = [[_cell(text, y, x) for x, text in enumerate(row, 1 + side)] for y, row in enumerate(texts, 1 + top)]
    decimals = [text for row in texts for text in row if "." in text.strip(".")]
    if decimals and all(map(may_be_thousands, decimals)):
        raise ArgumentError(f"the point in {decimals[0]} may mark decimals or thousands. Write counts without one.")
    names = tuple(name.strip() for name in re.split(r"[\\/]", grid[0][0], maxsplit=1)) if top and side else ()
    table = TwoWayTable(cells, [row[0] for row in grid[top:]] if side else None, grid[0][side:] if top else None, names)
    table = without_totals(table, square, guess=labels is None)
    check_shape(len(table.cells), len(table.cells[0]))
    return table


def read_table(path: Source, labels: str | None = None, square: bool = False) -> TwoWayTable:
    with reworded(f"{name_of(path)}: "):
        return parse_table(table_text(path), labels, square)


def names_file(text: str) -> bool:
    """Whether a string stands for a file, there or not, and is no typed table."""
    return text == "-" or os.path.isfile(text) or bool(re.fullmatch(r"[^;\n]*\.[A-Za-z]{2,4}", text))
