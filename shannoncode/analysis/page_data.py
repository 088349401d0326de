"""All that `shannoncode report --html` shows: the report, and the analyses that explain it."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

from shannoncode.analysis.measure import Measurement, measure
from shannoncode.analysis.profile import LARGEST_WINDOW
from shannoncode.analysis.report import COSTLIEST, Report, model_and_bytes, report
from shannoncode.analysis.surprise import Excerpt, SymbolTotal, encoding_of, opening_excerpt, symbol_totals
from shannoncode.methods.registry import MIB
from shannoncode.models.protocol import HIGHEST_ORDER
from shannoncode.sources.streams import Source, chunks, name_of, rereadable
from shannoncode.sources.symbols import Reading

SAMPLE_BYTES = MIB
_WINDOWS, _SMALLEST_WINDOW = 400, 128


@dataclass(frozen=True)
class PageData:
    report: Report
    measurement: Measurement
    costliest: tuple[SymbolTotal, ...]  # in the first SAMPLE_BYTES
    excerpt: Excerpt | None  # None for no data


def _affordable_order(size: int) -> int:
    """High orders of a large input would take longer than all the coders."""
    return HIGHEST_ORDER if size <= 16 * MIB else 4 if size <= 64 * MIB else 2


def page_data(
    source: Source,
    model: object = None,
    methods: Iterable[str] | None = None,
    *,
    everything: bool = False,
    threads: int | None = None,
) -> PageData:
    """The arguments are those of report()."""
    q, source = model_and_bytes(model, source)
    with rereadable(source) as data:
        coded = report(data, q, methods, everything=everything, threads=threads)
        window = min(max(1 << (coded.symbols // _WINDOWS).bit_length(), _SMALLEST_WINDOW), LARGEST_WINDOW)
        order = HIGHEST_ORDER if everything else _affordable_order(coded.symbols)
        measurement = measure(data, order, Reading("byte"), window)
        sample = bytes(next(chunks(data, SAMPLE_BYTES), b""))
        predicted = b"".join(chunks(data, SAMPLE_BYTES)) if q and q.order is None else sample  # it may need them all
    encoding = encoding_of(sample)
    return PageData(
        report=dataclasses.replace(coded, path=name_of(source)),
        measurement=measurement,
        costliest=tuple(symbol_totals(sample, encoding)[:COSTLIEST]),
        excerpt=opening_excerpt(predicted, encoding, q) if sample else None,
    )
