"""A look over a block before it is modelled: which plans are worth a trial, and whether any can help at all.

None of this is part of the format. The decoder is told the plan.
"""

from collections.abc import Sequence

from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import I16, I32, U8
from shannoncode.jit.spans import Out, Span
from shannoncode.jit.vectors import Lanes, convert, load, splat, total
from shannoncode.models.mixing.contexts import BASES, BINARY, FIELDS, RECORDS, SAMPLES, TEXT

_LONGEST_STRIDE = 8192
_PROBES = 256  # places at which the block is compared with itself, 32 bytes at each
_PROBE, _DISTANCES = Lanes(U8, 32), Lanes(I16, 32)
_PIECES = 4


@kernel
def _compare(block: Span[U8], unlike: Out[I32], apart: Out[I32]) -> None:
    """For each lag, how many probed bytes differ from those that far before, and by how much, up to 64 each."""
    step = (len(block) - len(unlike) - 32) // _PROBES
    for lag in range(1, len(unlike)):
        differing, distances = splat(_DISTANCES, 0), splat(_DISTANCES, 0)
        for probe in range(_PROBES):
            at = len(unlike) + probe * step
            here, there = load(_PROBE, block, at), load(_PROBE, block, at - lag)
            distance = convert(min(here - there, there - here, 64), I16)
            differing += min(distance, 1)
            distances += distance
        unlike[lag], apart[lag] = total(convert(differing, I32)), total(convert(distances, I32))


def _strides(block: memoryview) -> list[int]:
    """The lags at which the block is most like itself, by either measure."""
    lags = min(len(block) // 16, _LONGEST_STRIDE)
    if lags < 8:
        return []
    unlike, apart = (memoryview(bytearray(4 * lags)).cast("i") for _ in range(2))
    _compare(block, unlike, apart)
    return sorted({min(range(2, lags), key=scores.__getitem__) for scores in (unlike, apart)})


def candidates(block: memoryview, counts: Sequence[int]) -> list[tuple[int, int]]:
    """The kinds and strides that may suit a block with these byte counts."""
    if sum(counts[base] for base in b"ACGTNacgtn\n") > 0.9 * len(block):
        return [(BASES, 0)]
    if sum(counts[:9]) + sum(counts[14:27]) < 0.002 * len(block):
        return [(TEXT, 0), (FIELDS, 0)]
    strides = _strides(block)
    return [
        (BINARY, 0),
        (TEXT, 0),
        *((RECORDS, stride) for stride in strides),
        *((SAMPLES, stride) for stride in strides if stride % 2 == 0),
    ]


def excerpt(block: memoryview, stride: int) -> memoryview:
    """Some pieces from all over the block, for a trial. They keep its records and samples in step."""
    unit = 2 * max(stride, 1)
    piece = max(min(max(len(block) >> 8, 2048), 16384) // unit, 2) * unit
    if _PIECES * piece >= len(block):
        return block
    starts = ((len(block) - piece) * (2 * index + 1) // (2 * _PIECES) // unit * unit for index in range(_PIECES))
    return memoryview(b"".join(block[start : start + piece] for start in starts))
