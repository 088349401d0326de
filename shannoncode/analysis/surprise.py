"""A stretch of data, symbol by symbol, with what each cost: −log₂ of the probability that a model gave it."""

import codecs
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from shannoncode.errors import ArgumentError
from shannoncode.models.trained.byte_model import ByteModel, train
from shannoncode.sources.text import detect_encoding

_TEXT_BYTES, _BINARY_BYTES = 2400, 512  # about a screenful of each
_ORDER = 3
_ENOUGH_TO_LEARN = 1024  # bytes


@dataclass(frozen=True)
class Stretch:
    encoding: str | None  # None if the symbols are bytes
    symbols: tuple[str | int, ...]
    bits: tuple[float, ...]
    order: int
    learnt_from: int | None  # the bytes after the stretch that trained the model: 0 for its own counts, None for a Q


@dataclass(frozen=True)
class Spending:
    """What one symbol costs under the order-0 counts."""

    symbol: str | int
    count: int
    bits_each: float
    share: float  # of all the bits


def encoding_of(sample: bytes) -> str | None:
    try:
        return detect_encoding(sample)
    except ArgumentError:
        return None


def _bits_by_byte(data: bytes, model: ByteModel) -> Iterator[float]:
    """A byte's cost is what it adds to the cost of its context."""
    for at, byte in enumerate(data):
        run = memoryview(data)[max(at - model.order, 0) : at + 1]
        bits = model.costs(run)[byte]
        yield bits if bits == math.inf else max(bits - model.costs(run[:-1])[byte], 0.0)


def _bits_by_character(data: bytes, model: ByteModel, encoding: str) -> Iterator[tuple[str, float]]:
    decoder, owed = codecs.getincrementaldecoder(encoding)("replace"), 0.0
    for byte, bits in zip(data, _bits_by_byte(data, model), strict=True):
        owed += bits
        if character := decoder.decode(bytes([byte])):
            yield character, owed
            owed = 0.0


def opening_stretch(sample: bytes, encoding: str | None, model: ByteModel | None) -> Stretch:
    """The start of a sample that is not empty. Without a model, one is trained on the rest, which never saw it."""
    length = _TEXT_BYTES if encoding else _BINARY_BYTES
    data, rest, learnt_from = sample[:length], sample[length:], None
    if model is None and len(rest) >= _ENOUGH_TO_LEARN:
        model, learnt_from = train(rest, _ORDER), len(rest)
    elif model is None:
        model, learnt_from = train(sample, 0, smoothing=0), 0
    costs: list[tuple[str | int, float]] = [
        *(_bits_by_character(data, model, encoding) if encoding else zip(data, _bits_by_byte(data, model), strict=True))
    ]
    return Stretch(encoding, tuple(s for s, _ in costs), tuple(bits for _, bits in costs), model.order, learnt_from)


def spendings(sample: bytes, encoding: str | None) -> list[Spending]:
    """The symbols of a sample, the costliest in total first."""
    counts: Counter[str | int] = Counter(sample.decode(encoding, "replace") if encoding else sample)
    length = counts.total()
    each = {symbol: math.log2(length / count) for symbol, count in counts.items()}
    total = math.fsum(counts[symbol] * bits for symbol, bits in each.items()) or 1.0
    found = [Spending(symbol, counts[symbol], bits, counts[symbol] * bits / total) for symbol, bits in each.items()]
    return sorted(found, key=lambda spending: -spending.share)
