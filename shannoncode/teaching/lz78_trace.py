"""LZ78 (Ziv and Lempel, 1978): each phrase is the longest earlier phrase that fits, and one symbol more.

A token is (index, symbol), where phrase 0 is empty. Phrase n can name only n others, so its index takes ⌈log₂ n⌉ bits.
A message that ends inside a known phrase ends with an index alone.
"""

import itertools
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from bitarray import bitarray

from shannoncode.coders.prefix.prefix_code import spell
from shannoncode.errors import ArgumentError
from shannoncode.records import Record
from shannoncode.teaching.exact_cdf import alphabet_of
from shannoncode.teaching.lempel_ziv import Phrase, Token, check_size, field_bits, read_tokens, symbol_bits


@dataclass(frozen=True)
class Lz78Trace(Record):
    alphabet: tuple[Hashable, ...]  # a symbol is written as its place here
    message: tuple[Hashable, ...]
    tokens: tuple[Token, ...]
    phrases: tuple[Phrase, ...]  # the dictionary, from index 1
    pieces: tuple[tuple[str, str], ...]  # the bits of each index and symbol
    bits: str
    code_length: int
    decoded: bool  # whether the tokens or bits were given and the message found


def parse(message: Iterable[Hashable]) -> Iterator[Token]:
    trie: dict[Token, int] = {}
    index = 0
    for symbol in message:
        token = index, symbol
        index = trie.get(token, 0)
        if not index:
            trie[token] = len(trie) + 1
            yield token
    if index:
        yield (index,)


def code_length(tokens: Iterable[Token], alphabet_size: int) -> int:
    width = symbol_bits(alphabet_size)
    return sum(field_bits(number) + width * (len(token) - 1) for number, token in enumerate(tokens, start=1))


def _binary(value: int, width: int) -> str:
    return f"{value:0{width}b}" if width else ""


def _tokens_in(bits: str, alphabet: Sequence[Hashable]) -> list[Token]:
    at, tokens, width = 0, list[Token](), symbol_bits(len(alphabet))
    while at < len(bits):
        number = len(tokens) + 1
        check_size(number)
        middle = at + field_bits(number)
        if len(bits) != middle and len(bits) < middle + width:
            raise ArgumentError(f"the bits end inside token {number}. Check them, and the alphabet.")
        index, place = int(bits[at:middle] or "0", 2), int(bits[middle : middle + width] or "0", 2)
        if place >= len(alphabet):
            raise ArgumentError(f"token {number} names symbol {place}, counting from 0. Give an alphabet that has it.")
        tokens.append((index,) if len(bits) == middle else (index, alphabet[place]))
        at = middle + width
    return tokens


def _in_decimal(tokens: str) -> str:
    """From MacKay's notation, "(,1) (0,0) (01,1)", in which each index is written as its bits."""
    numbers = itertools.count(1)

    def decimal(index: re.Match[str]) -> str:
        width = field_bits(number := next(numbers))
        if len(index[2]) != width or index[2].strip("01"):
            raise ArgumentError(f"token {number} needs a {width}-bit index. For decimal, give token 1 the index 0.")
        return f"{index[1]}{int(index[2] or '0', 2)}"

    return re.sub(r"(^\s*\(\s*|\)[\s,;]*\(\s*)(\d*)", decimal, tokens)


def _trace(tokens: Sequence[Token], alphabet: Any, decoded: bool) -> Lz78Trace:
    """Decode, which builds the dictionary that the encoder built."""
    message, phrases = list[Hashable](), list[Phrase]()
    for number, token in enumerate(tokens, start=1):
        if token[0] >= number:
            raise ArgumentError(f"token {number} names phrase {token[0]}, but only 0 to {number - 1} exist by then.")
        if len(token) == 1 and (number < len(tokens) or not token[0]):
            raise ArgumentError(f"token {number} has no symbol. Only a last one that repeats a phrase may lack it.")
        symbols = (*(phrases[token[0] - 1].symbols if token[0] else ()), *token[1:])
        phrases.append(Phrase(len(message), symbols, token))
        message += symbols
        check_size(len(message))
    check_size(len(message))
    if alphabet is None and {*message} <= {"0", "1"}:
        alphabet = "01"
    letters = alphabet_of(message, alphabet)
    codes = {symbol: _binary(place, symbol_bits(len(letters))) for place, symbol in enumerate(letters)}
    pieces = tuple(
        (_binary(token[0], field_bits(number)), codes[token[1]] if token[1:] else "")
        for number, token in enumerate(tokens, start=1)
    )
    bits = "".join(map("".join, pieces))
    return Lz78Trace(letters, tuple(message), tuple(tokens), tuple(phrases), pieces, bits, len(bits), decoded)


def trace_lz78(message: Iterable[Any], alphabet: Any = None) -> Lz78Trace:
    """Parse the message. The alphabet is a size or the symbols, by default the message's own."""
    symbols = tuple(message)
    check_size(len(symbols))
    return _trace([*parse(symbols)], alphabet, decoded=False)


def trace_lz78_decoding(coded: Any, alphabet: Any = None) -> Lz78Trace:
    """Rebuild the message from tuples, a text such as "(0,a) (1,b)", or bits, whose alphabet is by default "01"."""
    if isinstance(coded, bitarray) or (isinstance(coded, str) and re.fullmatch(r"[01\s]+", coded)):
        alphabet = alphabet_of((), "01" if alphabet is None else alphabet)
        return _trace(_tokens_in(spell(coded, 2, "the coded message"), alphabet), alphabet, decoded=True)
    if isinstance(coded, str) and re.match(r"\s*\(\s*,", coded):
        coded = _in_decimal(coded)
    return _trace(read_tokens(coded, {2: "ns", 1: "n"}, "Write each as (index,symbol)."), alphabet, decoded=True)
