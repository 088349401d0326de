"""Each primitive against NumPy or Python's own integers. test_targets.py runs this file again for other CPUs."""

import sys

import numpy as np
import pytest

from shannoncode.runtime import scalars as s
from shannoncode.runtime import vectors as v
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import (
    ZIP_LOW,
    F32x16,
    I16x16,
    I32x8,
    I32x16,
    U8x16,
    U8x32,
    U8x256,
    U16x32,
    U16x256,
)
from shannoncode.runtime.scalars import F32, I16, I32, I64, U8, U16, U32
from shannoncode.runtime.spans import Out, Span, Table, append, copy, fill, read, stack, view, write

SQUARES = Table(U16, lambda: [n * n for n in range(256)])


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@kernel
def words(x: int, out: Out[I64]) -> None:
    out[0], out[1], out[2] = s.shift_right(x, 60), s.leading_zeros(x), s.trailing_zeros(x)
    out[3], out[4], out[5] = s.count_ones(x), s.swap_bytes(x), s.reverse_bits(x)
    out[6], out[7], out[8] = s.divide(x, 7), x * x + x, s.where(x < 0, 3, 4)


@pytest.mark.parametrize("x", [1, 40, -8, 2**62 + 12345])
def test_words_are_64_bits_and_wrap(x):
    out, u = np.zeros(9, np.uint64), x % 2**64
    words(x, out)
    text = f"{u:064b}"
    swapped = int.from_bytes(u.to_bytes(8, "big"), "little")
    expected = [u >> 60, text.index("1"), text[::-1].index("1"), text.count("1"), swapped, int(text[::-1], 2)]
    assert out.tolist() == [*expected, u // 7, (x * x + x) % 2**64, 3 if x < 0 else 4]


@kernel
def memory(data: Span[U8], out: Out[U8], start: int, stop: int) -> int:
    fill(out, 0)
    copy(out[8:], data[start:stop])
    write(out, 1, U32, read(data, 3, U32))
    room = stack(I64, 4)
    for at in s.unrolled(4):
        room[at] = SQUARES[data[at]]
    return room[0] + room[3] + len(view(data, U16))


@pytest.mark.parametrize(("start", "stop"), [(2, 5), (8, 1000), (7, 3), (50, 60)])
def test_spans_slice_within_their_parent(start, stop):
    data, out = bytes(range(10, 20)), bytearray(b"?" * 16)
    assert memory(data, out, start, stop) == 10**2 + 13**2 + 5
    assert out == b"\0" + data[3:7] + bytes(3) + data[start:stop].ljust(8, b"\0")


def test_a_kernel_refuses_to_write_to_read_only_memory():
    with pytest.raises(TypeError, match="read-write"):
        memory(bytes(10), bytes(16), 0, 0)


@kernel
def fixed_point(x: Span[I16], y: Span[I16], out: Out[I32]) -> int:
    a, b = v.load(I16x16, x, 0), v.load(I16x16, y, 0)
    v.store(out, 0, (a + b * 3 - (a >> 2)) ^ (~b << 1))
    v.store(out, 16, v.add_saturating(a, b))
    v.store(out, 32, v.add_saturating(v.reinterpret(a, U16), 30000))
    v.store(out, 48, v.multiply_high(v.opaque(a), b))
    v.store(out, 64, v.multiply_rounding(a, b))
    v.store(out, 80, s.where(a < b, max(a, 0), min(abs(b), a)))
    v.store(out, 96, v.with_lane(v.shuffle(a, b, ZIP_LOW), 5, v.largest(a)))
    v.store(out, 112, v.multiply_add_pairs(a, b))
    out[120] = v.total(v.convert(a, I32)) + b[3]
    return v.mask_bits(a >= b)


def test_integer_lanes(rng):
    x, y = rng.integers(-32767, 32768, (2, 16), np.int16)
    out = np.zeros(121, np.int32)
    mask = fixed_point(x, y, out)
    a, b = x.astype(int), y.astype(int)
    zipped = np.stack([a, b], 1).ravel()[:16]
    zipped[5] = a.max()
    expected = [
        (x + y * 3 - (x >> 2)) ^ (~y << 1),
        (a + b).clip(-32768, 32767),
        (a % 65536 + 30000).clip(0, 65535),
        a * b >> 16,
        (a * b + 2**14) >> 15,
        np.where(a < b, a.clip(0), np.minimum(abs(b), a)),
        zipped,
        (a * b).reshape(8, 2).sum(1),
        [a.sum() + b[3]],
    ]
    assert out.tolist() == np.concatenate(expected).tolist()
    assert mask == sum(1 << lane for lane in range(16) if a[lane] >= b[lane])


@kernel
def floats(x: Span[F32], out: Out[F32]) -> float:
    a = v.load(F32x16, x, 0)
    v.store(out, 0, a * a + 1 / a - v.splat(F32x16, 0.1))
    return v.total(a)


def test_float_lanes_are_never_fused_or_reordered(rng):
    x, out = rng.random(16, np.float32) * 1000, np.zeros(16, np.float32)
    total = floats(x, out)
    assert out.tolist() == (x * x + 1 / x - np.float32(0.1)).tolist()
    while len(x) > 1:
        x = x[: len(x) // 2] + x[len(x) // 2 :]
    assert total == x[0]


@kernel
def movements(x: Span[I32], indexes: Span[U8], packed: Out[U8], out: Out[I32]) -> int:
    a = v.load(I32x16, x, 0)
    size = v.store_selected(packed, 3, a, a)
    lanes, start = v.load_selected(packed, 3 + size, a)
    v.store(out, 0, lanes + start - 3)
    v.store(out, 16, v.lookup(SQUARES, a & 255))
    v.store(out, 32, v.pick_bytes(v.load(U8x16, view(x, U8), 0), v.load(U8x32, indexes, 0)))
    return size


def test_lanes_move_as_documented(rng):
    x = rng.integers(-(2**31), 2**31, 16, np.int32)
    indexes = rng.integers(0, 256, 32, np.uint8)
    packed, out = bytearray(67), np.zeros(64, np.int32)
    size = movements(x, indexes, packed, out)
    assert packed[3 : 3 + size] == x[x < 0].astype("<u2").tobytes()
    picked = np.where(indexes < 128, x.view(np.uint8)[indexes & 15], 0)
    assert out.tolist() == np.concatenate([np.where(x < 0, x & 0xFFFF, 0), (x & 255) ** 2, picked]).tolist()


@kernel
def permutations(table: Span[U16], x: Span[U16], y: Span[U16], out: Out[U16]) -> None:
    a, b = v.load(U16x32, x, 0), v.load(U16x32, y, 0)
    v.store(out, 0, v.permute(v.load(U16x256, table, 0), a))
    v.store(out, 32, v.permute(v.load(U8x256, table, 0), v.reinterpret(a, U8)))
    v.store(out, 96, v.compress(a, a < b))
    v.store(out, 128, v.expand(a, a < b, b))
    v.store(out, 160, v.funnel_shift(a, b, a))
    v.store(out, 192, v.popcount(a))
    words = v.load(I32x8, view(x, I32), 0)
    v.store(out, 256, v.reinterpret(v.pick_words(v.load(I32x8, view(table, I32), 0), words), U16))
    v.store(out, 224, v.majority(a, b, v.load(U16x32, table, 0)))


def test_wide_permutes_have_a_portable_form(rng):
    table, (a, b) = rng.integers(0, 2**16, 256, np.uint16), rng.integers(0, 2**16, (2, 32), np.uint16)
    out, expanded, c = np.zeros(272, np.uint16), b.copy(), table[:32]
    permutations(table, a, b, out)
    expanded[a < b] = a[: sum(a < b)]
    expected = [
        table[a & 255],
        table[a.view(np.uint8)] & 255,
        [*a[a < b], *[0] * sum(a >= b)],
        expanded,
        (a.astype(np.int64) << 16 | b) >> (a & 15) & 0xFFFF,
        [int(lane).bit_count() for lane in a],
        a & b | a & c | b & c,
        table.view(np.uint32)[a.view(np.uint32)[:8] & 7].view(np.uint16),
    ]
    assert out.tolist() == np.concatenate(expected).tolist()


@kernel
def twice(target: list[object], objects: Span[I64]) -> None:
    for at in range(2 * len(objects)):
        if not append(target, objects, at >> 1):
            return


def test_a_list_gets_a_reference_to_each_object():
    item, target = object(), [1]
    objects = np.array([item] * 2000)
    before = sys.getrefcount(item)
    twice(target, objects)
    assert sys.getrefcount(item) == before + 4000
    assert target == [1, *[item] * 4000]
    with pytest.raises(SystemError):
        twice((), objects)
