"""The range coder, driven by the context-mixing model. It pauses now and then, to report progress."""

import math
from array import array
from collections.abc import Callable

from shannoncode.coders.bits import SLACK
from shannoncode.coders.range_coder import Coder, code_bit, finish_encoding, start_decoding, start_encoding
from shannoncode.coders.single_stream import State, coder_of, save
from shannoncode.errors import CorruptDataError
from shannoncode.models.mixing.coding_loop import code_bytes
from shannoncode.models.mixing.mixer import CERTAIN
from shannoncode.models.mixing.model import Model
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.scalars import I64, U8, rarely
from shannoncode.runtime.spans import Out, Span, fill, view

_SLICE = 6 << 16  # bytes between pauses: about a tenth of a second


def _encode_bit(io: tuple[Out[U8], Out[I64]], coder: Coder, probability: int, bit: int) -> tuple[Coder, int]:
    out, counts = io
    if rarely(len(counts) > 0):
        counts[probability if bit else CERTAIN - probability] += 1
    return code_bit(out, coder, probability, bit, False)


def _decode_bit(packed: Span[U8], coder: Coder, probability: int, _: int) -> tuple[Coder, int]:
    return code_bit(view(packed, U8), coder, probability, 0, True)


@kernel
def _encode_slice(
    model: Model, block: Span[U8], out: Out[U8], counts: Out[I64], paused: State, at: int, start: int, stop: int
) -> int:
    """The stream starts at out[at]. Give how far out is filled, or -1 if it has overflowed."""
    coder = coder_of(paused) if start else start_encoding(out, at)
    save(paused, code_bytes(model, block, False, _encode_bit, (out, counts), coder, start, stop))
    if stop == len(block):
        return finish_encoding(out, coder_of(paused))
    return paused.position if paused.position < len(out) else -1


@kernel
def _decode_slice(model: Model, packed: Span[U8], paused: State, at: int, start: int, stop: int) -> int:
    """Into the model's `known`. Give how far packed has been read."""
    out = model.known
    fill(out[: 0 if start else len(out)], 0)
    coder = coder_of(paused) if start else start_decoding(packed, at)
    save(paused, code_bytes(model, out, True, _decode_bit, packed, coder, start, stop))
    return paused.position


def encode_mixed(
    model: list[memoryview], block: memoryview, out: memoryview, at: int, advance: Callable[[int], None], itemised: bool
) -> tuple[int, float] | None:
    """Write from out[at]. Give where that ends and, if itemised, the block's ideal bits. None if it does not fit."""
    counts = array("q", bytes(8 * CERTAIN * itemised))  # how often what happened had each probability
    known, paused = zeros(len(block)), bytearray(State.nbytes)
    for start in range(0, len(block), _SLICE):
        stop = min(start + _SLICE, len(block))
        if (end := _encode_slice(*model, known, block, out, counts, paused, at, start, stop)) < 0:
            return None
        advance(stop - start)
    return end, math.fsum(count * math.log2(CERTAIN / probability) for probability, count in enumerate(counts) if count)


def decode_mixed(
    model: list[memoryview], packed: memoryview, at: int, out: memoryview, advance: Callable[[int], None]
) -> None:
    paused = bytearray(State.nbytes)
    for start in range(0, len(out), _SLICE):
        stop = min(start + _SLICE, len(out))
        if _decode_slice(*model, out, packed, paused, at, start, stop) > len(packed) + SLACK:
            raise CorruptDataError("it ends too soon")
        advance(stop - start)
