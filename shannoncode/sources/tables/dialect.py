"""Where a table lies in a text: its separator, its header and its columns, judged from the first rows."""

import itertools
import re
from collections import Counter
from typing import NamedTuple

from shannoncode.errors import ArgumentError
from shannoncode.sources.delimited import (
    NEXT_CELL,
    QUOTED,
    ROWS_TO_JUDGE_BY,
    SEPARATORS,
    Row,
    blocks,
    find_separators,
    rows,
)
from shannoncode.sources.tables.cells import Options
from shannoncode.sources.typed_numbers import is_number

WORDS_FOR_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NaT", "NULL", "null", "\\N")

_NO_SEPARATOR = "\r"  # for a single column: no line holds one
_WRITE_TABLE = re.compile(r'("[^"\n]*" ?)+\r?\n"[^"\n]*" [^\s,;|]')  # R's default: quoted names, and spaces between
_ALIGNMENT = re.compile(r'("[^"\n]*")|^ +| +(?=\r?$)|( ) +', re.MULTILINE)
_RULE = re.compile(f"[-+=: {NEXT_CELL}]*+")
_REMARK = re.compile(r"\(\d+ rows?\)$|#")


class Dialect(NamedTuple):
    separator: str
    header: Row  # the rows start after its line, which is 0 if there is no header
    titles: list[str]  # one for each column, and empty if the header has none
    row_names: bool  # whether each row starts with one more cell
    all_quoted: bool
    header_is_numbers: bool  # so a row that equals it is data, and no repeat
    aligned: bool  # whether the text must go through `single_spaced`
    notes: list[str]


def is_decoration(row: Row, separator: str) -> bool:
    """Whether it is a rule, as psql, MySQL and Markdown draw, or one cell with a comment or psql's count of rows."""
    alone = NEXT_CELL not in row.text
    if "--" in row.text and (alone or separator == "|") and _RULE.fullmatch(row.text):
        return separator != _NO_SEPARATOR
    return alone and bool(_REMARK.match(row.text)) and (separator != _NO_SEPARATOR or row.text[0] == "(")


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _has_words_over_numbers(row: Row, below: list[Row]) -> bool:
    """Whether the row has no numbers, but has a word over a column of them."""
    if any(map(is_number, row.cells)):
        return False
    columns = zip(row.cells, *(other.cells for other in below[:10]), strict=False)
    return any(
        cell.strip() not in ("", *WORDS_FOR_MISSING) and any(cells) and all(map(is_number, filter(None, cells)))
        for cell, *cells in columns
    )


def _looks_like_data(header: Row, body: list[Row]) -> bool:
    """Whether every column of numbers starts with a number, or a title turns up again among its own values."""
    numeric, repeated = [], []
    for title, *cells in zip(header.cells, *(row.cells for row in body if row.text != header.text), strict=False):
        values = [cell for cell in cells if cell.strip()]
        if title.strip() and values:
            repeated.append(title in values)
            if all(map(is_number, values[:10])):
                numeric.append(is_number(title))
    return all(numeric) if numeric else any(repeated)


def _given_separator(separator: str) -> str:
    separator = "\t" if separator in ("\\t", "tab") else separator
    if len(separator) != 1 or separator in '"\r\n\0':
        raise ArgumentError(f"the separator is {separator!r}, but must be one character, such as ';', or 'tab'.")
    return separator


def _separator(text: str, notes: list[str]) -> str:
    found = find_separators(text, SEPARATORS + " " * bool(_WRITE_TABLE.match(text)))
    if len(found) > 1:
        notes.append(f"The separator is taken to be {found[0]!r}. If it is {found[1]!r}, pass that as --separator.")
    return found[0] if found else _NO_SEPARATOR


def single_spaced(lines: str) -> str:
    """Without the spaces that only line the columns up."""
    return _ALIGNMENT.sub(r"\1\2", lines)


def _cut_at_spaces(text: str) -> list[list[str]]:
    """The first rows under the header, if spaces cut them all as they cut it, but for row names."""
    first = itertools.islice(rows(text, " "), ROWS_TO_JUDGE_BY)
    header, *body = [row.cells for row in first if not row.text.startswith("#")] or [[]]
    return body if len(header) > 1 and {len(cells) - len(header) for cells in body} in ({0}, {1}) else []


def _spaces(text: str, notes: list[str]) -> tuple[str, bool]:
    """The separator of a text that has no other, and whether it is aligned. Pairs of words may be one column."""
    plain, unaligned = _cut_at_spaces(text), _cut_at_spaces(single_spaced(text))
    body = unaligned or plain
    has_numbers = any(all(map(is_number, cells)) for cells in zip(*body, strict=True))
    if not body or (len(body[0]) == 2 and body == plain and not has_numbers):
        if " " in text.partition("\n")[0].strip():
            notes.append("The table is taken to have one column. If spaces separate its cells, pass --separator ' '.")
        return _NO_SEPARATOR, False
    notes.append("Spaces are taken to separate the cells. For one column, pass --separator tab.")
    return " ", body != plain


