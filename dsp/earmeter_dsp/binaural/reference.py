"""Separates speech from noise at the ears, given a clean channel of the talker.

The path from that channel to each ear (delay, gain, head and room) is fitted by least squares.
What the path predicts is the speech, and the rest is noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import uniform_filter

from earmeter_dsp.alignment import find_delay
from earmeter_dsp.binaural.band_snr import spoken_in
from earmeter_dsp.core import Floats, segment
from earmeter_dsp.spectra import FRAME, RATE_HZ, STEP, Spectra
from earmeter_dsp.spectrogram import istft, stft

CONTEXT = 8 * RATE_HZ
"""The most speech that one fit uses."""
MOST_DELAY = RATE_HZ // 2
"""Either way: a radio microphone can be later than the air."""

_EARLY, _LATE = 192, 4416  # taps kept before and after the strongest arrival: 12 and 276 ms
_EMPTY = 1536  # taps before those, which hold only the fit's own noise and so measure it
_TAPS = _EMPTY + _EARLY + _LATE
_RESPONSE_FRAME = 128  # taps in a frame of the response's STFT
_PLAIN_STEPS, _WEIGHTED_STEPS = 5, 8  # of conjugate gradients
_ALONE, _IN_COMPANY = 3.5, 1.4  # times the fit's noise, for a bin to be kept


class _Fit:
    """Least squares with a weight for each time and frequency, by conjugate gradients."""

    def __init__(self, x: Floats, ears: Floats) -> None:
        """`x` starts _TAPS - 1 samples before the ears, whose length is a multiple of STEP."""
        self._ears, self._size = ears, fft.next_fast_len(x.size, real=True)
        self._spectrum = fft.rfft(x, self._size)
        seen = np.tile(x[_LATE : _LATE + ears.shape[1]], (2, 1))
        spectra = np.abs(stft(seen, FRAME)) ** 2 + np.float32(1e-6)
        self._when = spectra / spectra.sum(axis=1, keepdims=True)
        lags = fft.irfft(np.abs(fft.rfft(seen[0], self._size)) ** 2, self._size)[:_TAPS]
        fine = 2 * fft.rfft(lags * np.linspace(1, 0, _TAPS), 2 * _TAPS).real - lags[0]
        self._source_power = np.maximum(fine, 0) + 1e-6 * lags[0]
        self.taps = np.zeros((2, _TAPS), np.float32)

    def residual(self) -> Floats:
        return self._ears - self._predict(self.taps)

    def refine(self, weights: Floats, iterations: int) -> Iterator[None]:
        """`weights` has a value for each bin of the ears' STFT. It yields between steps."""
        mean = np.sum(weights * self._when, axis=1)
        spread = [np.interp(np.linspace(0, STEP, _TAPS + 1), range(STEP + 1), ear) for ear in mean]
        inverse = (1 / (spread * self._source_power)).astype(np.float32)

        def pull(error: Floats) -> Floats:
            weighted = istft(stft(error, FRAME) * weights)
            spectrum = fft.rfft(np.pad(weighted, ((0, 0), (_TAPS - 1, 0))), self._size)
            return np.asarray(fft.irfft(spectrum * self._spectrum.conj(), self._size)[:, :_TAPS])

        def dot(a: Floats, b: Floats) -> Floats:
            return np.asarray(np.sum(a * b, axis=1, keepdims=True) + np.float32(1e-30))

        gradient, direction = pull(self.residual()), np.zeros_like(self.taps)
        before = np.ones((2, 1), np.float32)
        for _ in range(iterations):
            yield None
            guided = fft.irfft(inverse * fft.rfft(gradient, 2 * _TAPS))[:, :_TAPS]
            now = dot(gradient, guided)
            direction = guided + now / before * direction
            effect = pull(self._predict(direction))
            stride = now / dot(direction, effect)
            self.taps, gradient, before = (
                self.taps + stride * direction,
                gradient - stride * effect,
                now,
            )

    def _predict(self, taps: Floats) -> Floats:
        full = fft.irfft(fft.rfft(taps, self._size) * self._spectrum, self._size)
        return np.asarray(full[:, _TAPS - 1 : _TAPS - 1 + self._ears.shape[1]])


def _quietness(residual: Floats) -> Floats:
    """Weights that lean on the dips of a fluctuating noise."""
    power = uniform_filter(np.abs(stft(residual, FRAME)).astype(np.float64) ** 2, (1, 3, 7)).clip(0)
    usual = np.quantile(power[:, ::3], 0.25, axis=1, keepdims=True)
    return np.asarray(1 / (power + usual + 1e-6 * power.mean() + 1e-9), np.float32)


