"""`shannoncode compare`."""

import os
from typing import Any

import click

import shannoncode as sc
from shannoncode.cli import options


@click.command("compare", short_help="Measure how the symbols of two files differ.")
@click.argument("a", type=options.FILE)
@click.argument("b", type=options.FILE)
@options.reading
@options.as_json
def command(a: str, b: str, as_json: bool, **reading: Any) -> None:
    """Compare the symbols of A and B: KL both ways, the Jensen-Shannon divergence, and whether chance explains them.

    \b
    Examples:
      shannoncode compare monday.log tuesday.log
      shannoncode compare austen.txt dickens.txt --symbols word --fold-case
    """
    for name in (a, b):
        if name != "-":
            os.stat(name)  # the library would advise on a str that names no file
    options.show(sc.compare(a, b, **reading), as_json, "comparison")
