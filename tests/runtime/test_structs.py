import ctypes
from typing import NamedTuple

import pytest

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import F32, I8, I64, U8, U16
from shannoncode.runtime.spans import Out, Span, fill, stack, view
from shannoncode.runtime.structs import Struct, field


class Inner(Struct):
    small: int = field(I8)
    real: float = field(F32)


class Outer(Struct):
    flag: int = field(I8)
    counts: Out[U16] = field(U16, 3)
    first: Inner = field(Inner)
    others: Out[Inner] = field(Inner, 2)
    large: int = field(I64)


@kernel
def fill_second(held: Out[Outer]) -> int:
    outer, local = held[1], stack(Inner, 2)
    local[1].small = 0x1FF
    outer.flag, outer.large = local[1].small, 1 << 40
    outer.counts[2] += 7
    outer.first.real = 2.5
    outer.others[1].small += len(outer.counts)
    return len(held)


def test_a_kernel_and_python_see_the_same_fields():
    buffer = memoryview(bytearray(2 * Outer.nbytes))
    assert fill_second(buffer) == 2
    outer = Outer(buffer[Outer.nbytes :])
    assert (outer.flag, outer.large, list(outer.counts), outer.first.real) == (-1, 1 << 40, [0, 0, 7], 2.5)
    assert [inner.small for inner in outer.others] == [0, 3]
    assert not any(buffer[: Outer.nbytes])


class Job(NamedTuple):
    outer: Outer
    data: Span[U8]
    scale: float


@kernel
def restart(first: int, job: Job, last: int) -> None:
    fill(view(job.outer.first, U8), 0)
    job.outer.flag, job.outer.large = first, job.data[last] * job.scale


def test_a_named_tuple_takes_an_argument_for_each_field():
    outer = Outer(memoryview(bytearray(b"\1" * Outer.nbytes)))
    restart(5, outer.buffer, b"\2\3", 4.0, 1)
    assert (outer.flag, outer.large, outer.first.small, outer.first.real) == (5, 12, 0, 0)
    assert outer.others[0].small == 1
    with pytest.raises(TypeError, match="takes 5 arguments"):
        restart(5, (outer.buffer, b"\2\3", 4.0), 1)


@pytest.mark.parametrize(("buffer", "error"), [(bytearray(Outer.nbytes - 1), ValueError), (bytes(64), TypeError)])
def test_a_struct_needs_a_whole_and_writable_buffer(buffer, error):
    with pytest.raises(error, match="outer"):
        restart(5, buffer, b"\2\3", 4.0, 1)


def test_the_layout_is_that_of_c():
    class InnerInC(ctypes.Structure):
        _fields_ = (("small", ctypes.c_int8), ("real", ctypes.c_float))

    class OuterInC(ctypes.Structure):
        _fields_ = (
            *(("flag", ctypes.c_int8), ("counts", ctypes.c_uint16 * 3)),
            *(("first", InnerInC), ("others", InnerInC * 2), ("large", ctypes.c_int64)),
        )

    assert Outer.nbytes == ctypes.sizeof(OuterInC)
    assert all(member.offset == getattr(OuterInC, name).offset for name, member in Outer.fields.items())
