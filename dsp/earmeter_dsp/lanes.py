"""Several float32 lanes as one numba value, for use inside kernels.

A recursive filter is fast only while its state stays in registers from one sample to the next.
LLVM vectorises inner loops alone, which sends that state through memory. With this type a kernel
reads as the scalar filter, and runs many of them. Lanes add, subtract and multiply, with each other
and with single numbers.

A count of lanes is a constant power of two. LLVM spreads a value over as many registers as it
takes, so a kernel sizes its values by `WIDTH`, to fit the 16 registers of AVX2 and SSE.
Offsets count values from the start of a C-contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen
from numba.extending import models, overload, register_model
from numpy.typing import ArrayLike, DTypeLike, NDArray


def _processor_features() -> set[str]:
    chosen = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    return set((codegen.get_host_cpu_features() if chosen is None else chosen).split(","))


_FEATURES = _processor_features()
WIDTH = 16 if "+avx512f" in _FEATURES else 8 if {"+avx", "+avx2"} & _FEATURES else 4
"""The lanes in one register of the processor that numba compiles for."""
LOADS_HALVES = "+avx2" in _FEATURES and "-f16c" not in _FEATURES
"""Whether `load` may read float16, which numba knows only by its bits, as an array of uint16."""

_CACHE_LINE = 64  # bytes
_INDEX = ir.IntType(32)
_intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic(prefer_literal=True)


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.count)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, kind: Any, values: Any, lanes: _Lanes) -> Any:
    if kind.dtype not in (types.float32, types.uint16) or kind.layout != "C":
        raise TypeError("lanes need a C-contiguous float32 array")
    array, offset, _ = values
    data = context.make_array(kind)(context, builder, array).data
    stored = ir.FloatType() if kind.dtype == types.float32 else ir.HalfType()
    vector = ir.VectorType(stored, lanes.count)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _picked(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _spread(builder: Any, value: Any, lanes: _Lanes) -> Any:
    """A single number in every lane. Lanes stay as they are."""
    if value.type == lanes.vector:
        return value
    first = builder.insert_element(ir.Constant(lanes.vector, None), value, _INDEX(0))
    return _picked(builder, first, [0] * lanes.count)


def _lane_by_lane(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and the code of an operation on lanes of one count, and on single numbers."""
    (lanes,) = {kind for kind in kinds if isinstance(kind, _Lanes)}

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return emit(builder, *(_spread(builder, value, lanes) for value in values))

    return lanes(*(kind if kind == lanes else types.float32 for kind in kinds)), lower


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        vector = vectors[0].type
        signature, full_name = ir.FunctionType(vector, [vector] * len(vectors)), f"llvm.{name}"
        full_name += f".v{vector.count}f32"
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, vectors)

    return emit


@_intrinsic
def load(_: Any, array: Any, offset: Any, count: Any) -> Any:
    """``load(array, offset, count)``: consecutive values."""
    lanes = _Lanes(count.literal_value)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values, lanes)
        return builder.fpext(builder.load(address, align=array.dtype.bitwidth // 8), lanes.vector)

    return lanes(array, types.intp, count), lower


@_intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """``store(array, offset, lanes)``."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes), align=4)

    return types.void(array, types.intp, lanes), lower


@_intrinsic
def filled(_: Any, value: Any, count: Any) -> Any:
    """``filled(value, count)``: one value in every lane."""
    lanes = _Lanes(count.literal_value)
    return lanes(types.float32, count), lambda _, ir_, __, given: _spread(ir_, given[0], lanes)


@_intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``fma(a, b, c)``: ``a * b + c``, fused where the processor can."""
    return _lane_by_lane(_llvm("fmuladd"), a, b, c)


@_intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    """``sqrt(lanes)``."""
    return _lane_by_lane(_llvm("sqrt"), lanes)


@_intrinsic
def rectified(_: Any, lanes: Any) -> Any:
    """``rectified(lanes)``: negative values become zero."""

    def emit(builder: Any, vector: Any) -> Any:
        zero = ir.Constant(vector.type, None)
        return builder.select(builder.fcmp_ordered(">", vector, zero), vector, zero)

    return _lane_by_lane(emit, lanes)


@_intrinsic
def total(_: Any, lanes: Any) -> Any:
    """``total(lanes)``: their sum."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (vector,) = values
        while half := vector.type.count // 2:
            halves = (_picked(builder, vector, list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(lanes), lower


def rearranging(order: Iterable[int]) -> Any:
    """A function for kernels, which gives the lanes of its argument in this order."""
    picks = list(order)

    @_intrinsic
    def rearranged(_: Any, lanes: Any) -> Any:
        return _Lanes(len(picks))(lanes), lambda _, ir_, __, given: _picked(ir_, given[0], picks)

    return rearranged


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lane_by_lane(instruction, a, b)

    @overload(operation)
    def choose(a: Any, b: Any) -> Any:
        def run(a: Any, b: Any) -> Any:
            return apply(a, b)

        return run if isinstance(a, _Lanes) or isinstance(b, _Lanes) else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)


def aligned(values: ArrayLike, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """A copy that starts on a cache line, so that no load of it straddles two."""
    values = np.asarray(values, dtype)
    room = np.empty(values.nbytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    out = room[start : start + values.nbytes].view(dtype).reshape(values.shape)
    out[...] = values
    return out
