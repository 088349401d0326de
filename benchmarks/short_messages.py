"""Pieces of 200 bytes under a trained model, against zstd with a dictionary trained on the same text."""

import sys
from pathlib import Path
from statistics import mean

import zstandard

import shannoncode as sc
from benchmarks.timing import header, race, row

PIECE = 200


def main(path: str) -> None:
    """Train on the first nine tenths of a text, and code the rest."""
    text = Path(path).read_bytes()
    pieces = [text[at : at + PIECE] for at in range(0, len(text) - PIECE + 1, PIECE)]
    training, held_out = pieces[: len(pieces) * 9 // 10], pieces[len(pieces) * 9 // 10 :]
    header(["200-byte messages", "bytes each, with framing", "model, bytes", "µs in / out"], 1)

    def show(name: str, model_size: int, encode, decode) -> None:
        blobs = [*map(encode, held_out)]
        seconds = race(lambda: [*map(encode, held_out)], lambda: [*map(decode, blobs)])
        row(
            [
                name,
                f"{mean(map(len, blobs)):.1f}",
                f"{model_size:,}",
                " / ".join(f"{s / len(blobs) * 1e6:.0f}" for s in seconds),
            ]
        )

    dictionary = zstandard.train_dictionary(112_640, training)
    peer = zstandard.ZstdCompressor(19, dictionary).compress, zstandard.ZstdDecompressor(dictionary).decompress
    show("zstd -19, dictionary", len(dictionary.as_bytes()), *peer)
    for order in (1, 2, 3, 4):
        q = sc.models.train(b"".join(training), order)
        show(
            f"order {order}",
            len(q.to_bytes()),
            lambda m, q=q: sc.compress(m, model=q),
            lambda b, q=q: sc.decompress(b, q),
        )


if __name__ == "__main__":
    main(sys.argv[1])
