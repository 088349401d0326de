"""Prefix codes: a code's table, codes side by side, the verdict on someone's own, and a message in one."""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from shannoncode.coders.prefix.decodability import Ambiguity
from shannoncode.coders.prefix.prefix_code import PrefixCode
from shannoncode.render import trees
from shannoncode.render.document import Heading, Paragraph, Part, Table, Verbatim, facts_table, view
from shannoncode.render.exact import NONE, brief, decimal, in_full, is_short_fraction
from shannoncode.render.terminal import width_of
from shannoncode.render.text import amount, message_label, symbol_label
from shannoncode.teaching.block_codes import BlockCode
from shannoncode.teaching.code_checks import CodeCheck
from shannoncode.teaching.code_tables import CodeComparison, CodeTable
from shannoncode.teaching.coded_messages import CodedMessage
from shannoncode.teaching.kraft import KraftCheck

SMALL_TREE = 40, 20  # the leaves and the depth of a tree that is shown without being asked for
_MOST_NOTEBOOK_ROWS = 100
_LINE_WIDTH = 88
_NAMES = {
    "huffman": "Huffman",
    "shannon": "Shannon",
    "fano": "Fano",
    "shannon-fano-elias": "Shannon–Fano–Elias",
    "golomb": "Golomb",
    "rice": "Rice",
    "elias-gamma": "Elias gamma",
    "elias-delta": "Elias delta",
    "elias-omega": "Elias omega",
    "given": "Your",
}


def _variant(table: CodeTable) -> str:
    if table.divisor is not None:
        return f", divisor {table.divisor}"
    if table.max_length is not None:
        return f", at most {table.max_length} bits"
    return f", {table.arity}-ary" if table.arity > 2 else ""


def _bound(table: CodeTable) -> str:
    if table.excess_at_least is None:
        return "none"
    lower = f"H + {table.excess_at_least}" if table.excess_at_least else "H"
    return f"{lower} ≤ L" + (f" < H + {table.excess_below}" if table.excess_below else "")


def _bound_in_numbers(table: CodeTable) -> str:
    if table.excess_at_least is None:
        return "entropy bounds only codes that can be decoded"
    lower = f"{decimal(table.entropy + table.excess_at_least)} ≤ {decimal(table.average_length)}"
    return (
        lower + (f" < {decimal(table.entropy + table.excess_below)}" if table.excess_below else "") + f" {table.unit}"
    )


def _symbols(table: CodeTable, title: str = "Symbol") -> Table:
    fractions = all(is_short_fraction(row.probability) for row in table.rows)
    titles = (title, "Probability", "Decimal")[: 2 + fractions]
    rows = [
        (
            symbol_label(row.symbol),
            *([str(row.probability)] if fractions else []),
            decimal(row.probability),
            decimal(row.information),
            str(row.length or NONE),
            row.codeword or NONE,
        )
        for row in table.rows
    ]
    columns = (*titles, f"Information\n{table.unit}", f"Length\n{table.unit}", "Codeword")
    return Table(columns, rows, f"<{'>' * (len(columns) - 2)}<")


def _kraft_meaning(total: Fraction) -> str:
    if total > 1:
        return "above 1: these lengths cannot be decoded"
    return "no room for another codeword" if total == 1 else "below 1: some strings go unused"


def _figures(table: CodeTable, per: str = "symbol") -> list[tuple[str, ...]]:
    unit = f"{table.unit} per {per}"
    return [
        ("Entropy", "H", in_full(table.entropy), unit),
        ("Average length", "L", in_full(table.average_length), unit),
        ("Redundancy", "L − H", in_full(table.redundancy), unit),
        ("Efficiency", "H / L", f"{table.efficiency:.2%}", ""),
        ("Kraft sum", "", in_full(table.kraft_sum), _kraft_meaning(table.kraft_sum)),
        ("Bound", "", _bound(table), _bound_in_numbers(table)),
    ]


