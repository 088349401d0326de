"""What a view of a record is made of. The same parts go to the terminal, a notebook, a page, Markdown or LaTeX.

Parts hold plain text. Each output escapes it in its own way.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    """Lines that are shown as they are laid out, such as a tree or a sparkline."""

    lines: Sequence[str]


class Table(NamedTuple):
    columns: Sequence[str]  # a line break in a title puts its unit under it; all empty for no header
    rows: Sequence[Sequence[str]]
    align: str  # "<" or ">" for each column

    def header(self) -> list[tuple[str, ...]]:
        """The titles, as a row for each of their lines."""
        return [*itertools.zip_longest(*map(str.splitlines, self.columns), fillvalue="")]

    def trimmed(self) -> "Table":
        """Without its last column, if that has nothing in it."""
        if any(row[-1] for row in self.rows):
            return self
        return Table(self.columns[:-1], [row[:-1] for row in self.rows], self.align[:-1])


def facts_table(*rows: Sequence[str]) -> Table:
    """With no header, and every cell to the left."""
    return Table([""] * len(rows[0]), rows, "<" * len(rows[0]))


Part = Heading | Paragraph | Verbatim | Table


@functools.singledispatch
def view(record: object) -> list[Part]:
    """The parts that show a record. Each module of render/views registers those of its records."""
    return [Verbatim(repr(record).splitlines())]
