"""One A-weighted figure for a fit, its uncertainty, and a verdict against a target."""

from dataclasses import dataclass
from math import hypot
from typing import Literal

import numpy as np

from earmeter_dsp.a_weighting import a_weighting_db
from earmeter_dsp.core import HOP_S, Doubles, Floats, hops
from earmeter_dsp.headset.leak import OCTAVES_HZ

Verdict = Literal["pass", "fail", "cannot judge"]

CHECK_HOPS = hops(5)
"""A wearer's check is of their first 5 s of noise, so that taking the plug out cannot spoil it."""
LEAST_HOPS = hops(2)

_PINK_NOISE = 10 ** (a_weighting_db(OCTAVES_HZ) / 10)  # its A-weighted power in each octave
_METHOD_DB = 2.0  # the 90% reach of an octave's error, which is up to 1.3 dB RMS on a real earbud
_UNJUDGED_DB = 10.0  # how far an octave that was not judged may lie from its neighbours


@dataclass(frozen=True, slots=True)
class Protection:
    """What could not be judged is None."""

    octaves_db: tuple[float | None, ...]
    """The median attenuation at each of `OCTAVES_HZ`."""
    a_weighted_db: float | None
    """What the earpiece takes off the A-weighted level of pink noise in those octaves."""
    interval_db: tuple[float, float] | None
    """Holds the true figure at the microphones nine times in ten."""
    seconds: float
    """Of noise that it rests on."""
    calibrated: bool

    def against(self, target_db: float) -> tuple[Verdict, str]:
        """It passes or fails only if its whole interval does. The text says why it cannot judge."""
        if not self.interval_db:
            return "cannot judge", "it needs 2 s of noise while the wearer is silent"
        if not self.calibrated:
            return "cannot judge", "the microphones are neither calibrated nor matched"
        low_db, high_db = self.interval_db
        if low_db < target_db <= high_db:
            return "cannot judge", "the target lies within the uncertainty"
        return "pass" if low_db >= target_db else "fail", ""


def _a_weighted_db(octaves_db: Doubles) -> Doubles:
    return np.asarray(10 * np.log10(_PINK_NOISE.sum() / (10 ** (-octaves_db / 10) @ _PINK_NOISE)))


def protection_of(octaves_db: Floats | Doubles, calibrated: bool) -> Protection:
    """From the attenuation in each hop of noise, (hops, octaves), with NaN where it is unknown."""
    judged = [column[np.isfinite(column)] for column in octaves_db.T]
    medians_db = tuple(float(np.median(db)) if db.size else None for db in judged)
    known = {octave: db for octave, db in enumerate(medians_db) if db is not None}
    seconds = len(octaves_db) * HOP_S
    if len(octaves_db) < LEAST_HOPS or not known:
        return Protection(medians_db, None, None, seconds, calibrated)
    filled_db = np.interp(range(len(OCTAVES_HZ)), [*known], [*known.values()])
    doubt_db = _UNJUDGED_DB * np.array([db is None for db in medians_db])
    low_db, figure_db, high_db = _a_weighted_db(filled_db + np.outer((-1, 0, 1), doubt_db)).tolist()
    over_time_db = _a_weighted_db(np.where(np.isfinite(octaves_db), octaves_db, filled_db))
    reach_db = hypot(_METHOD_DB, np.ptp(np.percentile(over_time_db, (5, 95))) / 2)
    interval_db = low_db - reach_db, high_db + reach_db
    return Protection(medians_db, figure_db, interval_db, seconds, calibrated)


UNMEASURED = protection_of(np.zeros((0, len(OCTAVES_HZ))), calibrated=True)
