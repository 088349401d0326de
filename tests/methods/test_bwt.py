import bz2
import lzma
import math
import random
import struct
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xxhash

from shannoncode.errors import CorruptDataError
from shannoncode.methods import bwt, bwt_text
from tests.reference import bwt as reference
from tests.reference.parts import RangeDecoder
from tests.samples import block_of, dirty_workspaces, payload_of
from tests.trust import contents

ENGLISH = (Path(__file__).parents[2] / "corpora" / "english.txt").read_bytes()


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def drawn(pieces, count, weights=None):
    return b"".join(random.Random(1).choices(pieces, weights, k=count))


def machine_code():
    """Calls to a few functions, with a long match among them."""
    chooser, code = random.Random(2), bytearray()
    for call in range(1500):
        code += b"\x48\x89\xc7\x31\xc0\x90\xe8" + struct.pack("<i", 4096 * chooser.randrange(8) - len(code))
        code += bytes(700) if call == 800 else b""
    return bytes(code) + b"\xe8\0\0"


def stereo_walk(frames):
    chooser, left, right, samples = random.Random(3), 0, 0, bytearray()
    for _ in range(frames):
        left, right = left + 37 + (chooser.random() < 0.1), right + 101
        samples += struct.pack("<HH", left % 65536, right % 65536)
    return bytes(samples)


SAMPLES = {
    "english": ENGLISH[:4000],
    "matches": ENGLISH[:900] + b"x" * 5000 + ENGLISH[100:800] + b"abc" * 400 + b"!",
    "long runs": drawn([b"a" * 9, b"b", b"cd"], 8000, [200, 2, 1]) + drawn([b"q" + bytes([n]) for n in range(9)], 1500),
    "calls": machine_code(),
    "samples": stereo_walk(5000),
    "several segments": drawn([b"zero ", b"one "], 16000),
    "run lengths": contents.runs(100_000).translate(b"abcd" * 64),
    "bitmap": contents.bitmap(30_000),
    "fasta": contents.fasta(17_000),
    "table": contents.symbol_table(66_000) + ENGLISH[:5000],
}


def encode(block):
    return payload_of(bwt, block, 0xFF)[0]


def decode(packed, size):
    return block_of(bwt, packed, size)


def accountants(monkeypatch):
    """The reference's range decoders from now on, each adding up -log2 of the probability of all that it decodes."""
    made = []

    class Accountant(RangeDecoder):
        def __init__(self, payload, byte):
            super().__init__(payload, byte)
            self.stream_bytes, self.ideal_bits = len(payload) - byte, 0.0
            made.append(self)

        def narrow(self, start, frequency, p):
            self.ideal_bits += p - math.log2(frequency)
            super().narrow(start, frequency, p)

        def bit(self, probability):
            bit = super().bit(probability)
            self.ideal_bits += 16 - math.log2(probability if bit else 2**16 - probability)
            return bit

    monkeypatch.setattr(reference, "RangeDecoder", Accountant)
    return made


@pytest.mark.parametrize("name", SAMPLES)
def test_a_decoder_written_from_the_specification_agrees_on_the_bytes_and_the_ledger(name, monkeypatch):
    streams, block = accountants(monkeypatch), SAMPLES[name]
    packed, account = payload_of(bwt, block, itemised=True)
    assert reference.decode(packed, len(block)) == block == decode(packed, len(block))
    stream_bytes, ideal_bits = sum(one.stream_bytes for one in streams), sum(one.ideal_bits for one in streams)
    assert encode(block) == packed
    assert account[:5] == pytest.approx((len(packed), 0, len(packed) - stream_bytes, ideal_bits, ideal_bits))
    assert all(0 <= 8 * one.stream_bytes - one.ideal_bits < 17 for one in streams)


def test_the_bytes_written_are_the_same_on_every_machine():
    assert xxhash.xxh64_hexdigest(b"".join(encode(SAMPLES[name]) for name in list(SAMPLES)[2:])) == "68b009ac8cea6172"


def test_every_small_size_round_trips_or_is_refused():
    for size in range(1, 300):
        for block in (ENGLISH[:size], bytes(size), (b"ab" * size)[:size]):
            packed = encode(block)
            assert decode(packed, size) == block if packed else size < 60


def test_more_groups_of_ties_than_their_numbers_can_count():
    tokens = [noise(24, seed) for seed in range(40_000)]
    block = b"".join(tokens + random.Random(5).sample(tokens, len(tokens)))
    packed = encode(block)
    assert len(packed) < 0.9 * len(block)
    assert decode(packed, len(block)) == block


def test_the_largest_block_round_trips_within_its_memory():
    block = (noise(1000) * 17_000)[: (16 << 20) - len(ENGLISH)] + ENGLISH
    packed = encode(block)
    assert len(packed) < 8000
    assert decode(packed, len(block)) == block
    assert bwt.memory(len(block)) < 250e6


