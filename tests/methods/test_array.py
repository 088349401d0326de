import array
import io
import json
import struct
import wave
from random import Random

import numpy as np
import pytest

import shannoncode as sc
from shannoncode import methods
from shannoncode.container.settings import LEVELS
from shannoncode.counting.recurrence import recurring_words
from shannoncode.sources import layouts
from tests.reference import frames
from tests.samples import dirty_workspaces, payload_of, prose, run
from tests.trust import arrays
from tests.trust.arrays import npy, walk

MIB = 1 << 20


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def choices(file):
    return [line for block in sc.inspect(file).blocks for line in block.choices]


def methods_in(file):
    return [block.method for block in sc.inspect(file).blocks]


@pytest.mark.parametrize("name", arrays.CHOICES)
def test_each_kind_of_array_gets_its_choices(name):
    file = sc.compress(arrays.chosen(name), "array")
    assert [word for word in arrays.CHOICES[name][1] if word not in " ".join(choices(file))] == []
    assert sc.decompress(file) == arrays.chosen(name).tobytes()


@pytest.mark.parametrize("seed", range(6))
def test_every_bit_of_odd_arrays_comes_back_from_both_decoders(seed):
    random = Random(seed)
    for turn in range(100):
        odd = arrays.odd_array(random, random.choice([1, 9, 70, 600, 600, 3000, 20_000]))
        file = sc.compress(odd, "array")
        assert sc.decompress(file) == odd.tobytes()
        assert turn % 4 or odd.size > 3000 or frames.decompress(file) == odd.tobytes()


def test_the_payload_owes_nothing_to_what_its_buffers_held(monkeypatch):
    random = Random(0)
    odd = [arrays.odd_array(random, random.choice([9, 600, 9000])) for _ in range(60)]
    clean = [sc.compress(each, "array") for each in odd]
    dirty_workspaces(monkeypatch)
    assert [sc.compress(each, "array") for each in odd] == clean
    assert list(map(sc.decompress, clean)) == [each.tobytes() for each in odd]


@pytest.mark.parametrize("dtype", ["<i2", ">i2", ">u4", "<i8", ">f4", "<f8", ">c8", "M8[ns]"])
def test_a_random_walk_costs_the_entropy_of_its_steps_in_any_dtype(rng, dtype):
    values = 20_000 + rng.integers(-8, 8, 30_000).cumsum() + np.arange(30_000) // 2
    assert 4 < 8 * len(sc.compress(values.astype(dtype))) / len(values) < 4.2


def test_the_shape_is_used(rng):
    steps = rng.integers(-2, 2, (300, 301))
    surface = steps.cumsum(0).cumsum(1).astype("i4")
    assert 8 * len(sc.compress(surface)) / surface.size < 2.1
    assert len(sc.compress(surface.ravel(), "array")) > 2 * len(sc.compress(surface))


def test_whatever_holds_numbers_is_taken_as_numbers(rng):
    import pandas as pd

    values = walk(rng, 3000).round(2)
    expected = sc.compress(values)
    assert methods_in(expected) == ["array"]
    for holder in (array.array("d", values), memoryview(values), pd.Series(values), np.repeat(values, 2)[::2]):
        assert sc.compress(holder) == expected
    assert sc.compress(values.tobytes(), dtype="float64") == sc.compress(io.BytesIO(values), dtype=float) == expected
    times = pd.Series(pd.date_range("2020", periods=3000, freq="h", tz="Asia/Seoul"))
    assert methods_in(sc.compress(times, level=1)) == ["array"]


def test_an_array_of_uint8_is_numbers_unless_it_holds_a_file(rng):
    chord = (128 + 40 * np.sin(np.arange(30_000) / [[0.71], [1.3], [2.9]]).sum(0)).astype("u1")
    assert len(sc.compress(chord)) < 0.5 * len(sc.compress(chord.tobytes()))
    content = npy(walk(rng, 3000).round(2))
    assert sc.compress(np.frombuffer(content, "u1")) == sc.compress(content)


def test_bfloat16_is_a_float(rng):
    weights = rng.normal(0, 0.02, 5000).astype(pytest.importorskip("ml_dtypes").bfloat16)
    for file in (sc.compress(weights), sc.compress(npy(weights)), sc.compress(weights.tobytes(), dtype="bfloat16")):
        assert "5,000 bfloat16: magnitudes" in choices(file)[0]


