"""Counting a table's values with DuckDB, which spills to disk what does not fit in its share of memory.

Every (column, value, target value) is counted. Entropy needs only how many values occur once, twice and so on,
so that is all that comes back: it is small for any table, and being whole numbers, the same on every run.
"""

import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shannoncode.errors import ArgumentError, require
from shannoncode.measures.counts import sample_size
from shannoncode.sources.streams import Source
from shannoncode.sources.tables.binning import Numbers, bin_pairs, find_numbers
from shannoncode.sources.tables.cells import MOST_COLUMNS, Cells, Options, among, column_names, selection
from shannoncode.sources.tables.database import MEMORY_LIMITS, Run, confined_database
from shannoncode.sources.tables.files import direct_path, read_cells
from shannoncode.sources.tables.frames import is_frame, read_frame
from shannoncode.sources.tables.identifiers import find_identifiers, is_nearly_unique, is_time
from shannoncode.sources.tables.values import merge_spellings, shown

_MOST_LABELS, _LONGEST_LABEL = 100, 100  # values, and bytes in one, up to which a column is checked for lookalikes
_ROWS_TO_JUDGE_BY = 1 << 14
_FEW_VALUES = 4  # numbers, which are categories in a table of any length

Spectrum = Counter[int]  # for each count, how many values occur that often


class ColumnCounts(NamedTuple):
    name: str
    missing: int
    values: Spectrum  # of those that are not missing
    # The column, the target and their pairs, on the rows that are compared. Empty without a target.
    compared: tuple[Spectrum, ...]
    binned: tuple[Spectrum, ...]  # the same, once numbers are in bins
    bins: int | None
    looks_like_identifier: bool
    notes: list[str]


class TableCounts(NamedTuple):
    columns: list[ColumnCounts]
    target: int | None
    notes: list[str]


def _cause(error: Exception, folder: Path) -> str:
    """DuckDB's message as one line, without its advice about options that only SQL has."""
    if place := re.search(r'table\.(\d+)", at byte \d+ in line (\d+): ([^.\n]*)', str(error)):
        return f"the JSON near line {int(place[1]) + int(place[2]):,} is not valid: {place[3]}. Mend or remove it."
    message = re.sub(f" ['\"]?{re.escape(str(folder / 'table'))}[.\\d]*['\"]?", "", str(error))
    if message.startswith("Out of Memory"):
        return (
            f"its rows are too long to count in {MEMORY_LIMITS[-1]} of memory, or the temporary folder is full."
            " Leave out the longest columns, or save a JSON array as JSON Lines."
        )
    reason = re.sub(r"^[\w ]*Error: ", "", message.partition("\n")[0]).rstrip(". ")
    return f"it cannot be read: {reason}."


def _find(target: str, names: list[str]) -> int:
    matches = [at for at, name in enumerate(names) if name.strip().casefold() == target.strip().casefold()]
    if target in names or len(matches) == 1:
        return names.index(target) if target in names else matches[0]
    choices = ", ".join(repr(name[:40]) for name in names[:20]) + (", ..." if len(names) > 20 else "")
    raise ArgumentError(f"there is no column {target!r}. Choose from {choices}.")


def _pairs(rows: str, places: list[int], target: int | None) -> str:
    """SQL for a row of (place, value, label) for each cell. `places` includes the target."""
    label = "''" if target is None else f"coalesce(cells[{places.index(target) + 1}], '')"
    return f"""SELECT unnest({places}::SMALLINT[]) AS place, coalesce(unnest(cells), '') AS value, label
        FROM (SELECT cells, {label} AS label FROM ({rows}))"""


def _seldom_repeat(run: Run, cells: Cells, places: list[int], target: int | None) -> bool:
    """Whether many of the first pairs differ."""
    rows, parameters = cells.select(places)
    first = _pairs(f"{rows} LIMIT {_ROWS_TO_JUDGE_BY}", places, target)
    query = f"SELECT approx_count_distinct(hash(place, value, label)) / count(*) FROM ({first})"
    return bool(run(query, **parameters)[0][0] > 1 / 4)


