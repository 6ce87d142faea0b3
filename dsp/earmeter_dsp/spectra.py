"""Short-time spectra at 16 kHz, and their power in bands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import HOP_MS, Doubles, Floats

Spectra = NDArray[np.complex64]

RATE_HZ = 16000
FRAME = 512
"""32 ms, half overlapping."""
STEP = FRAME // 2
FRAMES_PER_HOP = RATE_HZ * HOP_MS // 1000 // STEP
BIN_HZ = np.fft.rfftfreq(FRAME, 1 / RATE_HZ)

_LOWEST_HZ = 78.0  # under this lie DC offsets and, in a sealed ear, heartbeat and footsteps
_HANN = np.hanning(FRAME + 1)[:-1]
_WINDOW = (_HANN * np.sqrt(2 / (FRAME * np.sum(_HANN**2)))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Bands:
    """Rectangular frequency bands."""

    lower_hz: Doubles
    upper_hz: Doubles

    @property
    def centres_hz(self) -> Doubles:
        return (self.lower_hz + self.upper_hz) / 2

    @cached_property
    def weights(self) -> Floats:
        """The share of each bin that lies in each band, shape (257, bands)."""
        width = BIN_HZ[1]
        lower = np.maximum(BIN_HZ[:, None] - width / 2, np.maximum(self.lower_hz, _LOWEST_HZ))
        upper = np.minimum(BIN_HZ[:, None] + width / 2, self.upper_hz)
        return (np.maximum(upper - lower, 0) / width).astype(np.float32)

    def power(self, spectra: Spectra) -> Floats:
        """Mean-square level in each band: (..., 257) to (..., bands)."""
        return np.asarray((spectra.real**2 + spectra.imag**2) @ self.weights)


_MEL_EDGES_HZ = np.geomspace(700, 700 + RATE_HZ / 2, 17) - 700
MEL16 = Bands(_MEL_EDGES_HZ[:-1], _MEL_EDGES_HZ[1:])
"""Sixteen equal Mel steps from 0 to 8 kHz."""


class ShortTimeSpectra:
    """The spectra of one channel, in whole hops. Frame i ends at sample (i + 1) * STEP."""

    def __init__(self) -> None:
        self._pending = np.zeros(STEP, np.float32)

    def push(self, samples: Floats) -> Spectra:
        """Take samples (n,) at 16 kHz; return (hops * FRAMES_PER_HOP, 257)."""
        x = np.concatenate((self._pending, samples))
        count = (x.size - STEP) // (STEP * FRAMES_PER_HOP) * FRAMES_PER_HOP
        self._pending = x[count * STEP :]
        frames = np.ndarray((count, FRAME), np.float32, x, strides=(STEP * x.itemsize, x.itemsize))
        return np.asarray(np.fft.rfft(frames * _WINDOW), np.complex64)
