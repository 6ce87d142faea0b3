"""A microphone's hiss for a speech stem, which may have none.

The estimator learnt from sound with a floor, and can take pauses of digital silence for a harm.
"""

from functools import cache

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.spectra import BIN_HZ, Spectra

_FRAMES = 256  # about 4 s, after which the hiss repeats
_LEVEL = np.float32(1e-4)  # re the loudest frame: about 70 dB under the speech, as in training


@cache
def _hiss() -> Spectra:
    parts = np.random.default_rng(0).standard_normal((2, _FRAMES, BIN_HZ.size, 2), np.float32)
    return (parts * np.float32(0.5**0.5)).view(np.complex64)[..., 0]


@kernel
def _added(spectra: Spectra, hiss: Spectra, first: int, levels: Floats) -> Spectra:
    out = np.empty_like(spectra)
    for frame in range(len(spectra)):
        own = hiss[(first + frame) % _FRAMES]
        for k in range(own.size):
            out[frame, k] = spectra[frame, k] + levels[frame] * own[k]
    return out


class Hiss:
    """Its level follows the loudest frame so far, so the stem's own level does not matter."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._loudest, self._frame = np.float32(0), 0

    def push(self, left: Spectra, right: Spectra) -> list[Spectra]:
        """Each is (frames, bins)."""
        power = (np.vecdot(left, left).real + np.vecdot(right, right).real) / (2 * BIN_HZ.size)
        loudest = np.maximum(np.maximum.accumulate(power), self._loudest)
        first, levels = self._frame, _LEVEL * np.sqrt(loudest)
        self._loudest, self._frame = loudest[-1], first + len(left)
        ears = zip((left, right), _hiss(), strict=True)
        return [_added(ear, own, first, levels) for ear, own in ears]
