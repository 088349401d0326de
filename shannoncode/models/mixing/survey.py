"""A look over a block before it is modelled: which plans are worth a trial, and whether any can help at all.

None of this is part of the format. The decoder is told the plan.
"""

from array import array
from collections.abc import Iterable, Sequence

from shannoncode.jit.kernel import kernel
from shannoncode.jit.memory import zeros
from shannoncode.jit.scalars import I16, I32, I64, U8, U16, U32, shift_right, where
from shannoncode.jit.spans import Out, Span, read
from shannoncode.jit.vectors import Lanes, convert, load, splat, total
from shannoncode.models.mixing.contexts import BASES, BINARY, FIELDS, RECORDS, SAMPLES, TEXT

_SHORTEST_ROW, _LONGEST_STRIDE = 64, 8192
_PROBES = 256  # places at which the block is compared with itself, 32 bytes at each
_PROBE, _DISTANCES = Lanes(U8, 32), Lanes(I16, 32)
_PAIRS = 1 << 16
_LANDMARK = 0x5A  # any byte would do: in noise, it picks one place in 256, and the same places in every repeat


@kernel
def _compare(block: Span[U8], unlike: Out[I32], apart: Out[I32]) -> None:
    """For each lag, how many probed bytes differ from those that far before, and by how much, up to 64 each."""
    step = (len(block) - len(unlike) - 32) // _PROBES
    for lag in range(1, len(unlike)):
        differing, distances = splat(_DISTANCES, 0), splat(_DISTANCES, 0)
        for probe in range(_PROBES):
            at = len(unlike) + probe * step
            here, there = load(_PROBE, block, at), load(_PROBE, block, at - lag)
            distance = convert(where(here - there < 128, here - there, there - here), I16)
            differing += where(distance > 0, splat(_DISTANCES, 1), 0)
            distances += where(distance > 64, 64, distance)
        unlike[lag], apart[lag] = total(convert(differing, I32)), total(convert(distances, I32))


def _strided(block: memoryview) -> list[tuple[int, int]]:
    """Records at the lags where the block is most like itself, by either measure, and samples if it may be those."""
    lags = min(len(block) // 64, _LONGEST_STRIDE)
    if lags < 8:
        return []
    unlike, apart = (array("i", bytes(4 * lags)) for _ in range(2))
    _compare(block, unlike, apart)
    strides = {min(range(2, lags), key=scores.__getitem__) for scores in (unlike, apart)}
    plans = [(RECORDS, stride) for stride in strides]
    if min(apart[2], apart[4]) < apart[1] and lags > 2 * _SHORTEST_ROW:
        # In a picture, the sample to the left may be the nearest, but the one above tells more.
        strides.add(min(range(_SHORTEST_ROW, lags, 2), key=apart.__getitem__))
    return sorted(plans + [(SAMPLES, stride) for stride in strides if stride % 2 == 0])


def candidates(block: memoryview, counts: Sequence[int]) -> list[tuple[int, int]]:
    """The kinds and strides that may suit a block with these byte counts."""

    def share(values: Iterable[int]) -> float:
        return sum(counts[value] for value in values) / len(block)

    if share(b"ACGTNacgtn\n") > 0.9:
        return [(BASES, 0)]
    controls = share([*range(9), *range(14, 27)])
    if controls < 0.002 and share(b" \n") > 0.005:
        return [(TEXT, 0), (FIELDS, 0)]
    return [
        (BINARY, 0),
        *([(TEXT, 0)] if share(range(32, 127)) > 0.5 else []),
        *([(FIELDS, 0)] if controls < 0.002 else []),
        *_strided(block),
    ]


def excerpt(block: memoryview, stride: int) -> memoryview:
    """About a 128th of the block, from up to four places, for a trial. Its records and samples stay in step."""
    wanted, unit = min(max(len(block) >> 7, 4096), 1 << 16), 2 * max(stride, 1)
    pieces = min(max(wanted // (3 * unit), 1), 4)
    length = max(wanted // pieces // unit, 3) * unit
    if pieces * length >= len(block):
        return block
    starts = ((len(block) - length) * (2 * index + 1) // (2 * pieces) // unit * unit for index in range(pieces))
    return memoryview(b"".join(block[start : start + length] for start in starts))


@kernel
def _irregularity(block: Span[U8], pairs: Out[U32], seen: Out[I64]) -> float:
    """Roughly the bytes that could be saved by the block's pairs of bytes and by its repeats."""
    places, repeats = len(block) - 8, 0
    for at in range(places):
        pairs[read(block, at, U16)] += 1
        if block[at] == _LANDMARK:
            eight = read(block, at, I64)
            entry = shift_right(eight, 32) % len(seen)
            repeats += int(seen[entry] == eight)
            seen[entry] = eight
    mean, chi_square = places / _PAIRS, 0.0
    for pair in range(_PAIRS):
        chi_square += (pairs[pair] - mean) * (pairs[pair] - mean) / mean
    # Each 2 ln 2 of excess is worth a bit. Pairs that are too even, as a counter's are, also show a pattern.
    return abs(chi_square - _PAIRS) / 11 + 256 * repeats


def is_noise(block: memoryview, counts: Sequence[int]) -> bool:
    """Whether the block shows too little pattern to repay the thousandth or so that trying to learn one costs."""
    if len(block) < _PAIRS or max(counts) > 1.5 * len(block) / 256:
        return False
    by_chance = 150  # over four standard deviations
    return _irregularity(block, zeros(4 * _PAIRS), zeros(len(block) // 8)) < by_chance + len(block) / 1000
