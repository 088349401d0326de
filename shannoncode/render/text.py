"""Users' text and symbols, made safe and visible, and amounts as every command words them."""

import math
from collections.abc import Hashable, Sequence


def printable(text: str) -> str:
    """The text with control codes, direction marks and undecodable bytes spelled out as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def symbol_label(symbol: Hashable) -> str:
    """A symbol as a reader can see it, a space too."""
    if isinstance(symbol, bytes):
        symbol = symbol.decode("ascii", "backslashreplace")
    return printable(symbol).replace(" ", "␣") if isinstance(symbol, str) else printable(str(symbol))


def message_label(message: Sequence[Hashable]) -> str:
    labels = [*map(symbol_label, message)]
    return ("" if all(len(label) == 1 for label in labels) else " ").join(labels) or "the empty message"


def shortened(text: str, longest: int = 40) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def in_bytes(bits: float) -> int:
    """The fewest whole bytes that hold the bits."""
    return math.ceil(round(bits / 8, 6))


def formatted(value: float | None, spec: str, missing: str = "") -> str:
    return missing if value is None else format(value, spec)


def amount(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
