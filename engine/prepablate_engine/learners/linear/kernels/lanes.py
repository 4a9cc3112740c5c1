"""Sixteen floats as one value, which LLVM keeps in whatever vector registers the CPU has.

`+`, `-`, `*` and `/` work lane by lane, in the precision of the first operand that has lanes.
`load` and `store` see any C-contiguous array as a flat row of such values, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_jitable, register_model

from prepablate_engine.learners.compiling import Array, routine
from prepablate_engine.learners.linear.fits import LANES as LANES

AnyLanes = Any
CACHE_LINE = 64
# Untyped, since callers do not pass the first argument that its functions take.
intrinsic: Any = extending.intrinsic
FLAGS = ("reassoc", "contract", "nsz")


@register_jitable
def padded(count: int) -> int:
    return -(-count // LANES) * LANES


@register_jitable
def aligned(size: int, dtype: Any) -> Array:
    """An empty array whose lanes do not straddle cache lines."""
    buffer = np.empty(size + LANES, dtype)
    skip = -np.int64(buffer.ctypes.data) % CACHE_LINE // buffer.itemsize
    return buffer[skip : skip + size]


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _operation(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What `intrinsic` expects: a signature, and a function that emits the instructions."""
    return result(*arguments), lambda context, builder, _, values: emit(context, builder, *values)


def _convert(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    vector = context.get_value_type(wanted)
    if not isinstance(given, Lanes):
        scalar = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    if given == wanted:
        return value
    return (builder.fpext if given.dtype < wanted.dtype else builder.fptrunc)(value, vector)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **options)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    assert array_type.layout == "C"
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, data: Any, at: Any) -> Any:
        return builder.load(_address(context, builder, array, data, at), align=4)

    return _operation(Lanes(array.dtype), (array, types.intp), emit)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, data: Any, at: Any, lanes: Any) -> None:
        lanes = _convert(context, builder, lanes, value, Lanes(array.dtype))
        builder.store(lanes, _address(context, builder, array, data, at), align=4)

    return _operation(types.none, (array, types.intp, value), emit)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching lanes into the outer caches. The index may lie outside the array."""

    def emit(context: Any, builder: Any, data: Any, at: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, data, at), cgutils.voidptr_t)
        reading, outer_caches, not_code = map(cgutils.int32_t, (0, 2, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, reading, outer_caches, not_code)

    return _operation(types.none, (array, types.intp), emit)


@intrinsic
def gather(_: Any, array: Any, start: Any, offsets: Any) -> Any:
    """The entries at `start` plus each of 16 `offsets`, counted as in the flattened array."""

    def emit(context: Any, builder: Any, data: Any, first: Any, steps: Any) -> Any:
        origin = builder.gep(context.make_array(array)(context, builder, data).data, [first])
        steps = context.make_array(offsets)(context, builder, steps).data
        lanes = context.get_value_type(Lanes(array.dtype))(None)
        for lane in map(ir.IntType(32), range(LANES)):
            entry = builder.gep(origin, [builder.load(builder.gep(steps, [lane]))])
            lanes = builder.insert_element(lanes, builder.load(entry), lane)
        return lanes

    return _operation(Lanes(array.dtype), (array, types.intp, offsets), emit)


@intrinsic
def like(_: Any, array: Any, value: Any) -> Any:
    """`value`, a number or lanes, as lanes in the precision of `array`."""
    wanted = Lanes(array.dtype)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _convert(context, builder, given, value, wanted)

    return _operation(wanted, (array, value), emit)


@intrinsic
def where(_: Any, test: Any, positive: Any, otherwise: Any) -> Any:
    """In each lane, `positive` if `test` is above zero there."""

    def emit(context: Any, builder: Any, lanes: Any, first: Any, second: Any) -> Any:
        return builder.select(
            builder.fcmp_ordered(">", lanes, lanes.type(None)),
            _convert(context, builder, first, positive, test),
            _convert(context, builder, second, otherwise, test),
        )

    return _operation(test, (test, positive, otherwise), emit)


@intrinsic
def total(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, lanes: Any) -> Any:
        element = lanes.type.element
        name = f"llvm.vector.reduce.fadd.v{LANES}f{value.dtype.bitwidth}"
        return _call(builder, name, element, element(0), lanes, fastmath=FLAGS)

    return _operation(value.dtype, (value,), emit)


def _define(operators: list[Callable[..., Any]], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        result = left if isinstance(left, Lanes) else right

        def emit(context: Any, builder: Any, first: Any, second: Any) -> Any:
            first = _convert(context, builder, first, left, result)
            second = _convert(context, builder, second, right, result)
            return getattr(builder, instruction)(first, second, flags=FLAGS)

        return _operation(result, (left, right), emit)

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares annotations
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)
        return None

    for each in operators:
        overload(each)(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub, operator.isub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv], "fdiv")


@routine
def fill(array: Array, value: float) -> None:
    for at in range(array.size // LANES):
        store(array, at, value)
