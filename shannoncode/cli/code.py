"""shannoncode code: build a prefix code, compare several, or check someone's own."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from shannoncode.cli.lesson_input import Typed, Words, read_codewords, read_message, read_source
from shannoncode.cli.lesson_output import TABLE_FORMATS, TREE_FORMATS, Output, output_options
from shannoncode.cli.options import FILE

if TYPE_CHECKING:
    from shannoncode.coders.prefix.prefix_code import PrefixCode
    from shannoncode.render.document import Part


def coded_messages(code: "PrefixCode", message: str | None, digits: str | None) -> list[object]:
    from shannoncode.teaching import read_back, spell_out

    if message is not None and digits is not None:
        raise click.UsageError("a message is either encoded or decoded. Ask for one at a time.")
    if message is not None:
        return [spell_out(code, read_message(message, code.codewords))]
    return [] if digits is None else [read_back(code, digits)]


def _own_codewords(value: str, words: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The codewords, and the words left for a distribution. Without quotes, the option holds only the first."""
    own = read_codewords([value])
    if len(own) > 1:
        return own, words
    if not all(re.fullmatch(r"(.+[=:])?\w+,?", word) for word in words) or (
        "=" in value and any(word.rpartition("=")[0] in own for word in words)
    ):
        raise click.UsageError('beside a distribution, put the codewords in quotes: --codewords "a=0 b=10 c=11".')
    return read_codewords([value, *words]), ()


def _how_it_was_read(typed: Typed | None, words: Sequence[str]) -> list["Part"]:
    from shannoncode.render.document import Paragraph

    if typed and typed.text is not None:
        return [Paragraph(f"The probabilities are the counts of the text's {len(typed.text):,} characters.")]
    if (
        typed
        and all(re.fullmatch(r"(.+=)?[01]+", word) for word in words)
        and any(re.search(r"(^|=)0", w) for w in words)
    ):
        return [Paragraph("The numbers were read as counts. If they are codewords, put --codewords before them.")]
    return []


@click.command("code", cls=Words, no_args_is_help=True, short_help="Build, compare or check prefix codes.")
@click.argument("words", nargs=-1, type=FILE, metavar="[SYMBOL=WEIGHT... | TABLE_FILE | TEXT]")
@click.option("--text", "as_text", is_flag=True, help="Count the characters of the words, or of the file they name.")
@click.option(
    "-m",
    "--method",
    "methods",
    metavar="NAME",
    multiple=True,
    help="huffman (the default), shannon, fano, shannon-fano-elias, golomb, rice, elias-gamma, elias-delta or "
    "elias-omega. Name several to compare them.",
)
@click.option("--compare", is_flag=True, help="Show all of those side by side.")
@click.option("-D", "--arity", type=int, default=2, metavar="D", help="Use D different digits in place of two.")
@click.option("--max-length", type=int, metavar="BITS", help="Allow no longer codeword in Huffman's code.")
@click.option("--divisor", type=int, metavar="M", help="For golomb and rice. By default it is fitted to the source.")
@click.option("--codewords", "--check", metavar='"a=0 b=10"', help="Check your own code in place of building one.")
@click.option("--encode", metavar="MESSAGE", help="Also encode a message.")
@click.option("--decode", metavar="BITS", help="Also decode some bits.")
@click.option("--tree", "with_tree", is_flag=True, help="Also print the code's tree.")
@output_options("Draw the tree in a .svg, .png, .pdf or .dot file.", (*TABLE_FORMATS, *TREE_FORMATS))
def command(
    words: Sequence[str],
    as_text: bool,
    methods: Sequence[str],
    compare: bool,
    arity: int,
    max_length: int | None,
    divisor: int | None,
    codewords: str | None,
    encode: str | None,
    decode: str | None,
    with_tree: bool,
    **shown: Any,
) -> None:
    """Build a prefix code, compare the classic ones, or check your own.

    Weights are probabilities (1/2, 0.25, 25%) or whole-number counts.

    \b
    Examples:
      shannoncode code a=1/2 b=0.25 c=25% --tree
      shannoncode code abracadabra --compare
      shannoncode code weights.csv --plot tree.svg
      shannoncode code --codewords a=0 b=01 c=10
    """
    from shannoncode import teaching
    from shannoncode.coders.prefix.prefix_code import PrefixCode
    from shannoncode.render import trees
    from shannoncode.render.document import Verbatim
    from shannoncode.render.views import codes  # noqa: F401 (registers the views)
    from shannoncode.teaching.code_tables import METHODS

    own = None
    if codewords is not None:
        if methods or compare or max_length is not None or divisor is not None:
            raise click.UsageError(
                "--codewords checks your code, so there is none to build. Drop the method's options."
            )
        own, words = _own_codewords(codewords, words)
    typed = read_source(words, as_text) if words or own is None else None
    source = typed and typed.distribution
    output, notes = Output(**shown, sources=typed.files if typed else ()), _how_it_was_read(typed, words)
    needs_code = with_tree or output.needs_tree or encode is not None or decode is not None
    names = [name for method in methods for name in method.split(",")]
    if compare or len(names) > 1 or names == ["all"]:
        if needs_code or arity != 2:
            raise click.UsageError("a comparison has no one tree, message or arity. Choose one code with --method.")
        chosen = METHODS if names in ([], ["all"]) else names
        output.show(teaching.compare_codes(source, chosen, max_length, divisor), after=notes)
        return
    record: object
    if own is None:
        record = table = teaching.code_table(source, names[0] if names else "huffman", arity, max_length, divisor)
        digits = table.digits
    else:
        record = check = teaching.check_code(own, source, arity)
        digits = dict(check.codewords)
    messages = coded_messages(PrefixCode(digits, arity), encode, decode) if needs_code else []
    if with_tree or output.needs_tree:
        tree = trees.tree_of(digits, source)
        output.draw_tree(tree)
        if with_tree:
            notes.append(Verbatim(trees.to_lines(tree)))
    output.show(record, *messages, after=notes)
