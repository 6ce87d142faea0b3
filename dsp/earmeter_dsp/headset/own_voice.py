"""The wearer's voice: its SNR in the ear, and its long-term spectrum at both microphones."""

from dataclasses import dataclass
from math import log10
from typing import Self

import numpy as np

from earmeter_dsp.core import HOP_S, Doubles, Floats, decibels, kernel
from earmeter_dsp.headset.covariance import BAND_EDGES, BAND_OF_BIN, BINS, INNER, OUTER
from earmeter_dsp.headset.talker import LEAK, OUTSIDE, VOICE
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16, Bands
from earmeter_dsp.srmr.envelopes import centres_hz, erb_hz
from earmeter_dsp.srmr.metric import Weighting

THIRDS_HZ: Doubles = 1000 * 2 ** (np.arange(-9, 9) / 3)
SNR_ROW = (3, MEL16.count)
"""In each band of a hop: the power inside, the voice's part of it, and the noise outside."""

_THIRDS = Bands(THIRDS_HZ * 2 ** (-1 / 6), THIRDS_HZ * 2 ** (1 / 6))
_MOST_GAIN_DB = 20.0  # beyond this a weight would only raise the microphone's own noise
_MOST_SNR_DB = 40.0  # beyond this the leak lies under the body's own noise
_BANDS = MEL16.count


@kernel
def _add_hop(covariance: Floats, shares: Floats, spectra: Doubles) -> Floats:
    """Add a hop's voice to `spectra`, (2, BINS), and return its SNR_ROW."""
    row = np.zeros((3, _BANDS), np.float32)
    for k in range(BAND_EDGES[0], BINS):
        band, inner, outer = BAND_OF_BIN[k], covariance[INNER, k], covariance[OUTER, k]
        row[0, band] += inner
        row[1, band] += inner * shares[VOICE, band]
        row[2, band] += outer * shares[OUTSIDE, band]
        spectra[0, k] += inner * (1 - shares[LEAK, band])
        spectra[1, k] += outer * (1 - shares[OUTSIDE, band])
    return row


@kernel
def _voice_over_leak(total: Floats, band_gains: Floats) -> float:
    voice = leak = 1e-60
    for band in range(_BANDS):
        voice += total[1, band]
        leak += min(np.float64(total[2, band]) * band_gains[band], total[0, band])
    return voice / leak


@dataclass(frozen=True, eq=False, slots=True)
class InEarSnr:
    """The wearer's voice over the leak, in some seconds of their speech."""

    total: Floats
    """The sum of their SNR_ROWs."""
    band_gains: Floats | None
    """Those of the leak, which may have been measured after the speech; None until it has been."""
    db: float | None

    @classmethod
    def of(cls, total: Floats, band_gains: Floats | None) -> Self:
        if band_gains is None:
            return cls(total, None, None)
        db = 10 * log10(_voice_over_leak(total, band_gains))
        return cls(total, band_gains, min(db, _MOST_SNR_DB))


@dataclass(frozen=True, eq=False, slots=True)
class LongTermSpectra:
    """The wearer's voice at both microphones, over all the speech so far, less the noise."""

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
        self._scale = 10 ** (np.array(offsets_db)[:, None] / 10) / FRAMES_PER_HOP
        self._sum, self._hops = np.zeros((2, BINS)), 0
        self.spectra: LongTermSpectra | None = None

    def add(self, covariance: Floats, shares: Floats) -> Floats:
        """Take one such hop, and return its SNR_ROW."""
        row = _add_hop(covariance, shares, self._sum)
        self._hops += 1
        self.spectra = LongTermSpectra(self._sum * (self._scale / self._hops), self._hops * HOP_S)
        return row
