"""A sparse transition matrix in compressed rows (CSR). Each row is a categorical model of the state's successors.

The row after the last state's is the distribution of the first symbol.
"""

import math
from typing import Any, NamedTuple

from shannoncode.models.categorical.cdf import Rows, Trees, build_tree, decode_by_tree, encode_by_tree, tree_nodes
from shannoncode.models.intervals import History, bisect
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import F64, I32, I64, U8, rarely
from shannoncode.runtime.spans import Out, Span, view


class Chain(NamedTuple):
    history: History
    starts: Span[I64]  # of each row's entries, and then their end
    successors: Span[I32]  # rising within a row
    roots: Span[I64]  # of each row's tree
    cdfs: Span[I32]


def _row(history: History, starts: Span[I64]) -> int:
    return history.recent if history.length else len(starts) - 2


def _entry(starts: Span[I64], successors: Span[I32], row: int, symbol: int) -> int:
    """Where the transition is, or -1."""
    start, stop, states = starts[row], starts[row + 1], len(starts) - 2
    if stop - start == states:
        return start + symbol if 0 <= symbol < states else -1
    entry = bisect(successors, start, stop, symbol)
    return entry if successors[entry] == symbol else -1


def _tree(chain: Chain, row: int) -> Trees:
    size = chain.starts[row + 1] - chain.starts[row]
    return Trees(chain.cdfs[16 * chain.roots[row] :], 0, size, chain.roots[:0])


def encode_state(chain: Chain, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    row = _row(chain.history, chain.starts)
    entry = _entry(chain.starts, chain.successors, row, symbol)
    return (
        -1 if rarely(entry < 0) else encode_by_tree(_tree(chain, row), 0, entry - chain.starts[row], intervals, count)
    )


def decode_state(chain: Chain, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    row = _row(chain.history, chain.starts)
    reader, place, found = decode_by_tree(_tree(chain, row), 0, reader, peek, take)
    return reader, chain.successors[chain.starts[row] + place], found


def enter_state(chain: Chain, symbol: int) -> None:
    chain.history.recent, chain.history.length = symbol, 1


@kernel
def build_trees(starts: Span[I64], probabilities: Span[F64], roots: Out[I64], cdfs: Out[I32]) -> int:
    """Give how many nodes there are. With no room for them, only count."""
    node = 0
    for row in range(len(roots)):
        weights = probabilities[starts[row] : starts[row + 1]]
        if len(cdfs):
            build_tree(Rows(view(weights, U8), False, len(weights), math.inf), 0, cdfs, node)
        roots[row], node = node, node + tree_nodes(len(weights))
    return node


@kernel
def code_lengths(
    symbols: Span[I64], bits: Out[F64], history: History, starts: Span[I64], successors: Span[I32], costs: Span[F64]
) -> None:
    """After a symbol that is no state, the chain starts again."""
    for at in range(len(symbols)):
        entry = _entry(starts, successors, _row(history, starts), symbols[at])
        bits[at] = costs[entry] if entry >= 0 else math.inf
        history.recent, history.length = symbols[at], 0 <= symbols[at] < len(starts) - 2


@kernel
def walk(uniforms: Span[F64], out: Out[I64], starts: Span[I64], successors: Span[I32], cumulative: Span[F64]) -> None:
    """Inverse transform sampling. cumulative[i] is the sum of the probabilities before entry i."""
    row = len(starts) - 2
    for at in range(len(out)):
        start, stop = starts[row], starts[row + 1]
        point = cumulative[start] + uniforms[at] * (cumulative[stop] - cumulative[start])
        row = successors[bisect(cumulative, start, stop, point)]
        out[at] = row
