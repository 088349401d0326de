"""Where the bits of a message go: why 1,000 symbols that are worth 1.4 bits take 13 bytes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shannoncode.coders.messages import frame
from shannoncode.coders.messages.calls import encode
from shannoncode.coders.messages.streams import as_model, shares_of
from shannoncode.models.shares import WHOLE, unpack_share
from shannoncode.records import Record


@dataclass(frozen=True)
class MessageCost(Record):
    """The four terms are in bits, and add up to 8 × message_bytes."""

    symbols: int
    message_bytes: int
    ideal: float  # −log₂ Q(symbols): the model's loss
    rounding: float  # from Q to whole shares; below 0 where a very unlikely symbol is rounded up
    coder: float  # the payload's end, and padding to a byte
    framing: float  # the header


def itemise(symbols: Any, model: Any, coder: str = "arithmetic") -> MessageCost:
    """Account for every bit of encode(symbols, model, coder)."""
    model, symbols = as_model(model), list(symbols) if hasattr(symbols, "__next__") else symbols
    message, indexes = encode(symbols, model, coder), model.indexes(symbols)
    ideal = float(model.information(symbols).sum())
    shared = 0.0
    for shares in shares_of(model, indexes, backwards=False):
        _, frequencies = unpack_share(np.frombuffer(shares, np.int64))
        shared += float(np.log2(WHOLE / frequencies).sum())
    framing = 8.0 * frame.unpack(message).payload_at
    return MessageCost(indexes.size, len(message), ideal, shared - ideal, 8 * len(message) - framing - shared, framing)
