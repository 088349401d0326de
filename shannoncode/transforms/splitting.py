"""Block splitting, as in Brotli (Alakuijala and others): gather the chunks of one kind, to be sorted on their own.

Code, tables and text share short contexts but continue them differently, so one BWT of them all blurs each. Chunks
are clustered by their byte counts, wherever they lie, so that like members of an archive still meet.
"""

from itertools import accumulate, groupby
from typing import NamedTuple

from shannoncode.counting.code_length import add_counts, estimated_bits, sum_of
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import U8, U32, divide
from shannoncode.runtime.spans import Out, Span, copy, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms import transpose
from shannoncode.transforms.transpose import Detector, likely_width

CHUNK = 4096
RECORDS = 127  # a kind above this is a table, of records as wide as the excess
_MOST_CHUNKS = 256  # in an extent
_MOST_CLUSTERS = 16
_SAMPLE = CHUNK // 4
_WHOLE = 1 << 16
# In bits a byte:
_STAY = 0.25  # what another cluster must save on a chunk
_UNLIKE = 0.8  # what a new one must
# Clusters closer than this merge. Executables and fonts, which have tables, gain by fine splits; texts lose by them.
_ALIKE_WITH_TABLES, _ALIKE = 0.15, 0.3
_SMALL = 0.1  # added for a cluster of one chunk, and less for a larger
_MANY_EXTENTS, _FEW_TABLES = 32, 0.03


class Extent(NamedTuple):
    kind: int
    chunks: int


class _Cluster(Struct):
    counts: Out[U32] = field(U32, 256)


def _divergence(first: Span[U32], second: Span[U32]) -> float:
    """Jensen-Shannon's, in bits."""
    one, other = stack(U32, 256), stack(U32, 256)
    scale, other_scale = divide(_WHOLE << 32, sum_of(first)), divide(_WHOLE << 32, sum_of(second))
    for byte in range(256):
        one[byte], other[byte] = first[byte] * scale >> 32, second[byte] * other_scale >> 32
    apart = estimated_bits(one, one) + estimated_bits(other, other)
    add_counts(one, other)
    return (estimated_bits(one, one) - apart) / (2 * _WHOLE)


def _nearest(counts: Span[U32], clusters: Span[_Cluster], current: int) -> int:
    """The cluster that codes the counts best, or len(clusters) if they call for a new one."""
    own = estimated_bits(counts, counts)
    best, least = current, estimated_bits(counts, clusters[current].counts) - int(_STAY * _SAMPLE)
    if least - own > _STAY * _SAMPLE:
        for index in range(len(clusters)):
            bits = estimated_bits(counts, clusters[index].counts)
            if bits < least:
                best, least = index, bits
    return len(clusters) if least - own > _UNLIKE * _SAMPLE and len(clusters) < _MOST_CLUSTERS else best


def _merge(clusters: Out[_Cluster], kinds: Out[U8], alike: float) -> None:
    """Each cluster joins the nearest earlier one, if they are alike."""
    for index in range(len(clusters) - 1, 0, -1):
        best, least = index, alike + _SMALL * _SAMPLE / sum_of(clusters[index].counts)
        for other in range(index):
            divergence = _divergence(clusters[index].counts, clusters[other].counts)
            if divergence < least:
                best, least = other, divergence
        if best < index:
            add_counts(clusters[best].counts, clusters[index].counts)
            for at in range(len(kinds)):
                kinds[at] = best if kinds[at] == index else kinds[at]


@kernel
def _classify(text: Span[U8], kinds: Out[U8]) -> None:
    clusters, counts, detector = stack(_Cluster, _MOST_CLUSTERS), stack(U32, 256), stack(Detector, 1)[0]
    fill(view(detector, U8), 0)
    found = current = tables = 0
    for index in range(len(text) // CHUNK):
        chunk = text[index * CHUNK : (index + 1) * CHUNK]
        width = likely_width(chunk, detector)
        if width:
            kinds[index], tables = RECORDS + width, 1
            continue
        fill(counts, 0)
        for at in range(64):
            for line in range(0, CHUNK, 256):
                counts[chunk[line + at]] += 1
        current = _nearest(counts, clusters[:found], current) if found else 0
        if current == found:
            copy(clusters[current].counts, counts)
            found += 1
        else:
            add_counts(clusters[current].counts, counts)
        kinds[index] = current
    if len(text) % CHUNK:
        kinds[len(kinds) - 1] = kinds[len(kinds) - 2]
    _merge(clusters[:found], kinds, _ALIKE_WITH_TABLES if tables else _ALIKE)


def likely_extents(text: memoryview, is_code: bool) -> list[Extent]:
    """For a text of at least one chunk. There are none if it is all of one kind, and not a table.

    Nor are there if kinds alternate often, outside machine code and with few tables among them, as sources do with
    their translations or a database's keys with its values. Such kinds share strings, and lose by being sorted apart.
    """
    kinds = bytearray(-(-len(text) // CHUNK))
    _classify(text, kinds)
    runs = ((kind, len(list(run))) for kind, run in groupby(kinds))
    found = [Extent(kind, min(left, _MOST_CHUNKS)) for kind, chunks in runs for left in range(chunks, 0, -_MOST_CHUNKS)]
    interleaved = len(found) > _MANY_EXTENTS and sum(kind > RECORDS for kind in kinds) < _FEW_TABLES * len(kinds)
    return found if any(kinds) and (is_code or not interleaved) else []


def _gathered(extents: list[Extent], size: int) -> list[tuple[int, int, int]]:
    """The kind, start and stop of each extent in the text, by kind."""
    starts = [min(CHUNK * chunks, size) for chunks in accumulate((extent.chunks for extent in extents), initial=0)]
    return sorted(zip((extent.kind for extent in extents), starts, starts[1:], strict=False))


def parts(extents: list[Extent], size: int) -> list[slice]:
    """Where forward puts each kind. The extents cover the size, and none starts beyond it."""
    ends = {0: size} if not extents else {}
    at = 0
    for kind, start, stop in _gathered(extents, size):
        at = ends[kind] = at + stop - start
    return [slice(start, stop) for start, stop in zip((0, *ends.values()), ends.values(), strict=False)]


def forward(text: memoryview, extents: list[Extent], out: memoryview) -> None:
    for kind, start, stop in _gathered(extents, len(text)):
        if kind > RECORDS:
            transpose.forward(text[start:stop], kind - RECORDS, out)
        else:
            out[: stop - start] = text[start:stop]
        out = out[stop - start :]


def inverse(gathered: memoryview, extents: list[Extent], text: memoryview) -> None:
    for kind, start, stop in _gathered(extents, len(text)):
        if kind > RECORDS:
            transpose.inverse(gathered[: stop - start], kind - RECORDS, text[start:stop])
        else:
            text[start:stop] = gathered[: stop - start]
        gathered = gathered[stop - start :]
