"""Band SNRs from speech and noise given apart, through the paper's four front ends."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmeter_dsp.core import NEPERS, Doubles, Flags, Floats
from earmeter_dsp.spectra import FRAMES_PER_HOP, Bands, Spectra, cross_products

SNR_LIMIT_DB = 35.0

FrontEnd = Literal["be", "bbe", "pooled", "mono"]

SPEECH_RANGE = 10 ** (-30 / 10)
"""A hop of a clean talker holds speech if it is within 30 dB of their loudest hop."""
_LEAST_NOISE = 10 ** (-70 / 10)  # re the strongest speech band, so that 0 / 0 has an answer


def moments(left: Spectra, right: Spectra, bands: Bands) -> Floats:
    """Left power, right power, and the real and imaginary cross-spectrum in each band.

    The shape is (hops, FRAMES_PER_HOP, 4, bands).
    """
    left, right = (np.ascontiguousarray(ear, np.complex64) for ear in (left, right))
    bins = len(bands.weights)
    pooled = cross_products(left, right, 1, bins).reshape(-1, bins) @ bands.weights
    return np.asarray(pooled.reshape(-1, FRAMES_PER_HOP, 4, bands.count))


def spoken_in(power: Floats) -> Flags:
    """Which hops of a clean talker hold speech, from their power."""
    return np.asarray(power > SPEECH_RANGE * power.max(initial=0))


def _with_mixdown(m: Floats) -> Floats:
    """Both ears' power, and that of the monaural baseline (binaural paper, section 4.1)."""
    mixed = (m[..., 0, :] + m[..., 1, :]) / 4 + m[..., 2, :] / 2
    return np.concatenate((m[..., :2, :], np.maximum(mixed, 0)[..., None, :]), axis=-2)


def frame_snrs_db(speech: Floats, noise: Floats) -> Floats:
    """The speech's mean level over the noise in each frame: (frames, 3, bands).

    The three are the left ear, the right ear and their mixdown. Speech is averaged because its own
    dips carry meaning; only the noise's dips help a listener.
    """
    level = _with_mixdown(speech.mean(axis=(0, 1)))
    least = np.float32(_LEAST_NOISE) * level.max() + np.float32(1e-30)
    masker = _with_mixdown(noise.reshape(-1, *noise.shape[2:]))
    return np.asarray((np.log(level + least * 1e-4) - np.log(masker + least)) / NEPERS)


EARS, BETTER_EAR, BANDWISE_BETTER_EAR, MONO = slice(0, 2), 2, 3, 4
"""The rows of `BandSnrs.table_db`."""
_ROW_OF = {"be": BETTER_EAR, "bbe": BANDWISE_BETTER_EAR, "mono": MONO}


@dataclass(frozen=True, eq=False, slots=True)
class BandSnrs:
    """SNRs in dB, limited in each frame and averaged in dB over the frames that hold speech."""

    table_db: Doubles
    """Shape (5, bands): the left ear, the right ear, then the be, bbe and mono front ends."""

    @property
    def ears_db(self) -> Doubles:
        return self.table_db[EARS]

    def pooled(self) -> Doubles:
        """The pooled channel model: both ears' SNRs (binaural paper, section 2, figure 4)."""
        return self.ears_db.ravel()

    def features(self, front_end: FrontEnd) -> Doubles:
        """The input of a mapping: one value a band, or for ``pooled`` one for each ear and band."""
        return self.pooled() if front_end == "pooled" else self.table_db[_ROW_OF[front_end]]


def better_ear(left_db: Floats, right_db: Floats, speech: Floats, noise: Floats) -> Floats:
    """BE: in each frame, the ear whose overall SNR is higher (binaural paper, section 2, figure 2).

    The SNRs are (frames, bands), and `speech` and `noise` are the moments that they came from.
    """
    level = speech[:, :, :2].mean(axis=(0, 1), dtype=np.float64).sum(axis=1)
    masker = noise[:, :, :2].sum(axis=3).reshape(-1, 2)
    left_is_better = level[0] * masker[:, 1] > level[1] * masker[:, 0]
    return np.where(left_is_better[:, None], left_db, right_db)


def bandwise_better_ear(left_db: Floats, right_db: Floats) -> Floats:
    """BBE: the better ear in each frame and band (binaural paper, section 2, figure 3)."""
    return np.asarray(np.maximum(left_db, right_db))


def band_snrs(speech: Floats, noise: Floats) -> BandSnrs:
    """From the moments of the hops that hold speech."""
    left, right, mono = (
        frame_snrs_db(speech, noise).clip(-SNR_LIMIT_DB, SNR_LIMIT_DB).swapaxes(0, 1)
    )
    be, bbe = better_ear(left, right, speech, noise), bandwise_better_ear(left, right)
    return BandSnrs(np.mean((left, right, be, bbe, mono), axis=1, dtype=np.float64))
