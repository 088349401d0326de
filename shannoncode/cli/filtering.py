"""What `compress`, `decompress` and `shz` share: each file in turn, going on past a bad one."""

import contextlib
import os
import signal
import stat
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from shannoncode.cli.running import EXPECTED_ERRORS, Log, Stopped, UsageError
from shannoncode.container.converting import (
    SUFFIX,
    Conversion,
    decompression,
    is_url,
    to_file,
    to_standard_output,
    without_suffix,
)
from shannoncode.errors import ArgumentError, CorruptDataError, ShannonError
from shannoncode.output import identity, is_draft, is_stream, refuse_to_overwrite
from shannoncode.render.progress import on_terminal, progress_bar
from shannoncode.sources.streams import files_in, is_folder


class Destination(NamedTuple):
    output: str | None
    stdout: bool
    force: bool
    remove: bool
    suffix: str = SUFFIX
    synchronous: bool = False
    pass_through: bool = False  # what is not .shz data is copied to standard output

    def is_standard_output(self, source: str) -> bool:
        return self.stdout or self.output == "-" or (source == "-" and not self.output)


def _with_way_out(error: CorruptDataError, source: str) -> CorruptDataError:
    """A file that is named as ours and does not start so may have lost only its first bytes."""
    if "not .shz data" in str(error) and not without_suffix(source, SUFFIX):
        return error
    return CorruptDataError(f"{error} `shz -d --recover` gives what is intact.")


def for_each(files: Sequence[str], action: Callable[[str], None], log: Log | None = None) -> int:
    """Give the exit status."""
    log = log or Log()
    for source in files or ["-"]:
        try:
            if is_folder(source):
                raise ArgumentError(
                    "this is a folder. For each file in it, use `shz -r`; for one archive, `tar -I shz -cf`."
                )
            action(source)
        except BrokenPipeError:
            if os.name == "posix":  # tar forgives a filter that dies of SIGPIPE, but not one that exits with 1
                raise Stopped(signal.SIGPIPE) from None
            raise
        except CorruptDataError as error:
            log.fail(_with_way_out(error, source), source)
        except EXPECTED_ERRORS as error:
            log.fail(error, source)
    return log.status


def descend(files: Sequence[str], compressing: bool, to: Destination, log: Log) -> tuple[str, ...]:
    """Each folder as the regular files in it that are not yet in the form asked for. No link in it is followed.

    The list is complete before any output exists, so that none becomes an input.
    """
    found: list[str] = []
    for name in files:
        if not is_folder(name):
            found.append(name)
        elif to.remove and not to.force and os.path.islink(os.path.normpath(name)):
            log.fail(_kept("it is a symbolic link"), name)
        else:
            paths = map(str, files_in(name, log.fail))
            wanted = (path for path in paths if compressing != bool(without_suffix(path, to.suffix)))
            found += (path for path in wanted if not os.path.islink(path) and not is_draft(path))
    return tuple(found)


def _kept(cause: str) -> ArgumentError:
    return ArgumentError(f"{cause}, so it is left as it is. Leave out --rm, or add -f.")


def _refuse_to_remove(source: str) -> None:
    """What gzip and xz refuse: a file that decompressing would not put back as it was."""
    if source == "-" or is_url(source) or is_stream(source):
        return
    status = os.lstat(source)
    if stat.S_ISLNK(status.st_mode):
        raise _kept("it is a symbolic link")
    if status.st_nlink > 1:
        raise _kept("it has other hard links")
    if status.st_mode & (stat.S_ISUID | stat.S_ISGID | stat.S_ISVTX):
        raise _kept("it has a setuid, setgid or sticky bit")


def refuse_to_print_into(files: Sequence[str], model: str | None = None) -> None:
    if sys.stdout is None:
        raise ArgumentError("standard output is closed. Name an output with -o.")
    refuse_to_overwrite([*(files or ["-"]), *filter(None, [model])], os.fstat(1), "standard output")


