"""The wearer's voice: its SNR in the ear, and its long-term spectrum at both microphones."""

from dataclasses import dataclass
from math import log10

import numpy as np

from earmeter_dsp.core import HOP_S, Doubles, Floats, decibels, kernel
from earmeter_dsp.headset.covariance import BAND_EDGES, BAND_OF_BIN, BINS, INNER, OUTER
from earmeter_dsp.headset.talker import LEAK, OUTSIDE, VOICE
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16, Bands
from earmeter_dsp.srmr.gammatone import centres_hz, erb_hz
from earmeter_dsp.srmr.metric import Weighting

THIRDS_HZ: Doubles = 1000 * 2 ** (np.arange(-9, 9) / 3)
_INSIDE, _VOICE, _OUTSIDE, LEAK_GAIN = range(4)
"""In each band of a row for the SNR: the power inside, the voice's part of it, the noise outside,
and the leak's gain in power."""

_THIRDS = Bands(THIRDS_HZ * 2 ** (-1 / 6), THIRDS_HZ * 2 ** (1 / 6))
_MOST_GAIN_DB = 20.0  # beyond this a weight would only raise the microphone's own noise
_MOST_SNR_DB = 40.0  # beyond this the leak lies under the body's own noise
_BANDS = MEL16.count


@kernel
def snr_rows(covariances: Floats, shares: Floats, leak_gains: Floats) -> Floats:
    """Shape (hops, 4, 16), from the earpiece's covariances, shares and band gains."""
    rows = np.zeros((len(covariances), 4, _BANDS), np.float32)
    for hop in range(len(rows)):
        for k in range(BAND_EDGES[0], BINS):
            band, inner = BAND_OF_BIN[k], covariances[hop, INNER, k]
            rows[hop, _INSIDE, band] += inner
            rows[hop, _VOICE, band] += inner * shares[hop, VOICE, band]
            rows[hop, _OUTSIDE, band] += covariances[hop, OUTER, k] * shares[hop, OUTSIDE, band]
        for band in range(_BANDS):
            rows[hop, LEAK_GAIN, band] = leak_gains[hop, band]
    return rows


@kernel
def in_ear_snr_db(rows: Floats, leak_gains: Floats) -> float:
    """The wearer's voice over the leak, in some rows of their speech."""
    total = np.zeros((LEAK_GAIN, _BANDS))
    for hop in range(len(rows)):
        for part in range(LEAK_GAIN):
            for band in range(_BANDS):
                total[part, band] += rows[hop, part, band]
    voice = leak = 1e-60
    for band in range(_BANDS):
        voice += total[_VOICE, band]
        leak += min(total[_OUTSIDE, band] * leak_gains[band], total[_INSIDE, band])
    return min(10 * log10(voice / leak), _MOST_SNR_DB)


@kernel
def _with_voice(
    mean: Doubles, hops: int, covariance: Floats, shares: Floats, gains: Doubles
) -> Doubles:
    """The mean of so many hops, from that of all but this last one."""
    out, step = np.zeros((2, BINS)), 1 / hops
    for band in range(_BANDS):
        inside, outside = (
            gains[0] * (1 - shares[LEAK, band]),
            gains[1] * (1 - shares[OUTSIDE, band]),
        )
        for k in range(np.uint64(BAND_EDGES[band]), np.uint64(BAND_EDGES[band + 1])):
            out[0, k] = mean[0, k] + step * (inside * covariance[INNER, k] - mean[0, k])
            out[1, k] = mean[1, k] + step * (outside * covariance[OUTER, k] - mean[1, k])
    return out


@dataclass(frozen=True, eq=False, slots=True)
class LongTermSpectra:
    """The wearer's voice at both microphones, less the noise (SRMR-IEM paper, figure 1)."""

    power: Doubles
    """Mean power in each bin, (2, BINS): inside, then outside, with any calibration applied."""
    seconds: float

    @property
    def hz(self) -> Doubles:
        return THIRDS_HZ

    @property
    def level_db(self) -> Doubles:
        """In third octaves, shape (2, 18)."""
        return decibels(self.power @ _THIRDS.weights[:BINS])

    def weighting(self) -> Weighting:
        """SRMR-IEM weights that undo this ear's colouring of the voice, one for each band."""
        centres = centres_hz(8000)
        bands = Bands(centres - erb_hz(centres), centres + erb_hz(centres))
        inner_db, outer_db = decibels(self.power @ bands.weights[:BINS])
        gains_db = outer_db - inner_db
        gains_db = (gains_db - gains_db.mean()).clip(-_MOST_GAIN_DB, _MOST_GAIN_DB)
        edges_hz = np.sqrt(centres[:-1] * centres[1:])
        return Weighting(tuple(edges_hz.round().tolist()), tuple(gains_db.round(1).tolist()))


class OwnVoice:
    """Gathers the hops in which the wearer speaks. `offsets_db` calibrate the two microphones."""

    def __init__(self, offsets_db: tuple[float, float]) -> None:
        self._gains = 10 ** (np.array(offsets_db) / 10) / FRAMES_PER_HOP
        self._mean, self._hops = np.zeros((2, BINS)), 0
        self.spectra: LongTermSpectra | None = None

    def add(self, covariance: Floats, shares: Floats) -> None:
        """Take one such hop."""
        self._hops += 1
        self._mean = _with_voice(self._mean, self._hops, covariance, shares, self._gains)
        self.spectra = LongTermSpectra(self._mean, self._hops * HOP_S)