def _denoised(taps: Floats) -> Floats:
    """Take the fit's own noise out of the response's spectrogram, so that it is no speech."""
    spectra = stft(taps, _RESPONSE_FRAME)
    power = uniform_filter(np.abs(spectra) ** 2, (1, 1, 5))
    noise = power[:, 2 : 2 * _EMPTY // _RESPONSE_FRAME - 2].mean(axis=1, keepdims=True) + 1e-30
    # A bin is kept if it stands out by itself, as the direct sound does, or with its neighbours.
    around = uniform_filter(power, (1, 7, 1))
    kept = (power > _ALONE * noise) | (around > _IN_COMPANY * noise)
    gain = kept * np.sqrt(np.clip(1 - noise / (np.maximum(power, around) + 1e-30), 0, 1))
    return istft(spectra * gain)[:, _EMPTY:]


@dataclass(frozen=True, eq=False)
class Path:
    """From the reference to the two ears."""

    delay: int
    taps: Floats
    heard: int
    """How many samples it was fitted to."""
    _responses: dict[int, Spectra] = field(default_factory=dict, repr=False)

    def latest(self, heard: Floats, size: int) -> tuple[Floats, Floats, Floats]:
        """Speech, noise and dry speech in the last samples of a reference and two ears, (3, n)."""
        end = heard.shape[1] - max(0, _EARLY - self.delay)  # the ears wait for a late reference
        speech = self.speech(heard[0], end - size, end)
        noise = segment(heard[1:], end - size, end) - speech
        return speech, noise, self.dry(heard[0], end - size, end)

    def dry(self, reference: Floats, start: int, end: int) -> Floats:
        """The reference, in step with the ears."""
        return segment(reference, start - self.delay, end - self.delay)

    def speech(self, reference: Floats, start: int, end: int) -> Floats:
        """The talker at the ears from sample `start` to `end`, shape (2, end - start)."""
        source = segment(reference, start - self.delay - _LATE + 1, end - self.delay + _EARLY)
        size = fft.next_fast_len(source.size, real=True)
        if size not in self._responses:
            self._responses[size] = fft.rfft(self.taps, size)
        full = fft.irfft(fft.rfft(source, size) * self._responses[size], size)
        return np.asarray(full[:, self.taps.shape[1] - 1 : source.size])


def _spoken_steps(reference: Floats) -> NDArray[np.intp]:
    """Where each step of the reference starts that holds speech."""
    steps = reference[: reference.size // STEP * STEP].reshape(-1, STEP)
    return STEP * np.flatnonzero(spoken_in(np.einsum("ij,ij->i", steps, steps)))


def stretch_edges(reference: Floats) -> list[int]:
    """Cuts a recording into stretches for one fit each. Pauses teach nothing, so do not count."""
    spoken = _spoken_steps(reference)
    parts = np.array_split(spoken, max(1, -(-spoken.size * STEP // CONTEXT)))
    return [0, *(int(part[0]) for part in parts[1:]), reference.size]


def fit_path(reference: Floats, ears: Floats) -> Path:
    """From a reference (n,) and ears (2, n) at 16 kHz. Silence at either end is left out."""
    if (spoken := _spoken_steps(reference)).size:
        part = slice(max(0, spoken[0] - RATE_HZ), spoken[-1] + RATE_HZ)
        reference, ears = reference[part], ears[:, part]
    return next(path for path in fitting(reference, ears) if path)


def fitting(reference: Floats, ears: Floats) -> Iterator[Path | None]:
    """The same in steps of about equal work, of which the last gives the path."""
    delay = find_delay(reference, ears, min(MOST_DELAY, reference.size // 3))
    yield None
    # Only where the reference is known, and has been for long enough to fill the room.
    start, end = max(0, delay + _LATE // 3), reference.size + min(delay - _EARLY, 0)
    end -= (end - start) % STEP
    x = segment(reference, start - delay - _LATE + 1, end - delay + _EMPTY + _EARLY)
    if not x[_LATE : _LATE + end - start].any():  # the talker is silent, and shows no path
        yield Path(delay, np.zeros((2, _EARLY + _LATE), np.float32), reference.size)
        return
    source_level, ear_level = x.std() + np.float32(1e-12), ears.std() + np.float32(1e-12)
    fit = _Fit(x / source_level, ears[:, start:end] / ear_level)
    yield None
    yield from fit.refine(np.ones((2, 1, STEP + 1), np.float32), _PLAIN_STEPS)
    yield None
    weights = _quietness(fit.residual())
    yield None
    yield from fit.refine(weights, _WEIGHTED_STEPS)
    yield Path(delay, _denoised(fit.taps) * (ear_level / source_level), end - start)
