"""Measuring data. Each peer works out the one figure that leads our result, and none of the rest."""

import bz2
import lzma
import zlib
from collections import Counter
from typing import Any

import dask.array
import numpy as np
import pandas as pd
import zstandard
from scipy import special, stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import mutual_info_score

import shannoncode as sc
from benchmarks.interfaces.rows import Row, Table

SLOW = (1_000, 2_000_000)


def bits(counts: Any) -> float:
    counts = np.fromiter(counts.values(), np.int64) if isinstance(counts, Counter) else counts
    return special.entr(counts / counts.sum()).sum() / np.log(2)


def counted(values: Any) -> Any:
    return np.unique(values, return_counts=True)[1]


def histogram(data: bytes) -> Any:
    return np.bincount(np.frombuffer(data, np.uint8), minlength=256)


def given_context(data: bytes, order: int) -> float:
    """H(context, byte) − H(context), for a context of 2 or 8 bytes."""
    contexts = np.ndarray(len(data) - order, f"u{order}", data, strides=1)
    if order == 8:
        contexts = np.unique(contexts, return_inverse=True)[1]
    grams = contexts.astype("u8" if order == 8 else "u4") << 8 | np.frombuffer(data, np.uint8)[order:]
    return bits(counted(grams)) - bits(np.bincount(contexts))


def by_window(data: bytes, window: int) -> Any:
    blocks = np.frombuffer(data, np.uint8)[: len(data) // window * window].reshape(-1, window)
    counts = np.bincount((blocks + 256 * np.arange(len(blocks))[:, None]).ravel(), minlength=256 * len(blocks))
    return stats.entropy(counts.reshape(-1, 256), axis=1)


def divergences(p: Any, q: Any) -> list[float]:
    return [stats.entropy(p, q), stats.entropy(q, p), jensenshannon(p, q)]


def word_divergences(*texts: bytes) -> list[float]:
    counters = [Counter(text.decode().split()) for text in texts]
    words = counters[0].keys() | counters[1].keys()
    return divergences(*(np.array([counter[word] for word in words]) for counter in counters))


def gains(frame: pd.DataFrame) -> list[float]:
    target = frame["left"].factorize()[0]
    return [
        mutual_info_score(target, pd.qcut(one, 16, labels=False) if one.dtype.kind == "f" else one.factorize()[0])
        for _, one in frame.items()
    ]


def entropy_of(data: bytes, **options: Any) -> float:
    return sc.measure(data, **options).entropy


def counted_by_dask(client: Any, data: bytes) -> Any:
    values = dask.array.from_array(np.frombuffer(data, np.uint8), chunks=1 << 22, name=False)
    return client.compute(dask.array.bincount(values, minlength=256)).result()


# fmt: off
ANALYSIS = Table("bytes", (1_000, 10_000_000), [
    Row("`sc.measure`", lambda data: entropy_of(data), "`np.bincount`", lambda data: bits(histogram(data)), same=True),
    Row("`sc.measure`, order 2", lambda data: entropy_of(data, order=2),
        "`np.unique`", lambda data: given_context(data, 2), same=True),
    Row("`sc.measure`, order 8", lambda data: entropy_of(data, order=8),
        "`np.unique`", lambda data: given_context(data, 8), (1_000, 4_000_000), same=True),
    Row("`sc.measure`, bits", lambda data: entropy_of(data, symbols="bit"),
        "`np.bitwise_count`", lambda data: np.bitwise_count(np.frombuffer(data, "u8")).sum()),
    Row("`sc.measure`, characters", lambda data: entropy_of(data, symbols="char"),
        "`Counter`", lambda data: bits(Counter(data.decode())), same=True),
    Row("`sc.measure`, characters of Korean", lambda korean: entropy_of(korean, symbols="char"),
        "`Counter`", lambda korean: bits(Counter(korean.decode())), same=True),
    Row("`sc.measure`, words", lambda data: entropy_of(data, symbols="word"),
        "`Counter`", lambda data: bits(Counter(data.decode().split())), same=True),
    Row("`sc.measure`, lines", lambda data: entropy_of(data, symbols="line"),
        "`Counter`", lambda data: bits(Counter(data.decode().splitlines()))),
    Row("`sc.measure`, u16", lambda data: entropy_of(data, symbols="u16"),
        "`np.bincount`", lambda data: bits(np.bincount(np.frombuffer(data, "<u2"))), same=True),
    Row("`sc.measure`, an array of float32", lambda field: entropy_of(field, symbols="f32"),
        "`np.unique`", lambda field: bits(counted(field))),
    Row("`sc.measure`, windows of 256", lambda data: sc.measure(data, window=256),
        "`np.bincount` and SciPy", lambda data: by_window(data, 256)),
    Row("`sc.measure`, the rate", lambda data: sc.measure(data, rate=True).achievable,
        "the length of `lzma`'s", lambda data: len(lzma.compress(data)), SLOW),
    Row("`sc.compare`", lambda data, other: sc.compare(data, other),
        "`np.bincount` and SciPy", lambda data, other: divergences(histogram(data), histogram(other))),
    Row("`sc.compare`, words", lambda data, other: sc.compare(data, other, symbols="word"),
        "`Counter` and SciPy", lambda data, other: word_divergences(data, other)),
    Row("`sc.measure_table`, CSV", lambda csv: sc.measure_table(csv, "left"),
        "pandas and scikit-learn", lambda csv: gains(pd.read_csv(csv)), (4_000, 10_000_000)),
    Row("`sc.measure_table`, a data frame", lambda frame: sc.measure_table(frame, "left"),
        "pandas and scikit-learn", lambda frame: gains(frame), (4_000, 10_000_000)),
    Row("`sc.report_page`", lambda data: sc.report_page(data),
        "`zlib`, `bz2` and `lzma`", lambda data: [one.compress(data) for one in (zlib, bz2, lzma)], SLOW),
    Row("`sc.report`", lambda data: sc.report(data),
        "`zlib`, `bz2` and `lzma`", lambda data: [one.compress(data) for one in (zlib, bz2, lzma)], SLOW),
])

CLUSTER = Table("bytes", (1_000, 8_000_000), [
    Row("`sc.measure`, with a client", lambda data, client: entropy_of(data, client=client),
        "`dask.array.bincount`", lambda data, client: bits(counted_by_dask(client, data)), same=True),
    Row("`sc.compress`, level 1, with a client", lambda data, client: sc.compress(data, level=1, client=client),
        "zstandard, by `client.submit`",
        lambda data, client: client.submit(zstandard.compress, data, 1, pure=False).result()),
])
