"""A report as one page of HTML that stands alone: no script, and nothing fetched."""

import bisect
import html
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib import resources
from typing import Any

from shannoncode.analysis.page_data import SAMPLE_BYTES, PageData, page_data
from shannoncode.analysis.report import Coding, Report
from shannoncode.analysis.surprise import Excerpt
from shannoncode.render.document import Paragraph, Table
from shannoncode.render.html import escape, to_html
from shannoncode.render.pictures import charts
from shannoncode.render.pictures.charts import Bar
from shannoncode.render.text import printable, symbol_label
from shannoncode.render.views.measurement import orders_table, verdict
from shannoncode.render.views.profile import regions_table
from shannoncode.render.views.report import LEDGER_TERMS, overview, price
from shannoncode.sources.streams import Source

_SHADES = (1, 2, 4, 8, 16)  # the bits at which each darker shade starts
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _say(text: str) -> str:
    return to_html([Paragraph(text)])


def _summary(report: Report) -> str:
    figures = [
        (f"{report.symbols:,}", f"bytes, {report.distinct} distinct"),
        (
            f"{report.entropy:.4f}",
            "bits per byte of order-0 entropy" + ", undersampled" * (0 in report.undersampled_orders),
        ),
    ]
    if report.methods:
        best = min(report.methods, key=lambda coding: coding.file_bytes)
        figures.append((f"{best.file_bytes:,}", f"bytes after {best.method}, the smallest"))
    cards = "".join(f"<div><b>{figure}</b>{escape(meaning)}</div>" for figure, meaning in figures)
    return f'<h1>{escape(report.path)}</h1><div class="cards">{cards}</div>'


def _coders(report: Report) -> Iterator[str]:
    yield "<h2>Code length against entropy</h2>"
    yield _say(
        "Each bar is a coder's average length L, in bits per byte. "
        "A line marks the entropy at its own order, where it has one that is well sampled."
    )

    def bar(coding: Coding) -> Bar:
        mark = coding.bound.entropy if coding.bound and not coding.bound.undersampled else None
        return Bar(coding.method, 0, coding.average_length, f"{coding.average_length:.4f}", "total", mark)

    yield charts.bars([*map(bar, report.methods)])


def _waterfall(coding: Coding) -> str:
    terms = asdict(coding.ledger)
    rows = [
        Bar(term, end - round(bits), end, f"{round(bits):+,}", "saving" if bits < 0 else "cost")
        for (term, bits), end in zip(terms.items(), itertools.accumulate(terms.values()), strict=True)
        if term != "mismatch" or bits
    ]
    rows[0] = rows[0]._replace(text=rows[0].text.lstrip("+"), style="total")
    return charts.bars([*rows, Bar("= file", 0, 8 * coding.file_bytes, f"{8 * coding.file_bytes:,}", "total")])


def _ledgers(report: Report) -> Iterator[str]:
    yield "<h2>Where every bit goes</h2>"
    yield _say("From the order-0 entropy to the size of the real file, in bits. Open a method to see its ledger.")
    best = min(report.methods, key=lambda coding: coding.file_bytes)
    for coding in report.methods:
        summary = f"<summary>{escape(coding.method)}: {coding.file_bytes:,} bytes</summary>"
        yield f"<details{' open' * (coding in (report.methods[0], best))}>{summary}{_waterfall(coding)}</details>"
    terms = [term for term in LEDGER_TERMS if term != "mismatch" or report.model]
    yield f"<dl>{''.join(f'<dt>{term}</dt><dd>{escape(LEDGER_TERMS[term])}</dd>' for term in terms)}</dl>"


def _context_and_profile(page: PageData) -> Iterator[str]:
    measurement = page.measurement
    yield "<h2>Entropy by order</h2>" + _say(verdict(measurement)) + charts.by_order(measurement.orders)
    yield to_html([orders_table(measurement.orders, measurement.symbol)])
    if profile := measurement.profile:
        yield "<h2>Where the information is</h2>" + charts.by_offset(profile) + to_html(regions_table(profile))


def _label(symbol: str | int) -> str:
    return f"0x{symbol:02x}" if isinstance(symbol, int) else symbol_label(symbol)


def _costliest(page: PageData) -> Iterator[str]:
    yield f"<h2>{'The price of Q' if page.report.model else 'The costliest symbols'}</h2>"
    if page.report.model:
        yield to_html(price(page.report))
        return
    scope = "the input" if page.report.symbols <= SAMPLE_BYTES else f"the first {SAMPLE_BYTES:,} bytes"
    yield _say(f"A rare symbol costs more each time, but the common ones add up. These cost the most in {scope}.")
    rows = [
        [_label(total.symbol), f"{total.count:,}", f"{total.bits_each:.2f}", f"{total.share:.1%}"]
        for total in page.costliest
    ]
    yield to_html([Table(["symbol", "count", "each\nbits", "share of\nall bits"], rows, "<>>>")])


def _shaded(symbol: str | int, bits: float) -> str:
    if isinstance(symbol, int):
        shown, after = f"{symbol:02x}", " "
    else:
        shown = {"\n": "↵", "\r": "", "\t": "\t"}.get(symbol, printable(symbol))
        after = "\n" * (symbol == "\n")
    return f'<span class="s{bisect.bisect(_SHADES, bits)}" title="{bits:.1f} bits">{html.escape(shown)}</span>{after}'


def _surprise(excerpt: Excerpt) -> Iterator[str]:
    model = f"an order-{excerpt.order} model trained on the {excerpt.learnt_from or 0:,} bytes that follow"
    if not excerpt.learnt_from:
        model = "Q" if excerpt.learnt_from is None else "the input's own byte counts"
    symbols = f"characters ({excerpt.encoding})" if excerpt.encoding else "bytes"
    yield "<h2>Surprise, symbol by symbol</h2>"
    yield _say(f"The first {len(excerpt.symbols):,} {symbols}, shaded by the bits that each costs under {model}.")
    names = [
        f"under {_SHADES[0]} bit",
        *(f"{a} to {b}" for a, b in itertools.pairwise(_SHADES)),
        f"{_SHADES[-1]} or more",
    ]
    yield charts.legend((f"s{shade}", name) for shade, name in enumerate(names))
    yield f'<pre class="surprise">{"".join(map(_shaded, excerpt.symbols, excerpt.bits))}</pre>'


def to_page(page: PageData) -> str:
    report = page.report
    table = to_html(overview(report))
    body = [_summary(report), *([*_coders(report), table, *_ledgers(report)] if report.methods else [table])]
    if page.excerpt:
        body += [*_context_and_profile(page), *_costliest(page), *_surprise(page.excerpt)]
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    head = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{html.escape(printable(report.path))}: entropy report</title>",
        f"<style>\n{style}</style>",
    ]
    return "\n".join(["<!doctype html>", '<html lang="en"><head>', *head, "</head><body>", *body, "</body></html>", ""])


def report_page(source: Source, model: object = None, methods: Iterable[str] | None = None, **options: Any) -> str:
    """report(), with the same arguments, as the HTML of `shannoncode report --html`. It has the surprise map."""
    return to_page(page_data(source, model, methods, **options))
