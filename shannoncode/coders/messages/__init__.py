"""Messages: symbols coded under a model that the user brings, which may predict each symbol differently.

docs/per-symbol.md is the guide, and docs/format-messages.md specifies the bytes.
"""

from shannoncode.coders.messages.calls import decode, encode
from shannoncode.coders.messages.costs import itemise
from shannoncode.coders.messages.steps import Decoder, Encoder

__all__ = ["Decoder", "Encoder", "decode", "encode", "itemise"]
