"""How each golden file was made. `python -m tests.golden.samples` adds the missing ones, and never rewrites one.

The files in files/ stand for what users have stored: every release must open them, whatever its encoder writes.
contents.sha256 has the hash of each one's content. A file named NAME.MODEL.shz was coded under MODEL.shm.
"""

import functools
import hashlib
import io
import itertools
from pathlib import Path

import shannoncode as sc
from tests.trust import arrays
from tests.trust.contents import (
    bitmap,
    cells,
    fasta,
    fibonacci,
    machine_code,
    noise,
    periodic,
    prose,
    relatives,
    runs,
    skewed,
    sound,
    symbol_table,
    table,
    walk,
)

FOLDER = Path(__file__).parent / "files"
HASHES = FOLDER.parent / "contents.sha256"
MIB = 1 << 20

MODELS = {
    "order0": lambda: sc.models.train(prose(3000) + skewed(30000), 0),
    "order1": lambda: sc.models.train(prose(3000), 1),
    "order3": lambda: sc.models.train([prose(3000), skewed(90000)], 3),  # counts so large that they are shifted
    "order6": lambda: sc.models.train(periodic(3000) + prose(300), 6),
    "deep": lambda: sc.models.train(fibonacci(24), 0, smoothing=0),  # too deep a tree, so lengths are by package-merge
    "certain": lambda: sc.models.load({"a": 1}),
}

