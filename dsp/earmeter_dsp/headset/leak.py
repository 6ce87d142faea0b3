"""The leak: the path from the outer microphone to the inner one, its gain and its coherence.

It is a running least-squares fit. Each octave of each hop counts as far as the talker detector
finds the leak alone in it, so the fit needs no silence and goes on between words.
"""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Doubles, Floats, Integers, kernel
from earmeter_dsp.headset.covariance import BAND_OF_BIN, BINS, IMAGINARY, INNER, OUTER, REAL
from earmeter_dsp.headset.talker import LEAK, VOICE
from earmeter_dsp.spectra import BIN_HZ, MEL16, Spectra

OCTAVES_HZ = (125, 250, 500, 1000, 2000, 4000)
GAIN, COHERENCE, EVIDENCE, WEIGHT = range(4)
"""The rows of `Leak.octaves`."""
FIRST_BIN = 2
"""The path is learnt from 62 Hz up. Lower bins hold DC offsets, which look like a coherent leak."""
MEMORY_HOPS = 12
"""The time constant of the fit. It is short enough for a lost seal to show within 3 s."""

# The bins of those octaves, and of the rest up to 8 kHz.
_EDGES = np.array([*np.searchsorted(BIN_HZ, [80, *(hz * 2**0.5 for hz in OCTAVES_HZ)]), BINS])
_LEAKED, _SQUARES = 4, 5  # further sums: the leak's power, and the squares of the outer power
_BANDS, _TINY = MEL16.count, 1e-30
_INDEPENDENT_FRAMES = 3.0  # in a hop, whose four frames overlap by half
# Shares of the power inside, chosen on the validation split. An octave counts from where the leak
# has the first share to where it has the second, and less as the wearer's voice nears the third.
_LEAST_LEAK, _FULL_LEAK, _MOST_VOICE = 0.4, 0.85, 0.2


class Leak(NamedTuple):
    """The fit after each hop."""

    path: Spectra
    """Shape (hops, BINS): inner over outer, and zero where chance could have made it."""
    coherence: Floats
    """Shape (hops, BINS): the share of the leak that follows the outer microphone."""
    band_gains: Floats
    """Shape (hops, 16): in each Mel band, the power of the whole leak over the power outside."""
    octaves: Floats
    """Shape (hops, 4, 7): that gain, the coherence, how many hops the fit rests on, and how much
    this hop counted. The last column is what lies above the octaves."""


@kernel
def _learn(row: Floats, shares: Floats, sums: Doubles, octaves: Floats) -> None:
    for octave in range(_EDGES.size - 1):
        first, last = _EDGES[octave], _EDGES[octave + 1]
        inner = outer = _TINY
        leak = voice = 0.0
        for k in range(first, last):
            inner, outer = inner + row[INNER, k], outer + row[OUTER, k]
            leak += shares[LEAK, BAND_OF_BIN[k]] * row[INNER, k]
            voice += shares[VOICE, BAND_OF_BIN[k]] * row[INNER, k]
        weight = min(max((leak / inner - _LEAST_LEAK) / (_FULL_LEAK - _LEAST_LEAK), 0.0), 1.0)
        weight *= max(1 - voice / inner / _MOST_VOICE, 0.0) * (outer > 1e10 * _TINY)
        octaves[WEIGHT, octave] = weight
        if weight == 0:
            continue
        # The past fades only as new sound comes, so the path outlasts quiet. Loud and faint hops
        # count alike, by a scale that favours neither microphone.
        kept, scale = 1 - weight / MEMORY_HOPS, weight / np.sqrt(inner * outer)
        octaves[EVIDENCE, octave] = kept * octaves[EVIDENCE, octave] + weight
        first = first if octave else FIRST_BIN
        for part in range(4):
            for k in range(first, last):
                sums[part, k] = kept * sums[part, k] + scale * row[part, k]
        for k in range(first, last):
            leaked = shares[LEAK, BAND_OF_BIN[k]] * row[INNER, k]
            sums[_LEAKED, k] = kept * sums[_LEAKED, k] + scale * leaked
            sums[_SQUARES, k] = kept * kept * sums[_SQUARES, k] + (scale * row[OUTER, k]) ** 2