def test_headers_say_where_the_numbers_are(rng):
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(arrays.chosen("stereo").tobytes())
    by_columns = np.asfortranarray((walk(rng, 90, 70) * 9).astype("i4"))
    for content, expected in [
        (sound.getvalue(), ["1,201 int16", "channel before"]),
        (npy(by_columns), ["6,300 int32", "rows before"]),
        (arrays.tensors(), ["630 bfloat16", "99 int64"]),
    ]:
        file = sc.compress(content, "array")
        assert sc.decompress(file) == content
        assert all(words in " ".join(choices(file)) for words in expected)


def test_a_header_from_python_2_is_read_in_silence(rng, recwarn):
    content = npy((walk(rng, 90, 70) * 9).astype("i4")).replace(b"(90, 70), }  ", b"(90L, 70L), }")
    assert b"90L" in content
    assert "6,300 int32" in choices(sc.compress(content, "array"))[0]
    assert not recwarn


@pytest.mark.parametrize(
    "tensor",
    [
        {"dtype": "F32", "shape": [10**30, 7], "data_offsets": [3, 0]},
        {"dtype": "F64", "shape": [-5, 2.5, "x"], "data_offsets": [0, 8]},
        {"dtype": "I16", "shape": [2] * 5000, "data_offsets": [-50, 8]},
        {"dtype": "I16", "shape": [900], "data_offsets": [10**40]},
        {"dtype": [], "shape": None},
        7,
    ],
)
def test_a_header_that_lies_costs_only_size(tensor):
    text = json.dumps({"a": tensor, "b": {"dtype": "U32", "shape": [3, 500], "data_offsets": [1, 2]}}).encode()
    saved = npy(np.arange(1000))
    for content in (len(text).to_bytes(8, "little") + text + prose(9000), saved[:999], saved[:50], saved + prose(900)):
        for method in (None, "array"):
            assert sc.decompress(sc.compress(content, method)) == content


@pytest.mark.parametrize("channels", [None, 0, 3, 65535])
@pytest.mark.parametrize("size", [0, 7, 2**32 - 1])
def test_a_wav_header_that_lies_costs_only_size(channels, size):
    form = b"" if channels is None else struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, channels, 8000, 0, 0, 24)
    content = b"RIFF\0\0\0\0WAVE" + form + struct.pack("<4sI", b"data", size) + prose(9000)
    assert sc.decompress(sc.compress(content)) == content


@pytest.mark.parametrize("level", [1, 4])
def test_the_file_does_not_depend_on_how_the_content_was_cut(rng, tmp_path, level):
    """Blocks end inside an element."""
    grid = (walk(rng, 500, 501, 3) * 3).astype("i4")[..., :3].copy()
    content, compressor = npy(grid), sc.Compressor(level=level)
    expected = sc.compress(content, level=level, threads=1)
    assert set(methods_in(expected)) == {"array"}
    assert len(expected) < 1.02 * len(sc.compress(grid))
    pieces = [content[:5], content[5:70], content[70 : MIB + 3], content[MIB + 3 :]]
    assert b"".join([*map(compressor.compress, pieces), compressor.flush()]) == expected
    with sc.open(tmp_path / "saved.shz", "wb", level=level, threads=2) as file:
        np.save(file, grid)
    (tmp_path / "grid").write_bytes(content)
    sc.compress_file(tmp_path / "grid", level=level)
    assert (tmp_path / "saved.shz").read_bytes() == (tmp_path / "grid.shz").read_bytes() == expected
    assert run("shz", f"-{level}", input=content).stdout == expected
    with sc.open(tmp_path / "saved.shz") as file:
        assert np.array_equal(np.load(file), grid)


@pytest.mark.parametrize("limit", ["12", "60"])
def test_a_file_made_within_a_memory_limit_decodes_within_it(rng, limit):
    content = npy((walk(rng, 900, 999) * 3).astype("i2"))
    file = run("shz", "-1", "-M", limit, input=content).stdout
    assert run("shz", "-d", "-M", limit, input=file).stdout == content


