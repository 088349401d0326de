"""One kernel, from its Python function to object code."""

import contextvars
import re
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock

import shannoncode.jit.compiler.instructions  # noqa: F401 (registers the vector primitives)
from shannoncode.jit.compiler.entry import entry_module
from shannoncode.jit.compiler.functions import Program
from shannoncode.jit.compiler.registry import TARGET
from shannoncode.jit.target import Target


def _linked(function: Callable[..., Any], target: Target) -> Any:
    TARGET.set(target)
    program = Program(function)
    whole = llvm.parse_assembly("")
    whole.triple, whole.data_layout = target.triple, str(target.machine().target_data)
    for module in [entry_module(program, function), *program.modules]:
        module.triple, module.data_layout = whole.triple, whole.data_layout
        # Numba tells LLVM that signed arithmetic never overflows. Ours wraps.
        whole.link_in(llvm.parse_assembly(re.sub(r" = (add|sub|mul) nsw ", r" = \1 ", str(module))))
    for library in sorted(program.borrowed, key=lambda library: library.name):
        borrowed = library._get_module_for_linking()
        borrowed.triple, borrowed.data_layout = whole.triple, whole.data_layout
        whole.link_in(borrowed, preserve=True)
    for symbol in [*whole.functions, *whole.global_variables]:
        if not symbol.is_declaration and symbol.name != "entry":
            symbol.linkage = "internal"
    whole.verify()
    return whole


def optimised(function: Callable[..., Any], target: Target) -> Any:
    """The kernel as an LLVM module. target.machine().emit_assembly() shows what it becomes."""
    with global_compiler_lock:
        module = contextvars.Context().run(_linked, function, target)
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization, options.slp_vectorization = True, False
        passes = llvm.create_pass_builder(target.machine(), options)
        passes.getModulePassManager().run(module, passes)
        return module


def compile_kernel(function: Callable[..., Any], target: Target) -> bytes:
    return bytes(target.machine().emit_object(optimised(function, target)))
