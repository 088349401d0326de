"""Numbers and other values as symbols of a fixed width, equal exactly where the values are."""

import io
import itertools
import math
import re
from array import array
from collections.abc import Hashable, Iterable, Iterator
from tokenize import TokenError
from typing import Any

import numpy as np

from shannoncode.errors import ArgumentError
from shannoncode.measures.floats import quiet_floats
from shannoncode.measures.kinds import Numbering

_BATCH = 1 << 16
_WIDEST = 1024  # bytes in one element


def is_plain(dtype: np.dtype[Any]) -> bool:
    """Whether the bytes of an element are its value, with no pointers and no padding."""
    return dtype.char not in "gG" and dtype.kind in "biufcmMSU" and 0 < dtype.itemsize <= _WIDEST


def _canonical(values: np.ndarray) -> bytes:
    """Little-endian, with one zero and one NaN."""
    if values.dtype.kind in "fc":
        with quiet_floats():
            values = np.where(np.isnan(values), np.nan, values + 0)
    return values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()


def numbers(pieces: Iterable[bytes | memoryview], dtype: np.dtype[Any]) -> Iterator[bytes]:
    """The values in a stream of bytes, and then any bytes that are left over."""
    rest = b""
    for piece in pieces:
        data = rest + piece
        whole = len(data) // dtype.itemsize
        yield _canonical(np.frombuffer(data, dtype, whole))
        rest = data[whole * dtype.itemsize :]
    yield rest


def elements(values: np.ndarray) -> Iterator[bytes]:
    """In row-major order, whatever the layout."""
    flat = values.reshape(-1) if values.flags.c_contiguous else values.flat
    return (_canonical(flat[at : at + _BATCH]) for at in range(0, values.size, _BATCH))


def bits(piece: memoryview) -> memoryview:
    """A byte for each bit, the highest first."""
    return np.unpackbits(np.frombuffer(piece, np.uint8)).data


def npy_header(file: io.BytesIO) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The type, and the shape in the order in which the elements are stored."""
    npy = np.lib.format
    head = io.BytesIO(re.sub(rb"(?<=\d)L(?=[,)])", b" ", file.read(1 << 14)))  # NumPy warns of Python 2's (3L, 4L)
    read_header = npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0
    shape, by_columns, dtype = read_header(head)
    file.seek(head.tell())
    return dtype, shape[::-1] if by_columns else shape


def npy_elements(pieces: Iterator[memoryview]) -> tuple[np.dtype[Any], tuple[int, ...], Iterator[bytes]]:
    """The type, the shape and the elements of a .npy file, in the order in which it stores them."""

    start = io.BytesIO(next(pieces, b""))
    try:
        dtype, shape = npy_header(start)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise ArgumentError("this is not a .npy array. To count its bytes, use --symbols byte.") from None
    if not is_plain(dtype):
        raise ArgumentError(f"the array holds {dtype}, not plain numbers or strings. Save one numeric field of it.")

    def checked() -> Iterator[bytes]:
        size, promised = 0, math.prod(shape) * dtype.itemsize
        for piece in numbers(itertools.chain([start.read()], pieces), dtype):
            size += len(piece)
            yield piece
        if size != promised:
            raise ArgumentError(f"the array's header promises {promised:,} bytes, but {size:,} follow. Save it again.")

    return dtype, shape, checked()


def numbered(values: Iterable[Hashable], numbering: Numbering | None = None) -> Iterator[memoryview]:
    """Any hashable values as 32-bit numbers."""
    numbering = Numbering() if numbering is None else numbering
    remaining = iter(values)
    while batch := list(itertools.islice(remaining, _BATCH)):
        try:
            symbols = array("I", map(numbering.__getitem__, batch))
        except TypeError as error:
            raise ArgumentError(f"a symbol cannot be counted ({error}). Turn lists into tuples.") from None
        yield memoryview(symbols)
