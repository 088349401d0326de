"""Coding step by step, for a model whose next prediction depends on the symbols so far."""

import math
from types import TracebackType
from typing import Any, Self

import numpy as np
import xxhash

from shannoncode.coders.messages import frame
from shannoncode.coders.messages.streams import Source, Writer, absorb, as_model, shares_of, wrong_model
from shannoncode.errors import ArgumentError, CorruptDataError


class Encoder:
    """Builds one message. Each step may have a model of its own, of any kind."""

    def __init__(self, coder: str = "arithmetic") -> None:
        frame.check_coder(coder)
        self._coder, self._length, self._digest = coder, 0, xxhash.xxh3_64()
        self._shares = bytearray()  # kept until the end, since ANS codes the last one first

    def encode(self, symbol: Any, model: Any) -> Any:
        """Add one symbol or, if the model has a shape, an array of that shape. A step that fails adds nothing.

        The result is what the decoder's step will give, so one loop can serve both ways.
        """
        model = as_model(model)
        indexes = model.indexes(symbol if model.shape else [symbol])
        if indexes.size != math.prod(model.shape):
            raise ArgumentError(
                f"the step has {indexes.size:,} symbols, but its model predicts {math.prod(model.shape):,}. Give one"
                " prediction for each symbol."
            )
        frame.check_size((self._length + indexes.size,))
        self._shares += b"".join(map(bytes, shares_of(model, indexes, backwards=False)))
        absorb(self._digest, model, indexes)
        self._length += indexes.size
        return model.symbols(indexes.astype(np.int64).reshape(model.shape))

    def finish(self) -> bytes:
        """The message so far."""
        writer = Writer(self._coder)
        writer.write(self._shares, last=True)
        return frame.pack(self._coder, (self._length,), self._digest, writer.payload())


class Decoder:
    """Reads one message, in the steps in which it was written.

        with Decoder(message) as decoder:
            while decoder.remaining:
                symbols.append(decoder.decode(predict(symbols)))

    Damaged bytes are refused at once. A model that is not the encoder's can be known for sure only at the end,
    so the last step raises instead of returning, and so does leaving the `with` block before it.
    """

    def __init__(self, message: bytes, max_length: int | None = None) -> None:
        self._source = Source(message, max_length)
        self._remaining, self._failed = self._source.length, False

    @property
    def remaining(self) -> int:
        """How many symbols are still to be decoded."""
        return self._remaining

    def decode(self, model: Any) -> Any:
        """The next symbol or, if the model has a shape, an array of that shape."""
        model = as_model(model)
        count = math.prod(model.shape)
        if self._failed:
            raise wrong_model()
        if count > self._remaining:
            raise ArgumentError(
                f"the step asks for {count:,} of the message's symbols, but {self._remaining:,} remain. Stop when"
                " decoder.remaining is 0."
            )
        self._failed = True  # until this step is through: the coder cannot go back
        indexes = self._source.read(model, model.shape)
        if count == self._remaining:
            self._source.verify()
        self._remaining, self._failed = self._remaining - count, False
        return model.symbols(indexes.reshape(model.shape))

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
