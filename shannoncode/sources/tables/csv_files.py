"""CSV and TSV. The rows are tokenised into a scratch file, which DuckDB then reads with nothing left to guess.

A way of quoting fits a file if it gives every row the header's number of cells. The standard one is tried first, and
the others only where it leaves a doubt.
"""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shannoncode.errors import ArgumentError
from shannoncode.sources.delimited import (
    LINE_BREAK,
    LONGEST_LINE,
    NEXT_CELL,
    QUOTED,
    Block,
    Row,
    blocks,
    rows_of,
    whole_lines,
)
from shannoncode.sources.tables.cells import COLUMNS_AT_ONCE, Cells, Options, is_long, selection
from shannoncode.sources.tables.dialect import Dialect, is_decoration, single_spaced, sniff

_PIECE = 1 << 20
_SHORT_CELL = 24  # bytes on average; copying longer ones into columns takes more time and memory than it saves
_BLANK = f" \t{NEXT_CELL}{QUOTED}"
_ALL_BUT_SYNTAX = bytes(set(range(256)) - set(f"{NEXT_CELL}\n".encode()))
_TOTAL = re.compile(rf"\W*(grand )?(totals?|sum)\W*({NEXT_CELL}|$)", re.IGNORECASE)


@dataclass
class _Rows:
    """The rows of a file under one way of quoting, and what was seen in writing them to `path`."""

    dialect: Dialect
    options: Options
    quoting: str
    path: Path
    misfit: Row | None = None
    last: Row = Row(0, "")  # noqa: RUF009
    count: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    quoted: bool = False
    stray_quote: bool = False
    line_break: bool = False

    @property
    def width(self) -> int:
        return len(self.dialect.titles) + self.dialect.row_names

    def _is_plain(self, block: Block, data: bytes, rows: int) -> bool:
        """Whether the block surely holds nothing but rows of the table. This spares a loop over them."""
        header, text = self.dialect.header, "\n" + block.text
        syntax = data.translate(None, _ALL_BUT_SYNTAX)
        return (
            block.lines_above >= header.line
            and not any(0 < line - block.lines_above <= block.lines for line in self.options.skip)
            and syntax == (NEXT_CELL * (self.width - 1) + "\n").encode() * rows
            and not re.search(f"\n(?:[-+=:{_BLANK}]*+|{re.escape(header.text)}|\\(\\d+ rows?\\))\n", text)
        )

    def _kept(self, block: Block) -> Iterator[Row]:
        header, width = self.dialect.header, self.width
        for row in rows_of(block):
            if row.line <= header.line or row.line in self.options.skip:
                continue
            cells = row.text.split(NEXT_CELL)
            fits = len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip(_BLANK))
            if not row.text.strip(_BLANK if width > 1 else " \t"):
                kind = "empty" if fits else ""
            elif row.text == header.text and width > 1 and not self.dialect.header_is_numbers:
                kind = "repeats of the header"
            elif is_decoration(row, self.dialect.separator):
                kind = "rules or comments"
            elif fits:
                kind = None
            else:
                self.misfit = row
                return
            if kind is None or (fits and self.options.all_rows):
                yield Row(row.line, NEXT_CELL.join(cells[:width]))
            elif kind:
                self.left_out[kind] += 1

    def write(self, source: Path) -> "_Rows":
        with source.open(encoding="utf-8", newline="") as text, self.path.open("wb") as file:
            # The header's block is read row by row, so it is kept short.
            sizes = itertools.chain([min(_PIECE, 4096)], itertools.repeat(_PIECE))
            for block in blocks(itertools.takewhile(bool, map(text.read, sizes)), self.dialect.separator, self.quoting):
                data, rows = block.text.encode(), block.text.count("\n") if LINE_BREAK in block.text else block.lines
                if rows and self._is_plain(block, data, rows):
                    self.last = Row(block.lines_above + block.lines, block.text.rsplit("\n", 2)[-2])
                else:
                    kept = list(self._kept(block))
                    data, rows = "".join(row.text + "\n" for row in kept).encode(), len(kept)
                    self.last = kept[-1] if kept else self.last
                file.write(data)
                self.count += rows
                self.quoted |= QUOTED in block.text
                self.line_break |= LINE_BREAK.encode() in data
                self.stray_quote |= block.stray_quote and b'"' in data
                if self.misfit:
                    break
        return self


