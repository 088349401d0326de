"""The meter's "adaptive coder" as a model: it needs no table, and pays to learn one."""

from ctypes import c_int64
from numbers import Real
from typing import Any

import numpy as np

from shannoncode.errors import ArgumentError, LimitError, whole_number
from shannoncode.models.adaptive.counts import KEYS, Context, Node, Used, code_lengths, rehash
from shannoncode.models.alphabets import LARGEST_ALPHABET, Alphabet, int64s
from shannoncode.models.labels import Labels
from shannoncode.models.protocol import HIGHEST_ORDER, MOST_SYMBOLS, SYMBOLS_AT_ONCE, Array, Model, Plan, Shape
from shannoncode.runtime.scalars import GOLDEN


def _zeros(size: int) -> Array:
    """Bytes that start on a cache line, and take no memory until they are written."""
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size]


def _grown(table: Array, used: int, needed: int) -> Array:
    if needed <= len(table):
        return table
    larger, kept = _zeros(2 * needed), table[:used]
    larger[: len(kept)] = kept
    return larger


class _Tables:
    """What has been learnt in one message. A kernel cannot allocate, so room is made before each call."""

    def __init__(self, size: int, order: int, alpha: float) -> None:
        self._size, self._order, self._symbols = size, order, 0
        base = size if size**order <= KEYS else GOLDEN
        self._constants = size, order, alpha, max((size - 1).bit_length() - 1, 0) & -4, base, c_int64(base**order).value
        self._used = memoryview(bytearray(Used.nbytes))
        self._history = self._contexts = self._nodes = np.empty(0, np.uint8)

    def arguments(self, start: int, stop: int) -> tuple[Any, ...]:
        used, coming = Used(self._used), stop - start
        symbols, nodes = used.symbols, used.nodes + 1
        if symbols > self._symbols:
            raise ArgumentError("a step under this Adaptive model was interrupted. Start the message again.")
        self._symbols = symbols + coming
        if self._symbols > MOST_SYMBOLS:
            raise LimitError(f"an Adaptive model learns from at most {MOST_SYMBOLS:,} symbols. Split them up.")
        if self._order:
            self._history = _grown(self._history, 4 * symbols, 4 * self._symbols)
        most_nodes = min(nodes + coming * (self._size.bit_length() + 3 >> 2), 1 + self._size ** (self._order + 1))
        self._nodes = _grown(self._nodes, Node.nbytes * nodes, Node.nbytes * most_nodes)
        needed = 2 * Context.nbytes * min(used.contexts + coming, self._size**self._order)  # at most half full
        if needed > len(self._contexts):
            old, self._contexts = self._contexts, _zeros(2 * needed)
            rehash(old, self._contexts)
        return self._used, self._history, self._contexts, self._nodes, *self._constants


class Adaptive(Model):
    """Gives a symbol (its count in this context so far + alpha) / (the context's count + alpha · the alphabet's size).

    alphabet: a size K, for the symbols 0 to K − 1, or the symbols themselves.
    order: how many earlier symbols make a context. The first `order` symbols have none, and are coded uniformly.
    alpha: 0.5 is Krichevsky and Trofimov's estimator, and 1 is Laplace's rule.

    Each message starts from no counts, so the same object decodes what it encoded.
    """

    order: int
    stateful = True

    def __init__(self, alphabet: Any, order: int = 0, alpha: float = 0.5) -> None:
        if isinstance(alphabet, Real):
            self.alphabet = Alphabet(whole_number(alphabet, "the alphabet's size", 1, LARGEST_ALPHABET), eager=True)
        else:
            self.alphabet = Labels(alphabet)
        self.size = whole_number(self.alphabet.size, "the alphabet's size", 1, LARGEST_ALPHABET)
        self.order = whole_number(order, "order", 0, HIGHEST_ORDER)
        if not (isinstance(alpha, int | float | Real) and 1e-30 <= float(alpha) <= 1e30):
            raise ArgumentError(f"alpha must be a number above 0, from 1e-30 to 1e30, not {alpha!r}.")
        self.alpha: float = float(alpha)

    def __repr__(self) -> str:
        return f"<Adaptive on {self.size:,} symbols, order {self.order}, alpha {self.alpha:g}>"

    def start(self) -> _Tables:
        return _Tables(self.size, self.order, self.alpha)

    def plan(self, shape: Shape, state: _Tables) -> Plan:
        return Plan("adaptive", SYMBOLS_AT_ONCE, state.arguments)

    def code_lengths(self, indexes: Array, state: _Tables) -> Array:
        line, bits = indexes.reshape(-1), np.empty(indexes.size)
        for start in range(0, len(line), SYMBOLS_AT_ONCE):
            part = int64s(line[start : start + SYMBOLS_AT_ONCE])
            code_lengths(part, bits[start:], *state.arguments(0, len(part)))
        return bits
