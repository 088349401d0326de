"""A whole message in one call."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import xxhash

from shannoncode.coders.messages import frame
from shannoncode.coders.messages.steps import Decoder, Encoder, step_indexes
from shannoncode.coders.messages.streams import Source, Writer, absorb, as_model, shares_of, wrong_model
from shannoncode.errors import ArgumentError
from shannoncode.models.per_symbol.base import Shape, SymbolModel


def encode(symbols: Any, model: Any, coder: str = "arithmetic") -> bytes:
    """The symbols as a message of about −log₂ Q(symbols) bits, and a header of 11 to 16 bytes.

    The model is a Distribution, a Categorical, Gaussian or Laplace from sc.models, or a function that takes
    the list of symbols so far and gives one of those for the next. The coder is "arithmetic" or "ans".
    """
    if callable(model):
        return _encode_in_steps(symbols, model, coder)
    writer, model, digest = Writer(coder), as_model(model), xxhash.xxh3_64()
    indexes = model.indexes(symbols)
    frame.check_size(indexes.shape)
    for shares in shares_of(model, indexes, writer.backwards):
        writer.write(shares, last=False)
    writer.write(b"", last=True)
    absorb(digest, model, indexes)
    flat = not indexes.ndim or (indexes.shape == model.shape and indexes.size > 1)  # then the model gives the shape
    return frame.pack(coder, (indexes.size,) if flat else indexes.shape, digest, writer.payload())


def decode(blob: bytes, model: Any, max_length: int | None = None) -> Any:
    """The symbols of a message: an int64 array in their shape, or a list under a Distribution or a function.

    Damage, or a model that gives other symbols than the encoder's did, raises CorruptDataError.
    A message of more than max_length symbols is refused before any is decoded.
    """
    if callable(model):
        return _decode_in_steps(blob, model, max_length)
    model, source = as_model(model), Source(blob, max_length)
    stored = source.frame.shape
    shape = model.fit(stored)
    indexes = source.read(model, shape)
    source.verify()
    return model.symbols(indexes.reshape(shape if len(stored) == 1 else stored))


def _step_shape(model: SymbolModel) -> Shape:
    """A batch of one, as a network gives it, is one symbol."""
    return () if math.prod(model.shape) == 1 else model.shape


def _encode_in_steps(symbols: Any, predict: Callable[[list[Any]], Any], coder: str) -> bytes:
    encoder = Encoder(coder)
    so_far: list[Any] = []
    try:
        steps = iter(symbols)
    except TypeError:
        raise ArgumentError(f"the symbols must be a sequence, but are of type {type(symbols).__name__}.") from None
    for symbol in steps:
        model = as_model(predict(so_far))
        indexes, shape = step_indexes(symbol, model), _step_shape(model)
        if indexes.size != math.prod(shape) or not indexes.size:
            raise ArgumentError(
                f"step {len(so_far):,} has {indexes.size:,} symbols, and its model predicts {math.prod(shape):,}."
                " Give each step one symbol or more, and one prediction for each."
            )
        encoder.encode(symbol, model)
        # The function sees each symbol just as it will when decoding: as an int, say, and not a np.uint8.
        so_far.append(model.symbols(indexes.astype(np.int64).reshape(shape)))
    return encoder.finish()


def _decode_in_steps(blob: bytes, predict: Callable[[list[Any]], Any], max_length: int | None) -> list[Any]:
    so_far: list[Any] = []
    with Decoder(blob, max_length) as decoder:
        while decoder.remaining:
            model = as_model(predict(so_far))
            if not 0 < math.prod(model.shape) <= decoder.remaining:
                raise wrong_model()
            so_far.append(decoder.decode(model, _step_shape(model)))
    return so_far
