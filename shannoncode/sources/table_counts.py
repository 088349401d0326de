"""Counting a table's values with DuckDB, which spills to disk what does not fit in its share of memory.

One pass counts every (column, value, target value). Entropy needs only how many values occur once, twice and so on,
so that is all that comes back: it is small for any table, and being whole numbers, the same on every run.
"""

import contextlib
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shannoncode.errors import ArgumentError, require
from shannoncode.sources.streams import Source
from shannoncode.sources.table_files import Cells, Reading, direct_path, read_cells

WORDS_FOR_MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N")
_NANS = ("NaN", "nan", "-nan")

_MEMORY = "200MB"
_MOST_THREADS = 2  # each needs buffers of its own, out of that memory

# 2.50 is 2.5, and 2.0 is 2. With exactly three digits after it, the mark may be one of thousands, so those stay.
_VALUE = r"""
    CASE WHEN cell = '' OR cell IN (SELECT unnest($missing::VARCHAR[])) THEN NULL
         WHEN suffix(cell, '0') AND (contains(cell, '.') OR contains(cell, ','))
              AND regexp_full_match(cell, '-?\d+[.,](\d\d?|\d{4,})') THEN rtrim(rtrim(cell, '0'), '.,')
         ELSE cell END"""
_TRIMMED = "CASE WHEN prefix({0}, ' ') OR suffix({0}, ' ') THEN trim({0}) ELSE {0} END"

Spectrum = Counter[int]  # for each count, how many values occur that often


class ColumnCounts(NamedTuple):
    name: str
    missing: int
    values: Spectrum  # of those that are not missing
    # The column, the target and their pairs, on the rows that are compared. Empty without a target.
    compared: tuple[Spectrum, ...]


class TableCounts(NamedTuple):
    columns: list[ColumnCounts]
    target: int | None
    notes: list[str]


def _connect(duckdb: Any, folder: Path, path: str | None) -> Any:
    """A database that can reach nothing but the scratch folder and the one file, and loads no extension."""
    database = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": _MEMORY,
            "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            "preserve_insertion_order": False,
            "temp_directory": str(folder / "spill"),
        }
    )
    database.execute("SET enable_progress_bar = false")
    database.execute("SET allowed_directories = $folders", {"folders": [str(folder)]})
    database.execute("SET allowed_paths = $paths", {"paths": [path] if path else []})
    database.execute("SET enable_external_access = false; SET lock_configuration = true")
    return database


def _cause(error: Exception, folder: Path, lines_left_out: int) -> str:
    """DuckDB's message as one line, without its advice about options that only SQL has."""
    message = re.sub(f" (in )?(file )?['\"]?{re.escape(str(folder / 'table'))}['\"]?", "", str(error))
    if place := re.search(r"CSV Error on Line: (\d+)", message):
        line = f"line {int(place[1]) + lines_left_out:,}"
        if widths := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
            return (
                f"{line} has {'more' if int(widths[2]) > int(widths[1]) else 'fewer'} cells than the header's"
                f" {widths[1]}. Mend or remove it, or give the header's line with --header."
            )
        return f'{line} has a quote that is not closed, or is too long. Inside quotes, write a quote as "".'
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


def _count_pairs(database: Any, cells: Cells, target: int | None, missing: Sequence[str]) -> None:
    label = "NULL::VARCHAR" if target is None else f"cells[{target + 1}]"
    query = f"""
        CREATE TEMPORARY TABLE pairs AS
        WITH labelled AS (SELECT cells, {_TRIMMED.format(label)} AS cell FROM ({cells.query})),
             classed AS (SELECT cells, {_VALUE} AS label FROM labelled),
             spread AS (SELECT unnest(cells) AS raw, unnest(range({len(cells.titles)})::SMALLINT[]) AS place, label
                        FROM classed),
             trimmed AS (SELECT place, {_TRIMMED.format("raw")} AS cell, label FROM spread)
        SELECT place, {_VALUE} AS value, label, count(*) AS n FROM trimmed GROUP BY ALL"""
    database.execute(query, {**cells.parameters, "missing": list(missing)})


def _spectra(database: Any, counts: str) -> defaultdict[int, Spectrum]:
    """For each column, the spectrum of a query's (place, n) rows."""
    spectra: defaultdict[int, Spectrum] = defaultdict(Counter)
    for place, count, values in database.execute(f"SELECT place, n, count(*) FROM ({counts}) GROUP BY ALL").fetchall():
        spectra[place][count] = values
    return spectra


def _totals(key: str, condition: str) -> str:
    return f"SELECT place, sum(n)::BIGINT AS n FROM pairs WHERE {condition} GROUP BY place, {key}"


def _columns(database: Any, names: list[str], has_target: bool, drop_missing: bool) -> Iterator[ColumnCounts]:
    present = "value IS NOT NULL"
    values = _spectra(database, _totals("value", present) if has_target else f"FROM pairs WHERE {present}")
    missing = _spectra(database, _totals("value", "value IS NULL"))
    if has_target:
        rows = f"{present} AND label IS NOT NULL" if drop_missing else "true"
        own = _spectra(database, _totals("value", rows)) if drop_missing else None
        labels, pairs = _spectra(database, _totals("label", rows)), _spectra(database, f"FROM pairs WHERE {rows}")
    for at, name in enumerate(names):
        compared = (values[at] + missing[at] if own is None else own[at], labels[at], pairs[at]) if has_target else ()
        yield ColumnCounts(name, sum(missing[at]), values[at], compared)


def count_table(
    source: Source, target: str | None, drop_missing: bool, missing: Sequence[str] | None, reading: Reading
) -> TableCounts:
    duckdb = require("duckdb", "table")
    with tempfile.TemporaryDirectory(prefix="shannoncode-") as scratch, contextlib.ExitStack() as stack:
        folder, lines_left_out = Path(scratch).resolve(), 0
        try:
            database = stack.enter_context(_connect(duckdb, folder, direct_path(source)))
            cells = read_cells(database, source, folder, reading)
            names, lines_left_out = _names(cells.titles), cells.lines_left_out
            place = None if target is None else _find(target, names)
            usual = _NANS if cells.has_nulls else WORDS_FOR_MISSING
            _count_pairs(database, cells, place, usual if missing is None else missing)
            columns = list(_columns(database, names, place is not None, drop_missing))
        except duckdb.Error as error:
            raise ArgumentError(_cause(error, folder, lines_left_out)) from None
        except RuntimeError as error:  # DuckDB wraps what a signal handler raises, such as KeyboardInterrupt
            raise error.__cause__ or error from None
    # A separator at the end of every line is not a column.
    while len(columns) - 1 not in (0, place) and not cells.titles[len(columns) - 1] and not columns[-1].values:
        columns.pop()
    return TableCounts(columns, place, cells.notes)
