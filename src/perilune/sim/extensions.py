"""What we teach Numba: the compiled `Observation`, and to assign to a record's array."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import literal_unroll, types
from numba.core import cgutils, event
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_cast, overload, overload_method

from perilune.core.notices import announce_compiling
from perilune.sim.compiling import OPTIONS

_INLINED = {"strict": False, "jit_options": {"forceinline": True, **OPTIONS}}


class Writer(NamedTuple):
    """An `Observation` in a kernel. Of bare pointers, so that all of it stays in registers."""

    row: Any
    declared: int
    added: Any

    def add(
        self,
        name: str,
        value: Any,
        unit: float = 1.0,
        low: float = -math.inf,
        high: float = math.inf,
        note: str = "",
    ) -> None:
        _store(self, value, 1 / unit, low, high)

    def for_critic(self) -> None:
        pass


def _store(writer: Writer, value: Any, gain: float, low: float, high: float) -> None:
    """Has a compiled form for each kind of value."""


@intrinsic  # type: ignore[untyped-decorator]
def _store_next(typing: Any, writer: Any, value: Any, low: Any, high: Any) -> Any:
    """With no branch, since each of an `observe`'s many would slow its compilation.

    An input that is one too many is stored on the stack. A NaN is kept.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row, declared, added = cgutils.unpack_tuple(builder, arguments[0])
        (value, low, high), at = arguments[1:], builder.load(added)
        builder.store(builder.add(at, at.type(1)), added)
        value = builder.select(builder.fcmp_ordered("<", value, low), low, value)
        value = builder.select(builder.fcmp_ordered(">", value, high), high, value)
        value = context.cast(builder, value, types.float64, writer[0].dtype)
        is_declared = builder.icmp_signed("<", at, declared)
        nowhere = cgutils.alloca_once(builder, value.type)
        builder.store(value, builder.select(is_declared, builder.gep(row, [at]), nowhere))

    return types.void(writer, *[types.float64] * 3), emit


def _store_number(writer: Writer, value: Any, gain: float, low: float, high: float) -> None:
    _store_next(writer, value * gain, low, high)


def _store_each(writer: Writer, value: Any, gain: float, low: float, high: float) -> None:
    for part in value:
        _store(writer, part, gain, low, high)


def _store_mixed(writer: Writer, value: Any, gain: float, low: float, high: float) -> None:
    for part in literal_unroll(value):
        _store(writer, part, gain, low, high)


@overload(_store, **_INLINED)  # type: ignore[untyped-decorator]
def _store_by_kind(writer: Any, value: Any, gain: Any, low: Any, high: Any) -> Any:
    if isinstance(value, types.Record):
        keys = tuple(key for key in value.fields if not key.startswith("_"))

        def store_fields(writer: Writer, value: Any, gain: float, low: float, high: float) -> None:
            for key in literal_unroll(keys):
                _store(writer, value[key], gain, low, high)

        return store_fields
    if isinstance(value, types.Array | types.UniTuple | types.NamedUniTuple):
        return _store_each
    return _store_mixed if isinstance(value, types.BaseTuple) else _store_number


@overload_method(types.BaseNamedTuple, "add", **_INLINED)  # type: ignore[untyped-decorator]
def _add(
    self: Any,
    name: Any,
    value: Any,
    unit: Any = 1.0,
    low: Any = -math.inf,
    high: Any = math.inf,
    note: Any = "",
) -> Any:
    return Writer.add if self.instance_class is Writer else None


@overload_method(types.BaseNamedTuple, "for_critic", **_INLINED)  # type: ignore[untyped-decorator]
def _for_critic(self: Any) -> Any:
    return Writer.for_critic if self.instance_class is Writer else None


@intrinsic  # type: ignore[untyped-decorator]
def writer_of(typing: Any, row: Any) -> Any:
    """Its counter lives on the caller's stack."""
    members = [types.CPointer(row.dtype), types.intp, types.CPointer(types.intp)]
    kind = types.NamedTuple(members, Writer)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(row)(context, builder, arguments[0])
        added = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
        return context.make_tuple(builder, kind, [array.data, array.nitems, added])

    return kind(row), emit


@intrinsic  # type: ignore[untyped-decorator]
def zero(typing: Any, record: Any) -> Any:
    """LLVM turns the assignment of a record under 1 KB into a load and a store for each byte."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.memset(builder, arguments[0], context.get_constant(types.intp, record.size), 0)
        return context.get_dummy_value()

    return types.none(record), emit


@intrinsic  # type: ignore[untyped-decorator]
def borrowed(typing: Any, arrays: Any) -> Any:
    """A tuple of arrays that its caller keeps alive, with no references to count.

    Wherever code may raise, Numba counts them at each call, and threads then fight over the count.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        views = [context.make_array(kind)(context, builder, array) for kind, array in given]
        for view in views:
            view.meminfo = cgutils.get_null_value(view.meminfo.type)
        return context.make_tuple(builder, arrays, [view._getvalue() for view in views])

    return arrays(arrays), emit


def _copy_array(into: Any, given: Any) -> None:
    if given.shape != into.shape:
        raise ValueError("an array is assigned to a field of another shape")
    for index in np.ndindex(into.shape):
        into[index] = given[index]


def _copy_tuple(into: Any, given: Any) -> None:
    at = 0
    for number in literal_unroll(given):
        into[at] = number
        at += 1  # noqa: SIM113 (Numba cannot enumerate these)


@lower_cast(types.Array, types.NestedArray)  # type: ignore[untyped-decorator]
@lower_cast(types.BaseTuple, types.NestedArray)  # type: ignore[untyped-decorator]
def _as_field(context: Any, builder: Any, given: Any, field: Any, value: Any) -> Any:
    """`state.position_m = vector` passes Numba's typing, which then has no way to do it."""
    is_array = isinstance(given, types.Array)
    if given.ndim != field.ndim if is_array else (len(given),) != field.shape:
        raise TypingError(f"a {given} is assigned to a field of the shape {field.shape}")
    plain, element = types.Array(field.dtype, field.ndim, "C"), context.get_data_type(field.dtype)
    on_stack = context.make_array(plain)(context, builder)
    context.populate_array(
        on_stack,
        data=cgutils.alloca_once(builder, element, field.nitems),
        shape=[context.get_constant(types.intp, length) for length in field.shape],
        strides=[context.get_constant(types.intp, stride) for stride in field.strides],
        itemsize=context.get_abi_sizeof(element),
        meminfo=None,
    )
    copy, arguments = _copy_array if is_array else _copy_tuple, [on_stack._getvalue(), value]
    context.compile_internal(builder, copy, types.none(plain, given), arguments)
    return on_stack._getvalue()


class _CacheMissListener(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if hasattr(compilation.data["dispatcher"], "is_perilune_kernel"):
            announce_compiling()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CacheMissListener())

# A kernel's digest follows names, and these are reached through Numba's tables.
TAUGHT = Writer, writer_of, _store_by_kind, _as_field
