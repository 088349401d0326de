"""shannoncode trace: watch a coder work, one step at a time."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from shannoncode import teaching
from shannoncode.cli.lesson_input import (
    Typed,
    Words,
    check_one_way,
    coded_messages,
    counted,
    normalize_option,
    read_alphabet,
    read_message,
    read_source,
    read_text,
)
from shannoncode.cli.lesson_output import TABLE_FORMATS, TREE_FORMATS, Output, output_options
from shannoncode.cli.options import FILE, together
from shannoncode.cli.parsing import Group
from shannoncode.render.document import Paragraph

_message = click.option("--message", "--encode", metavar="MESSAGE", help="The message, if it is not the last word.")
_length = click.option("-n", "--length", type=int, metavar="N", help="How many symbols to decode.")
_decode = click.option("--decode", metavar="BITS", help="Decode these bits, in place of encoding a message.")
_tag = click.option("--tag", metavar="NUMBER", help="Decode a decimal tag, such as 0.372.")
_plain_message = together(click.argument("words", nargs=-1, type=FILE, metavar="[MESSAGE | TEXT_FILE]"), _message)
_alphabet = click.option(
    "--alphabet", type=read_alphabet, metavar="abc", help="All the symbols, in order.  [default: the message's own]"
)


class _Coders(Group):
    command_class, noun = Words, "coder"


def _model_words(words: Sequence[str]) -> Sequence[str]:
    """Those that plainly give a distribution: a table file, pairs, or numbers before a message of letters."""
    if words and os.path.isfile(words[0]):
        return words[:1]
    if any(word.endswith("=") for word in words):
        return words
    numbers = [word for word in words if re.fullmatch(r"[\d./%,]*\d[%,]?", word)]
    return [word for word in words if "=" in word] or (numbers if numbers == list(words[:-1]) else [])


def _source(words: Sequence[str], as_text: bool, normalize: bool, message: str | None) -> tuple[Typed, str | None]:
    """The distribution, and the message: the one named, the words after the distribution, or the text it counts."""
    if message is not None:
        return read_source(words, as_text, normalize) if words else counted(message), message
    if not as_text and 0 < len(model := _model_words(words)) < len(words):
        return read_source(model, normalize=normalize), " ".join(word for word in words if word not in model)
    typed = read_source(words, as_text, normalize)
    return typed, typed.text


def _model_and_message(command: Callable[..., None]) -> Any:
    """The command gets what these options come to, in their place."""

    @click.argument("words", nargs=-1, type=FILE, metavar="[SYMBOL=WEIGHT... | TABLE_FILE] [MESSAGE]")
    @click.option("--text", "as_text", is_flag=True, help="The words, or the file they name, are the message.")
    @normalize_option
    @_message
    @functools.wraps(command)
    def read(words: Sequence[str], as_text: bool, normalize: bool, message: str | None, **others: Any) -> None:
        command(*_source(words, as_text, normalize, message), **others)

    return read


def _symbols(typed: Typed, message: str | None) -> list[str]:
    if message is None:
        raise click.UsageError("there is no message to code. Put one after the distribution, as in: a=3/4 b=1/4 aaba")
    return read_message(message, typed.distribution)


def _coded(decode: str | None, tag: str | None) -> object:
    """What --decode or --tag gives to decode, if either does."""
    from shannoncode.sources.typed_numbers import parse_number

    if tag is None:
        return decode
    if decode is not None:
        raise click.UsageError("--decode and --tag each give a code. Drop one.")
    if (number := parse_number(tag)) is None:
        raise click.UsageError(f"the tag {tag[:40]!r} is not a number. Write it like 0.372 or 3/8.")
    return number


def _base_note(decode: str | None) -> list[Paragraph]:
    if decode and re.fullmatch(r"0?\.[01]+", decode.strip()):
        return [Paragraph("The digits were read as binary. If they are decimal, give them as --tag.")]
    return []


def _decoded_length(has_message: bool, length: int | None) -> int:
    check_one_way(has_message, decodes=True)
    if length is None:
        raise click.UsageError(
            "the code does not say where the message ends. Give the number of symbols with --length."
        )
    return length


@click.group("trace", cls=_Coders, short_help="Show each step of a coder.")
def command() -> None:
    """Show each step of a coder: Huffman's merges, the shrinking interval, the ANS state or the dictionary.

    \b
    Examples:
      shannoncode trace huffman a=0.4 b=0.3 c=0.2 d=0.1
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 abac
      shannoncode trace lz78 abracadabra
    """


@command.command(no_args_is_help=True)
@_model_and_message
@click.option("--decode", metavar="BITS", help="Decode these bits with the canonical code.")
@click.option("-D", "--arity", type=int, default=2, metavar="D", help="Merge D nodes at a time.")
@output_options("Draw the tree of merges in a .svg, .png, .pdf or .dot file.", (*TABLE_FORMATS, *TREE_FORMATS))
def huffman(typed: Typed, message: str | None, decode: str | None, arity: int, **shown: Any) -> None:
    """Huffman's merges, and the codewords that they give.

    \b
    Example:
      shannoncode trace huffman a=0.4 b=0.3 c=0.2 d=0.1 bad
    """
    from shannoncode.render.views.codes import tree_of_table

    trace, output = teaching.trace_huffman(typed.distribution, arity), Output("traces", **shown, sources=typed.files)
    only_counted = message == typed.text and (decode is not None or bool(typed.files))
    messages = coded_messages(trace.table.code, None if only_counted else message, decode)
    tree = tree_of_table(trace.table, trace.tree_codewords) if output.needs_tree else None
    output.show(trace, *messages, tree=tree)


@command.command(no_args_is_help=True)
@_model_and_message
@_decode
@_tag
@_length
@output_options("Draw the intervals in a .svg, .png or .pdf file.")
def arithmetic(
    typed: Typed, message: str | None, decode: str | None, tag: str | None, length: int | None, **shown: Any
) -> None:
    """The shrinking interval, in exact fractions, and back.

    The symbols divide [0, 1) in the order in which they are typed. A message alone is coded under its own counts.

    \b
    Examples:
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 abac --plot intervals.svg
      shannoncode trace arithmetic a=1/2 b=1/3 c=1/6 --decode 0101001 --length 4
      shannoncode trace arithmetic a=0.2 b=0.5 c=0.3 --tag 0.372 --length 4
    """
    if (coded := _coded(decode, tag)) is None:
        trace = teaching.trace_arithmetic(_symbols(typed, message), typed.distribution)
    else:
        trace = teaching.trace_arithmetic_decoding(
            coded, _decoded_length(message not in (None, typed.text), length), typed.distribution
        )
    Output("traces", **shown, sources=typed.files).show(trace, after=_base_note(decode))


@command.command(no_args_is_help=True)
@_model_and_message
@click.option("--decode", type=int, metavar="STATE", help="Decode this state, in place of encoding a message.")
@_length
@click.option("--precision", type=int, metavar="BITS", help="Round the probabilities to multiples of 2^-BITS.")
@click.option("--start", type=int, metavar="STATE", help="The first state.  [default: the number of slots]")
@output_options(None)
def ans(
    typed: Typed,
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
    if decode is None:
        trace = teaching.trace_ans(_symbols(typed, message), typed.distribution, precision, start)
    else:
        trace = teaching.trace_ans_decoding(
            decode, _decoded_length(message not in (None, typed.text), length), typed.distribution, precision
        )
    Output("traces", **shown).show(trace)


@command.command(no_args_is_help=True)
@_plain_message
@_alphabet
@click.option("--order", default=0, metavar="K", help="Count apart after each context of K symbols.")
@click.option("--alpha", default="1/2", show_default=True, help="What is added to each count. 1 is Laplace's rule.")
@_decode
@_tag
@_length
@output_options(None)
def adaptive(
    words: Sequence[str],
    message: str | None,
    alphabet: list[str] | None,
    order: int,
    alpha: str,
    decode: str | None,
    tag: str | None,
    length: int | None,
    **shown: Any,
) -> None:
    """Arithmetic coding under counts that it learns as it goes.

    \b
    Examples:
      shannoncode trace adaptive aabaa --alpha 1
      shannoncode trace adaptive --alphabet ab --alpha 1 --decode 01000 --length 5
    """
    if (coded := _coded(decode, tag)) is None:
        text = read_text(words, message)
        trace = teaching.trace_adaptive(read_message(text, alphabet) if alphabet else text, alphabet, order, alpha)
    elif alphabet is None:
        raise click.UsageError("the code does not say what the symbols are. Give them in order with --alphabet.")
    else:
        length = _decoded_length(bool(words or message), length)
        trace = teaching.trace_adaptive_decoding(coded, length, alphabet, order, alpha)
    Output("universal_traces", **shown).show(trace, after=_base_note(decode))


@command.command(no_args_is_help=True)
@_plain_message
@click.option("--window", type=int, metavar="N", help="A match starts at most N symbols back.  [default: no limit]")
@click.option("--lookahead", type=int, metavar="N", help="A token covers at most N symbols.  [default: no limit]")
@click.option("--lzss", is_flag=True, help="Write (0,literal) or (1,offset,length) in place of triples.")
@click.option("--decode", metavar="TOKENS", help="Decode these tokens, in place of encoding a message.")
@output_options(None)
def lz77(
    words: Sequence[str],
    message: str | None,
    window: int | None,
    lookahead: int | None,
    lzss: bool,
    decode: str | None,
    **shown: Any,
) -> None:
    """Matches in a sliding window, and back.

    \b
    Examples:
      shannoncode trace lz77 abracadabra --window 8
      shannoncode trace lz77 --decode "(0,0,a) (0,0,b) (2,1,c)"
    """
    if decode is None:
        trace = teaching.trace_lz77(read_text(words, message), window, lookahead, lzss)
    else:
        check_one_way(bool(words or message), decodes=True)
        trace = teaching.trace_lz77_decoding(decode, lzss)
    Output("universal_traces", **shown).show(trace)


@command.command(no_args_is_help=True)
@_plain_message
@_alphabet
@click.option("--decode", metavar="TOKENS", help="Decode these tokens or bits, in place of encoding a message.")
@output_options(None)
def lz78(
    words: Sequence[str], message: str | None, alphabet: list[str] | None, decode: str | None, **shown: Any
) -> None:
    """A growing dictionary of phrases, and back.

    \b
    Examples:
      shannoncode trace lz78 1011010100010
      shannoncode trace lz78 --decode "(0,a) (0,b) (1,c)"
    """
    if decode is None:
        text = read_text(words, message)
        trace = teaching.trace_lz78(read_message(text, alphabet) if alphabet else text, alphabet)
    else:
        check_one_way(bool(words or message), decodes=True)
        trace = teaching.trace_lz78_decoding(decode, alphabet)
    Output("universal_traces", **shown).show(trace)
