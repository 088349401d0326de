"""The heart of `bwt`: long-range LZ77, a BCJ or delta filter, block splitting, the BWT, and a range coder under an
adaptive model of runs. docs/format/bwt.md specifies the bytes, as a "sorted text".
"""

from shannoncode.coders.runs import Model, account_runs, decode_runs, encode_runs, has_chains
from shannoncode.counting.histogram import count_bytes
from shannoncode.counting.incompressible import is_incompressible
from shannoncode.errors import CorruptDataError
from shannoncode.methods.protocol import Account, Request
from shannoncode.runtime.workspace import Workspace
from shannoncode.transforms import bcj, bwt, delta, long_range, splitting

NO_FILTER, BCJ = 0, 9  # the filters between are delta, by their stride
NEAR_OFFSETS, SPLIT = 16, 32  # flags beside the filter

_FIELD_BYTES = 3
_SMALLEST_SPLIT = 64 << 10
_OVERHEAD = 0.003  # the least by which the model expands noise


class Fields:
    """Reads a payload's header from the front."""

    def __init__(self, packed: memoryview) -> None:
        self.packed, self.at = packed, 0

    def take(self, size: int) -> memoryview:
        self.at += size
        if self.at > len(self.packed):
            raise CorruptDataError("its fields do not fit its size")
        return self.packed[self.at - size : self.at]

    def number(self, limit: int) -> int:
        if (number := int.from_bytes(self.take(_FIELD_BYTES), "little")) >= limit:
            raise CorruptDataError("its fields do not fit its size")
        return number


def fields(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(_FIELD_BYTES, "little") for number in numbers)


def encode(block: memoryview, out: memoryview, filter_: int, request: Request) -> Account | None:
    work = request.work
    text, matches, model = map(work.take, _needs(len(block)))
    size = long_range.forward(block, text, matches, out)
    matched, text = len(block) - size, text[: size + bwt.SPARE_BYTES]
    if filter_ == BCJ:
        bcj.forward_calls(text[:size], matches, matched)
    elif filter_ != NO_FILTER:
        delta.forward(text[:size], filter_)
    counts = count_bytes(text[:size])
    if matched < size >> 7 and is_incompressible(text[:size], counts, _OVERHEAD, work):
        return None
    may_split = size >= _SMALLEST_SPLIT and filter_ in (NO_FILTER, BCJ)
    extents = splitting.likely_extents(text[:size], filter_ == BCJ) if may_split else []
    last, starts = _sort_apart(text, extents, work) if extents else bwt.forward(text, counts, work)
    request.advance(size // 2)
    near = has_chains(matches, matched)
    header = bytes([filter_ + NEAR_OFFSETS * near + SPLIT * bool(extents)]) + fields(matched)
    header += b"".join(bytes([kind, chunks - 1]) for kind, chunks in extents) + fields(*starts)
    out[: len(header)] = header
    end = (account_runs if request.itemised else encode_runs)(out, len(header), model, matches, matched, last, near)
    bits = Model(model).bits[0]
    return Account(end, 0, len(header), bits, bits) if end >= 0 else None


def _sort_apart(text: memoryview, extents: list[splitting.Extent], work: Workspace) -> tuple[memoryview, list[int]]:
    """bwt.forward for each part, over the text. The last goes first, as each clears the bytes after it."""
    size, gathered, starts = len(text) - bwt.SPARE_BYTES, work.take(len(text)), list[int]()
    splitting.forward(text[:size], extents, gathered)
    for part in reversed(splitting.parts(extents, size)):
        with Workspace() as own:
            padded = gathered[part.start : part.stop + bwt.SPARE_BYTES]
            last, starts[:0] = bwt.forward(padded, count_bytes(gathered[part]), own)
            text[part] = last[: -bwt.SPARE_BYTES]
    return text, starts


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    header = Fields(packed)
    (first,), matched = header.take(1), header.number(len(out))
    filter_, size = first & ~(NEAR_OFFSETS | SPLIT), len(out) - matched
    if filter_ > BCJ:
        raise CorruptDataError(f"there is no filter {first}")
    extents = _read_extents(header, size) if first & SPLIT else []
    parts = splitting.parts(extents, size)
    sizes = (part.stop - part.start for part in parts)
    starts = [[header.number(rows) for _ in range(bwt.segments(rows)[0])] for rows in sizes]
    last, matches, model = map(request.work.take, _needs(len(out)))
    last = last[: size + bwt.SPARE_BYTES]
    if decode_runs(packed, header.at, model, matches, matched, last, first & NEAR_OFFSETS) < 0:
        raise CorruptDataError("its matches do not add up")
    request.advance(size // 2)
    text = out if not matched else request.work.take(size) if extents else last[:size]
    for part, rows in zip(parts, starts, strict=True):
        with Workspace() as own:
            bwt.inverse(last[part], rows, count_bytes(last[part]), last[part] if extents else text, own)
    splitting.inverse(last, extents, text)
    if filter_ == BCJ:
        bcj.inverse_calls(text, matches, matched)
    elif filter_ != NO_FILTER:
        delta.inverse(text, filter_)
    if matched and long_range.inverse(text, matches, out) < 0:
        raise CorruptDataError("a match in it reaches outside it")


def _read_extents(header: Fields, size: int) -> list[splitting.Extent]:
    extents, left = [], -(-size // splitting.CHUNK)
    while left > 0:
        kind, more = header.take(2)
        extents.append(splitting.Extent(kind, more + 1))
        left -= more + 1
    if left:
        raise CorruptDataError("its extents do not fit its size")
    return extents


def memory(size: int) -> int:
    return sum(_needs(size)) + size + bwt.memory(size)


def _needs(size: int) -> tuple[int, int, int]:
    """The bytes for the text, the matches and the model."""
    return size + bwt.SPARE_BYTES, long_range.room_for_matches(size), Model.nbytes
