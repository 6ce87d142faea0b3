"""A statistical room: the direct sound, then ever denser reflections from all around."""

import numpy as np

from earmeter_dsp.binaural.head import Head
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

_DIRECTIONS = 18
_MIXING_S = 0.04  # by when reflections are too dense to tell apart
_TREBLE_HZ, _TREBLE_DECAY = 3000, 0.65  # walls and air take the treble sooner


def room_response(
    head: Head, azimuth_deg: float, rt60_s: float, direct_db: float, random: np.random.Generator
) -> Floats:
    """Binaural responses (2, taps), with the direct sound `direct_db` over the reverberation."""
    direct = head.response(azimuth_deg)
    if rt60_s <= 0:
        return direct
    length = round(rt60_s * 0.8 * RATE_HZ)
    size = 1 << (length + direct.shape[1]).bit_length()
    time_s = np.arange(length) / RATE_HZ
    density = np.clip((time_s / _MIXING_S) ** 2, 0.02, 1) * 0.02
    arrives = (random.random((_DIRECTIONS, length)) < density) & (time_s > 0.002)
    pulses = arrives * random.choice([-1, 1], arrives.shape) / np.sqrt(density)
    bass, treble = (
        np.fft.rfft((pulses * 10 ** (-3 * time_s / decay_s)).astype(np.float32), size)
        for decay_s in (rt60_s, rt60_s * _TREBLE_DECAY)
    )
    share = 1 / (1 + (np.fft.rfftfreq(size, 1 / RATE_HZ) / _TREBLE_HZ) ** 2)
    around = random.uniform(0, 360) + np.arange(_DIRECTIONS) * 360 / _DIRECTIONS
    ears = np.fft.rfft([head.response(azimuth) for azimuth in around], size)
    tail = np.fft.irfft(np.einsum("df,def->ef", bass * share + treble * (1 - share), ears))
    tail *= np.sqrt(np.sum(direct**2) / np.sum(tail**2) * 10 ** (-direct_db / 10))
    tail[:, : direct.shape[1]] += direct
    return np.asarray(tail[:, : length + direct.shape[1]], np.float32)
