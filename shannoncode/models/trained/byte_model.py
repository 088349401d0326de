"""A Q over bytes that is fixed beforehand: trained on samples, or written down."""

import functools
import math
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Self

from xxhash import xxh3_64_digest

from shannoncode import models
from shannoncode.counting.histogram import add_byte_counts, count_bytes
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.models import trained
from shannoncode.models.byte_names import by_byte
from shannoncode.models.protocol import Array, Model, Plan, Shape, fixed_plan
from shannoncode.models.trained import backoff, model_file
from shannoncode.models.trained.backoff import Contexts
from shannoncode.output import new_file
from shannoncode.runtime import lazy
from shannoncode.sources.streams import Source, chunks, name_of

SMOOTHING = 0.5  # Krichevsky and Trofimov's
WEIGHT_BITS = 30


class ByteModel(Model):
    """What train() and load() give: the kind of model that a .shz file can name.

    order: how many earlier bytes it looks at.
    probabilities: of each of the 256 bytes, with no context.
    smoothing: what was added to each byte's count, or None if the probabilities were given.
    identity: four bytes that a compressed file names it by. Models that code alike have the same.
    """

    LARGEST_FILE = 2 * model_file.LARGEST  # deflate can make a body longer
    order: int

    def __init__(
        self, probabilities: Sequence[float], smoothing: float | None, order: int, contexts: Contexts, name: str
    ):
        self.probabilities, self.smoothing, self.order, self.contexts = tuple(probabilities), smoothing, order, contexts
        self.name = name
        self.weights = array("I", [max(round(math.ldexp(q, WEIGHT_BITS)), q > 0) for q in self.probabilities])
        self.identity = xxh3_64_digest(b"".join([bytes([order]), self.weights, *contexts]))[:4]
        self._impossible = [byte for byte, weight in enumerate(self.weights) if not weight]
        self.stateful = order > 0

    @classmethod
    def from_table(cls, table: Mapping[Any, Any], name: str = "<probabilities>") -> Self:
        named = by_byte(table)
        return cls(
            [float(table[named[byte]]) if byte in named else 0.0 for byte in range(256)], None, 0, Contexts(), name
        )

    @classmethod
    def from_file(cls, content: bytes, name: str) -> Self | None:
        """The inverse of to_bytes(), or None if the file is something else."""
        fields = model_file.unpack(content, name)
        return fields and cls(*fields, name)

    def __repr__(self) -> str:
        return f"<ByteModel {self.identity.hex()} of order {self.order}, from {self.name}>"

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy, as one sent to a worker, builds its own table."""
        return ByteModel, (self.probabilities, self.smoothing, self.order, self.contexts, self.name)

    @functools.cached_property
    def alphabet(self) -> Any:  # type: ignore[override]
        """It needs NumPy, which a file does not."""
        return models.alphabets.Bytes()

    @functools.cached_property
    def _tables(self) -> tuple[memoryview, memoryview]:
        tables = backoff.empty_tables(1 + len(self.contexts.sizes))
        backoff.expand(self.weights, *self.contexts, self.start(), *tables, self.order)
        return tables

    def plan(self, shape: Shape, state: bytearray) -> Plan:
        if not self.order:
            return fixed_plan("order_0", (self.weights,))
        return fixed_plan("n_gram", (state, *self._tables, self.order))

    def code_lengths(self, indexes: Array, state: bytearray) -> Array:
        np = lazy.numpy
        data, bits = np.ascontiguousarray(indexes, np.uint8), np.empty(indexes.size)
        if not self.order:
            return np.array([0.0 - math.log2(q) if q else math.inf for q in self.probabilities])[data]
        backoff.code_lengths(data, bits, state, *self._tables, self.order)
        return bits

    def bits(self, data: Any) -> float:
        """−log₂ Q of a buffer's bytes, as compress() takes them. For bytes, it is the sum of information(data)."""
        if not self.order:
            pairs = zip(count_bytes(data), self.probabilities, strict=True)
            return math.fsum(-count * math.log2(q) if q else math.inf for count, q in pairs if count)
        state = self.start()
        return math.fsum(
            self.code_lengths(self.alphabet.indexes(bytes(part)), state).sum() for part in chunks(data, 1 << 16)
        )

    def check_can_code(self, block: memoryview) -> None:
        counts = count_bytes(block) if self._impossible else ()
        for byte in self._impossible:
            if counts[byte]:
                cure = (
                    "Give it a probability in the table"
                    if self.smoothing is None
                    else f"Train it with --smoothing {SMOOTHING}"
                )
                symbol = repr(bytes([byte]))[1:]
                raise ArgumentError(
                    f"the model gives symbol {symbol} probability 0, but it occurs in the data. {cure}."
                )

    def to_bytes(self) -> bytes:
        """The content of a model file."""
        return model_file.pack((self.probabilities, self.smoothing, self.order, self.contexts))

    def save(self, path: str | os.PathLike[str], replace: bool = False) -> None:
        """Write a model file, atomically. An existing file is an error unless replace is set."""
        with new_file(path, replace) as file:
            file.write(self.to_bytes())


def train(samples: Source | Iterable[Source], order: int = 3, smoothing: float = SMOOTHING) -> ByteModel:
    """Fit a model to one sample or to many, each a buffer, a path or a binary file.

    smoothing is added to the count of each of the 256 bytes, so that one that no sample has can still be coded.
    """
    order = whole_number(order, "order", 0, backoff.MOST_ORDER)
    if not (isinstance(smoothing, Real) and 0 <= smoothing <= 1e9):
        raise ArgumentError(f"smoothing must be a number from 0 to 1e9, not {smoothing!r}.")
    many = isinstance(samples, list | tuple | Iterator) and not hasattr(samples, "read")
    sources, name = (samples, "the samples") if many else ([samples], name_of(samples))
    counts, contexts = count_bytes(b""), Contexts()
    if order:
        contexts = trained.counting.count_contexts(sources, order, counts)
    else:
        for chunk in (chunk for source in sources for chunk in chunks(source, 1 << 22)):
            add_byte_counts(chunk, counts)
    if not any(counts):
        raise ArgumentError(f"there is nothing in {name} to train a model on.")
    whole = sum(counts) + 256 * float(smoothing)
    return ByteModel([(count + float(smoothing)) / whole for count in counts], float(smoothing), order, contexts, name)
