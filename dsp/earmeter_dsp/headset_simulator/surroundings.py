"""A sound in a room, at the two places on an earpiece that hear it."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from earmeter_dsp.core import Floats, segment
from earmeter_dsp.filters import FadingFilter
from earmeter_dsp.spectra import RATE_HZ

_DIRECTIONS = 6
_TAPS = 4096  # 256 ms, which is long against any frame that analyses it
_LEAD = 32  # samples that leave room for a direction from which the leak comes first
_PIECE = 1 << 18
_HZ = np.fft.rfftfreq(_TAPS, 1 / RATE_HZ)
_KNOTS_HZ = np.geomspace(500, 500 + RATE_HZ / 2, 9) - 500
# Directions differ more as the wavelength nears the size of the ear.
_GROWTH = np.sqrt(_KNOTS_HZ / 500)


def _arrivals(rt60_s: float, direct_db: float, random: Generator) -> Floats:
    """The direct sound from the first direction, and reverberation from each of the others."""
    after_s = (np.arange(_TAPS, dtype=np.float32) - _LEAD) / RATE_HZ
    decay = (after_s > 0.003) * np.exp(-6.9 * after_s / rt60_s) * np.linspace(1, 0, _TAPS) ** 0.5
    arrivals = random.standard_normal((_DIRECTIONS, _TAPS), np.float32) * decay.astype(np.float32)
    arrivals[0] = 0
    arrivals[0, _LEAD] = np.sqrt(np.sum(arrivals**2) * 10 ** (direct_db / 10))
    return arrivals


def around_the_ear(sound: Floats, spread: float, direct_db: float, random: Generator) -> Floats:
    """Shape (2, samples): where the leak enters, and at the outer microphone, which has unit gain.

    Each direction reaches the leak with a gain and a phase of its own, `spread` radians apart at
    500 Hz. So the two only partly follow each other, and the less so the lower `direct_db` is.
    """
    arrivals = fft.rfft(_arrivals(random.uniform(0.2, 0.9), direct_db, random))
    depth = spread * _GROWTH + min(spread, 0.15) * _KNOTS_HZ / 1000
    draws = random.standard_normal((2, _DIRECTIONS, _KNOTS_HZ.size))
    knots = 0.2 * np.minimum(depth, 1.2) * draws[0] + 1j * depth * draws[1]
    turns = np.exp([np.interp(_HZ, _KNOTS_HZ, direction) for direction in knots])
    responses = fft.irfft([(arrivals * turns).sum(axis=0), arrivals.sum(axis=0)])
    responses = (responses / np.linalg.norm(responses[1])).astype(np.float32)
    heard, fir = np.empty((2, sound.size), np.float32), FadingFilter()
    fir.push(sound[:_LEAD], responses)
    for start in range(0, sound.size, _PIECE):
        end = min(start + _PIECE, sound.size)
        heard[:, start:end] = fir.push(segment(sound, _LEAD + start, _LEAD + end), responses).T
    return heard
