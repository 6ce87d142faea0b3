"""Everything that the two microphones of one earpiece say together."""

from dataclasses import dataclass

import numpy as np

from earmeter_dsp.core import HOP_S, Doubles, Floats, decibels
from earmeter_dsp.estimator.blind import Voice, Weights
from earmeter_dsp.headset.leak import BINS, LOUDER_INSIDE_DB, Leak, covariance
from earmeter_dsp.headset.own_voice import OwnVoice
from earmeter_dsp.spectra import Bands
from earmeter_dsp.srmr.envelopes import centres_hz, erb_hz
from earmeter_dsp.srmr.metric import Weighting

THIRDS_HZ: Doubles = 1000 * 2 ** (np.arange(-9, 9) / 3)
_THIRDS = Bands(THIRDS_HZ * 2 ** (-1 / 6), THIRDS_HZ * 2 ** (1 / 6))
_MOST_GAIN_DB = 20.0  # beyond this a weight would only raise the microphone's own noise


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


class Earpiece:
    def __init__(self, weights: Weights, offsets_db: tuple[float, float], max_age_s: float) -> None:
        """`offsets_db` are the calibrations of the inner and outer microphones."""
        self.voice = OwnVoice(weights, offsets_db[0] - offsets_db[1])
        self.leak = Leak(offsets_db[0] - offsets_db[1], max_age_s)
        self.listening = False
        """Whether the last hop held nothing but sound from outside."""
        self._scale = 10 ** (np.array(offsets_db)[:, None] / 10)
        self._sum, self._hops = np.zeros((2, BINS)), 0

    def push(self, inner: Voice, outer: Voice) -> Floats | None:
        """Take one hop of each microphone, and return its row if the wearer speaks in it."""
        self.voice.push(inner, outer, self.leak.cancelled(inner.spectra, outer.spectra))
        row = covariance(inner.spectra, outer.spectra)
        self.listening = not self.voice.speaking and self.voice.gain_db < LOUDER_INSIDE_DB
        self.leak.step(row if self.listening else None)
        return row if self.voice.speaking else None

    def accumulate(self, power: Doubles) -> LongTermSpectra:
        """Add one hop's worth of the voice spectra of `Leak.separate`."""
        self._sum += power[:2]
        self._hops += 1
        return LongTermSpectra(self._sum * (self._scale / self._hops), self._hops * HOP_S)
