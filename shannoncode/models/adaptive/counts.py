"""Adaptive counts in each context, under the additive estimator: Krichevsky and Trofimov's (1981) at alpha = 1/2.

A symbol is one choice for each of its hexadecimal digits, the highest first. An option's weight is the count of the
symbols under it, plus alpha for each of them, so the choices multiply to (count + alpha) / (total + alpha · size).

A hash table finds a context's counts, which are a 16-way trie. A branch that has held only one symbol is not built:
its link names the symbol. So memory grows with the different pairs of context and symbol, whatever the alphabet.
"""

import math
from typing import Any, NamedTuple

from shannoncode.models.intervals import BUDGET, decode_choice, put_interval
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import LANE_NUMBERS, I32x16
from shannoncode.runtime.scalars import F64, I32, I64, U32, rarely, shift_right, where
from shannoncode.runtime.spans import Out, Span, copy
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, convert, load, splat, store

KEYS = 1 << 32
_ODD = 0x9E3779B1  # multiplying by it permutes the keys, and mixes them into the high bits


class Node(Struct):
    cumulative: Out[I32] = field(I32, 16)  # the count of each digit and of those below it
    links: Out[I32] = field(I32, 16)  # a node; or ~symbol, if there has been no other; or 0, if there has been none


class Context(Struct):
    key: int = field(U32)
    end: int = field(I32)  # where in the history it first ended
    total: int = field(I32)  # 0 in a free slot
    link: int = field(I32)


class Used(Struct):
    symbols: int = field(I64)
    contexts: int = field(I64)
    nodes: int = field(I64)  # the first is never used
    rolling: int = field(I64)  # Karp and Rabin's hash of the last `order` symbols
    slot: int = field(I64)  # of the next symbol's context


class Counts(NamedTuple):
    used: Used
    history: Out[I32]
    contexts: Out[Context]
    nodes: Out[Node]
    size: int
    order: int
    alpha: float
    top: int  # the shift of the highest digit
    base: int  # of the hash. If it is `size`, each context has a key of its own
    oldest: int  # base**order


def _key(rolling: int) -> int:
    return (rolling ^ shift_right(rolling, 32)) * _ODD & (KEYS - 1)


def _next_slot(contexts: Span[Context], slot: int) -> int:
    return slot + 1 if slot + 1 < len(contexts) else 0


def _is_current(counts: Counts, context: Context, key: int) -> bool:
    if context.key != key or counts.base == counts.size:
        return context.key == key
    different = 0
    for back in range(1, counts.order + 1):
        different |= counts.history[context.end - back] ^ counts.history[counts.used.symbols - back]
    return different == 0


def find_context(counts: Counts) -> None:
    """Linear probing. Until there are `order` symbols the table is empty, so those are coded uniformly."""
    key = _key(counts.used.rolling)
    slot = key * len(counts.contexts) >> 32
    while counts.contexts[slot].total and not _is_current(counts, counts.contexts[slot], key):
        slot = _next_slot(counts.contexts, slot)
    counts.used.slot = slot


@kernel
def rehash(old: Span[Context], new: Out[Context]) -> None:
    for at in range(len(old)):
        context = old[at]
        if context.total:
            slot = context.key * len(new) >> 32
            while new[slot].total:
                slot = _next_slot(new, slot)
            copy(new[slot:], old[at : at + 1])


def _from(digit: int, count: int) -> Vector:
    """The cumulative counts of one digit alone."""
    cumulative: Vector = where(load(I32x16, LANE_NUMBERS, 0) >= digit, splat(I32x16, count), 0)
    return cumulative


def _cumulative(counts: Counts, link: int, total: int, shift: int) -> Vector:
    if link > 0:
        return load(I32x16, counts.nodes[link].cumulative, 0)
    return _from(~link >> shift & 15, total)


def _descend(counts: Counts, link: int, total: int, shift: int, digit: int) -> tuple[int, int, int]:
    """The link under a digit, the count of the digits below it, and its own."""
    if link > 0:
        node = counts.nodes[link]
        below = where(digit > 0, node.cumulative[(digit - 1) & 15], 0)
        return node.links[digit], below, node.cumulative[digit] - below
    only = ~link >> shift & 15
    return link, where(only < digit, total, 0), where(only == digit, total, 0)


