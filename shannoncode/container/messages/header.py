"""The header of a message: its layout, its shape and two checksums.

One checksum covers the stored bytes, so damage is found before a symbol is decoded or a length believed.
The other covers the symbols, so it fails if the decoder's model is not the encoder's.
"""

import functools
import math
from typing import Any

from xxhash import xxh3_64_digest

from shannoncode.container.varint import varint, varint_at
from shannoncode.errors import ArgumentError, CorruptDataError
from shannoncode.models.protocol import MOST_SYMBOLS, Shape

CODERS = ("arithmetic", "ans")
RANS, INTERLEAVED, FAR = 1, 2, 4  # the bits of a layout. The last two never go together

_VERSION = 1 << 4
_FIRST_BYTES = [bytes([_VERSION | layout]) for layout in range(INTERLEAVED | FAR)]
_CHECKED_AT, _SYMBOLS_CHECK, _SHAPE_AT = 4, 6, 10
_MOST_AXES = 32


def layout_of(coder: Any) -> int:
    if not (isinstance(coder, str) and coder in CODERS):
        raise ArgumentError(f"there is no coder {coder!r}. Choose 'arithmetic' or 'ans'.")
    return CODERS.index(coder)


def _within_limits(shape: Shape) -> bool:
    return len(shape) <= _MOST_AXES and math.prod(filter(None, shape)) <= MOST_SYMBOLS


def check_size(shape: Shape) -> None:
    if not _within_limits(shape):
        raise ArgumentError(
            f"the symbols have shape {shape}, but a message holds at most {MOST_SYMBOLS:,}, on {_MOST_AXES} axes."
            " Split them into several messages."
        )


@functools.lru_cache(256)
def _sizes(shape: Shape) -> bytes:
    return b"".join([varint(size << 1 | (axis < len(shape))) for axis, size in enumerate(shape, 1)])


def pack(layout: int, shape: Shape, digest: bytes, *payload: Any) -> bytes:
    rest = b"".join((digest[:_SYMBOLS_CHECK], _sizes(shape), *payload))
    return _FIRST_BYTES[layout] + xxh3_64_digest(rest, _VERSION | layout)[: _CHECKED_AT - 1] + rest


def number_at(message: bytes, at: int) -> tuple[int, int]:
    if (found := varint_at(message, at))[0] < 0:
        raise CorruptDataError("the message's length has no end, so sc.encode did not write it.")
    return found


def unpack(message: bytes, max_length: int | None = None) -> tuple[int, Shape, bytes, int]:
    """The layout, the shape, the check of the symbols, and where the payload starts."""
    rest = message[_CHECKED_AT:] if len(message) < 4096 else memoryview(message)[_CHECKED_AT:]
    if len(message) <= _SHAPE_AT or not xxh3_64_digest(rest, message[0]).startswith(message[1:_CHECKED_AT]):
        raise CorruptDataError(
            "the message fails its checksum: it is damaged, cut short, followed by other bytes, or not from sc.encode."
        )
    if not 0 <= (layout := message[0] - _VERSION) < len(_FIRST_BYTES):
        raise CorruptDataError(
            f"the message has format version {message[0] >> 4} and coder {message[0] & 15}, which this release does"
            " not know. Upgrade shannoncode."
        )
    number, at = number_at(message, _SHAPE_AT)
    shape: Shape = (number >> 1,)
    while number & 1 and len(shape) <= _MOST_AXES:
        number, at = number_at(message, at)
        shape += (number >> 1,)
    if (len(shape) > 1 or shape[0] > MOST_SYMBOLS) and not _within_limits(shape):
        raise CorruptDataError(f"the message claims the shape {shape}, but one holds at most {MOST_SYMBOLS:,} symbols.")
    if max_length is not None and (length := math.prod(shape)) > max_length:
        raise ArgumentError(
            f"the message holds {length:,} symbols, but max_length is {max_length:,}. Raise it to decode them."
        )
    return layout, shape, message[_CHECKED_AT:_SHAPE_AT], at
