"""Block sorting: bring together the bytes that have like contexts, so that a simple, quick model predicts them.

A block of long runs is first run-length coded, and one of wrapped lines is unwrapped. Then it takes the steps of
bwt_text.py. docs/format/bwt.md specifies the bytes.
"""

from array import array

from shannoncode.errors import CorruptDataError
from shannoncode.methods import bwt_text
from shannoncode.methods.bwt_text import BCJ, NO_FILTER, Fields, fields
from shannoncode.methods.protocol import ROOM_BEYOND, Account, Request
from shannoncode.runtime.workspace import Workspace
from shannoncode.transforms import bcj, delta, run_length, unwrap

RUN_LENGTH, UNWRAP = 10, 11  # filters that come before the matches, and have sorted texts inside them

_SMALLEST_FILTERED = 16 << 10
_SHORTEST_MEAN_RUN = 4
_FEWEST_RUNS = 256  # long-range matches take out so few just as well
_TRIAL_RUNS = 8192


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    account = _encode(block, out, request)
    return account if account and account.size < len(block) else None


def _encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    if len(block) < _SMALLEST_FILTERED:
        return bwt_text.encode(block, out, NO_FILTER, request)
    most = len(block) // _SHORTEST_MEAN_RUN
    if _FEWEST_RUNS <= (runs := run_length.count_runs(block, most)) <= most and not bcj.is_x86(block):
        return _encode_runs(block, out, _keeps_lengths_apart(block, runs), request)
    if lines := unwrap.likely_lines(block):
        text = request.work.take(len(block) - 1)
        if (size := unwrap.forward(block, *lines, text)) >= 0:
            return _enclose(bytes([UNWRAP, *lines]) + fields(size), [text[:size]], out, request)
    return bwt_text.encode(block, out, _choose_filter(block, out), request)


def _encode_runs(block: memoryview, out: memoryview, apart: bool, request: Request) -> Account | None:
    values, sizes = bytearray(256), array("I", [0, 0])
    del values[run_length.choose_values(block, values) :]
    text, lengths = request.work.take(len(block)), request.work.take(len(block) // 2 * apart)
    run_length.forward(block, values, text, lengths, sizes)
    header = bytes([RUN_LENGTH, len(values)]) + values + fields(*sizes)
    return _enclose(header, [text[: sizes[0]], lengths[: sizes[1]]], out, request)


def _enclose(header: bytes, texts: list[memoryview], out: memoryview, request: Request) -> Account | None:
    """The header, and then each text that is not empty: the size of its payload, or 0 if it is stored, and that."""
    out[: len(header)] = header
    at, framing, bits = len(header), len(header), 0.0
    for text in filter(len, texts):
        room = out[at + len(fields(0)) :]
        if len(room) < len(text) // 2 + ROOM_BEYOND:
            return None
        with Workspace() as work:
            account = bwt_text.encode(text, room, _choose_filter(text, room), request._replace(work=work))
        coded = account.size if account and account.size < len(text) else 0
        out[at : len(out) - len(room)] = fields(coded)
        if not account or not coded:
            if len(text) > len(room):
                return None
            room[: len(text)], account = text, Account(len(text), ideal_bits=8 * len(text))
        at, framing = len(out) - len(room) + account.size, framing + len(fields(0)) + account.framing_bytes
        bits += account.ideal_bits
    return Account(at, 0, framing, bits, bits)


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    header = Fields(packed)
    (filter_,) = header.take(1)
    if filter_ == RUN_LENGTH:
        values, size = header.take(*header.take(1)), header.number(len(out))
        listed = header.number(len(out) - size)
        if run_length.inverse(_enclosed(header, size, request), _enclosed(header, listed, request), values, out) < 0:
            raise CorruptDataError("its runs do not fit its size")
    elif filter_ == UNWRAP:
        width, crlf = header.take(2)
        if crlf > 1 or unwrap.inverse(_enclosed(header, header.number(len(out)), request), width, crlf, out) < 0:
            raise CorruptDataError("its lines do not fit its size")
    else:
        bwt_text.decode(packed, out, request)


def _enclosed(header: Fields, size: int, request: Request) -> memoryview:
    if not size or not (packed_size := header.number(len(header.packed))):
        return header.take(size)
    text = request.work.take(size)
    with Workspace() as work:
        bwt_text.decode(header.take(packed_size), text, request._replace(work=work))
    return text


def memory(size: int) -> int:
    """Of encoding. Decoding takes about half."""
    return size + bwt_text.memory(size)


def _excerpt(block: memoryview, piece: int) -> memoryview:
    """A piece from the middle of each quarter."""
    quarter = len(block) // 4
    starts = range((quarter - piece) // 2, 4 * quarter, quarter)
    return memoryview(b"".join(block[start : start + piece] for start in starts)) if piece < quarter else block


def _keeps_lengths_apart(block: memoryview, runs: int) -> bool:
    excerpt = _excerpt(block, len(block) * max(_TRIAL_RUNS, runs >> 3) // runs // 4)
    if 3 * run_length.count_runs(excerpt, len(excerpt)) > len(excerpt):
        return False
    with Workspace() as work:
        out = work.take(len(excerpt) + ROOM_BEYOND)
        within, apart = (_encode_runs(excerpt, out, choice, Request(work)) for choice in (False, True))
    return bool(within and apart and apart.size < 0.995 * within.size)  # an excerpt hides some context


def _choose_filter(block: memoryview, out: memoryview) -> int:
    """Delta can do as much harm as good, so it must prove itself on an excerpt.

    It must save a tenth there, because a short excerpt hides the matches that favour the plain bytes.
    """
    if len(block) < _SMALLEST_FILTERED:
        return NO_FILTER
    if bcj.is_x86(block):
        return BCJ
    if not (stride := delta.likely_stride(block)):
        return NO_FILTER
    excerpt = _excerpt(block, min(max(len(block) >> 8, 512), 8192))
    with Workspace() as work:
        plain, filtered = (bwt_text.encode(excerpt, out, choice, Request(work)) for choice in (NO_FILTER, stride))
    limit = 0.9 * min(plain.size if plain else len(excerpt), len(excerpt))
    return stride if filtered and filtered.size < limit else NO_FILTER