def _scaled(counts: Counts, count: Any, symbols: Any, total: int, size: int) -> Any:
    """The quantiles due to some symbols with this count, out of `size` with that total. For numbers, or vectors."""
    return (count + symbols * counts.alpha) * (BUDGET / (total + size * counts.alpha))


def encode_symbol(counts: Counts, at: int, symbol: int, intervals: Out[I64], count: int) -> int:
    """Each digit gets a quantile more than its due, so that none is empty."""
    if rarely(symbol < 0 or symbol >= counts.size):
        return -1
    context = counts.contexts[counts.used.slot]
    link, total = context.link, context.total
    for shift in range(counts.top, -1, -4):
        digit, size = symbol >> shift & 15, min(counts.size - (symbol & -16 << shift), 16 << shift)
        link, below, own = _descend(counts, link, total, shift, digit)
        start = int(_scaled(counts, below, digit << shift, total, size))
        end = int(_scaled(counts, below + own, min((digit + 1) << shift, size), total, size))
        count, total = put_interval(intervals, count, start + digit, end - start + 1), own
    return count


def decode_symbol(counts: Counts, at: int, reader: Any, peek: Any, take: Any) -> tuple[Any, int, bool]:
    context, options = counts.contexts[counts.used.slot], load(I32x16, LANE_NUMBERS, 0) + 1
    link, total, symbol = context.link, context.total, 0
    for shift in range(counts.top, -1, -4):
        size, through = min(counts.size - symbol, 16 << shift), convert(_cumulative(counts, link, total, shift), F64)
        symbols = convert(min(options << shift, splat(I32x16, size)), F64)
        cdf = convert(_scaled(counts, through, symbols, total, size), I32) + options
        reader, digit = decode_choice(cdf, reader, peek, take)
        symbol += digit << shift
        if rarely(digit == 16 or symbol >= counts.size):
            return reader, 0, False
        link, _, total = _descend(counts, link, total, shift, digit)
    return reader, symbol, True


def _linked(counts: Counts, link: int, total: int, shift: int, symbol: int) -> int:
    """The link that a branch needs once it holds the symbol too."""
    if link > 0 or total == 0 or link == ~symbol:
        return link if total else ~symbol
    counts.used.nodes += 1
    node = counts.nodes[counts.used.nodes]
    store(node.cumulative, 0, _cumulative(counts, link, total, shift))
    node.links[~link >> shift & 15] = link
    return counts.used.nodes


def _count(counts: Counts, context: Context, symbol: int) -> None:
    shift = counts.top
    link = _linked(counts, context.link, context.total, shift, symbol)
    context.link, context.total = link, context.total + 1
    while link > 0:
        node, digit = counts.nodes[link], symbol >> shift & 15
        link, _, total = _descend(counts, link, 0, shift, digit)
        store(node.cumulative, 0, load(I32x16, node.cumulative, 0) + _from(digit, 1))
        if shift == 0:
            return
        shift -= 4
        link = _linked(counts, link, total, shift, symbol)
        node.links[digit] = link


def learn(counts: Counts, symbol: int) -> None:
    used, context, at = counts.used, counts.contexts[counts.used.slot], counts.used.symbols
    if at >= counts.order:
        if not context.total:
            context.key, context.end, used.contexts = _key(used.rolling), at, used.contexts + 1
        _count(counts, context, symbol)
    used.symbols = at + 1
    if counts.order:
        counts.history[at] = symbol
        leaving = counts.history[at - counts.order] if at >= counts.order else 0
        used.rolling = used.rolling * counts.base + symbol - leaving * counts.oldest
        find_context(counts)


@kernel
def code_lengths(symbols: Span[I64], bits: Out[F64], counts: Counts) -> None:
    size, alpha = counts.size, counts.alpha
    find_context(counts)
    for at in range(len(symbols)):
        symbol, context = symbols[at], counts.contexts[counts.used.slot]
        bits[at] = math.inf
        if 0 <= symbol < size:
            link, count = context.link, context.total
            for shift in range(counts.top, -1, -4):
                link, _, count = _descend(counts, link, count, shift, symbol >> shift & 15)
            bits[at] = math.log2((context.total + size * alpha) / (count + alpha))
            learn(counts, symbol)
