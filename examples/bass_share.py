"""A measure of your own: ``earmeter monitor --device Scarlett --plugin bass_share.py``."""

import numpy as np
from numpy.typing import NDArray

import earmeter


class BassShare(earmeter.Measure):
    title, unit, factor, decimals = "Share of bass", "%", 100, 0
    about = "The speech's power under 500 Hz. A sealed ear makes it boom."
    higher_is_better = False

    def rows(self, hops: earmeter.Hops) -> NDArray[np.float32]:
        power = np.sum(np.abs(hops.spectra) ** 2, axis=1)  # (hops, bins)
        return np.column_stack((power[:, hops.hz < 500].sum(axis=1), power.sum(axis=1)))

    def score(self, rows: NDArray[np.float32]) -> float:
        bass, total = rows.sum(axis=0)
        return float(bass / total)
