"""What the extender's network sees of each 16 ms frame. None of it depends on the gains."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel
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
_POOL = np.ascontiguousarray((SPREAD / _RESPONSE).T, np.float32)
_FIRST_BAND = 2  # under it lie DC offsets, heartbeat and footsteps
_MEMORY = 400  # frames: 3.2 s
_NOTHING = 1e-20  # a mean power under this is no microphone at all


def emphasised_spectra(x: Floats) -> Spectra:
    """Of every whole frame after the first sample, shape (frames, bins)."""
    edge = x[1:] - np.float32(EMPHASIS) * x[:-1]
    shape = max(0, edge.size // STEP - 1), FRAME
    frames = np.ndarray(shape, np.float32, edge, 0, (STEP * edge.itemsize, edge.itemsize))
    return np.asarray(np.fft.rfft(frames * WINDOW, norm="forward"), np.complex64)


def band_power(spectra: Spectra) -> Floats:
    """Without the emphasis, shape (frames, BANDS)."""
    return np.asarray((spectra.real**2 + spectra.imag**2) @ _POOL + np.float32(1e-24))


@kernel
def _follow(power: Floats, seen: int, state: Floats, levels: Floats, out: Floats) -> None:
    """Each band's power, mean and floor over the loud level; `levels` gets it and the mean."""
    smooth, usual, floor, loud = state[0], state[1], state[2], state[3]
    for frame in range(len(power)):
        count, now = seen + frame + 1, power[frame]
        total = now[_FIRST_BAND:].sum()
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
            out[frame, band] = now[band] * scale
            out[frame, BANDS + band] = usual[band] * usual[band] * scale
            out[frame, 2 * BANDS + band] = floor[band] * scale
        out[frame, 3 * BANDS] = loud[2] * scale


@kernel
def _agreement(features: Floats, state: Floats) -> None:
    """Fill in each band's correlation of the two microphones' levels, over half a second."""
    step, tiny = np.float32(1 / 64), np.float32(1e-12)
    for row in features:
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

    def push(self, power: Floats) -> Described:
        """From the band powers of the inner and the outer microphone, shape (2, frames, BANDS)."""
        count = power.shape[1]
        levels, own = (
            np.empty((2, 2, count), np.float32),
            np.empty((2, count, _OF_EACH), np.float32),
        )
        for channel in range(2):
            _follow(
                power[channel], self._seen, self._states[channel], levels[channel], own[channel]
            )
        self._seen += count
        logs = np.float32(0.25) * np.log(own + np.float32(1e-8)) + np.float32(2)
        features = np.concatenate((logs[0], logs[1], power[0]), axis=1)
        _agreement(features, self._together)
        inner, outer = levels[:, 1]
        return Described(
            features, levels[0, 0], inner / outer * (levels[:, 1].min(axis=0) > _NOTHING)
        )
