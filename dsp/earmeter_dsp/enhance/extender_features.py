"""What the extender's network sees of each 16 ms frame. None of it depends on the gains."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel, summed
from earmeter_dsp.dense import dense, packed
from earmeter_dsp.spectra import RATE_HZ, Spectra

FRAME, STEP, BANDS = 256, 128, 32
_OF_EACH = 3 * BANDS + 1
FEATURES = 2 * _OF_EACH + BANDS
BIN_HZ: Doubles = np.linspace(0, RATE_HZ / 2, STEP + 1)
CENTRES_HZ: Doubles = np.geomspace(900, 900 + RATE_HZ / 2, BANDS) - 900
SPREAD: Floats = np.array([np.interp(BIN_HZ, CENTRES_HZ, b) for b in np.eye(BANDS)], np.float32)
"""Triangles that add up to one in every bin, shape (bands, bins)."""
WINDOW: Floats = np.sin(np.pi * (np.arange(FRAME) + 0.5) / FRAME).astype(np.float32)
EMPHASIS = 0.9
"""Analysis follows a first difference, so that the bass does not leak into the faint treble."""

_RESPONSE = np.abs(1 - EMPHASIS * np.exp(2j * np.pi * BIN_HZ / RATE_HZ)) ** 2
_POOL = packed(np.vstack(((SPREAD / _RESPONSE).T, np.full(BANDS, 1e-24))))
_FIRST_BAND = 2  # under it lie DC offsets, heartbeat and footsteps
_MEMORY = 400  # frames: 3.2 s
_LEAST = np.float32(1e-8)  # of the loud level
_NOTHING = 1e-20  # a mean power under this is no microphone at all


@kernel
def _emphasised_frames(x: Floats) -> Floats:
    out = np.empty((len(x), max(0, (x.shape[1] - 1) // STEP - 1), FRAME), np.float32)
    for channel in range(len(x)):
        for frame in range(out.shape[1]):
            own = x[channel, frame * STEP :]
            for n in range(FRAME):
                out[channel, frame, n] = (own[n + 1] - np.float32(EMPHASIS) * own[n]) * WINDOW[n]
    return out


def emphasised_spectra(x: Floats) -> Spectra:
    """Of every whole frame after the first sample: (channels, n) to (channels, frames, bins)."""
    return np.asarray(np.fft.rfft(_emphasised_frames(x), norm="forward"), np.complex64)


@kernel
def band_power(spectra: Spectra) -> Floats:
    """Without the emphasis: (frames, bins) to (frames, BANDS)."""
    power, out = np.empty(spectra.shape, np.float32), np.empty((len(spectra), BANDS), np.float32)
    for frame in range(len(spectra)):
        for k in range(BIN_HZ.size):
            power[frame, k] = spectra[frame, k].real ** 2 + spectra[frame, k].imag ** 2
    dense(power, _POOL, out)
    return out


@kernel
def _follow(
    power: Floats, seen: int, state: Floats, levels: Floats, out: Floats, first: int
) -> None:
    """Each band's power, mean and floor over the loud level; `levels` gets it and the mean."""
    smooth, usual, floor, loud = state[0], state[1], state[2], state[3]
    for frame in range(len(power)):
        count, now, own = seen + frame + 1, power[frame], out[frame, first:]
        total = summed(now[_FIRST_BAND:])
        quick, slow = np.float32(max(0.2, 1 / count)), np.float32(max(1 / _MEMORY, 1 / count))
        loud[0] += np.float32(0.15 if total > loud[0] else 1 / _MEMORY) * (total - loud[0])
        loud[0] = min(loud[0], np.float32(1e4) * loud[1] + total)  # a bang is soon forgotten
        loud[1] += np.float32(0.1) * (total - loud[1]) * (1 if total > loud[1] else 0.3)
        loud[2] = min(loud[2] + slow * (total - loud[2]), 4 * loud[0])
        levels[0, frame], levels[1, frame] = loud[0], loud[2]
        scale = 1 / loud[0] if loud[2] > _NOTHING else np.float32(0)
        for band in range(BANDS):
            smooth[band] += quick * (now[band] - smooth[band])
            usual[band] += slow * (np.sqrt(now[band]) - usual[band])
            usual[band] = min(usual[band], np.float32(30) * np.sqrt(loud[0]))
            risen = max(floor[band] * np.float32(1.015), np.float32(1e-9) * loud[0])
            floor[band] = min(risen, smooth[band]) if count > 3 else smooth[band]
            own[band] = now[band] * scale + _LEAST
            own[BANDS + band] = usual[band] * usual[band] * scale + _LEAST
            own[2 * BANDS + band] = floor[band] * scale + _LEAST
        own[3 * BANDS] = loud[2] * scale + _LEAST


@kernel
def _powers(
    inner: Floats, outer: Floats, seen: int, states: Floats
) -> tuple[Floats, Floats, Floats]:
    """The fields of `Described`, with powers in place of the features."""
    levels, out = (
        np.empty((2, 2, len(inner)), np.float32),
        np.ones((len(inner), FEATURES), np.float32),
    )
    _follow(inner, seen, states[0], levels[0], out, 0)
    _follow(outer, seen, states[1], levels[1], out, _OF_EACH)
    for frame in range(len(out)):
        inside, outside = levels[0, 1, frame], levels[1, 1, frame]
        levels[1, 1, frame] = inside / outside if min(inside, outside) > _NOTHING else 0
    return out, levels[0, 0], levels[1, 1]


@kernel
def _finish(features: Floats, state: Floats) -> None:
    """Scale the logarithms, and add each band's correlation of the two, over half a second."""
    step, tiny = np.float32(1 / 64), np.float32(1e-12)
    for row in features:
        for n in range(2 * _OF_EACH):
            row[n] = np.float32(0.25) * row[n] + np.float32(2)
        for band in range(BANDS):
            inner, outer = row[band] - state[0, band], row[_OF_EACH + band] - state[1, band]
            state[0, band] += 4 * step * inner
            state[1, band] += 4 * step * outer
            state[2, band] += step * (inner * inner + tiny - state[2, band])
            state[3, band] += step * (outer * outer + tiny - state[3, band])
            state[4, band] += step * (inner * outer + tiny - state[4, band])
            size = np.sqrt(state[2, band] * state[3, band]) + np.float32(1e-3)
            row[2 * _OF_EACH + band] = 2 * state[4, band] / size


class Described(NamedTuple):
    features: Floats
    """Shape (frames, FEATURES)."""
    level: Floats
    """The power of the inner microphone's loud frames."""
    outer_scale: Floats
    """What brings the outer microphone's mean power to the inner one's; 0 if either is silent."""


class ExtenderFeatures:
    def __init__(self) -> None:
        self._states, self._seen = np.zeros((2, 4, BANDS), np.float32), 0
        self._together = np.zeros((5, BANDS), np.float32)

    def push(self, inner: Floats, outer: Floats) -> Described:
        """From the band powers of each microphone, shape (frames, BANDS)."""
        features, level, outer_scale = _powers(inner, outer, self._seen, self._states)
        self._seen += len(inner)
        np.log(features, out=features)  # NumPy's logarithm is vectorised, and numba's is not
        _finish(features, self._together)
        return Described(features, level, outer_scale)
