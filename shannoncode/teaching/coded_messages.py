"""A message in a prefix code, codeword by codeword."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from shannoncode.coders.prefix.prefix_code import PrefixCode, spell
from shannoncode.records import Record


@dataclass(frozen=True)
class CodedMessage(Record):
    message: tuple[Hashable, ...]
    pieces: tuple[str, ...]  # the codeword of each symbol
    coded: str
    arity: int
    decoded: bool  # whether the digits were given and the message found


def _coded(code: PrefixCode, message: tuple[Hashable, ...], decoded: bool) -> CodedMessage:
    coded = spell(code.encode(message), code.arity, "the coded message")
    return CodedMessage(message, tuple(code.digits[symbol] for symbol in message), coded, code.arity, decoded)


def spell_out(code: PrefixCode, message: Iterable[Any]) -> CodedMessage:
    return _coded(code, tuple(message), decoded=False)


def read_back(code: PrefixCode, digits: Any) -> CodedMessage:
    return _coded(code, tuple(code.decode(digits)), decoded=True)