def _choose_quoting(source: Path, dialect: Dialect, options: Options) -> tuple[_Rows, str]:
    """The rows, and a note if there was a choice."""

    def read(quoting: str) -> _Rows:
        return _Rows(dialect, options, quoting, source.with_suffix(f".{quoting}")).write(source)

    standard = read(options.quoting or "double")
    if options.quoting or not (standard.misfit or standard.stray_quote or standard.line_break):
        return standard, ""
    if standard.misfit or standard.stray_quote:
        escaped = read("backslash")
        if not escaped.misfit and (standard.misfit or not escaped.stray_quote):
            return escaped, "A backslash is taken to escape what follows it. If not, pass --quoting double."
    if standard.quoted and QUOTED not in dialect.header.text and not (literal := read("none")).misfit:
        # A program that quotes leaves no stray quotes, and seldom has a tab to put between them.
        if standard.misfit or standard.stray_quote or dialect.separator == "\t":
            return literal, (
                "Quotes are taken as ordinary characters, as every line then has the header's number of cells."
                " If they enclose cells, pass --quoting double."
            )
        return standard, (
            f"Quotes are taken to enclose cells that span lines. For {literal.count:,} rows, with quotes as ordinary"
            " characters, pass --quoting none."
        )
    stray = "A quote that does not enclose a whole cell is taken as an ordinary character, as with --quoting none."
    return standard, stray * standard.stray_quote


def _notes(rows: _Rows) -> Iterator[str]:
    if rows.left_out:
        kinds = "; ".join(f"{kind}, {count:,}" for kind, count in rows.left_out.items())
        yield f"Lines left out: {kinds}. To count those that have a row's number of cells, pass --all-rows."
    if _TOTAL.match(rows.last.text):
        yield f"The last row looks like a total, but is counted. To leave it out, pass --skip {rows.last.line}."


def read_csv(texts: Iterator[str], copy: Path, options: Options) -> Cells:
    head = "".join(itertools.islice(texts, 3))  # room for the longest line
    dialect = sniff(head, options)
    texts = itertools.chain([head], texts)
    with copy.open("wb") as file:
        file.writelines(map(str.encode, map(single_spaced, whole_lines(texts)) if dialect.aligned else texts))
    rows, note = _choose_quoting(copy, dialect, options)
    for unused in {copy, *copy.parent.glob(f"{copy.name}.*")} - {rows.path}:
        with contextlib.suppress(OSError):
            unused.unlink()
    if row := rows.misfit:
        raise ArgumentError(
            f"line {row.line:,} has {'more' if len(row.cells) > rows.width else 'fewer'} cells than the table's"
            f" {rows.width}. Check its separators and quotes, leave it out with --skip {row.line}, or give the"
            " --header line, the --separator or the --quoting."
        )
    size = rows.path.stat().st_size
    room = min(4 * LONGEST_LINE, size + 4096)
    table = f"""read_csv($path, columns = $columns, delim = '{NEXT_CELL}', quote = '', escape = '', header = false,
        auto_detect = false, new_line = '\\n', compression = 'none', hive_partitioning = false,
        max_line_size = {room}, buffer_size = {room})"""
    columns = {f"c{at}": "VARCHAR" for at in range(rows.width)}
    select = selection(list(columns)[dialect.row_names :], table, {"path": str(rows.path), "columns": columns})
    notes = [*dialect.notes, *filter(None, [note]), *_notes(rows)]
    by_column = is_long(rows.count, rows.width) and size < _SHORT_CELL * rows.count * rows.width
    return Cells(dialect.titles, select, COLUMNS_AT_ONCE, notes, False, rows.quoted, dialect.all_quoted, by_column)
