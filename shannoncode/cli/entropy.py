"""`shannoncode entropy`."""

import contextlib
import os
import sys
from collections.abc import Sequence
from typing import Any, BinaryIO

import click

from shannoncode.cli import options, scheduler
from shannoncode.cli.running import Log
from shannoncode.errors import ArgumentError, require
from shannoncode.output import new_file
from shannoncode.sources.streams import files_in

_PLOT_WINDOW = 1024


def _plot_file(path: str, files: Sequence[str], force: bool) -> contextlib.AbstractContextManager[BinaryIO]:
    """Whatever would stop the plot is found before the files are read."""
    from shannoncode.render.pictures import entropy_plot, figures

    figures.format_of(path)
    require("matplotlib", "plot")
    sources = [file for name in files for file in files_in(name, lambda _: None)]
    if len(sources) > entropy_plot.MOST_FILES:
        raise ArgumentError(f"a plot holds up to {entropy_plot.MOST_FILES} files, not {len(sources):,}. Name fewer.")
    return new_file(path, replace=force, sources=sources)


def _refuse_distribution(names: tuple[str, ...]) -> None:
    if any(name == "-" or os.path.lexists(name) for name in names):
        return
    import shlex

    from shannoncode.sources.typed_numbers import parse_number

    words = [word for name in names for word in name.replace(",", " ").strip("[]()").split()]
    if len(words) > 1 and all(parse_number(word.rpartition("=")[2]) is not None for word in words):
        typed = shlex.join(name.strip("[](),") for name in names)
        raise ArgumentError(
            f"there is no file {names[0]}. For the entropy of a distribution, run: shannoncode code {typed}"
        )


def _progress(files: tuple[str, ...], is_slow: bool) -> contextlib.AbstractContextManager[None]:
    if not is_slow:
        return contextlib.nullcontext()
    from shannoncode.render.progress import progress_bar

    return progress_bar(files[0] if len(files) == 1 else f"{len(files)} inputs", None)


@click.command("entropy")
@click.argument("files", nargs=-1, type=options.FILE, metavar="FILE...")
@click.option("--order", default=0, metavar="K", help="Give each symbol the K before it as context, for K up to 8.")
@options.reading
@click.option(
    "--window", type=int, metavar="N", help="Also show entropy by offset, N bytes at a time, and the regions."
)
@click.option(
    "--plot", type=options.FILE, metavar="F", help="Draw entropy by order or by offset in F: .png, .svg or .pdf."
)
@click.option("--rate", is_flag=True, help="Also run the strongest method, for the best bound on the entropy rate.")
@options.force
@options.as_json
@click.option("--total", is_flag=True, help="End the JSON list of files with their total, as the table does.")
@scheduler.option
def command(
    files: tuple[str, ...],
    order: int,
    symbols: str | None,
    window: int | None,
    plot: str | None,
    rate: bool,
    force: bool,
    as_json: bool,
    total: bool,
    address: str | None,
    **read_as: Any,
) -> int:
    """Measure the entropy of files or folders. - is standard input.

    \b
    Examples:
      shannoncode entropy notes.txt
      shannoncode entropy notes.txt --rate
      shannoncode entropy notes.txt --symbols char --order 4
      shannoncode entropy firmware.bin --window 1024 --plot profile.png
    """
    from shannoncode.analysis.measure import measure_files
    from shannoncode.api.measuring import counter
    from shannoncode.sources.symbols import Reading

    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("name a file, or - for standard input.")
    files = files or ("-",)
    _refuse_distribution(files)
    reading = Reading(symbols, **read_as)
    if plot and not order and window is None:
        window = _PLOT_WINDOW
    log = Log()
    with (
        scheduler.connected(address, files) as (client, sources),
        _plot_file(plot, sources, force) if plot else contextlib.nullcontext() as picture,
    ):
        with _progress(files, rate):
            result = measure_files(sources, order, reading, window, log.fail, counter(client, reading, window, rate))
        if plot and picture:
            from shannoncode.render.pictures import entropy_plot, figures

            if not result.files:
                raise ArgumentError(f"no file could be measured, so {plot} was not written.")
            figures.save(entropy_plot.plot(result.files), picture, plot)
    if not result.files and not log.failures:
        raise ArgumentError(f"there are no files in {', '.join(files)}.")

    if as_json:
        options.show([*result.files, result.total] if total and result.total else result.files, True, "measurement")
    elif result.files:
        options.show(result, False, "measurement")
    return log.status
