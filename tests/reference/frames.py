"""The "Frames" of docs/format/README.md."""

import io
from typing import NamedTuple

import xxhash

from tests.reference import array, bwt, huffman, long, lz, mix, static
from tests.reference.parts import leb128

METHODS = ["stored", "huffman", "ans", "arithmetic", "bwt", "mix", "lz", "array", "long", "bwt"]
GREATEST_SIZES = dict.fromkeys(METHODS, 2**24) | dict.fromkeys(["stored", "mix", "array", "long"], 2**25)
DECODERS = {
    "huffman": huffman.decode,
    "ans": static.decode_ans,
    "arithmetic": static.decode_arithmetic,
    "bwt": bwt.decode,
    "mix": mix.decode,
    "lz": lz.decode,
    "array": array.decode,
}


class Block(NamedTuple):
    method: str
    size: int
    identity: bytes
    digest: bytes
    payload: bytes
    last: bool = True


def blocks(file):
    stream = io.BytesIO(file)
    while stream.tell() == 0 or stream.tell() < len(file):
        assert stream.read(5) == b"\x89SHZ\x01"
        header_checksum, last = 1, False
        while not last:
            start, (kind,) = stream.tell(), stream.read(1)
            last, method, size = kind & 128, METHODS[kind & 63], leb128(stream)
            packed_size = size if method == "stored" else leb128(stream)
            identity, digest = stream.read(4 if kind & 64 else 0), stream.read(8)
            header_checksum = xxhash.xxh3_64_intdigest(file[start : stream.tell()], seed=header_checksum) % 2**32
            assert stream.read(4) == header_checksum.to_bytes(4, "little")
            assert size <= GREATEST_SIZES[method]
            assert method == "stored" or packed_size < size + 40 * (method == "long")
            yield Block(method, size, identity, digest, stream.read(packed_size), bool(last))


def content_of(block, model, earlier=b""):
    if block.method == "stored":
        assert block.digest == xxhash.xxh3_64_digest(block.payload)
        return block.payload
    if block.method == "long":
        (method, size, digest, payload), place = long.inner_block(block.payload)
        content = long.decode(content_of(Block(METHODS[method], size, b"", digest, payload), None), place, earlier)
    elif block.identity:
        assert block.identity == model.identity
        content = model.decode(block.method, block.payload, block.size)
    else:
        content = DECODERS[block.method](block.payload, block.size)
    assert block.digest == xxhash.xxh3_64_digest(block.payload, seed=xxhash.xxh3_64_intdigest(content))
    return content


def decompress(file, model=None):
    frames = [b""]
    for block in blocks(file):
        frames[-1] += content_of(block, model, frames[-1])
        frames += [b""] * block.last
    return b"".join(frames)
