"""CSV, TSV, JSON Lines and Parquet, each as a query that gives the cells of a row as one list of texts.

Text is first copied to a scratch folder as plain UTF-8, so every encoding and line end, and standard input, take one
path. Nothing from the file goes into a query's text: columns are numbered, and paths and names are parameters.
"""

import contextlib
import gzip
import itertools
import os
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from shannoncode.errors import ArgumentError
from shannoncode.sources.streams import Source, chunks, is_path, name_of
from shannoncode.sources.table_layout import find_layout
from shannoncode.sources.text import Decoder, with_plain_line_ends

LONGEST_LINE = 2 << 20  # characters
MOST_COLUMNS = 25_000

_PIECE = 1 << 20
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"SQLite format 3\0")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')


class Reading(NamedTuple):
    """How to read delimited text. None leaves the choice to the file."""

    encoding: str | None = None
    separator: str | None = None
    header: int | None = None


class Cells(NamedTuple):
    titles: list[str]
    query: str  # selects one list, named cells
    parameters: dict[str, Any]
    has_nulls: bool  # whether the format can say "missing" without a word for it
    notes: list[str]
    lines_left_out: int = 0  # above the first row, to add to the line numbers in DuckDB's errors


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


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """Pieces that each end at a line end, with every line end as \\n."""
    rest = ""
    for text in with_plain_line_ends(texts):
        lines, end, rest = (rest + text).rpartition("\n")
        if len(rest) > LONGEST_LINE:
            raise ArgumentError(f"a line has over {LONGEST_LINE:,} characters, which is the limit. Is it a table?")
        if end:
            yield lines + end
    yield rest + "\n"


def _delimited(texts: Iterator[str], copy: Path, reading: Reading) -> Cells:
    pieces = _whole_lines(texts)
    head = "".join(itertools.islice(pieces, 2))
    separator, titles, header_line, notes = find_layout(head, reading.separator, reading.header)
    *above, body = head.split("\n", header_line)
    not_rows = [f"[ \t{re.escape(separator)}]+", *map(re.escape, above[-1:] if len(titles) > 1 else [])]
    not_a_row, skipped = re.compile(f"\n(?:{'|'.join(not_rows)})(?=\n)"), 0
    with copy.open("wb") as file:
        for piece in itertools.chain([body], pieces):
            kept, count = not_a_row.subn("\n", "\n" + piece)
            file.write(kept[1:].encode())
            skipped += count
    if skipped:
        notes.append(f"Lines left out because every cell is empty or the header is repeated: {skipped:,}.")
    names = [f"c{at}" for at in range(len(titles))]
    # With one column, only an empty line is NULL; a missing value is written "".
    query = f"""
        SELECT [{", ".join(names)}] AS cells
        FROM read_csv($path, columns = $columns, delim = $separator, quote = '"', escape = '"', header = false,
            auto_detect = false, new_line = '\\n', compression = 'none', allow_quoted_nulls = false,
            hive_partitioning = false, max_line_size = {4 * LONGEST_LINE}, buffer_size = {4 * LONGEST_LINE})
        {"WHERE c0 IS NOT NULL" if len(names) == 1 else ""}"""
    parameters = {"path": str(copy), "columns": dict.fromkeys(names, "VARCHAR"), "separator": separator}
    return Cells(titles, query, parameters, False, notes, header_line)


def _json(database: Any, texts: Iterator[str], copy: Path, layout: str) -> Cells:
    """Keys are gathered from every record, not from a sample, and no value is converted to a guessed type."""
    with copy.open("wb") as file:
        file.writelines(map(str.encode, texts))
    records = f"read_json_objects($path, format = '{layout}', compression = 'uncompressed', hive_partitioning = false)"
    keys = f"""
        SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place
                         FROM (SELECT DISTINCT json_keys(json) AS keys FROM {records}))
        GROUP BY key ORDER BY max(place), key LIMIT {MOST_COLUMNS + 1}"""
    titles = [key for (key,) in database.execute(keys, {"path": str(copy)}).fetchall()]
    pointers = ["/" + title.replace("~", "~0").replace("/", "~1") for title in titles]
    query = f"SELECT json_extract_string(json, $pointers) AS cells FROM {records}"
    return Cells(titles, query, {"path": str(copy), "pointers": pointers}, True, [])


def _parquet(database: Any, path: str) -> Cells:
    table = "read_parquet($path, hive_partitioning = false)"
    titles = [column[0] for column in database.execute(f"FROM {table} LIMIT 0", {"path": path}).description]
    cells = ", ".join(f"#{at + 1}::VARCHAR" for at in range(len(titles)))
    return Cells(titles, f"SELECT [{cells}] AS cells FROM {table}", {"path": path}, True, [])


def _cells(database: Any, source: Source, pieces: Iterator[memoryview], copy: Path, reading: Reading) -> Cells:
    first = bytes(next(pieces, b""))
    everything = itertools.chain([first], pieces)
    if first.startswith(_PACKED):
        raise ArgumentError("it is a workbook, a database or an archive. Export or unpack the table as CSV or Parquet.")
    if first.startswith(b"PAR1") and b"\0" in first:
        if (path := direct_path(source)) and not path.lower().endswith(".gz"):
            return _parquet(database, path)
        with copy.open("wb") as file:
            file.writelines(everything)
        return _parquet(database, str(copy))
    texts = Decoder(reading.encoding).decode(everything)
    start = next(texts)
    texts = itertools.chain([start], texts)
    if "\0" in start:
        raise ArgumentError("it holds zero bytes, so it is not a table in text. If it is, name its --encoding.")
    if (opening := _JSON.match(start)) and reading.separator is None:
        return _json(database, texts, copy, "array" if opening[1] else "unstructured")
    if name_of(source).lower().endswith((".json", ".jsonl", ".ndjson")):
        raise ArgumentError('it does not start with a JSON object. Give one {"column": value} object for each row.')
    return _delimited(texts, copy, reading)


def read_cells(database: Any, source: Source, folder: Path, reading: Reading) -> Cells:
    """The format is told from the content."""
    with contextlib.closing(_pieces(source)) as pieces:
        cells = _cells(database, source, pieces, folder / "table", reading)
    if not 0 < len(cells.titles) <= MOST_COLUMNS:
        raise ArgumentError(f"a table must have from 1 to {MOST_COLUMNS:,} columns. Select the ones that matter.")
    return cells
