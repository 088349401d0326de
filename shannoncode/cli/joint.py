"""shannoncode joint: the entropies of two variables, from their table."""

import re
from collections.abc import Sequence
from typing import Any

import click

from shannoncode import teaching
from shannoncode.cli.lesson_input import Words, normalizing, table_options, typed_table
from shannoncode.cli.lesson_output import Output, output_options


@click.command("joint", cls=Words, no_args_is_help=True, short_help="Joint and conditional entropy of a table.")
@table_options
@click.option("--names", metavar='"X Y"', help="Name the rows' variable, and then the columns'.")
@output_options("Draw how the entropies add up in a .svg, .png or .pdf file.")
def command(words: Sequence[str], labels: str | None, normalize: bool, names: str | None, **shown: Any) -> None:
    """Joint and conditional entropy, mutual information and the chain rule, from a table of probabilities or counts.

    The rows are X and the columns Y. Labels and totals are optional.

    \b
    Examples:
      shannoncode joint "1/2 1/4; 0 1/4" --plot chain-rule.svg
      shannoncode joint "sky\\ground wet dry; cloudy 30 20; clear 5 45"
    """
    table, files = typed_table(words)
    named = None if names is None else re.split(r"\s*[,\\]\s*" if re.search(r"[,\\]", names) else r"\s+", names.strip())
    with normalizing():
        record = teaching.joint_table(table, named, normalize, labels)
    Output("two_way_tables", **shown, sources=files).show(record)