def test_text_is_smaller_than_under_bzip2_and_xz():
    assert len(encode(ENGLISH)) < 0.97 * min(len(bz2.compress(ENGLISH)), len(lzma.compress(ENGLISH)))


def test_a_memoryless_source_costs_little_more_than_its_entropy():
    weights = [0.5, 0.25, 0.15, 0.1]
    entropy = -sum(p * math.log2(p) for p in weights)
    assert 8 * len(encode(drawn([b"A", b"C", b"G", b"T"], 200_000, weights))) / 200_000 < 1.03 * entropy


def test_noise_is_refused_unsorted_but_not_when_it_repeats(monkeypatch):
    assert len(encode(noise(50_000) * 2)) < 51_500
    monkeypatch.delattr(bwt_text.bwt, "forward")
    assert encode(noise(100_000)) is None


def test_filters_are_used_only_where_they_help():
    names = ["calls", "samples", "several segments", "run lengths", "fasta", "table"]
    chosen = [encode(SAMPLES[name])[0] & ~bwt_text.NEAR_OFFSETS for name in names]
    assert chosen == [bwt.BCJ, 4, bwt.NO_FILTER, bwt.RUN_LENGTH, bwt.UNWRAP, bwt_text.SPLIT]


def test_a_sparse_block_costs_little_more_than_its_entropy():
    block = drawn([b"\0", *(bytes([byte]) for byte in range(1, 256))], 1_000_000, [99 * 255] + [1] * 255)
    entropy = -sum(count * math.log2(count / len(block)) for count in Counter(block).values())
    assert 8 * len(encode(block)) < 1.03 * entropy


@pytest.mark.parametrize("make", [contents.fasta, contents.runs, contents.symbol_table])
def test_what_suits_lz77_is_no_larger_than_under_xz(make):
    block = make(200_000)
    assert len(encode(block)) < len(lzma.compress(block))


def test_a_text_that_is_noise_once_run_length_coded_is_stored():
    block = noise(40_000).replace(b"\0", b"\1") + bytes(200_000)
    packed = encode(block)
    assert len(packed) < 40_020
    assert decode(packed, len(block)) == reference.decode(packed, len(block)) == block


def outcome(packed, size):
    try:
        return decode(packed, size)
    except CorruptDataError as error:
        return str(error)


@pytest.mark.parametrize("name", ["english", "matches", "calls", "samples", "run lengths", "fasta", "table"])
def test_what_memory_held_before_changes_nothing_even_with_damage(name, monkeypatch):
    block, chooser = SAMPLES[name], random.Random(6)
    packed = encode(block)
    dirty_workspaces(monkeypatch)
    assert encode(block) == packed
    for trial in range(40):
        damaged = bytearray(packed[: chooser.randrange(len(packed))] if trial % 4 == 0 else packed)
        if trial % 4:
            damaged[chooser.randrange(12 if trial % 2 else len(packed))] ^= 1 << chooser.randrange(8)
        first = outcome(damaged, len(block))
        assert outcome(damaged, len(block)) == first


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (b"", "fields"),
        (b"\0\0\0\0\0\0", "fields"),
        (b"\0\x64\0\0\0\0\0", "fields"),
        (b"\0\0\0\0\x64\0\0", "fields"),
        (b"\x0c\0\0\0\0\0\0", "no filter 12"),
        (b"\x20\0\0\0\0\1\0\0\0", "extents"),
        (b"\x0a\0\x32\0\0\x32\0\0", "fields"),
        (b"\x0a\0\2\0\0\0\0\0\0\0\0a\x64", "runs"),
        (b"\x0a\0\2\0\0\0\0\0\4\0\0\x0a\0\0\0", "no filter 10"),
        (b"\x0b\2\0\2\0\0\0\0\0ab", "lines"),
        (b"\0\x28\0\0\0\0\0" + b"\xff" * 9, "match"),
    ],
)
def test_impossible_payloads_are_named(packed, cause):
    with pytest.raises(CorruptDataError, match=cause):
        decode(packed, 100)


def test_threads_share_nothing():
    blocks = list(SAMPLES.values()) * 4
    with ThreadPoolExecutor(4) as pool:
        packed = list(pool.map(encode, blocks))
        assert list(pool.map(decode, packed, map(len, blocks))) == blocks
    assert packed == list(map(encode, blocks))


def test_matches_are_coded_as_chains_only_where_some_are():
    once = ENGLISH[:5000] + contents.noise(300) + ENGLISH[5000:] + contents.noise(300)
    for block, near in ((once, 0), (contents.relatives(9000), bwt_text.NEAR_OFFSETS)):
        payload = encode(block)
        assert payload[0] == near
        assert int.from_bytes(payload[1:4], "little") > 0  # the bytes that matches took
