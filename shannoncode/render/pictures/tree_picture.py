"""A code's tree as a picture. It is laid out once, in points, and painted as SVG or, through matplotlib, as PNG or PDF.

The root is on the left and each leaf has a row, so a label can be as long as it likes.
"""

import html
import statistics
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from shannoncode.render.pictures.figures import BLUE, GREY, INK, RED, new_figure
from shannoncode.render.terminal import width_of
from shannoncode.render.trees import Tree

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROW, _MARGIN, _GAP = 40, 16, 28
_LARGE, _SMALL = 17, 14
_PALE_BLUE, _PALE_GREY, _WHITE = "#e3f0f8", "#cccccc", "#ffffff"
_FONTS = "'DejaVu Sans', 'Noto Sans CJK KR', 'Malgun Gothic', 'Apple SD Gothic Neo', Verdana, sans-serif"
_MOST_PIXELS = 8000  # along a side of a PNG


class _Line(NamedTuple):
    points: list[tuple[float, float]]
    dotted: bool = False


class _Box(NamedTuple):
    left: float
    middle: float
    width: float
    height: float
    fill: str
    edge: str


class _Text(NamedTuple):
    x: float
    middle: float
    text: str
    size: int
    colour: str
    centred: bool = True

    @property
    def baseline(self) -> float:
        return self.middle + 0.35 * self.size


@dataclass
class Picture:
    width: float = 0
    height: float = 0
    lines: list[_Line] = field(default_factory=list, repr=False)
    boxes: list[_Box] = field(default_factory=list, repr=False)
    texts: list[_Text] = field(default_factory=list, repr=False)

    def _repr_svg_(self) -> str:
        return to_svg(self)


def _extent(text: str, size: int) -> float:
    """The font is the viewer's, so this is a generous guess at the width."""
    return size * sum(
        1.0 if sign in "MWmw@%" or width_of(sign) > 1 else 0.76 if sign.isupper() else 0.64 for sign in text
    )


def draw(tree: Tree) -> Picture:
    """A picture, which Jupyter shows."""
    picture, leaves = Picture(), tree.leaves()
    rows = {leaf.digits: _MARGIN + _ROW * (place + 1.25) for place, leaf in enumerate(leaves)}
    pill = max(_extent(node.weight, _SMALL) + 16 if node.weight else 9 for node in tree.walk() if node.branches)
    level, ends = pill + 56, {}

    def place(node: Tree) -> tuple[float, float]:
        """Draw a node and all beyond it. Give the point at which its own branch meets it."""
        left = _MARGIN + level * len(node.digits)
        if node.label is not None:
            y, width = rows[node.digits], max(32, _extent(node.label, _LARGE) + 18)
            picture.boxes.append(_Box(left, y, width, 30, _PALE_BLUE, BLUE))
            picture.texts.append(_Text(left + width / 2, y, node.label, _LARGE, INK))
            ends[node.digits] = left + width
            return left, y
        meetings = [place(branch) for branch in node.branches]
        y, fork = statistics.median(y for _, y in meetings), left + pill + 14
        for branch, (x, branch_y) in zip(node.branches, meetings, strict=True):
            picture.lines.append(_Line([(left + pill, y), (fork, y), (fork, branch_y), (x, branch_y)]))
            picture.texts.append(_Text((fork + x) / 2, branch_y - 11, branch.digits[-1], _SMALL, RED))
        picture.boxes.append(
            _Box(left, y, pill, 24, _WHITE, GREY) if node.weight else _Box(left, y, pill, pill, GREY, GREY)
        )
        picture.texts.append(_Text(left + pill / 2, y, node.weight, _SMALL, INK))
        return left, y

    place(tree)
    x = max(ends.values()) + _GAP
    picture.lines += [_Line([(ends[digits] + 6, y), (x - 8, y)], dotted=True) for digits, y in rows.items()]
    for title, cells, colour in ("codeword", list(rows), RED), ("probability", [leaf.weight for leaf in leaves], INK):
        if any(cells):
            picture.texts.append(_Text(x, _MARGIN + _ROW / 4, title, _SMALL, GREY, centred=False))
            picture.texts += [
                _Text(x, y, cell, _LARGE, colour, False) for y, cell in zip(rows.values(), cells, strict=True)
            ]
            x += max(_extent(title, _SMALL), *(_extent(cell, _LARGE) for cell in cells)) + _GAP
    picture.width, picture.height = round(x - _GAP + _MARGIN), max(rows.values()) + _ROW / 2 + _MARGIN / 2
    return picture


def to_svg(picture: Picture) -> str:
    size = f'width="{picture.width:g}" height="{picture.height:g}"'
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {picture.width:g} {picture.height:g}" '
        f'font-family="{_FONTS}" stroke-width="1.5">',
        f'<rect {size} fill="{_WHITE}"/>',
    ]
    for points, dotted in picture.lines:
        stroke = f'stroke="{_PALE_GREY}" stroke-dasharray="1.5 4"' if dotted else f'stroke="{GREY}"'
        elements.append(f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" fill="none" {stroke}/>')
    elements += [
        f'<rect x="{left:.1f}" y="{middle - height / 2:.1f}" width="{width:.1f}" height="{height:.1f}" rx="6" '
        f'fill="{fill}" stroke="{edge}"/>'
        for left, middle, width, height, fill, edge in picture.boxes
    ]
    elements += [
        f'<text x="{text.x:.1f}" y="{text.baseline:.1f}" font-size="{text.size}" fill="{text.colour}" '
        f'text-anchor="{"middle" if text.centred else "start"}">{html.escape(text.text)}</text>'
        for text in picture.texts
        if text.text
    ]
    return "\n".join([*elements, "</svg>"])


def to_figure(picture: Picture) -> "Figure":
    # A picture that would be too many pixels across is shrunk, which costs a PDF nothing.
    scale = min(1, _MOST_PIXELS / 160 * 72 / max(picture.width, picture.height))
    with new_figure(picture.width * scale / 72, picture.height * scale / 72) as figure:
        from matplotlib.patches import FancyBboxPatch

        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
        axes.set_axis_off()
        for points, dotted in picture.lines:
            xs, ys = zip(*points, strict=True)
            axes.plot(xs, ys, ":" if dotted else "-", color=_PALE_GREY if dotted else GREY, lw=1.5 * scale, zorder=0)
        for left, middle, width, height, fill, edge in picture.boxes:
            shape = f"round,pad=0,rounding_size={min(6, height / 2)}"
            axes.add_patch(
                FancyBboxPatch((left, middle - height / 2), width, height, shape, fc=fill, ec=edge, lw=1.5 * scale)
            )
        for text in picture.texts:
            side = "center" if text.centred else "left"
            axes.text(text.x, text.baseline, text.text, size=text.size * scale, color=text.colour, ha=side)
    return figure
