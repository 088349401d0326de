import io
import itertools
import random

import numpy as np
import pytest
import scipy.stats
import zstandard

import shannoncode as sc
from shannoncode.methods import lz
from tests.reference import lz as reference
from tests.samples import ENGLISH, SOURCE, block_of, noise, payload_of, prose
from tests.trust import contents

efforts = pytest.mark.parametrize("effort", [1, 2, 3])


def edited(size, seed=0):
    """Copies from any distance and of any length, between runs of noise of any length."""
    chooser, data = random.Random(seed), bytearray(b"a")
    while len(data) < size:
        data += chooser.randbytes(int(2 ** chooser.uniform(-3, 9)))
        source = data[-min(int(2 ** chooser.uniform(0, 21)), len(data)) :][:2048]
        data += (source * (2048 // len(source) + 1))[: int(2 ** chooser.uniform(1, 11))]
    return bytes(data[:size])


SAMPLES = {
    "text": ENGLISH,
    "source": SOURCE,
    "every distance and length": edited(700_000),
    "a table": contents.table(150_000),
    "records amid others": b"".join(contents.cells(9000, seed) + edited(900, seed) for seed in range(30)),
    "zeros": bytes(600_000),
    "noise and then text": noise(250_000) + ENGLISH,
}


@efforts
@pytest.mark.parametrize("name", SAMPLES)
def test_a_decoder_written_from_the_specification_agrees(name, effort):
    block = SAMPLES[name]
    payload, _ = payload_of(lz, block, effort=effort)
    assert reference.decode(payload, len(block)) == block_of(lz, payload, len(block)) == block


@efforts
def test_any_size_and_any_period_round_trip(effort):
    blocks = [edited(size, size) for size in [*range(1, 200), *range(2000, 140_000, 4093), 2**17, 2**17 + 1]]
    blocks += [(noise(period) * 1000)[: period + 600 - 7 * period % 590] + noise(600, 1) for period in range(1, 100)]
    for block in blocks:
        assert sc.decompress(sc.compress(block, level=effort)) == block


@efforts
def test_the_streams_may_be_longer_than_the_block(effort):
    """A run of 262 takes four bytes to state, so these sequences have more symbols than their matches save."""
    block = contents.marked(400_000, 262, 64)
    assert sc.decompress(sc.compress(block, level=effort)) == block


def test_the_largest_block_has_the_greatest_offsets_and_lengths():
    block = ENGLISH + bytes((16 << 20) - 2 * len(ENGLISH)) + ENGLISH
    payload, _ = payload_of(lz, block)
    assert len(payload) < 1.1 * len(payload_of(lz, ENGLISH)[0])
    assert reference.decode(payload, len(block)) == block_of(lz, payload, len(block)) == block


@efforts
def test_a_repeat_of_noise_is_found_though_noise_is_skipped(effort):
    for size in range(300_000, 900_000, 99_991):
        assert len(sc.compress(noise(size) * 2, level=effort)) < 1.25 * size


@pytest.mark.parametrize(("level", "peer"), [(1, 1), (2, 3), (3, 9)])
def test_each_level_is_about_as_small_as_zstds(level, peer):
    samples = [prose(500_000), contents.table(500_000), contents.machine_code(200_000), edited(500_000)]
    ours = sum(len(sc.compress(data, level=level)) for data in samples)
    assert ours <= 1.005 * sum(len(zstandard.compress(data, peer)) for data in samples)


@pytest.mark.parametrize(("level", "peer"), [(1, 1), (2, 3), (3, 9)])
@pytest.mark.parametrize("records", [contents.cells, contents.symbol_table])
def test_records_with_counters_are_smaller_than_zstds(records, level, peer):
    data = records(400_000)
    assert len(sc.compress(data, level=level)) < len(zstandard.compress(data, peer))


def test_the_greatest_effort_leaves_chance_matches_among_digits():
    data = b"".join(b'{"sha256": "%s"},\n' % noise(32, row).hex().encode() for row in range(5000))
    assert len(sc.compress(data, level=3)) < 1.12 * 32 * 5000


def test_cheap_literals_do_not_spoil_the_matches_of_what_follows():
    first, second = contents.skewed(200_000, b"\0", b"\1" * 8), prose(200_000)
    apart = len(sc.compress(first, level=3)) + len(sc.compress(second, level=3))
    assert len(sc.compress(first + second, level=3)) < 1.05 * apart


@efforts
def test_only_records_have_delta_literals(effort):
    for block, delta in ((contents.cells(20_000), 1), (ENGLISH, 0), (SOURCE, 0)):
        assert next(reference.parts(payload_of(lz, block, effort=effort)[0]))[3] == delta


@pytest.mark.parametrize("tail", [0, 600], ids=["near the end", "far from it"])
def test_a_run_is_predicted_only_if_it_is_short_and_its_source_precedes_it(tail):
    """In the second of two sequences, whose raw bits are zeros."""
    for before, run, (symbol, offset) in itertools.product(
        [5, 6, 70], [4, 5, 6, 9, 10, 32, 33], [(12, 5), (15, 8), (16, 9), (32, 57)]
    ):
        if offset <= before + 2 + run:
            tokens, runs = bytes([min(before, 7), min(run, 7)]), bytes(n - 7 for n in (before, run) if n >= 7)
            literals = noise(before + run + tail)
            payload = uncoded(literals, tokens, bytes([8, symbol]), runs, delta=1)
            content = block_of(lz, payload, len(literals) + 4)
            assert content == reference.decode(payload, len(content))
            plain = content[before + 2 :][:run] == literals[before:][:run]
            assert plain != (run <= 32 and run <= offset <= before + 2)


def test_a_kilobyte_needs_no_tables_but_for_its_literals():
    for at in range(0, 9000, 1000):
        piece = SOURCE[at : at + 1000] or ENGLISH[at : at + 1000]
        assert len(payload_of(lz, piece)[0]) <= len(zstandard.compress(piece, 3)) + 8


@pytest.mark.parametrize("name", ["text", "a table", "noise and then text"])
def test_the_account_is_that_of_the_streams(name):
    block = SAMPLES[name]
    payload, account = payload_of(lz, block, itemised=True)
    literal_bits = match_bits = 0
    for streams, modes, _, _, last in reference.parts(payload):
        bits = [
            len(stream) * (8 if mode == 2 else scipy.stats.entropy(np.bincount(list(stream)), base=2))
            for stream, mode in zip(streams, modes, strict=True)
        ]
        literal_bits += bits[0]
        match_bits += sum(bits[1:]) + sum(max((symbol >> 3) - 1, 0) for symbol in streams[2])
        if last:
            break
    assert (account.ideal_bits, account.match_bits) == pytest.approx((literal_bits + match_bits, match_bits))
    coder_bits = 8 * (account.size - account.model_bytes - account.framing_bytes) - account.table_bits
    assert 0 <= coder_bits <= 8 + 36 * 2 ** payload[0] + account.table_bits / 1000


def uncoded(literals, tokens, symbols, runs=b"", lengths=b"", delta=0):
    """A payload of one part and one lane, whose raw bits, if any, are zeros."""
    bits = str(delta)
    for stream, order in zip((literals, tokens, symbols, runs, lengths), (6, 6, None, 3, 3), strict=True):
        number = f"{len(stream) + 2**order:b}" if order else ""
        bits += "0" * (len(number) - (order or 0) - 1) + number + "10" * bool(stream)
    header = int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))
    return b"\0" + header + literals + tokens + symbols + runs + lengths + b"\0"


