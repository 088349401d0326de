"""What two variables say about each other.

Coding pairs costs H(X, Y). Coding X for a receiver who has Y costs H(X | Y) = H(X, Y) − H(Y), and the saving against
H(X) is the mutual information, the same in both directions.

Each measure takes columns of observations, paired by position, or one joint distribution over tuples.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from shannoncode import measures
from shannoncode.errors import ArgumentError
from shannoncode.measures.columns import ColumnPair, Discrete, coded, counted_bits
from shannoncode.measures.counts import entropy_of_counts
from shannoncode.measures.discrete import entropy
from shannoncode.measures.distribution import Distribution
from shannoncode.measures.kinds import LONGEST_PLAIN_LIST
from shannoncode.measures.terms import kl_bits
from shannoncode.measures.units import bits_per_unit


def _is_joint(values: Any) -> bool:
    """Whether it is a mapping from tuples, or a Series of numbers with a MultiIndex, as value_counts gives."""
    if getattr(getattr(values, "index", None), "nlevels", 1) > 1:
        return bool(values.ndim == 1 and values.dtype.kind in "iuf")
    return isinstance(values, Mapping) and not hasattr(values, "ndim") and all(isinstance(key, tuple) for key in values)


def _of_pairs(values: Any) -> Distribution:
    if not _is_joint(values):
        raise ArgumentError(
            "one argument must be a joint distribution, over pairs. Give two columns, or make one with "
            "Distribution.from_table or, from a mapping of counts, Distribution.from_counts."
        )
    joint = values if isinstance(values, Distribution) else Distribution(values)
    if {*map(len, joint)} - {2}:
        raise ArgumentError("the joint distribution must be over pairs. Pick two variables with .marginal((0, 1)).")
    return joint


def _conditional_bits(joint: Distribution) -> float:
    """Σ P(y)·H(X | y), whose terms cannot cancel."""
    given, columns = joint.marginal(1), defaultdict(list)
    for (_, y), weight in joint.weights.items():
        columns[y].append(weight)
    return math.fsum(given[y] * entropy_of_counts(weights) for y, weights in columns.items())


def _mutual_bits(joint: Distribution) -> float:
    """KL from the product of the marginals, so exact weights give 0 for independence, and all digits near it."""
    if not joint.exact or sum(joint.weights.values()) > 2**256:  # or the total's square may not fit a float
        joint = Distribution.from_counts(joint)
    cells, xs, ys = joint.weights, joint.marginal(0).weights, joint.marginal(1).weights
    total = sum(xs.values())
    products = [xs[x] * ys[y] for x, y in cells]
    unlisted = max(total**2 - sum(products), 0) if len(cells) < len(xs) * len(ys) else 0
    ps, qs, bits = [weight * total for weight in cells.values()] + [0], [*products, unlisted], None
    if len(cells) > LONGEST_PLAIN_LIST:
        bits = measures.arrays.measure_rounded(kl_bits, (ps, total**2), (qs, total**2))
    if bits is None:
        bits = kl_bits(ps, qs) / total**2 if cells else 0.0
    return min(bits, entropy_of_counts(xs), entropy_of_counts(ys))


def joint_entropy(xs: Any, *others: Any, base: float = 2) -> float:
    """H(X, Y, ...): the entropy of whole rows, or of one distribution over tuples."""
    if not others and _is_joint(xs):
        return float(entropy(xs, base, axis=None))
    columns = coded(**{f"column {at}": column for at, column in enumerate((xs, *others), start=1)})
    return counted_bits(*columns) / bits_per_unit(base)


def conditional_entropy(xs: Any, given: Any = None, base: float = 2, *, discrete: Discrete = None) -> float:
    """H(X | given): what is still unknown about xs once the other column is known. Of pairs (x, y), it is H(X | Y).

    `discrete` is as for mutual_information. If it is False for xs, this is the differential entropy h(X | given).
    """
    if given is None:
        return _conditional_bits(_of_pairs(xs)) / bits_per_unit(base)
    pair = ColumnPair(discrete, xs=xs, given=given)
    differential = (discrete[0] if isinstance(discrete, tuple | list) else discrete) is not None
    return pair.conditional_entropy(differential) / bits_per_unit(base)


def mutual_information(xs: Any, ys: Any = None, base: float = 2, *, discrete: Discrete = None) -> float:
    """I(X; Y): how much either variable shortens the code for the other.

    Discrete columns are counted as they stand, and continuous ones are estimated from nearest neighbours. `discrete`
    says which they are, for both or for each. None decides from the values.
    """
    bits = _mutual_bits(_of_pairs(xs)) if ys is None else ColumnPair(discrete, xs=xs, ys=ys).mutual_information()
    return bits / bits_per_unit(base)


def information_gain(labels: Any, feature: Any, base: float = 2, *, discrete: Discrete = None) -> float:
    """H(labels) − H(labels | feature), by which a decision tree picks a split. It is their mutual information."""
    return ColumnPair(discrete, labels=labels, feature=feature).mutual_information() / bits_per_unit(base)
