"""Intelligibility from the band SNRs at two ears."""

from dataclasses import dataclass

import numpy as np

from earmeter_dsp.core import Doubles, Floats, decibels
from earmeter_dsp.spectra import FRAMES_PER_HOP, MEL16

SNR_LIMIT_DB = 35.0
# Least squares on McCloy's keyword scores for IEEE sentences in speech-shaped noise.
_MIDPOINT_DB, _SLOPE_PER_DB = -2.942, 0.3229
_FLOOR_TO_MEAN = 1.9  # mean power of steady noise over its tracked minimum

# ANSI S3.5-1997, critical-band procedure, average speech.
_SII_EDGES_HZ = (100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700,
                 3150, 3700, 4400, 5300, 6400, 7700, 9500)  # fmt: skip
_SII = np.cumsum([0, 0.0103, 0.0261, 0.0419, *[0.0577] * 14, 0.046, 0.0343, 0.0226, 0.011])
_IMPORTANCE = np.interp(MEL16.upper_hz, _SII_EDGES_HZ, _SII) - np.interp(
    MEL16.lower_hz, _SII_EDGES_HZ, _SII
)


@dataclass(frozen=True, eq=False, slots=True)
class Intelligibility:
    """Estimated shares of sentence keywords understood, 0 to 1."""

    score: float
    left: float
    right: float
    better_ear: float
    band_snr_db: Doubles
    """Shape (2, 16): left and right ear, Mel bands low to high."""


def hop_rows(power: Floats, floor: Floats) -> Floats:
    """Mel-16 power and floor (2, frames, 16) to one row a hop, (hops, 2, 2, 16)."""
    rows = np.stack((power, floor)).reshape(2, 2, -1, FRAMES_PER_HOP, 16).mean(axis=3)
    return np.asarray(rows.transpose(2, 0, 1, 3))


def estimate(rows: Floats) -> Intelligibility:
    """Estimate from the rows of the hops that hold speech."""
    power, floor = rows.mean(axis=0, dtype=np.float64)
    noise = _FLOOR_TO_MEAN * floor
    snr_db = decibels(np.maximum(power - noise, 0.02 * noise)) - decibels(noise)
    snr_db = snr_db.clip(-SNR_LIMIT_DB, SNR_LIMIT_DB)
    effective_db = np.vstack((snr_db, snr_db.max(axis=0))) @ _IMPORTANCE / _IMPORTANCE.sum()
    left, right, better = (1 / (1 + np.exp(_SLOPE_PER_DB * (_MIDPOINT_DB - effective_db)))).tolist()
    return Intelligibility(better, left, right, better, snr_db)
