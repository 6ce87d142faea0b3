"""What lies between an earpiece's microphones and the recording: gains, clocks and overload."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from earmeter_dsp.core import Doubles, Floats, kernel, require_range
from earmeter_dsp.spectra import RATE_HZ

_SLIP = 80  # samples: a driver pulls drifting clocks together again once they are 5 ms apart
_KEPT = 512  # samples of the past, for the longest offset and a slip
_ATTACK = 1 / 80  # of gain control: 5 ms
_MOST_BOOST = 10.0  # 20 dB


@dataclass(frozen=True)
class Faults:
    """The defaults are matched microphones on one clock, with nothing wrong."""

    gain_db: float = 0.0
    """The inner microphone's sensitivity over the outer one's."""
    offset_ms: float = 0.0
    """By which the inner channel lags the outer one."""
    drift_ppm: float = 0.0
    """By which the channel that lags falls further behind."""
    clip_db: float = np.inf
    """Where the inner channel clips, re the RMS of the voice in it."""
    inner_gain_control: float = 0.0
    """The share of each change of level that is evened out."""
    outer_gain_control: float = 0.0
    release_s: float = 1.0
    """Of the gain control."""
    hum_db: float = -np.inf
    """Mains hum in the inner channel, re the voice in it."""
    mains_hz: float = 50.0

    def __post_init__(self) -> None:
        require_range("gain_db", self.gain_db, -80, 80)
        require_range("offset_ms", self.offset_ms, -25, 25)
        require_range("drift_ppm", self.drift_ppm, 0, 1000)
        require_range("clip_db", self.clip_db, -40, np.inf)
        require_range("inner_gain_control", self.inner_gain_control, 0, 1)
        require_range("outer_gain_control", self.outer_gain_control, 0, 1)
        require_range("release_s", self.release_s, 0.01, 60)
        require_range("hum_db", self.hum_db, -np.inf, 40)
        require_range("mains_hz", self.mains_hz, 10, 1000)

    @classmethod
    def random(cls, random: Generator) -> Self:
        """Offsets span those of a real earbud (Han et al., 2024). The rest is assumed."""

        def sometimes(share: float, least: float, most: float, otherwise: float = 0.0) -> float:
            return random.uniform(least, most) if random.random() < share else otherwise

        return cls(
            sometimes(0.7, -30, 30, random.normal(0, 3)),
            sometimes(0.4, -20, 20),
            sometimes(0.2, 0, 50),
            sometimes(0.25, 0, 14, np.inf),
            sometimes(0.15, 0.4, 1),
            sometimes(0.1, 0.4, 1),
            random.uniform(0.1, 2),
            sometimes(0.2, -50, -15, -np.inf),
            float(random.choice((50, 60))),
        )


@kernel
def _controlled(x: Floats, voice: float, share: float, release: float, level: Doubles) -> Floats:
    """The gain for each sample, which is 1 at the level of the voice."""
    gains = np.empty(x.size, np.float32)
    for n in range(x.size):
        power = (x[n] / voice) ** 2 / 4  # a peak follower reads about four times the mean
        level[0] += (_ATTACK if power > level[0] else release) * (power - level[0])
        gains[n] = min((level[0] + 1e-12) ** (-share / 2), _MOST_BOOST)
    return gains


@kernel
def _delayed(x: Floats, offset: float, drift: float, elapsed: int, out: Floats) -> None:
    """Cubic interpolation. Each row of `x` starts `_KEPT` samples before that of `out`."""
    for n in range(out.shape[1]):
        # The interpolation looks two samples ahead, so that is the least delay.
        place = _KEPT + n - max(offset + drift * (elapsed + n) % _SLIP, 2.0)
        at, t = int(place), place % 1
        for row in range(len(x)):
            a, b, c, d = x[row, at - 1], x[row, at], x[row, at + 1], x[row, at + 2]
            bend = 2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)
            out[row, n] = b + t * (c - a + t * bend) / 2


def clipping_gains(sound: Floats, most: float) -> Floats:
    """Clipping as a gain for each sample, which shares its distortion out among a sound's stems."""
    return np.asarray(most / np.maximum(np.abs(sound), most), np.float32)


class Electronics:
    """Applies faults to a stream. `voice_rms` is the wearer's level inside and outside."""

    def __init__(self, faults: Faults, voice_rms: tuple[float, float]) -> None:
        self._faults, self._voice_rms = faults, voice_rms
        self._levels, self._elapsed = np.ones((2, 1)), 0
        self._past: Floats | None = None

    def push(self, stems: Floats) -> Floats:
        """Shape (stems, 2, samples). They add up to the recording; hum joins the last one."""
        faults, stems, inside = self._faults, stems.copy(), self._voice_rms[0]
        if faults.hum_db > -np.inf:
            stems[-1, 0] += inside * 10 ** (faults.hum_db / 20) * self._hum(stems.shape[2])
        for channel, share in enumerate((faults.inner_gain_control, faults.outer_gain_control)):
            if share:
                stems[:, channel] *= _controlled(
                    stems[:, channel].sum(axis=0), self._voice_rms[channel], share,
                    1 / (faults.release_s * RATE_HZ), self._levels[channel],
                )  # fmt: skip
        if faults.clip_db < np.inf:
            inner, most = stems[:, 0].sum(axis=0), inside * 10 ** (faults.clip_db / 20)
            stems[:, 0] *= clipping_gains(inner, most)
        stems[:, 0] *= np.float32(10 ** (faults.gain_db / 20))
        if faults.offset_ms or faults.drift_ppm:
            self._delay(stems[:, int(faults.offset_ms < 0)])
        self._elapsed += stems.shape[2]
        return stems

    def _hum(self, size: int) -> Floats:
        """The mains frequency and its odd harmonics, with about unit power."""
        cycles = np.arange(self._elapsed, self._elapsed + size) * self._faults.mains_hz / RATE_HZ
        wave = np.sin(2 * np.pi * (cycles % 1).astype(np.float32))
        return np.asarray(np.tanh(4 * wave), np.float32)

    def _delay(self, late: Floats) -> None:
        past = np.zeros((len(late), _KEPT), np.float32) if self._past is None else self._past
        x = np.concatenate((past, late), axis=1)
        offset = round(abs(self._faults.offset_ms) * RATE_HZ / 1000)
        _delayed(x, float(offset), self._faults.drift_ppm * 1e-6, self._elapsed, late)
        self._past = x[:, -_KEPT:]
