"""JSON. DuckDB reads records, one object to a row, as a stream. Other layouts are loaded and turned into those."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from shannoncode.errors import ArgumentError
from shannoncode.sources.delimited import whole_lines
from shannoncode.sources.tables.cells import COLUMNS_AT_ONCE, MOST_COLUMNS, TEXT, Cells, Options, Query, column_names
from shannoncode.sources.tables.database import Run
from shannoncode.sources.tables.json_numbers import NUMBER_MARK, exact

ORIENTS = ("records", "columns", "index")
LARGEST_DOCUMENT = 16 << 20  # characters, in a layout that has to be loaded whole
START = re.compile(r'\s*((\[\s*)?\{\s*["}]|\[\s*(\[\s*([-\d"\[\]{]|null|true|false|NaN)|\]\s*$)|\[[ \t]*[\r\n])')
ARRAY_LINE = re.compile(r'\s*\[([-\d"]|null|true|false).*\][ \t]*([\r\n]|$)')

_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*(\r|\n|$)")
_CELL = f"""CASE WHEN cell = 'null' THEN NULL WHEN NOT prefix(cell, '"') THEN cell
    WHEN prefix(cell, '"{NUMBER_MARK}') THEN cell[8:-2]
    WHEN contains(cell, '\\') THEN '{TEXT}' || (cell ->> '$') ELSE '{TEXT}' || cell[2:-2] END"""


def _copy_lines(texts: Iterable[str], copy: Path) -> Iterator[str]:
    """DuckDB parses thousands of records at once, however long they are, but never across files. So make small ones.

    Each is named for the number of lines before it.
    """
    lines = 0
    for piece in whole_lines(texts):
        part = copy.with_suffix(f".{lines}")
        part.write_bytes(b"".join(exact([piece])))
        lines += piece.count("\n")
        yield str(part)


def _read_records(run: Run, paths: list[str], layout: str, notes: list[str]) -> Cells:
    """Keys are gathered from every record, not from a sample, and no value is converted to a guessed type."""
    records = f"read_json_objects($paths, format = '{layout}', compression = 'uncompressed', hive_partitioning = false)"
    keys = f"""
        SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place
                         FROM (SELECT DISTINCT json_keys(json) AS keys FROM {records}))
        GROUP BY key ORDER BY max(place), key LIMIT {MOST_COLUMNS + 1}"""
    titles = [key for (key,) in run(keys, paths=paths)]
    pointers = ["/" + title.replace("~", "~0").replace("/", "~1") for title in titles]
    query = f"SELECT [{_CELL} FOR cell IN json_extract(json, $pointers)::VARCHAR[]] AS cells FROM {records}"

    def select(places: list[int]) -> Query:
        return query, {"paths": paths, "pointers": [pointers[at] for at in places]}

    return Cells(titles, select, COLUMNS_AT_ONCE, notes)


def _all(values: Any, kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _named(rows: list[list[Any]], names: list[Any] | None = None) -> Iterator[dict[str, Any]]:
    titles = column_names([""] * len(rows[0]) if names is None else [str(name) for name in names])
    for number, row in enumerate(rows, start=1):
        if len(row) != len(titles):
            raise ArgumentError(f"row {number:,} has {len(row)} values, not {len(titles)}. Write null for a gap.")
        yield dict(zip(titles, row, strict=True))


def _by_keys(table: dict[str, dict[str, Any]], orient: str | None, notes: list[str]) -> Iterable[dict[str, Any]]:
    """An object of objects. Rows are more often numbered than columns, and there are usually more of them."""
    inner = dict.fromkeys(key for values in table.values() for key in values)
    if orient is None:
        ranks = [(all(key.isdigit() for key in keys), len(keys)) for keys in (table, inner)]
        orient = "index" if ranks[0] > ranks[1] else "columns"
        taken, other = ("rows", "columns") if orient == "index" else ("columns", "index")
        notes.append(f"The JSON's outer keys are taken as its {taken}. If they are not, pass --orient {other}.")
    if orient == "index":
        return table.values()
    if len(inner) * len(table) > LARGEST_DOCUMENT:
        raise ArgumentError("the JSON's columns share too few keys to be a table. Try --orient index.")
    return ({name: values.get(key) for name, values in table.items()} for key in inner)


def _records_of(table: Any, orient: str | None, notes: list[str]) -> Iterable[dict[str, Any]]:
    """The rows of a document in any of the layouts of pandas' to_json, or of lists by column, or under one key."""
    if isinstance(table, list):
        if not table or not _all(table, list):
            raise ArgumentError('it has no rows. Give one {"column": value} object for each row.')
        return _named(table)
    data, lists = table.get("data"), {key: value for key, value in table.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists and _all(data, list):  # split
        return _named(data, table["columns"])
    if table.keys() == {"name", "index", "data"} and "data" in lists and "name" not in lists:  # a split Series
        return _named([[value] for value in data], [table["name"] or "column 1"])
    if table and _all(table.values(), dict):
        return _by_keys(table, orient, notes)
    other = "If the whole is one row, pass --orient records."
    even = len(lists) == len(table) and len({len(value) for value in lists.values()}) == 1
    holders = [key for key, value in lists.items() if value and _all(value, dict)]
    if len(holders) == 1 and (len(table) == 1 or not even):
        notes.append(f"The rows are taken from the JSON's key {holders[0]!r}. {other}")
        return list(table[holders[0]])
    if even:
        notes.append(f"The JSON's lists are taken as its columns. {other}")
        return (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))
    if lists or any(isinstance(value, dict) for value in table.values()):
        raise ArgumentError(
            f"the JSON is one object, in no known layout of a table. Write an object for each row. {other}"
        )
    if orient or (table and all(key.isdigit() for key in table)):  # a Series
        notes.append(f"Each of the JSON's keys is taken as a row. {other}")
        return ({"column 1": value} for value in table.values())
    notes.append("The JSON is one object, and is taken as one row. If each key is a row, pass --orient index.")
    return [table]


