"""A prefix code for blocks of k symbols: a code for the k-th extension of the source."""

import itertools
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from shannoncode.coders.prefix.weighing import whole_weights
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures import Distribution
from shannoncode.records import Record
from shannoncode.teaching.code_tables import CodeTable, Number, code_table

MOST_BLOCKS = 1 << 16  # codewords in a block code
_MOST_BITS = 1 << 26  # in the exact probabilities of all the blocks


class Block(tuple[Hashable, ...]):
    """A tuple of symbols that prints as a book would: aab."""

    def __str__(self) -> str:
        labels = [str(symbol).replace(" ", "␣") for symbol in self]
        return ("" if all(len(label) == 1 for label in labels) else ",").join(labels)


@dataclass(frozen=True)
class BlockCode(Record):
    block: int
    entropy: Number  # this and the next are for one symbol of the source, and the table's are for a block
    average_length: Number
    table: CodeTable


def longest_block(symbols: int, codewords: int) -> int:
    return next(block for block in itertools.count(1) if max(symbols, 2) ** (block + 1) > codewords)


def check_block(weights: Sequence[int], block: int) -> None:
    symbols, limit = len(weights), longest_block(len(weights), MOST_BLOCKS)
    if whole_number(block, "the block", 1) > limit:
        raise ArgumentError(
            f"blocks of {block} need {symbols}^{block} codewords, and the limit is {MOST_BLOCKS:,}. "
            f"Choose blocks of at most {limit}."
        )
    if symbols**block * block * sum(weights).bit_length() > _MOST_BITS:
        raise ArgumentError(f"the probabilities have too many digits for blocks of {block}. Round them.")


def block_weights(weights: Iterable[int], block: int) -> list[int]:
    return [*map(math.prod, itertools.product(weights, repeat=block))]


def in_blocks(message: Sequence[Hashable], block: int) -> list[Block]:
    if len(message) % block:
        raise ArgumentError(f"{len(message):,} symbols do not make whole blocks of {block}. Add or drop some.")
    return [Block(message[at : at + block]) for at in range(0, len(message), block)]


def block_code(
    distribution: Any,
    block: int,
    method: str = "huffman",
    arity: int = 2,
    max_length: int | None = None,
    divisor: int | None = None,
) -> BlockCode:
    """The codewords for every `block` independent symbols. The other arguments are those of code_table."""
    weights = whole_weights(distribution)
    check_block([*weights.values()], block)
    blocks = map(Block, itertools.product(weights, repeat=block))
    extension = Distribution.from_counts(dict(zip(blocks, block_weights(weights.values(), block), strict=True)))
    table = code_table(extension, method, arity, max_length, divisor)
    return BlockCode(block, table.entropy / block, table.average_length / block, table)
