"""For numbers, with no method named: `array`, unless the level's own method does better.

`array` knows nothing of repeats or long contexts, which are what the others find. They are slow, so quick trials say
first whether they have a chance.
"""

import math

from shannoncode import methods
from shannoncode.counting.recurrence import recurring_words
from shannoncode.counting.systematic_sample import excerpt
from shannoncode.methods.columns.planning import Piece, plan
from shannoncode.methods.protocol import Account, Request
from shannoncode.methods.registry import ARRAY, METHODS, MIB, Method
from shannoncode.runtime.workspace import Workspace
from shannoncode.sources.layouts import Layout
from shannoncode.transforms import long_range

_CLEARLY = 0.98  # of array's size. It decodes so much faster that a tie goes to it
_SHORT = 32 << 10  # up to this size, trials tell little and save little time
_TINY = 2 << 10  # of array's size. A few tables decide such a race, and no excerpt foretells them
_PIECES, _FILTERED = 4, 16 << 10  # bwt filters no less


def _size(method: Method, block: memoryview, out: memoryview) -> int:
    with Workspace() as work:
        account = method.recipe().encode(block, out, Request(work, effort=1))
    return min(account.size, len(block)) if account else len(block)


def _without_repeats(block: memoryview, out: memoryview, work: Workspace) -> memoryview:
    """`lz` at its quickest does not find the distant ones."""
    text, matches = work.take(len(block)), work.take(long_range.room_for_matches(len(block)))
    return text[: long_range.forward(block, text, matches, out)]


def _excerpt(block: memoryview, size: int) -> memoryview:
    return excerpt(block, _PIECES, size // _PIECES & -64, 64)


def _values_recur(block: memoryview, main: Piece, size: int) -> bool:
    """As in a symmetric matrix: too many for a dictionary, and too short and far apart for `lz`.

    To say where a value occurred before takes log2(count) bits, in place of its own.
    """
    if (width := main.number.size) < 4:
        return False
    count, worth = len(block) // width, 0.06 * 8 * size
    saved = 8 * size / count - math.log2(count)
    return saved * count / 2 > worth and saved * recurring_words(block[main.start % width :], width) > worth


def _contexts_may_win(block: memoryview, literals: memoryview, out: memoryview, size: int) -> bool:
    """Judged by `lz`. `bwt` is seldom under two thirds of its size, or half where data is very compressible."""
    lz, ratio = METHODS["lz"], len(block) / size
    if (by_lz := _size(lz, literals, out)) < size:
        return True
    if by_lz > size * (1.45 if ratio < 3 else 2.0 if ratio < 24 else 3.0):
        return False
    by_counts = _size(METHODS["ans"], block, out)
    if ratio < 4 and by_lz > 0.98 * by_counts > 0.97 * size:  # no strings recur, so contexts would predict little
        return False
    if len(block) <= MIB // 2:
        return True
    sample = _excerpt(block, max(len(block) >> 4, MIB // 8))
    # A whole block gives bwt more to learn from than an excerpt does.
    return 0.88 * by_lz * _size(METHODS["bwt"], sample, out) < size * _size(lz, sample, out)


def _filters_may_win(block: memoryview, literals: memoryview, out: memoryview, size: int) -> bool:
    """`bwt`'s filters find patterns in the differences of bytes, which `lz` cannot see. Noise has none."""
    if len(block) < 1.5 * size:
        return False
    if len(literals) < 2 * _FILTERED:
        return True
    sample = _excerpt(literals, max(len(literals) >> 6, _FILTERED))
    learnt = 0.8 if len(block) >= 3 * size else 1  # from the whole block, beyond the excerpt
    return learnt * _size(METHODS["bwt"], sample, out) * len(literals) < size * len(sample)


def _bwt_may_win(block: memoryview, layout: Layout, out: memoryview, size: int) -> bool:
    if len(block) <= _SHORT or size <= _TINY:
        return True
    main = max(plan(block, layout).pieces, key=lambda piece: piece.length * piece.number.size)
    if _values_recur(block, main, size):
        return True
    with Workspace() as work:
        literals = _without_repeats(block, out, work)
        return _contexts_may_win(block, literals, out, size) or _filters_may_win(block, literals, out, size)


def encode(rival: Method, block: memoryview, out: memoryview, request: Request) -> tuple[Method, Account | None]:
    account = methods.array.encode(block, out, request)
    size, spare = account.size if account else len(block), request.work.take(len(out))
    if rival.name == "bwt" and not _bwt_may_win(block, request.layout, spare, size):
        return ARRAY, account
    other = rival.recipe().encode(block, spare, request)
    if other is None or other.size > (size if rival.name == "mix" else _CLEARLY * size):
        return ARRAY, account
    out[: other.size] = spare[: other.size]
    return rival, other
