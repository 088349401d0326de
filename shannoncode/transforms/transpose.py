"""Transposing a table of binary records, with a delta filter down each column (as in Blosc's shuffle and bytedelta).

Symbol tables, relocations and database pages are sorted or nearly so. What predicts a byte there is the same byte
of the record before, which the BWT cannot see until the two are side by side.
"""

from shannoncode.counting.code_length import estimated_bits, sum_of
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x64
from shannoncode.runtime.scalars import GOLDEN, I64, U8, U32, count_ones, shift_right, unrolled
from shannoncode.runtime.spans import Out, Span, copy, fill, read, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import load, mask_bits

WIDEST = 64
_SUCCESSOR_BITS = 14

_SAMPLE = 256
_MOST_OF_PLAIN = 0.72  # the estimate for plain bytes misses their far matches: at 0.9, a hash table grew by 15%
_MOST_BITS = 4  # a byte. Noisier columns, such as an X-ray's, do better as they are
_MOST_SKIPPED = 15
_TILE = 256  # records transposed at a time, so that they stay in the cache


class Detector(Struct):
    """All zeros at first. While chunks agree in their width and verdict, fewer and fewer are judged."""

    width: int = field(I64)
    pays: int = field(I64)
    agreeing: int = field(I64)
    skipped: int = field(I64)
    successors: Out[U8] = field(U8, 1 << _SUCCESSOR_BITS)


@kernel
def forward(records: Span[U8], width: int, columns: Out[U8]) -> None:
    """Bytes past the last whole record stay as they are."""
    count = len(records) // width
    for first in range(0, count, _TILE):
        for column in range(width):
            before = records[(first - 1) * width + column] if first else 0
            for row in range(first, min(first + _TILE, count)):
                byte = records[row * width + column]
                columns[column * count + row], before = byte - before, byte
    copy(columns[count * width :], records[count * width :])


@kernel
def inverse(columns: Span[U8], width: int, records: Out[U8]) -> None:
    count = len(columns) // width
    for first in range(0, count, _TILE):
        for column in range(width):
            byte = records[(first - 1) * width + column] if first else 0
            for row in range(first, min(first + _TILE, count)):
                byte += columns[column * count + row]
                records[row * width + column] = byte
    copy(records[count * width :], columns[count * width :])


def _changes(chunk: Span[U8], width: int) -> int:
    """In a sample, the bytes that differ from the one `width` before."""
    changes, middle = 0, len(chunk) >> 1
    for part in unrolled(4):
        at = middle + 64 * part
        changes += count_ones(mask_bits(load(U8x64, chunk, at) != load(U8x64, chunk, at - width)))
    return changes


def _bits_for(misses: Span[U32]) -> int:
    """misses counts the bytes that a prediction got wrong. Each costs its value, and two bits for its place."""
    return estimated_bits(misses, misses) + 2 * sum_of(misses) + 256


def _pays(chunk: Span[U8], width: int, successors: Out[U8]) -> bool:
    """Is "the same difference as last time" a clearly better prediction than "what followed these 3 bytes"?"""
    plain, transposed = stack(U32, 256), stack(U32, 256)
    fill(plain, 0)
    fill(transposed, 0)
    for at in range(2 * WIDEST, len(chunk)):
        byte, above = chunk[at], chunk[at - width]
        slot = shift_right((read(chunk, at - 4, U32) >> 8) * GOLDEN, 64 - _SUCCESSOR_BITS)
        plain[byte] += int(successors[slot] != byte)
        successors[slot] = byte
        transposed[(byte - above) & 255] += int((byte - 2 * above + chunk[at - 2 * width]) & 255 != 0)
    return _bits_for(transposed) < min(_MOST_OF_PLAIN * _bits_for(plain), _MOST_BITS * len(chunk))


def likely_width(chunk: Span[U8], detector: Detector) -> int:
    """The width of the records in a chunk of 1 KiB or more, or 0."""
    small = 0
    for part in unrolled(4):
        small += count_ones(mask_bits(load(U8x64, chunk, (len(chunk) >> 1) + 64 * part) < 8))
    if small < _SAMPLE // 32:  # text
        return 0
    best, fewest = 0, min(_changes(chunk, 1) * 7 >> 3, _SAMPLE * 3 // 4)
    for width in range(2, WIDEST + 1):
        changes = _changes(chunk, width)
        if changes < fewest:  # a wider record must do clearly better, or any multiple might win
            best, fewest = width, changes - (changes >> 3) - 2
    if not best:
        return 0
    if detector.width and _changes(chunk, detector.width) <= fewest + (fewest >> 2) + 8:
        best = detector.width
    detector.skipped += 1
    if best != detector.width or detector.skipped > detector.agreeing:
        pays = _pays(chunk, best, detector.successors)
        agrees = best == detector.width and pays == detector.pays
        detector.agreeing = min(2 * detector.agreeing + 1, _MOST_SKIPPED) if agrees else 0
        detector.width, detector.pays, detector.skipped = best, pays, 0
    return best * detector.pays
