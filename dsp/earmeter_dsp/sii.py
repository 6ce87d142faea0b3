"""The speech intelligibility index (SII) of ANSI S3.5-1997, by its third-octave procedure.

Levels are spectrum levels in the free field, in dB SPL in each hertz, with shape (ears, 18).
"""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import NEPERS, Doubles, kernel
from earmeter_dsp.spectra import MEL16

USEFUL_DB = 15.0
"""A band gives nothing at 15 dB under the noise, and all at 15 dB over it."""

# Table 3: the centre, the importance for average speech, the speech at normal effort, the ear's
# internal noise, and the gain from the free field to the eardrum.
THIRDS_HZ, THIRD_IMPORTANCE, NORMAL_SPEECH_DB, _INTERNAL_NOISE_DB, TO_EARDRUM_DB = np.array([
    (160, 0.0083, 32.41, 0.6, 0.0), (200, 0.0095, 34.48, -1.7, 0.5),
    (250, 0.0150, 34.75, -3.9, 1.0), (315, 0.0289, 33.98, -6.1, 1.4),
    (400, 0.0440, 34.59, -8.2, 1.5), (500, 0.0578, 34.27, -9.7, 1.8),
    (630, 0.0653, 32.06, -10.8, 2.4), (800, 0.0711, 28.30, -11.9, 3.1),
    (1000, 0.0818, 25.01, -12.5, 2.6), (1250, 0.0844, 23.00, -13.5, 3.0),
    (1600, 0.0882, 20.15, -15.4, 6.1), (2000, 0.0898, 17.32, -17.7, 12.0),
    (2500, 0.0868, 13.18, -21.2, 16.8), (3150, 0.0844, 11.55, -24.2, 15.0),
    (4000, 0.0771, 9.33, -25.9, 14.3), (5000, 0.0527, 5.31, -23.6, 10.7),
    (6300, 0.0364, 2.59, -15.8, 6.4), (8000, 0.0185, 1.13, -7.1, 1.8),
]).T.copy()  # fmt: skip
_SELF_MASKING_DB = 24.0  # speech masks itself like a noise this far under it
# Octaves from the upper edge of each masking band (columns) up to each masked one (rows).
_OCTAVES_ABOVE = 3.32 * np.log10(0.89 * THIRDS_HZ[:, None] / THIRDS_HZ)

# Table 1: the edges of the critical bands, and their importance.
_EDGES_HZ = (100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700,
             3150, 3700, 4400, 5300, 6400, 7700, 9500)  # fmt: skip
_SUMS = np.cumsum([0, 0.0103, 0.0261, 0.0419, *[0.0577] * 14, 0.046, 0.0343, 0.0226, 0.011])
_BELOW = np.interp(np.append(MEL16.lower_hz, MEL16.upper_hz[-1]), _EDGES_HZ, _SUMS)
IMPORTANCE = (np.diff(_BELOW) / _BELOW[-1]).astype(np.float32)
"""That of each Mel band."""


class Audibility(NamedTuple):
    disturbance_db: Doubles
    """The noise with its upward spread, or the threshold of hearing if that is higher."""
    level_factor: Doubles
    """What is left of a band when speech is much louder than normal."""


@kernel
def _masked_db(speech_db: Doubles, noise_db: Doubles) -> Doubles:
    """Clause 4.3: each band's own noise, and the masking that spreads up to it from those below."""
    masking = np.exp(NEPERS * noise_db)
    for ear in range(len(masking)):
        for band in range(THIRDS_HZ.size):
            masker_db = max(noise_db[ear, band], speech_db[ear, band] - _SELF_MASKING_DB)
            slope_db = -80 + 0.6 * (masker_db + 10 * np.log10(THIRDS_HZ[band]) - 6.353)
            if not band:
                masking[ear, 0] = np.exp(NEPERS * masker_db)
            for above in range(band + 1, THIRDS_HZ.size):
                spread_db = masker_db + slope_db * _OCTAVES_ABOVE[above, band]
                masking[ear, above] += np.exp(NEPERS * spread_db)
    return np.log(masking) / NEPERS


def audibility(speech_db: Doubles, noise_db: Doubles, loss_db: Doubles) -> Audibility:
    """Clauses 4.3 to 4.6. `loss_db` is the audiogram, in dB HL."""
    level_factor = (NORMAL_SPEECH_DB + (10 + 160) - speech_db) / 160
    return Audibility(
        np.maximum(_masked_db(speech_db, noise_db), _INTERNAL_NOISE_DB + loss_db),
        np.minimum(np.maximum(level_factor, 0), 1),
    )


def index_of(
    speech_db: Doubles, heard: Audibility, importance: Doubles = THIRD_IMPORTANCE
) -> Doubles:
    """Each ear's SII, from 0 to 1 (clauses 4.7 and 4.8)."""
    audible = (speech_db - heard.disturbance_db + USEFUL_DB) / (2 * USEFUL_DB)
    return np.asarray((np.minimum(np.maximum(audible, 0), 1) * heard.level_factor) @ importance)
