"""A kernel's entry point: a METH_FASTCALL builtin that converts its arguments, runs the kernel and boxes the result.

It uses only the stable ABI of Python 3.11, and reads no field of an object, so one build serves every later Python.
"""

import functools
import itertools
import typing
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.registry import cpu_target

from shannoncode.compiler.functions import Lowered, call_lowered, lower, register_callees
from shannoncode.compiler.registry import I1, I8, I32, I64, TARGET, ReferenceType, SpanType, call, constant_bytes
from shannoncode.compiler.spans import make_span, strayed
from shannoncode.runtime.spans import Span
from shannoncode.runtime.structs import Layout

_POINTER, _VOID, _DOUBLE = I8.as_pointer(), ir.VoidType(), ir.DoubleType()
_NULL = _POINTER(None)
# Py_buffer: the address, the owner, the length in bytes, and fields that are not needed here.
_BUFFER = ir.LiteralStructType([_POINTER, _POINTER, I64, ir.ArrayType(I64, 7)])
# For each annotation: what the kernel sees, the C type, and the functions that unbox and box it.
_NUMBERS = {
    int: (types.int64, I64, "PyLong_AsLongLong", "PyLong_FromLongLong"),
    bool: (types.boolean, I32, "PyObject_IsTrue", "PyBool_FromLong"),
    float: (types.float64, _DOUBLE, "PyFloat_AsDouble", "PyFloat_FromDouble"),
}
# A kernel whose buffers total less than this is done in microseconds. Winning the GIL back can take milliseconds.
_FEWEST_BYTES_WITHOUT_THE_GIL = 8 << 10


def _kind(annotation: Any) -> Any:
    if typing.get_origin(annotation) is list:
        return types.voidptr
    if isinstance(annotation, Layout):
        return ReferenceType(annotation)
    if hasattr(annotation, "_fields"):
        return types.BaseTuple.from_types([*map(_kind, annotation.__annotations__.values())], annotation)
    return _NUMBERS[annotation][0] if annotation in _NUMBERS else SpanType(*typing.get_args(annotation))


def _count(parameters: dict[str, Any]) -> int:
    return sum(_count(each.__annotations__) if hasattr(each, "_fields") else 1 for each in parameters.values())


def _gil_functions(module: Any) -> tuple[Any, Any]:
    """release(size) gives a thread state or NULL, for restore(). Inlined, they would make LLVM copy the kernel."""
    release = ir.Function(module, ir.FunctionType(_POINTER, [I64]), "release")
    builder = ir.IRBuilder(release.append_basic_block())
    with builder.if_then(builder.icmp_unsigned("<", *release.args, I64(_FEWEST_BYTES_WITHOUT_THE_GIL))):
        builder.ret(_NULL)
    builder.ret(call(builder, "PyEval_SaveThread", _POINTER))

    restore = ir.Function(module, ir.FunctionType(_VOID, [_POINTER]), "restore")
    builder = ir.IRBuilder(restore.append_basic_block())
    with builder.if_then(builder.icmp_unsigned("!=", *restore.args, _NULL)):
        call(builder, "PyEval_RestoreThread", _VOID, *restore.args)
    builder.ret_void()

    release.attributes.add("noinline")
    restore.attributes.add("noinline")
    return release, restore


