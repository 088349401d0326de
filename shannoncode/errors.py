"""Every error that shannoncode raises on purpose."""

import contextlib
import importlib
from collections.abc import Iterator
from types import ModuleType


class ShannonError(Exception):
    """The base of them all. The message is one line: the thing, the cause and the way out."""


class ArgumentError(ShannonError, ValueError):
    """An argument, or an input file, that cannot be used as it is."""


class WrongTypeError(ArgumentError, TypeError):
    """Not bytes, where bytes are needed. Callers such as numpy.savetxt try text first, and catch TypeError."""


class NoSuchFileError(FileNotFoundError, ArgumentError):
    """A str that names no file, and may have been meant as the data itself."""


class LimitError(ArgumentError):
    """Input that needs more than a limit allows. The message gives both amounts."""


class CorruptDataError(ShannonError):
    """Stored bytes that are damaged, cut short or not ours."""


class MissingExtraError(ShannonError, ImportError):
    """An optional dependency that is not installed."""


@contextlib.contextmanager
def reworded(before: str = "", after: str = "") -> Iterator[None]:
    """Add to the message of an ArgumentError what only the caller knows: the thing's name, or another way out."""
    try:
        yield
    except ArgumentError as error:
        raise (ArgumentError(f"{before}{error}{after}") if before or after else error) from None


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """The argument as an int within its range."""
    number: int | None = value.__index__() if hasattr(value, "__index__") else None
    if number is None or number < least or (most is not None and number > most):
        bounds = f"{least} or more" if most is None else f"from {least:,} to {most:,}"
        raise ArgumentError(f"{name} must be a whole number, {bounds}, not {value!r}.")
    return number


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of the extras provides."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingExtraError(
            f'this needs {package}. Run `pip install {package}`, or `pip install ".[{extra}]"` in a clone.'
        ) from error
