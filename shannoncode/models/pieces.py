"""An integer under a bell curve: first the piece of [low, high] that holds it, then its place in that piece.

    piece:   0              1     2     ...   runs     runs + 1
             [low, first)   runs of 2**shift integers  [last, high]

Near the mean a piece is one integer, unless the curve is so wide that neighbours are as good as equally
likely. The two outer pieces take all the rest, however far it goes. They begin where the ideal code length
is above the 82 bits that one of them can cost, so no symbol is dearer than it should be.

A piece's share is the rise of the curve across it, plus one quantile so that none is empty. Once the
pieces are laid out, all is done in integers.
"""

from typing import Any, NamedTuple

from shannoncode.jit.scalars import F64, I32, I64, bit_length, rarely, where
from shannoncode.jit.spans import Out, Span
from shannoncode.models.curves import (
    GUESS_BITS,
    GUESS_FRACTION_BITS,
    HEIGHT_BITS,
    LAPLACE,
    LAPLACE_CELLS,
    LAPLACE_GUESSES,
    LAPLACE_MIDDLE,
    NORMAL,
    NORMAL_CELLS,
    NORMAL_GUESSES,
    NORMAL_MIDDLE,
)
from shannoncode.models.shares import PRECISION, WHOLE, find_uniform, put_share, put_uniform

FARTHEST = 1 << 50  # the limit on low and high: doubles hold their halves exactly

_FRACTION_BITS = 62 - HEIGHT_BITS  # of a place on the curve, so that a height between two entries fits a word
_CELL = float(1 << _FRACTION_BITS)
_WIDE_BITS = 10  # a scale is below 2**10 runs, and with longer runs than 1, at least 2**9


class Curve(NamedTuple):
    heights: Span[I64]
    guesses: Span[I32]
    cells: float
    middle: float
    reach: float  # in units of scale: beyond it, less than 2**-86 is left


class Bells(NamedTuple):
    """A mean and a scale for each symbol."""

    curve: Curve
    means: Span[F64]
    scales: Span[F64]
    low: int
    high: int


class Pieces(NamedTuple):
    first: int
    last: int
    shift: int
    runs: int
    origin: int  # the place on the curve at which piece 0 would begin if it were a run
    step: int  # the length of a run there
    end: int  # the place at which the last run ends
    spare: int  # 2**-spare of the quantiles are kept back, to give each piece one
    runs_per_cell: float


def curve_of(laplace: bool) -> Curve:
    if laplace:
        return Curve(LAPLACE, LAPLACE_GUESSES, float(LAPLACE_CELLS), float(LAPLACE_MIDDLE), 60.0)
    return Curve(NORMAL, NORMAL_GUESSES, float(NORMAL_CELLS), float(NORMAL_MIDDLE), 11.0)


def _clamp(value: Any, least: Any, most: Any) -> Any:
    """NaN gives `least`, so even parameters that changed after they were checked lead nowhere out of bounds."""
    return min(max(value, least), most)


def _lay_out(bells: Bells, at: int) -> Pieces:
    curve, low, high = bells.curve, bells.low, bells.high
    mean, scale = bells.means[at], max(bells.scales[at], 1e-300)
    # The anchor's lower edge is the nearest to the mean. Under a very narrow curve only that edge cuts the
    # table, and the others need only fall outside it: hence the cap on cells for each integer.
    anchor = int(_clamp(mean - low, 0.0, float(high - low - 1))) + low + 1
    density = curve.cells / scale
    centre = _clamp((anchor - 0.5 - mean) * density, -curve.middle, curve.middle) + curve.middle
    density = min(density, 2 * curve.middle)
    width = min(scale, 4.0 * FARTHEST)
    reach = int(curve.reach * width + 1.5)
    first, last = max(anchor - reach, low + 1), min(anchor + reach, high)
    shift = bit_length(int(width) >> _WIDE_BITS)
    runs = (last - first + (1 << shift) - 1) >> shift
    step = int(density * _CELL * (1 << shift) if scale == width else 0.0)
    origin = int((centre + (first - anchor) * density) * _CELL) - step
    end = int(min(centre + (last - anchor) * density, 2 * curve.middle) * _CELL)
    runs_per_cell = max(width * (1 / curve.cells), 0.5 / curve.middle)
    if rarely(shift > 0):
        runs_per_cell /= 1 << shift
    return Pieces(first, last, shift, runs, origin, step, end, PRECISION - bit_length(runs + 2), runs_per_cell)


