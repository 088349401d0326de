"""Telling a table's format from its content. Parquet is read where it is, and text is first copied as plain UTF-8."""

import contextlib
import gzip
import itertools
import os
import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from shannoncode.errors import ArgumentError
from shannoncode.sources.streams import Source, chunks, is_path, name_of
from shannoncode.sources.tables import json_files
from shannoncode.sources.tables.cells import TEXT, Cells, Options, is_long, selection
from shannoncode.sources.tables.csv_files import read_csv
from shannoncode.sources.tables.database import Run
from shannoncode.sources.text import Decoder

_PIECE = 1 << 20
_PARQUET_COLUMNS_AT_ONCE = 32  # its buffers are whole pages, but a pass reads only its own columns
_MOST_DIGITS = 38  # DuckDB reads a longer decimal as a double
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"SQLite format 3\0")
_NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]*\)")


def direct_path(source: Source) -> str | None:
    """The path under which DuckDB may read the source where it is. It would take *, ? and [ as a pattern."""
    if not is_path(source) or source == "-" or not os.path.isfile(source):
        return None
    path = Path(source).resolve().as_posix()
    return path if path.isprintable() and not re.search(r"[*?[\\]", path) else None


def _pieces(source: Source) -> Generator[memoryview, None, None]:
    if not (is_path(source) and name_of(source).lower().endswith(".gz")):
        yield from chunks(source, _PIECE)
        return
    try:
        with gzip.open(source) as file:
            yield from chunks(file, _PIECE)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ArgumentError(f"it cannot be unpacked as gzip: {error}.") from None


def read_parquet(run: Run, path: str) -> Cells:
    for name, digits in run(
        f"SELECT name, precision FROM parquet_schema($path) WHERE precision > {_MOST_DIGITS}", path=path
    ):
        raise ArgumentError(
            f"column {name[:40]!r} holds decimals of {digits} digits, and over {_MOST_DIGITS} would be rounded."
            " Save it as strings, or with a smaller precision."
        )
    table = "read_parquet($path, hive_partitioning = false)"
    columns = run(f"DESCRIBE FROM {table}", path=path)
    cells = [
        f"#{at}::VARCHAR" if _NUMBER_TYPE.fullmatch(column[1]) else f"'{TEXT}' || #{at}::VARCHAR"
        for at, column in enumerate(columns, start=1)
    ]
    [(group_rows,)] = run("SELECT num_rows // greatest(num_row_groups, 1) FROM parquet_file_metadata($path)", path=path)
    titles, select = [column[0] for column in columns], selection(cells, table, {"path": path})
    return Cells(titles, select, _PARQUET_COLUMNS_AT_ONCE, [], by_column=is_long(group_rows, len(titles)))


def _cells(run: Run, source: Source, pieces: Iterator[memoryview], copy: Path, options: Options) -> Cells:
    first = bytes(next(pieces, b""))
    everything: Iterator[bytes | memoryview] = itertools.chain([first], pieces)
    if first.startswith(_PACKED):
        raise ArgumentError("it is a workbook, a database or an archive. Export or unpack the table as CSV or Parquet.")
    if not first:
        raise ArgumentError("it is empty, so there is no table to measure.")
    if first.startswith(b"PAR1") and b"\0" in first:
        if (path := direct_path(source)) and not path.lower().endswith(".gz"):
            return read_parquet(run, path)
        with copy.open("wb") as file:
            file.writelines(everything)
        return read_parquet(run, str(copy))
    decoder = Decoder(options.encoding)
    cells = _read_text(run, name_of(source), decoder.decode(everything), copy, options)
    if options.encoding is None and not decoder.encoding.startswith("utf"):
        cells.notes.append(f"The text is taken to be in {decoder.encoding}. If it is not, pass --encoding.")
    return cells


def _read_text(run: Run, name: str, texts: Iterator[str], copy: Path, options: Options) -> Cells:
    start = next(texts)
    if "\0" in start:
        raise ArgumentError(
            "it holds zero bytes, so it is not a table in text. If it is, remove them or name its --encoding."
        )
    texts, named_json = itertools.chain([start], texts), re.search(r"(?i)\.(jsonl?|ndjson)(\.gz)?$", name)
    if options.separator is None and (json_files.START.match(start) or json_files.ARRAY_LINE.match(start)):
        return json_files.read_json(run, texts, copy, options)
    if named_json:
        raise ArgumentError('it does not start with a JSON object. Give one {"column": value} object for each row.')
    return read_csv(texts, copy, options)


def read_cells(run: Run, source: Source, folder: Path, options: Options) -> Cells:
    """The format is told from the content."""
    with contextlib.closing(_pieces(source)) as pieces:
        return _cells(run, source, pieces, folder / "table", options)
