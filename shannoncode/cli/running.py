"""How a command ends: with its output, or with one line that names the cause."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from shannoncode.errors import ShannonError
from shannoncode.render.text import printable

if TYPE_CHECKING:
    from shannoncode.container.recovery import Finding

EXPECTED_ERRORS = (ShannonError, OSError, MemoryError)
_GRACE_SECONDS = 0.5
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # more than the imports make, among which there is no garbage to find


class UsageError(ShannonError):
    """A mistake in the command line, which has an exit status of its own."""


def say(line: str) -> None:
    import click  # only now: a plain run of shz says nothing

    with contextlib.suppress(OSError):  # with nowhere to say it, the exit status still does
        click.echo(printable(line), err=True)


def complain(error: BaseException, subject: str | None = None) -> None:
    """Print one line for one of the EXPECTED_ERRORS, about the file `subject` if there is one."""
    cause = str(error) or "out of memory"
    if isinstance(error, OSError) and error.strerror:
        subject, cause = error.filename or subject, error.strerror
    if subject and cause.startswith(subject) and not cause[len(subject) :][:1].isalnum():
        subject = None
    say(f"Error: {subject}: {cause}" if subject else f"Error: {cause}")


class Log:
    """What goes to standard error, and the exit status that it comes to."""

    def __init__(self, quiet: int = 0, verbose: bool = False, progress: bool = True) -> None:
        self.failures, self.shows_progress = 0, progress and not quiet
        self._quiet, self._verbose = quiet, verbose

    @property
    def status(self) -> int:
        return min(self.failures, 1)

    def detail(self, line: str) -> None:
        if self._verbose:
            say(line)

    def warn(self, line: str) -> None:
        if not self._quiet:
            say(f"Warning: {line}")

    def fail(self, error: BaseException, source: str | None = None) -> None:
        self.failures += 1
        if self._quiet < 2:
            complain(error, source and _shown(source))

    def damage(self, source: str, finding: "Finding") -> None:
        if finding.harmless:
            self.warn(f"{_shown(source)}: {finding}")
        else:
            self.fail(ShannonError(str(finding)), source)


def _shown(source: str) -> str:
    return "standard input" if source == "-" else source


def _stop(number: int, _: object) -> NoReturn:
    if hasattr(signal, "setitimer"):  # raise it again, should a finaliser swallow it or the way out block
        signal.signal(signal.SIGALRM, lambda _, frame: _stop(number, frame))
        signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS)
    sys.unraisablehook = lambda _: None
    raise Stopped(number)


class Stopped(BaseException):
    """A signal, as an exception, so that partial files are removed on the way out."""


def _status(job: Callable[[], int], usage_status: int) -> int:
    try:
        return job()
    except UsageError as error:
        complain(error)
        return usage_status
    except EXPECTED_ERRORS as error:
        if not isinstance(error, BrokenPipeError):  # the reader has all that it wants
            complain(error)
        with contextlib.suppress(OSError, AttributeError):
            sys.stdout.close()  # or output that could not be written is tried, and reported, again
        return 1


def run(job: Callable[[], int], usage_status: int) -> NoReturn:
    """End the process with the status that the job gives."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here needs BLAS, whose threads slow NumPy's import
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    try:
        try:
            for number in numbers:
                signal.signal(number, _stop)
            sys.exit(_status(job, usage_status))
        finally:
            gc.freeze()  # the process is ending, and a last search for garbage can take longer than the job
            for number in numbers:
                signal.signal(number, signal.SIG_DFL)
    except Stopped as stopped:  # die of the signal, as the shell expects, without waiting for threads in a kernel
        signal.signal(stopped.args[0], signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])
        os._exit(1)
