"""A report, read from the top: the bound, what each coder did against it, and where every bit went."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from shannoncode.analysis.ledger import Ledger, MessageLedger
from shannoncode.analysis.report import Coding, Report, SuppliedModel
from shannoncode.render.document import Heading, Paragraph, Part, Table, facts_table, view
from shannoncode.render.text import amount, in_bytes, symbol_label

LEDGER_TERMS = {
    "entropy": "n·H at order 0, the least that independent bytes could cost",
    "context": "what contexts, a table for each block or adaptation change",
    "mismatch": "n·KL, the price of coding under Q",
    "rounding": "from probabilities to whole bits or an integer table",
    "coder": "finite precision, final states and padding",
    "model": "stored tables",
    "framing": "headers and checksums",
}
RATE = "bits/byte"


def _about(model: SuppliedModel) -> str:
    if model.identity is None:
        return f"Q is {model.name}. No .shz file can name it, so each size is that of a message from sc.encode."
    text = f"Q is the order-{model.order} model {model.identity}, from {model.name}."
    if model.smoothing:
        text += f" It is smoothed: {model.smoothing:g} was added to the count of each of the 256 bytes."
    if model.order:
        text += " In each context, 3/4 of every count is shared out as the next shorter context predicts."
    return text


def _bounds(report: Report) -> list[Part]:
    """No size is drawn from an undersampled entropy, nor from the KL that rests on one."""
    order, thin = report.model and report.model.order, report.undersampled_orders
    rates = [("Entropy at order 0", "H(X)", report.entropy, 0 in thin)]
    if order:
        rates.append((f"Entropy at order {order}", "H(X|context)", report.conditional_entropy or 0.0, order in thin))
    if report.model:
        rates.append(("Cross-entropy", "H(P, Q)", report.cross_entropy or 0.0, False))
    if report.kl_divergence is not None:
        rates.append(("The price of Q", "KL(P‖Q)", report.kl_divergence, order in thin))
    sizes = [in_bytes(rate * report.symbols) for _, _, rate, _ in rates if math.isfinite(rate)]
    if report.kl_divergence is not None and len(sizes) == len(rates):
        sizes[-1] = sizes[-2] - sizes[-3]  # so that the three add up, though each was rounded
    totals = [*(amount(size, "byte") for size in sizes), "", ""]
    rows = [
        [name, sign, f"{rate:.6f} {RATE}", "undersampled" if is_thin and total else total]
        for (name, sign, rate, is_thin), total in zip(rates, totals, strict=False)
    ]
    return [Table([""] * 4, rows, "<<>>"), *([Paragraph(_about(report.model))] if report.model else [])]


def _against_entropy(coding: Coding) -> list[str]:
    """A coder can end a few bits under its ideal length, since the header tells where it ends. That counts as none."""
    if not (bound := coding.bound):
        return ["", "", "", ""]
    length, cells = max(coding.average_length, bound.entropy), [str(coding.order) + "†" * bound.by_part]
    if bound.undersampled:
        return [*cells, f"({bound.entropy:.4f})", "", ""]
    efficiency = f"{bound.entropy / length:.2%}" if length else ""
    return [*cells, f"{bound.entropy:.4f}", f"{length - bound.entropy:+z,.4f}", efficiency]


def _methods(report: Report) -> list[Part]:
    def of_input(size: int) -> list[str]:
        n = report.symbols
        return [f"{size:,}", *([f"{8 * size / n:.4f}", f"{size / n:.1%}"] if n else ["", ""])]

    rows = [
        [
            c.method + "*" * bool(c.stored_bytes),
            f"{c.average_length:.4f}",
            *_against_entropy(c),
            *of_input(c.file_bytes),
        ]
        for c in report.methods
    ]
    rows += [[peer.name, *[""] * 5, *of_input(peer.file_bytes)] for peer in report.peers]
    columns = ["method", f"length L\n{RATE}", "order", f"entropy H\n{RATE}", f"L − H\n{RATE}", "efficiency\nH / L"]
    columns += ["file\nbytes", f"file\n{RATE}", "of the\ninput"]
    bounds, sentences = [coding.bound for coding in report.methods if coding.bound], []
    if any(coding.order for coding in report.methods):
        sentences.append("H is the entropy at a coder's own order, given that many earlier bytes.")
    if any(bound.undersampled for bound in bounds):
        sentences.append("An H in brackets is undersampled: it leaves out the cost of its own tables.")
    if unbounded := [coding.method for coding in report.methods if report.symbols and not coding.bound]:
        sentences.append(f"No one order bounds a method whose context has no fixed length: {', '.join(unbounded)}.")
    notes = [" ".join(sentences)] * bool(sentences)
    if any(bound.by_part for bound in bounds):
        notes.append(
            "† The counts drift along the input, so each part got its own table. H is the mean over the parts."
        )
    if any(coding.stored_bytes for coding in report.methods):
        notes.append(
            "* Some or all of the input was stored as it is, at 8 bits a byte, since coding would not shrink it."
        )
    if report.skipped:
        notes.append(f"Skipped as slow on so large an input: {', '.join(report.skipped)}. Ask for them with --all.")
    return [Table(columns, rows, "<>>>>>>>>"), *map(Paragraph, notes)]


def overview(report: Report) -> list[Part]:
    return [*_bounds(report), *(_methods(report) if report.methods else [])]


def price(report: Report) -> list[Part]:
    parts: list[Part] = []
    if report.methods and report.kl_divergence is not None:
        rows = [[c.method, f"{report.kl_divergence:+z,.6f}", f"{c.overhead or 0:+z,.6f}"] for c in report.methods]
        bound = "H(X|context)" if report.model and report.model.order else "H"
        parts.append(Table(["overhead", f"predicted: KL\n{RATE}", f"measured: L − {bound}\n{RATE}"], rows, "<>>"))
    elif report.cross_entropy == math.inf:
        parts.append(
            Paragraph("Q gives probability 0 to a byte that occurs, so KL is infinite and no coder can use Q.")
        )
    rows = [
        [
            symbol_label(bytes([c.byte])),
            f"{c.count:,}",
            f"{c.p:.6f}",
            f"{c.q:.6f}",
            f"{c.bits:,.0f}",
            f"{c.excess_bits:+z,.0f}",
        ]
        for c in report.costliest
    ]
    return [*parts, Table(["costliest", "count", "P", "Q", "under Q\nbits", "more than under P\nbits"], rows, "<>>>>>")]


def _ledgers(names: Sequence[str], ledgers: Sequence[Ledger]) -> list[Part]:
    terms = [term for term in LEDGER_TERMS if term != "mismatch" or any(ledger.mismatch for ledger in ledgers)]
    rows = [
        [name, *(f"{round(asdict(ledger)[term]):,}" for term in terms), f"{round(ledger.total):,}"]
        for name, ledger in zip(names, ledgers, strict=True)
    ]
    table = Table(["bits", *terms, "= file"], rows, "<" + ">" * (len(terms) + 1))
    return [table, facts_table(*[[term, LEDGER_TERMS[term]] for term in terms])]


def _savings(coding: Coding) -> list[Part]:
    if coding.prediction_saved is not None:
        return [
            Paragraph(f"{coding.method}'s context: predicting each number saved {coding.prediction_saved:,.0f} bits.")
        ]
    if coding.matches_cost is None:
        return []
    saved, cost = f"{coding.matches_saved:z,.0f}", f"{coding.matches_cost:,.0f}"
    return [Paragraph(f"{coding.method}'s context: its matches saved {saved} bits, and cost {cost} to describe.")]


@view.register
def _(report: Report) -> list[Part]:
    parts = [Heading(f"{report.path}: {amount(report.symbols, 'byte')}, {report.distinct} distinct"), *overview(report)]
    if report.model:
        parts += [Heading("The price of Q"), *price(report)]
    if report.methods:
        parts.append(Heading("Where every bit goes"))
        parts += _ledgers([coding.method for coding in report.methods], [coding.ledger for coding in report.methods])
        if 0 in report.undersampled_orders:
            parts.append(Paragraph("The entropy is undersampled here, so it is only a starting point for the sums."))
        parts += [part for coding in report.methods for part in _savings(coding)]
    return parts


@view.register
def _(coding: Coding) -> list[Part]:
    summary = f"L = {coding.average_length:.4f} {RATE}, in a file of {coding.file_bytes:,} bytes."
    return [Paragraph(summary), *_ledgers([coding.method], [coding.ledger]), *_savings(coding)]


@view.register
def _(ledger: Ledger) -> list[Part]:
    return _ledgers([""], [ledger])


@view.register
def _(ledger: MessageLedger) -> list[Part]:
    terms = {"ideal": ledger.ideal, "rounding": ledger.rounding, "coder": ledger.coder, "framing": ledger.framing}
    return [
        Table(("Term", "Cost\nbits"), [(name, f"{bits:z,.3f}") for name, bits in terms.items()], "<>"),
        Paragraph(f"{amount(ledger.symbols, 'symbol')} in {ledger.message_bytes:,} bytes."),
    ]
