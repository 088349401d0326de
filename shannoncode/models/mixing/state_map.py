"""A StateMap, as in Mahoney's lpaq: for each state of a counter, how often a 1 really followed.

A state such as "seen twice, both 1" means much in one context and little in another, so each context has its own map.
"""

from shannoncode.models.mixing.counters import CONTEXTS, LANE_NUMBERS, STATES, states_of
from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import F32, I16, I32, U16, unrolled, where
from shannoncode.runtime.spans import Out
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, convert, load, lookup, reinterpret, splat, store

_INTEGERS, _ENTRIES = Lanes(I32, CONTEXTS), Lanes(U16, CONTEXTS)
_ONE = 1 << 22
_COUNT_BITS, _COUNT_LIMIT = 9, 500


class StateMap(Struct):
    cells: Out[I32] = field(I32, STATES * CONTEXTS)  # by state, then context: a probability of 22 bits, above a count
    logits: Out[I16] = field(I16, STATES * CONTEXTS)  # each probability, stretched


def _stretch(cells: Vector) -> Vector:
    """log2(p / (1 - p)). A float's bits are its logarithm: exact at powers of 2, and straight between them."""
    ones = cells >> _COUNT_BITS
    return convert((reinterpret(convert(ones, F32), I32) - reinterpret(convert(_ONE - ones, F32), I32)) >> 14, I16)


def reset_map(state_map: StateMap) -> None:
    """A counter is at first believed to mean what its average says."""
    for state in range(STATES):
        cells = splat(_INTEGERS, (2 * (state >> 6 ^ 16) + 1) * (_ONE // 64) << _COUNT_BITS)
        store(state_map.cells, state * CONTEXTS, cells)
        store(state_map.logits, state * CONTEXTS, _stretch(cells))


def entries_for(counters: Vector) -> Vector:
    return states_of(counters) * CONTEXTS + load(_ENTRIES, LANE_NUMBERS, 0)


def update_map(state_map: StateMap, entries: Vector, bit: int) -> None:
    """Move each probability towards the bit, but never all the way, so that 0 < p < 1."""
    cells = lookup(state_map.cells, entries)
    counts, errors = cells & ((1 << _COUNT_BITS) - 1), bit * _ONE - (cells >> _COUNT_BITS)
    steps = convert(convert(errors, F32) / convert(counts + 6, F32), I32) << _COUNT_BITS
    cells += where(counts < _COUNT_LIMIT, steps + 1, steps)
    logits = _stretch(cells)
    for lane in unrolled(CONTEXTS):
        state_map.cells[entries[lane]], state_map.logits[entries[lane]] = cells[lane], logits[lane]
