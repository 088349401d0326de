"""shannoncode trace: watch a coder work, one step at a time."""

import os
import re
from collections.abc import Sequence
from typing import Any

import click

from shannoncode.cli.code import coded_messages
from shannoncode.cli.lesson_input import Typed, Words, read_message, read_source
from shannoncode.cli.lesson_output import TABLE_FORMATS, TREE_FORMATS, Output, output_options
from shannoncode.cli.options import FILE

_words = click.argument("words", nargs=-1, type=FILE, metavar="[SYMBOL=WEIGHT... | TABLE_FILE] [MESSAGE]")
_text = click.option("--text", "as_text", is_flag=True, help="The words, or the file they name, are the message.")
_message = click.option("--message", "--encode", metavar="MESSAGE", help="The message, if it is not the last word.")
_length = click.option("-n", "--length", type=int, metavar="N", help="How many symbols to decode.")


class _Coders(click.Group):
    command_class = Words

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].lower() not in self.commands and not ctx.resilient_parsing:
            raise click.UsageError(f"name a coder first: huffman, arithmetic or ans. {args[0]!r} is none of them.")
        return super().resolve_command(ctx, [args[0].lower(), *args[1:]])


def _model_words(words: Sequence[str]) -> Sequence[str]:
    """Those that plainly give a distribution: a table file, pairs, or numbers before a message of letters."""
    if words and os.path.isfile(words[0]):
        return words[:1]
    if any(word.endswith("=") for word in words):
        return words
    numbers = [word for word in words if re.fullmatch(r"[\d./%,]*\d[%,]?", word)]
    return [word for word in words if "=" in word] or (numbers if numbers == list(words[:-1]) else [])


def _source(words: Sequence[str], as_text: bool, message: str | None) -> tuple[Typed, str | None]:
    """The distribution, and the message: the one named, the words after the distribution, or the text it counts."""
    from shannoncode.teaching.shares import own_distribution

    if message is not None:
        return read_source(words, as_text) if words else Typed(own_distribution(message), message, []), message
    if not as_text and 0 < len(model := _model_words(words)) < len(words):
        return read_source(model), " ".join(word for word in words if word not in model)
    typed = read_source(words, as_text)
    return typed, typed.text


def _symbols(typed: Typed, message: str | None) -> list[str]:
    if message is None:
        raise click.UsageError("there is no message to code. Put one after the distribution, as in: a=3/4 b=1/4 aaba")
    return read_message(message, typed.distribution)


def _decoded_length(typed: Typed, message: str | None, length: int | None) -> int:
    if message is not None and message != typed.text:
        raise click.UsageError("a message is either encoded or decoded. Ask for one at a time.")
    if length is None:
        raise click.UsageError(
            "the code does not say where the message ends. Give the number of symbols with --length."
        )
    return length


@click.group("trace", cls=_Coders, short_help="Show each step of a coder.")
def command() -> None:
    """Show each step of a coder: Huffman's merges, the shrinking interval or the ANS state.

    \b
    Examples:
      shannoncode trace huffman a=0.4 b=0.3 c=0.2 d=0.1
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 abac
      shannoncode trace ans abracadabra
    """


@command.command(no_args_is_help=True)
@_words
@_text
@_message
@click.option("--decode", metavar="BITS", help="Decode these bits with the canonical code.")
@click.option("-D", "--arity", type=int, default=2, metavar="D", help="Merge D nodes at a time.")
@output_options("Draw the tree of merges in a .svg, .png, .pdf or .dot file.", (*TABLE_FORMATS, *TREE_FORMATS))
def huffman(
    words: Sequence[str], as_text: bool, message: str | None, decode: str | None, arity: int, **shown: Any
) -> None:
    """Huffman's merges, and the codewords that they give.

    \b
    Example:
      shannoncode trace huffman a=0.4 b=0.3 c=0.2 d=0.1 bad
    """
    from shannoncode.render.views import traces  # noqa: F401 (registers the views)
    from shannoncode.render.views.codes import tree_of_table
    from shannoncode.teaching import trace_huffman

    typed, message = _source(words, as_text, message)
    trace, output = trace_huffman(typed.distribution, arity), Output(**shown, sources=typed.files)
    only_counted = message == typed.text and (decode is not None or bool(typed.files))
    messages = coded_messages(trace.table.code, None if only_counted else message, decode)
    if output.needs_tree:
        output.draw_tree(tree_of_table(trace.table, dict(trace.tree_codewords)))
    output.show(trace, *messages)


@command.command(no_args_is_help=True)
@_words
@_text
@_message
@click.option("--decode", metavar="BITS", help="Decode these bits, in place of encoding a message.")
@_length
@output_options("Draw the intervals in a .svg, .png or .pdf file.")
def arithmetic(
    words: Sequence[str], as_text: bool, message: str | None, decode: str | None, length: int | None, **shown: Any
) -> None:
    """The shrinking interval, in exact fractions, and back.

    The symbols share [0, 1) in the order in which they are typed. A message alone is coded under its own counts.

    \b
    Examples:
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 abac --plot intervals.svg
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 --decode 0101001 --length 4
    """
    from shannoncode.render.pictures.interval_plot import plot_intervals
    from shannoncode.teaching import trace_arithmetic, trace_arithmetic_decoding

    typed, message = _source(words, as_text, message)
    if decode is None:
        trace = trace_arithmetic(_symbols(typed, message), typed.distribution)
    else:
        bits = decode.strip().removeprefix("0.").removeprefix(".")
        trace = trace_arithmetic_decoding(bits, _decoded_length(typed, message, length), typed.distribution)
    output = Output(**shown, sources=typed.files)
    output.save_figure(lambda: plot_intervals(trace))
    output.show(trace)


@command.command(no_args_is_help=True)
@_words
@_text
@_message
@click.option("--decode", type=int, metavar="STATE", help="Decode this state, in place of encoding a message.")
@_length
@click.option("--precision", type=int, metavar="BITS", help="Round the probabilities to multiples of 2^-BITS.")
@click.option("--start", type=int, metavar="STATE", help="The first state.  [default: the number of slots]")
@output_options(None)
def ans(
    words: Sequence[str],
    as_text: bool,
    message: str | None,
    decode: int | None,
    length: int | None,
    precision: int | None,
    start: int | None,
    **shown: Any,
) -> None:
    """The state of asymmetric numeral systems, up and down.

    \b
    Examples:
      shannoncode trace ans a=3/8 b=3/8 c=1/4 abac
      shannoncode trace ans a=3/8 b=3/8 c=1/4 --decode 696 --length 4
    """
    from shannoncode.render.views import traces  # noqa: F401 (registers the views)
    from shannoncode.teaching import trace_ans, trace_ans_decoding

    typed, message = _source(words, as_text, message)
    if decode is None:
        trace = trace_ans(_symbols(typed, message), typed.distribution, precision, start)
    else:
        trace = trace_ans_decoding(decode, _decoded_length(typed, message, length), typed.distribution, precision)
    Output(**shown).show(trace)
