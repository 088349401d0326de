"""An arithmetic code as a picture: each row is the CDF interval that the row above kept, magnified."""

from collections.abc import Hashable
from fractions import Fraction
from typing import TYPE_CHECKING

from shannoncode.errors import ArgumentError
from shannoncode.render.exact import decimals, exact_decimal
from shannoncode.render.pictures.figures import BLUE, GREY, INK, RED, new_figure
from shannoncode.render.terminal import width_of
from shannoncode.render.text import amount, message_label, shortened, symbol_label
from shannoncode.teaching.arithmetic_trace import ArithmeticTrace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 24
_DEEPEST_ZOOM = 100  # bits, which take 33 decimals at each end of a bar
_BAR = 0.5  # of a row's height
_PALE_BLUE, _PALE_GREY = "#d6e9f5", "#efefef"
_SIGN = 0.017  # about the width of a character, as a part of a bar's
_THINNEST = 0.003  # a narrower interval would be all border
_LONGEST_FRACTION = 9  # characters


def _ends(axes: "Axes", row: int, low: Fraction, high: Fraction) -> None:
    labels = [str(low), str(high)]
    if max(map(len, labels)) > _LONGEST_FRACTION:
        rounded = [decimals(end, high - low) for end in (low, high)]
        labels = [
            text if Fraction(text) == end else f"≈ {text}" for text, end in zip(rounded, (low, high), strict=True)
        ]
    for label, x, side in zip(labels, (0, 1), ("right", "left"), strict=True):
        axes.annotate(label, (x, row), (16 * x - 8, 0), textcoords="offset points", ha=side, va="center")


def _cdf_intervals(axes: "Axes", trace: ArithmeticTrace, row: int, kept: Hashable) -> None:
    axes.barh(row, 1, _BAR, 0, color=_PALE_GREY)
    for symbol, (start, end) in trace.shares.items():
        if end - start < _THINNEST and symbol != kept:
            continue
        left, width, label, chosen = float(start), float(end - start), shortened(symbol_label(symbol)), symbol == kept
        colour, edge = (BLUE, BLUE) if chosen else (_PALE_GREY, "white")
        axes.barh(row, width, _BAR, left, color=colour, edgecolor=edge, linewidth=1.2, zorder=2 + chosen)
        if width > _SIGN * width_of(label):
            axes.text(
                left + width / 2, row, label, ha="center", va="center", color="white" if chosen else INK, zorder=4
            )
        elif chosen:  # too narrow for its name, which goes above it
            axes.text(left + width / 2, row - _BAR / 2, label, ha="center", va="bottom", color=BLUE, zorder=4)
    start, end = trace.shares[kept]
    above, below = row + _BAR / 2, row + 1 - _BAR / 2
    axes.fill([float(start), float(end), 1, 0], [above, above, below, below], color=_PALE_BLUE, linewidth=0, zorder=1)


def plot_intervals(trace: ArithmeticTrace) -> "Figure":
    rows = len(trace.steps)
    if rows > MOST_ROWS:
        raise ArgumentError(f"cannot draw {rows} steps in one picture. The limit is {MOST_ROWS}: shorten the message.")
    if trace.information > _DEEPEST_ZOOM:
        raise ArgumentError(
            f"cannot label an interval as narrow as {trace.information:.0f} bits make it. "
            f"The limit is {_DEEPEST_ZOOM} bits: shorten the message."
        )
    with new_figure(10 + trace.information / 20, 1.8 + 0.72 * rows) as figure:
        figure.set_layout_engine("constrained", w_pad=0.12, h_pad=0.12)
        axes = figure.subplots()
        low, high = Fraction(0), Fraction(1)
        for row, step in enumerate(trace.steps):
            _ends(axes, row, low, high)
            _cdf_intervals(axes, trace, row, step.symbol)
            low, high = step.low, step.high
        _ends(axes, rows, low, high)
        axes.barh(rows, 1, _BAR, 0, color=BLUE)
        left = float((trace.value - low) / (high - low))
        extent = Fraction(0 if trace.from_tag else 1, 1 << len(trace.bits))
        width = max(float(min(extent, high - trace.value) / (high - low)), _THINNEST)
        axes.barh(rows, width, _BAR, left, color=RED, edgecolor=RED)
        middle = min(max(left + width / 2, 0.25), 0.75)
        start = f"numbers that start 0.{shortened(trace.bits)} in binary"
        start = f"the tag {shortened(exact_decimal(trace.value))}" if trace.from_tag else start
        axes.text(middle, rows + _BAR * 0.7, start, ha="center", va="top", color=RED)
        axes.set(xlim=(0, 1), ylim=(rows + 0.75, -0.95))
        axes.set_axis_off()
        axes.set_title(f"Arithmetic coding of {shortened(message_label(trace.message))}", pad=2)
        summary = f"{trace.information:.2f} bits of information, coded in {amount(len(trace.bits), 'bit')}"
        axes.text(0, -0.9, summary, color=GREY, va="top")
    return figure
