"""Sixteen float32 lanes as one numba value, for use inside kernels.

A recursive filter is fast only while its state stays in registers from one sample to the next.
LLVM vectorises inner loops alone, which sends that state through memory. With this type a kernel
reads as the scalar filter and runs sixteen of them; LLVM maps it onto AVX-512, AVX2, SSE or NEON.

Offsets count float32 values from the start of a C-contiguous array, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import ArrayLike

from earmeter_dsp.core import Floats

WIDTH = 16

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


def _lowered(result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    return result(*arguments), lambda context, builder, _, values: emit(context, builder, *values)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    if array_type.dtype != types.float32 or array_type.layout != "C":
        raise TypeError("lanes need a C-contiguous float32 array")
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"{name}.v{WIDTH}f32")
    return builder.call(function, values)


@intrinsic
def _load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, data: Any, start: Any) -> Any:
        return builder.load(_address(context, builder, array, data, start), align=4)

    return _lowered(_lanes, (array, types.intp), emit)


@intrinsic
def _store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, data: Any, start: Any, vector: Any) -> None:
        builder.store(vector, _address(context, builder, array, data, start), align=4)

    return _lowered(types.void, (array, types.intp, value), emit)


@intrinsic
def _splat(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, scalar: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), scalar, _INDEX(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    return _lowered(_lanes, (types.float32,), emit)


@intrinsic
def _halves(_: Any, first: Any, second: Any) -> Any:
    order = [*range(WIDTH // 2, WIDTH), *range(WIDTH, WIDTH + WIDTH // 2)]
    return _lowered(_lanes, (first, second), lambda _, ir_, a, b: _shuffle(ir_, a, b, order))


@intrinsic
def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    return _lowered(_lanes, (a, b, c), lambda _, ir_, *abc: _call(ir_, "llvm.fmuladd", *abc))


@intrinsic
def _sqrt(_: Any, value: Any) -> Any:
    return _lowered(_lanes, (value,), lambda _, ir_, vector: _call(ir_, "llvm.sqrt", vector))


@intrinsic
def _rectified(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, vector: Any) -> Any:
        zero = ir.Constant(_VECTOR, None)
        return builder.select(builder.fcmp_ordered(">", vector, zero), vector, zero)

    return _lowered(_lanes, (value,), emit)


@intrinsic
def _total(_: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, vector: Any) -> Any:
        for shift in (8, 4, 2, 1):
            order = [(lane + shift) % WIDTH for lane in range(WIDTH)]
            vector = builder.fadd(vector, _shuffle(builder, vector, vector, order))
        return builder.extract_element(vector, _INDEX(0))

    return _lowered(types.float32, (value,), emit)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lowered(_lanes, (a, b), lambda _, ir_, x, y: getattr(ir_, instruction)(x, y))

    @overload(operation)
    def choose(a: Any, b: Any) -> Any:
        def run(a: Any, b: Any) -> Any:
            return apply(a, b)

        return run if a == b == _lanes else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

load: Callable[[Any, int], Any] = _load
"""``load(array, offset)``: sixteen consecutive values."""
store: Callable[[Any, int, Any], None] = _store
"""``store(array, offset, lanes)``."""
splat: Callable[[Any], Any] = _splat
"""``splat(value)``: one value in every lane."""
halves: Callable[[Any, Any], Any] = _halves
"""``halves(a, b)``: the upper eight lanes of ``a``, then the lower eight of ``b``."""
fma: Callable[[Any, Any, Any], Any] = _fma
"""``fma(a, b, c)``: ``a * b + c``, fused where the processor can."""
sqrt: Callable[[Any], Any] = _sqrt
"""``sqrt(lanes)``."""
rectified: Callable[[Any], Any] = _rectified
"""``rectified(lanes)``: negative values become zero."""
total: Callable[[Any], Any] = _total
"""``total(lanes)``: their sum."""


def aligned(values: ArrayLike) -> Floats:
    """A float32 copy that starts on a cache line, so that no load of it straddles two."""
    values = np.asarray(values)
    out = empty(values.shape)
    out[...] = values
    return out


def empty(shape: tuple[int, ...]) -> Floats:
    """An unfilled float32 array that starts on a cache line."""
    size = math.prod(shape)
    room = np.empty(size + WIDTH, np.float32)
    start = -room.ctypes.data // room.itemsize % WIDTH
    return room[start : start + size].reshape(shape)