@pytest.mark.parametrize("log_lanes", range(8))
def test_a_state_goes_without_a_word_if_none_is_left(log_lanes):
    """No encoder writes this, but the format says what it holds, for any number of lanes."""
    header = int("0" + "0001001011000" + "00" + "1000000" + "1000" * 2 + "0", 2).to_bytes(4)  # 536 coded literals
    states = int(("11111" + "01" * 15) * 2**log_lanes + "0" * (-35 * 2**log_lanes % 8), 2)
    payload = bytes([log_lanes]) + uncoded(noise(600), b"", b"")[1:-1] + header
    payload += states.to_bytes(-(-35 * 2**log_lanes // 8), "little")
    assert block_of(lz, payload, 1136) == reference.decode(payload, 1136)


@pytest.mark.parametrize("tail", [0, 600], ids=["near the end", "far from it"])
def test_each_offset_and_length_is_checked(tail):
    literals, token = b"abc" + bytes(tail), bytes([2 << 3 | 3])
    assert block_of(lz, uncoded(literals, token, b"\x0a"), 7 + tail) == b"abcabca" + bytes(tail)
    for payload in (
        uncoded(literals, token, b"\x0b"),  # an offset of 4
        uncoded(literals, token, b"\x03"),  # likewise, as a recent one
        uncoded(literals, token, b"\xff"),  # too wide
        uncoded(literals, bytes([3 << 3 | 3]), b"\x0a"),  # too long
        uncoded(literals, bytes([1 << 3 | 3]), b"\x0a"),  # too short
        uncoded(literals, bytes([31 << 3 | 3]), b"\x0a", lengths=b"\xff" * 4),
        uncoded(literals, bytes([2 << 3 | 7]), b"\x0a", runs=b"\xff" * 4),
        uncoded(literals, bytes([2 << 3 | 7]), b"\x0a"),  # no run length
        uncoded(literals, token, b"\x0a", runs=b"\0"),  # one too many
        b"\x08" + uncoded(literals, token, b"\x0a")[1:],
        b"",
    ):
        with pytest.raises(sc.CorruptDataError):
            block_of(lz, payload, 7 + tail)


@efforts
def test_blocks_give_the_same_bytes_however_they_are_made(effort):
    data = edited(700_000) * 13
    blob = sc.compress(data, level=effort, threads=1)
    with sc.open(held := io.BytesIO(), "wb", level=effort, threads=3) as file:
        file.write(data)
    assert held.getvalue() == blob
    assert len(sc.inspect(blob).blocks) > 1
    assert sc.decompress(blob) == data
