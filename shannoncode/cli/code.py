"""shannoncode code: build a prefix code, compare several, or check someone's own."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import click

import shannoncode as sc
from shannoncode import teaching
from shannoncode.cli.lesson_input import Typed, Words, coded_messages, read_codewords, read_source, source_options
from shannoncode.cli.lesson_output import TABLE_FORMATS, TREE_FORMATS, Output, output_options
from shannoncode.errors import ArgumentError
from shannoncode.render.document import Paragraph, Part, Verbatim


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


def _own_lengths(value: str, words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The lengths, and the words left for a distribution. Without quotes, the option holds only the first."""
    if re.search(r"\w[\s,;]+\S", value):
        return value, words
    if not all(re.fullmatch(r"(.+=)?\d+,?", word) for word in words):
        raise click.UsageError('beside a distribution, put the lengths in quotes: --lengths "1 2 3 3".')
    return " ".join([value, *words]), ()


def _read_lengths(typed: str, symbols: Collection[str] | None) -> dict[str, int]:
    """Bare lengths are those of the distribution's symbols, in order, if there is one."""
    lengths = read_codewords([re.sub(r"^\s*[\[({](.*)[\])}]\s*$", r"\1", typed)])
    for text in lengths.values():
        if not re.fullmatch(r"\d{1,9}", text):
            raise ArgumentError(f'{text[:40]!r} is not a length. Give whole numbers, as in --lengths "1 2 3 3".')
    if not symbols or re.search("[=:]", typed):
        symbols = lengths
    if len(symbols) != len(lengths):
        raise ArgumentError(f"there are {len(lengths):,} lengths for {len(symbols):,} symbols. Give one for each.")
    return dict(zip(symbols, map(int, lengths.values()), strict=True))


def _how_it_was_read(typed: Typed | None, words: Sequence[str]) -> list[Part]:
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
@source_options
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
@click.option("--lengths", metavar='"1 2 3 3"', help="Check Kraft's inequality, and give a code if there is one.")
@click.option("-k", "--block", type=int, metavar="K", help="Give a codeword to each block of K symbols.")
@click.option("--encode", metavar="MESSAGE", help="Also encode a message.")
@click.option("--decode", metavar="BITS", help="Also decode some bits.")
@click.option("--tree", "with_tree", is_flag=True, help="Also print the code's tree.")
@output_options("Draw the tree in a .svg, .png, .pdf or .dot file.", (*TABLE_FORMATS, *TREE_FORMATS))
def command(
    words: Sequence[str],
    as_text: bool,
    normalize: bool,
    methods: Sequence[str],
    compare: bool,
    arity: int,
    max_length: int | None,
    divisor: int | None,
    codewords: str | None,
    lengths: str | None,
    block: int | None,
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
      shannoncode code --lengths "1 2 3 3"
      shannoncode code a=0.9 b=0.1 --block 3
    """
    from shannoncode.render import trees
    from shannoncode.teaching.code_tables import METHODS

    own = None
    checks = [name for name, value in (("--codewords", codewords), ("--lengths", lengths)) if value is not None]
    if len(checks) > 1:
        raise click.UsageError("--codewords and --lengths each give a code. Drop one.")
    if checks and (methods or compare or {max_length, divisor, block} != {None}):
        raise click.UsageError(f"{checks[0]} checks your code, so there is none to build. Drop the method's options.")
    if codewords is not None:
        own, words = _own_codewords(codewords, words)
    if lengths is not None:
        lengths, words = _own_lengths(lengths, words)
    typed = read_source(words, as_text, normalize) if words or not checks else None
    source = typed and typed.distribution
    output, notes = Output("codes", **shown, sources=typed.files if typed else ()), _how_it_was_read(typed, words)
    needs_code = with_tree or output.needs_tree or encode is not None or decode is not None
    names = [name for method in methods for name in method.split(",")]
    if compare or len(names) > 1 or names == ["all"]:
        if needs_code or arity != 2 or block is not None:
            raise click.UsageError(
                "a comparison has no one tree, message, arity or block. Choose one code with --method."
            )
        chosen = METHODS if names in ([], ["all"]) else names
        output.show(teaching.compare_codes(source, chosen, max_length, divisor), after=notes)
        return
    records: list[object]
    options = names[0] if names else "huffman", arity, max_length, divisor
    if lengths is not None:
        kraft = teaching.check_lengths(_read_lengths(lengths, source), arity)
        records, digits = [kraft], kraft.code.digits if needs_code else {}
        if source and kraft.codewords:
            records.append(teaching.check_code(kraft.codewords, source, arity))
    elif own is not None:
        check = teaching.check_code(own, source, arity)
        records, digits = [check], dict(check.codewords)
    elif block is not None:
        blocks = teaching.block_code(source, block, *options)
        records, digits = [blocks], blocks.table.digits
        source = sc.Distribution({row.symbol: row.probability for row in blocks.table.rows}) if needs_code else None
    else:
        table = teaching.code_table(source, *options)
        records, digits = [table], table.digits
    messages = coded_messages(sc.PrefixCode(digits, arity), encode, decode, block) if needs_code else []
    tree = trees.tree_of(digits, source) if with_tree or output.needs_tree else None
    if tree and with_tree:
        notes.append(Verbatim(trees.to_lines(tree)))
    output.show(*records, *messages, after=notes, tree=tree)
