"""What a method tells the ledger about a block that it has coded."""

from typing import Any, NamedTuple


class Account(NamedTuple):
    model_bytes: int  # stored tables
    framing_bytes: int  # parameters and the lengths of streams; the rest of the block is payload
    ideal_bits: float  # the sum of -log2 Q(symbol), for Q the block's own counts or what an adaptive model predicted
    table_bits: float  # the same sum under the integer table or the code lengths that the coder was given


def ideal_bits(counts: Any, weights: Any) -> float:
    """What the counts cost if each row is coded under the same row of weights, for two arrays of 256 columns."""
    import numpy as np

    rows, columns = np.nonzero(counts)
    totals = weights.sum(axis=1, dtype=np.float64)
    return float(counts[rows, columns] @ np.log2(totals[rows] / weights[rows, columns]))
