"""Options that several commands share."""

import importlib
from typing import Any

import click

FILE = click.Path(allow_dash=True, readable=False)  # for the shell's completion; opening it is the check

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("-f", "--force", is_flag=True, help="Replace an existing output.")
threads = click.option(
    "-T", "--threads", default=0, metavar="N", help="Use N threads. 0, the default, is all that fit."
)
model = click.option(
    "--model", type=FILE, metavar="Q", help="A saved model, a table, a sample file to count, or 'uniform'."
)
memory_limit = click.option(
    "-M",
    "--memory-limit",
    type=click.IntRange(0),
    callback=lambda _context, _option, mebibytes: mebibytes and mebibytes << 20,
    metavar="MIB",
    help="Refuse to decode a block that needs more memory than this.",
)


def show(record: object, as_json: bool, views: str) -> None:
    """Print a record, whose view is in the module `views` of render/views."""
    if as_json:
        from shannoncode.render.json import to_json

        click.echo(to_json(record))
    else:
        from shannoncode.render.document import view
        from shannoncode.render.terminal import to_text

        importlib.import_module(f"shannoncode.render.views.{views}")
        click.echo(to_text(view(record)))


def destination(command: Any) -> Any:
    """The options that make a filtering.Destination."""
    command = click.option("--rm", "remove", is_flag=True, help="Remove each source once its output file is verified.")(
        command
    )
    command = click.option("-c", "--stdout", is_flag=True, help="Write to standard output.")(force(command))
    return click.option("-o", "--output", type=FILE, metavar="OUT", help="Write to OUT.")(command)