def _notes(tables: Sequence[CodeTable]) -> list[Part]:
    notes, numberings = [], {table.numbering for table in tables}
    if "rank" in numberings:
        notes.append(
            "Golomb, Rice and Elias codes are for whole numbers, so the symbols are numbered from the most probable "
            "down: from 0 for Golomb and Rice, and from 1 for Elias."
        )
    if "value" in numberings:
        elias = any(table.method.startswith("elias") for table in tables)
        notes.append(
            "The symbols are coded as the whole numbers that they are."
            + (" Elias codes start at 1, so if one symbol is 0 they code n + 1 for each n." if elias else "")
        )
    if any(row.codeword is None for row in tables[0].rows):
        notes.append("A symbol of probability 0 needs no codeword.")
    if len(tables[0].digits) == 1:
        notes.append("A lone symbol tells nothing, yet takes a digit, so that its repeats can be counted.")
    elif len(tables) == 1 and tables[0].max_length is not None and tables[0].excess_below is None:
        notes.append("The length limit makes this code longer than Huffman's own, so L < H + 1 is no longer promised.")
    return [*map(Paragraph, notes)]


def tree_of_table(table: CodeTable, codewords: Mapping[Hashable, str]) -> trees.Tree:
    return trees.tree_of(codewords, {row.symbol: row.probability for row in table.rows})


@view.register
def _(code: PrefixCode) -> list[Part]:
    words = code.digits
    shown = itertools.islice(words.items(), _MOST_NOTEBOOK_ROWS)
    rows = [(symbol_label(symbol), str(len(word)), word) for symbol, word in shown]
    cut = f"The first {len(rows)} of {len(words):,} codewords. " if len(words) > len(rows) else ""
    return [
        Table(("Symbol", f"Length\n{'bits' if code.arity == 2 else 'digits'}", "Codeword"), rows, "<><"),
        Paragraph(f"{cut}Kraft sum: {in_full(code.kraft_sum)}."),
        *([Verbatim(trees.to_lines(trees.tree_of(words)))] if trees.fits(words, *SMALL_TREE) else []),
    ]


@view.register
def _(table: CodeTable) -> list[Part]:
    return [
        Heading(f"{_NAMES[table.method]} code for {amount(len(table.rows), 'symbol')}{_variant(table)}"),
        _symbols(table),
        facts_table(*_figures(table)),
        *_notes([table]),
    ]


@view.register
def _(comparison: CodeComparison) -> list[Part]:
    codes, first = comparison.codes, comparison.codes[0]
    titles = [
        f"{_NAMES[code.method]}\n≤ {code.max_length} bits"
        if code.max_length
        else _NAMES[code.method].replace(" ", "\n").replace("–Fano–", "–\nFano–")
        for code in codes
    ]
    words = [
        (symbol_label(row.symbol), brief(row.probability), *(code.rows[at].codeword or NONE for code in codes))
        for at, row in enumerate(first.rows)
    ]
    figures = [
        (
            _NAMES[code.method] + _variant(code),
            in_full(code.average_length),
            decimal(code.redundancy),
            f"{code.efficiency:.2%}",
            brief(code.kraft_sum),
            _bound(code),
        )
        for code in codes
    ]
    return [
        Heading(f"{amount(len(codes), 'code')} for {amount(len(first.rows), 'symbol')}"),
        Table(("Symbol", "Probability", *titles), words, "<>" + "<" * len(codes)),
        Paragraph(f"Entropy: H = {in_full(first.entropy)} bits per symbol."),
        Table(("Code", "L\nbits/symbol", "L − H\nbits/symbol", "Efficiency", "Kraft sum", "Bound"), figures, "<>>>><"),
        *_notes(codes),
    ]


@view.register
def _(ambiguity: Ambiguity) -> list[Part]:
    first, second = (" ".join(map(symbol_label, reading)) for reading in ambiguity.readings)
    return [Paragraph(f"{ambiguity.digits} reads both as {first} and as {second}.")]


