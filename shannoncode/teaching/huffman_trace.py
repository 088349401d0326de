"""Huffman's merges, one at a time, read from the tree that the file coder builds."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from shannoncode.coders.prefix.huffman_code import huffman_tree
from shannoncode.coders.prefix.prefix_code import DIGITS
from shannoncode.coders.prefix.weighing import as_distribution, lightest_first, whole_weights
from shannoncode.errors import ArgumentError
from shannoncode.records import Record
from shannoncode.teaching.code_tables import CodeTable, code_table

MOST_SYMBOLS = 1000


@dataclass(frozen=True)
class Node:
    """A symbol if its step is None, and otherwise what that step merged."""

    step: int | None
    symbol: Hashable
    probability: Fraction


@dataclass(frozen=True)
class Merge:
    step: int
    children: tuple[Node, ...]
    probability: Fraction


@dataclass(frozen=True)
class HuffmanTrace(Record):
    merges: tuple[Merge, ...]
    tree_codewords: Mapping[Hashable, str]  # read off the merges, with 0 for the lightest child
    table: CodeTable  # the canonical code of the same lengths


def trace_huffman(distribution: Any, arity: int = 2) -> HuffmanTrace:
    source = as_distribution(distribution)
    weights = whole_weights(source)
    if len(weights) > MOST_SYMBOLS:
        raise ArgumentError(f"{len(weights):,} symbols are too many to trace. The limit is {MOST_SYMBOLS:,}.")
    table = code_table(source, arity=arity)
    symbols, total = lightest_first(weights), sum(weights.values())
    leaves = len(symbols)
    if leaves == 1:
        return HuffmanTrace((), table.digits, table)
    node_weights, parents = huffman_tree([weights[symbol] for symbol in symbols], arity)
    nodes = [
        Node(None, symbols[at], Fraction(weight, total))
        if at < leaves
        else Node(at - leaves + 1, None, Fraction(weight, total))
        for at, weight in enumerate(node_weights)
    ]
    children: dict[int, list[int]] = {parent: [] for parent in range(leaves, len(nodes))}
    for child in sorted(range(len(parents)), key=node_weights.__getitem__):
        children[parents[child]].append(child)
    paths = {len(nodes) - 1: ""}
    for parent in reversed(children):
        paths |= {child: paths[parent] + digit for child, digit in zip(children[parent], DIGITS, strict=False)}
    merges = tuple(
        Merge(parent - leaves + 1, tuple(nodes[child] for child in merged), nodes[parent].probability)
        for parent, merged in children.items()
    )
    return HuffmanTrace(merges, {symbol: paths[at] for at, symbol in enumerate(symbols)}, table)
