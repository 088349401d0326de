"""The entropy of each column of a table, and what each says about a target.

Information gain is the bits a row that knowing a column saves in coding the target. Its plug-in estimate flatters a
column with many values: an identifier "predicts" every row that was seen, and no other. So columns are ranked by the
adjusted gain, for which numbers are binned, and the gain that shuffled rows would have is taken off.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shannoncode.analysis.chance import expected_information, shrunk
from shannoncode.errors import ArgumentError, reworded
from shannoncode.measures.counts import entropy_of_spectrum, sample_size, shared_information
from shannoncode.records import Record
from shannoncode.sources.delimited import QUOTINGS
from shannoncode.sources.streams import Source, name_of
from shannoncode.sources.tables.cells import Options
from shannoncode.sources.tables.counting import ColumnCounts, count_table
from shannoncode.sources.tables.json_files import ORIENTS

_MOST_DOUBTS = 10


@dataclass(frozen=True)
class ColumnMeasure(Record):
    name: str
    distinct: int  # not counting the missing value
    missing: int
    entropy: float
    information_gain: float | None  # None without a target, and for the target itself
    gain_ratio: float | None
    looks_like_identifier: bool
    adjusted_gain: float | None  # between bins, and less what chance gives
    bins: int | None  # None if its values were compared as they are


@dataclass(frozen=True)
class TableMeasure(Record):
    path: str
    rows: int
    target: str | None
    drop_missing: bool
    columns: tuple[ColumnMeasure, ...]  # in the file's order, or by falling adjusted gain and with the target last
    notes: tuple[str, ...]  # what was assumed in reading the file
    unit: str = "bits per row"
    target_entropy: float | None = None  # once it is binned, which no adjusted gain over all rows exceeds


def _measure(counts: ColumnCounts, is_target: bool, drop_missing: bool) -> tuple[tuple[float, ...], ColumnMeasure]:
    """The column's figures, after the key by which it is ranked."""
    symbols = counts.values.copy()
    if counts.missing and not drop_missing:
        symbols[counts.missing] += 1
    distinct, unique = counts.values.total(), counts.looks_like_identifier
    gain = ratio = adjusted = None
    rank: tuple[float, ...] = (math.inf,)
    if counts.compared and not is_target:
        own, target, joint = map(entropy_of_spectrum, counts.compared)
        gain = shared_information(own, target, joint)
        ratio = gain / own if own else 0.0
        chance = expected_information(*counts.binned[:2])
        observed = shared_information(*map(entropy_of_spectrum, counts.binned))
        excess = round(observed - chance, 12)  # so that ties are ties
        adjusted = round(shrunk(excess, chance, sample_size(counts.binned[0])), 12)
        rank = -adjusted, unique, -excess
    entropy = entropy_of_spectrum(symbols)
    return rank, ColumnMeasure(
        counts.name, distinct, counts.missing, entropy, gain, ratio, unique, adjusted, counts.bins
    )


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | int) else list(given)


def measure_table(
    source: Source,
    target: str | None = None,
    *,
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    drop_missing: bool = False,
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    quoting: str | None = None,
    skip: Sequence[int] = (),
    all_rows: bool = False,
    as_text: bool = False,
    orient: str | None = None,
) -> TableMeasure:
    """Measure a pandas, Polars or Arrow table, or CSV, TSV, JSON or Parquet from a path, a binary file or bytes.

    `numeric` and `categorical` name columns to bin and not to bin, where their values would suggest the other.

    A missing value is a symbol of its own, unless `drop_missing`. `missing` replaces the usual words for one, such as
    NA; an empty cell is always missing. `header` is the header's line, counted from 1, or 0 if there is none,
    and `skip` lists lines to leave out. The result's `notes` say where the file had two readings, and which option
    gives the other.
    """
    words = None if missing is None else [*map(str, _listed(missing))]
    kinds = [[*map(str, _listed(names))] for names in (numeric, categorical)]
    with reworded(f"{name_of(source)}: "):
        if hasattr(target, "__iter__") and not isinstance(target, str | tuple):
            raise ArgumentError("target must be the name of one of its columns. Add the values to it as a column.")
        if header is not None and header < 0:
            raise ArgumentError(f"header is {header}, but must be a line number, or 0 for no header.")
        for option, choice, choices in (("quoting", quoting, QUOTINGS), ("orient", orient, ORIENTS)):
            if choice not in (None, *choices):
                raise ArgumentError(f"{option} is {choice!r}, but must be one of {', '.join(choices)}.")
        options = Options(encoding, separator, header, quoting, _listed(skip), all_rows, orient, words, as_text, *kinds)
        table = count_table(source, None if target is None else str(target), drop_missing, options)
    ranked = [_measure(counts, at == table.target, drop_missing) for at, counts in enumerate(table.columns)]
    doubts = [f"In {column.name}, {note}" for column in table.columns for note in column.notes]
    if len(doubts) > _MOST_DOUBTS:
        doubts.sort(key=lambda note: "--as-text" not in note)
        doubts[_MOST_DOUBTS:] = [f"There are {len(doubts) - _MOST_DOUBTS:,} more such notes."]
    return TableMeasure(
        path=name_of(source),
        rows=sample_size(table.columns[0].values) + table.columns[0].missing,
        target=None if table.target is None else table.columns[table.target].name,
        drop_missing=drop_missing,
        columns=tuple(column for _, column in sorted(ranked, key=lambda pair: pair[0])),
        notes=(*table.notes, *doubts),
        target_entropy=None if table.target is None else entropy_of_spectrum(table.columns[table.target].binned[1]),
    )
