"""Counting a table's values with DuckDB, which spills to disk what does not fit in its share of memory.

One pass counts every (column, value, target value). Entropy needs only how many values occur once, twice and so on,
so that is all that comes back: it is small for any table, and being whole numbers, the same on every run.
"""

import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shannoncode.errors import ArgumentError, require
from shannoncode.sources.streams import Source
from shannoncode.sources.tables.database import MEMORY_LIMITS, Run, confined_database
from shannoncode.sources.tables.files import Cells, Reading, direct_path, read_cells
from shannoncode.sources.tables.layout import WORDS_FOR_MISSING

_NANS = ("NaN", "nan", "-nan")

_MOST_LABELS, _LONGEST_LABEL = 100, 100  # values, and bytes in one, up to which a column is checked for lookalikes

# 2.50 is 2.5, and 2.0 is 2. With exactly three digits after it, the mark may be one of thousands, so those stay.
_VALUE = r"""
    CASE WHEN list_contains($missing::VARCHAR[], cell) THEN NULL
         WHEN suffix(cell, '0') AND (contains(cell, '.') OR contains(cell, ','))
              AND regexp_full_match(cell, '-?\d+[.,](\d\d?|\d{4,})') THEN rtrim(rtrim(cell, '0'), '.,')
         ELSE cell END"""
_TIDIED = "nfc_normalize(CASE WHEN prefix({0}, ' ') OR suffix({0}, ' ') THEN trim({0}) ELSE {0} END)"

Spectrum = Counter[int]  # for each count, how many values occur that often


class ColumnCounts(NamedTuple):
    name: str
    missing: int
    values: Spectrum  # of those that are not missing
    # The column, the target and their pairs, on the rows that are compared. Empty without a target.
    compared: tuple[Spectrum, ...]
    lookalikes: tuple[str, ...]


class TableCounts(NamedTuple):
    columns: list[ColumnCounts]
    target: int | None
    notes: list[str]


def _cause(error: Exception, folder: Path, lines_left_out: int) -> str:
    """DuckDB's message as one line, without its advice about options that only SQL has."""
    if place := re.search(r'table\.(\d+)", at byte \d+ in line (\d+): ([^.\n]*)', str(error)):
        return f"the JSON near line {int(place[1]) + int(place[2]):,} is not valid: {place[3]}. Mend or remove it."
    message = re.sub(f" ['\"]?{re.escape(str(folder / 'table'))}[.\\d]*['\"]?", "", str(error))
    if place := re.search(r"CSV Error on Line: (\d+)", message):
        line = f"line {int(place[1]) + lines_left_out:,}"
        if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            return (
                f"{line} has {'more' if int(widths[2]) > int(widths[1]) else 'fewer'} cells than the header's"
                f" {widths[1]}. Check its separators and quotes, or give the header's line with --header."
            )
        return f'{line} has a quote that is not closed, or is too long. Inside quotes, write a quote as "".'
    if message.startswith("Out of Memory"):
        return (
            f"its rows are too long to count in {MEMORY_LIMITS[-1]} of memory, or the temporary folder is full."
            " Leave out the longest columns, or save a JSON array as JSON Lines."
        )
    return f"it cannot be read: {message.splitlines()[0].partition(': ')[2].rstrip('. ')}."


def _names(titles: Sequence[str]) -> list[str]:
    """A different name for each column."""
    names, seen = [], Counter[str]()
    for at, title in enumerate(titles, start=1):
        seen[title] += 1
        names.append(f"column {at}" if not title else title if seen[title] == 1 else f"{title} (column {at})")
    return names


def _find(target: str, names: list[str]) -> int:
    matches = [at for at, name in enumerate(names) if name.strip().casefold() == target.strip().casefold()]
    if target in names or len(matches) == 1:
        return names.index(target) if target in names else matches[0]
    shown = ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if len(names) > 20 else "")
    raise ArgumentError(f"there is no column {target!r}. Choose the target from {shown}.")


