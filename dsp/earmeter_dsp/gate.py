"""The speech gate: speech stands above the noise floor, and keeps moving."""

from collections import deque

import numpy as np

from earmeter_dsp.core import Flags, Floats, decibels
from earmeter_dsp.spectra import FRAMES_PER_HOP

_VOICE_BANDS = slice(1, 12)  # 120 Hz to 3.2 kHz, which an in-ear microphone also carries
_ABOVE_FLOOR_DB = 9.0  # in the three best bands; steady noise reaches about 7
_MOVEMENT_DB = 3.0


class SpeechGate:
    """Decides for each hop whether it holds speech."""

    def __init__(self) -> None:
        self._recent_db: deque[float] = deque(maxlen=4)

    def push(self, power: Floats, floor: Floats) -> Flags:
        """Take Mel-16 power and its floor, (frames, 16) each; return one flag a hop."""
        shape = (-1, FRAMES_PER_HOP, power.shape[1])
        level = power.reshape(shape).mean(axis=1)[:, _VOICE_BANDS]
        # Bands 70 dB under the strongest hold only its leakage.
        least = floor.reshape(shape)[:, -1, _VOICE_BANDS] + 1e-7 * level.max(axis=1, keepdims=True)
        best = np.sort(decibels(level) - decibels(least), axis=1)[:, -3:].mean(axis=1)
        speech = best > _ABOVE_FLOOR_DB
        for hop, level_db in enumerate(decibels(level.sum(axis=1)).tolist()):
            self._recent_db.append(level_db)
            speech[hop] &= max(self._recent_db) - min(self._recent_db) > _MOVEMENT_DB
        return np.asarray(speech)
