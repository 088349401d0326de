"""A model, a coder and a checksum, run over a message part by part."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import xxhash

from shannoncode.coders.model_loops import KERNELS, NO_DECODER
from shannoncode.coders.single_stream import SLACK, State, start_reading, write_range, write_rans
from shannoncode.container.messages import header, interleaving
from shannoncode.errors import ArgumentError, CorruptDataError
from shannoncode.models.alphabets import refusal
from shannoncode.models.intervals import INTERVAL_BYTES, MOST_INTERVALS
from shannoncode.models.protocol import SYMBOLS_AT_ONCE, Array, Model, Shape
from shannoncode.runtime.workspace import Workspace

WRITERS = write_range, write_rans
SYMBOL_ROOM = INTERVAL_BYTES * MOST_INTERVALS


def intervals_of(model: Model, state: Any, indexes: Array, backwards: int = False) -> Iterator[memoryview]:
    """The CDF intervals of each part, good until the next is asked for."""
    shape = model.fit(indexes.shape)
    (kernel, step, arguments), line, work = model.plan(shape, state), indexes.reshape(-1), Workspace()
    intervals = work.take(SYMBOL_ROOM * min(step, len(line)))
    for start in range(0, len(line), step)[:: -1 if backwards else 1]:
        part = np.ascontiguousarray(line[start : start + step], model.alphabet.dtype)
        count = KERNELS[kernel](part, intervals, NO_DECODER, *arguments(start, start + len(part)))
        if count < 0:
            at = start - 1 - count
            model.check(shape, at)
            raise refusal(indexes.shape, at, model.objection(int(line[at])))
        yield intervals[: INTERVAL_BYTES * count]
    work.release()


def absorb(digest: xxhash.xxh3_64, model: Model, indexes: Array) -> None:
    line = indexes.reshape(-1)
    for start in range(0, len(line), SYMBOLS_AT_ONCE):
        digest.update(model.alphabet.identities(line[start : start + SYMBOLS_AT_ONCE]))


class Writer:
    """CDF intervals in, a payload out. rANS is last in, first out, so it takes the last batch first."""

    def __init__(self, rans: int) -> None:
        self._write = WRITERS[rans]
        self._state, self._out, self._end = bytearray(State.nbytes), bytearray(), 1

    def write(self, intervals: bytes | bytearray | memoryview, last: bool = False) -> None:
        room = self._end + len(intervals) // 2 + SLACK  # an interval of 8 bytes costs at most 31 bits
        self._out += bytes(max(room - len(self._out), 0))
        self._end = self._write(intervals, self._state, self._out, last)

    def finish(self, intervals: bytes | bytearray) -> memoryview:
        self.write(intervals, last=True)
        return memoryview(self._out)[1 : self._end]

    def copy(self) -> "Writer":
        twin = Writer(WRITERS.index(self._write))
        twin._state, twin._out, twin._end = self._state[:], self._out[:], self._end
        return twin


class Reader:
    """A message whose bytes are intact, and the place that decoding has reached."""

    def __init__(self, message: Any, max_length: int | None) -> None:
        try:
            self.message = message if isinstance(message, bytes) else bytes(memoryview(message))
        except TypeError:
            raise ArgumentError(f"the message must be bytes, but is of type {type(message).__name__}.") from None
        self._layout, self.shape, self._check, at = header.unpack(self.message, max_length)
        self.interleaved, self.digest, self.streams = self._layout & header.INTERLEAVED, xxhash.xxh3_64(), bytearray()
        edges = interleaving.stream_edges(self.message, at) if self.interleaved else (at, len(self.message))
        for start, end in itertools.pairwise(edges):
            stream, rans = bytearray(State.nbytes), self._layout & header.RANS
            if not start_reading(memoryview(self.message)[:end] if rans else self.message, rans, start, stream):
                raise CorruptDataError(
                    "the message's payload is outside every interval, so sc.encode did not write it."
                )
            self.streams += stream

    def as_coded(self, model: Model) -> Model:
        """The form of the model that the message's layout uses."""
        if not self.interleaved:
            return model.in_bins() if model.far and not self._layout & header.FAR else model
        if row := model.first_row():
            return row
        raise wrong_model()

    def read(self, model: Model, state: Any, shape: Shape) -> Array:
        """The next indexes, in a line, for a shape from model.fit(). They are not to be trusted before verify()."""
        (kernel, step, arguments), alphabet = self.as_coded(model).plan(shape, state), model.alphabet
        line = np.empty(math.prod(shape), alphabet.kept_as or alphabet.dtype)
        room = np.empty(min(step, len(line)), alphabet.dtype) if alphabet.kept_as else None
        for start in range(0, len(line), step):
            part = line[start : start + step] if room is None else room[: len(line) - start]
            count = KERNELS[kernel](self.message, part, self.streams, *arguments(start, start + len(part)))
            if count < 0:
                model.check(shape, start - 1 - count)
                raise wrong_model()
            self.digest.update(alphabet.identities(part))
            if room is not None:
                line[start : start + step] = part
        return line

    def verify(self) -> None:
        if not self.digest.digest().startswith(self._check):
            raise wrong_model()


def wrong_model() -> CorruptDataError:
    return CorruptDataError(
        "the message is intact, but this model does not give back its symbols. Decode it with exactly the numbers"
        " that encoded it, in the same kind of model."
    )
