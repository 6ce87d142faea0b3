"""Separates speech from noise at the ears, given a clean channel of the talker.

The path from that channel to each ear (delay, gain, head and room) is fitted by least squares.
What the path predicts is the speech, and the rest is noise.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import uniform_filter

from earmeter_dsp.alignment import finding_delay
from earmeter_dsp.binaural.band_snr import spoken_in
from earmeter_dsp.core import Floats, Steps, finished, segment
from earmeter_dsp.fir_fit import FirFit
from earmeter_dsp.spectra import FRAME, RATE_HZ, STEP, Spectra, power_of
from earmeter_dsp.spectrogram import istft, stft

CONTEXT = 8 * RATE_HZ
"""The most speech that one fit uses."""
MOST_DELAY = RATE_HZ // 2
"""Either way: a radio microphone can be later than the air."""

_EARLY, _LATE = 192, 4416  # taps kept before and after the strongest arrival: 12 and 276 ms
_EMPTY = 1536  # taps before those, which hold only the fit's own noise and so measure it
_RESPONSE_FRAME = 128  # taps in a frame of the response's STFT
_PLAIN_STEPS, _WEIGHTED_STEPS, _FURTHER_STEPS = 5, 8, 4  # of conjugate gradients
_ALONE, _IN_COMPANY = 3.5, 1.4  # times the fit's noise, for a bin to be kept


def _quietness(residual: Floats) -> Steps[Floats]:
    """Weights that lean on the dips of a fluctuating noise."""
    weights = np.empty((len(residual), residual.shape[1] // STEP + 1, STEP + 1), np.float32)
    for ear, own in zip(residual, weights, strict=True):
        yield
        own[:] = uniform_filter(power_of(stft(ear[None], FRAME)[0]), (3, 7), float)
    yield
    weights.clip(0, out=weights)
    usual = np.quantile(weights[:, ::3], 0.25, axis=1, keepdims=True)
    weights += usual + 1e-6 * weights.mean() + 1e-9
    return np.asarray(np.reciprocal(weights, out=weights))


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
    _responses: dict[tuple[int, int], Spectra] = field(default_factory=dict, repr=False)

    def latest(self, heard: Floats, size: int) -> Floats:
        """The last speech, noise and dry speech in a reference and two ears, as five rows."""
        end = heard.shape[1] - max(0, _EARLY - self.delay)  # the ears wait for a late reference
        speech = self.speech(heard[0], end - size, end)
        noise = segment(heard[1:], end - size, end) - speech
        return np.concatenate((speech, noise, self.dry(heard[:1], end - size, end)))

    def dry(self, reference: Floats, start: int, end: int) -> Floats:
        """The reference, in step with the ears."""
        return segment(reference, start - self.delay, end - self.delay)

    def speech(self, reference: Floats, start: int, end: int) -> Floats:
        """The talker at the ears from sample `start` to `end`, shape (2, end - start)."""
        source = segment(reference, start - self.delay - _LATE + 1, end - self.delay + _EARLY)
        # For a short stretch, the taps are cut into four parts, which SciPy transforms at once.
        parts = 4 if end - start < _LATE else 1
        length = (_EARLY + _LATE) // parts
        span = end - start + length - 1
        size = fft.next_fast_len(span, real=True)
        if (parts, size) not in self._responses:
            self._responses[parts, size] = fft.rfft(self.taps.reshape(2, parts, -1)[:, ::-1], size)
        pieces = np.zeros((parts, size), np.float32)
        for part in range(parts):
            pieces[part, :span] = source[part * length : part * length + span]
        full = fft.irfft(np.add.reduce(fft.rfft(pieces) * self._responses[parts, size], 1), size)
        return np.asarray(full[:, length - 1 : span])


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
    return finished(fitting(reference, ears))


def fitting(reference: Floats, ears: Floats, earlier: Path | None = None) -> Steps[Path]:
    """The same in small steps. An `earlier` path that still holds saves most of them."""
    most = min(MOST_DELAY, reference.size // 3)
    delay = earlier.delay if earlier else (yield from finding_delay(reference, ears, most))
    yield
    # Only where the reference is known, and has been for long enough to fill the room.
    start, end = max(0, delay + _LATE // 3), reference.size + min(delay - _EARLY, 0)
    end -= (end - start) % STEP
    x = segment(reference, start - delay - _LATE + 1, end - delay + _EMPTY + _EARLY)
    if not x[_LATE : _LATE + end - start].any():  # the talker is silent, and shows no path
        return Path(delay, np.zeros((2, _EARLY + _LATE), np.float32), reference.size)
    source_level, ear_level = x.std() + np.float32(1e-12), ears.std() + np.float32(1e-12)
    fit = FirFit(x / source_level, ears[:, start:end] / ear_level, _LATE)
    if earlier:
        fit.taps[:, _EMPTY:] = earlier.taps * (source_level / ear_level)
    else:
        yield from fit.refining(None, _PLAIN_STEPS)
    yield
    weights = yield from _quietness(fit.residual())
    yield from fit.refining(weights, _FURTHER_STEPS if earlier else _WEIGHTED_STEPS)
    yield
    return Path(delay, _denoised(fit.taps) * (ear_level / source_level), end - start)
