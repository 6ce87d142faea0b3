"""PESQ, STOI and ESTOI, which compare the sound with the clean speech."""

import warnings
from statistics import fmean

import numpy as np

from earmeter import extras
from earmeter.errors import InputError
from earmeter.measures.measure import REFERENCE, SPEECH
from earmeter.measures.sound_measure import SoundMeasure, pieces_of
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

_MOST_S = 30  # at a time: PESQ's C code overruns its tables on longer speech


class _Intrusive(SoundMeasure):
    """A long sound gets the mean over its pieces, of those in which the talker speaks."""

    roles = SPEECH, REFERENCE
    family = "intrusive"

    def score_sound(self, sound: Floats, reference: Floats) -> float:
        pieces = pieces_of(np.stack((reference, sound)), _MOST_S)
        scores = [s for pair in pieces if pair[0].any() and (s := self._of_pair(pair)) is not None]
        if not scores:
            raise InputError(f"there is too little speech for {self.title}")
        return fmean(scores)

    def _of_pair(self, pair: Floats) -> float | None:
        """Of the reference and the sound, (2, samples). None if they hold too little speech."""
        raise NotImplementedError


class Pesq(_Intrusive):
    """ITU-T P.862. With no `band`, ``nb`` or ``wb``, it is wide unless the reference is narrow."""

    about = "The quality of the sound against the clean speech, from 1 to about 4.6."
    limits = 1, 4.65

    def __init__(self, band: str = "") -> None:
        extras.require("pesq", "pesq")
        self._band, self.name = band, f"pesq-{band}" if band else "pesq"
        self.title = self.name.upper()

    def _of_pair(self, pair: Floats) -> float | None:
        import pesq

        band = self._band or ("wb" if self.source_rate >= RATE_HZ else "nb")
        rate = RATE_HZ if band == "wb" else 8000
        try:
            return float(pesq.pesq(rate, *resampled(pair, RATE_HZ, rate), band))
        except pesq.NoUtterancesError, pesq.BufferTooShortError:
            return None
        except (pesq.PesqError, ValueError) as error:
            raise InputError(f"PESQ failed: {type(error).__name__}") from None


class Stoi(_Intrusive):
    """Taal and others (2011), or if `extended`, the ESTOI of Jensen and Taal (2016)."""

    about = "How well the sound keeps the envelopes of the clean speech, from 0 to 1."
    limits, decimals = (0, 1), 3

    def __init__(self, extended: bool = False) -> None:
        extras.require("evaluate", "pystoi")
        self._extended, self.name = extended, "estoi" if extended else "stoi"
        self.title = self.name.upper()

    def _of_pair(self, pair: Floats) -> float | None:
        from pystoi import stoi

        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)  # or it returns a made-up 0.00001
            try:
                return float(stoi(*pair, RATE_HZ, self._extended))
            except RuntimeWarning, np.exceptions.AxisError:
                return None