def _count_pairs(run: Run, cells: Cells, places: list[int], target: int | None) -> None:
    """Many pairs are best counted a column at a time: the hash tables are smaller, and later scans skip columns."""
    select, (rows, parameters) = cells.select, cells.select(places)
    run("CREATE OR REPLACE TEMP TABLE spelled (place SMALLINT, value VARCHAR, label VARCHAR, n BIGINT)")
    if not (cells.by_column and _seldom_repeat(run, cells, places, target)):
        run(f"INSERT INTO spelled SELECT *, count(*) FROM ({_pairs(rows, places, target)}) GROUP BY ALL", **parameters)
        return
    if not cells.typed:  # CSV can be read only by rows
        columns = ", ".join(f"cells[{index}] AS c{at}" for index, at in enumerate(places, start=1))
        run(f"CREATE TEMP TABLE copied AS SELECT {columns} FROM ({rows})", **parameters)
        select = selection([f"c{at}" for at in range(len(cells.titles))], "copied", {})
    for at in places:
        rows, parameters = select([at] if target is None else [at, target])
        pair = f"{at}, coalesce(cells[1], ''), coalesce(cells[2], '')"
        run(f"INSERT INTO spelled SELECT {pair}, count(*) FROM ({rows}) GROUP BY ALL", **parameters)
    run("DROP TABLE IF EXISTS copied")


def _spectra(run: Run, counts: str) -> defaultdict[int, Spectrum]:
    """For each column, the spectrum of a query's (place, n) rows."""
    spectra: defaultdict[int, Spectrum] = defaultdict(Counter)
    for place, count, values in run(f"SELECT place, n, count(*) FROM ({counts}) GROUP BY ALL"):
        spectra[place][count] = values
    return spectra


def _totals(key: str, condition: str = "true") -> str:
    return f"SELECT place, sum(n)::BIGINT AS n FROM pairs WHERE {condition} GROUP BY place, {key}"


def _lookalikes(run: Run, places: list[int]) -> dict[int, list[str]]:
    """For each of these columns that has them, two values that differ only in case, width, padding or a full stop."""
    query = f"""SELECT DISTINCT place, value FROM pairs
        WHERE {among(places)} AND strlen(value) BETWEEN 1 AND {_LONGEST_LABEL}"""
    spellings = defaultdict(set)
    for place, value in run(query):
        text = shown(value)
        spellings[place, unicodedata.normalize("NFKC", text).casefold().strip().rstrip(".")].add(text)
    return {place: sorted(texts)[:2] for (place, _), texts in sorted(spellings.items()) if len(texts) > 1}


def _compared(
    run: Run, target: int, drop_missing: bool, own: dict[int, Spectrum] | None = None
) -> list[dict[int, Spectrum]]:
    """The spectra of each column, the target and their pairs. `own` has the first of those over all rows, if known."""
    if drop_missing:
        rows = "value <> '' AND label <> ''"
        queries = _totals("value", rows), _totals("label", rows), f"FROM pairs WHERE {rows}"
        return [_spectra(run, query) for query in queries]
    own = own or _spectra(run, _totals("value"))
    return [own, dict.fromkeys(own, own.get(target, Counter())), _spectra(run, "FROM pairs")]


