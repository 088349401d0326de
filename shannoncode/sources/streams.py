"""Bytes from wherever they are held, a bounded piece at a time."""

import contextlib
import io
import mmap
import os
import select
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any

from shannoncode.errors import ArgumentError, WrongTypeError
from shannoncode.runtime import lazy

# Any buffer, a path ("-" is standard input) or a binary file. Python 3.11 has no type for "any buffer".
Source = Any


def is_path(source: Source) -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")  # quicker than asking os.PathLike


def name_of(source: Source) -> str:
    """What to call the source in a result or a message."""
    name: Any = source if is_path(source) else getattr(source, "name", None) if is_file(source) else None
    return os.fsdecode(name) if is_path(name) else "<data>"


def is_file(source: Source) -> bool:
    """A memory map has read() too, and a Series may have a row of that name."""
    return callable(getattr(source, "read", None)) and not isinstance(source, mmap.mmap)


def in_memory(source: Source) -> bool:
    return not (is_path(source) or is_file(source))


def is_seekable(file: Any) -> bool:
    return hasattr(file, "seekable") and bool(file.seekable())


def closed_file() -> ArgumentError:
    return ArgumentError("I/O operation on closed file.")


def _has_pointers(kind: Any) -> bool:
    """Of a ctypes type. Its buffer's format would not tell, as a union or a packed structure claims to be bytes."""
    if hasattr(kind, "_length_"):
        return _has_pointers(kind._type_)
    if fields := [field[1] for base in kind.__mro__ for field in vars(base).get("_fields_", ())]:
        return any(map(_has_pointers, fields))
    pointer = hasattr(kind, "contents") or hasattr(kind, "_flags_")  # to a type, or to a function
    return pointer or getattr(kind, "_type_", None) in ("O", "P", "z", "Z", "X")


def refuse_pointers(holder: Any) -> None:
    """An address means nothing to whoever reads it back, and what it pointed to would be lost."""
    if isinstance(holder, memoryview):
        holder = holder.obj
    dtype = getattr(holder, "dtype", None)
    if getattr(dtype, "hasobject", False) or (hasattr(holder, "_b_base_") and _has_pointers(type(holder))):
        raise WrongTypeError(
            "an array of Python objects, or anything else that holds pointers, has no bytes to read. "
            "Convert it to numbers, or to text of a fixed width."
        )


def _array_bytes(holder: Any) -> memoryview:
    """Of a Series or a tensor, or of an array whose dtype the buffer protocol cannot describe."""
    if not (hasattr(holder, "__array__") and hasattr(holder, "dtype")):  # a table's columns would be cast to one type
        way_out = " Compress each column, or save it through shannoncode.open()." if hasattr(holder, "columns") else ""
        raise WrongTypeError(f"expected something that holds bytes, not {type(holder).__name__}.{way_out}")
    kind = getattr(holder.dtype, "kind", None)
    in_utc = holder.dtype.base if hasattr(holder.dtype, "tz") else None  # for times in a zone
    array = lazy.numpy.asarray(holder, in_utc)
    if kind in ("b", "i", "u") and array.dtype.kind != kind:
        raise WrongTypeError(f"{holder.dtype} has no bytes for a missing value. Fill or drop those first.")
    refuse_pointers(array)
    return array.view(f"V{array.itemsize}").data if array.nbytes else memoryview(b"")


def bytes_of(buffer: Any) -> memoryview:
    """A buffer's or an array's bytes in row-major order. They are copied only if they do not already lie that way."""
    if type(buffer) in (bytes, bytearray):
        return memoryview(buffer)
    refuse_pointers(buffer)
    try:
        held = memoryview(buffer)
    except (TypeError, ValueError):
        held = _array_bytes(buffer)
    return held.cast("B") if held.c_contiguous and held.nbytes else memoryview(held.tobytes())


def read_exactly(file: Any, size: int) -> memoryview:
    """Fewer bytes only at the end of the file."""
    pieces = []
    while size > 0:  # a raw file may give less than was asked
        piece = "" if isinstance(file, io.TextIOBase) else file.read(size)  # reading text could fail in the decoding
        if isinstance(piece, str):
            raise WrongTypeError(f"{name_of(file)} is open as text. Open it with mode 'rb'.")
        if piece is None:  # it was left non-blocking, and the pause is waited out
            select.select([file], [], [])
        elif not piece:
            break
        else:
            pieces.append(piece)
            size -= len(piece)
    return memoryview(b"".join(pieces))


@contextlib.contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """Any source as a binary file."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None:
            raise ArgumentError("standard input is closed. Name a file.")
        yield sys.stdin.buffer
    elif is_path(source):
        with open(source, "rb") as file:
            yield file
    else:
        yield source if is_file(source) else io.BytesIO(source if type(source) is bytes else bytes_of(source))


def chunks(source: Source, size: int) -> Iterator[memoryview]:
    """The source's bytes in pieces of exactly `size`, but for the last. None is empty, and each may be kept."""
    if in_memory(source):
        data = bytes_of(source)
        yield from (data[at : at + size] for at in range(0, len(data), size))
        return
    with opened(source) as file:
        while piece := read_exactly(file, size):
            yield piece
            if len(piece) < size:
                return
            del piece  # before the next is read, which can then take its memory


@contextlib.contextmanager
def rereadable(source: Source) -> Iterator[Source]:
    """The source, or a private copy on disk if it can be read only once."""
    if (source != "-" and os.path.isfile(source)) if is_path(source) else not is_file(source):
        yield source
        return
    with lazy.tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "input"), "wb") as copy:
            copy.writelines(chunks(source, 1 << 20))
        yield copy.name


def is_folder(source: Any) -> bool:
    return is_path(source) and source != "-" and os.path.isdir(source)


def files_in(path: str | os.PathLike[str], on_error: Callable[[OSError], None]) -> Iterator[str | os.PathLike[str]]:
    """A file itself, or the regular files at any depth in a folder, by name. Links to folders are not followed."""
    if not is_folder(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=on_error):
        subfolders.sort()
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))
