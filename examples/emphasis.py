"""A plug-in that calls a C function. Build emphasis.c first, as its comment says."""

import ctypes
import shutil
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmeter import Parameter, Processor

Sound = NDArray[np.float32]

# A library is loaded only once under one name. With a copy, Reload finds a new build.
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    library = ctypes.CDLL(shutil.copy(Path(__file__).with_suffix(".so"), folder))
floats = np.ctypeslib.ndpointer(np.float32, flags="C_CONTIGUOUS")
library.emphasise.argtypes = floats, floats, ctypes.c_int, ctypes.c_float, floats
library.emphasise.restype = None


class Emphasis(Processor):
    rate_hz, frame = 32000, 128

    amount = Parameter(0.5, 0, 1, about="How much of the last sample is taken off")

    def __init__(self) -> None:
        self.last = np.zeros(1, np.float32)

    def process(self, inner: Sound, outer: Sound) -> Sound:
        out = np.empty_like(inner)
        library.emphasise(inner, out, inner.size, self.amount, self.last)
        return out
