"""Short-time spectra at 16 kHz, and their power in bands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import HOP_MS, Doubles, Floats, kernel

Spectra = NDArray[np.complex64]

RATE_HZ = 16000
FRAME = 512
"""32 ms, half overlapping."""
STEP = FRAME // 2
HOP = RATE_HZ * HOP_MS // 1000
FRAMES_PER_HOP = HOP // STEP
BIN_HZ: Doubles = np.linspace(0, RATE_HZ / 2, FRAME // 2 + 1)

_LOWEST_HZ = 78.0  # under this lie DC offsets and, in a sealed ear, heartbeat and footsteps
_HANN = np.hanning(FRAME + 1)[:-1]
_WINDOW = (_HANN * np.sqrt(2 * FRAME / np.sum(_HANN**2))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Bands:
    """Rectangular frequency bands."""

    lower_hz: Doubles
    upper_hz: Doubles

    @property
    def count(self) -> int:
        return self.lower_hz.size

    @property
    def centres_hz(self) -> Doubles:
        return (self.lower_hz + self.upper_hz) / 2

    @cached_property
    def weights(self) -> Floats:
        """The share of each bin that lies in each band, shape (257, bands)."""
        width = BIN_HZ[1]
        lower = np.maximum(BIN_HZ[:, None] - width / 2, np.maximum(self.lower_hz, _LOWEST_HZ))
        upper = np.minimum(BIN_HZ[:, None] + width / 2, self.upper_hz)
        return np.asarray(np.maximum(upper - lower, 0) / width, np.float32)

    def power(self, spectra: Spectra) -> Floats:
        """Mean-square level in each band: (..., 257) to (..., bands)."""
        return np.asarray(power_of(spectra) @ self.weights)


_MEL_EDGES_HZ = np.geomspace(700, 700 + RATE_HZ / 2, 17) - 700
MEL16 = Bands(_MEL_EDGES_HZ[:-1], _MEL_EDGES_HZ[1:])
"""Sixteen equal Mel steps from 0 to 8 kHz (binaural paper, section 2)."""

_CRITICAL_HZ = np.array([
    50, 120, 190, 260, 330, 400, 470, 540, 617.37, 703.38, 798.72, 904.13, 1020.4, 1148.3,
    1288.7, 1442.5, 1610.7, 1794.2, 1993.9, 2211.1, 2446.7, 2702, 2978, 3276.2, 3597.6,
])  # fmt: skip
_CRITICAL_WIDTHS_HZ = np.array([
    70, 70, 70, 70, 70, 70, 70, 77.37, 86.01, 95.34, 105.4, 116.3, 127.9, 140.4, 153.8, 168.2,
    183.5, 199.8, 217.2, 235.6, 255.3, 276.1, 298.1, 321.5, 346.1,
])  # fmt: skip
CRITICAL25 = Bands(_CRITICAL_HZ - _CRITICAL_WIDTHS_HZ / 2, _CRITICAL_HZ + _CRITICAL_WIDTHS_HZ / 2)
"""The 25 critical bands of the binaural paper, section 2, as Loizou's fwSNRseg has them."""


@kernel
def windowed_frames(x: Floats, window: Floats) -> Floats:
    """Every whole frame, with half overlap: (channels, n) to (channels, frames, window)."""
    step = window.size // 2
    out = np.empty((len(x), max(0, x.shape[1] // step - 1), window.size), np.float32)
    for channel in range(len(x)):
        for frame in range(out.shape[1]):
            own, target = x[channel, frame * step :], out[channel, frame]
            for n in range(window.size):
                target[n] = own[n] * window[n]
    return out


def power_of(spectra: Spectra) -> Floats:
    """The square of each size."""
    return np.asarray(np.square(spectra.real) + np.square(spectra.imag))


@kernel
def cross_products(first: Spectra, second: Spectra, frames: int, bins: int) -> Floats:
    """Both powers, and the real and imaginary part of the first times the conjugate second.

    They are summed over so many `frames` at a time, in the lowest `bins`: shape (sums, 4, bins).
    """
    out = np.zeros((len(first) // frames, 4, bins), np.float32)
    for frame in range(len(first)):
        row = out[frame // frames]
        for k in range(bins):
            a, b = first[frame, k], second[frame, k]
            row[0, k] += a.real * a.real + a.imag * a.imag
            row[1, k] += b.real * b.real + b.imag * b.imag
            row[2, k] += a.real * b.real + a.imag * b.imag
            row[3, k] += a.imag * b.real - a.real * b.imag
    return out


def spectra_of(samples: Floats) -> Spectra:
    """The spectrum of every whole frame: (n,) or (channels, n) to (..., frames, 257)."""
    if samples.ndim == 1:
        return np.asarray(spectra_of(samples[None])[0])
    # With a norm NumPy stays in single precision, which is quicker.
    frames = windowed_frames(np.ascontiguousarray(samples, np.float32), _WINDOW)
    return np.asarray(np.fft.rfft(frames, norm="forward"), np.complex64)


class ShortTimeSpectra:
    """The spectra of a stream, in whole hops. Frame i ends at sample (i + 1) * STEP."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._pending: Floats | None = None

    def push(self, samples: Floats) -> Spectra:
        """Take (n,) or (channels, n) at 16 kHz; return (..., hops * FRAMES_PER_HOP, 257)."""
        if self._pending is None:
            self._pending = np.zeros((*samples.shape[:-1], STEP), np.float32)
        x = np.concatenate((self._pending, samples), axis=-1)
        whole = (x.shape[-1] - STEP) // HOP * HOP
        self._pending = x[..., whole:]
        return spectra_of(x if x.shape[-1] < whole + 2 * STEP else x[..., : whole + STEP])
