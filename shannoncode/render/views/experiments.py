"""The experiments on the bounds: a claim, a table of theory beside measurement, and how to read it."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from numbers import Integral
from typing import Any

from shannoncode.measures import Distribution
from shannoncode.render.document import Heading, Paragraph, Part, Table, facts_table, view
from shannoncode.render.exact import brief, decimal, notation_for
from shannoncode.render.text import amount, symbol_label
from shannoncode.teaching.markov_chains import MarkovChain
from shannoncode.teaching.prefix_experiments import BinaryExperiment, BlockExperiment, HuffmanExperiment
from shannoncode.teaching.rate_experiments import LempelZivExperiment, MarkovExperiment
from shannoncode.teaching.stream_experiments import ArithmeticExperiment, LearningExperiment, MismatchExperiment
from shannoncode.teaching.typical_set import TypicalExperiment

_MOST_LISTED = 6
_RATE = "\nbits/symbol"


def listed(distribution: Distribution) -> str:
    """As it could be typed."""
    pairs = [f"{symbol_label(symbol)}={brief(p)}" for symbol, p in distribution.items()]
    return " ".join(pairs) if len(pairs) <= _MOST_LISTED else f"{' '.join(pairs[:3])} … ({len(pairs)} symbols)"


def _setting(**lines: str) -> Table:
    return facts_table(*[(title.capitalize(), line) for title, line in lines.items()])


def _drawn(trials: int, seed: int) -> str:
    return f"{amount(trials, 'random message')} of each length (seed {seed})"


def _numbers(columns: Sequence[str], rows: Iterable[Iterable[Any]], places: int = 4) -> Table:
    """A cell is a count, a figure to so many places, or text that is ready."""

    def cell(value: Any) -> str:
        return (
            value if isinstance(value, str) else f"{value:,}" if isinstance(value, Integral) else decimal(value, places)
        )

    return Table(columns, [[*map(cell, row)] for row in rows], ">" * len(columns))


@view.register
def _(experiment: HuffmanExperiment) -> list[Part]:
    rows = [(row.symbols, row.least_excess, row.mean_excess, row.greatest_excess) for row in experiment.rows]
    excesses = [length - entropy for row in experiment.rows for entropy, length in row.points]
    return [
        Heading("Huffman's code is within one bit of the entropy"),
        _setting(
            source=f"{amount(experiment.trials, 'random distribution')} on each alphabet (seed {experiment.seed})",
            theory="H ≤ L < H + 1",
            measured="the average length L of Huffman's code for each",
        ),
        _numbers(("Symbols", f"Least L − H{_RATE}", f"Mean L − H{_RATE}", f"Greatest L − H{_RATE}"), rows),
        Paragraph(
            f"The bound held for {sum(0 <= round(excess, 12) < 1 for excess in excesses):,} of {len(excesses):,}. "
            "L − H nears 1 when one symbol is almost certain, since that still takes a whole bit."
        ),
    ]


@view.register
def _(experiment: BlockExperiment) -> list[Part]:
    rows = [(*astuple(row), row.average_length - experiment.entropy) for row in experiment.rows]
    pairs = itertools.pairwise(experiment.rows)
    worse = next(((a.block, b.block) for a, b in pairs if b.average_length > a.average_length + 1e-12), None)
    unsteady = f" It does not fall steadily: blocks of {worse[1]} cost more than blocks of {worse[0]}." if worse else ""
    return [
        Heading("Longer blocks bring Huffman's code down to the entropy"),
        _setting(
            source=f"{listed(experiment.distribution)}, with H = {decimal(experiment.entropy)} bits per symbol",
            theory="a code for blocks of k symbols has H ≤ L < H + 1/k",
            measured=f"what it writes for {experiment.length:,} shuffled symbols (seed {experiment.seed})",
        ),
        _numbers(("Block k", "Codewords", f"H + 1/k{_RATE}", f"L{_RATE}", f"Measured{_RATE}", f"L − H{_RATE}"), rows),
        Paragraph(f"L is squeezed towards H, at the price of a table that grows exponentially.{unsteady}"),
    ]


@view.register
def _(experiment: BinaryExperiment) -> list[Part]:
    rows = [(decimal(row.probability, 2), row.entropy, row.huffman, row.arithmetic) for row in experiment.rows]
    return [
        Heading("A biased coin holds less than a bit, but Huffman's code spends one"),
        _setting(
            source="a coin that lands heads with probability p",
            theory="H(p) = −p·log₂ p − (1 − p)·log₂(1 − p)",
            measured=f"what each coder writes for {experiment.length:,} shuffled tosses (seed {experiment.seed})",
        ),
        _numbers(("p", f"H(p){_RATE}", f"Huffman{_RATE}", f"Arithmetic{_RATE}"), rows),
        Paragraph(
            "No codeword is shorter than one bit. Arithmetic coding needs no codewords, so it follows the curve."
        ),
    ]


@view.register
def _(experiment: ArithmeticExperiment) -> list[Part]:
    rows = [
        (
            row.length,
            row.information,
            row.code_length,
            decimal(row.least_excess),
            decimal(row.greatest_excess),
            row.encoded,
        )
        for row in experiment.rows
    ]
    titles = "Information\nmean bits", "Exact code\nmean bits", "Least excess\nbits", "Greatest excess\nbits"
    return [
        Heading("An arithmetic code is within two bits of the message's information"),
        _setting(
            source=listed(experiment.distribution),
            theory="the code exceeds the information, −log₂ P(message), by less than 2 bits",
            measured=f"{_drawn(experiment.trials, experiment.seed)}, coded in exact fractions",
        ),
        _numbers(("Length\nsymbols", *titles, "sc.encode\nmean bits"), rows, places=2),
        Paragraph(
            "The 2 bits are paid once a message, so the cost a symbol vanishes. The last column is the compiled coder, "
            "which writes whole bytes and adds the length and a checksum."
        ),
    ]


@view.register
def _(experiment: MismatchExperiment) -> list[Part]:
    forward, backward = experiment.rows[-1].forward, experiment.rows[-1].backward
    figures = (
        ("Entropy of the data", "entropy"),
        ("Cross-entropy", "cross_entropy"),
        ("KL divergence: their difference", "kl_divergence"),
        ("Arithmetic coding's overhead, measured", "arithmetic_overhead"),
        ("Huffman's overhead", "huffman_overhead"),
        ("Length of Shannon's code", "shannon_length"),
    )
    rows = [(title, *(decimal(getattr(way, name)) for way in (forward, backward))) for title, name in figures]
    infinite = math.isinf(forward.kl_divergence + backward.kl_divergence)
    return [
        Heading("The wrong model costs the KL divergence"),
        _setting(
            source=f"P is {listed(experiment.distribution)}, and Q is {listed(experiment.model)}",
            theory="data from P costs KL(P‖Q) = H(P, Q) − H(P) more with the model Q than with P",
            measured=f"the difference in size of {experiment.length:,} shuffled symbols (seed {experiment.seed})",
        ),
        Table(("", f"Data P, model Q{_RATE}", f"Data Q, model P{_RATE}"), rows, "<>>"),
        Paragraph(
            "Shannon's code has H + KL ≤ L < H + KL + 1. Huffman's overhead can be more or less than KL, since its "
            "lengths are whole bits. The two columns differ in general, so KL is not a distance."
            + (" KL is infinite where the model rules out a symbol that occurs: it has no code." if infinite else "")
        ),
    ]


def _power_of_ten(log2: float | None) -> str:
    """A fraction that may be too small for a float."""
    if log2 is None:
        return "0"
    exponent, fraction = divmod(log2 * math.log10(2), 1)
    if exponent >= -3:
        return decimal(2**log2)
    mantissa, carried = f"{10**fraction:.1e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carried)}"


@view.register
def _(experiment: TypicalExperiment) -> list[Part]:
    rows = [
        (row.length, row.probability, row.measured, row.rate, _power_of_ten(row.log2_share)) for row in experiment.rows
    ]
    titles = "Length n\nsymbols", "P(typical)\nexact", "P(typical)\nmeasured", f"log₂(set size) / n{_RATE}"
    return [
        Heading("Nearly every long message is typical"),
        _setting(
            source=f"{listed(experiment.distribution)}, with H = {decimal(experiment.entropy)} bits per symbol",
            typical=f"a message whose information a symbol is within ε = {experiment.epsilon:g} bits of H",
            theory="P(typical) tends to 1, and log₂(set size) / n ≤ H + ε",
            measured=_drawn(experiment.trials, experiment.seed),
        ),
        _numbers((*titles, "Fraction of all\nmessages"), rows),
        Paragraph(
            "In the long run only typical messages occur, and numbering them takes at most "
            f"{decimal(experiment.entropy + experiment.epsilon)} bits per symbol. ε can be as small as we like, "
            "which is why H bits are enough."
        ),
    ]


def learning_formula(experiment: LearningExperiment) -> str:
    return (
        f"{experiment.parameters} × ½·log₂ n {'−' if experiment.constant < 0 else '+'} {abs(experiment.constant):.2f}"
    )


@view.register
def _(experiment: LearningExperiment) -> list[Part]:
    titles = "Length n\nsymbols", "Theory\nbits", "Ideal lengths\nbits", "Arithmetic coder\nbits"
    return [
        Heading("Learning a model costs ½·log₂ n bits a parameter"),
        _setting(
            source=f"{listed(experiment.distribution)}, with {amount(experiment.parameters, 'free parameter')}",
            coders="one knows the source, and one predicts from the counts so far, plus ½ each",
            theory=f"for large n, the learner spends {learning_formula(experiment)} bits more",
            measured=f"the mean extra cost of {_drawn(experiment.trials, experiment.seed)}",
        ),
        _numbers(titles, map(astuple, experiment.rows), places=2),
        Paragraph(
            "The total grows, but the cost a symbol vanishes. A model with many contexts pays it in each of them. "
            "The coder writes whole bytes, which shows in short messages."
        ),
    ]


def chain_label(chain: MarkovChain) -> str:
    """As it could be typed."""
    if len(chain.states) > _MOST_LISTED // 2:
        return f"a Markov chain of {len(chain.states)} states"
    written = notation_for(p for state in chain.states for p in state.transitions)
    return f"the Markov chain {'; '.join(' '.join(map(written, state.transitions)) for state in chain.states)}"


def _chain_setting(experiment: MarkovExperiment | LempelZivExperiment, theory: str) -> Table:
    return _setting(
        source=f"{chain_label(experiment.chain)}, with an entropy rate of {decimal(experiment.entropy_rate)} bits",
        theory=theory,
        measured=f"what each coder writes for pieces of one random sample (seed {experiment.seed})",
    )


@view.register
def _(experiment: MarkovExperiment) -> list[Part]:
    titles = (f"{coder}{_RATE}" for coder in ("Order 0", "Order 1", "bwt", "Known chain"))
    least = decimal(experiment.chain.stationary_entropy)
    return [
        Heading("Coders with context approach the entropy rate"),
        _chain_setting(experiment, f"no coder averages less, and order 0 stops at H(π) = {least} bits"),
        _numbers(("Length n\nsymbols", *titles), map(astuple, experiment.rows)),
        Paragraph(
            "Orders 0 and 1 are arithmetic coding under counts that it learns. bwt is the default method for files, "
            "and is not told the order. Headers are counted, which shows in short messages, and one sample can fall "
            "a little below the rate by luck."
        ),
    ]


@view.register
def _(experiment: LempelZivExperiment) -> list[Part]:
    rows = [
        (row.length, round(row.phrases), row.lz78, row.lz78 - experiment.entropy_rate, row.lz, row.order_1)
        for row in experiment.rows
    ]
    titles = (f"{coder}{_RATE}" for coder in ("LZ78", "LZ78 − rate", "lz (LZ77)", "Order 1"))
    return [
        Heading("Lempel–Ziv nears the entropy rate slowly"),
        _chain_setting(experiment, "LZ78's excess over the rate falls as 1 / log n, and order 1's as (log n) / n"),
        _numbers(("Length n\nsymbols", "Phrases\nof LZ78", *titles), rows),
        Paragraph(
            "Lempel–Ziv needs no model, and this is the price: to halve LZ78's excess takes about the square of the "
            "length. LZ78 is counted as in its trace, and the others with their headers. The lz method has a bounded "
            "window and a quick search, so it levels off above the rate."
        ),
    ]
