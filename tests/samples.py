"""Seeded inputs that several test files share."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np

CORPORA = Path(__file__).parent.parent / "corpora"
ENGLISH = (CORPORA / "english.txt").read_bytes()
SOURCE = (CORPORA / "source.py.txt").read_bytes()
STATIC_METHODS = ["huffman", "ans", "ans-o1", "ans-o2", "arithmetic", "arithmetic-o1", "arithmetic-o2"]
METHODS = [*STATIC_METHODS, "bwt", "mix"]


def drawn(weights, size, seed=0):
    weights = np.asarray(weights, float)
    return np.random.default_rng(seed).choice(len(weights), size, p=weights / weights.sum()).astype(np.uint8).tobytes()


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


@functools.cache
def prose(size, seed=0):
    """The sample's words in random order: text with contexts, and without long repeats."""
    words = ENGLISH.split()
    return b" ".join(words[at] for at in np.random.default_rng(seed).integers(0, len(words), size // 4 + 9))[:size]


def run(program, *words, **options):
    """`shannoncode` or `shz` in a process of its own."""
    main = {"shannoncode": "shannoncode.cli", "shz": "shannoncode.cli.shz"}[program]
    if "stdout" not in options:
        options["capture_output"] = True
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run([sys.executable, "-c", f"from {main} import main; main()", *map(str, words)], **options)
