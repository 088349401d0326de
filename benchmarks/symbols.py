"""Counting characters and words, against collections.Counter: `python -m benchmarks.symbols [TEXT_FILE...]`.

Counter is handed the decoded text. We start from the bytes, detect their encoding and work out the entropy too.
"""

import sys
import timeit
from collections import Counter
from pathlib import Path

import shannoncode as sc
from shannoncode.sources.text import decode

SIZE = 8 << 20
SAMPLES = [Path(__file__).parent.parent / "corpora" / name for name in ("english.txt", "korean.txt")]
PEERS = {"char": Counter, "word": lambda text: Counter(text.split())}


def speed_ratio(text: str, symbols: str) -> float:
    data = text.encode()
    ours = min(timeit.repeat(lambda: sc.measure(data, symbols=symbols).entropy, number=1, repeat=4))
    return min(timeit.repeat(lambda: PEERS[symbols](text), number=1, repeat=2)) / ours


def main() -> None:
    for path in [*map(Path, sys.argv[1:])] or SAMPLES:
        text = decode(path.read_bytes())
        text = (text * (SIZE // len(text) + 1))[:SIZE]
        for symbols in PEERS:
            print(f"{path.name:16}{symbols:6}{speed_ratio(text, symbols):6.1f}x Counter")


if __name__ == "__main__":
    main()
