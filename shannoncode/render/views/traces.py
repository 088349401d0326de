"""Huffman's, arithmetic and ANS coding, step by step."""

import math
from collections.abc import Callable
from fractions import Fraction

from shannoncode.render import trees
from shannoncode.render.document import Heading, Paragraph, Part, Table, Verbatim, facts_table, view
from shannoncode.render.exact import NONE, are_decimals, decimal, decimals, exact_decimal, in_full, notation_for
from shannoncode.render.text import amount, message_label, symbol_label
from shannoncode.render.views.codes import SMALL_TREE, tree_of_table
from shannoncode.teaching.ans_trace import AnsTrace
from shannoncode.teaching.arithmetic_trace import ArithmeticTrace
from shannoncode.teaching.huffman_trace import HuffmanTrace, Node

_LONGEST_QUEUE = 8  # nodes that are listed as waiting
_LONGEST_POSITION = 10**6  # the denominator of a position that is shown as a fraction


def _merges(trace: HuffmanTrace, written: Callable[[Fraction | float], str]) -> Table:
    def named(node: Node) -> str:
        return f"{symbol_label(node.symbol) if node.step is None else f'[{node.step}]'} ({written(node.probability)})"

    order = [child for merge in trace.merges for child in merge.children]  # lightest first, since so they are taken
    rows = []
    for merge in trace.merges:
        order = order[len(merge.children) :]
        waiting = [node for node in order if (node.step or 0) <= merge.step]
        left = "  ".join(map(named, waiting[:_LONGEST_QUEUE])) + (" …" if len(waiting) > _LONGEST_QUEUE else "")
        merged = " + ".join(map(named, merge.children))
        rows.append((f"[{merge.step}]", merged, written(merge.probability), left or "done"))
    return Table(("Node", "Merges", "Probability", "Left to merge, lightest first"), rows, "<<><")


@view.register
def _(trace: HuffmanTrace) -> list[Part]:
    table, words = trace.table, dict(trace.tree_codewords)
    if not trace.merges:
        return [Paragraph("There is only one symbol, so nothing to merge."), *view(table)]
    written = notation_for(row.probability for row in table.rows)
    rule = f"Merge the {'two' if table.arity == 2 else table.arity} lightest nodes until one is left."
    if (first := len(trace.merges[0].children)) < table.arity:
        rule += f" The first merge takes only {first}, so that the last is full, as if padded with dummy symbols."
    rows = [
        (symbol_label(row.symbol), written(row.probability), str(row.length), words[row.symbol], row.codeword)
        for row in table.rows
        if row.codeword
    ]
    return [
        Heading(f"Huffman's merges for {amount(len(words), 'symbol')}"),
        Paragraph(f"{rule} In a tie, a symbol goes before a merged node."),
        _merges(trace, written),
        *([Verbatim(trees.to_lines(tree_of_table(table, words)))] if trees.fits(words, *SMALL_TREE) else []),
        Paragraph(
            "A symbol's path from the root is its codeword. Only the lengths matter to L, so the coder keeps those "
            "and counts upwards to get the canonical codewords."
        ),
        Table(("Symbol", "Probability", f"Length\n{table.unit}", "From the tree", "Canonical"), rows, "<>><<"),
        facts_table(
            ("H", in_full(table.entropy), f"{table.unit} per symbol"),
            ("L", in_full(table.average_length), f"{table.unit} per symbol: the sum of the merges' probabilities"),
        ),
    ]


def _notation(trace: ArithmeticTrace) -> Callable[[Fraction], str]:
    return exact_decimal if are_decimals(end for _, end in trace.shares.values()) else str


def _narrowing(trace: ArithmeticTrace) -> list[Part]:
    written = _notation(trace)
    rows: list[tuple[str, ...]] = [("", "0", "1", "1", decimal(0))]
    rows += [
        (
            symbol_label(step.symbol),
            *map(written, (step.low, step.high, step.high - step.low)),
            decimal(step.information),
        )
        for step in trace.steps
    ]
    low, high = (trace.steps[-1].low, trace.steps[-1].high) if trace.steps else (Fraction(0), Fraction(1))
    parts: list[Part] = [Table(("Symbol", "Low", "High", "Width", "Information\nbits"), rows, "<>>>>")]
    if trace.decoded:
        return parts
    end = trace.value + Fraction(1, 1 << len(trace.bits))
    ends = [decimals(value, high - low) for value in (low, high, trace.value, end)]
    coded = trace.bits or "nothing"
    return [
        *parts,
        Paragraph(
            f"The last interval, about [{ends[0]}, {ends[1]}), is as wide as the message is probable. The binary "
            f"numbers that start 0.{trace.bits} fill about [{ends[2]}, {ends[3]}), which lies inside it. "
            "No fewer bits do."
        ),
        facts_table(
            ("Coded", coded, amount(len(trace.bits), "bit")),
            ("Information", "−log₂ P(message)", f"{decimal(trace.information)} bits"),
            ("By the midpoint rule", trace.midpoint_bits, amount(len(trace.midpoint_bits), "bit")),
            ("Tag", written((low + high) / 2), "the midpoint itself"),
        ),
    ]