def _start(curve: Curve, pieces: Pieces, piece: int) -> int:
    """The first quantile of a piece's share, for 0 <= piece <= runs + 2."""
    place = _clamp(pieces.origin + piece * pieces.step, 0, pieces.end)
    cell, fraction = place >> _FRACTION_BITS, place & ((1 << _FRACTION_BITS) - 1)
    height = (curve.heights[cell] << _FRACTION_BITS) + (curve.heights[cell + 1] - curve.heights[cell]) * fraction
    start = ((height - (height >> pieces.spare)) >> (62 - PRECISION)) + piece
    return where(piece == 0, 0, where(piece > pieces.runs + 1, WHOLE, start))  # type: ignore[no-any-return]


def _members(bells: Bells, pieces: Pieces, piece: int) -> tuple[int, int]:
    """A piece's least integer, and how many it has."""
    if piece == 0:
        return bells.low, pieces.first - bells.low
    if piece > pieces.runs:
        return pieces.last, bells.high + 1 - pieces.last
    least = pieces.first + ((piece - 1) << pieces.shift)
    return least, min(1 << pieces.shift, pieces.last - least)


def _is_plain(bells: Bells, pieces: Pieces, symbol: int) -> bool:
    """Whether the symbol is a piece by itself, with every piece below it but the first one likewise."""
    least, most = (
        where(pieces.first == bells.low + 1, bells.low, pieces.first),
        pieces.last - (pieces.last < bells.high),
    )
    return (pieces.shift == 0) & (least <= symbol) & (symbol <= most)  # type: ignore[no-any-return]


def put_by_curve(bells: Bells, at: int, symbol: int, shares: Out[I64], count: int) -> int:
    if bells.low == bells.high:
        return count if symbol == bells.low else -1
    pieces = _lay_out(bells, at)
    piece, plain = symbol - pieces.first + 1, _is_plain(bells, pieces, symbol)
    if rarely(not plain):
        if symbol < bells.low or symbol > bells.high:
            return -1
        piece = pieces.runs + 1 if symbol >= pieces.last else max(((symbol - pieces.first) >> pieces.shift) + 1, 0)
    start = _start(bells.curve, pieces, piece)
    count = put_share(shares, count, start, _start(bells.curve, pieces, piece + 1) - start)
    if rarely(not plain):
        least, size = _members(bells, pieces, piece)
        return put_uniform(symbol - least, size, shares, count)
    return count


def _guess(curve: Curve, pieces: Pieces, quantile: int) -> int:
    """The piece that probably holds the quantile. Only one multiplication has to wait for the coder."""
    slope = int(pieces.runs_per_cell * 2.0 ** (32 - GUESS_FRACTION_BITS))
    offset = int(pieces.runs_per_cell * 2.0 ** (32 - _FRACTION_BITS) * pieces.origin)
    guess = (curve.guesses[quantile >> (PRECISION - GUESS_BITS)] * slope - offset) >> 32
    return _clamp(guess, 0, pieces.runs + 1)  # type: ignore[no-any-return]


def _search(curve: Curve, pieces: Pieces, quantile: int, guess: int, too_high: bool) -> tuple[int, int, int]:
    """The piece that holds the quantile, and its share's ends: stride away from the guess, then halve the gap."""
    below, above = (0, guess) if too_high else (guess + 1, pieces.runs + 2)
    stride = 1
    while above - below > 1:
        middle = (below + above) >> 1
        probe = max(above - stride, middle) if too_high else min(below + stride, middle)
        below, above = (probe, above) if _start(curve, pieces, probe) <= quantile else (below, probe)
        stride = min(2 * stride, WHOLE)
    return below, _start(curve, pieces, below), _start(curve, pieces, above)


def find_by_curve(bells: Bells, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    if bells.low == bells.high:
        return reader, bells.low, True
    pieces, quantile = _lay_out(bells, at), peek(reader)
    piece = _guess(bells.curve, pieces, quantile)
    start, end = _start(bells.curve, pieces, piece), _start(bells.curve, pieces, piece + 1)
    if rarely(quantile < start or quantile >= end):
        piece, start, end = _search(bells.curve, pieces, quantile, piece, quantile < start)
    reader, symbol = take(reader, start, end - start), pieces.first + piece - 1
    if rarely(not _is_plain(bells, pieces, symbol)):
        least, size = _members(bells, pieces, piece)
        reader, place, found = find_uniform(size, reader, peek, take)
        return reader, least + place, found
    return reader, symbol, True
