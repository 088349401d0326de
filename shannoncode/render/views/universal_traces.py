"""The coders that need no table, step by step: adaptive arithmetic coding, LZ77 and LZ78."""

from collections.abc import Hashable, Sequence

from shannoncode.render.document import Heading, Paragraph, Part, Table, Verbatim, facts_table, view
from shannoncode.render.exact import NONE, decimal
from shannoncode.render.text import amount, message_label, shortened, symbol_label
from shannoncode.teaching.adaptive_trace import AdaptiveStep, AdaptiveTrace
from shannoncode.teaching.exact_cdf import alphabet_of
from shannoncode.teaching.lempel_ziv import Token, symbol_bits
from shannoncode.teaching.lz77_trace import Lz77Trace, fields_of
from shannoncode.teaching.lz78_trace import Lz78Trace

_MOST_COUNTS = 8  # symbols whose counts each get a column
_LONGEST_WINDOW = 24  # symbols that are shown


def _label(symbols: Sequence[Hashable] | None) -> str:
    return message_label(symbols) if symbols else NONE


def _heading(coder: str, message: Sequence[Hashable], decoded: bool) -> Heading:
    cut = shortened(message_label(message))
    return Heading(f"{coder} decoding" if decoded else f"{coder} coding of {cut}")


def _message(message: Sequence[Hashable]) -> Paragraph:
    return Paragraph(f"Message: {message_label(message)} ({amount(len(message), 'symbol')})")


@view.register
def _(trace: AdaptiveTrace) -> list[Part]:
    size, few = len(trace.alphabet), len(trace.alphabet) <= _MOST_COUNTS

    def row(step: AdaptiveStep) -> tuple[str, ...]:
        own = step.counts[trace.alphabet.index(step.symbol)]
        return (
            *([_label(step.context)] if trace.order else []),
            symbol_label(step.symbol),
            *map(str, step.counts if few else (own, sum(step.counts))),
            str(step.probability),
            decimal(step.information),
            str(step.low),
            str(step.high),
        )

    counts = [f"Count\n{symbol_label(symbol)}" for symbol in trace.alphabet] if few else ["Its\ncount", "All\ncounts"]
    titles = *(["Context"] if trace.order else []), "Symbol", *counts, "Probability", "Information\nbits", "Low", "High"
    context = f" Each context of {amount(trace.order, 'symbol')} has counts of its own." if trace.order else ""
    figures = [
        ("Coded", trace.bits or "nothing", amount(len(trace.bits), "bit")),
        ("Information", f"−log₂({trace.probability})", f"{decimal(trace.information)} bits"),
        ("With hindsight", "under the final counts", f"{decimal(trace.hindsight)} bits"),
        ("Cost of learning", "the difference", f"{decimal(trace.information - trace.hindsight)} bits"),
    ]
    return [
        _heading("Adaptive arithmetic", trace.message, trace.decoded),
        Paragraph(
            f"The alphabet is {' '.join(map(symbol_label, trace.alphabet))}. A symbol's probability is "
            f"(its count + {trace.alpha}) / (all counts + {trace.alpha * size}), and it is counted once it is coded, "
            f"so the decoder can do the same.{context}"
        ),
        Table(titles, [*map(row, trace.steps)], ("<" * (1 + bool(trace.order))).ljust(len(titles), ">")),
        facts_table(*figures),
        *([_message(trace.message)] if trace.decoded else []),
    ]


def _token(token: Token) -> str:
    """As --decode reads it."""
    return f"({','.join(map(symbol_label, token))})"


def _size(trace: Lz77Trace | Lz78Trace, alphabet_size: int) -> str:
    plain = len(trace.message) * symbol_bits(alphabet_size)
    return (
        f"That is {amount(trace.code_length, 'bit')} for {amount(len(trace.tokens), 'token')}, against {plain:,} "
        "for the symbols at a fixed length."
    )


def _window(trace: Lz77Trace, at: int) -> str:
    held = min(at, trace.window or at)
    return "…" * (held > _LONGEST_WINDOW) + _label(trace.message[at - min(held, _LONGEST_WINDOW) : at])


