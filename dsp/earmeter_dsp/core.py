"""What every stage shares: array types, the time step and the way kernels are compiled."""

from collections.abc import Callable, Generator
from contextlib import suppress
from math import log
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmeter_dsp.kernel_cache import KernelCache

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.intp]

MOST_SIZE = 1e10
"""The largest sample that float32 analysis can take: above any PCM value."""

NEPERS = log(10) / 10
"""Of power, in a dB. NumPy vectorises `exp` and `log` on more processors than powers of ten."""

HOP_MS = 64
HOP_S = HOP_MS / 1000
"""The step between SRMR frames, and so between readings."""

KERNELS: list[Any] = []
"""Every one that has been defined so far."""

type Steps[Result] = Generator[None, None, Result]
"""Long work that yields now and then, so that a live stream can spread it over many hops."""


def hops(seconds: float) -> int:
    """The number of whole hops nearest to a duration."""
    return round(seconds / HOP_S)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, cache on disk and run without the GIL."""
    # NaN and infinity keep their meaning, so that a kernel can look for them.
    relaxed = {"contract", "reassoc", "nsz", "arcp"}
    options: Any = {"fastmath": relaxed, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # neither the install nor the user's home can be written
        compiled._cache = KernelCache(function)
    KERNELS.append(compiled)
    return cast(Function, compiled)


@kernel
def summed(values: Floats | Doubles) -> float:
    """In place of an array's own `sum`, for which a cached kernel takes 0.1 s to import SciPy."""
    total = np.float32(0)
    for n in range(values.size):
        total += values[n]
    return total  # type: ignore[return-value]


def finished[Result](steps: Steps[Result]) -> Result:
    """Do all the steps at once."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return cast(Result, end.value)


def require_range(name: str, value: float, least: float, most: float) -> None:
    """Refuse a setting outside its range, NaN included."""
    if not least <= value <= most:
        raise ValueError(f"{name} is {value:g}, but must be from {least:g} to {most:g}")


def decibels(power: ArrayLike) -> Doubles:
    """Power in dB, with zero at -300."""
    return np.asarray(10 * np.log10(np.maximum(power, 1e-30)))


def segment(x: Floats, start: int, end: int) -> Floats:
    """``x[..., start:end]``, with zeros where that lies outside it."""
    out = np.zeros((*x.shape[:-1], end - start), np.float32)
    first, last = max(start, 0), min(end, x.shape[-1])
    if first < last:
        out[..., first - start : last - start] = x[..., first:last]
    return out
