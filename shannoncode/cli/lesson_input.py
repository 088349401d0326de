"""What the words after a teaching command mean: weights, a table, a text, codewords or a message."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import shannoncode as sc
from shannoncode import sources, teaching
from shannoncode.cli.options import FILE, together
from shannoncode.errors import ArgumentError
from shannoncode.sources.streams import chunks

if TYPE_CHECKING:
    from shannoncode.teaching.markov_chains import MarkovChain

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


normalize_option = click.option(
    "--normalize-weights", "normalize", is_flag=True, help="Divide probabilities by their sum, if that is not 1."
)
source_options = together(
    click.argument("words", nargs=-1, type=FILE, metavar="[SYMBOL=WEIGHT... | TABLE_FILE | TEXT]"),
    click.option(
        "--text", "as_text", is_flag=True, help="Count the characters of the words, or of the file they name."
    ),
    normalize_option,
)
table_options = together(  # for a two-way table
    click.argument("words", nargs=-1, type=FILE, metavar='["ROW; ROW..." | TABLE_FILE]'),
    click.option(
        "--labels",
        type=click.Choice(["both", "rows", "columns", "none"]),
        help="What has labels, where they could be taken for counts.",
    ),
    normalize_option,
)


@contextlib.contextmanager
def normalizing() -> Iterator[None]:
    """The error for a wrong sum names the option."""
    try:
        yield
    except sources.weights.SumError as error:
        raise ArgumentError(f"{error} To divide them by their sum, add --normalize-weights.") from None


class Typed(NamedTuple):
    distribution: "sc.Distribution"
    text: str | None  # if the distribution is the counts of one
    files: list[str]


def counted(text: str, *files: str) -> Typed:
    from shannoncode.teaching.exact_cdf import own_distribution

    return Typed(own_distribution(text), text, [*files])


def _read_text(path: str) -> str:
    data = bytes(next(chunks(path, LARGEST_TEXT + 1), b""))
    if len(data) > LARGEST_TEXT:
        raise ArgumentError(f"{path} is over {LARGEST_TEXT >> 20} MiB. Give a part of it, or use `shannoncode report`.")
    try:
        return sources.text.decode(data)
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


def _read(words: Sequence[str], as_text: bool, normalize: bool) -> Typed:
    if not words:
        raise click.UsageError("there is no distribution. Give one such as a=1/2 b=1/4 c=1/4, a table file or a text.")
    if (
        len(words) == 1
        and (words[0] == "-" or os.path.exists(words[0]))
        and (_FILE_NAME.fullmatch(words[0]) or not os.path.isdir(words[0]))
    ):
        if as_text:
            return counted(_read_text(words[0]), words[0])
        try:
            return Typed(sc.read_weights(words[0], normalize), None, [words[0]])
        except sources.weights.SumError:
            raise
        except ArgumentError as error:
            raise ArgumentError(f"{error} If it is a text, add --text.") from None
    if len(words) == 1 and _FILE_NAME.fullmatch(words[0]) and not as_text:
        raise ArgumentError(f"there is no file {words[0]}. If that is itself the text, add --text.")
    if as_text or _is_text(words):
        return counted(" ".join(words))
    return Typed(sc.parse_weights(_pairs(words), normalize), None, [])


def read_source(words: Sequence[str], as_text: bool = False, normalize: bool = False) -> Typed:
    with normalizing():
        typed = _read(words, as_text, normalize)
    if not typed.distribution:
        raise ArgumentError("the text is empty. Give at least one symbol.")
    if len(typed.distribution) > MOST_SYMBOLS:
        raise ArgumentError(f"{len(typed.distribution):,} symbols are too many to show. The limit is {MOST_SYMBOLS:,}.")
    return typed


def read_codewords(words: Sequence[str]) -> dict[str, str]:
    """a=0 b=10 c=11, or just 0 10 11, whose symbols are then a, b, c, ..."""
    pieces = re.findall(r",=\w*|[^\s,;]+", re.sub(r"(?<=\S)\s*[=:]\s*(?=\w)", "=", " ".join(words)))
    if not any("=" in piece for piece in pieces):
        return dict(zip(sources.weights.default_names(len(pieces)), pieces, strict=True))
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


def check_one_way(encodes: bool, decodes: bool) -> None:
    if encodes and decodes:
        raise click.UsageError("a message is either encoded or decoded. Ask for one at a time.")


def coded_messages(
    code: "sc.PrefixCode", message: str | None, digits: str | None, block: int | None = None
) -> list[object]:
    from shannoncode.teaching.block_codes import in_blocks

    check_one_way(message is not None, digits is not None)
    if message is None:
        return [] if digits is None else [teaching.read_back(code, digits)]
    if block:
        symbols = {symbol for each in code.codewords for symbol in each}
        return [teaching.spell_out(code, in_blocks(read_message(message, symbols), block))]
    return [teaching.spell_out(code, read_message(message, code.codewords))]


def read_text(words: Sequence[str], message: str | None) -> str:
    """The message of a coder that needs no distribution: the words, or the file that they name."""
    if message is not None and words:
        raise click.UsageError("there are two messages. Give the words or --message.")
    if message is not None:
        return message
    if not words:
        raise click.UsageError("there is no message to code. Give one such as abracadabra, or a text file.")
    if len(words) == 1 and (words[0] == "-" or os.path.isfile(words[0])):
        return _read_text(words[0])
    if len(words) == 1 and _FILE_NAME.fullmatch(words[0]):
        raise ArgumentError(f"there is no file {words[0]}. If that is itself the message, put --message before it.")
    return " ".join(words)


def read_alphabet(typed: str) -> list[str]:
    """abc, or symbols that spaces or commas part. A space is typed as ␣."""
    parted = [symbol for symbol in re.split(r"[,\s]", typed) if symbol]
    return [symbol.replace("␣", " ") for symbol in (parted if len(parted) > 1 else typed)]


def typed_table(words: Sequence[str]) -> tuple[str, list[str]]:
    """The table as the library takes it, and its file if it has one. Each word is a row, unless they mark rows."""
    if len(words) == 1:
        return words[0], [words[0]] if os.path.isfile(words[0]) else []
    return (" " if any(re.search(r"[;\[]", word) for word in words) else "\n").join(words), []


def read_chain(words: Sequence[str], labels: str | None, normalize: bool) -> tuple["MarkovChain", list[str]]:
    table, files = typed_table(words)
    with normalizing():
        return teaching.markov_chain(table, normalize, labels), files
