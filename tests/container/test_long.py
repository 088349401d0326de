"""Matches that reach earlier blocks."""

import functools
import io
import itertools
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shannoncode as sc
from shannoncode.container import history, long_blocks, long_recovery, recovery
from shannoncode.container.decoding import Decoder, Scanner
from shannoncode.container.frames import Chain
from shannoncode.container.settings import choose
from tests.reference import frames
from tests.samples import METHODS, noise, prose, run

MIB = 1 << 20


def edited(data, seed, edits):
    """As a later release of something is: some bytes changed in place, and some inserted."""
    chooser, data = random.Random(seed), bytearray(data)
    for _ in range(edits):
        at = chooser.randrange(len(data))
        data[at : at + chooser.choice([0, 9, 9])] = chooser.randbytes(9)
    return bytes(data)


@functools.cache
def two_releases():
    first = noise(1_500_000) + prose(1_200_000)
    return first + edited(first, 1, 100)


def flushed(pieces, **options):
    """A block for each piece."""
    with sc.open(held := io.BytesIO(), "wb", **options) as file:
        for piece in pieces:
            file.write(piece)
            file.flush()
    return held.getvalue()


@pytest.mark.parametrize("level", [1, 2, 4])
def test_a_second_release_costs_next_to_nothing(level):
    data = two_releases()
    blob = sc.compress(data, level=level, long=True)
    assert len(blob) < 1.02 * len(sc.compress(data[: len(data) // 2], level=level))
    assert sc.decompress(blob) == data


def test_a_fast_method_is_given_the_distant_matches_within_its_block():
    data = edited(noise(300_000) * 3, 0, 9)
    blob = sc.compress(data, "huffman", long=True)
    assert len(blob) < 310_000
    assert frames.decompress(blob) == sc.decompress(blob) == data


@pytest.mark.parametrize("method", METHODS)
def test_any_method_agrees_with_a_decoder_written_from_the_specification(method):
    first = prose(700) + noise(1500)
    pieces = [first, prose(300, 1) + edited(first, 2, 3), noise(50)]
    blob = flushed(pieces, method=method, long=True)
    assert frames.decompress(blob) == sc.decompress(blob) == b"".join(pieces)
    assert sc.inspect(blob).blocks[1].packed_size < 600


@pytest.mark.parametrize("window", [1024, 5000, 1 << 14, 100_003])
def test_the_ring_grows_and_wraps_whatever_the_blocks(window, monkeypatch):
    monkeypatch.setattr(history, "_FIRST_CAPACITY", 1000)
    chooser, pieces = random.Random(window), [noise(3000)]
    for seed in range(60):
        source = b"".join(pieces[-6:])[-chooser.randint(1, 2 * window) :]
        pieces.append(edited(source[: chooser.randint(1, 30_000)] + noise(chooser.randint(1, 2000), seed), seed, 2))
    blob = flushed(pieces, level=1, long=window)
    assert frames.decompress(blob) == sc.decompress(blob) == sc.open(io.BytesIO(blob)).read() == b"".join(pieces)
    assert len(blob) < len(flushed(pieces, level=1)) or window == 1024


@pytest.mark.parametrize("window", [700_001, 3_000_001, True])
def test_data_in_memory_is_its_own_window(window, monkeypatch):
    data = b"".join(edited(noise(600_000), seed, 20) + prose(1000, seed) for seed in range(13))
    through_a_ring = sc.compress(bytearray(data), level=1, long=window)
    assert sc.open(io.BytesIO(through_a_ring)).read() == data
    monkeypatch.delattr(history, "moved")
    assert sc.compress(memoryview(b"!" + data)[1:], level=1, long=window) == through_a_ring
    assert sc.decompress(through_a_ring) == data


def test_nothing_is_copied_from_beyond_the_window():
    pieces = [noise(50_000), noise(100_000, 1), noise(50_000)]
    assert len(flushed(pieces, level=1, long=1 << 16)) > 200_000
    assert len(flushed(pieces, level=1, long=18)) < 151_000


def test_one_block_is_written_as_without_it():
    assert sc.compress(prose(5000), long=True) == sc.compress(prose(5000))


def test_every_interface_gives_the_same_bytes_and_reads_them(tmp_path):
    data = two_releases()
    blob = sc.compress(data, level=1, long=True, threads=1)
    compressor, decompressor = sc.Compressor(level=1, long=True, threads=3), sc.Decompressor()
    assert compressor.compress(data[:999]) + compressor.compress(bytearray(data[999:])) + compressor.flush() == blob
    (tmp_path / "x").write_bytes(data)
    assert Path(sc.compress_file(tmp_path / "x", level=1, long=30)).read_bytes() == blob
    for words in ("-1 --long", "--long=30 -1", "-1 --long=1GiB -"):
        assert run("shz", *words.split(), input=data).stdout == blob
    assert (
        run("shz", "-d", input=blob + blob).stdout == run("shz", "-d", "--long=31", input=blob).stdout * 2 == data * 2
    )
    assert b"".join(decompressor.decompress(blob[at : at + 99_999]) for at in range(0, len(blob), 99_999)) == data
    assert sc.decompress(io.BytesIO(blob)) == data
    assert sc.decompress(run("shannoncode", "compress", "-mlz", "-c", "--long", tmp_path / "x").stdout) == data


@pytest.mark.parametrize("window", [1 << 14, True])
def test_seeks_agree_with_a_plain_file(window):
    pieces = [edited(prose(9000), seed, 5) for seed in range(20)]
    blob = flushed(pieces, level=1, long=window)
    plain = io.BytesIO(b"".join(pieces) + b"between" + b"".join(pieces[::-1]))
    file = sc.open(io.BytesIO(blob + sc.compress(b"between") + flushed(pieces[::-1], level=1, long=window)))
    chooser = random.Random(0)
    for _ in range(300):
        at = chooser.choice([chooser.randrange(370_000), max(plain.tell() + chooser.randint(-30_000, 9000), 0)])
        at, size = min(at, len(plain.getbuffer())), chooser.choice([1, 5000, 40_000])
        assert file.seek(at) == plain.seek(at)
        assert file.read(size) == plain.read(size)


def test_memory_is_checked_as_the_content_grows_and_not_by_the_window():
    blob = flushed([bytes(MIB // 4)] * 120, method="huffman", long=True)
    assert 30 * MIB < sc.inspect(blob).memory < 33 * MIB
    assert len(sc.decompress(blob, memory_limit=sc.inspect(blob).memory)) == 30 * MIB
    with pytest.raises(sc.LimitError, match=r"window of 1,024 MiB, the data needs 11 MiB .* limit is 10 MiB"):
        sc.decompress(blob, memory_limit=10 * MIB)


def test_what_is_compressed_within_a_limit_decodes_within_it():
    data = two_releases() * 5
    assert run("shz", "-dM20", input=run("shz", "-1M20", "--long", input=data).stdout).stdout == data


@pytest.mark.parametrize(
    "options",
    [{"long": 5}, {"long": 35}, {"long": 100}, {"long": -1}, {"long": "1G"}, {"long": True, "model": "uniform"}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(sc.ArgumentError, match="long"):
        sc.compress(b"", **options)


def recovered(blob):
    result = run("shz", "-d", "--recover", input=blob)
    lines = result.stderr.decode().splitlines()
    named = [
        [int(number.replace(",", "")) for number in found]
        for line in lines
        for found in re.findall(r"bytes ([\d,]+) to ([\d,]+) are lost", line)
    ]
    return result.returncode, result.stdout, named


@pytest.mark.parametrize("damage", ["a payload", "a header"])
def test_recovery_gives_all_but_what_a_lost_block_took_with_it(damage):
    a, b, c, d = (noise(100_000, seed) for seed in range(4))
    pieces = [a, b, c + b[:70_000] + d, a[:30_000], b[:50_000] + c]
    blob = bytearray(flushed(pieces, level=1, long=True))
    assert recovered(blob) == (0, b"".join(pieces), [])
    second = blob.index(b[:99])
    at = second + 500 if damage == "a payload" else second - 40
    blob[at : at + 12] = b"\xff" * 12
    status, content, named = recovered(blob)
    starts = [0, *itertools.accumulate(map(len, pieces))]
    assert (status, len(content)) == (1, starts[-1])
    assert named == [[100_000, 199_999], [300_000, 369_999], [starts[4], starts[4] + 49_999]]
    assert content == a + bytes(100_000) + c + bytes(70_000) + d + a[:30_000] + bytes(50_000) + c


def test_recovery_gives_up_on_a_block_that_is_lost_in_too_many_pieces(monkeypatch, tmp_path):
    monkeypatch.setattr(long_recovery, "_MOST_RANGES", 2)
    a, b = noise(9000), noise(9000, 1)
    pieces = [a, b, b[:2000] + a[:2000] + b[3000:5000] + a[3000:5000] + b[6000:], noise(500, 2)]
    blob, out = bytearray(flushed(pieces, level=1, long=True)), io.BytesIO()
    blob[blob.index(b[:99]) + 50] ^= 1
    recovery.recover(io.BytesIO(blob), Decoder(None, 1, None), out.write, id)
    assert out.getvalue() == a + bytes(20_000) + pieces[3]


def reframed(*frames_of_blocks):
    chain = Chain()
    return b"".join(
        chain.write(header._replace(last=number == len(blocks))) + payload
        for blocks in frames_of_blocks
        for number, (header, payload) in enumerate(blocks, 1)
    )


def test_a_block_states_its_true_position_in_a_frame_of_long_blocks():
    first, second = list(Scanner(io.BytesIO(flushed([noise(999)] * 2, level=1, long=True))).blocks())[:2]
    (plain,), (empty,) = (Scanner(io.BytesIO(sc.compress(data))).blocks() for data in (b"plain", b""))
    assert sc.decompress(reframed([empty, first, empty, second, plain], [first])) == (
        noise(999) * 2 + b"plain" + noise(999)
    )
    for wrong in ([[first, first]], [[plain, first]], [[first, plain, second]], [[first, empty], [second]]):
        with pytest.raises(sc.CorruptDataError, match="does not follow"):
            sc.decompress(reframed(*wrong))


def test_positions_go_on_past_32_and_36_bits():
    """A matcher and a decoder are each moved on to just before the boundary."""
    data = noise(5000)
    for boundary in (1 << 32, 1 << 36):
        settings, decoded, sizes = choose(level=1, long=30_001), history.History(), []
        matcher = long_blocks.Matcher(settings)
        for held in (matcher._history, decoded):
            held.start(30_001)
            held.skip_to(boundary - 7000)
        decoded.next_position = decoded.end
        for piece in (data, edited(data, 1, 2), edited(data, 2, 2)):
            header, payload, _ = matcher.packer(settings, memoryview(piece), False)(memoryview(bytearray(9000)), id)
            assert [bytes(c) for c in Decoder(None, 1, None).contents([(header, payload)], history=decoded)] == [piece]
            sizes.append(len(payload))
        assert max(sizes[1:]) < 1500


def test_one_block_without_a_match_is_written_as_without_it():
    assert sc.compress(noise(400_000), level=1, long=True) == sc.compress(noise(400_000), level=1)


def test_runs_are_left_to_the_method():
    chooser = random.Random(0)
    marks = [chooser.randbytes(6) for _ in range(50)]
    data = b"".join(chooser.choice(marks) + b"\xfa\xfb\xff" * chooser.randrange(200, 230) for _ in range(8000))
    assert len(sc.compress(data, level=1, long=True)) < 1.01 * len(sc.compress(data, level=1))


@pytest.mark.parametrize("repeated", [1000, 600_000, 800_000])
def test_numbers_lose_nothing_by_a_match(repeated):
    walk = np.cumsum(np.random.default_rng(0).integers(-999, 999, 2_000_000, np.int32), dtype=np.int32)
    walk[1_200_000:][:repeated] = walk[:repeated]
    blob = sc.compress(walk, "array", long=True)
    assert len(blob) < len(sc.compress(walk, "array")) + 100
    assert sc.decompress(blob) == walk.tobytes()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_ring_is_not_held_twice_as_it_grows_nor_filled_for_what_is_lost():
    script = """
from shannoncode.container.history import History
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
block, before, history = memoryview(bytes(1 << 20)), peak(), History()
history.start(1 << 28)
history.skip_to(1 << 40)
history.start(1 << 28)
for _ in range(70): history.append(block)
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script], timeout=60)) < 90