# For each name, the method and the content of each frame. Sizes do not divide by the lanes, so last steps are short.
SAMPLES = {
    "empty": [("bwt", b"")],
    "stored": [("ans", noise(100))],
    "stored.order0": [("arithmetic", noise(100))],
    "joined": [("huffman", prose(300)), ("ans", b""), ("arithmetic-o1", periodic(400)), ("ans", noise(20))],
    "blocks": [("huffman", b"a" * 2 * MIB + b"b" * 2 * MIB + prose(300))],
    "huffman": [("huffman", prose(300))],
    "huffman-deep": [("huffman", fibonacci(16))],
    "huffman-16-lanes": [("huffman", periodic(2**14 + 5))],
    "huffman-32-lanes": [("huffman", skewed(2**16 + 5))],
    "huffman-128-lanes": [("huffman", prose(1001) + b"z" * (2 * MIB - 1001))],
    "huffman-parts": [("huffman", skewed(2**17) + b"z" * 2**17 + prose(1001))],
    "huffman.order0": [("huffman", prose(300, 1))],
    "huffman-16-lanes.order0": [("huffman", skewed(2**14 + 5, seed=1))],
    "huffman.deep": [("huffman", fibonacci(6) + b"RSTUVWX" * 30)],
    "huffman.certain": [("huffman", b"a" * 300)],
    "ans": [("ans", prose(300))],
    "ans-2-lanes": [("ans", prose(2501))],
    "ans-16-lanes": [("ans", skewed(2**15 + 5))],
    "ans-32-lanes": [("ans", skewed(2**18 + 5))],
    "ans-15-bits": [("ans", b"e" * 2**15 + prose(30))],
    "ans-parts": [("ans", skewed(MIB, rare=b"t") + prose(1001))],
    "ans-o1": [("ans-o1", periodic(700))],
    "ans-o1-12-bits": [("ans-o1", fibonacci(22))],
    "ans-o1-32-lanes": [("ans-o1", b"abcde" * 52429 + prose(300))],
    "ans-o2": [("ans-o2", periodic(700))],
    "ans-o2-16-lanes": [("ans-o2", periodic(2**15 + 5))],
    "ans-o2-64-lanes": [("ans-o2", b"aabb" * (MIB // 4) + periodic(301))],
    "ans.order0": [("ans", prose(300, 1))],
    "ans.order1": [("ans", prose(300, 1))],
    "ans.order3": [("ans", prose(300, 1) + skewed(300, seed=1) + noise(5))],
    "ans.order6": [("ans", periodic(300, 1) + prose(100, 1))],
    "ans.certain": [("ans", b"a" * 300)],
    "arithmetic": [("arithmetic", prose(300))],
    "arithmetic-4-lanes": [("arithmetic", skewed(2**13 + 3))],
    "arithmetic-8-lanes": [("arithmetic", skewed(2**16 + 5))],
    "arithmetic-o1": [("arithmetic-o1", periodic(700))],
    "arithmetic-o1-4-lanes": [("arithmetic-o1", periodic(2**13 + 3))],
    "arithmetic-o2": [("arithmetic-o2", periodic(700))],
    "arithmetic-o2-8-lanes": [("arithmetic-o2", periodic(2**16 + 5))],
    "arithmetic.order0": [("arithmetic", prose(300, 1))],
    "arithmetic-8-lanes.order0": [("arithmetic", skewed(2**16 + 5, seed=1))],
    "arithmetic.order1": [("arithmetic", prose(300, 1))],
    "arithmetic.order3": [("arithmetic", prose(300, 1) + skewed(300, seed=1) + noise(5))],
    "arithmetic.order6": [("arithmetic", periodic(300, 1) + prose(100, 1))],
    "arithmetic.certain": [("arithmetic", b"a" * 300)],
    "bwt": [("bwt", prose(300))],
    "bwt-copies": [("bwt", prose(700) * 30 + b"!" + prose(700) * 9 + bytes(5000) + prose(200, 1))],
    "bwt-walks": [("bwt", noise(70_001).translate(b"t" * 12 + b"e" * 244))],
    "bwt-long-runs": [("bwt", b"".join(b"ab%c" % (48 + byte % 4) for byte in noise(3000)))],
    "bwt-differences": [("bwt", walk(2**14 + 5, 3))],
    "bwt-calls": [("bwt", machine_code(9000) + prose(100) * 9 + machine_code(9000, 1))],
    "lz": [("lz", prose(300))],
    "lz-tables": [("lz", table(9000) + prose(3000))],
    "lz-uncoded": [("lz", noise(700) * 2 + b"ab" * 400 + noise(700)[:300])],
    "lz-parts": [("lz", b"".join(prose(301, seed) * 700 for seed in range(5)))],
    "lz-delta": [("lz", cells(9000) + noise(40) + b"abc" * 9 + cells(9000, 1)[5:])],
    "lz-far": [("lz", prose(500) + bytes(3 * MIB) + prose(500))],
    **{f"array-{name}": [("array", arrays.npy(arrays.chosen(name)))] for name in arrays.CHOICES},
    "array": [("array", arrays.npy(arrays.chosen("decimals")[:200]))],
    "array-tensors": [("array", arrays.tensors())],
    "long": [("lz", noise(1200) + prose(300)), ("lz", noise(1200)[9:700] + b"!" + noise(1200)[701:] + prose(200, 1))],
    "long-inside": [("lz", prose(900) + bytes(300_000) + prose(900)), ("lz", prose(100))],
    "long-wrapped": [("bwt", prose(1500, seed % 2)) for seed in range(7)],
    "bwt-chains": [("bwt", relatives(9000))],
    "bwt-run-length": [("bwt", bitmap(2**15))],
    "bwt-lengths-apart": [("bwt", runs(2**17).translate(b"abcd" * 64))],
    "bwt-lines": [("bwt", fasta(2**14 + 5))],
    "bwt-lines-crlf": [("bwt", fasta(2**14 + 5, b"\r\n"))],
    "bwt-split": [("bwt", symbol_table(2**16) + prose(4096) + symbol_table(2**14 + 5, 1) + periodic(4096))],
    "mix": [("mix", prose(300))],
    "mix-markup": [("mix", b"".join(b"<p>(%c)-%d(%c)</p>" % (a, a % 7, b) for a, b in itertools.pairwise(prose(80))))],
    "mix-fields": [("mix", table(600))],
    "mix-binary": [("mix", machine_code(400))],
    "mix-records": [("mix", b"".join(b"\0\1%c\7\0%c\3" % (row, byte % 4) for row, byte in enumerate(noise(100))))],
    "mix-samples": [("mix", sound(800))],
    "mix-bases": [("mix", noise(400).translate(b"ACGT" * 64))],
    "mix-tree": [("mix", prose(300) * 30 + b"!" + prose(300) * 30)],
    "mix-strands": [("mix", prose(250) * 600 + machine_code(150) * 300 + prose(250, 1))],
    "mix-certain": [("mix", b"a" * 2**14)],
}


def hashes():
    """The SHA-256 of each golden file's content, by its name."""
    return dict(line.split()[::-1] for line in HASHES.read_text().splitlines())


def file(name):
    return (FOLDER / f"{name}.shz").read_bytes()


def model_file(name):
    """The saved model that the file of this name needs, or None."""
    model = name.partition(".")[2]
    return (FOLDER / f"{model}.shm").read_bytes() if model else None


@functools.cache
def model(name):
    return model_file(name) and sc.models.load(model_file(name))


def content(name):
    return b"".join(part for _, part in SAMPLES[name])


def written_today(name):
    if name.startswith("long"):  # one frame, with a block for each part
        with sc.open(held := io.BytesIO(), "wb", method=SAMPLES[name][0][0], long=4000) as output:
            for _, part in SAMPLES[name]:
                output.flush()
                output.write(part)
        return held.getvalue()
    return b"".join(sc.compress(part, method, model=model(name)) for method, part in SAMPLES[name])


def main():
    for name, make in MODELS.items():
        if not (FOLDER / f"{name}.shm").exists():
            make().save(FOLDER / f"{name}.shm")
    for name in sorted(SAMPLES.keys() - hashes().keys()):
        packed = written_today(name)
        with open(FOLDER / f"{name}.shz", "xb") as output, open(HASHES, "a") as listing:
            output.write(packed)
            print(hashlib.sha256(content(name)).hexdigest(), name, file=listing)
        print(f"Added {name}.shz, {len(packed):,} bytes.")


if __name__ == "__main__":
    main()
