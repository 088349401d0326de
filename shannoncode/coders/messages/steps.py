"""Coding step by step, for a model whose next prediction depends on the symbols so far."""

import math
from numbers import Integral
from types import TracebackType
from typing import Any, Self

import xxhash
from numpy.typing import NDArray

from shannoncode.coders.messages import frame
from shannoncode.coders.messages.streams import Source, Writer, absorb, as_model, shares_of, wrong_model
from shannoncode.errors import ArgumentError, CorruptDataError
from shannoncode.models.per_symbol.base import Shape, SymbolModel


def step_indexes(symbols: Any, model: SymbolModel) -> NDArray[Any]:
    """A list or an array is several symbols. Anything else, such as a word or a tuple, may be a single one."""
    if model.shape or isinstance(symbols, list) or hasattr(symbols, "ndim"):
        return model.indexes(symbols)
    return model.indexes([symbols])[0, ...]


def _as_shape(shape: Any) -> Shape:
    sizes = shape if isinstance(shape, tuple | list) else (shape,)
    if not all(isinstance(size, Integral) and int(size) >= 0 for size in sizes):
        raise ArgumentError(f"shape is {shape!r}, but must be a count of 0 or more, or a tuple of them.")
    return tuple(map(int, sizes))


class Encoder:
    """Builds one message. Each step may have a model of its own, of any kind."""

    def __init__(self, coder: str = "arithmetic") -> None:
        frame.check_coder(coder)
        self._coder, self._length, self._digest = coder, 0, xxhash.xxh3_64()
        self._shares = bytearray()  # kept until the end, since ANS codes the last one first

    def encode(self, symbols: Any, model: Any) -> None:
        """Add one symbol, or a list or an array of them. A step that fails adds nothing."""
        model = as_model(model)
        indexes = step_indexes(symbols, model)
        frame.check_size((self._length + indexes.size,))
        self._shares += b"".join(map(bytes, shares_of(model, indexes, backwards=False)))
        absorb(self._digest, model, indexes)
        self._length += indexes.size

    def finish(self) -> bytes:
        """The message so far."""
        writer = Writer(self._coder)
        writer.write(self._shares, last=True)
        return frame.pack(self._coder, (self._length,), self._digest, writer.payload())


class Decoder:
    """Reads one message, step by step.

        with Decoder(message) as decoder:
            while decoder.remaining:
                symbols.append(decoder.decode(predict(symbols)))

    Damaged bytes are refused at once. A model that is not the encoder's can be known for sure only at the end,
    so the last step raises instead of returning, and so does leaving the `with` block before it.
    """

    def __init__(self, message: bytes, max_length: int | None = None) -> None:
        self._source = Source(message, max_length)
        self._remaining, self._failed = self._source.length, False
        if not self._remaining:  # there will be no last step to do it
            self._source.verify()

    @property
    def remaining(self) -> int:
        """How many symbols are still to be decoded."""
        return self._remaining

    def decode(self, model: Any, shape: int | Shape | None = None) -> Any:
        """The next symbols, in the given shape or else the model's. The shape () is one symbol, by itself."""
        model = as_model(model)
        shape = model.shape if shape is None else _as_shape(shape)
        count, spread_over = math.prod(shape), model.fit(shape)
        if self._failed:
            raise wrong_model()
        if count > self._remaining:
            raise ArgumentError(
                f"the step asks for {count:,} of the message's symbols, but {self._remaining:,} remain. Stop when"
                " decoder.remaining is 0."
            )
        self._failed = True  # until this step is through: the coder cannot go back
        indexes = self._source.read(model, spread_over)
        if count == self._remaining:
            self._source.verify()
        self._remaining, self._failed = self._remaining - count, False
        return model.symbols(indexes.reshape(shape))

    def finish(self) -> None:
        """Raise unless every symbol has been decoded, and found right."""
        if self._failed:
            raise wrong_model()
        if self._remaining:
            raise CorruptDataError(
                f"decoding stopped with {self._remaining:,} of {self._source.length:,} symbols to go, so those so far"
                " are unchecked. Decode them all, with exactly the model that encoded them."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if kind is None:
            self.finish()
