"""The @kernel decorator, which puts a function's machine code in its place."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from shannoncode.runtime import libraries, tiers
from shannoncode.runtime.interruptions import uninterrupted

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel(Generic[Result]):
    """A compiled function. Its parameters are annotated Span[...], Out[...], int, bool, float or list[...].

    For a Struct, pass its buffer. For a NamedTuple of any of these, pass each field as an argument.
    """

    __slots__ = ("__call__", "function")  # with __call__ in a slot, a call reaches the builtin through no Python frame
    __call__: Callable[..., Result]

    def __init__(self, function: Callable[..., Result]) -> None:
        self.function = function
        self.__call__ = self._load_and_call

    def _load_and_call(self, *arguments: Any) -> Result:
        with uninterrupted():  # a checkout imports its compiler here
            self.__call__ = libraries.builtin(self.function, tiers.chosen())
        return self(*arguments)


def kernel(function: Callable[..., Result]) -> Kernel[Result]:
    return Kernel(function)


def outlined(function: Function) -> Function:
    """Keep a function out of line: for a long one with many callers, or a hot loop that needs every register."""
    function.outlined = True  # type: ignore[attr-defined]
    return function