def _load(text: str) -> Any:
    """The document, or None if it is the first of many objects."""
    marked, problem = b"".join(exact([text, "\n"])).decode(), None
    try:
        if (line := ARRAY_LINE.match(text)) and text[line.end() :].strip():
            document = [json.loads(line) for line in marked.split("\n") if line.strip()]
        else:
            document = json.loads(marked)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data" and marked[error.pos] == "{":
            return None
        problem = error
    if len(text) > LARGEST_DOCUMENT:
        raise ArgumentError(
            f"JSON by columns, by index, split or as arrays can have at most {LARGEST_DOCUMENT:,} characters."
            ' Save it as JSON Lines, as with to_json(orient="records", lines=True).'
        )
    if problem:
        raise ArgumentError(f"the JSON is not valid ({problem}). Mend it.")
    return document


def _lines_of(records: Iterable[dict[str, Any]]) -> Iterator[str]:
    lines = (json.dumps(record) + "\n" for record in records)
    yield from iter(lambda: "".join(itertools.islice(lines, 4096)), "")


def read_json(run: Run, texts: Iterator[str], copy: Path, options: Options) -> Cells:
    head, notes = "".join(itertools.islice(texts, 3)), list[str]()
    line, is_array = _LINE.match(head), re.match(r"\s*\[\s*\{", head)
    by_line = bool(line) and (options.orient == "records" or bool(head[line.end() if line else 0 :].strip()))
    if not (by_line or is_array or options.orient == "records"):
        while len(head) <= LARGEST_DOCUMENT and (piece := next(texts, None)) is not None:
            head += piece
        if (document := _load(head)) is not None:
            head, by_line = "", True
            texts = _lines_of(_records_of(document, options.orient, notes))
    texts = itertools.chain([head], texts)
    if by_line:
        if not (paths := list(_copy_lines(texts, copy))):
            raise ArgumentError("the JSON has no rows, so there is no table to measure.")
        return _read_records(run, paths, "newline_delimited", notes)
    with copy.open("wb") as file:
        file.writelines(exact(texts))
    return _read_records(run, [str(copy)], "array" if is_array else "unstructured", notes)
