"""Each stage of the `array` method against NumPy, and then its inverse."""

import numpy as np
import pytest

from shannoncode.coders.residuals.packing import add_packed, pack
from shannoncode.counting.merge_sort import sort_numbers
from shannoncode.models.arrays.column import Column
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import I32x16, I64x16
from shannoncode.runtime.scalars import I32, I64, U8
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.sources.layouts import FLOAT, SIGNED
from shannoncode.transforms.arrays import representation as maps
from shannoncode.transforms.arrays.dictionary import Dictionary, rank_words
from shannoncode.transforms.arrays.elements import gather, scatter
from shannoncode.transforms.arrays.prediction import CHUNK, Filter, accumulate, difference, run_filter, run_lpc
from shannoncode.transforms.arrays.representation import divide_out, from_latents, to_integers
from tests.samples import needs_compiler

pytestmark = needs_compiler
NONE = np.empty(0, np.uint8)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def column(*fields, multiplier=1.0, divisor=1.0):
    """Its first fields: count, stride, size, kind, big_endian, mapping, shift, base, multiple and top."""
    held = np.zeros(Column.nbytes // 8, np.int64)
    held[: len(fields)], held[10:12] = fields, np.array([multiplier, divisor]).view(np.int64)
    return held


@kernel
def there_and_back(held: Span[Column], source: Span[U8], words: Out[U8], same: Out[I32], target: Out[U8]) -> None:
    gather(held[0].elements, source, words)
    scatter(I32x16, held[0].elements, same[: held[0].elements.count], target)


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">i2", ">i4"])
@pytest.mark.parametrize("channels", [1, 3])
def test_elements_become_words_and_come_back(rng, dtype, channels):
    source = np.frombuffer(rng.bytes(37 * channels * np.dtype(dtype).itemsize), dtype)
    held = column(37, source.itemsize * channels, source.itemsize, SIGNED, dtype[0] == ">")
    words, target = np.zeros(48, np.int32), np.zeros_like(source)
    there_and_back(held, source, words, source[::channels].astype(np.int32), target)
    assert words[:37].tolist() == target[::channels].tolist() == source[::channels].tolist()
    assert np.count_nonzero(target) <= 37


@kernel
def represented(held: Span[Column], words: Span[I64], latents: Out[I64], back: Out[I64], widths: Out[U8]) -> None:
    elements, representation = held[0].elements, held[0].representation
    to_integers(I64x16, elements, representation, words, latents)
    divide_out(I64x16, representation, latents)
    for at in range(len(latents)):
        back[at] = latents[at]
    from_latents(I64x16, elements, representation, back, widths)


def represent(floats, *fields, **scale):
    words = floats.view(np.int64)
    latents, back, widths = np.zeros_like(words), np.zeros_like(words), np.zeros(len(words), np.uint8)
    represented(column(len(words), 8, 8, FLOAT, 0, *fields, **scale), words, latents, back, widths)
    return latents, words - back, widths


def test_ordered_bits_and_magnitudes_keep_their_order_and_every_bit(rng):
    floats = np.frombuffer(rng.bytes(8 * 160))
    for mapping, keys in ((maps.ORDERED, floats), (maps.MAGNITUDE, -abs(floats))):
        latents, missed, _ = represent(floats, mapping)
        finite = np.isfinite(floats)
        assert not missed.any()
        assert np.argsort(latents[finite]).tolist() == np.argsort(keys[finite]).tolist()


def test_decimals_with_a_common_multiple_are_their_quotients(rng):
    quotients = rng.integers(-(10**9), 10**9, 160)
    latents, missed, _ = represent((7 + 25 * quotients) / 1000, maps.SCALED, 0, 7, 25, divisor=1000.0)
    assert (latents.tolist(), missed.any()) == (quotients.tolist(), False)


def test_fixed_point_is_linear_and_misses_only_its_raw_bits(rng):
    floats = np.concatenate([rng.uniform(-8, 8, 152), [0.0, -0.0, 1e-9, -1e-320, 9.0, np.inf, np.nan, -np.nan]])
    latents, missed, widths = represent(floats, maps.FIXED_POINT, 0, 0, 0, 1023 + 2)
    assert np.abs(latents[:152] - floats[:152] * 2**21).max() <= 2
    assert latents[152:].tolist() == [0, -1, 1, -2, 1, 1, 1, -2]
    assert all(0 <= rest < 2**width for rest, width in zip(missed.tolist(), widths.tolist(), strict=True))


