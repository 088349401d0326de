"""The `mix` method: the arithmetic coder, driven by the context-mixing model. docs/format-mix.md has the format.

The coder is the same as for order 0. All of the gain comes from a better Q.
"""

import math
from array import array
from collections.abc import Callable
from typing import Any

from shannoncode.coders.account import Account
from shannoncode.coders.interval import BIT_PRECISION, Coder, code_bit, finish_encoding, start_decoding, start_encoding
from shannoncode.coders.progress import advance
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import I16, I32, I64, U8, rarely
from shannoncode.jit.spans import Out, Span, view
from shannoncode.models.mixing.contexts import KINDS, RECORDS, SAMPLES
from shannoncode.models.mixing.model import WORKING_BYTES, Plan, model_bytes, new_model, next_byte, observe, open_model
from shannoncode.models.mixing.survey import candidates, excerpt
from shannoncode.models.mixing.tree import PLAIN_TREE, describe_tree, read_tree
from shannoncode.sources.histogram import count_bytes

_SLICE = 1 << 18  # bytes between reports of progress: about a tenth of a second
_CERTAIN = 1 << BIT_PRECISION
_HAS_TREE = 8  # beside the kind, in the first byte
_STRIDED = RECORDS, SAMPLES
_SMALLEST_WITH_TREE = 2048  # in a smaller block, a tree costs more to store than it saves


def _encode_bit(channel: tuple[Out[U8], Out[I64]], coder: Coder, chance: int, bit: int) -> tuple[Coder, int]:
    out, tally = channel
    if rarely(len(tally) > 0):
        tally[chance if bit else _CERTAIN - chance] += 1
    return code_bit(out, coder, chance, bit, False)


def _decode_bit(packed: Span[U8], coder: Coder, chance: int, _: int) -> tuple[Coder, int]:
    return code_bit(view(packed, U8), coder, chance, 0, True)


@kernel
def _encode_slice(
    working: Out[U8],
    table: Out[I16],
    places: Out[I32],
    kind: int,
    stride: int,
    block: Span[U8],
    out: Out[U8],
    tally: Out[I64],
    saved: Out[I64],
    start: int,
    stop: int,
) -> int:
    """Give how far out is filled, or -1 if it has overflowed. Before the first slice, saved[2] is where to write."""
    if len(working) != WORKING_BYTES:  # knowing this, the compiler finds every part at a constant distance
        return -1
    model = open_model(working, table, places, kind, stride)
    coder = (saved[0], saved[1], saved[2]) if start else start_encoding(out, saved[2])
    for at in range(start, stop):
        coder, _ = next_byte(model, block[:at], block[at], _encode_bit, (out, tally), coder)
        observe(model, block[: at + 1])
    saved[0], saved[1], saved[2] = coder
    if stop == len(block):
        return finish_encoding(out, coder)
    return coder[2] if coder[2] < len(out) else -1


@kernel
def _decode_slice(
    working: Out[U8],
    table: Out[I16],
    places: Out[I32],
    kind: int,
    stride: int,
    packed: Span[U8],
    out: Out[U8],
    saved: Out[I64],
    start: int,
    stop: int,
) -> int:
    """Give how far packed has been read. Before the first slice, saved[2] is where to read."""
    if len(working) != WORKING_BYTES:
        return -1
    model = open_model(working, table, places, kind, stride)
    coder = (saved[0], saved[1], saved[2]) if start else start_decoding(packed, saved[2])
    for at in range(start, stop):
        coder, out[at] = next_byte(model, out[:at], 0, _decode_bit, packed, coder)
        observe(model, out[: at + 1])
    saved[0], saved[1], saved[2] = coder
    return coder[2]


def _header(kind: int, stride: int, tree: bytes) -> bytes:
    return (
        bytes([kind | (_HAS_TREE if tree else 0)]) + (stride.to_bytes(2, "little") if kind in _STRIDED else b"") + tree
    )


def _read_header(packed: bytes | memoryview) -> tuple[Plan, int]:
    """The plan, and where the coded decisions start."""
    kind = packed[0] & ~_HAS_TREE if packed else -1
    end = 3 if kind in _STRIDED else 1
    stride = int.from_bytes(packed[1:end], "little")
    if kind not in KINDS or (kind in _STRIDED and stride == 0):
        raise CorruptDataError("a mix block's header is damaged. Restore the file from a copy.")
    tree, tree_bytes = read_tree(bytes(packed[end : end + 96])) if packed[0] & _HAS_TREE else (PLAIN_TREE, 0)
    return Plan(kind, stride, tree), end + tree_bytes


def _encode_with(header: bytes, block: memoryview, out: memoryview, tally: Any, report: Callable[[int], None]) -> int:
    if len(header) >= len(out):
        return -1
    out[: len(header)] = header
    model, saved = new_model(_read_header(header)[0], len(block)), array("q", [0, 0, len(header)])
    for start in range(0, len(block), _SLICE):
        stop = min(start + _SLICE, len(block))
        end = _encode_slice(*model, block, out, tally, saved, start, stop)
        if end < 0:
            break
        report(stop - start)
    return end


def _choose_header(block: memoryview) -> bytes:
    """Try each plan that may suit the block on an excerpt, and keep the best."""
    counts = count_bytes(block)
    tree = describe_tree(counts) if len(block) >= _SMALLEST_WITH_TREE else b""
    plans = candidates(block, counts)
    headers = [_header(kind, stride, tree) for kind, stride in plans]
    if len(headers) == 1:
        return headers[0]
    trial = excerpt(block, max(stride for _, stride in plans))
    room = memoryview(bytearray(2 * len(trial) + 256))
    return min(headers, key=lambda header: _encode_with(header, trial, room, bytearray(), lambda _: None) % len(room))


def encode(block: memoryview, out: memoryview) -> int:
    """Code the block into out. Give the bytes written, or -1 if they would not fit."""
    return _encode_with(_choose_header(block), block, out, bytearray(), advance)


def account(block: memoryview, out: memoryview) -> tuple[int, Account]:
    """Encode, and say where the bits went."""
    header, tally = _choose_header(block), array("q", bytes(8 * _CERTAIN))
    written = _encode_with(header, block, out, tally, advance)
    bits = math.fsum(times * math.log2(_CERTAIN / chance) for chance, times in enumerate(tally) if times)
    parameters = 3 if header[0] & ~_HAS_TREE in _STRIDED else 1
    return written, Account(len(header) - parameters, parameters, bits, bits)


def decode(packed: memoryview, out: memoryview) -> None:
    """Fill out, which has the block's size."""
    plan, position = _read_header(packed)
    model, saved = new_model(plan, len(out)), array("q", [0, 0, position])
    for start in range(0, len(out), _SLICE):
        stop = min(start + _SLICE, len(out))
        if _decode_slice(*model, packed, out, saved, start, stop) > len(packed) + 8:
            raise CorruptDataError("a mix block ends too soon. Restore the file from a copy.")
        advance(stop - start)


def memory(size: int) -> int:
    """The bytes that a thread needs for a block of this size."""
    return model_bytes(size)
