"""Counting bytes. A CPU stores about one counter a cycle, so the way to go faster is to store fewer.

Two bytes are counted by one increment in a table of all pairs, which is folded into 256 counts at the end.
That suits text. Data with few distinct bytes waits on the same counter, and random data on the second-level
cache, so both share the work with eight small tables. Where one pair dominates, it is never counted at all.

With AVX-512, positional_popcount.py stores no counter at all, and takes the place of the table of pairs.
"""

from array import array
from typing import Any

from shannoncode.counting.positional_popcount import FEWEST, LONGEST_RUN, Quarter, count_by_popcount
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.lanes import I32x16, U8x32, U16x16, U32x16
from shannoncode.runtime.scalars import I64, U8, U16, U32, count_ones, unrolled
from shannoncode.runtime.spans import Out, Span, fill, prefetch, read, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import has_wide_permutes, largest, load, mask_bits, splat, store, store_selected, total
from shannoncode.runtime.workspace import Workspace

PAIRS = 1 << 16
SINGLES = 272  # from one small table to the next: not 256, or a byte's counters would share a cache set
SEGMENT = 8192  # the bytes for which one way of counting is chosen
ROUND = 64
AHEAD = 768
WORTH_FOLDING = 48 << 10  # the quarter of the table that ASCII uses
WORTH_FOLDING_ALL = 256 << 10
LONGEST_CALL = 1 << 28  # keeps the 32-bit counters from wrapping, and Ctrl-C prompt


class Counters(Struct):
    pairs: Out[U32] = field(U32, PAIRS)
    singles: Out[U32] = field(U32, 8 * SINGLES)


def clear(counters: Counters, size: int) -> None:
    """Before count_into is given up to `size` bytes, any number of times."""
    fill(counters.pairs[: PAIRS if size >= WORTH_FOLDING and not has_wide_permutes() else 0], 0)


def _count_pairs(data: Span[U8], counters: Counters, all_pairs: bool) -> int:
    """Count whole rounds of data, and give the greatest byte."""
    seen = splat(U8x32, 0)
    for at in range(0, len(data), ROUND):
        prefetch(data, at + AHEAD)
        seen = max(seen, load(U8x32, data, at), load(U8x32, data, at + 32))
        for word in unrolled(ROUND // 4):
            four = read(data, at + 4 * word, U32)
            counters.pairs[four & 0xFFFF] += 1
            if all_pairs:
                counters.pairs[four >> 16] += 1
            else:
                counters.singles[(2 * word & 7) * SINGLES + (four >> 16 & 255)] += 1
                counters.singles[(2 * word + 1 & 7) * SINGLES + (four >> 24)] += 1
    return int(largest(seen))


def _count_singles(data: Span[U8], counters: Counters) -> None:
    whole = len(data) & -8
    for at in range(0, whole, 8):
        for table in unrolled(8):
            counters.singles[table * SINGLES + data[at + table]] += 1
    for at in range(whole, len(data)):
        counters.singles[data[at]] += 1


def _count_others(data: Span[U8], counters: Counters, pair: int) -> None:
    """Sift out every pair but the one that dominates."""
    pairs, others, size = view(data, U16), stack(U8, 8224), 0
    for at in range(0, len(pairs), 16):
        prefetch(pairs, at + AHEAD)
        some = load(I32x16, pairs, at)
        size += store_selected(others, size, some, -(some ^ pair))
    _count_singles(others[:size], counters)
    counters.singles[(pair & 255)] += (len(data) - size) >> 1
    counters.singles[(pair >> 8)] += (len(data) - size) >> 1


def _dominant_pair(data: Span[U8], least: int) -> int:
    """A pair that is more than `least` of 128 pairs in the first 512 bytes, or -1."""
    pairs = view(data, U16)
    for candidate in range(3):
        pair, matches = pairs[77 * candidate], 0
        for at in unrolled(8):
            matches += count_ones(mask_bits(load(U16x16, pairs, 32 * at) == pair))
        if matches > least:
            return pair
    return -1


def _count_wide(data: Span[U8], counters: Counters) -> int:
    """By popcount, but for segments that are nearly all one pair, which are quicker sifted. Give the bytes done."""
    done = 0
    while len(data) - done >= FEWEST:
        pair = _dominant_pair(data[done:], 112)
        size = min((len(data) - done) & -ROUND, LONGEST_RUN if pair < 0 else SEGMENT)
        if pair < 0:
            count_by_popcount(data[done : done + size], counters.singles, view(counters.pairs, Quarter))
        else:
            _count_others(data[done : done + size], counters, pair)
        done += size
    return done


def _count_segment(data: Span[U8], counters: Counters, brief: bool) -> int:
    """Choose a way of counting from the first 512 bytes. Give the greatest byte in the table of pairs."""
    alike = 0
    for at in unrolled(8):
        alike += count_ones(mask_bits(load(U8x32, data, 32 * at) == load(U8x32, data, 32 * at + 256)))
    pair = _dominant_pair(data, 64) if alike > 96 else -1
    if pair >= 0:
        _count_others(data, counters, pair)
        return 0
    if brief and largest(max(load(U8x32, data, 0), load(U8x32, data, 256))) > 127:
        _count_singles(data, counters)
        return 0
    return _count_pairs(data, counters, True) if 3 < alike < 48 else _count_pairs(data, counters, False)


def _fold(counters: Counters, greatest: int) -> None:
    """Move each pair's count to both of its bytes."""
    zeros = splat(U32x16, 0)
    for second in range(greatest + 1):
        row = zeros
        for first in range(0, greatest + 1, 16):
            some = load(U32x16, counters.pairs, second << 8 | first)
            store(counters.pairs, second << 8 | first, zeros)
            store(counters.singles, first, load(U32x16, counters.singles, first) + some)
            row += some
        counters.singles[SINGLES + second] += total(row)


@outlined
def count_into(data: Span[U8], counts: Out[Any], counters: Counters) -> None:
    """Add the bytes of data to 256 counts. The table of pairs is left as clear as it was found."""
    fill(counters.singles, 0)
    done = 0
    if has_wide_permutes():
        done = _count_wide(data, counters)
    elif len(data) >= WORTH_FOLDING:
        greatest, done = 0, len(data) & -SEGMENT
        for at in range(0, done, SEGMENT):
            greatest = max(greatest, _count_segment(data[at : at + SEGMENT], counters, len(data) < WORTH_FOLDING_ALL))
        _fold(counters, greatest)
    _count_singles(data[done:], counters)
    for byte in range(0, 256, 16):
        some = splat(U32x16, 0)
        for table in unrolled(8):
            some += load(U32x16, counters.singles, table * SINGLES + byte)
        for lane in unrolled(16):
            counts[byte + lane] += some[lane]


@kernel
def _count(data: Span[U8], counts: Out[I64], counters: Counters) -> None:
    clear(counters, len(data))
    count_into(data, counts, counters)


def add_byte_counts(data: Any, counts: Any) -> None:
    """Add the bytes of a contiguous buffer to 256 64-bit counts."""
    flat = memoryview(data).cast("B") if len(data) else b""
    with Workspace() as work:
        counters = work.take(Counters.nbytes)
        for at in range(0, len(flat), LONGEST_CALL):
            _count(flat[at : at + LONGEST_CALL], counts, counters)


def count_bytes(data: Any) -> "array[int]":
    counts = array("q", bytes(8 * 256))
    add_byte_counts(data, counts)
    return counts