def _count_pairs(run: Run, cells: Cells, places: list[int], target: int | None, missing: Sequence[str]) -> None:
    selected = places if target is None or target in places else [*places, target]
    rows, parameters = cells.select(selected)
    label = "NULL::VARCHAR" if target is None else f"cells[{selected.index(target) + 1}]"
    query = f"""
        CREATE OR REPLACE TEMPORARY TABLE pairs AS
        WITH labelled AS (SELECT cells, {_TIDIED.format(label)} AS cell FROM ({rows})),
             classed AS (SELECT cells, {_VALUE} AS label FROM labelled),
             spread AS (SELECT unnest(cells) AS raw, unnest($places::SMALLINT[]) AS place, label FROM classed),
             tidied AS (SELECT place, {_TIDIED.format("raw")} AS cell, label FROM spread WHERE place IS NOT NULL)
        SELECT place, {_VALUE} AS value, label, count(*) AS n FROM tidied GROUP BY ALL"""
    run(query, **parameters, places=places, missing=["", *missing])


def _spectra(run: Run, counts: str) -> defaultdict[int, Spectrum]:
    """For each column, the spectrum of a query's (place, n) rows."""
    spectra: defaultdict[int, Spectrum] = defaultdict(Counter)
    for place, count, values in run(f"SELECT place, n, count(*) FROM ({counts}) GROUP BY ALL"):
        spectra[place][count] = values
    return spectra


def _totals(key: str, condition: str) -> str:
    return f"SELECT place, sum(n)::BIGINT AS n FROM pairs WHERE {condition} GROUP BY place, {key}"


def _lookalikes(run: Run, places: list[int]) -> dict[int, tuple[str, ...]]:
    """For each of these columns that has them, two values that differ only in case, width or a final full stop."""
    query = f"""SELECT DISTINCT place, value FROM pairs
        WHERE place IN (SELECT unnest($places::SMALLINT[])) AND strlen(value) <= {_LONGEST_LABEL} ORDER BY ALL"""
    spellings = defaultdict(list)
    for place, value in run(query, places=places):
        spellings[place, unicodedata.normalize("NFKC", value).casefold().rstrip(".")].append(value)
    return {place: tuple(values[:2]) for (place, _), values in spellings.items() if len(values) > 1}


def _columns(run: Run, names: dict[int, str], has_target: bool, drop_missing: bool) -> Iterator[ColumnCounts]:
    present = "value IS NOT NULL"
    values = _spectra(run, _totals("value", present) if has_target else f"FROM pairs WHERE {present}")
    missing = _spectra(run, _totals("value", "value IS NULL"))
    compared = []
    if has_target:
        rows = f"{present} AND label IS NOT NULL" if drop_missing else "true"
        own = _spectra(run, _totals("value", rows)) if drop_missing else {at: values[at] + missing[at] for at in names}
        compared = [own, _spectra(run, _totals("label", rows)), _spectra(run, f"FROM pairs WHERE {rows}")]
    alike = _lookalikes(run, [at for at in names if values[at].total() <= _MOST_LABELS])
    for at, name in names.items():
        yield ColumnCounts(name, sum(missing[at]), values[at], tuple(one[at] for one in compared), alike.get(at, ()))


def count_table(
    source: Source, target: str | None, drop_missing: bool, missing: Sequence[str] | None, reading: Reading
) -> TableCounts:
    duckdb = require("duckdb", "table")
    with tempfile.TemporaryDirectory(prefix="shannoncode-") as scratch:
        folder, lines_left_out = Path(scratch).resolve(), 0
        try:
            with confined_database(folder, direct_path(source)) as run:
                cells = read_cells(run, source, folder, reading)
                names, lines_left_out = _names(cells.titles), cells.lines_left_out
                place = None if target is None else _find(target, names)
                usual = _NANS if cells.has_nulls else WORDS_FOR_MISSING
                columns: list[ColumnCounts] = []
                for start in range(0, len(names), cells.columns_at_once):
                    batch = dict(enumerate(names[start : start + cells.columns_at_once], start))
                    _count_pairs(run, cells, list(batch), place, usual if missing is None else missing)
                    columns += _columns(run, batch, place is not None, drop_missing)
        except duckdb.Error as error:
            raise ArgumentError(_cause(error, folder, lines_left_out)) from None
    # A separator at the end of every line is not a column.
    while len(columns) - 1 not in (0, place) and not cells.titles[len(columns) - 1] and not columns[-1].values:
        columns.pop()
    return TableCounts(columns, place, cells.notes)
