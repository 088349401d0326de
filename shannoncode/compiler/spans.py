"""Code for runtime.spans. Every access goes through address(), which is where bounds are checked."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import typeof_impl

from shannoncode.compiler.registry import (
    I8,
    I32,
    I64,
    TARGET,
    Call,
    ReferenceType,
    SpanType,
    call,
    constant_bytes,
    held_as,
    loaded_as,
    overloaded,
    primitive,
    returns,
    widen,
)
from shannoncode.runtime import spans

_WIDEST_ACCESS = 1024


def _shared(module: Any, name: str, kind: Any) -> Any:
    if name not in module.globals:
        variable = ir.GlobalVariable(module, kind, name)
        variable.initializer, variable.linkage = kind(None), "linkonce_odr"
    return module.globals[name]


def strayed(module: Any) -> Any:
    """The flag that an access out of bounds raises."""
    return _shared(module, "strayed", I8)


def make_span(builder: Any, start: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [builder.bitcast(start, I8.as_pointer()), length])


def _unchecked_address(c: Call, at: Any, index: int = 0) -> Any:
    start = c.builder.bitcast(c.builder.extract_value(c.values[index], 0), held_as(c.kinds[index].element).as_pointer())
    return c.builder.gep(start, [at])


def _length(c: Call, index: int = 0) -> Any:
    return c.builder.extract_value(c.values[index], 1)


def address(c: Call, at: Any, kind: Any, bits: int, index: int = 0) -> Any:
    """Where a value of that kind and size sits in the span that is argument `index`."""
    builder = c.builder
    pointer = builder.bitcast(_unchecked_address(c, at, index), kind.as_pointer())
    if not TARGET.get().checked:
        return pointer
    elements = I64(-(-bits // c.kinds[index].element.bits))
    outside = builder.or_(
        builder.icmp_signed("<", at, I64(0)), builder.icmp_signed(">", at, builder.sub(_length(c, index), elements))
    )
    with builder.if_then(outside, likely=False):
        builder.store(I8(1), strayed(builder.module))
    size = max(bits // 8, _WIDEST_ACCESS)
    harmless = _shared(builder.module, f"harmless{size}", ir.ArrayType(I8, size))
    return builder.select(outside, builder.bitcast(harmless, pointer.type), pointer)


def _get(c: Call, element: Any) -> Any:
    return widen(c.builder, c.builder.load(address(c, c.number(1), held_as(element), element.bits), align=1), element)


def _set(c: Call, element: Any, value: int) -> None:
    c.builder.store(c.number(value, element), address(c, c.number(1), held_as(element), element.bits), align=1)


def _item(span: Any, at: Any) -> Any:
    if isinstance(span, SpanType):
        return span if at == types.slice2_type else loaded_as(span.element) if isinstance(at, types.Integer) else None
    return None


@primitive(operator.getitem, _item, (SpanType, types.Any))
def _getitem(c: Call) -> Any:
    if isinstance(c.result, ReferenceType):
        return address(c, c.number(1), I8, c.kinds[0].element.bits)
    if isinstance(c.kinds[1], types.Integer):
        return _get(c, c.kinds[0].element)
    bounds = c.context.make_helper(c.builder, c.kinds[1], c.values[1])
    stop = overloaded(c.builder, "umin", bounds.stop, _length(c))
    start = overloaded(c.builder, "umin", bounds.start, stop)
    return make_span(c.builder, _unchecked_address(c, start), c.builder.sub(stop, start))


def _if_span(kind: Any) -> Any:
    return lambda span, *_: kind if isinstance(span, SpanType) else None


primitive(operator.setitem, _if_span(types.none), (SpanType, types.Integer, types.Any))(
    lambda c: _set(c, c.kinds[0].element, 2)
)
primitive(len, _if_span(types.int64), (SpanType,))(_length)
primitive(spans.read, returns(types.int64))(lambda c: _get(c, c.kinds[2].value))
primitive(spans.write, returns(types.none))(lambda c: _set(c, c.kinds[2].value, 3))


@primitive(spans.stack, lambda element, count: SpanType(element.value) if isinstance(count, types.Literal) else None)
def _stack(c: Call) -> Any:
    count = c.kinds[1].literal_value
    with c.builder.goto_entry_block():
        room = c.builder.alloca(ir.ArrayType(held_as(c.result.element), count))
        room.align = max(32, getattr(c.result.element, "alignment", 1))
    return make_span(c.builder, room, I64(count))


@primitive(spans.view, lambda _, element: SpanType(element.value))
def _view(c: Call) -> Any:
    if isinstance(c.kinds[0], ReferenceType):
        return make_span(c.builder, c.values[0], I64(c.kinds[0].layout.bits // c.result.element.bits))
    size = c.builder.mul(_length(c), I64(c.kinds[0].element.bits // 8))
    return make_span(c.builder, _unchecked_address(c, I64(0)), c.builder.udiv(size, I64(c.result.element.bits // 8)))


@primitive(spans.copy, lambda target, source: types.none if target == source else None)
def _copy(c: Call) -> None:
    target, source = (c.builder.extract_value(span, 0) for span in c.values)
    count = overloaded(c.builder, "umin", _length(c, 0), _length(c, 1))
    cgutils.raw_memmove(c.builder, target, source, count, c.kinds[0].element.bits // 8)


@primitive(spans.prefetch, returns(types.none))
def _prefetch(c: Call) -> None:
    pointer = c.builder.bitcast(_unchecked_address(c, c.number(1)), I8.as_pointer())
    call(c.builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(3), I32(1))


@primitive(spans.append, returns(types.boolean))
def _append(c: Call) -> Any:
    item = c.builder.load(address(c, c.number(2), I8.as_pointer(), 64, 1))
    return c.builder.icmp_signed("==", call(c.builder, "PyList_Append", I32, c.values[0], item), I32(0))


typeof_impl.register(spans.Table)(lambda table, _: SpanType(table.element))


@lower_constant(SpanType)
def _table(context: Any, builder: Any, kind: SpanType, table: spans.Table[Any]) -> Any:
    values = np.array(list(table.values()), f"<{kind.element.__name__[0].lower()}{kind.element.bits // 8}")
    return make_span(builder, constant_bytes(builder.module, values.tobytes()), I64(len(values)))