def refuse_terminal_input(source: str) -> None:
    if source == "-" and os.isatty(0):
        raise ArgumentError("compressed data is not read from a terminal. Name a file, or see --help.")


def _content_size(conversion: Conversion, source: str) -> int | None:
    from shannoncode.container.listing import list_blocks

    with contextlib.suppress(ShannonError, OSError):
        if source != "-" and os.path.isfile(source):
            return os.path.getsize(source) if conversion.compressing else list_blocks(source).size
    return None


def progress(conversion: Conversion, source: str, shown: bool) -> contextlib.AbstractContextManager[None]:
    if not shown or not on_terminal():
        return contextlib.nullcontext()
    return progress_bar(source, _content_size(conversion, source))


def convert(
    conversion: Conversion, files: Sequence[str], to: Destination, model: str | None, log: Log | None = None
) -> int:
    log = log or Log()
    if to.output and to.stdout:
        raise UsageError("-o and -c both say where the output goes. Give one of them.")
    if to.output not in (None, "-") and len(files) > 1:
        raise UsageError(f"-o names one output, but there are {len(files)} inputs. Use -c to join them.")
    if model == "-" and "-" in (files or ["-"]):
        raise UsageError("standard input cannot be both the model and the data. Name a file for one of them.")
    if any(map(to.is_standard_output, files or ["-"])):
        refuse_to_print_into(files, model)
    model_file = identity(model) if model else None
    inputs = {identity(name): name for name in files}

    def printed(source: str) -> int:
        if conversion.compressing and os.isatty(1) and not to.force:
            raise ArgumentError("compressed data is not written to a terminal. Redirect it, or see --help.")
        with progress(conversion, source, log.shows_progress and not os.isatty(1)):
            return to_standard_output(
                decompression(conversion.decoder, True) if to.pass_through else conversion, source
            )

    def stored(source: str, target: str) -> int:
        if to.remove and conversion.removes and not is_stream(target):
            if model_file and identity(source) == model_file:
                raise ArgumentError("this is the model, and nothing could be decoded without it. It is left as it is.")
            if not to.force:
                _refuse_to_remove(source)
        keep = filter(None, [model, inputs.get(identity(target))])
        with progress(conversion, source, log.shows_progress):
            return to_file(conversion, source, target, to.force, to.remove, keep, to.synchronous)

    def one(source: str) -> None:
        if not conversion.compressing and not to.force:
            refuse_terminal_input(source)
        before = os.path.getsize(source) if source != "-" and os.path.isfile(source) else 0
        if to.is_standard_output(source):
            target, size = "standard output", printed(source)
        elif (
            conversion.compressing
            and not (to.force or to.output)
            and without_suffix(source, to.suffix)
            and os.path.exists(source)
        ):
            return log.warn(f"{source} is named as compressed already, so it is skipped. To compress it again, use -f.")
        else:
            target = to.output or conversion.default_target(source, to.suffix)
            size = stored(source, target)
        share = f", {size / before:.1%} of {before:,}" if before else ""
        return log.detail(f"{source} -> {target}: {size:,} bytes{share}")

    return for_each(files, one, log)


def test_files(conversion: Conversion, files: Sequence[str], log: Log) -> int:
    def one(source: str) -> None:
        refuse_terminal_input(source)
        failures = log.failures
        with progress(conversion, source, log.shows_progress):
            conversion.run(source, len)
        if log.failures == failures:
            log.detail(f"{source}: OK")

    return for_each(files, one, log)


def list_files(files: Sequence[str], log: Log) -> int:
    import click

    from shannoncode.container.listing import list_blocks
    from shannoncode.render.terminal import to_text
    from shannoncode.render.views.listing import summary

    refuse_to_print_into(files)
    listings = []

    def one(source: str) -> None:
        refuse_terminal_input(source)
        listings.append(list_blocks(source))

    status = for_each(files, one, log)
    if listings:
        click.echo(to_text([summary(listings)]))
    return status
