"""A microphone's hiss for a speech stem, which may have none.

The estimator learnt from sound with a floor, and can take pauses of digital silence for a harm.
"""

from functools import cache

import numpy as np

from earmeter_dsp.spectra import BIN_HZ, Spectra

_FRAMES = 256  # about 4 s, after which the hiss repeats
_LEVEL = np.float32(1e-4)  # re the loudest frame: about 70 dB under the speech, as in training


@cache
def _hiss() -> Spectra:
    parts = np.random.default_rng(0).standard_normal((2, _FRAMES, BIN_HZ.size, 2), np.float32)
    return (parts * np.float32(0.5**0.5)).view(np.complex64)[..., 0]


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
        frames = (self._frame + np.arange(len(left))) % _FRAMES
        self._loudest, self._frame = loudest[-1], self._frame + len(left)
        level = _LEVEL * np.sqrt(loudest)[:, None]
        return [ear + level * own[frames] for ear, own in zip((left, right), _hiss(), strict=True)]
