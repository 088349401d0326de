"""What all plots share: one style, fonts for any script, text that stays text, and files that never vary.

    with new_figure() as figure:
        figure.subplots().plot(xs, ys)
    save(figure, file, ".svg")

matplotlib reads its settings both when a part is made and when it is drawn, so both happen under the style.
"""

import contextlib
import functools
import logging
import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from shannoncode.errors import ArgumentError, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY = "#222222", "#8a8a8a"

# For each format, the fields that would otherwise hold the time or a version.
_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
_CJK_FONTS = (
    *("Noto Sans CJK KR", "Noto Sans CJK JP", "Noto Sans KR", "Source Han Sans KR", "NanumGothic"),
    *("Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic", "WenQuanYi Zen Hei", "Arial Unicode MS"),
)


@functools.cache
def _settings() -> dict[str, Any]:
    installed = {font.name for font in require("matplotlib.font_manager", "plot").fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 13,
        "text.parse_math": False,
        "text.color": INK,
        "figure.constrained_layout.use": True,
        "axes.prop_cycle": require("cycler", "plot").cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.titlelocation": "left",
        "axes.titlesize": 15,
        "axes.titlepad": 10,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "lines.linewidth": 2,
        "legend.frameon": False,
        "savefig.dpi": 160,
        "svg.hashsalt": "shannoncode",  # otherwise the ids in an SVG are random
    }


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    fonts_log = logging.getLogger("matplotlib.font_manager")
    level = fonts_log.level
    fonts_log.setLevel(logging.ERROR)
    try:
        with require("matplotlib.style", "plot").context(["default", _settings()]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        fonts_log.setLevel(level)


@contextlib.contextmanager
def new_figure(width: float = 10, height: float = 5.6) -> Iterator["Figure"]:
    """A figure, sized in inches, to be filled inside the block. Pass users' text through text.printable first."""
    with _styled():
        yield require("matplotlib.figure", "plot").Figure(figsize=(width, height))


def format_of(name: str | os.PathLike[str]) -> str:
    """The format that a suffix or a file name asks for. Call it before long work, so that a slip is caught early."""
    kind = os.fspath(name).rpartition(".")[2].lower()
    if kind not in _METADATA:
        raise ArgumentError(
            f"cannot tell a plot's format from {os.fspath(name)!r}. End its name in .png, .svg or .pdf."
        )
    return kind


def save(figure: "Figure", binary_file: BinaryIO, suffix: str) -> None:
    kind = format_of(suffix)
    with _styled():
        figure.savefig(binary_file, format=kind, metadata=_METADATA[kind])
