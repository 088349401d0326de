"""Python functions to LLVM IR, through Numba's type inference and lowering.

Left to itself, Numba optimises and assembles every function for the host, and again inside each caller.
Here it only hands over the IR, so that a kernel is optimised once, as a whole, for any CPU.
"""

import contextvars
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target

from shannoncode.jit.compiler.builtins import BUILTINS
from shannoncode.jit.compiler.registry import Call, primitive
from shannoncode.jit.compiler.scalars import mark_unrolled_loops
from shannoncode.jit.source import reached

_registered: set[FunctionType] = set()


class _Collector(JITCodeLibrary):
    def __init__(self, program: "Program") -> None:
        super().__init__(cpu_target.target_context.codegen(), "kernel")
        self.modules, self.borrowed = program.modules, program.borrowed

    def add_ir_module(self, module: Any) -> None:
        mark_unrolled_loops(module)
        self.modules.append(module)

    def add_linking_library(self, library: Any) -> None:
        """A builtin that Numba wrote in Python and has compiled for itself."""
        self.borrowed.add(library)

    def finalize(self) -> None:
        self._finalized = True


class Program:
    """The IR of one kernel: a module for each function and each list of argument types that it is called with."""

    def __init__(self, root: Callable[..., Any]) -> None:
        self.modules: list[Any] = []
        self.borrowed: set[Any] = set()
        self.lowered: dict[tuple[Any, ...], Any] = {}
        for function in reached(root):
            if isinstance(function, FunctionType) and "CompiledOnly" not in function.__code__.co_names:
                _register(function)
        _PROGRAM.set(self)

    def lower(self, function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
        kinds = tuple(map(types.unliteral, kinds))
        if (function, kinds) not in self.lowered:
            flags = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.nrt, flags.error_model = False, "numpy"
            contexts = cpu_target.typing_context, cpu_target.target_context
            ours = FunctionType(function.__code__, BUILTINS | function.__globals__)
            result = compiler.compile_extra(*contexts, ours, kinds, None, flags, {}, library=_Collector(self))
            definition = self.modules[-1].get_global(result.fndesc.mangled_name)
            definition.attributes.add("noinline" if hasattr(function, "outlined") else "alwaysinline")
            self.lowered[function, kinds] = result
        return self.lowered[function, kinds]


_PROGRAM: contextvars.ContextVar[Program] = contextvars.ContextVar("program")


def call_lowered(builder: Any, lowered: Any, values: list[Any]) -> Any:
    """Kernels raise nothing, so Numba's status is dropped."""
    context, signature = lowered.target_context, lowered.signature
    callee = context.declare_function(builder.module, lowered.fndesc)
    return context.call_conv.call_function(builder, callee, signature.return_type, signature.args, values)[1]


def _register(function: FunctionType) -> None:
    if function in _registered:
        return
    _registered.add(function)

    @primitive(function, lambda *kinds: _PROGRAM.get().lower(function, kinds).signature.return_type)
    def _call(c: Call) -> Any:
        lowered = _PROGRAM.get().lower(function, c.kinds)
        casts = zip(c.values, c.kinds, lowered.signature.args, strict=True)
        return call_lowered(c.builder, lowered, [c.context.cast(c.builder, *cast) for cast in casts])
