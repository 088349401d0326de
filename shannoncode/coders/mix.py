"""The `mix` method: the arithmetic coder, driven by the context-mixing model. docs/format-mix.md has the format.

The coder is the same as for order 0. All of the gain comes from a better Q.
"""

import math
from array import array
from collections.abc import Iterator
from typing import Any, NamedTuple

from shannoncode.coders.account import Account
from shannoncode.coders.bits import SLACK
from shannoncode.coders.interval import Coder, code_bit, finish_encoding, start_decoding, start_encoding
from shannoncode.coders.progress import advance
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import I16, I32, I64, U8, rarely
from shannoncode.jit.spans import Out, Span, view
from shannoncode.models.mixing.calls import repeats_gained, rewrite_calls
from shannoncode.models.mixing.contexts import KINDS, RECORDS, SAMPLES
from shannoncode.models.mixing.matches import NOTHING
from shannoncode.models.mixing.mixer import CERTAIN
from shannoncode.models.mixing.model import WORKING_BYTES, model_bytes, new_model, next_byte, observe, open_model
from shannoncode.models.mixing.survey import candidates, excerpt, is_noise
from shannoncode.models.mixing.tree import PLAIN_TREE, describe_tree, description_at, read_tree
from shannoncode.sources.histogram import count_bytes

_SLICE = 3 << 16  # bytes between reports of progress: about a tenth of a second
_HAS_TREE, _REWRITES_CALLS = 8, 16  # beside the kind, in the first byte
_STRIDED = RECORDS, SAMPLES
_SMALLEST_WITH_TREE = 1 << 14  # in a smaller block, a tree costs more to store than it saves
_CALLS_SHIFT = 12  # rewriting calls must gain a repeat every 4 kB


def _encode_bit(channel: tuple[Out[U8], Out[I64]], coder: Coder, chance: int, bit: int) -> tuple[Coder, int]:
    out, tally = channel
    if rarely(len(tally) > 0):
        tally[chance if bit else CERTAIN - chance] += 1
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
        coder, out[at] = next_byte(model, out[:at], NOTHING, _decode_bit, packed, coder)
        observe(model, out[: at + 1])
    saved[0], saved[1], saved[2] = coder
    return coder[2]


class _Header(NamedTuple):
    kind: int
    stride: int
    tree: bytes  # its description, or nothing for the plain tree
    rewrites_calls: bool

    def stored(self) -> bytes:
        first = self.kind | _HAS_TREE * bool(self.tree) | _REWRITES_CALLS * self.rewrites_calls
        return bytes([first]) + (self.stride.to_bytes(2, "little") if self.kind in _STRIDED else b"") + self.tree

    def start(self, size: int) -> "tuple[tuple[Any, ...], array[int]]":
        """A new model for a block of this size, and a saved coder that starts after the header."""
        model = new_model(self.kind, self.stride, read_tree(self.tree) if self.tree else PLAIN_TREE, size)
        return model, array("q", [0, 0, len(self.stored())])


def _read_header(packed: memoryview) -> _Header:
    kind = packed[0] & ~(_HAS_TREE | _REWRITES_CALLS) if packed else -1
    end = 3 if kind in _STRIDED else 1
    stride = int.from_bytes(packed[1:end], "little")
    if kind not in KINDS or end > len(packed) or (kind in _STRIDED and stride < 2):
        raise CorruptDataError("its header is not valid")
    tree = description_at(packed[end:]) if packed[0] & _HAS_TREE else b""
    return _Header(kind, stride, tree, bool(packed[0] & _REWRITES_CALLS))


def _slices(size: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + _SLICE, size)) for start in range(0, size, _SLICE))


def _trial_bytes(header: _Header, trial: memoryview) -> int:
    model, saved = header.start(len(trial))
    room = bytearray(2 * len(trial) + 256)
    written = _encode_slice(*model, trial, room, bytearray(), saved, 0, len(trial))
    return written if written >= 0 else len(room)


def _encode(block: memoryview, out: memoryview, tally: "array[int]") -> tuple[int, _Header | None]:
    """Unless the tally is empty, it counts how often the coder was given each chance for what then happened."""
    counts = count_bytes(block)
    if is_noise(block, counts):
        return -1, None
    rewrites_calls = counts[0xE8] > 0 and repeats_gained(block) > len(block) >> _CALLS_SHIFT
    if rewrites_calls:
        block = memoryview(bytearray(block))
        rewrite_calls(block, False)
        counts = count_bytes(block)

    tree = describe_tree(counts) if len(block) >= _SMALLEST_WITH_TREE else b""
    headers = [_Header(kind, stride, tree, rewrites_calls) for kind, stride in candidates(block, counts)]
    if len(headers) > 1:
        trial = excerpt(block, max(header.stride for header in headers))
        headers.sort(key=lambda header: _trial_bytes(header, trial))

    stored = headers[0].stored()
    if len(stored) + SLACK > len(out):
        return -1, None
    out[: len(stored)] = stored
    model, saved = headers[0].start(len(block))
    for start, stop in _slices(len(block)):
        written = _encode_slice(*model, block, out, tally, saved, start, stop)
        if written < 0:
            return -1, None
        advance(stop - start)
    return written, headers[0]


def encode(block: memoryview, out: memoryview) -> int:
    """Code the block into out. Give the bytes written, or -1 if they would not fit or the block is plainly noise."""
    return _encode(block, out, array("q"))[0]


def account(block: memoryview, out: memoryview) -> tuple[int, Account]:
    """Encode, and say where the bits went."""
    tally = array("q", bytes(8 * CERTAIN))
    written, header = _encode(block, out, tally)
    if header is None:
        return written, Account(0, 0, 0.0, 0.0)
    bits = math.fsum(times * math.log2(CERTAIN / chance) for chance, times in enumerate(tally) if times)
    return written, Account(len(header.tree), len(header.stored()) - len(header.tree), bits, bits)


def decode(packed: memoryview, out: memoryview) -> None:
    """Fill out, which has the block's size. Damage that is not refused here is for a checksum to find."""
    header = _read_header(packed)
    model, saved = header.start(len(out))
    for start, stop in _slices(len(out)):
        if _decode_slice(*model, packed, out, saved, start, stop) > len(packed) + SLACK:
            raise CorruptDataError("it ends too soon")
        advance(stop - start)
    if header.rewrites_calls:
        rewrite_calls(out, True)


def memory(size: int) -> int:
    """The most bytes that a thread needs for a block of this size: its model, and a copy with the calls rewritten."""
    return model_bytes(size) + size
