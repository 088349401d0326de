"""Unwrapping lines of one width, as FASTA and Base64 have them: their breaks cut every context and every match.

A full line loses its ending, a shorter one stays as it is, and any other gets a line feed in front as an escape.
"""

import re

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import U8, trailing_zeros
from shannoncode.runtime.spans import Out, Span, copy
from shannoncode.runtime.vectors import load, mask_bits

_LF, _CR = 10, 13
_TWO_LINES = re.compile(rb"\n([\w+/*-]{48,255})(\r?)\n([\w+/*-]+)\2\n")  # with no columns that the breaks would align


def likely_lines(block: memoryview) -> tuple[int, bool] | None:
    """The width of most of the block's lines, and whether they end with CR LF."""
    places = range(0, len(block), max(len(block) >> 4, 4096))
    found = (_TWO_LINES.search(block, at, at + 800) for at in places)
    shapes = [(len(two[1]), bool(two[2])) for two in found if two and len(two[1]) == len(two[3])]
    return next((shape for shape in shapes if 2 * shapes.count(shape) > len(places)), None)


def _line_feed(text: Span[U8], at: int) -> int:
    """The first from `at` on, or len(text)."""
    while at + 32 <= len(text):
        found = mask_bits(load(U8x32, text, at) == _LF)
        if found:
            return at + trailing_zeros(found)
        at += 32
    while at < len(text) and text[at] != _LF:
        at += 1
    return at


@kernel
def forward(block: Span[U8], width: int, crlf: bool, text: Out[U8]) -> int:
    """Give the size of the text, or -1 if it does not fit."""
    at = size = 0
    while at < len(block):
        end = _line_feed(block, at)
        line, ended = block[at : end + 1], end < len(block)
        if ended and end - at == width + crlf and (not crlf or block[end - 1] == _CR):
            line = line[:width]
        elif not (ended and 0 < end - at < width):
            if size < len(text):
                text[size] = _LF
            size += 1
        copy(text[size:], line)
        at, size = end + 1, size + len(line)
    return size if size <= len(text) else -1


@kernel
def inverse(text: Span[U8], width: int, crlf: bool, out: Out[U8]) -> int:
    """Give -1 unless the lines fill out exactly."""
    at = used = 0
    while used < len(text):
        escaped = text[used] == _LF
        line = text[used + 1 :] if escaped else text[used : used + width]
        end = _line_feed(line, 0)
        line = line[: end + 1]
        copy(out[at:], line)
        at, used = at + len(line), used + escaped + len(line)
        if not escaped and end == len(line):
            at += 1 + crlf
            if len(line) < max(width, 1) or at > len(out):
                return -1
            out[at - 1 - crlf] = _CR
            out[at - 1] = _LF
    return 0 if at == len(out) else -1
