"""Our codec and its peers on one input."""

import functools

import numpy as np

import shannoncode as sc
from benchmarks import peers
from benchmarks.timing import race


def ours(data: bytes, **options) -> peers.Codec:
    options = {"threads": 1, **options}
    return peers.Codec(
        lambda: sc.compress(data, **options), lambda blob: sc.decompress(blob, threads=options["threads"])
    )


def compare(codecs: list[peers.Codec], data: bytes, seconds: float = 0.4) -> list[tuple[int, float, float]]:
    """For each: its size, and its seconds to encode and to decode. Each round trip is checked."""
    packed = [codec.encode() for codec in codecs]
    for codec, blob in zip(codecs, packed, strict=True):
        back = codec.decode(blob)
        if (back.astype(np.uint8).tobytes() if isinstance(back, np.ndarray) else bytes(back)) != data:
            raise SystemExit("a round trip changed the data")
    encoding = race(*(codec.encode for codec in codecs), seconds=seconds)
    decoding = race(
        *(functools.partial(c.decode, blob) for c, blob in zip(codecs, packed, strict=True)), seconds=seconds
    )
    return list(
        zip((codec.size(blob) for codec, blob in zip(codecs, packed, strict=True)), encoding, decoding, strict=True)
    )