def _lz77_encoding(trace: Lz77Trace) -> list[Part]:
    rows = []
    for phrase in trace.phrases:
        _, length, literal = fields_of(phrase.token, trace.lzss)
        cells = _window(trace, phrase.start), _label(phrase.symbols[:length]), _label(literal), _token(phrase.token)
        rows.append((str(phrase.start + 1), *cells))
    where = f"the last {amount(trace.window, 'symbol')}" if trace.window else "the symbols so far"
    form = "(1, offset, length), or (0, literal) if there is none" if trace.lzss else "(offset, length, next symbol)"
    limit = f" A token covers at most {amount(trace.lookahead, 'symbol')}." if trace.lookahead else ""
    widths = f"{trace.offset_bits}, {trace.length_bits} and {trace.symbol_bits} bits"
    return [
        Paragraph(f"Find the longest match that starts in {where}, and write {form}.{limit}"),
        Table(("Position", "Window", "Match", "Literal", "Token"), rows, ">><<<"),
        Verbatim([f"Coded: {' '.join(map(_token, trace.tokens))}"]),
        Paragraph(
            f"An offset, a length and a symbol take {widths}{', and a flag 1' * trace.lzss}. "
            + _size(trace, len(alphabet_of(trace.message, None)))
        ),
        Heading("Decoding"),
    ]


@view.register
def _(trace: Lz77Trace) -> list[Part]:
    rows = []
    for phrase in trace.phrases:
        offset, length, literal = fields_of(phrase.token, trace.lzss)
        copy = f"{length} from {offset} back" if length else NONE
        rows.append((_token(phrase.token), copy, _label(phrase.symbols[:length]), _label(literal)))
    return [
        _heading("LZSS" if trace.lzss else "LZ77", trace.message, trace.decoded),
        *([] if trace.decoded else _lz77_encoding(trace)),
        Paragraph("Copy one symbol at a time, so a match that is longer than its offset repeats itself."),
        Table(("Token", "Copy", "Match", "Literal"), rows, "<<<<"),
        _message(trace.message),
    ]


def _lz78_encoding(trace: Lz78Trace) -> list[Part]:
    rows = [
        (str(number) if phrase.token[1:] else NONE, _label(phrase.symbols), _token(phrase.token), " ".join(bits))
        for number, (phrase, bits) in enumerate(zip(trace.phrases, trace.pieces, strict=True), start=1)
    ]
    ending = "" if trace.tokens[-1][1:] else " The message ends inside a known phrase, so the last token is an index."
    return [
        Paragraph(
            "Cut off the shortest phrase that is not yet in the dictionary. It is an earlier phrase and one symbol, "
            f"so write (index, symbol). Phrase 0 is empty.{ending}"
        ),
        Table(("Index", "Phrase", "Token", "Bits"), rows, "><<>"),
        Verbatim([f"Coded: {' '.join(map(_token, trace.tokens))}", f"In bits: {trace.bits}"]),
        Paragraph(
            f"The index in token n takes ⌈log₂ n⌉ bits, and a symbol {symbol_bits(len(trace.alphabet))}. "
            + _size(trace, len(trace.alphabet))
        ),
        Heading("Decoding"),
    ]


@view.register
def _(trace: Lz78Trace) -> list[Part]:
    rows = [
        (
            _token(phrase.token),
            _label(trace.phrases[phrase.token[0] - 1].symbols if phrase.token[0] else None),
            _label(phrase.symbols),
            str(number) if phrase.token[1:] else NONE,
        )
        for number, phrase in enumerate(trace.phrases, start=1)
    ]
    return [
        _heading("LZ78", trace.message, trace.decoded),
        *([] if trace.decoded else _lz78_encoding(trace)),
        Paragraph("Look the index up and add the symbol. That builds the same dictionary, so none is sent."),
        Table(("Token", "Looks up", "Phrase", "New index"), rows, "<<<>"),
        _message(trace.message),
    ]
