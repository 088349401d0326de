"""Measuring on this machine, or on the Dask cluster of a `client`, with the same figures."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from shannoncode.analysis import measure as local
from shannoncode.analysis.measure import Measurement, Survey
from shannoncode.sources.streams import Source
from shannoncode.sources.symbols import Reading


def survey(
    paths: Iterable[str | os.PathLike[str]],
    order: int,
    reading: Reading,
    window: int | None,
    on_error: Callable[..., None],
    client: Any,
) -> Survey:
    if client is None:
        return local.survey(paths, order, reading, window, on_error)
    from shannoncode.integrations.dask import counting

    return counting.survey(client, paths, order, reading, window, on_error)


def measure(
    source: Source,
    order: int = 0,
    *,
    symbols: str | None = None,
    ngram: int = 1,
    encoding: str | None = None,
    normalize: str | None = None,
    fold_case: bool = False,
    window: int | None = None,
    client: Any = None,
) -> Measurement:
    """The entropy of a source's symbols, each given the `order` before it, and the figures of every lower order.

    The source is bytes, a path, a folder, a binary file, an array, or an iterable of hashable values. `symbols` is
    "byte", "bit", "char", "word", "line", "npy" or a number such as "u16" or "f32be". `ngram` takes that many at a
    time as one. Text can be given an `encoding`, a Unicode normal form, and case folding. `window` adds a profile
    of the bytes by offset. The workers of a Dask `client` count ranges of a path, a URL or a buffer.
    """
    if client is None:
        return local.measure(
            source,
            order,
            symbols=symbols,
            ngram=ngram,
            encoding=encoding,
            normalize=normalize,
            fold_case=fold_case,
            window=window,
        )
    from shannoncode.integrations.dask import counting

    return counting.measure(client, source, order, Reading(symbols, ngram, encoding, normalize, fold_case), window)
