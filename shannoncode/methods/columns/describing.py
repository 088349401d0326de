"""What the encoder chose for each column of a payload, in words."""

from collections import Counter

from shannoncode.coders.residuals.decoding import read_model
from shannoncode.methods.columns.header import get_header
from shannoncode.methods.columns.reading import Reader
from shannoncode.models.arrays.bins import TABLE
from shannoncode.models.arrays.column import Column
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import U8
from shannoncode.runtime.spans import Span
from shannoncode.runtime.workspace import Workspace
from shannoncode.sources.layouts import Number
from shannoncode.transforms.arrays.representation import SCALED, STORED

_MAPPINGS = ("", "ordered bits", "magnitudes", "", "fixed point", "dictionary", "stored")


@kernel
def _pass_column(packed: Span[U8], at: int, reader: Reader) -> int:
    """Read its header and its tables. Give its end, or -1."""
    column = reader.column
    at = get_header(packed, at, column)
    if at >= 0 and column.representation.mapping == STORED:
        return at + column.elements.count * column.elements.size
    at = read_model(reader.latents, 64, packed, at)
    at += column.raw_bytes if at >= 0 else 0
    return read_model(reader.corrections, 64, packed, at) if column.corrected else at


def _words(column: Column, tabled: bool) -> str:
    elements, representation = column.elements, column.representation
    scale = f"× {representation.multiplier:.10g}" if representation.divisor == 1 else f"÷ {representation.divisor:.10g}"
    words = (
        (representation.mapping == SCALED, "integers" if scale == "× 1" else f"integers {scale}"),
        (True, _MAPPINGS[representation.mapping]),
        (representation.multiple > 1, f"multiples of {representation.multiple}"),
        (representation.shift, f"{representation.shift} unused bits"),
        (column.has_fill, "fill value"),
        (column.corrected, "corrections"),
        (column.order, f"differences of order {column.order}"),
        (column.rows.count, "rows before"),
        (column.lpc.count, "LPC"),
        (column.channel.count, "channel before"),
        (representation.mapping != STORED, "table of bins" if tabled else "logarithmic bins"),
    )
    number = Number(elements.size, elements.kind, bool(elements.big_endian))
    return f"{number}: " + ", ".join(text for holds, text in words if holds and text)


def choices(packed: memoryview) -> tuple[str, ...]:
    """One line for all the columns that were treated alike, those with the most elements first."""
    counts, at = Counter[str](), 0
    with Workspace() as work:
        reader = Reader(work.take(Reader.nbytes))
        column, bins = reader.column, reader.latents.bins
        while at < len(packed):
            if (at := _pass_column(packed, at, reader.buffer)) < 0:
                return ("damaged",)
            if not column.is_dictionary:
                counts[_words(column, bins.kind == TABLE)] += column.elements.count
    return tuple(f"{count:,} {words}" for words, count in counts.most_common())
