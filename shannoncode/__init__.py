"""Entropy is the minimum code length: measure it, code down to it, and account for every bit.

Each public name is imported on first use, so `import shannoncode` costs next to nothing.
__init__.pyi gives type checkers the same names.
"""

import importlib

__version__ = "1.0.0"

_HOMES = {
    "errors": "ShannonError ArgumentError CorruptDataError MissingExtraError",
}
_MODULES = {"models": "models"}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = sorted([*_HOME_OF, *_MODULES])


def __getattr__(name: str) -> object:
    if name in _MODULES:
        value: object = importlib.import_module(f"{__name__}.{_MODULES[name]}")
    elif name in _HOME_OF:
        value = getattr(importlib.import_module(f"{__name__}.{_HOME_OF[name]}"), name)
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
