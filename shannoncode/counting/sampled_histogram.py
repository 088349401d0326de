"""Byte counts that are good enough for a 12-bit table, in a third of the time that exact ones take.

A quarter of the data is counted. A byte that is rare there, or absent, is then counted in all of it, which
vectors do quickly. So a count is zero only for a byte that does not occur.
"""

from shannoncode.counting.histogram import Counters, count_into
from shannoncode.runtime.lanes import U8x16, U8x64
from shannoncode.runtime.scalars import U8, U16, U32, shift_right, trailing_zeros
from shannoncode.runtime.spans import Out, Span, Table, fill, prefetch, stack
from shannoncode.runtime.vectors import load, mask_bits, pick_bytes, reinterpret, store

BITS = Table(U8, lambda: [1 << (row & 7) for row in range(16)])

LINE = 64
SNIPPET = 16  # longer ones catch or miss whole bursts of a byte
SPACING = LINE // SNIPPET  # one snippet of each line is in the sample
WORTH_SAMPLING = 1 << 19
RARE = 4
_GOLDEN = 0x4F1BBCDCBFA53E0B  # 2**63 / φ: its square multiples fall into step with no length of record


def _count_rare(data: Span[U8], counts: Out[U32]) -> None:
    """Scale the common counts up, and count the rare bytes again in all of data."""
    rare = stack(U8, 32)  # a bit for each byte, by its top bit and low four, then by the other three
    fill(rare, 0)
    for byte in range(256):
        rare[byte >> 7 << 4 | byte & 15] |= int(counts[byte] < RARE) << (byte >> 4 & 7)
        counts[byte] = SPACING * counts[byte] if counts[byte] >= RARE else 0
    low, high, whole = load(U8x16, rare, 0), load(U8x16, rare, 16), len(data) & -LINE
    for at in range(0, whole, LINE):
        some = load(U8x64, data, at)
        bits = pick_bytes(load(U8x16, BITS, 0), reinterpret(reinterpret(some, U16) >> 4, U8) & 15)
        found = mask_bits((pick_bytes(low, some) | pick_bytes(high, some ^ 128)) & bits == bits)
        while found:
            counts[data[at + trailing_zeros(found)]] += 1
            found &= found - 1
    for at in range(whole, len(data)):
        counts[data[at]] += 1


def _drawn(line: int) -> int:
    """Where in the data a line's snippet starts."""
    return line * LINE + (shift_right(line * line * _GOLDEN, 61) & (SPACING - 1)) * SNIPPET


def estimate_into(data: Span[U8], counts: Out[U32], counters: Counters, sample: Out[U8]) -> None:
    """Set 256 counts that are zero. sample is room for a quarter of data."""
    lines = len(data) // LINE
    for line in range(lines):
        prefetch(data, (line + 32) * LINE)
        store(sample, line * SNIPPET, load(U8x16, data, _drawn(line)))
    count_into(sample[: lines * SNIPPET], counts, counters)
    commonest = 0
    for byte in range(256):
        commonest = max(commonest, counts[byte])
    if 4 * commonest > 3 * lines * SNIPPET:  # the payload will be small, so errors tell, and counting is quick
        fill(counts, 0)
        count_into(data, counts, counters)
    else:
        _count_rare(data, counts)
