"""What `shannoncode entropy` shows."""

import importlib
from collections.abc import Sequence

from shannoncode.analysis.estimates import Order
from shannoncode.analysis.measure import FileMeasurements, Measurement
from shannoncode.render.document import Heading, Paragraph, Part, Table, facts_table, view
from shannoncode.render.text import amount, formatted, in_bytes


def _order_row(order: Order) -> list[str]:
    return [
        str(order.order),
        f"{order.contexts:,}",
        f"{order.entropy:.6f}",
        f"{order.adaptive_length:.4f}",
        formatted(order.estimate, ".4f", "-"),
        "-" if order.interval is None else "{:.4f} to {:.4f}".format(*order.interval),
        "undersampled" * order.undersampled,
    ]


def orders_table(orders: Sequence[Order], symbol: str) -> Table:
    rates = [f"{title}\nbits/{symbol}" for title in ("Entropy", "Adaptive coder", "Estimate", "95% interval")]
    return Table(["Order", "Contexts", *rates, "Note"], [*map(_order_row, orders)], ">>>>>><").trimmed()


@view.register
def _order(order: Order) -> list[Part]:
    return [orders_table([order], "symbol")]


def verdict(measurement: Measurement) -> str:
    """How far the figures can be trusted."""
    sentences = []
    if measurement.looks_compressed:
        sentences.append("The input looks already compressed, encrypted or random, so no method will shrink it much.")
    if measurement.order:
        best = measurement.orders[measurement.best_order]
        needs = f"{best.adaptive_length:.4f} bits" + ", without the spellings" * bool(measurement.spelling_bytes)
        sentences.append(f"The best order is {best.order}, where the adaptive coder needs {needs}.")
    if any(order.undersampled for order in measurement.orders):
        sentences.append("An undersampled entropy rests on too few counts: it leaves out the cost of learning them.")
    if measurement.spelling_bytes and measurement.achievable_by.startswith("adaptive"):
        spellings = amount(measurement.spelling_bytes, "byte")
        sentences.append(f"The achievable length allows {spellings} for spelling each {measurement.symbol} once.")
    return " ".join(sentences)


def _outlook(measurement: Measurement) -> str:
    if measurement.compressed:
        return f"The entropy rate is at most {measurement.achievable:.4f} {measurement.unit}."
    if measurement.looks_compressed:
        return ""
    independent = "Order 0 treats symbols as independent. " * (not measurement.order)
    return f"{independent}The strongest method, which --rate runs, may need less."


def _size(measurement: Measurement, bits: float) -> str:
    size = in_bytes(bits)
    return amount(size, "byte") + (
        f", {size / measurement.input_bytes:.1%} of the input" if measurement.input_bytes else ""
    )


def _achievable_bytes(measurement: Measurement) -> int:
    return in_bytes(measurement.achievable * measurement.symbols)


def _achievable(measurement: Measurement) -> list[list[str]]:
    size = _size(measurement, measurement.achievable * measurement.symbols)
    unlisted = ", and a list of the distinct items" * measurement.symbol.startswith("item")
    return [
        ["Achievable", f"{measurement.achievable:.4f} {measurement.unit} ({measurement.achievable_by})"],
        ["", size + unlisted],
    ]


def _entropy(measurement: Measurement) -> list[list[str]]:
    """No size is drawn from an undersampled figure."""
    figure = f"{measurement.entropy:.6f} {measurement.unit}"
    if measurement.orders[-1].undersampled:
        return [["Entropy", f"{figure} (order {measurement.order}{', undersampled' * (measurement.symbols > 0)})"]]
    total = f"{measurement.total_bits:,.0f} bits = {_size(measurement, measurement.total_bits)}"
    return [["Entropy", f"{figure} (order {measurement.order})"], ["", total]]


def _leftover(measurement: Measurement) -> str:
    part = measurement.symbol.rpartition(" ")[0] if measurement.symbol.endswith("-gram") else "byte"
    return f"{amount(measurement.leftover, part)} after the last whole {measurement.symbol}"


def _profile(measurement: Measurement) -> list[Part]:
    if measurement.profile is None:
        return []
    importlib.import_module("shannoncode.render.views.profile")  # it needs NumPy, which the rest does without
    return view(measurement.profile)


@view.register
def _measurement(measurement: Measurement) -> list[Part]:
    facts = [
        ["Symbols", f"{amount(measurement.symbols, measurement.symbol)}, {measurement.distinct:,} distinct"],
        *([["Encoding", measurement.encoding]] if measurement.encoding else []),
        *([["Left out", _leftover(measurement)]] if measurement.leftover else []),
        *(_achievable(measurement) if measurement.symbols else []),
        *_entropy(measurement),
        ["Min-entropy", f"{measurement.min_entropy:.6f} {measurement.unit} (order 0)"],
    ]
    parts: list[Part] = [Heading(measurement.path), facts_table(*facts)]
    if measurement.symbols:
        remarks = f"{verdict(measurement)} {_outlook(measurement)}".strip()
        parts += [orders_table(measurement.orders, measurement.symbol), Paragraph(remarks)]
    return parts + _profile(measurement)


def _file_row(measurement: Measurement) -> list[str]:
    highest = measurement.orders[-1]
    notes = [
        measurement.encoding,
        highest.undersampled and measurement.symbols and "undersampled",
        measurement.looks_compressed and "looks compressed",
        measurement.leftover and f"left out {_leftover(measurement)}",
    ]
    return [
        measurement.path,
        f"{measurement.symbols:,}",
        f"{measurement.distinct:,}",
        f"{measurement.achievable:.4f}",
        f"{_achievable_bytes(measurement):,}",
        measurement.achievable_by,
        f"{measurement.entropy:.6f}",
        f"{measurement.min_entropy:.4f}",
        ", ".join(str(note) for note in notes if note),
    ]


@view.register
def _file_measurements(measured: FileMeasurements) -> list[Part]:
    if len(measured.files) < 2:
        return [part for measurement in measured.files for part in view(measurement)]
    order, symbol = measured.files[0].order, measured.total.symbol if measured.total else "symbol"
    rows = [_file_row(measurement) for measurement in (*measured.files, measured.total) if measurement]
    rate = f"\nbits/{symbol}"
    titles = ["File", "Symbols", "Distinct", f"Achievable{rate}", "Size\nbytes", "Code"]
    titles += [f"Order-{order} entropy{rate}", f"Min-entropy{rate}", "Note"]
    table = Table(titles, rows, "<>>>><>><").trimmed()
    apart = amount(sum(map(_achievable_bytes, measured.files)), "byte")
    pooling = (
        "The total pools the counts of all files." if measured.total else "Arrays of different types are not pooled."
    )
    parts: list[Part] = [table, Paragraph(f"{pooling} Each in its own code, the files come to {apart}.")]
    for measurement in measured.files:
        if measurement.profile:
            parts += [Heading(measurement.path), *_profile(measurement)]
    return parts
