"""Bytes from wherever they are held, a bounded piece at a time."""

import mmap
import os
import select
import sys
from collections.abc import Callable, Iterator
from typing import Any

from shannoncode.errors import ArgumentError, WrongTypeError

# Any buffer, a path ("-" is standard input) or a binary file. Python 3.11 has no type for "any buffer".
Source = Any


def is_path(source: Source) -> bool:
    return isinstance(source, str) or hasattr(source, "__fspath__")  # quicker than asking os.PathLike


def name_of(source: Source) -> str:
    """What to call the source in a result or a message."""
    name: Any = source if is_path(source) else getattr(source, "name", None) if hasattr(source, "read") else None
    return os.fsdecode(name) if is_path(name) else "<data>"


def bytes_of(buffer: Any) -> memoryview:
    """A buffer's bytes in row-major order. They are copied only if they do not already lie that way."""
    try:
        held = memoryview(buffer)
    except (TypeError, ValueError):
        if getattr(getattr(buffer, "dtype", None), "kind", None) in ("m", "M"):  # NumPy lends no buffer of times
            return memoryview(buffer.tobytes())
        raise WrongTypeError(f"expected something that holds bytes, not {type(buffer).__name__}.") from None
    if held.format == "O":
        raise ArgumentError("an array of Python objects has no bytes to read. Convert it to numbers or text.")
    return held.cast("B") if held.c_contiguous and held.nbytes else memoryview(held.tobytes())


def _read_some(file: Any, most: int) -> Any:
    """Nothing only at the end. A file that was left non-blocking gives None at a pause, which is waited out."""
    while (piece := file.read(most)) is None:
        select.select([file], [], [])
    return piece


def _read(file: Any, size: int) -> Iterator[memoryview]:
    while True:
        pieces, missing = [], size
        while missing and (piece := _read_some(file, missing)):  # a raw file may give less than was asked
            if isinstance(piece, str):
                raise ArgumentError(f"{name_of(file)} is open as text. Open it with mode 'rb'.")
            pieces.append(piece)
            missing -= len(piece)
        if pieces:
            yield memoryview(b"".join(pieces))
        if missing:
            return


def chunks(source: Source, size: int) -> Iterator[memoryview]:
    """The source's bytes in pieces of exactly `size`, but for the last. None is empty, and each may be kept."""
    if isinstance(source, str) and source == "-":
        if sys.stdin is None:
            raise ArgumentError("standard input is closed. Name a file.")
        yield from _read(sys.stdin.buffer, size)
    elif is_path(source):
        with open(source, "rb") as file:
            yield from _read(file, size)
    elif hasattr(source, "read") and not isinstance(source, mmap.mmap):
        yield from _read(source, size)
    else:
        data = bytes_of(source)
        yield from (data[at : at + size] for at in range(0, len(data), size))


def files_in(path: str | os.PathLike[str], on_error: Callable[[OSError], None]) -> Iterator[str | os.PathLike[str]]:
    """A file itself, or the regular files at any depth in a folder, by name. Links to folders are not followed."""
    if path == "-" or not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=on_error):
        subfolders.sort()
        yield from filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names)))
