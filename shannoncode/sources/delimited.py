"""Text in rows and cells. The separator is whichever one cuts the most rows into the same number of cells."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from shannoncode.errors import ArgumentError

SEPARATORS = "\t;|,"  # a tie goes to the earlier one: commas also turn up inside numbers
ROWS_TO_JUDGE_BY = 200
_LEAST_AGREEMENT = 0.7  # low enough for a table of two rows under a title of three


class Row(NamedTuple):
    line: int  # the last that it takes up, counted from 1
    cells: list[str]


def rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything. Quoting is as in a spreadsheet, and a cell keeps the spaces around it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    try:
        yield from (Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise ArgumentError(f"line {reader.line_num:,} cannot be read: {error}. Look for an unclosed quote.") from None


def _agreement(text: str, separator: str) -> float:
    """How well the separator cuts the first rows, from 0 to 2: the share that it cuts, and the share that are alike."""
    widths: Counter[int] = Counter()
    with contextlib.suppress(ArgumentError):  # under the wrong separator, a quote can seem never to close
        widths.update(len(row.cells) for row in itertools.islice(rows(text, separator), ROWS_TO_JUDGE_BY))
    cut = [count for width, count in widths.items() if width > 1]
    return (sum(cut) + max(cut)) / widths.total() if cut else 0.0


def find_separator(text: str, candidates: str = SEPARATORS) -> str | None:
    """None if the text is a single column."""
    if declared := re.match(r'"?sep=([^\w"\r\n])', text):  # Excel's hint
        return declared[1]
    agreement = {separator: _agreement(text, separator) for separator in candidates}
    best = max(agreement, key=agreement.__getitem__)
    return best if agreement[best] > _LEAST_AGREEMENT else None
