"""Type detection: which segments are alike, which configurations may suit them, and which of those wins a trial.

None of this is part of the format. The decoder is told the configurations.
"""

import operator
from array import array
from collections.abc import Callable, Iterable, Sequence

from shannoncode.counting.histogram import count_bytes
from shannoncode.counting.systematic_sample import excerpt
from shannoncode.models.mixing.contexts import BINARY, DNA, FIELDS, MARKUP, PROSE, RECORDS, SAMPLES
from shannoncode.models.mixing.model import SEGMENT, Configuration, segments_in
from shannoncode.models.mixing.repeat_test import may_start_early
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import I16, I32, U8, where
from shannoncode.runtime.spans import Out, Span
from shannoncode.runtime.vectors import convert, load, splat, total

_SHORTEST_ROW, _LONGEST_STRIDE = 64, 8192
_PROBES = 256  # places at which the block is compared with itself, 32 bytes at each
_PROBE, _DISTANCES = Lanes(U8, 32), Lanes(I16, 32)
_SHORTEST_RUN = 8  # segments: on fewer, the trials would take too great a part of the time
_UNLIKE = 0.8  # the sum of the differences in the bytes' probabilities, out of 2
_CONTROLS = [*range(1, 9), *range(14, 27)]
_SHORTEST_TRIAL, _LONGEST_TRIAL = 1 << 12, 1 << 17
_CLOSE = 1.06  # a runner-up within this ratio of the best gets the longer trial
_HEAD_START = 20  # bytes off a trial of prose, whose contexts are long and slow to pay

Trial = Callable[[memoryview, Configuration], int]  # the coded size of an excerpt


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


def _strided(block: memoryview) -> list[Configuration]:
    """Records at the lags where the block is most like itself, by either measure, and samples if it may be those."""
    lags = min(len(block) // 64, _LONGEST_STRIDE)
    if lags < 8:
        return []
    unlike, apart = (array("i", bytes(4 * lags)) for _ in range(2))
    _compare(block, unlike, apart)
    strides = {min(range(2, lags), key=scores.__getitem__) for scores in (unlike, apart)}
    records = [Configuration(RECORDS, stride) for stride in strides]
    if min(apart[2], apart[4]) < apart[1] and lags > 2 * _SHORTEST_ROW:
        # In a picture, the sample to the left may be the nearest, but the one above tells more.
        strides.add(min(range(_SHORTEST_ROW, lags, 2), key=apart.__getitem__))
    return sorted(records + [Configuration(SAMPLES, stride) for stride in strides if stride % 2 == 0])


def _fraction(counts: Sequence[int], values: Iterable[int]) -> float:
    return sum(counts[value] for value in values) / sum(counts)


def _family(counts: Sequence[int]) -> int:
    """DNA, PROSE for any text, or BINARY. An archive of texts pads them with zeros."""
    if _fraction(counts, b"ACGTNacgtn\n") > 0.9:
        return DNA
    return PROSE if _fraction(counts, _CONTROLS) < 0.002 and _fraction(counts, b" \n") > 0.005 else BINARY


def _are_unlike(first: Sequence[int], second: Sequence[int]) -> bool:
    size, other_size = sum(first), sum(second)
    return sum(abs(a / size - b / other_size) for a, b in zip(first, second, strict=True)) > _UNLIKE


def _groups(block: memoryview) -> list[list[int]]:
    """The segments that are to share a configuration: all text, each long run of like binary ones, and the rest."""
    families: dict[int, list[int]] = {DNA: [], PROSE: [], BINARY: []}
    runs: list[list[int]] = []
    run_counts: list[int] = []
    for segment, start in enumerate(range(0, len(block), SEGMENT)):
        counts = count_bytes(block[start : start + SEGMENT])
        if (family := _family(counts)) != BINARY:
            families[family].append(segment)
            continue
        if not runs or _are_unlike(counts, run_counts):
            runs.append([])
            run_counts = [0] * 256
        runs[-1].append(segment)
        run_counts = [*map(operator.add, run_counts, counts)]
    families[BINARY] = [segment for run in runs if len(run) < _SHORTEST_RUN for segment in run]
    return [group for group in families.values() if group] + [run for run in runs if len(run) >= _SHORTEST_RUN]


def _candidates(content: memoryview) -> list[Configuration]:
    """The configurations that may suit a group of segments."""
    counts = count_bytes(content)
    family = _family(counts)
    if family == DNA:
        return [Configuration(DNA)]
    if family == PROSE and counts[0] < len(content) / 3:
        return [Configuration(PROSE), Configuration(MARKUP), Configuration(FIELDS)]
    return [
        Configuration(BINARY),
        *([Configuration(MARKUP)] if _fraction(counts, range(32, 127)) > 0.5 else []),
        *([Configuration(FIELDS)] if _fraction(counts, [0, *_CONTROLS]) < 0.002 else []),
        *_strided(content),
    ]


def _excerpt(block: memoryview, stride: int, wanted: int) -> memoryview:
    """About so many bytes, from up to four places, for a trial. Its records and samples stay in step."""
    unit = 2 * max(stride, 1)
    pieces = min(max(wanted // (3 * unit), 1), 4)
    return excerpt(block, pieces, max(wanted // pieces // unit, 3) * unit, unit)


def _best(content: memoryview, trial: Trial) -> Configuration:
    """A short trial of every candidate, and a longer one between the best two if they are close."""
    candidates, tried = _candidates(content), 0
    for shift in (8, 6):
        wanted = min(max(len(content) >> shift, _SHORTEST_TRIAL), _LONGEST_TRIAL)
        if len(candidates) > 1 and wanted > 2 * tried:
            sample, tried = _excerpt(content, max(each.stride for each in candidates), wanted), wanted
            discount = _HEAD_START if len(sample) < len(content) else 0
            sizes = sorted((trial(sample, each) - discount * (each.data_type == PROSE), each) for each in candidates)
            candidates = [each for size, each in sizes[:2] if size <= _CLOSE * abs(sizes[0][0])]
    return candidates[0]


def choose_configurations(block: memoryview, trial: Trial) -> list[Configuration]:
    """One for each segment."""
    chosen: dict[int, Configuration] = {}
    for group in _groups(block):
        segments = (block[segment * SEGMENT :][:SEGMENT] for segment in group)
        content = block if len(group) == segments_in(len(block)) else memoryview(b"".join(segments))
        chosen |= dict.fromkeys(group, _best(content, trial))
    return [chosen[segment]._replace(early=early) for segment, early in enumerate(may_start_early(block))]
