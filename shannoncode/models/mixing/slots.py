"""Where the counters are kept: a hash table, made for memory that is slower than a whole decision.

The 15 counters for four levels of the tree share one 32-byte slot with a check of its owner, and the two slots
where a context may live share one cache line. So a byte costs each context one or two fetches, not eight.

The slots in use are copied out and transposed. Row p of that copy is then one vector with every context's counter
for place p: the first decision is at place 1, and the one at p leads to 2p or 2p + 1. Row 0 has the checks.
"""

from shannoncode.jit.scalars import I16, U32, unrolled, where
from shannoncode.jit.spans import Out, Span, prefetch, stack, view
from shannoncode.jit.vectors import (
    Lanes,
    Pattern,
    Vector,
    convert,
    load,
    multiply_high,
    shuffle,
    splat,
    store,
    with_lane,
)
from shannoncode.models.mixing.counters import AGE, CONTEXTS, EXPERTS, HALVES, LANE_NUMBERS, WORDS

SLOT = 16
LINE = 2 * SLOT
PAGE = 64 * LINE  # the table's first page is never used, so it is a source of empty slots
ROWS = SLOT * EXPERTS

_HALF = SLOT // 2
_HALF_SLOT = Lanes(I16, _HALF)
_BOTH_HALVES = Pattern(range(SLOT))
# Each interleaves two vectors within their halves, which is one instruction on any CPU.
_ZIP_LOW, _ZIP_HIGH = (
    Pattern(half + start + lane + other for half in (0, _HALF) for lane in range(4) for other in (0, SLOT))
    for start in (0, 4)
)


def hashed(table: Span[I16], contexts: Vector) -> tuple[Vector, Vector]:
    """Each context's first line and check."""
    checks = contexts * 0x2C1B3C6D
    hashes = checks + load(WORDS, LANE_NUMBERS, 0) * 0x9E3779B1
    hashes = (hashes ^ (hashes >> 15)) * 0x297A2D39
    return (multiply_high(hashes, len(table) // PAGE - 1) + 1) * PAGE + (hashes & (PAGE - LINE)), checks >> 16


def locate(table: Span[I16], hashes: tuple[Vector, Vector], node: int) -> tuple[Vector, Vector]:
    """Each context's line and check for the decisions from this node down. The lines are sent for.

    All of a context's lines are in one page, because finding a page takes as long as fetching a line from it.
    """
    lines = hashes[0] ^ (node * 0x9E3779B1 >> 21 & (PAGE - LINE))
    for lane in unrolled(CONTEXTS):
        prefetch(table, lines[lane])
    return lines, hashes[1] ^ node * 257


def take_out(table: Span[I16], lines: Vector, checks: Vector, rows: Out[I16], homes: Out[U32]) -> None:
    """Copy each context's slot to the rows. A newcomer starts empty, and will replace the younger slot of its line."""
    heads = view(table, U32)  # a slot's check, below its first counter
    first, second = _heads(heads, lines), _heads(heads[_HALF:], lines)
    in_first, in_second = (first & 0xFFFF) == checks, (second & 0xFFFF) == checks
    for_newcomer = where((second & (AGE << 16)) < (first & (AGE << 16)), lines + SLOT, lines)
    sources = where(in_first, lines, where(in_second, lines + SLOT, 0))
    store(homes, 0, where(sources == 0, for_newcomer, sources))
    for half in unrolled(2):
        square = stack(I16, 128)
        for lane in unrolled(_HALF):
            low, high = load(_HALF_SLOT, table, sources[lane] + half * _HALF), splat(_HALF_SLOT, 0)
            if lane + _HALF < CONTEXTS:
                high = load(_HALF_SLOT, table, sources[lane + _HALF] + half * _HALF)
            store(square, lane * SLOT, shuffle(low, high, _BOTH_HALVES))
        _transpose(square, rows[half * _HALF * EXPERTS :])
    store(rows, 0, convert(checks, I16))


def _heads(heads: Span[U32], lines: Vector) -> Vector:
    found = splat(WORDS, 0)
    for lane in unrolled(CONTEXTS):
        found = with_lane(found, lane, heads[lines[lane] >> 1])
    return found


def put_back(table: Out[I16], rows: Span[I16], homes: Span[U32]) -> None:
    """The inverse of take_out. Of two contexts that chose the same slot, the later keeps it."""
    firsts, seconds = stack(I16, 128), stack(I16, 128)
    _transpose(rows, firsts)
    _transpose(rows[_HALF * EXPERTS :], seconds)
    for lane in unrolled(CONTEXTS):
        at = lane % _HALF * SLOT + lane // _HALF * _HALF
        store(table, homes[lane], shuffle(load(_HALF_SLOT, firsts, at), load(_HALF_SLOT, seconds, at), _BOTH_HALVES))


def _transpose(source: Span[I16], target: Out[I16]) -> None:
    """Two squares of 8 by 8, side by side. Three perfect shuffles turn rows into columns."""
    once, twice = stack(I16, 128), stack(I16, 128)
    _riffle(source, once)
    _riffle(once, twice)
    _riffle(twice, target)


def _riffle(source: Span[I16], target: Out[I16]) -> None:
    for row in unrolled(4):
        upper, lower = load(HALVES, source, row * SLOT), load(HALVES, source, (row + 4) * SLOT)
        store(target, 2 * row * SLOT, shuffle(upper, lower, _ZIP_LOW))
        store(target, (2 * row + 1) * SLOT, shuffle(upper, lower, _ZIP_HIGH))