def test_a_dictionary_ranks_floats_by_value_unless_they_are_many(rng):
    floats, ranks, held = rng.choice(rng.normal(size=40), 160), np.zeros(160, np.int32), bytearray(Dictionary.nbytes)
    entries, expected = np.unique(floats, return_inverse=True)
    assert rank_words(floats, 160, 8, True, 55.0, NONE, ranks, held) == len(entries)
    assert (np.frombuffer(held, count=len(entries)).tolist(), ranks.tolist()) == (entries.tolist(), expected.tolist())
    assert rank_words(rng.normal(size=160), 160, 8, True, 55.0, NONE, ranks, held) == 0


@kernel
def differenced(values: Out[I64], back: Out[I64]) -> None:
    difference(I64x16, values, stack(U8, 1)[:0])
    accumulate(I64x16, values[16:], back[16:], accumulate(I64x16, values, back[:16], 0))


def test_differences_wrap_and_come_back(rng):
    values = np.frombuffer(rng.bytes(8 * 80), np.int64)
    differences, back = values.copy(), np.zeros_like(values)
    differenced(differences, back)
    assert (differences.tolist(), back.tolist()) == (np.diff(values, prepend=0).tolist(), values.tolist())


@kernel
def filtered(held: Span[Filter], values: Out[I32], spare: Out[I32], sign: int) -> None:
    if len(spare):
        run_lpc(held[0], values, spare, sign)
    else:
        run_filter(held[0], 1, values, values, stack(U8, 1)[:0], 0, sign)


@pytest.mark.parametrize("lags", [(50, 17), (99, 48), (3, 1)])
def test_a_filter_subtracts_its_prediction_and_adds_it_back_whatever_the_values(rng, lags):
    held, spare = np.zeros(Filter.nbytes // 8, np.int64), np.zeros(CHUNK * (lags[1] < 16), np.int32)
    held[:5], at = (2, lags[0], -4096, lags[1], 8192), np.arange(CHUNK)
    for bits in (12, 31):
        values = rng.integers(-(2**bits), 2**bits, CHUNK, np.int32)
        filtered(held, residuals := values.copy(), spare, -1)
        far, near = (np.roll(values, lag) * (lag <= (at % 256 if len(spare) else at & -16)) for lag in lags)
        assert bits == 31 or residuals.tolist() == (values + far - 2 * near).tolist()
        filtered(held, residuals, spare, 1)
        assert residuals.tolist() == values.tolist()


@kernel
def packed_and_back(widths: Span[U8], values: Span[I64], out: Out[U8], back: Out[I64]) -> int:
    end = pack(I64x16, widths, values, out, 3)
    return end if add_packed(I64x16, widths, back, 0, 0, False, out, 3) == end else -1


@pytest.mark.parametrize("widest", [0, 3, 14, 16, 28, 32, 56, 64])
def test_raw_bits_lie_end_to_end(rng, widest):
    widths, out, back = rng.integers(0, widest + 1, 1024, np.uint8), bytearray(8400), np.zeros(1024, np.uint64)
    values = [int.from_bytes(rng.bytes(8), "little") % 2**width for width in widths.tolist()]
    starts = np.cumsum([3, *widths.tolist()]).tolist()
    assert packed_and_back(widths, np.array(values, np.uint64), out, back) == starts.pop()
    assert int.from_bytes(out, "little") == sum(value << start for value, start in zip(values, starts, strict=True))
    assert back.tolist() == values


@kernel
def sort(numbers: Out[I64], spare: Out[I64]) -> None:
    sort_numbers(numbers, spare)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 64, 333])
def test_merge_sort(rng, count):
    numbers = rng.choice(np.frombuffer(rng.bytes(800), np.int64), count)
    sort(ours := numbers.copy(), numbers.copy())
    assert ours.tolist() == sorted(numbers)