@kernel
def _solve(sums: Doubles, path: Spectra, coherence: Floats, gains: Floats, octaves: Floats) -> None:
    follows, beyond_chance, leak = np.zeros(BINS + 1), np.zeros(BINS + 1), np.zeros(BINS + 1)
    for k in range(BINS):
        follows[k] = (sums[REAL, k] ** 2 + sums[IMAGINARY, k] ** 2) / (sums[OUTER, k] + _TINY)
        # Unrelated signals show a coherence of one over the number of frames (Carter, 1973).
        frames = _INDEPENDENT_FRAMES * sums[OUTER, k] ** 2 / (sums[_SQUARES, k] + _TINY**2)
        beyond_chance[k] = follows[k] - (sums[INNER, k] - follows[k]) / max(frames - 1, 1)
        leak[k] = max(sums[_LEAKED, k], follows[k])
    for k in range(BINS):  # index -1 reads the spare last element, which is zero
        real = max(beyond_chance[k - 1] + beyond_chance[k] + beyond_chance[k + 1], 0)
        trust = real / (follows[k - 1] + follows[k] + follows[k + 1] + _TINY)
        path[k] = complex(sums[REAL, k], sums[IMAGINARY, k]) * (trust / (sums[OUTER, k] + _TINY))
        coherence[k] = real / (leak[k - 1] + leak[k] + leak[k + 1] + _TINY)
    path[:FIRST_BIN] = path[FIRST_BIN]

    by_band = np.zeros((2, _BANDS))
    for octave in range(_EDGES.size - 1):
        inner = outer = _TINY
        leaked = coherent = 0.0
        for k in range(_EDGES[octave], _EDGES[octave + 1]):
            inner, outer = inner + sums[INNER, k], outer + sums[OUTER, k]
            leaked, coherent = leaked + leak[k], coherent + beyond_chance[k]
            by_band[0, BAND_OF_BIN[k]] += leak[k]
            by_band[1, BAND_OF_BIN[k]] += sums[OUTER, k]
        octaves[GAIN, octave], octaves[COHERENCE, octave] = leaked / outer, coherent / inner
    for band in range(_BANDS):
        if by_band[1, band]:  # a gain outlasts a change of lag, which empties the sums
            gains[band] = by_band[0, band] / by_band[1, band]


@kernel
def _track(
    rows: Floats, shares: Floats, lags: Integers, lag: int, sums: Doubles, gains: Floats,
    octaves: Floats,
) -> tuple[Spectra, Floats, Floats, Floats]:  # fmt: skip
    """The fields of a `Leak`. numba is slow to take or give a named tuple."""
    count = len(rows)
    path, coherence = np.empty((count, BINS), np.complex64), np.empty((count, BINS), np.float32)
    all_gains = np.empty((count, _BANDS), np.float32)
    all_octaves = np.empty((count, *octaves.shape), np.float32)
    for hop in range(count):
        if lags[hop] != lag:  # what was learnt out of step no longer holds
            lag, sums[:], octaves[:] = lags[hop], 0, 0
        _learn(rows[hop], shares[hop], sums, octaves)
        _solve(sums, path[hop], coherence[hop], gains, octaves)
        for band in range(_BANDS):
            all_gains[hop, band] = gains[band]
        for part in range(len(octaves)):
            for octave in range(octaves.shape[1]):
                all_octaves[hop, part, octave] = octaves[part, octave]
    return path, coherence, all_gains, all_octaves


class LeakTracker:
    def __init__(self) -> None:
        self._sums, self._octaves = np.zeros((6, BINS)), np.zeros((4, _EDGES.size - 1), np.float32)
        self._gains, self._lag = np.zeros(_BANDS, np.float32), 0

    def push(self, covariances: Floats, shares: Floats, lags: Integers) -> Leak:
        """Take lined-up hops, the detector's shares of them, and the lag that lined them up."""
        out = _track(covariances, shares, lags, self._lag, self._sums, self._gains, self._octaves)
        self._lag = lags.item(-1) if lags.size else self._lag
        return Leak(*out)
