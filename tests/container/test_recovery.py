"""Recovery from damage at every place in small files."""

import io
import itertools
import random
import tracemalloc

import pytest

import shannoncode as sc
from shannoncode.container import header_search
from shannoncode.container.decoding import Decoder
from shannoncode.container.encoding import encode_stream
from shannoncode.container.frames import Chain, Header
from shannoncode.container.recovery import recover
from shannoncode.container.settings import choose
from shannoncode.methods.registry import BY_NUMBER
from tests.samples import noise, prose

SIZE = 600


def frame(data, size=SIZE):
    """The file, and the start, end and content of each block."""
    pieces = []
    encode_stream(data, choose("ans")._replace(block_size=size), lambda piece: pieces.append(bytes(piece)), 1)
    ends = [5, *list(itertools.accumulate(map(len, pieces)))[1::2]]
    contents = [data[at : at + size] for at in range(0, len(data), size)]
    return b"".join(pieces), list(zip(ends, ends[1:], contents, strict=False))


def recovered(blob):
    out, findings = io.BytesIO(), []
    recover(io.BytesIO(blob), Decoder(None, 1, None), out.write, findings.append)
    return out.getvalue(), findings


DATA = prose(2 * SIZE) + noise(SIZE) + prose(SIZE + 300, 1)
BLOB, BLOCKS = frame(DATA)
NEAR_HEADERS = [at for start, _, _ in BLOCKS for at in range(start - 5, start + 22)]


def test_the_search_computes_the_header_checksum_of_every_length():
    generator, lengths = random.Random(0), set()
    for _ in range(500):
        method, size = BY_NUMBER[generator.randrange(6)], 1 + generator.getrandbits(generator.choice([6, 13, 20, 24]))
        packed_size, model = generator.randrange(size) if method.number else size, generator.choice([b"", b"name"])
        chain = Chain()
        before, header = (
            chain.write(Header(method, size, packed_size, model, generator.randbytes(8), False)) for _ in "ab"
        )
        seed, at = int.from_bytes(before[-4:], "little"), generator.randrange(len(header))
        assert header_search.corrected(header[:at] + bytes([header[at] ^ 0x81]) + header[at + 1 :], seed) == header
        lengths.add(len(header) - 4)
    assert lengths == set(range(10, 22))


@pytest.mark.parametrize("number", [0, 2, 4, 9])
def test_a_short_block_is_tried_if_it_is_stored_or_has_either_number_of_the_usual_method(number):
    chain, header = Chain(), Header(BY_NUMBER[number], 100, 50 if number else 100, b"", noise(8), False)
    chain.write(header)
    data = memoryview(b"\xff" + chain.write(header) + b"\xff" * 200)
    assert header_search.search(data, 2, 0, 0, "bwt") == (-1 if number == 2 else 1)
    assert header_search.search(data, 2, 0, 0, None) == -1


def test_no_flipped_bit_moves_an_offset_or_goes_unnoticed():
    for at, bit in itertools.product(NEAR_HEADERS, (0, 6, 7)):
        out, findings = recovered(BLOB[:at] + bytes([BLOB[at] ^ 1 << bit]) + BLOB[at + 1 :])
        (finding,) = findings
        lost = finding.size * ("zeros" in finding.outcome)
        assert out == DATA[: finding.start] + bytes(lost) + DATA[finding.start + lost :]
        assert lost <= SIZE


@pytest.mark.parametrize(("new", "length"), [(bytes(40), 40), (noise(3), 3), (b"", 1), (b"", 700), (noise(30), 0)])
def test_every_untouched_block_is_given_and_nothing_else(new, length):
    for at in NEAR_HEADERS:
        blob = BLOB[:at] + new + BLOB[at + length :]
        out, findings = recovered(blob)
        assert findings or blob == BLOB
        assert out == DATA or not all(finding.harmless for finding in findings)
        for start, end, content in BLOCKS:
            assert content in out or (at < end and at + length > start), at
            out = out.replace(content, b"", 1)
        assert not any(out)


@pytest.mark.parametrize("appended", [b"short", prose(5000, 2)], ids=["short", "long"])
def test_a_frame_after_any_cut(appended):
    for cut in [*NEAR_HEADERS[1:], *range(30, len(BLOB), 97)]:
        out, findings = recovered(BLOB[:cut] + sc.compress(appended, "ans"))
        whole = b"".join(content for _, end, content in BLOCKS if end <= cut)
        assert out in (whole + bytes(size) + appended for size in (0, SIZE, 300)), cut
        assert not all(finding.harmless for finding in findings)


@pytest.mark.parametrize("size", [20_000, 2000])
@pytest.mark.parametrize("padding", [0, 300])
def test_stored_shz_data_is_not_taken_for_content(size, padding):
    inner = frame(prose(6000, 3), 1500)[0]
    blob, blocks = frame(noise(padding) + inner + noise(padding, 1), size)
    assert {block.method for block in sc.inspect(blob).blocks} == {"stored"}
    start = blocks[-1][0]
    damages = [(start, bytes(15), 15), (start + 5, b"xyz", 3)]
    damages += [(start + 40, new, length) for new, length in ((b"x", 1), (b"", 9), (bytes(500), 0), (b"", 10**6))]
    for at, new, length in damages:
        try:
            out = recovered(blob[:at] + new + blob[at + length :])[0]
        except sc.ShannonError:
            out = b""
        assert out.rstrip(b"\0") == b"".join(content for _, _, content in blocks[:-1]).rstrip(b"\0"), (at, new, length)


@pytest.mark.parametrize("size", [1 << 20, 1 << 24])
@pytest.mark.parametrize(("new", "length"), [(b"", 1), (b"abc", 0)])
def test_nor_when_the_header_before_it_changes_length(size, new, length):
    inner = sc.compress(noise(1_500_000), "ans")
    blob = frame(inner, size)[0]
    assert recovered(blob[:7] + new + blob[7 + length :])[0] == bytes(len(inner[:size])) + inner[size:]


def test_a_long_search_holds_only_a_window_of_a_pipe():
    pieces = itertools.chain([BLOB[:100]], itertools.repeat(noise(1 << 20), 150), [sc.compress(b"found"), b""])

    class Pipe:
        rest = b""

        def read(self, size):
            self.rest = self.rest or next(pieces, b"")
            piece, self.rest = self.rest[:size], self.rest[size:]
            return piece

    out = io.BytesIO()
    recovered(BLOB[:5] + BLOB[25:])
    tracemalloc.start()
    try:
        recover(Pipe(), Decoder(None, 1, None), out.write, str)
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()
    assert out.getvalue() == bytes(SIZE) + b"found"
