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
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from shannoncode.errors import ArgumentError
from shannoncode.sources.streams import Source, chunks, is_path, name_of
from shannoncode.sources.tables.database import Run
from shannoncode.sources.tables.layout import find_layout
from shannoncode.sources.text import Decoder, with_plain_line_ends

LONGEST_LINE = 2 << 20  # characters
MOST_COLUMNS = 25_000

_PIECE = 1 << 20
# Each column that is being read has buffers, so a wide table takes several passes. Parquet's are whole pages, but
# its passes read only their own columns.
_TEXT_COLUMNS_AT_ONCE, _PARQUET_COLUMNS_AT_ONCE = 500, 32
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"SQLite format 3\0")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_JSON_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]")
# DuckDB can drop the rest of a file after a quote that never closes. Inside such a quote, this last row is an error.
_GUARD = '\x1e"\x1e'
_TOTAL = re.compile(r"\W*(grand )?(totals?|sum)\W*([,;|\t]|$)", re.IGNORECASE)

Query = tuple[str, dict[str, Any]]  # its text and its parameters


class Reading(NamedTuple):
    """How to read delimited text. None leaves the choice to the file."""

    encoding: str | None = None
    separator: str | None = None
    header: int | None = None


class Cells(NamedTuple):
    titles: list[str]
    select: Callable[[list[int]], Query]  # the columns at these places, as one list named cells
    columns_at_once: int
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


def _by_position(table: str, parameters: dict[str, Any]) -> Callable[[list[int]], Query]:
    def select(places: list[int]) -> Query:
        return f"SELECT [{', '.join(f'#{at + 1}::VARCHAR' for at in places)}] AS cells FROM {table}", parameters

    return select


def _delimited(texts: Iterator[str], copy: Path, reading: Reading) -> Cells:
    pieces = _whole_lines(texts)
    head = "".join(itertools.islice(pieces, 2))
    separator, titles, header_line, notes = find_layout(head, reading.separator, reading.header)
    *above, body = head.split("\n", header_line)
    not_rows = [f"[ \t{re.escape(separator)}]+", *map(re.escape, above[-1:] if len(titles) > 1 else [])]
    not_a_row = re.compile(f"\n(?:{'|'.join(not_rows)})(?=\n)")
    skipped, quoted, last_line = 0, False, ""
    with copy.open("wb") as file:
        for piece in itertools.chain([body], pieces):
            kept, count = not_a_row.subn("\n", "\n" + piece)
            file.write(kept[1:].encode())
            skipped, quoted = skipped + count, quoted or '"' in kept
            last_line = kept.rstrip("\n").rpartition("\n")[2] or last_line
        file.write(f"{_GUARD}{separator * (len(titles) - 1)}\n".encode())
    if skipped:
        notes.append(f"Lines left out because every cell is empty or the header is repeated: {skipped:,}.")
    if _TOTAL.match(last_line):
        notes.append("The last row looks like a total. It is counted, so remove it if it is one.")
    # Threads guess where a row starts, and a line end inside quotes misleads them.
    # With one column, only an empty line is NULL; a missing value is written "".
    table = f"""
        read_csv($path, columns = $columns, delim = $separator, quote = '"', escape = '"', header = false,
            auto_detect = false, new_line = '\\n', compression = 'none', allow_quoted_nulls = false,
            parallel = {not quoted}, max_line_size = {4 * LONGEST_LINE}, buffer_size = {4 * LONGEST_LINE},
            hive_partitioning = false)
        WHERE c0 {"<>" if len(titles) == 1 else "IS DISTINCT FROM"} '{_GUARD}'"""
    columns = {f"c{at}": "VARCHAR" for at in range(len(titles))}
    select = _by_position(table, {"path": str(copy), "columns": columns, "separator": separator})
    return Cells(titles, select, _TEXT_COLUMNS_AT_ONCE, False, notes, header_line)


def _copy_json_lines(texts: Iterator[str], copy: Path) -> Iterator[str]:
    """DuckDB parses thousands of records at once, however long they are, but never across files. So make small ones.

    Each is named for the number of lines before it.
    """
    lines = 0
    for piece in _whole_lines(texts):
        part = copy.with_suffix(f".{lines}")
        part.write_bytes(piece.encode())
        lines += piece.count("\n")
        yield str(part)


def _json(run: Run, start: str, rest: Iterator[str], copy: Path) -> Cells:
    """Keys are gathered from every record, not from a sample, and no value is converted to a guessed type."""
    texts = itertools.chain([start], rest)
    if _JSON_LINE.match(start):
        layout, paths = "newline_delimited", list(_copy_json_lines(texts, copy))
    else:
        layout, paths = "array" if start.lstrip().startswith("[") else "unstructured", [str(copy)]
        with copy.open("wb") as file:
            file.writelines(map(str.encode, texts))
    records = f"read_json_objects($paths, format = '{layout}', compression = 'uncompressed', hive_partitioning = false)"
    keys = f"""
        SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place
                         FROM (SELECT DISTINCT json_keys(json) AS keys FROM {records}))
        GROUP BY key ORDER BY max(place), key LIMIT {MOST_COLUMNS + 1}"""
    titles = [key for (key,) in run(keys, paths=paths)]
    pointers = ["/" + title.replace("~", "~0").replace("/", "~1") for title in titles]
    query = f"SELECT json_extract_string(json, $pointers) AS cells FROM {records}"

    def select(places: list[int]) -> Query:
        return query, {"paths": paths, "pointers": [pointers[at] for at in places]}

    return Cells(titles, select, _TEXT_COLUMNS_AT_ONCE, True, [])


def _parquet(run: Run, path: str) -> Cells:
    table = "read_parquet($path, hive_partitioning = false)"
    titles = [column[0] for column in run(f"DESCRIBE FROM {table}", path=path)]
    return Cells(titles, _by_position(table, {"path": path}), _PARQUET_COLUMNS_AT_ONCE, True, [])


def _cells(run: Run, source: Source, pieces: Iterator[memoryview], copy: Path, reading: Reading) -> Cells:
    first = bytes(next(pieces, b""))
    everything: Iterator[bytes | memoryview] = itertools.chain([first], pieces)
    if first.startswith(_PACKED):
        raise ArgumentError("it is a workbook, a database or an archive. Export or unpack the table as CSV or Parquet.")
    if not first:
        raise ArgumentError("it is empty, so there is no table to measure.")
    if first.startswith(b"PAR1") and b"\0" in first:
        if (path := direct_path(source)) and not path.lower().endswith(".gz"):
            return _parquet(run, path)
        with copy.open("wb") as file:
            file.writelines(everything)
        return _parquet(run, str(copy))
    texts = Decoder(reading.encoding).decode(everything)
    start = next(texts)
    if "\0" in start:
        raise ArgumentError(
            "it holds zero bytes, so it is not a table in text. If it is, remove them or name its --encoding."
        )
    if _JSON.match(start) and reading.separator is None:
        return _json(run, start, texts, copy)
    if name_of(source).lower().endswith((".json", ".jsonl", ".ndjson")):
        raise ArgumentError('it does not start with a JSON object. Give one {"column": value} object for each row.')
    return _delimited(itertools.chain([start], texts), copy, reading)


def read_cells(run: Run, source: Source, folder: Path, reading: Reading) -> Cells:
    """The format is told from the content."""
    with contextlib.closing(_pieces(source)) as pieces:
        cells = _cells(run, source, pieces, folder / "table", reading)
    if not 0 < len(cells.titles) <= MOST_COLUMNS:
        raise ArgumentError(f"a table must have from 1 to {MOST_COLUMNS:,} columns. Select the ones that matter.")
    return cells
