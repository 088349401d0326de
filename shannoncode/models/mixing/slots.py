"""Where the counters are kept: a hash table, made for memory that is slower than a whole decision.

The 15 counters for four levels of the tree share one 32-byte slot with a hash check, as in Mahoney's PAQ8, and
the two slots where a context may live share a cache line. So a byte costs each context one or two fetches, not eight.

The slots in use are copied out and transposed. A row of that copy is then one vector with every context's counter
at one index: the first decision is at index 1, and the one at p leads to 2p or 2p + 1. Index 0 has the checks.
"""

from shannoncode.models.mixing.counters import AGE, CONTEXTS, LANE_NUMBERS, WORDS
from shannoncode.runtime.lanes import Lanes, Pattern
from shannoncode.runtime.scalars import I16, U32, unrolled, where
from shannoncode.runtime.spans import Out, Span, prefetch, read, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, load, multiply_high, shuffle, splat, store, with_lane

SLOT = 16
LINE = 2 * SLOT
PAGE = 64 * LINE  # the table's first page is never used, so it is a source of empty slots
ROWS = SLOT * CONTEXTS

_WHOLE_SLOT = Lanes(I16, SLOT)
# Each interleaves two vectors within their halves, which is one instruction on any CPU.
_ZIP_LOW, _ZIP_HIGH = (
    Pattern(half + start + lane + other for half in (0, 8) for lane in range(4) for other in (0, SLOT))
    for start in (0, 4)
)


class Addresses(Struct):
    """Where each context's next slot is to be looked for."""

    lines: Out[U32] = field(U32, CONTEXTS)
    checks: Out[U32] = field(U32, CONTEXTS)


def row_of(index: int) -> int:
    """Where the counters of an index are in the copy. Each half of the slots is transposed by itself."""
    return index % 8 * SLOT + index // 8 * CONTEXTS


def address(table: Span[I16], addresses: Addresses, contexts: Vector) -> None:
    """For a byte's first decisions."""
    checks = contexts * 0x2C1B3C6D
    hashes = checks + load(WORDS, LANE_NUMBERS, 0) * 0x9E3779B1
    hashes = (hashes ^ (hashes >> 15)) * 0x297A2D39
    store(addresses.lines, 0, (multiply_high(hashes, len(table) // PAGE - 1) + 1) * PAGE + (hashes & (PAGE - LINE)))
    store(addresses.checks, 0, checks >> 16)


def readdress(addresses: Addresses, node: int) -> None:
    """For the decisions from this node down: in the same page, as finding a page takes as long as fetching from it."""
    store(addresses.lines, 0, load(WORDS, addresses.lines, 0) ^ (node * 0x9E3779B1 >> 21 & (PAGE - LINE)))
    store(addresses.checks, 0, load(WORDS, addresses.checks, 0) ^ node * 257)


def prefetch_slots(table: Span[I16], addresses: Addresses) -> None:
    for lane in unrolled(CONTEXTS):
        prefetch(table, addresses.lines[lane])


def load_slots(table: Span[I16], addresses: Addresses, rows: Out[I16]) -> Vector:
    """Copy each context's slot to the rows, and give where each is to be stored.

    A new context starts empty, and will replace the younger slot of its line.
    """
    lines, checks = load(WORDS, addresses.lines, 0), load(WORDS, addresses.checks, 0)
    first, second = _heads(table, addresses.lines), _heads(table[SLOT:], addresses.lines)
    in_first, in_second = (first & 0xFFFF) == checks, (second & 0xFFFF) == checks
    victims = where((second & (AGE << 16)) < (first & (AGE << 16)), lines + SLOT, lines)
    sources, slots = where(in_first, lines, where(in_second, lines + SLOT, 0)), stack(I16, ROWS)
    for lane in unrolled(CONTEXTS):
        store(slots, lane * SLOT, load(_WHOLE_SLOT, table, sources[lane]))
    _transpose(slots, rows)
    store(rows, 0, checks)
    targets: Vector = where(sources == 0, victims, sources)
    return targets


def _heads(table: Span[I16], lines: Span[U32]) -> Vector:
    """Each slot's check, below its first counter."""
    found = splat(WORDS, 0)
    for lane in unrolled(CONTEXTS):
        found = with_lane(found, lane, read(table, lines[lane], U32))
    return found


def store_slots(table: Out[I16], rows: Span[I16], targets: Vector) -> None:
    """The inverse of load_slots. Of two contexts that chose the same slot, the later keeps it."""
    slots = stack(I16, ROWS)
    _transpose(rows, slots)
    for lane in unrolled(CONTEXTS):
        store(table, targets[lane], load(_WHOLE_SLOT, slots, lane * SLOT))


def _transpose(source: Span[I16], target: Out[I16]) -> None:
    """Two squares of 8 by 8, side by side. Three perfect shuffles turn rows into columns."""
    once, twice = stack(I16, ROWS), stack(I16, ROWS)
    _perfect_shuffle(source, once)
    _perfect_shuffle(once, twice)
    _perfect_shuffle(twice, target)


def _perfect_shuffle(source: Span[I16], target: Out[I16]) -> None:
    for row in unrolled(4):
        upper, lower = load(_WHOLE_SLOT, source, row * SLOT), load(_WHOLE_SLOT, source, (row + 4) * SLOT)
        store(target, 2 * row * SLOT, shuffle(upper, lower, _ZIP_LOW))
        store(target, (2 * row + 1) * SLOT, shuffle(upper, lower, _ZIP_HIGH))