def _quoting(head: str, separator: str) -> str:
    """Backslashes are escapes if that accounts for every quote, and nothing else does."""
    fit = (one for one in ("double", "backslash") if not any(b.stray_quote for b in blocks([head], separator, one)))
    return next(fit, "double") if '\\"' in head else "double"


def _is_title(row: Row, below: list[Row], fullest: int) -> bool:
    """A title is a comment, or fills few cells, or stands over the real header, or over an empty line."""
    first, unlike = row.cells[0].strip(), len(row.cells) != len(below[0].cells)
    apart = bool(first) and below[0].line > row.line + 1 and "\n" not in "".join(below[0].cells)
    if fullest > 1 and first.startswith("# ") and unlike:
        return True
    if (apart or unlike) and fullest > 1 and _has_words_over_numbers(below[0], below[1:]):
        return True
    return _filled(row) < fullest and (apart or 2 * _filled(row) <= fullest - (not first))


def _is_commented_header(table: list[Row]) -> bool:
    """As NumPy's savetxt writes one: a # and then a name for each column of the data below."""
    first, below = table[0].cells, table[1].cells if table[1:] else []
    return first[0] == "#" and len(first) == len(below) + 1 and any(map(is_number, below))


def _has_row_names(header: Row, body: list[Row], separator: str) -> bool:
    """As R writes them: the rows have one cell more than the header, and no two start alike."""
    longer = [cells for row in body if len(cells := row.cells) == len(header.cells) + 1]
    if separator == "," and all(is_number(row.text.replace(NEXT_CELL, ",")) for row in body):
        return False  # one column, with decimal commas
    distinct = len({cells[0] for cells in longer}) == len(longer)
    return 2 * len(longer) > len(body) and distinct and any(cells[-1] for cells in longer)


def _find_header(table: list[Row], separator: str, notes: list[str]) -> int:
    start, fullest = 0, max(map(_filled, table))
    while start + 1 < len(table) and _is_title(table[start], table[start + 1 :], fullest):
        start += 1
    if _looks_like_data(table[start], table[start + 1 :]):
        if not start:
            if len(table[0].cells) >= len(table[1].cells):
                notes.append("The header looks like data. If there is no header, pass --header 0.")
        elif _has_row_names(table[start - 1], table[start:], separator):
            start -= 1
        elif len(table[start - 1].cells) == len(table[start].cells) and table[start].line == table[start - 1].line + 1:
            start -= 1  # a header that leaves most columns unnamed
        else:
            raise ArgumentError(
                f"line {table[start].line} looks like data, but the line above has too few cells to be its header."
                " Give the header's line with --header, or the right separator with --separator."
            )
    if start:
        notes.append(
            f"Line {table[start].line} is taken as the header, and what is above it as a title."
            " To take another line, pass --header."
        )
    return start


def sniff(head: str, options: Options) -> Dialect:
    given, notes, aligned = options.header, list[str](), False
    if options.separator is None:
        from_header = head.split("\n", max((given or 1) - 1, 0))[-1]
        if (separator := _separator(from_header, notes)) == _NO_SEPARATOR:
            separator, aligned = _spaces(from_header, notes)
            head = single_spaced(head) if aligned else head
    else:
        separator = _given_separator(options.separator)
    found = (
        row
        for row in rows(head, separator, options.quoting or _quoting(head, separator))
        if row.line >= (given or 0) and row.line not in options.skip
    )
    table = list(itertools.islice(found, ROWS_TO_JUDGE_BY))
    table = [row for row in table if row.text.startswith("#") or not is_decoration(row, separator)]
    if not table:
        raise ArgumentError("there is no table: no line holds anything" + (" from the header on." if given else "."))
    if separator == " " and given != 0 and _is_commented_header(table):
        table[0] = Row(table[0].line, table[0].text.partition(NEXT_CELL)[2])
    if given == 0:
        header, body = Row(0, NEXT_CELL * table[0].text.count(NEXT_CELL)), table
    else:
        header, *body = table[0 if given else _find_header(table, separator, notes) :]
    titles = [cell.strip() for cell in header.cells]
    if row_names := given != 0 and _has_row_names(header, body, separator):
        notes.append(
            "The rows have one cell more than the header, so their first cells are taken as row names and left out."
            f" If line {header.line} is a title, pass --header {body[0].line}."
        )
    elif given != 0 and body and _has_words_over_numbers(body[0], body[1:]):
        line = body[0].line
        notes.append(f"Line {line} looks like units, but is counted. Pass --skip {line}, or else --header {line}.")
    usual = Counter(len(row.cells) for row in body).most_common(1)
    if usual and not any(titles[usual[0][0] :]):  # only the header ends in separators
        titles = titles[: usual[0][0]]
    all_quoted = all(cell.startswith(QUOTED) or not cell for row in body for cell in row.text.split(NEXT_CELL))
    return Dialect(separator, header, titles, row_names, all_quoted, all(map(is_number, titles)), aligned, notes)
