"""`shannoncode report`."""

import click

from shannoncode.cli import options


@click.command("report")
@click.argument("file", type=options.FILE)
@options.model
@click.option("-m", "--method", "methods", multiple=True, metavar="METHOD", help="Run only this one. May be repeated.")
@click.option("--all", "everything", is_flag=True, help="Run the slow methods on a large file too.")
@options.threads
@options.as_json
def command(
    file: str, model: str | None, methods: tuple[str, ...], everything: bool, threads: int, as_json: bool
) -> None:
    """Code FILE with each method, and compare the lengths with its entropy.

    \b
    Examples:
      shannoncode report notes.txt
      shannoncode report notes.txt --model program.c
    """
    from shannoncode.analysis.report import report
    from shannoncode.render.progress import progress_bar

    with progress_bar(file, None):
        record = report(file, model, methods or None, everything=everything, threads=threads)
    options.show(record, as_json, "report")
