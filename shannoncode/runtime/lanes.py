"""The kinds of SIMD vector, and the constants that name their lanes."""

from collections.abc import Iterable

from shannoncode.runtime.scalars import F32, F64, I16, I32, I64, U8, U16, U32, U64, Static
from shannoncode.runtime.spans import Table


class Lanes(Static):
    """A kind of vector, such as Lanes(U32, 16). It may be wider than the CPU's registers."""

    def __init__(self, element: type, count: int) -> None:
        self.element, self.count = element, count

    def __repr__(self) -> str:
        return f"{self.element.__name__}x{self.count}"


U8x16, U8x32, U8x64, U8x128, U8x256 = (Lanes(U8, count) for count in (16, 32, 64, 128, 256))
U16x8, U16x16, U16x32, U16x64, U16x128, U16x256 = (Lanes(U16, count) for count in (8, 16, 32, 64, 128, 256))
U32x16, U32x32, U32x64, U32x256 = (Lanes(U32, count) for count in (16, 32, 64, 256))
I32x8, I32x16, I32x32 = (Lanes(I32, count) for count in (8, 16, 32))
F32x4, F32x16, F32x32 = (Lanes(F32, count) for count in (4, 16, 32))
F64x2, F64x16, F64x32 = (Lanes(F64, count) for count in (2, 16, 32))
I16x16, I64x8, I64x16, U64x8 = Lanes(I16, 16), Lanes(I64, 8), Lanes(I64, 16), Lanes(U64, 8)


class Pattern(Static):
    """The lanes that a shuffle picks."""

    def __init__(self, lanes: Iterable[int]) -> None:
        self.lanes = tuple(lanes)

    def __repr__(self) -> str:
        return f"Pattern{self.lanes}"


# For 16 lanes: the first or the last halves of two vectors, interleaved; and each lane's number.
ZIP_LOW = Pattern(lane // 2 + lane % 2 * 16 for lane in range(16))
ZIP_HIGH = Pattern(lane + 8 for lane in ZIP_LOW.lanes)
LANE_NUMBERS = Table(I32, lambda: range(16))
# The second vector, moved up by so many lanes. The end of the first comes in below it.
UP_1, UP_2, UP_4, UP_8 = (Pattern(range(16 - lanes, 32 - lanes)) for lanes in (1, 2, 4, 8))
