"""How two microphones follow each other: their coherence, and the delay between them."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Doubles
from earmeter_dsp.spectra import FRAME, RATE_HZ, Spectra

_FINER = 8  # steps of the delay in each sample
_CLEAR_PEAK = 0.2  # of the phase transform: 2 s of unrelated noises stay under about 0.16


class Coherence(NamedTuple):
    by_bin: Doubles
    """The magnitude-squared coherence, from 0 to 1."""
    delay_s: float | None
    """By which the first lags the second, if they share enough to tell."""


def coherence_of(first: Doubles, second: Doubles, cross: Spectra) -> Coherence:
    """From the summed power spectra and cross-spectrum. The delay is Knapp and Carter's (1976)."""
    by_bin = np.abs(cross.astype(complex)) ** 2 / (first * second + 1e-60)
    # Each bin's phase counts by its coherence, so that empty bands add no noise.
    weighted = cross / (np.abs(cross) + 1e-30) * np.sqrt(by_bin)
    match = np.abs(np.fft.irfft(weighted, _FINER * FRAME)) * _FINER
    lag = (int(match.argmax()) + match.size // 2) % match.size - match.size // 2
    clear = match.max() > _CLEAR_PEAK * np.sqrt(by_bin).mean() and by_bin.max() > 0.3
    return Coherence(by_bin, lag / _FINER / RATE_HZ if clear else None)
