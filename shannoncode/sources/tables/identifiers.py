"""Whether whole numbers name rows. In a table sorted by its target, their bins would seem to predict it."""

import math
import re

from shannoncode.sources.tables.binning import Numbers
from shannoncode.sources.tables.cells import TEXT, Cells
from shannoncode.sources.tables.database import Run
from shannoncode.sources.typed_numbers import parse_number

_UNIQUE_SHARE, _FEWEST_UNIQUE = 0.9, 5
_ROWS_TO_JUDGE_BY = 100
_YEARS = range(1600, 2101)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")  # also in snake_case and camelCase
_TIME = re.compile("(year|month|week|day|hour|minute|second|date|time|datetime|timestamp)s?|yr|epoch|age")


def is_nearly_unique(rows: int, distinct: int) -> bool:
    return distinct >= max(_FEWEST_UNIQUE, _UNIQUE_SHARE * rows)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_time(name: str, numbers: Numbers) -> bool:
    """Whole numbers that count time look just like row numbers, so only their name or their range can tell."""
    by_name, by_range = any(map(_TIME.fullmatch, _words(name))), _YEARS[0] <= numbers.low <= numbers.high <= _YEARS[-1]
    return numbers.notation.is_time or ((by_name or by_range) and "id" not in _words(name))


def _seldom_collide(numbers: Numbers, rows: int, distinct: int) -> bool:
    """The birthday problem: n measurements on a scale of s steps repeat about n² / 2s times, and names do not."""
    span = min(numbers.high - numbers.low, numbers.distinct * numbers.median_gap / math.log(2))  # without wide holes
    ratio = numbers.median_gap / numbers.least_gap
    on_a_grid = ratio < 20 and abs(ratio - round(ratio)) < 0.01
    steps = span / (numbers.least_gap if on_a_grid else 1)
    return steps < 2 * rows or rows**2 / (2 * steps) > 5 * (rows - distinct + 1)


def _look_drawn(numbers: Numbers) -> bool:
    """Numbers that are drawn at random are spread uniformly. So is a steady trend, but that has no narrow gaps."""
    uniform = numbers.ks_distance < max(2 / math.sqrt(numbers.distinct), 0.1)
    return uniform and numbers.least_gap < numbers.median_gap / 4


def _in_order(run: Run, cells: Cells, places: list[int]) -> list[int]:
    """Those of the columns that only rise or only fall in the first rows."""
    query, parameters = cells.select(places)
    run("SET preserve_insertion_order = true")
    rows = [row for (row,) in run(f"{query} LIMIT {_ROWS_TO_JUDGE_BY}", **parameters)]
    run("SET preserve_insertion_order = false")
    found = []
    for at, column in zip(places, zip(*rows, strict=True), strict=True):
        values = [number for cell in column if cell and (number := parse_number(cell.removeprefix(TEXT))) is not None]
        if len(values) >= _FEWEST_UNIQUE and sorted(values) in (values, values[::-1]):
            found.append(at)
    return found


def find_identifiers(run: Run, cells: Cells, columns: dict[int, tuple[Numbers, int, int]]) -> list[int]:
    """Each column comes with the rows in which it has a value, and its number of different values."""
    found, drawn = [], []
    for at, (numbers, rows, distinct) in columns.items():
        if not numbers.whole or is_time(cells.titles[at], numbers):
            continue
        unique = is_nearly_unique(rows, distinct)
        if "id" in _words(cells.titles[at]) or (unique and _seldom_collide(numbers, rows, distinct)):
            found.append(at)
        elif unique and _look_drawn(numbers):
            drawn.append(at)  # as some measurements look too, so they must also follow the rows
    return found + (_in_order(run, cells, drawn) if drawn else [])