class _Entry:
    """Writes the function `PyObject *entry(PyObject *module, PyObject **arguments, Py_ssize_t count)`."""

    def __init__(self, module: Any, name: str) -> None:
        function = ir.Function(module, ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), I64]), "entry")
        self.name, (_, self.arguments, self.count) = name, function.args
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.places = itertools.count()  # of the arguments that are yet to be converted
        self.buffers: list[Any] = []
        self.sizes = [I64(0)]
        self.has_lists = False  # then the kernel keeps the GIL, and may leave an error set
        self.failure = function.append_basic_block()  # releases the buffers that are held so far, and returns NULL
        with self.builder.goto_block(self.failure):
            self.builder.ret(_NULL)

    def python_data(self, name: str, kind: Any) -> Any:
        module = self.builder.module
        if name not in module.globals:
            variable = ir.GlobalVariable(module, kind, name)
            variable.storage_class = "dllimport" if "windows" in TARGET.get().triple else ""
        return module.globals[name]

    def fail_if(self, condition: Any, error: str = "", message: str = "") -> None:
        """With no error named, the call that failed has set its own."""
        with self.builder.if_then(condition, likely=False):
            if error:
                kind = self.builder.load(self.python_data(f"PyExc_{error}", _POINTER))
                text = constant_bytes(self.builder.module, f"{self.name} {message}\0".encode())
                call(self.builder, "PyErr_SetString", _VOID, kind, text)
            self.builder.branch(self.failure)

    def fail_if_error_set(self) -> None:
        self.fail_if(self.builder.icmp_unsigned("!=", call(self.builder, "PyErr_Occurred", _POINTER), _NULL))

    def number(self, argument: Any, annotation: type) -> Any:
        builder, (_, held_as, unbox, _) = self.builder, _NUMBERS[annotation]
        value = call(builder, unbox, held_as, argument)
        compare = builder.fcmp_ordered if annotation is float else builder.icmp_signed
        with builder.if_then(compare("==", value, held_as(-1)), likely=False):
            self.fail_if_error_set()
        return builder.trunc(value, I1) if annotation is bool else value

    def buffer(self, argument: Any, writable: bool, name: str) -> tuple[Any, Any]:
        builder = self.builder
        with builder.goto_entry_block():
            buffer = builder.alloca(_BUFFER)
        status = call(builder, "PyObject_GetBuffer", I32, argument, buffer, I32(int(writable)))  # SIMPLE or WRITABLE
        refusal = ("TypeError", f"needs a contiguous read-write buffer for {name}") if writable else ()
        self.fail_if(builder.icmp_signed("!=", status, I32(0)), *refusal)
        self.buffers.append(buffer)
        earlier, self.failure = self.failure, builder.append_basic_block()
        with builder.goto_block(self.failure):
            call(builder, "PyBuffer_Release", _VOID, buffer)
            builder.branch(earlier)
        start, size = (builder.load(builder.gep(buffer, [I32(0), I32(field)])) for field in (0, 2))
        self.sizes.append(size)
        return start, size

    def parameter(self, name: str, annotation: Any) -> Any:
        """From the next argument; or, for a NamedTuple, from one for each field."""
        builder = self.builder
        if hasattr(annotation, "_fields"):
            fields = [*itertools.starmap(self.parameter, annotation.__annotations__.items())]
            return cpu_target.target_context.make_tuple(builder, _kind(annotation), fields)
        argument = builder.load(builder.gep(self.arguments, [I64(next(self.places))]))
        if annotation in _NUMBERS:
            return self.number(argument, annotation)
        if typing.get_origin(annotation) is list:
            self.has_lists = True
            return argument
        start, size = self.buffer(argument, typing.get_origin(annotation) is not Span, name)
        if isinstance(annotation, Layout):
            self.fail_if(builder.icmp_signed("<", size, I64(annotation.nbytes)), "ValueError", f"needs a larger {name}")
            return start
        return make_span(builder, start, builder.udiv(size, I64(_kind(annotation).element.bits // 8)))

    def run(self, lowered: Lowered, values: list[Any]) -> Any:
        builder = self.builder
        release, restore = _gil_functions(builder.module)
        thread = builder.call(release, [I64(0) if self.has_lists else functools.reduce(builder.add, self.sizes)])
        result = call_lowered(builder, lowered, values)
        builder.call(restore, [thread])
        if self.has_lists:
            self.fail_if_error_set()
        if TARGET.get().checked:
            flag = builder.load(strayed(builder.module))
            builder.store(I8(0), strayed(builder.module))
            self.fail_if(builder.icmp_unsigned("!=", flag, I8(0)), "IndexError", "left its bounds")
        for buffer in self.buffers:
            call(builder, "PyBuffer_Release", _VOID, buffer)
        return result

    def boxed(self, result: Any, kind: Any, annotation: type | None) -> Any:
        if annotation is None:
            none = self.python_data("_Py_NoneStruct", I8)
            call(self.builder, "Py_IncRef", _VOID, none)
            return none
        wanted, _, _, box = _NUMBERS[annotation]
        value = cpu_target.target_context.cast(self.builder, result, kind, wanted)
        return call(self.builder, box, _POINTER, self.builder.zext(value, I64) if annotation is bool else value)


def entry_module(function: Callable[..., Any]) -> tuple[Any, Lowered]:
    """The entry point, and the function that it calls."""
    parameters = dict(function.__annotations__)
    returned = parameters.pop("return")
    register_callees(function)
    lowered = lower(function, tuple(map(_kind, parameters.values())))

    entry = _Entry(ir.Module(), function.__name__)
    builder, count = entry.builder, _count(parameters)
    entry.fail_if(builder.icmp_signed("!=", entry.count, I64(count)), "TypeError", f"takes {count} arguments")
    values = [*itertools.starmap(entry.parameter, parameters.items())]
    builder.ret(entry.boxed(entry.run(lowered, values), lowered.signature.return_type, returned))
    return builder.module, lowered
