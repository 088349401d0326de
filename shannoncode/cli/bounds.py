"""shannoncode bounds: seeded experiments that put the theorems of source coding beside real coders."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from shannoncode import teaching
from shannoncode.cli.lesson_input import Words, read_chain, read_source, source_options, table_options
from shannoncode.cli.lesson_output import Output, output_options
from shannoncode.cli.options import together
from shannoncode.cli.parsing import Group
from shannoncode.errors import reworded
from shannoncode.render.document import Paragraph, Table

_length = click.option("-n", "--length", type=int, metavar="N", help="The longest message, in symbols.")
_trials = click.option("--trials", type=int, metavar="N", help="How many random cases each row has.")
_seed_and_output = together(
    click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same figures."),
    output_options("Draw theory beside measurement in a .svg, .png or .pdf file."),
)


class _Experiments(Group):
    command_class, noun = Words, "experiment"

    def matches(self, word: str, name: str) -> bool:
        """The start of a name will do, if it starts only one."""
        return name.startswith(word)


def _run(
    experiment: Callable[..., object],
    words: Sequence[str] = (),
    as_text: bool = False,
    normalize: bool = False,
    files: Sequence[str] = (),
    **options: Any,
) -> None:
    """What is not given keeps the library's default."""
    from shannoncode.render.pictures.figures import format_of

    if len(words) == 1 and words[0].isdecimal() and not as_text and not os.path.isfile(words[0]):
        raise click.UsageError(
            f"{words[0]} is no distribution. Put an option such as --block or --length before it, or add --text."
        )
    if words:
        typed = read_source(words, as_text, normalize)
        options["distribution"], files = typed.distribution, [*files, *typed.files]
    shown = {name: options.pop(name) for name in Output._fields if name in options}
    output = Output("experiments", **shown, sources=files)
    if output.plot is not None:
        format_of(output.plot)  # before the long work, so that a slip is caught early
    output.show(experiment(**{name: value for name, value in options.items() if value is not None}))


@click.group(
    "bounds",
    cls=_Experiments,
    invoke_without_command=True,
    subcommand_metavar="[EXPERIMENT [ARGS]...]",
    short_help="Test the coding theorems on the real coders.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """Test the coding theorems on the real coders, with a table and a plot for each.

    \b
    Examples:
      shannoncode bounds
      shannoncode bounds blocks heads=0.9 tails=0.1 --plot blocks.svg
    """
    from shannoncode.render.json import to_json
    from shannoncode.render.terminal import to_text

    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    claims = [(name, experiment.get_short_help_str(100)) for name, experiment in command.commands.items()]
    hint = Paragraph(
        "Run one with `shannoncode bounds NAME`. Add --plot FILE.svg for a picture, or --help for options."
    )
    listing = [{"experiment": name, "claim": claim} for name, claim in claims]
    click.echo(to_json(listing) if as_json else to_text([Table(("Experiment", "What it shows"), claims, "<<"), hint]))


@command.command()
@_trials
@_seed_and_output
def huffman(**options: Any) -> None:
    """Huffman's code has H <= L < H + 1.

    \b
    Example:
      shannoncode bounds huffman --trials 500
    """
    _run(teaching.huffman_experiment, **options)


@command.command()
@_seed_and_output
def binary(**options: Any) -> None:
    """A coin's entropy falls with its bias, but Huffman stays at 1 bit.

    \b
    Example:
      shannoncode bounds binary --plot coin.svg
    """
    _run(teaching.binary_experiment, **options)


@command.command()
@source_options
@click.option("-k", "--block", "--blocks", type=int, metavar="K", help="The longest block, in symbols.")
@_seed_and_output
def blocks(**options: Any) -> None:
    """Coding symbols in blocks brings L down to H.

    \b
    Example:
      shannoncode bounds blocks a=0.7 b=0.2 c=0.1 --block 6
    """
    _run(teaching.block_experiment, **options)


@command.command()
@source_options
@_length
@click.option("--epsilon", type=float, metavar="BITS", help="How near H a typical message is.  [default: 0.05]")
@_trials
@_seed_and_output
def typical(**options: Any) -> None:
    """A small set of messages takes nearly all the probability.

    \b
    Example:
      shannoncode bounds typical heads=0.8 tails=0.2 --epsilon 0.1
    """
    _run(teaching.typical_experiment, **options)


@command.command()
@source_options
@_length
@_trials
@_seed_and_output
def arithmetic(**options: Any) -> None:
    """An arithmetic code is within 2 bits of the information.

    \b
    Example:
      shannoncode bounds arithmetic a=0.99 b=0.01 --length 2000
    """
    _run(teaching.arithmetic_experiment, **options)


@command.command()
@source_options
@click.option("--model", metavar='"a=0.3 b=0.7"', help="The wrong model Q, or its table file.  [default: uniform]")
@_seed_and_output
def mismatch(model: str | None, **options: Any) -> None:
    """The wrong model costs KL, which is not symmetric.

    \b
    Example:
      shannoncode bounds mismatch a=0.5 b=0.3 c=0.2 --model "a=0.3 b=0.3 c=0.4"
    """
    if model is not None and model.lower() != "uniform":
        with reworded("--model: ", ' Put all its weights in one pair of quotes: "a=0.3 b=0.7".'):
            typed = read_source([model], normalize=options["normalize"])
        options |= {"model": typed.distribution, "files": typed.files}
    _run(teaching.mismatch_experiment, **options)


@command.command()
@source_options
@_length
@_trials
@_seed_and_output
def learning(**options: Any) -> None:
    """Learning a model costs (log2 n) / 2 bits a parameter.

    \b
    Example:
      shannoncode bounds learning heads=0.7 tails=0.3
    """
    _run(teaching.learning_experiment, **options)


def _run_on_chain(
    experiment: Callable[..., object], words: Sequence[str], labels: str | None, normalize: bool, **options: Any
) -> None:
    if any("=" in word for word in words):
        options["transitions"] = read_source(words, normalize=normalize).distribution
    elif words:
        options["transitions"], options["files"] = read_chain(words, labels, normalize)
    _run(experiment, **options)


@command.command()
@table_options
@_length
@_seed_and_output
def markov(**options: Any) -> None:
    """Coders with context approach the entropy rate, and order 0 does not.

    \b
    Example:
      shannoncode bounds markov "0.95 0.05; 0.1 0.9" --plot rate.svg
    """
    _run_on_chain(teaching.markov_experiment, **options)


@command.command()
@table_options
@_length
@_seed_and_output
def lz(**options: Any) -> None:
    """Lempel-Ziv nears the entropy rate, but slowly.

    \b
    Examples:
      shannoncode bounds lz "0.95 0.05; 0.1 0.9"
      shannoncode bounds lz heads=0.9 tails=0.1
    """
    _run_on_chain(teaching.lempel_ziv_experiment, **options)
