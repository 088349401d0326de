"""A Markov chain's stationary distribution π, and its entropy rate: Σ π(s) · H(next | s).

sc.models.Markov does the solving. This reads a chain as books print it, and keeps the working.
"""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from shannoncode.errors import ArgumentError
from shannoncode.measures import Distribution
from shannoncode.models import Markov
from shannoncode.records import Record
from shannoncode.sources.streams import is_path
from shannoncode.sources.weights import default_names
from shannoncode.teaching.code_tables import Number, exact_entropy
from shannoncode.teaching.table_arguments import as_table, scaled, sums_to_one

_MOST_EXACT_BITS = 2000  # in the denominators of all the rows, which bounds those of π


@dataclass(frozen=True)
class State:
    symbol: Hashable
    transitions: tuple[Number, ...]  # to each state, in their order
    stationary: Number
    entropy: Number  # of the next state


@dataclass(frozen=True)
class MarkovChain(Record):
    """Exact values are Fractions."""

    states: tuple[State, ...]
    entropy_rate: Number
    stationary_entropy: Number  # H(π): the least for a coder without context
    unit: str = "bits per symbol"


def _rows(transitions: Any, normalize: bool, labels: str | None) -> dict[Hashable, Distribution]:
    table = as_table(transitions.transitions if isinstance(transitions, Markov) else transitions, labels, square=True)
    size, typed = len(table.cells), is_path(transitions)
    if size != (width := len(table.cells[0])):
        raise ArgumentError(f"the table's numbers are {size} × {width}. Give each state a row and a column of them.")
    states = table.rows or table.columns or (default_names(size) if typed else range(size))
    places = {label: at for at, label in enumerate(table.columns or states)}
    for state in states:
        if state not in places:
            raise ArgumentError(f"state {state!r} has a row but no column. Label the rows and the columns alike.")
    counts = table.has_counts
    if not counts and not all(map(sums_to_one, table.cells)) and all(map(sums_to_one, table.transposed().cells)):
        raise ArgumentError("the columns sum to 1, but the rows must: a row is the state now. Transpose the table.")
    return {
        state: scaled(states, [row[places[s]] for s in states], f"the transitions from {state!r}", normalize or counts)
        for state, row in zip(states, table.cells, strict=True)
    }


def markov_chain(transitions: Any, normalize: bool = False, labels: str | None = None) -> MarkovChain:
    """Row i has the probabilities, or the counts, of the states after state i.

    It takes an sc.models.Markov, or a table as joint_table does. `normalize` divides each row by its sum.
    """
    if isinstance(transitions, MarkovChain):
        return transitions
    rows = _rows(transitions, normalize, labels)
    bits = sum(math.lcm(*(Fraction(p).denominator for p in row.values())).bit_length() for row in rows.values())
    number = Fraction if bits <= _MOST_EXACT_BITS else float
    stationary = Markov({state: {s: number(p) for s, p in row.items()} for state, row in rows.items()}).stationary
    states = tuple(State(s, tuple(row.values()), stationary[s], exact_entropy(row)) for s, row in rows.items())
    rate = sum((state.stationary * state.entropy for state in states if state.stationary), Fraction(0))
    return MarkovChain(states, rate, exact_entropy(stationary))
