"""Memory, as a kernel sees it."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, Self, TypeVar, overload

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.scalars import U8, CompiledOnly
from shannoncode.runtime.structs import Struct

E = TypeVar("E", covariant=True)
T = TypeVar("T")


class Span(Generic[E]):
    """A run of elements. From Python, pass any contiguous buffer: its bytes are taken as they are.

    An index is unchecked and never counts from the end. A slice is clamped, so it cannot leave its parent.
    """

    def __len__(self) -> int:
        raise CompiledOnly

    @overload
    def __getitem__(self: "Span[int]", at: int) -> int: ...
    @overload
    def __getitem__(self: "Span[float]", at: int) -> float: ...
    @overload
    def __getitem__(self, at: int) -> E: ...
    @overload
    def __getitem__(self, at: slice) -> Self: ...
    def __getitem__(self, at: int | slice) -> Any:
        raise CompiledOnly


class Out(Span[E]):
    """A span that the kernel may write. A value is cut down to the element's width."""

    def __setitem__(self, at: int, value: float) -> None:
        raise CompiledOnly


class Table(Span[E]):
    """Constants, computed when the kernel is compiled and stored in its code."""

    def __init__(self, element: type[E], values: Callable[[], Iterable[float]]) -> None:
        self.element, self.values = element, values


def stack(element: type[T], count: int) -> Out[T]:
    """Uninitialised room until the function returns. count is a literal or a global; keep to 32 kB or so."""
    raise CompiledOnly


def view(span: Span[Any] | Struct, element: type[T]) -> Out[T]:
    """The same bytes as other elements."""
    raise CompiledOnly


def read(span: Span[Any], at: int, element: type[int]) -> int:
    """The little-endian number that starts at span[at], however it is aligned."""
    raise CompiledOnly


def write(span: Out[Any], at: int, element: type[int], value: int) -> None:
    """The inverse of read."""
    raise CompiledOnly


def copy(target: Out[T], source: Span[T]) -> None:
    """Copy as much of source as fits to the start of target. They may overlap."""
    raise CompiledOnly


def prefetch(span: Span[Any], at: int) -> None:
    """Start fetching span[at] into the cache. Any index is safe."""
    raise CompiledOnly


def fill(span: Out[Any], value: float) -> None:
    for at in range(len(span)):
        span[at] = value


@outlined
def copy_match(out: Out[U8], at: int, offset: int, length: int) -> None:
    """An LZ77 match, exactly, for an offset from 1 to `at` and a length that fits."""
    source, stop = at - offset, at + length
    while at < stop:  # a match that overlaps its source doubles with each step
        copy(out[at:stop], out[source:at])
        at = min(2 * at - source, stop)


def append(target: list[Any], objects: Span[int], at: int) -> bool:
    """target.append(objects[at]), where objects is the buffer of a NumPy array of objects, as a Span[I64].

    False if memory has run out: then return at once, and the kernel's call raises MemoryError.
    """
    raise CompiledOnly
