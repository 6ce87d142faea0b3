"""A spectrogram that can be changed and turned back into sound."""

import numpy as np
from scipy import fft

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import Spectra


def _root_hann(size: int) -> Floats:
    return np.sin(np.pi * np.arange(size, dtype=np.float32) / size)


def to_cells(x: Floats, size: int) -> Spectra:
    """(channels, n), with n a multiple of size / 2, to (channels, frames, bins)."""
    pieces = np.pad(x, ((0, 0), (size // 2, size // 2))).reshape(len(x), -1, size // 2)
    frames = np.concatenate((pieces[:, :-1], pieces[:, 1:]), axis=2)
    return np.asarray(fft.rfft(frames * _root_hann(size)))


def from_cells(cells: Spectra) -> Floats:
    frames = fft.irfft(cells)
    half = frames.shape[2] // 2
    frames *= _root_hann(2 * half)
    return np.asarray((frames[:, 1:, :half] + frames[:, :-1, half:]).reshape(len(cells), -1))
