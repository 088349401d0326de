"""Named fields in memory, as a C struct has them.

    class Lane(Struct):
        position: int = field(I64)
        counts: Out[U32] = field(U32, 256)

A Struct is an element like any other: `view(span, Lane)[2].position += 1`, `stack(Lane, 8)`, `lanes: Out[Lane]`.
An item or a parameter `lane: Lane` is a reference, never a copy. Python reads the same fields through `Lane(buffer)`.
"""

from typing import Any

from shannoncode.runtime.scalars import Element

_CACHE_LINE = 64
_FORMATS = {"U8": "B", "U16": "H", "U32": "I", "U64": "Q", "I8": "b", "I16": "h", "I32": "i", "I64": "q"}
_FORMATS |= {"F32": "f", "F64": "d"}


class Field:
    def __init__(self, element: Any, count: int | None) -> None:
        self.element, self.count, self.offset = element, count, 0
        self.size = element.bits // 8 * (1 if count is None else count)
        nested = isinstance(element, Layout)
        self.alignment: int = element.alignment if nested else min(self.size & -self.size, _CACHE_LINE)

    def __get__(self, struct: "Struct", _: type) -> Any:
        held, size = struct.buffer[self.offset : self.offset + self.size], self.element.bits // 8
        if isinstance(self.element, Layout):
            values: Any = [self.element(held[at:]) for at in range(0, self.size, size)]
        else:
            values = held.cast(_FORMATS[self.element.__name__])  # type: ignore[call-overload]
        return values[0] if self.count is None else values


def field(element: type, count: int | None = None) -> Any:
    """A number or a Struct; or, with a count, a span of them."""
    return Field(element, count)


class Layout(Element):
    """Fields lie in the order of their definition, each aligned to its size as far as a cache line."""

    def __init__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> None:
        cls.fields = {name: member for name, member in members.items() if isinstance(member, Field)}
        cls.alignment, end = max((member.alignment for member in cls.fields.values()), default=1), 0
        for member in cls.fields.values():
            member.offset = end + -end % member.alignment
            end = member.offset + member.size
        cls.nbytes = end + -end % cls.alignment

    @property
    def bits(cls) -> int:
        return 8 * cls.nbytes

    def __repr__(cls) -> str:
        fields = (f"{name}: {member.element!r} * {member.count}" for name, member in cls.fields.items())
        return f"{cls.__name__}({', '.join(fields)})"


class Struct(metaclass=Layout):
    def __init__(self, buffer: memoryview) -> None:
        self.buffer = buffer
