"""What the words after `code`, `trace` and `bounds` mean: weights, a table file, a text, codewords or a message."""

import os
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from shannoncode.errors import ArgumentError

if TYPE_CHECKING:
    from shannoncode.measures import Distribution

LARGEST_TEXT = 64 << 20
MOST_SYMBOLS = 100_000
_FILE_NAME = re.compile(r"[^=]*\.[A-Za-z]{2,4}|[^=\s]*[/\\][^=\d]*")


class Words(click.Command):
    """A command whose words may start with a minus sign, as -1=0.25 does. A mistyped option is still refused."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [name for parameter in self.get_params(ctx) for name in parameter.opts if name.startswith("-")]
        for word in args[: args.index("--")] if "--" in args else args:
            name = re.match(r"--[A-Za-z][\w-]*|-[A-Za-z]", word)
            if name and name[0] not in options and not ctx.resilient_parsing:
                raise click.NoSuchOption(name[0], possibilities=options, ctx=ctx)
        return super().parse_args(ctx, args)


class Typed(NamedTuple):
    distribution: "Distribution"
    text: str | None  # if the distribution is the counts of one
    files: list[str]


def _read_text(path: str) -> str:
    from shannoncode.sources.streams import chunks
    from shannoncode.sources.text import decode

    data = bytes(next(chunks(path, LARGEST_TEXT + 1), b""))
    if len(data) > LARGEST_TEXT:
        raise ArgumentError(f"{path} is over {LARGEST_TEXT >> 20} MiB. Give a part of it, or use `shannoncode report`.")
    try:
        return decode(data)
    except ArgumentError:
        raise ArgumentError(f"{path} is not text in a common encoding. Save it as UTF-8.") from None


def _is_text(words: Sequence[str]) -> bool:
    """Not where there are numbers: `a 0.5 b 0.5` is a slip, and its characters' code would be a silent wrong answer."""
    return not re.search(r"[=\d]", " ".join(words)) or (len(words) == 1 and words[0].isalnum())


def _pairs(words: Sequence[str]) -> Sequence[str]:
    """Forgive a:1/2 for a=1/2, a pasted dict, and spaces around the sign."""
    if pasted := re.fullmatch(r"\{(.*:.*)\}", " ".join(words)):
        words = [re.sub(r"""(["'])(.+?)\1(?=\s*:)""", r"\2", pasted[1].strip())]
    if not any("=" in word for word in words):
        words = [re.sub(r"(?<=\S):(?=\s*[\d.]|$)", "=", word) for word in words]
    if not any("=" in word for word in words) and re.search(r"[^\W\deE]", " ".join(words)):
        raise ArgumentError("the words could be weights or a text. Write weights as a=0.5 b=0.5, or add --text.")
    return [" ".join(words)] if any(word.endswith("=") or re.match(r"=[^=]*$", word) for word in words) else words


def _read(words: Sequence[str], as_text: bool) -> Typed:
    from shannoncode.sources.weights import parse_weights, read_weights
    from shannoncode.teaching.shares import own_distribution

    if not words:
        raise click.UsageError("there is no distribution. Give one such as a=1/2 b=1/4 c=1/4, a table file or a text.")
    if (
        len(words) == 1
        and (words[0] == "-" or os.path.exists(words[0]))
        and (_FILE_NAME.fullmatch(words[0]) or not os.path.isdir(words[0]))
    ):
        if as_text:
            text = _read_text(words[0])
            return Typed(own_distribution(text), text, [words[0]])
        try:
            return Typed(read_weights(words[0]), None, [words[0]])
        except ArgumentError as error:
            raise ArgumentError(f"{error} If it is a text, add --text.") from None
    if len(words) == 1 and _FILE_NAME.fullmatch(words[0]) and not as_text:
        raise ArgumentError(f"there is no file {words[0]}. If that is itself the text, add --text.")
    if as_text or _is_text(words):
        return Typed(own_distribution(" ".join(words)), " ".join(words), [])
    return Typed(parse_weights(_pairs(words)), None, [])


def read_source(words: Sequence[str], as_text: bool = False) -> Typed:
    typed = _read(words, as_text)
    if not typed.distribution:
        raise ArgumentError("the text is empty. Give at least one symbol.")
    if len(typed.distribution) > MOST_SYMBOLS:
        raise ArgumentError(f"{len(typed.distribution):,} symbols are too many to show. The limit is {MOST_SYMBOLS:,}.")
    return typed


def read_codewords(words: Sequence[str]) -> dict[str, str]:
    """a=0 b=10 c=11, or just 0 10 11, whose symbols are then a, b, c, ..."""
    from shannoncode.sources.weights import parse_weights

    pieces = re.findall(r",=\w*|[^\s,;]+", re.sub(r"(?<=\S)\s*[=:]\s*(?=\w)", "=", " ".join(words)))
    if not any("=" in piece for piece in pieces):
        return dict(zip(parse_weights(["1"] * len(pieces)), pieces, strict=True)) if pieces else {}
    codewords: dict[str, str] = {}
    for piece in pieces:
        name, _, word = piece.rpartition("=")
        symbol = " " if name == "␣" else name
        if not symbol:
            raise ArgumentError(f"{piece!r} is not SYMBOL=CODEWORD. Write it like a=010, and a space as ␣=010.")
        if symbol in codewords:
            raise ArgumentError(f"symbol {symbol!r} is listed twice. Give each symbol one codeword.")
        codewords[symbol] = word
    return codewords


def read_message(message: str, symbols: Collection[Any]) -> list[str]:
    """Character by character if every symbol is one, and otherwise word by word. Spaces and commas may part them."""
    if all(len(symbol) == 1 for symbol in symbols):
        return [sign for sign in message if sign in symbols or sign not in " ,"]
    pieces = (piece.strip() for piece in re.split("," if "," in message and "," not in symbols else r"\s", message))
    return [word for piece in pieces for word in ([piece] if piece in symbols else piece.split())]
