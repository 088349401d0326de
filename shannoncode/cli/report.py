"""`shannoncode report`."""

import click

from shannoncode.cli import options
from shannoncode.errors import ArgumentError
from shannoncode.output import new_file
from shannoncode.sources.streams import is_folder


@click.command("report", short_help="Compare a file's real code lengths with its entropy.")
@click.argument("file", type=options.FILE)
@options.model
@click.option("-m", "--method", "methods", multiple=True, metavar="METHOD", help="Run only this one. May be repeated.")
@click.option("--all", "everything", is_flag=True, help="Run the slow methods on a large file too.")
@click.option("--html", "page", type=options.FILE, metavar="F", help="Also write F, a web page with charts.")
@options.force
@options.threads
@options.as_json
def command(
    file: str,
    model: str | None,
    methods: tuple[str, ...],
    everything: bool,
    page: str | None,
    force: bool,
    threads: int,
    as_json: bool,
) -> None:
    """Code FILE with each method, and compare the lengths with its entropy.

    \b
    Examples:
      shannoncode report notes.txt
      shannoncode report notes.txt --model program.c
      shannoncode report notes.txt --html notes.html
    """
    from shannoncode.analysis.report import report
    from shannoncode.render.progress import progress_bar

    if is_folder(file):
        raise ArgumentError(f"{file} is a folder. Name one file, or measure them all with `shannoncode entropy`.")
    if page is None:
        with progress_bar(file, None):
            record = report(file, model, methods or None, everything=everything, threads=threads)
    else:
        from shannoncode.analysis.page_data import page_data
        from shannoncode.render.page import to_page

        if page == "-":
            raise click.UsageError("--html needs a file, since the report itself goes to standard output.")
        with new_file(page, force, [file, *filter(None, [model])]) as output, progress_bar(file, None):
            whole = page_data(file, model, methods or None, everything=everything, threads=threads)
            output.write(to_page(whole).encode())
        record = whole.report
    options.show(record, as_json, "report")
