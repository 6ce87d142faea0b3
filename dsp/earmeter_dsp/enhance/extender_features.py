"""What the extender's network sees of each 16 ms frame. None of it depends on the gain."""

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.spectra import RATE_HZ, Spectra

FRAME, STEP, BANDS = 256, 128, 32
FEATURES = 3 * BANDS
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
def _follow(power: Floats, seen: int, state: Floats, level: Floats, out: Floats) -> None:
    smooth, usual, floor, loud = state[0], state[1], state[2], state[3]
    for frame in range(len(power)):
        count, now = seen + frame + 1, power[frame]
        total = now[_FIRST_BAND:].sum()
        loud[0] += np.float32(0.15 if total > loud[0] else 1 / _MEMORY) * (total - loud[0])
        loud[0] = min(loud[0], np.float32(1e4) * loud[1] + total)  # a bang is soon forgotten
        loud[1] += np.float32(0.1) * (total - loud[1]) * (1 if total > loud[1] else 0.3)
        level[frame] = loud[0]
        quick, slow = np.float32(max(0.2, 1 / count)), np.float32(max(1 / _MEMORY, 1 / count))
        scale = 1 / loud[0]
        for band in range(BANDS):
            smooth[band] += quick * (now[band] - smooth[band])
            usual[band] += slow * (np.sqrt(now[band]) - usual[band])
            usual[band] = min(usual[band], np.float32(30) * np.sqrt(loud[0]))
            risen = max(floor[band] * np.float32(1.015), np.float32(1e-9) * loud[0])
            floor[band] = min(risen, smooth[band]) if count > 3 else smooth[band]
            out[frame, band] = now[band] * scale
            out[frame, BANDS + band] = usual[band] * usual[band] * scale
            out[frame, 2 * BANDS + band] = floor[band] * scale


class ExtenderFeatures:
    def __init__(self) -> None:
        self._state, self._seen = np.zeros((4, BANDS), np.float32), 0

    def push(self, power: Floats) -> tuple[Floats, Floats]:
        """The running level of each frame; and over it, each band's power, mean and floor."""
        level, out = np.empty(len(power), np.float32), np.empty((len(power), FEATURES), np.float32)
        _follow(power, self._seen, self._state, level, out)
        self._seen += len(power)
        return level, np.float32(0.25) * np.log(out + np.float32(1e-8)) + np.float32(2)
