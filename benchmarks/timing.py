"""Timing on a machine that is never quite still: the rivals take turns, and each keeps its best."""

import time
from collections.abc import Callable, Sequence
from typing import Any

_SHORTEST_TURN = 0.002  # seconds


def race(*jobs: Callable[[], Any], seconds: float = 0.4) -> list[float]:
    """Each job's best time, over about `seconds` for each, and once at least."""
    best, spent = [float("inf")] * len(jobs), [0.0] * len(jobs)
    while min(spent) < seconds:
        for index, job in enumerate(jobs):
            if spent[index] < seconds:
                calls = int(_SHORTEST_TURN / best[index]) + 1
                for _ in range(2 if best[index] < seconds / 8 else 1):  # the first brings its data back into the cache
                    started = time.perf_counter()
                    for _ in range(calls):
                        job()
                    elapsed = time.perf_counter() - started
                    best[index], spent[index] = min(best[index], elapsed / calls), spent[index] + elapsed
    return best


def row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(columns: Sequence[str], names: int) -> None:
    """Start a Markdown table whose first `names` columns are text."""
    print()
    row(columns)
    row(["---"] * names + ["--:"] * (len(columns) - names))
