"""An earpiece's attenuation, the alarm for a lost seal, and whether it is in the ear at all."""

from collections import deque
from dataclasses import dataclass
from math import log10
from statistics import fmean, median, median_low

import numpy as np

from earmeter_dsp.core import Floats, hops
from earmeter_dsp.headset.leak import COHERENCE, EVIDENCE, OCTAVES_HZ

_OCTAVES = range(len(OCTAVES_HZ))
_LEAST_EVIDENCE = 5.0  # hops at full weight: in the narrowest octave, an error of about 1 dB
_LEAST_COHERENCE = 0.1  # the least that real leaks show; a microphone's own noise shows none
_SURELY_COHERENT = 0.5  # more than chance gives an octave even in a single hop
_FRESH_HOPS = hops(1.25)  # an octave that has heard no leak for so long is no longer judged
_LEAST_OCTAVES = 3  # half of them: fewer say little of the whole, and may be one tone's
_GATHERING_HOPS = hops(0.75)  # the first reading waits this long for the slower octaves
_BASELINE_HOPS = hops(2)
# A loss of 10 dB has to show within 3 s, and an unchanged fit moves by up to 3 dB with the
# direction of the noise.
_ALARM_DB, _CLEAR_DB = 6.0, 4.0
# Each octave re the lowest: midway between the PANDAR database's vented earbud and a deep plug.
_USUAL_SHAPE_DB = 0.0, 1.5, 5.0, 8.5, 13.0, 10.5
_SHAPE_PRIOR = 25.0  # in dB squared: octaves scatter by about 2 dB, and steepness by about 0.4
# In the PANDAR database, an earbud takes 9 to 15 dB more off 1 and 2 kHz than off 125 and 250 Hz
# while it is in the ear, and 2 to 6 dB less when it lies open. Two like microphones give 0.
_LEAST_WORN_TILT_DB = 1.5
_OPEN_COHERENCE = 0.85  # the mean up to 2 kHz; that earbud has 0.9 or more when it lies open
_MOST_OPEN_DB = 6.0  # of calibrated attenuation, past which something does block the sound
_OPEN_HOPS = hops(1)


@dataclass(frozen=True, eq=False, slots=True)
class Seal:
    """How much the earpiece takes off the sound outside."""

    attenuation_db: tuple[float | None, ...]
    """At each of `OCTAVES_HZ`; None where it is too quiet to judge."""
    best_db: tuple[float | None, ...]
    """The best that has lasted so far."""
    mean_db: float
    """Over all the octaves. One that cannot be judged now counts as it last was."""
    loss_db: float
    """The fall from the best, as the median over the octaves."""
    alarm: bool