def _columns(
    run: Run, cells: Cells, places: list[int], target: int | None, drop_missing: bool, options: Options
) -> Iterator[tuple[int, ColumnCounts]]:
    names = column_names(cells.titles)
    numeric, categorical = ([_find(name, names) for name in given] for given in (options.numeric, options.categorical))
    _count_pairs(run, cells, places, target)
    notes = merge_spellings(run, cells, target, options.missing, options.as_text, numeric)
    own = _spectra(run, "FROM pairs" if target is None else _totals("value"))
    missing = Counter(dict(run(_totals("value", "value = ''"))))
    values = {at: own[at] - Counter([missing[at]]) for at in places}
    for at, (one, other) in _lookalikes(run, [at for at in places if values[at].total() <= _MOST_LABELS]).items():
        notes[at].append(f"{one!r} and {other!r} count as different values.")

    rows = sample_size(own[places[0]])
    sizes = {at: (rows - missing[at], values[at].total()) for at in places}
    unique = [at for at in places if is_nearly_unique(*sizes[at])]
    # With no more values than the square root of the rows, each has rows enough to be a category.
    many = [at for at in (unique if target is None else places) if sizes[at][1] > max(rows**0.5, _FEW_VALUES)]
    wanted = [at for at in sorted({*many, *numeric} - {*categorical}) if values.get(at)]
    numbers = (
        find_numbers(run, cells, wanted, rows, numeric, defaultdict(list) if target is None else notes)
        if wanted
        else {}
    )
    for at in sorted({*numeric} & {*places} - {*numbers}):
        raise ArgumentError(f"column {names[at]!r} has no numbers to bin. Leave it out of --numeric.")
    binned: dict[int, Numbers] = {}
    exact = coarse = list[dict[int, Spectrum]]()
    if target is not None:
        unsaid = {at: (numbers[at], *sizes[at]) for at in numbers if at != target and at not in numeric}
        for at in (identifiers := find_identifiers(run, cells, unsaid)):
            notes[at].append("the numbers are taken as names. If they are amounts, pass --numeric.")
        binned = {
            at: one for at, one in numbers.items() if at not in identifiers and 0 < len(one.edges) < sizes[at][1] - 1
        }
        exact = coarse = _compared(run, target, drop_missing, own)
        if binned:
            bin_pairs(run, binned, target)
            coarse = [old | new for old, new in zip(exact, _compared(run, target, drop_missing), strict=True)]
    for at in places:
        bins = len(binned[at].edges) + 1 if at in binned else None
        before, after = (tuple(one.get(at, Counter()) for one in compared) for compared in (exact, coarse))
        measured = at in numbers and (not numbers[at].whole or is_time(cells.titles[at], numbers[at]))
        is_name = at in unique and not measured
        yield at, ColumnCounts(names[at], missing[at], values[at], before, after, bins, is_name, notes[at])


def count_table(source: Source, target: str | None, drop_missing: bool, options: Options) -> TableCounts:
    duckdb = require("duckdb", "table")
    with tempfile.TemporaryDirectory(prefix="shannoncode-") as scratch:
        folder = Path(scratch).resolve()
        try:
            with confined_database(folder, direct_path(source)) as run:
                cells = (
                    read_frame(run, source, folder) if is_frame(source) else read_cells(run, source, folder, options)
                )
                if not 0 < (width := len(cells.titles)) <= MOST_COLUMNS:
                    raise ArgumentError(
                        f"a table must have from 1 to {MOST_COLUMNS:,} columns. Select the ones that matter."
                    )
                place = None if target is None else _find(target, column_names(cells.titles))
                found: dict[int, ColumnCounts] = {}
                for start in range(0, width, cells.columns_at_once):
                    batch = {*range(start, width)[: cells.columns_at_once], start if place is None else place}
                    found.update(_columns(run, cells, sorted(batch), place, drop_missing, options))
                columns = [found[at] for at in range(width)]
        except duckdb.Error as error:
            raise ArgumentError(_cause(error, folder)) from None
    # A separator at the end of every line is not a column, and nor is one at both ends.
    unused = [at != place and not cells.titles[at] and not column.values for at, column in enumerate(columns)]
    while len(columns) > 1 and unused[len(columns) - 1]:
        columns.pop()
    if len(columns) > 1 and unused[0] and unused[-1]:
        columns, place = columns[1:], place and place - 1
    return TableCounts(columns, place, cells.notes)
