"""Protects a listener's ears in playback, by matched loudness, a fade-in and a limiter."""

from collections import deque

import numpy as np

from earmeter_dsp.core import Floats, hops
from earmeter_dsp.spectra import HOP, RATE_HZ

CEILING = 0.25
"""-12 dB re full scale."""

_LIMIT = 0.7 * CEILING  # as each resampler on the way out may overshoot
_FADE_IN = 1 / hops(0.75)  # of full level, each hop
_RELEASE = 10 ** (0.5 / 20)  # each hop
_HZ = np.fft.rfftfreq(HOP, 1 / RATE_HZ)
# The K-weighting of ITU-R BS.1770, in power: a high-pass at 38 Hz and 4 dB more treble.
_K_WEIGHTS = (_HZ**2 / (_HZ**2 + 38**2)) ** 2 * (2.5 * _HZ**4 + 1700.0**4) / (_HZ**4 + 1700.0**4)
_HANN = np.hanning(HOP)[:, None]
_RAMP = (np.arange(1, HOP + 1) / HOP)[:, None]


def _power(sound: Floats) -> Floats:
    return np.asarray(np.sum(np.abs(np.fft.rfft(sound * _HANN, axis=0)) ** 2, axis=1))


class SafeLevel:
    """Takes hops of shape (HOP, channels), and gives each back one hop later, under the ceiling."""

    def __init__(self) -> None:
        self.limited = False
        """Whether the last hop had to be turned down."""
        self._loudness: deque[list[float]] = deque(maxlen=hops(3))
        self._held: Floats | None = None
        self._match = self._fade = self._mix = self._volume = 0.0
        self._gain = 1.0

    def push(self, raw: Floats, processed: Floats, use_processed: bool, volume_db: float) -> Floats:
        raw, processed = (np.nan_to_num(x, posinf=0, neginf=0) for x in (raw, processed))
        self._loudness.append([float(_power(x) @ _K_WEIGHTS) for x in (raw, processed)])
        wanted, got = np.sum(self._loudness, axis=0)
        match, mix = min(np.sqrt(wanted / (got + 1e-30)), 100), float(use_processed)
        self._fade = min(1, self._fade + _FADE_IN)
        volume = 10 ** (volume_db / 20) * self._fade**2
        matched = processed * _between(min(self._match, 2 * match), match)
        sound = (raw + _between(self._mix, mix) * (matched - raw)) * _between(self._volume, volume)
        self._match, self._mix, self._volume = match, mix, volume

        held, self._held = 0 * sound if self._held is None else self._held, sound
        room = _LIMIT / max(np.abs(held).max(), np.abs(sound).max(), 1e-30)
        gain = min(room, 1, max(self._gain * _RELEASE, 0.03))
        out = held * _between(self._gain, gain)
        self._gain, self.limited = gain, room < 1
        return out.clip(-_LIMIT, _LIMIT).astype(np.float32)


def _between(start: float, end: float) -> Floats:
    return np.asarray(start + (end - start) * _RAMP)


class HowlWatch:
    """Feedback is a loud tone that stays put, or sound that keeps the limiter at work."""

    def __init__(self) -> None:
        self._peak = self._tone_hops = self._limited_hops = 0

    def push(self, sound: Floats, limited: bool) -> bool:
        """Take a hop as it is played, and say whether it howls."""
        power = _power(sound)
        peak = int(power.argmax())
        pure = power[max(0, peak - 2) : peak + 3].sum() > 0.85 * power.sum()
        tone = pure and abs(peak - self._peak) <= 1 and np.abs(sound).max() > _LIMIT / 4
        self._peak, self._tone_hops = peak, self._tone_hops + 1 if tone else 0
        self._limited_hops = self._limited_hops + 1 if limited else 0
        return self._tone_hops >= hops(1) or self._limited_hops >= hops(3)
