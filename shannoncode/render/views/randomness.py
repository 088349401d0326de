"""What `shannoncode ent` shows: a table for people, or the CSV of `ent -t` for scripts."""

import math

from shannoncode.analysis.randomness import Randomness
from shannoncode.render.document import Heading, Part, Table, view
from shannoncode.render.text import amount, formatted, symbol_label

_UNDEFINED_CORRELATION = -100000  # ent's mark for "all values are equal"


def _chance(p_value: float) -> str:
    return "under 0.01%" if p_value < 1e-4 else "over 99.99%" if p_value > 1 - 1e-4 else f"{p_value:.2%}"


@view.register
def _randomness(result: Randomness) -> list[Part]:
    values, unit, pi = len(result.counts), f"bits per {result.symbol}", result.monte_carlo_pi
    bits = int(math.log2(values))
    chance = "" if result.p_value is None else f"; larger {_chance(result.p_value)} of the time"
    saving = "too few symbols to tell" if result.undersampled else f"{1 - result.entropy / bits:.1%} of the size"
    rows = [
        ["Size", amount(result.symbols, result.symbol), ""],
        ["Entropy", f"{result.entropy:.6f} {unit}" + " (undersampled)" * result.undersampled, f"{bits}"],
        ["Order-0 saving", saving, "0%"],
        ["Chi-square", formatted(result.chi_square, ".2f", "undefined"), f"about {values - 1}{chance}"],
        ["Mean value", formatted(result.mean, ".4f", "undefined"), f"{(values - 1) / 2}"],
        [
            "Monte Carlo pi",
            "undefined" if pi is None else f"{pi:.9f}, off by {abs(pi / math.pi - 1):.2%}",
            "3.141592654",
        ],
        ["Serial correlation", formatted(result.serial_correlation, ".6f", "undefined"), "0"],
    ]
    return [Heading(result.path), Table(["Statistic", "This input", "Random data"], rows, "<<<")]


def occurrences(result: Randomness) -> Table:
    rows = [
        [
            str(value),
            symbol_label(chr(value)) * (result.symbol == "byte"),
            f"{count:,}",
            f"{count / result.symbols:.6f}",
        ]
        for value, count in enumerate(result.counts)
        if count
    ]
    return Table(["Value", "Character", "Occurrences", "Fraction"], rows, "><>>")


def _field(value: float | None) -> str:
    return "-nan" if value is None else f"{value:f}"  # how C prints 0/0 on x86, and so what ent's users parse


def to_csv(result: Randomness, with_counts: bool) -> str:
    correlation = _UNDEFINED_CORRELATION if result.serial_correlation is None else result.serial_correlation
    figures = (result.entropy, result.chi_square, result.mean, result.monte_carlo_pi, correlation)
    lines = [
        f"0,File-{result.symbol}s,Entropy,Chi-square,Mean,Monte-Carlo-Pi,Serial-Correlation",
        f"1,{result.symbols},{','.join(map(_field, figures))}",
    ]
    if with_counts:
        lines.append("2,Value,Occurrences,Fraction")
        for value, count in enumerate(result.counts):
            lines.append(f"3,{value},{count},{_field(count / result.symbols if result.symbols else None)}")
    return "\n".join(lines)
