"""Experiments on Huffman's code: how near it comes to the entropy, and what a whole bit a symbol costs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shannoncode.coders.prefix.huffman_code import huffman_code
from shannoncode.coders.prefix.weighing import whole_weights
from shannoncode.errors import whole_number
from shannoncode.measures import Distribution, binary_entropy, entropy
from shannoncode.records import Record
from shannoncode.teaching.block_codes import block_weights, check_block, longest_block
from shannoncode.teaching.laboratory import (
    BIASED_COIN,
    MESSAGE_LENGTH,
    MOST_TRIALS,
    coded_bits,
    generator,
    row,
    shuffled,
    source_of,
)

_USUAL_BLOCKS = 1 << 12
_ALPHABETS = (2, 3, 4, 8, 16, 32)
_COINS = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class HuffmanRow:
    symbols: int
    least_excess: float
    mean_excess: float
    greatest_excess: float
    points: tuple[tuple[float, float], ...]  # (H, L) for each distribution


@dataclass(frozen=True)
class HuffmanExperiment(Record):
    seed: int
    trials: int
    rows: tuple[HuffmanRow, ...]
    unit: str = "bits per symbol"


def huffman_experiment(trials: int = 100, seed: int = 0) -> HuffmanExperiment:
    """H ≤ L < H + 1, on `trials` random distributions for each of several alphabets."""
    whole_number(trials, "the number of trials", 1, MOST_TRIALS)
    random, rows = generator(seed), []
    for symbols in _ALPHABETS:
        points = []
        for evenness in 10 ** random.uniform(-1.5, 1, trials):  # from one symbol nearly certain to all nearly equal
            counts = 1 + (random.dirichlet([evenness] * symbols) * 10_000).astype(int)
            source = Distribution.from_counts(counts.tolist())
            points.append((entropy(source), float(huffman_code(source).average_length(source))))
        excess = [length - least for least, length in points]
        rows.append(HuffmanRow(symbols, min(excess), math.fsum(excess) / trials, max(excess), tuple(points)))
    return HuffmanExperiment(seed, trials, tuple(rows))


@dataclass(frozen=True)
class BlockRow:
    block: int
    codewords: int
    upper_bound: float
    average_length: float
    measured: float


@dataclass(frozen=True)
class BlockExperiment(Record):
    distribution: Distribution
    seed: int
    length: int
    entropy: float
    rows: tuple[BlockRow, ...]
    unit: str = "bits per symbol"


def block_experiment(distribution: Any = BIASED_COIN, block: int | None = None, seed: int = 0) -> BlockExperiment:
    """Huffman's code on blocks of 1, 2, ... `block` symbols. The block divides the wasted bit: L < H + 1/block."""
    source, random = source_of(distribution), generator(seed)
    symbols, weights, least = len(source), list(whole_weights(source).values()), entropy(source)
    block = longest_block(symbols, _USUAL_BLOCKS) if block is None else block
    check_block(weights, block)
    message, rows = shuffled(row(source), random), []
    for size in range(1, block + 1):
        products = block_weights(weights, size)
        blocks = Distribution.from_counts(products)  # a block's symbol is its symbols, read as the digits of a number
        code = huffman_code(blocks)
        numbers = message[: len(message) // size * size].reshape(-1, size) @ symbols ** np.arange(size)[::-1]
        measured = len(code.encode(numbers.tolist())) / (len(numbers) * size)
        rows.append(
            BlockRow(size, len(products), least + 1 / size, float(code.average_length(blocks) / size), measured)
        )
    return BlockExperiment(source, seed, len(message), least, tuple(rows))


@dataclass(frozen=True)
class BinaryRow:
    probability: float
    entropy: float
    huffman: float
    arithmetic: float


@dataclass(frozen=True)
class BinaryExperiment(Record):
    seed: int
    length: int
    rows: tuple[BinaryRow, ...]
    unit: str = "bits per symbol"


def binary_experiment(seed: int = 0) -> BinaryExperiment:
    """The entropy of a coin, beside what each coder spends on its tosses."""
    random, rows = generator(seed), []
    for heads in _COINS:
        coin = [1 - heads, heads]
        tosses = shuffled(coin, random)
        huffman, arithmetic = len(huffman_code(coin).encode(tosses.tolist())), coded_bits(tosses, coin)
        rows.append(BinaryRow(heads, binary_entropy(heads), huffman / len(tosses), arithmetic / len(tosses)))
    return BinaryExperiment(seed, MESSAGE_LENGTH, tuple(rows))
