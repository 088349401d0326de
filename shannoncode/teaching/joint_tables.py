"""The entropies of two variables, and the chain rule that ties them: H(X, Y) = H(X) + H(Y | X) = H(Y) + H(X | Y)."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from shannoncode.errors import ArgumentError
from shannoncode.measures import Distribution, conditional_entropy, mutual_information
from shannoncode.records import Record
from shannoncode.sources.streams import is_path
from shannoncode.teaching.code_tables import Number, exact_entropy
from shannoncode.teaching.table_arguments import as_table, scaled


@dataclass(frozen=True)
class Outcome:
    symbol: Hashable
    probability: Number
    entropy: Number | None  # of the other variable, given this outcome; None if it never occurs


@dataclass(frozen=True)
class Variable:
    name: str
    outcomes: tuple[Outcome, ...]
    entropy: Number
    conditional_entropy: Number  # of this variable, given the other


@dataclass(frozen=True)
class JointTable(Record):
    """Exact values are Fractions."""

    rows: Variable
    columns: Variable
    probabilities: tuple[tuple[Number, ...], ...]
    joint_entropy: Number
    mutual_information: Number
    independent: bool
    unit: str = "bits"


def _names(given: Sequence[str] | None, own: Sequence[str]) -> tuple[str, str]:
    if given is not None:
        if len(given) != 2 or given[0] == given[1]:
            raise ArgumentError("the variables need two different names: the rows' and then the columns', as in Y X.")
        return str(given[0]), str(given[1])
    rows, columns = (*own, "", "")[:2]
    rows = rows or ("Y" if columns == "X" else "X")
    return rows, columns if columns not in ("", rows) else "X" if rows == "Y" else "Y"


def _outcomes(marginal: Distribution, lines: Sequence[Sequence[Fraction]]) -> tuple[Outcome, ...]:
    """`lines` has the weights of the other variable for each outcome of this one."""
    return tuple(
        Outcome(symbol, p, exact_entropy(Distribution.from_counts(line)) if p else None)
        for (symbol, p), line in zip(marginal.items(), lines, strict=True)
    )


def _variable(name: str, joint: Distribution, axis: int, outcomes: Sequence[tuple[Outcome, ...]]) -> Variable:
    left = sum((given.probability * given.entropy for given in outcomes[1 - axis] if given.entropy), Fraction(0))
    if not isinstance(left, Fraction):
        left = conditional_entropy(joint.marginal((axis, 1 - axis)))
    return Variable(name, outcomes[axis], exact_entropy(joint.marginal(axis)), left)


def joint_table(
    table: Any, names: Sequence[str] | None = None, normalize: bool = False, labels: str | None = None
) -> JointTable:
    """Every entropy of a table of probabilities or counts: typed, in a file, a matrix, a data frame or a Distribution.

    The rows are X and the columns Y, unless `names` or the table's corner, such as Y\\X, says otherwise.
    normalize: divide probabilities by their sum. labels: "both", "rows", "columns" or "none", for a text or a file.
    """
    read = as_table(table, labels, square=False)
    first = int(is_path(table))  # books count from 1, and Python from 0
    rows = read.rows or range(first, first + len(read.cells))
    columns = read.columns or range(first, first + len(read.cells[0]))
    weights = [cell for row in read.cells for cell in row]
    joint = scaled(itertools.product(rows, columns), weights, "the probabilities", normalize or read.has_counts)
    row_name, column_name = _names(names, read.names)
    outcomes = _outcomes(joint.marginal(0), read.cells), _outcomes(joint.marginal(1), read.transposed().cells)
    x, y = _variable(row_name, joint, 0, outcomes), _variable(column_name, joint, 1, outcomes)
    shared = x.entropy - x.conditional_entropy
    return JointTable(
        rows=x,
        columns=y,
        probabilities=tuple(tuple(joint[row, column] for column in columns) for row in rows),
        joint_entropy=exact_entropy(joint),
        mutual_information=shared if isinstance(shared, Fraction) else mutual_information(joint),
        independent=all(
            joint[a.symbol, b.symbol] == a.probability * b.probability for a in x.outcomes for b in y.outcomes
        ),
    )