def _cdf_interval(trace: ArithmeticTrace, symbol: object) -> str:
    return f"[{', '.join(map(_notation(trace), trace.shares[symbol]))})"


def _locating(trace: ArithmeticTrace) -> list[Part]:
    rows = [
        (
            in_full(step.position) if step.position.denominator < _LONGEST_POSITION else decimal(step.position, 6),
            _cdf_interval(trace, step.symbol),
            symbol_label(step.symbol),
        )
        for step in trace.steps
    ]
    start = f"0.{trace.bits or 0} in binary, which is {trace.value}"
    return [
        Paragraph(
            f"Start at {f'the tag {exact_decimal(trace.value)}' if trace.from_tag else start}. The CDF interval that "
            "holds the position names the symbol. The next position is (position − start) / probability."
        ),
        Table(("Position", "Lies in", "Symbol"), rows, "><<"),
        Paragraph(f"Message: {message_label(trace.message)}. The decoder has to be told its length, {len(rows)}."),
    ]


@view.register
def _(trace: ArithmeticTrace) -> list[Part]:
    rows = [
        (symbol_label(symbol), _notation(trace)(end - start), _cdf_interval(trace, symbol))
        for symbol, (start, end) in trace.shares.items()
    ]
    cdf = Table(("Symbol", "Probability", "CDF interval"), rows, "<><")
    if trace.decoded:
        narrowed = Paragraph("The encoder's intervals were:")
        return [
            Heading(f"Arithmetic decoding of {exact_decimal(trace.value) if trace.from_tag else trace.bits}"),
            cdf,
            *_locating(trace),
            narrowed,
            *_narrowing(trace),
        ]
    return [
        Heading(f"Arithmetic coding of {message_label(trace.message)}"),
        cdf,
        Paragraph("Start with [0, 1). Each symbol narrows it to its own CDF interval, scaled to fit."),
        *_narrowing(trace),
        Heading("Decoding"),
        *_locating(trace),
    ]


def _ans_encoding(trace: AnsTrace) -> list[Part]:
    slots, rows = 1 << trace.precision, []
    for step in reversed(trace.steps):
        start, frequency = trace.slots[step.symbol]
        quotient, rest = step.holding >> trace.precision, step.slot - start
        growth = decimal(math.log2(step.holding) - math.log2(step.without)) if step.without else NONE
        sum_ = f"{quotient} × {slots} + {start} + {rest}"
        cells = step.without, frequency, sum_, step.holding, growth, decimal(step.information)
        rows.append((symbol_label(step.symbol), *map(str, cells)))
    return [
        Paragraph(
            f"A symbol with f slots turns the state x into ⌊x / f⌋ × {slots} + start + (x mod f), "
            "which is about x / p. The rANS state is last in, first out, so the last symbol is coded first."
        ),
        Table(("Symbol", "x", "f", "Step", "New x", "Growth\nbits", "Information\nbits"), rows, "<>>>>>>"),
        Paragraph(
            f"Coded: {trace.state}, or {trace.bits} in binary ({amount(len(trace.bits), 'bit')}). The state grew by "
            f"{decimal(trace.growth)} bits, and the message holds {decimal(trace.information)} bits."
        ),
    ]


def _ans_decoding(trace: AnsTrace) -> list[Part]:
    slots, rows = 1 << trace.precision, []
    for step in trace.steps:
        start, frequency = trace.slots[step.symbol]
        sum_ = f"{frequency} × {step.holding >> trace.precision} + {step.slot} − {start}"
        rows.append((str(step.holding), str(step.slot), symbol_label(step.symbol), sum_, str(step.without)))
    return [
        Paragraph(f"The slot x mod {slots} names the symbol. Then x goes back to f × ⌊x / {slots}⌋ + slot − start."),
        Table(("x", "Slot", "Symbol", "Step", "New x"), rows, ">><>>"),
        Paragraph(f"Message: {message_label(trace.message)}. The state is back at {trace.first_state}."),
    ]


@view.register
def _(trace: AnsTrace) -> list[Part]:
    slots = 1 << trace.precision
    rows = [
        (symbol_label(symbol), f"{frequency}/{slots}", str(start), str(frequency))
        for symbol, (start, frequency) in trace.slots.items()
    ]
    table: list[Part] = [Table(("Symbol", "Probability p", "Start", "Slots f"), rows, "<>>>")]
    if trace.rounded:
        table.append(
            Paragraph(f"The coder's table has a power of two of slots, so p is rounded to a multiple of 1/{slots}.")
        )
    if trace.decoded:
        return [Heading(f"ANS decoding of {trace.state}"), *table, *_ans_decoding(trace)]
    heading = Heading(f"ANS coding of {message_label(trace.message)}")
    return [heading, *table, *_ans_encoding(trace), Heading("Decoding"), *_ans_decoding(trace)]
