"""Where a table lies in a text: its separator, its header and its columns, judged from the first lines."""

import itertools
from collections import Counter
from typing import NamedTuple

from shannoncode.errors import ArgumentError
from shannoncode.sources.delimited import ROWS_TO_JUDGE_BY, Row, find_separator, rows
from shannoncode.sources.typed_numbers import parse_number

WORDS_FOR_MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N")

_NO_SEPARATOR = "\x1f"  # for a single column: ASCII's unit separator, which text does not hold


class Layout(NamedTuple):
    separator: str
    titles: list[str]  # one for each column, and empty if the header has none
    header_line: int  # the rows start after this line
    notes: list[str]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _is_title(row: Row, following: Row, fullest: int) -> bool:
    """A title is a comment, or fills few cells, or fills fewer than the rows do and has an empty line under it."""
    if fullest > 1 and row.cells[0].startswith("# ") and len(row.cells) != len(following.cells):
        return True
    if row.cells[0].strip() and following.line > row.line + 1:
        return _filled(row) < fullest
    return _filled(row) < fullest and 2 * _filled(row) <= fullest - (not row.cells[0].strip())


def _is_number(cell: str) -> bool:
    return parse_number(cell) is not None


def _looks_like_units(row: Row, below: list[Row]) -> bool:
    """Whether the row has no numbers, but has a word over a column of them."""
    if any(map(_is_number, row.cells)):
        return False
    columns = zip(row.cells, *(other.cells for other in below[:10]), strict=False)
    return any(
        cell.strip() not in ("", *WORDS_FOR_MISSING) and any(cells) and all(map(_is_number, filter(None, cells)))
        for cell, *cells in columns
    )


def _looks_like_data(header: Row, body: list[Row]) -> bool:
    """Whether every column of numbers starts with a number, or a title turns up again among its own values."""
    numeric, repeated = [], []
    for title, *cells in zip(header.cells, *(row.cells for row in body if row.cells != header.cells), strict=False):
        values = [cell for cell in cells if cell.strip()]
        if title.strip() and values:
            repeated.append(title in values)
            if all(map(_is_number, values[:10])):
                numeric.append(_is_number(title))
    return all(numeric) if numeric else any(repeated)


def _given_separator(separator: str) -> str:
    separator = "\t" if separator in ("\\t", "tab") else separator
    if len(separator) != 1 or separator in '"\r\n\0':
        raise ArgumentError(f"the separator is {separator!r}, but must be one character, such as ';', or 'tab'.")
    return separator


def find_layout(head: str, separator: str | None, header_line: int | None) -> Layout:
    """A header_line of 0 means that there is no header, and None that it is to be found."""
    below = head.split("\n", max((header_line or 1) - 1, 0))[-1]
    separator = _given_separator(separator) if separator is not None else find_separator(below) or _NO_SEPARATOR
    table = list(
        itertools.islice((row for row in rows(head, separator) if row.line >= (header_line or 0)), ROWS_TO_JUDGE_BY)
    )
    if not table:
        raise ArgumentError(
            "there is no table: no line holds anything" + (" from the header on." if header_line else ".")
        )
    if header_line == 0:
        return Layout(separator, [""] * len(table[0].cells), 0, [])
    start, notes = 0, []
    if header_line is None:
        fullest = max(map(_filled, table))
        while start + 1 < len(table) and _is_title(table[start], table[start + 1], fullest):
            start += 1
        if start:
            notes.append(f"Line {table[start].line} is taken as the header, and what is above it as a title.")
        if _looks_like_data(table[start], table[start + 1 :]):
            if start:
                raise ArgumentError(
                    f"line {table[start].line} looks like data, but the line above has too few cells to be its header."
                    " Give the header's line with --header, or the right separator with --separator."
                )
            notes.append("The header looks like data. If there is no header, pass --header 0.")
    header, body = table[start], table[start + 1 :]
    if body and _looks_like_units(body[0], body[1:]):
        notes.append(f"Line {body[0].line} looks like units. It is counted as a row, so remove it if it is not one.")
    titles = [cell.strip() for cell in header.cells]
    usual = Counter(len(row.cells) for row in body).most_common(1)
    if usual and not any(titles[usual[0][0] :]):  # only the header ends in separators
        titles = titles[: usual[0][0]]
    return Layout(separator, titles, header.line, notes)
