"""A kernel's fingerprint: a hash of the bytecode and the constants that it reaches, and of the compiler.

It holds no path, line number or comment, so moving a kernel or rewording its file recompiles nothing.
"""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args, get_origin

import xxhash

from shannoncode.compiler import reach
from shannoncode.compiler.driver import ROOT

_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy"}  # whose functions and classes are known by name alone


def digest(*parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def files_digest(paths: Iterable[str]) -> str:
    hasher = xxhash.xxh3_128()
    for path in paths:
        with open(path, "rb") as file:
            hasher.update(file.read())
    return hasher.hexdigest()


@functools.cache
def _compiler() -> str:
    """This package's compiler, and the releases of Numba that it allows. Numba itself may not be installed."""
    folder = os.path.dirname(reach.__file__)
    paths = [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".py")]
    with open(os.path.join(ROOT, "pyproject.toml"), encoding="utf-8") as project:
        requirements = next(line for line in project if line.startswith("compiler = "))
    return digest(sys.implementation.cache_tag, files_digest(paths), requirements)


def _is_ours(value: object) -> bool:
    return (getattr(value, "__module__", None) or "builtins").partition(".")[0] not in _LIBRARIES


def _named_by(function: FunctionType) -> Iterator[Any]:
    names = [*reach.names(function.__code__)]
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
            yield [vars(value)[name] for name in names if name in vars(value)]


def _parts(value: Any) -> tuple[object, Iterable[Any]]:
    """What a value is by itself, and the other values that it is made of."""
    match value:
        case CodeType():
            return (value.co_code, value.co_names, value.co_argcount), value.co_consts
        case FunctionType() if _is_ours(value):
            code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
            if value.__doc__:
                code = code.replace(co_consts=(None, *code.co_consts[1:]))
            return "function", [code, value.__defaults__, value.__kwdefaults__, vars(value), cells, *_named_by(value)]
        case ModuleType():
            return value.__name__, ()
        case type() if _is_ours(value):
            members = {name: member for name, member in vars(value).items() if not name.startswith("__")}
            methods = [member for member in vars(value).values() if isinstance(member, FunctionType)]
            return value.__name__, [members, *methods, value.__annotations__ if issubclass(value, tuple) else None]
        case tuple() | list():
            return getattr(value, "_fields", None), value
        case dict():
            return "dict", [part for pair in value.items() for part in pair]
        case set() | frozenset():
            return sorted(map(repr, value)), ()
        case functools.partial():
            return "partial", [value.func, value.args, value.keywords]
        case property():
            return "property", [value.fget]
    if get_origin(value):
        return get_origin(value).__name__, get_args(value)
    if hasattr(value, "__wrapped__"):
        return "wrapper", [value.__wrapped__]
    if hasattr(value, "__qualname__"):
        return value.__qualname__, ()
    if hasattr(value, "tobytes"):
        return (repr(value), value.tobytes()), ()
    if _is_ours(type(value)):
        return type(value).__name__, [getattr(value, "__dict__", None) or getattr(value, "function", None)]
    return repr(value).partition(" at 0x")[0] if repr(value).startswith("<") else repr(value), ()


def fingerprint(function: Callable[..., Any]) -> str:
    found = [function, function.__name__, function.__annotations__]
    outline: list[str] = []
    places: dict[int, str] = {}
    for value in found:
        if value is None or isinstance(value, int | float | str | bytes):
            outline.append(repr(value))
        elif id(value) in places and not isinstance(value, tuple | CodeType):  # which Python may or may not share
            outline.append(places[id(value)])
        else:
            places[id(value)] = f"as at {len(outline)}"
            itself, inner = _parts(value)
            before = len(found)
            found += inner
            outline.append(repr((itself, len(found) - before)))
    return digest(_compiler(), outline)