def test_dtype_names_raw_numbers(rng):
    stereo = arrays.chosen("stereo")
    assert run("shz", "--dtype", "(2,)int16", input=stereo.tobytes()).stdout == sc.compress(stereo)
    assert sc.decompress(sc.compress(stereo.tobytes() + b"odd", dtype=">f8")) == stereo.tobytes() + b"odd"
    for wrong in ("float33", "O", "U5", "(2,"):
        with pytest.raises(sc.ArgumentError, match="is not a dtype of numbers"):
            sc.compress(b"", dtype=wrong)
    with pytest.raises(sc.ArgumentError, match="no use for a dtype"):
        sc.compress(b"", "bwt", dtype="f4")


def test_the_default_is_near_the_better_of_bwt_and_array(rng):
    words = np.unique(prose(300_000).split(), return_inverse=True)[1]
    rows = rng.normal(size=(2000, 100)).astype("f4")
    kinds = [words, rows, np.concatenate([rows, rows]), rows[rng.integers(0, 99, 900)], walk(rng, 99, 999).round(1)]
    kinds += [np.frombuffer(prose(60_000), "u1").reshape(600, 100), np.zeros(9000), np.arange(5)]
    square, wide = rng.normal(size=(100, 100)).astype("f4"), rng.normal(size=(600, 600))
    kinds += [square + square.T, wide + wide.T, np.fft.fft(rng.normal(size=20_000)), np.arange(100_000) % 977]
    kinds += [rng.choice(rng.integers(0, 256, 12), 100_000).cumsum().astype("u1")]
    for values in kinds:
        assert len(sc.compress(values)) <= 1.05 * min(len(sc.compress(values, name)) for name in ("bwt", "array"))
    assert [methods_in(sc.compress(values, level=2)) for values in kinds[1:4:2]] == [["array"], ["lz"]]


@pytest.mark.parametrize("long", [False, True])
def test_array_holds_the_largest_block_of_any_level(monkeypatch, long):
    monkeypatch.setattr(methods.mix, "encode", lambda *_: None)  # it would take seconds to lose
    values = np.arange(max(size for _, size in LEVELS.values()) // 8) ** 2
    packed = sc.compress(values, level=9, long=long)
    assert (methods_in(packed), sc.decompress(packed) == values.tobytes()) == (["array"], True)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("count", [1000, 300_000])
def test_the_estimate_of_recurring_values_is_near_their_number(rng, dtype, count):
    values = rng.choice(rng.normal(size=count // 2), count).astype(dtype)
    values[::3] = 0
    exact = np.sum(np.unique(values, return_counts=True)[1] > 1)
    assert recurring_words(values.data.cast("B"), values.itemsize) == pytest.approx(exact, rel=0.25)


def test_bwt_sees_at_most_an_excerpt_where_array_clearly_wins(rng, monkeypatch):
    encode, sizes = methods.bwt.encode, []
    monkeypatch.setattr(methods.bwt, "encode", lambda block, *rest: sizes.append(len(block)) or encode(block, *rest))
    for values in (rng.normal(size=200_000).astype("f4"), (walk(rng, 500, 400) * 9).astype("i4")):
        assert methods_in(sc.compress(values)) == ["array"]
    assert sum(sizes) < 20_000


@pytest.mark.parametrize("name", arrays.CHOICES)
def test_the_account_explains_the_payload(name):
    values = arrays.chosen(name)
    payload, account = payload_of(
        methods.array, values.tobytes(), layout=layouts.of_dtype(values.dtype, values.shape), itemised=True
    )
    coder = 8 * (len(payload) - account.model_bytes - account.framing_bytes) - account.table_bits
    assert account.ideal_bits <= account.table_bits + 1e-6
    assert abs(coder) < 500


def test_the_report_says_what_prediction_saved(rng):
    values = rng.integers(-2, 2, 50_000).cumsum() + np.arange(50_000) // 2 * 3
    for source in (values, npy(values)):
        coding = next(each for each in sc.report(source).methods if each.method == "array")
        assert coding.ledger.total == pytest.approx(8 * len(sc.compress(source, "array")))
        assert 9 < coding.prediction_saved / len(values) < np.log2(np.ptp(values)) - 2  # a step takes over 2 bits