def _verdict(check: CodeCheck) -> list[Part]:
    words = check.codewords
    if check.prefix_pair is None:
        return [
            Paragraph("Prefix-free: yes. No codeword starts another."),
            Paragraph("Uniquely decodable: yes, as every prefix-free code is."),
        ]
    short, long = (f"{words[symbol]} ({symbol_label(symbol)})" for symbol in check.prefix_pair)
    prefix = Paragraph(f"Prefix-free: no. The codeword {short} starts {long}.")
    if check.ambiguity is None:
        return [
            prefix,
            Paragraph("Uniquely decodable: yes. No string has two readings, but a decoder must look ahead."),
        ]
    readings = [
        (" ".join(words[symbol] for symbol in reading), " ".join(map(symbol_label, reading)))
        for reading in check.ambiguity.readings
    ]
    return [
        prefix,
        Paragraph(f"Uniquely decodable: no. A shortest ambiguous string is {check.ambiguity.digits}:"),
        Table(("Cut as", "It reads"), readings, "<<"),
    ]


@view.register
def _(check: CodeCheck) -> list[Part]:
    heading = Heading(f"Your code for {amount(len(check.codewords), 'symbol')}")
    if check.table is None or check.huffman_length is None:
        rows = [(symbol_label(symbol), str(len(word)), word) for symbol, word in check.codewords.items()]
        return [
            heading,
            Table(("Symbol", f"Length\n{'bits' if check.arity == 2 else 'digits'}", "Codeword"), rows, "<><"),
            Paragraph(f"Kraft sum: {in_full(check.kraft_sum)} ({_kraft_meaning(check.kraft_sum)})."),
            *_verdict(check),
        ]
    parts = [heading, _symbols(check.table), facts_table(*_figures(check.table)), *_verdict(check)]
    if check.uniquely_decodable:
        best = f"Huffman's code has L = {in_full(check.huffman_length)} {check.table.unit} per symbol."
        parts.append(Paragraph(f"Optimal: {'yes' if check.optimal else 'no'}. {best}"))
    return parts


@view.register
def _(coded: CodedMessage) -> list[Part]:
    lines: list[str] = []
    for symbol, word in zip(map(symbol_label, coded.message), coded.pieces, strict=True):
        width = max(width_of(symbol), len(word)) + 1
        if not lines or len(lines[-1]) + width > _LINE_WIDTH:
            lines += ["", "", ""]
        lines[-2] += symbol + " " * (width - width_of(symbol))
        lines[-1] += word.ljust(width)
    size = amount(len(coded.coded), "bit" if coded.arity == 2 else "digit")
    message, symbols = message_label(coded.message), amount(len(coded.message), "symbol")
    return [
        Heading("Decoding" if coded.decoded else "Encoding"),
        Verbatim([line.rstrip() for line in lines[1:]]),
        Paragraph(f"Message: {message} ({symbols})" if coded.decoded else f"Coded: {coded.coded} ({size})"),
    ]


@view.register
def _(code: BlockCode) -> list[Part]:
    table, k = code.table, code.block
    unit = f"{table.unit} per symbol"
    figures = [("H / k", in_full(code.entropy), unit), ("L / k", in_full(code.average_length), unit)]
    return [
        Heading(f"{_NAMES[table.method]} code for {amount(len(table.rows), 'block')} of k = {k}{_variant(table)}"),
        _symbols(table, "Block"),
        facts_table(*_figures(table, "block")),
        facts_table(*figures),
        *_notes([table]),
    ]


@view.register
def _(check: KraftCheck) -> list[Part]:
    words, arity = check.codewords or {}, check.arity
    rows = [
        (symbol_label(s), str(length), f"1/{arity**length}" if length < 20 else f"1/{arity}^{length}", words.get(s, ""))
        for s, length in check.lengths.items()
    ]
    titles = "Symbol", f"Length\n{'bits' if arity == 2 else 'digits'}", "Kraft term", "Codeword"
    verdict = (
        "A prefix code exists. These are the canonical codewords: shortest first, each the one before plus 1, padded "
        "with zeros."
        if check.exists
        else "No prefix code has these lengths, and nor has any uniquely decodable code. Lengthen some."
    )
    return [
        Heading(f"Kraft's inequality for {amount(len(rows), 'length')}{f', {arity}-ary' * (arity > 2)}"),
        Table(titles, rows, "<>><").trimmed(),
        Paragraph(f"Kraft sum: {in_full(check.kraft_sum)} ({_kraft_meaning(check.kraft_sum)})."),
        Paragraph(verdict),
    ]
