"""Equal-frequency bins for columns of numbers and times, so that values which are close count as the same.

The edges are quantiles of a sample that is drawn by hashing, so they are the same on every run and in any row order.
"""

import json
import math
from collections.abc import Mapping
from typing import NamedTuple

from shannoncode.sources.tables.cells import TEXT, Cells, among, bare
from shannoncode.sources.tables.database import Run
from shannoncode.sources.tables.notations import NOTATIONS, Notation, find_notation

_SAMPLE = 8192  # rows; a shorter table is taken whole
_MOST_BINS = 32
# No cell starts with this character.
_BIN_SYMBOLS = "(['" + "', '".join(f"\x1c{at}" for at in range(_MOST_BINS)) + "'])"
_VALUES_TO_JUDGE_BY = 100


class Numbers(NamedTuple):
    """What a column of numbers is like, in the sample."""

    notation: Notation
    edges: list[float]  # where each bin but the first starts
    whole: bool
    low: float
    high: float
    least_gap: float
    median_gap: float
    distinct: int
    ks_distance: float  # the Kolmogorov–Smirnov distance of its different values from a uniform distribution


def bins_for(rows: int) -> int:
    """The fourth root, so that a binned column and a binned target make √rows pairs, of √rows rows each."""
    return min(math.isqrt(math.isqrt(rows - 1)) + 1, _MOST_BINS)


def _with_numbers(rows: str, notations: Mapping[int, Notation]) -> str:
    """SQL for the rows with x, their value as a number, and slot, their column's position among `notations`."""
    columns = ", ".join(f"({at}, {slot}, {NOTATIONS.index(one)})" for slot, (at, one) in enumerate(notations.items()))
    cases = (f"WHEN {NOTATIONS.index(one)} THEN {one.sql.format(bare('value'))}" for one in {*notations.values()})
    return f"""SELECT r.*, slot, CASE notation {" ".join(cases)} END AS x
        FROM ({rows}) r LEFT JOIN (VALUES {columns}) columns(place, slot, notation) USING (place)"""


def find_numbers(
    run: Run, cells: Cells, places: list[int], rows: int, forced: list[int], notes: Mapping[int, list[str]]
) -> dict[int, Numbers]:
    """Those of the columns that mostly hold numbers or times."""
    share = min(_SAMPLE / rows, 1)
    # Priority sampling (Duffield, Lund and Thorup): a value is drawn as its count deserves, and weighted to match.
    run(f"""CREATE OR REPLACE TEMP TABLE sample AS
        SELECT place, value, sum(greatest(n, {round(1 / share)}))::BIGINT AS weight FROM pairs
        WHERE hash(value, label) >> 32 <= n * {math.ceil(share * 2**32)} AND value <> '' AND {among(places)}
        GROUP BY ALL""")
    examples = run(f"SELECT place, min_by(value, hash(value), {_VALUES_TO_JUDGE_BY}) FROM sample GROUP BY place")
    notations = {}
    for at, values in examples:
        if notation := find_notation(values, cells, at in forced):
            notations[at] = notation
        elif find_notation([value.removeprefix(TEXT) for value in values], cells, False):
            notes[at].append("the numbers are written as text, and so are not binned. To bin them, pass --numeric.")
    if not notations:
        return {}
    query = f"""
        WITH numbers AS (
            SELECT place, x, sum(weight)::BIGINT AS weight FROM ({_with_numbers("FROM sample", notations)})
            WHERE isfinite(x) GROUP BY ALL),
        totals AS (SELECT place, sum(weight)::BIGINT AS total, min(x) AS low, max(x) AS high, count(*) AS size
                   FROM numbers GROUP BY place),
        ranked AS (
            SELECT *, lag(x) OVER rising AS previous, lag(weight) OVER rising AS before,
                   row_number() OVER rising AS rank, 2 * sum(weight) OVER rising::BIGINT - weight AS middle
            FROM numbers WINDOW rising AS (PARTITION BY place ORDER BY x ROWS UNBOUNDED PRECEDING))
        SELECT place, list(x) FILTER (middle * $bins // total // 2 > (middle - weight - before) * $bins // total // 2),
               bool_and(x = floor(x)), low, high, coalesce(min(x - previous), 1),
               coalesce(quantile_disc(x - previous, 0.5), 1), size,
               max(abs((x - low) / (high - low) - (rank - 0.5) / size))
        FROM ranked JOIN totals USING (place) GROUP BY place, low, high, size"""
    summaries = run(query, bins=bins_for(rows))
    return {at: Numbers(notations[at], sorted(edges or ()), *rest) for at, edges, *rest in summaries}


def _with_bins(rows: str, binned: Mapping[int, Numbers]) -> str:
    """SQL for the rows with each value that is a number replaced by its bin, which a binary search finds."""
    steps = max(len(numbers.edges) for numbers in binned.values()).bit_length()
    edges = [edge for one in binned.values() for edge in [*one.edges, *[None] * _MOST_BINS][: 1 << steps]]
    listed = f"'{json.dumps(edges)}'::DOUBLE[]"
    rows = _with_numbers(rows, {at: numbers.notation for at, numbers in binned.items()})
    rows = f"SELECT *, slot << {steps} AS bin FROM ({rows})"
    for step in (f"bin + {1 << power}" for power in reversed(range(steps))):
        rows = f"SELECT * REPLACE (CASE WHEN x >= ({listed})[{step}] THEN {step} ELSE bin END AS bin) FROM ({rows})"
    symbol = f"CASE WHEN x IS NULL THEN value ELSE {_BIN_SYMBOLS}[bin % {1 << steps} + 1] END"
    # Without OFFSET, the optimiser writes each step out inside the next, which doubles the work every time.
    return f"SELECT * EXCLUDE (slot, x, bin) REPLACE ({symbol} AS value) FROM ({rows} OFFSET 0)"


def _bin_among(edges: list[float], first: int = 1) -> str:
    """SQL for the bin of x. With one column's edges written out as a tree, the search takes a fifth of the time."""
    if not edges:
        return str(first)
    half = len(edges) // 2
    below, above = _bin_among(edges[:half], first), _bin_among(edges[half + 1 :], first + half + 1)
    return f"CASE WHEN x >= '{edges[half]!r}'::DOUBLE THEN {above} ELSE {below} END"


def bin_pairs(run: Run, binned: Mapping[int, Numbers], target: int) -> None:
    """Count `pairs` again, with bins for these columns' numbers. Columns whose pairs stay the same are dropped."""
    rows = _with_bins("FROM pairs" if target in binned else f"FROM pairs WHERE {among([target, *binned])}", binned)
    if numbers := binned.get(target):
        rows = f"SELECT *, {numbers.notation.sql.format(bare('label'))} AS x FROM ({rows}) OFFSET 0"
        label = f"CASE WHEN x IS NULL THEN label ELSE {_BIN_SYMBOLS}[{_bin_among(numbers.edges)}] END"
        rows = f"SELECT place, value, {label} AS label, n FROM ({rows})"
    run(f"""CREATE OR REPLACE TEMP TABLE binned AS
        SELECT place, value, label, sum(n)::BIGINT AS n FROM ({rows}) GROUP BY ALL;
        CREATE OR REPLACE TEMP VIEW pairs AS FROM binned""")
