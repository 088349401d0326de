"""What `compress`, `decompress` and `shz` share: each file in turn, going on past a bad one."""

import contextlib
import os
import signal
from collections.abc import Callable, Sequence
from typing import NamedTuple

import click

from shannoncode.cli.running import EXPECTED_ERRORS, Stopped, complain
from shannoncode.container.converting import Conversion, to_file, to_standard_output
from shannoncode.errors import ArgumentError, ShannonError
from shannoncode.output import identity
from shannoncode.render.progress import on_terminal, progress_bar
from shannoncode.render.text import printable


class Destination(NamedTuple):
    output: str | None
    stdout: bool
    force: bool
    remove: bool


def for_each(files: Sequence[str], action: Callable[[str], None]) -> int:
    """Give the exit status."""
    status = 0
    for source in files or ["-"]:
        try:
            if source != "-" and os.path.isdir(source):
                raise ArgumentError("this is a folder. To compress one, run: tar -I shz -cf FOLDER.tar.shz FOLDER")
            action(source)
        except BrokenPipeError:
            if os.name == "posix":  # tar forgives a filter that dies of SIGPIPE, but not one that exits with 1
                raise Stopped(signal.SIGPIPE) from None
            raise
        except EXPECTED_ERRORS as error:
            complain(error, "standard input" if source == "-" else source)
            status = 1
    return status


def refuse_terminal_input(source: str) -> None:
    if source == "-" and os.isatty(0):
        raise ArgumentError("compressed data is not read from a terminal. Name a file, or see --help.")


def _content_size(conversion: Conversion, source: str) -> int | None:
    from shannoncode.container.listing import inspect

    with contextlib.suppress(ShannonError, OSError):
        if source != "-" and os.path.isfile(source):
            return os.path.getsize(source) if conversion.compressing else inspect(source).size
    return None


def progress(conversion: Conversion, source: str, quiet: bool) -> contextlib.AbstractContextManager[None]:
    if quiet or not on_terminal():
        return contextlib.nullcontext()
    return progress_bar(source, _content_size(conversion, source))


def convert(
    conversion: Conversion,
    files: Sequence[str],
    to: Destination,
    model: str | None,
    quiet: bool = False,
    verbose: bool = False,
) -> int:
    if to.output and to.stdout:
        raise click.UsageError("-o and -c both say where the output goes. Give one of them.")
    if to.output not in (None, "-") and len(files) > 1:
        raise click.UsageError(f"-o names one output, but there are {len(files)} inputs. Use -c to join them.")
    if model == "-" and "-" in (files or ["-"]):
        raise click.UsageError("standard input cannot be both the model and the data. Name a file for one of them.")
    model_file = identity(model) if model else None
    inputs = {identity(name): name for name in files}

    def one(source: str) -> None:
        if not conversion.compressing and not to.force:
            refuse_terminal_input(source)
        before = os.path.getsize(source) if source != "-" and os.path.isfile(source) else 0
        if to.stdout or to.output == "-" or (source == "-" and not to.output):
            if conversion.compressing and os.isatty(1) and not to.force:
                raise ArgumentError("compressed data is not written to a terminal. Redirect it, or see --help.")
            target = "standard output"
            with progress(conversion, source, quiet or os.isatty(1)):
                size = to_standard_output(conversion, source)
        else:
            if to.remove and model_file and identity(source) == model_file:
                raise ArgumentError("this is the model, and nothing could be decoded without it. It is left as it is.")
            target = to.output or conversion.default_target(source)
            keep = filter(None, [model, inputs.get(identity(target))])
            with progress(conversion, source, quiet):
                size = to_file(conversion, source, target, to.force, to.remove, keep)
        if verbose:
            share = f", {size / before:.1%} of {before:,}" if before else ""
            click.echo(printable(f"{source} -> {target}: {size:,} bytes{share}"), err=True)

    return for_each(files, one)


def test_files(conversion: Conversion, files: Sequence[str], quiet: bool, verbose: bool) -> int:
    def one(source: str) -> None:
        refuse_terminal_input(source)
        with progress(conversion, source, quiet):
            conversion.run(source, len)
        if verbose:
            click.echo(printable(f"{source}: OK"), err=True)

    return for_each(files, one)


def list_files(files: Sequence[str]) -> int:
    from shannoncode.container.listing import inspect
    from shannoncode.render.terminal import to_text
    from shannoncode.render.views.listing import summary

    listings = []

    def one(source: str) -> None:
        refuse_terminal_input(source)
        listings.append(inspect(source))

    status = for_each(files, one)
    if listings:
        click.echo(to_text([summary(listings)]))
    return status
