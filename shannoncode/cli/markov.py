"""shannoncode markov: a chain's stationary distribution and entropy rate."""

from collections.abc import Sequence
from typing import Any

import click

from shannoncode.cli.lesson_input import Words, read_chain, table_options
from shannoncode.cli.lesson_output import Output, output_options


@click.command("markov", cls=Words, no_args_is_help=True, short_help="Entropy rate of a Markov chain.")
@table_options
@output_options("Draw the state diagram in a .svg, .png or .pdf file.")
def command(words: Sequence[str], labels: str | None, normalize: bool, **shown: Any) -> None:
    """The stationary distribution and entropy rate of a Markov chain.

    Each row has the probabilities, or the counts, of the states that follow one state.

    \b
    Examples:
      shannoncode markov "0.9 0.1; 0.2 0.8"
      shannoncode markov "sun rain; 9/10 1/10; 1/5 4/5" --plot chain.svg
    """
    chain, files = read_chain(words, labels, normalize)
    Output("two_way_tables", **shown, sources=files).show(chain)
