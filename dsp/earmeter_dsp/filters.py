"""Streaming filters and noise for the simulators."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmeter_dsp.core import Doubles, Floats

SPEECH_SPECTRUM = (
    (50, 160, 250, 500, 1000, 2000, 4000, 8000),
    (-20, -2.3, 0, -0.5, -9.7, -17.4, -25.4, -33.6),
)
"""Frequencies and spectrum levels in dB of speech at normal effort, after ANSI S3.5-1997."""

_FADE = 512  # samples, or the whole of a shorter block


def minimum_phase(
    hz: Sequence[float] | Doubles, gain_db: Sequence[float] | Doubles, rate_hz: int, taps: int = 256
) -> Floats:
    """The FIR with least delay whose gain passes through these points."""
    size = 8 * taps
    grid = np.maximum(np.fft.rfftfreq(size, 1 / rate_hz), 1)
    cepstrum = np.fft.irfft(np.interp(np.log(grid), np.log(hz), gain_db) * np.log(10) / 20)
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    response = np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:taps]
    return (response * np.hanning(2 * taps)[taps:]).astype(np.float32)


def shaped_noise(
    hz: Sequence[float], gain_db: Sequence[float], rate_hz: int, size: int, seed: int
) -> Floats:
    """Gaussian noise of unit power with this spectrum, which loops without a seam."""
    grid = np.maximum(np.fft.rfftfreq(size, 1 / rate_hz), 1)
    gain = 10 ** (np.interp(np.log(grid), np.log(hz), gain_db) / 20)
    white = np.random.default_rng(seed).standard_normal(size)
    noise = np.fft.irfft(np.fft.rfft(white) * gain, size)
    return np.asarray(noise / noise.std(), np.float32)


class Loop:
    """A sound, over and over."""

    def __init__(self, sound: Floats) -> None:
        self._sound, self._position = sound, 0

    def rewind(self) -> None:
        self._position = 0

    def take(self, size: int) -> Floats:
        places = np.arange(self._position, self._position + size) % self._sound.size
        self._position += size
        return self._sound[places]


class FadingFilter:
    """One input through several FIRs that may change at any block, without a click."""

    def __init__(self) -> None:
        self._taps: Floats | None = None
        self._history = np.zeros(0, np.float32)

    def push(self, samples: Floats, taps: Floats) -> Floats:
        """Samples (n,) and taps (outputs, length) to (n, outputs), fading from the last taps."""
        if self._taps is None:
            self._taps, self._history = taps, np.zeros(taps.shape[1] - 1, np.float32)
        x = np.concatenate((self._history, samples))
        out = _convolve(x, taps)
        if not np.array_equal(taps, self._taps):
            size = min(samples.size, _FADE)
            fade = np.cos(np.linspace(0, np.pi / 2, size, dtype=np.float32))[:, None] ** 2
            out[:size] += fade * (
                _convolve(x[: self._history.size + size], self._taps) - out[:size]
            )
        self._taps, self._history = taps, x[samples.size :]
        return out


def _convolve(x: Floats, taps: Floats) -> Floats:
    """By overlap-save. An output whose taps are all zero, or a plain gain, needs no transform."""
    length = taps.shape[1]
    out = x[length - 1 :] * taps[:, :1]
    filtered = taps[:, 1:].any(axis=1)
    if filtered.any() and out.size:
        size = 1 << min(x.size - 1, 8 * length).bit_length()
        step = size - length + 1
        padded = np.pad(x, (0, -out.shape[1] % step))
        frames = np.fft.rfft(sliding_window_view(padded, size)[::step], norm="ortho")
        responses = np.fft.rfft(taps[filtered], size).astype(np.complex64)
        pieces = np.fft.irfft(frames * responses[:, None], norm="ortho")[..., length - 1 :]
        out[filtered] = pieces.reshape(len(pieces), -1)[:, : out.shape[1]]
    return np.asarray(out.T, np.float32)
