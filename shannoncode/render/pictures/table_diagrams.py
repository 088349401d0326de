"""How two variables' entropies add up, as bars to scale, and a Markov chain's state diagram."""

import cmath
import math
from typing import TYPE_CHECKING

from shannoncode.errors import ArgumentError
from shannoncode.render.exact import notation_for, short
from shannoncode.render.pictures.figures import BLUE, GREEN, GREY, INK, ORANGE, SKY, new_figure
from shannoncode.render.terminal import width_of
from shannoncode.render.text import printable, shortened, symbol_label
from shannoncode.teaching.joint_tables import JointTable
from shannoncode.teaching.markov_chains import MarkovChain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_STATES = 8
_LONGEST_NAME = 10
_SIGN = 0.0125  # about the width of a character, as a part of the longest bar's
_BAR = 0.72
_RADIUS = 0.27  # of a state, where neighbours are 1.6 apart
_PALE_BLUE, _PALE_GREY = "#d6e9f5", "#e2e2e2"


def plot_joint(table: JointTable) -> "Figure":
    x, y = sorted((table.rows, table.columns), key=lambda variable: variable.name == "Y")
    a, b = (shortened(printable(variable.name), _LONGEST_NAME) for variable in (x, y))
    whole, only_x = float(table.joint_entropy) or 1, float(x.conditional_entropy)
    bars = (  # the row, the start, the length, and where a label goes that does not fit: left, below or right
        (0, 0, table.joint_entropy, f"H({a}, {b})", _PALE_GREY, "left"),
        (1, 0, x.entropy, f"H({a})", SKY, "left"),
        (2, only_x, y.entropy, f"H({b})", ORANGE, "right"),
        (3, 0, x.conditional_entropy, f"H({a} | {b})", SKY, "left"),
        (3, only_x, table.mutual_information, f"I({a}; {b})", GREEN, "center"),
        (3, float(x.entropy), y.conditional_entropy, f"H({b} | {a})", ORANGE, "right"),
    )
    with new_figure(10, 4.8) as figure:
        figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.12)
        axes = figure.subplots()
        for row, start, length, name, colour, side in bars:
            axes.barh(row, float(length), _BAR, start, color=colour, edgecolor="white", linewidth=1.5)
            label, middle = f"{name} = {short(length)}", start + float(length) / 2
            if length / whole > _SIGN * width_of(label):
                axes.text(middle, row, label, ha="center", va="center")
            elif row < 3:
                beside = start + float(length) if side == "left" else start
                axes.text(beside, row, f" {label} ", ha=side, va="center")
            else:
                at = {"left": 0, "right": whole}.get(side, min(max(middle, 0.15 * whole), 0.85 * whole))
                below = row + (0.95 if side == "center" else 0.6)
                axes.plot([middle] * 2, [row + _BAR / 2, below - 0.14], color=GREY, linewidth=1, clip_on=False)
                axes.text(at, below, label, ha=side, va="center")
        for edge in only_x, float(x.entropy):
            axes.plot([edge] * 2, [1 - _BAR / 2, 3 + _BAR / 2], ":", color=GREY, linewidth=1, zorder=0)
        axes.set(xlim=(0, whole), ylim=(4.25, -0.5), yticks=[], xlabel="bits")
        axes.spines["left"].set_visible(False)
        axes.set_title(f"How the entropies of {a} and {b} add up")
    return figure


def _arrow(axes: "Axes", tail: complex, head: complex, bend: float) -> None:
    style = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "color": GREY, "lw": 1.5, "mutation_scale": 18}
    axes.annotate("", (head.real, head.imag), (tail.real, tail.imag), arrowprops={**style, "shrinkA": 0, "shrinkB": 0})


def _transition(axes: "Axes", here: complex, there: complex, label: str) -> None:
    """Points are complex numbers, so that multiplying turns them."""
    if here == there:
        outwards = here / abs(here)
        tail, head = (here + _RADIUS * outwards * cmath.rect(1, turn) for turn in (-0.5, 0.5))
        _arrow(axes, tail, head, 2.2)
        at = here + (_RADIUS + 0.42) * outwards
    else:
        along = (there - here) / abs(there - here)
        tail, head = here + _RADIUS * along * cmath.rect(1, -0.3), there - _RADIUS * along * cmath.rect(1, 0.3)
        _arrow(axes, tail, head, 0.15)
        control, part = (tail + head) / 2 - 0.15j * (head - tail), 0.27  # nearer the tail than where arrows cross
        at = (1 - part) ** 2 * tail + 2 * part * (1 - part) * control + part**2 * head
    axes.text(at.real, at.imag, label, ha="center", va="center", bbox={"color": "white", "pad": 1}, size=12, zorder=5)


def plot_chain(chain: MarkovChain) -> "Figure":
    size = len(chain.states)
    if size > MOST_STATES:
        raise ArgumentError(f"cannot draw {size} states in one picture. The limit is {MOST_STATES}.")
    ring = 0.8 / math.sin(math.pi / max(size, 2))
    places = [cmath.rect(ring, math.pi - 2 * math.pi * at / size) for at in range(size)]
    written = notation_for(p for state in chain.states for p in state.transitions)
    across, up = ring + 1, max(abs(place.imag) for place in places) + (0.9 if size > 2 else 0.45)
    with new_figure(max(8, 3.4 * across), 3.4 * up + 1.3) as figure:
        axes = figure.subplots()
        for state, here in zip(chain.states, places, strict=True):
            rim = [here + cmath.rect(_RADIUS, step * math.pi / 30) for step in range(60)]
            axes.fill([z.real for z in rim], [z.imag for z in rim], facecolor=_PALE_BLUE, edgecolor=BLUE, lw=1.5)
            name = shortened(symbol_label(state.symbol), _LONGEST_NAME)
            axes.text(here.real, here.imag, name, ha="center", va="bottom", size=14 if len(name) < 7 else 9, color=INK)
            axes.text(here.real, here.imag - 0.04, f"π = {short(state.stationary)}", ha="center", va="top", size=10)
            for p, there in zip(state.transitions, places, strict=True):
                if p:
                    _transition(axes, here, there, written(p))
        axes.set(xlim=(-across, across), ylim=(-up, up), aspect="equal")
        axes.set_axis_off()
        figure.suptitle(f"Entropy rate: {short(chain.entropy_rate)} bits per symbol", x=0.02, ha="left", size=15)
    return figure
