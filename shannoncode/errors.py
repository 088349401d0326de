"""Every error that shannoncode raises on purpose."""

import importlib
from types import ModuleType


class ShannonError(Exception):
    """The base of them all. The message is one line: the thing, the cause and the way out."""


class ArgumentError(ShannonError, ValueError):
    """An argument, or an input file, that cannot be used as it is."""


class CorruptDataError(ShannonError):
    """Stored bytes that are damaged, cut short or not ours."""


class MissingExtraError(ShannonError, ImportError):
    """An optional dependency that is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that one of the extras provides."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module.partition(".")[0]}. In the shannoncode folder, run: pip install ".[{extra}]"'
        ) from error