class SealWatch:
    """`offset_db` is the inner microphone's calibration less the outer's, if both have one."""

    def __init__(self, offset_db: float | None) -> None:
        self._offset_db = offset_db
        self._idle_hops = [_FRESH_HOPS for _ in _OCTAVES]
        self._lasting_db = [list[float]() for _ in _OCTAVES]
        self._best_db: list[float | None] = [None for _ in _OCTAVES]
        self._intact_db: dict[int, float] = {}  # each octave's last value, plus the loss by then
        self._loss_db, self._looked_open = 0.0, deque([False], maxlen=_OPEN_HOPS)
        self._seal: Seal | None = None
        self._judged_hops, self._spoken_hops, self._flat_when_worn = 0, 0, False
        self.alarm = self.out_of_ear = False
        self.has_measured = False
        """Whether the leak is known well enough for an SNR, which pools the octaves' evidence."""
        self.fill = 0.0
        """How near the fit is to having enough evidence, from 0 to 1."""

    @property
    def gathering(self) -> bool:
        """Whether the first octaves have only just been judged."""
        return 0 < self._judged_hops <= _GATHERING_HOPS

    def step(self, octaves: Floats, speaking: bool) -> Seal | None:
        """Take one hop of `Leak.octaves`. While the wearer is `speaking`, the last seal is held."""
        if not self.has_measured:
            coherent = octaves[COHERENCE, :-1] >= _SURELY_COHERENT
            self.has_measured = bool(octaves[EVIDENCE, :-1] @ coherent >= _LEAST_EVIDENCE)
        self._spoken_hops = self._spoken_hops + 1 if speaking else 0
        if self.out_of_ear and self._spoken_hops >= _OPEN_HOPS:
            # The wearer's voice comes through their body only while they wear it.
            self.out_of_ear, self._flat_when_worn = False, True
            self._looked_open.append(False)
        if not speaking:
            self._seal = self._judged(octaves)
        return self._seal

    def _judged(self, octaves: Floats) -> Seal | None:
        gains, coherences, evidence, weights = octaves.tolist()
        judged: dict[int, float] = {}
        for n in _OCTAVES:
            self._idle_hops[n] = 0 if weights[n] else self._idle_hops[n] + 1
            fresh = self._idle_hops[n] < _FRESH_HOPS
            evidence[n] *= fresh
            if evidence[n] >= _LEAST_EVIDENCE and coherences[n] >= _LEAST_COHERENCE:
                judged[n] = -10 * log10(gains[n]) - (self._offset_db or 0)
        self.fill = min(sorted(evidence[:-1])[-_LEAST_OCTAVES] / _LEAST_EVIDENCE, 1)
        if not judged:
            return None
        self.has_measured = True
        self._follow_baseline({n: db for n, db in judged.items() if weights[n]})
        losses_db = [
            best - db for n, db in judged.items() if (best := self._best_db[n]) is not None
        ]
        if len(losses_db) >= _LEAST_OCTAVES:
            self._loss_db = median_low(losses_db)
            self.alarm = self._loss_db > (_CLEAR_DB if self.alarm else _ALARM_DB)
        self._intact_db |= {n: db + self._loss_db for n, db in judged.items()}
        self._judged_hops += 1
        if len(self._intact_db) < (len(OCTAVES_HZ) if self.gathering else _LEAST_OCTAVES):
            return None
        self._watch_for_open_air(judged, coherences)
        by_octave = tuple(judged.get(n) for n in _OCTAVES)
        return Seal(by_octave, tuple(self._best_db), self._mean_db(), self._loss_db, self.alarm)

    def _follow_baseline(self, heard_db: dict[int, float]) -> None:
        for n, db in heard_db.items():
            lasting, best = self._lasting_db[n], self._best_db[n]
            lasting.append(db)
            if len(lasting) == (_BASELINE_HOPS // 4 if best is None else _BASELINE_HOPS):
                self._best_db[n] = max(median(lasting), -np.inf if best is None else best)
                lasting.clear()

    def _mean_db(self) -> float:
        """An octave that has never been judged follows the nearest one, by the usual shape."""
        known = self._intact_db
        if len(known) == len(OCTAVES_HZ):
            return fmean(known.values()) - self._loss_db
        # A ridge regression finds how much of that shape the judged octaves show.
        usual = np.array([_USUAL_SHAPE_DB[n] for n in known])
        usual -= usual.mean()
        steepness = (usual @ list(known.values()) + _SHAPE_PRIOR) / (usual @ usual + _SHAPE_PRIOR)
        nearest = [min(known, key=lambda other: abs(other - n)) for n in _OCTAVES]
        filled = (
            known[near] + steepness * (_USUAL_SHAPE_DB[n] - _USUAL_SHAPE_DB[near])
            for n, near in enumerate(nearest)
        )
        return fmean(filled) - self._loss_db

    def _watch_for_open_air(self, judged: dict[int, float], coherences: list[float]) -> None:
        """By the shape of the attenuation and not its size, which unknown gains would change."""
        bass, middle = ([judged[n] for n in pair if n in judged] for pair in ((0, 1), (3, 4)))
        if not (bass and middle):
            return
        self._looked_open.append(
            fmean(middle) - fmean(bass) < _LEAST_WORN_TILT_DB
            and fmean(coherences[n] for n in judged if OCTAVES_HZ[n] <= 2000) > _OPEN_COHERENCE
            and (self._offset_db is None or fmean(bass + middle) < _MOST_OPEN_DB)
            and (self.alarm or not self._flat_when_worn)
        )
        if len(set(self._looked_open)) == 1:
            self.out_of_ear = self._looked_open[0]
