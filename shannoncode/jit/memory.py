"""Memory for kernels. A page fault costs as much as coding the page, so pages are reused, or made huge."""

import collections
import contextlib
import ctypes
import io
import mmap
import threading

_HUGE_PAGE = 2 << 20
_KEPT_BYTES = 16 << 20  # the most that a thread keeps, for each purpose, between calls

_LARGEST_SPARE = 5 << 20

_kept = threading.local()
_spares: collections.deque[memoryview] = collections.deque(maxlen=8)
_uninitialised_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)


def _prefer_huge_pages(buffer: memoryview) -> None:
    if len(buffer) >= _HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
        address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
        start = address - address % mmap.PAGESIZE
        ctypes.pythonapi.madvise(ctypes.c_void_p(start), ctypes.c_size_t(len(buffer)), mmap.MADV_HUGEPAGE)


def zeros(size: int) -> memoryview:
    """Fresh, page-aligned bytes that go back to the system with the last view of them."""
    try:
        buffer = memoryview(mmap.mmap(-1, max(size, 1), access=mmap.ACCESS_COPY))[:size]
    except OSError as error:
        raise MemoryError(f"cannot allocate {size:,} bytes") from error
    _prefer_huge_pages(buffer)
    return buffer


def scratch(size: int, purpose: str = "work") -> memoryview:
    """Page-aligned bytes of any content, good until this thread asks again for the same purpose."""
    if size > _KEPT_BYTES:
        return zeros(size)
    buffer: memoryview | None = getattr(_kept, purpose, None)
    if buffer is None or len(buffer) < size:
        buffer = zeros(size)
        setattr(_kept, purpose, buffer)
    return buffer[:size]


def blank(size: int) -> io.BytesIO:
    """Bytes to be written in place through getbuffer(), every one, and then taken by getvalue() without a copy."""
    stream = io.BytesIO(_uninitialised_bytes(None, size))
    if size >= _HUGE_PAGE:
        _prefer_huge_pages(stream.getbuffer())
    return stream


def borrow(size: int) -> memoryview:
    """Bytes of any content that, unlike scratch(), may pass between threads."""
    with contextlib.suppress(IndexError):
        spare = _spares.pop()
        if len(spare) >= size:
            return spare[:size]
    return zeros(size)


def give_back(buffer: memoryview) -> None:
    """Offer what borrow() gave for reuse. Nothing may use it afterwards."""
    whole = memoryview(buffer.obj)
    if len(whole) <= _LARGEST_SPARE:
        _spares.append(whole)
