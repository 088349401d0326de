"""A quick test for incompressible data, which a slow method can then store without modelling it.

Pearson's chi-square on pairs of bytes finds what a short context would predict, and a sample of words finds repeats.
"""

from collections.abc import Sequence

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import GOLDEN, U8, U16, U32, shift_right, trailing_zeros
from shannoncode.runtime.spans import Out, Span, fill, read
from shannoncode.runtime.vectors import load, mask_bits
from shannoncode.runtime.workspace import Workspace

_SMALLEST_JUDGED = 1 << 15  # below this the test is too weak to trust, and coding is quick anyway
_PAIRS = 1 << 16
_BY_CHANCE = 1650  # over four standard deviations of chi-square
_PER_BYTE = 11  # an excess of 2 ln 2 in chi-square is worth a bit
_ANCHOR = 0x5A  # any byte would do: in noise, it picks one position in 256, and the same ones in every repeat


@kernel
def _excess_chi_square(block: Span[U8], pairs: Out[U32]) -> float:
    fill(pairs, 0)
    for at in range(len(block) - 1):
        pairs[read(block, at, U16)] += 1
    squares = 0
    for pair in range(_PAIRS):
        squares += pairs[pair] * pairs[pair]
    return squares / (len(block) - 1) * _PAIRS - (len(block) - 1) - _PAIRS


@kernel
def _repeated_bytes(block: Span[U8], seen: Out[U32]) -> int:
    """About how many bytes start a word of four that has occurred before, beyond those that do by chance."""
    fill(seen, 0)
    sampled = repeats = 0
    for start in range(0, len(block) - 35, 32):
        anchors = mask_bits(load(U8x32, block, start) == _ANCHOR)
        if anchors:
            word = read(block, start + trailing_zeros(anchors), U32)
            slot = shift_right(word * GOLDEN, 32) * len(seen) >> 32
            sampled, repeats, seen[slot] = sampled + 1, repeats + int(seen[slot] == word), word
    return 256 * (repeats - (sampled * sampled >> 25))


def is_incompressible(block: memoryview, counts: Sequence[int], overhead: float, work: Workspace) -> bool:
    """Whether the block, with these counts of its bytes, would save less than `overhead` of its size.

    That is the fraction by which the caller's model expands noise in trying to learn it.
    """
    if len(block) < _SMALLEST_JUDGED or max(counts) > 1.5 * len(block) / 256:
        return False
    excess = _excess_chi_square(block, work.take(4 * _PAIRS))
    if excess < -_BY_CHANCE:  # pairs that are too even, as a counter's are, also show a pattern
        return False
    repeated = _repeated_bytes(block, work.take(len(block) // 32 * 4))
    return (excess - _BY_CHANCE) / _PER_BYTE + repeated < overhead * len(block)
