"""Counting characters and words, against collections.Counter: `python -m benchmarks.symbols [TEXT_FILE...]`.

Counter is handed the decoded text. We start from the bytes, detect their encoding and work out the entropy too.
"""

import sys
from collections import Counter
from pathlib import Path

import shannoncode as sc
from benchmarks.timing import header, race, row
from shannoncode.sources.text import decode

SIZE = 8 << 20
SAMPLES = [Path(__file__).parent.parent / "corpora" / name for name in ("english.txt", "korean.txt")]
PEERS = {"char": Counter, "word": lambda text: Counter(text.split())}


def speed_ratio(text: str, symbols: str) -> float:
    data = text.encode()
    sc.measure(data, symbols=symbols)
    own, other = race(lambda: sc.measure(data, symbols=symbols).entropy, lambda: PEERS[symbols](text), seconds=1)
    return other / own


def main() -> None:
    header(["text", "characters, over `Counter`", "words, over `Counter`"], 1)
    for path in [*map(Path, sys.argv[1:])] or SAMPLES:
        text = decode(path.read_bytes())
        text = (text * (SIZE // len(text) + 1))[:SIZE]
        row([path.name, *(f"{speed_ratio(text, symbols):.1f}×" for symbols in PEERS)])


if __name__ == "__main__":
    main()
