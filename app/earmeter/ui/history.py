"""The last hour of readings, packed. One thread adds to it while the window reads it."""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np
from numpy.typing import NDArray

from earmeter.engine.reading import Event, Reading, Reason
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.core import HOP_S, Floats, hops
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.seal import Seal
from earmeter_dsp.spectra import MEL16
from earmeter_dsp.srmr.envelopes import BANDS
from earmeter_dsp.srmr.modulation import MODULATION_BANDS
from earmeter_dsp.srmr.ratio import Ratio

KEPT_S = 3600
CAPACITY = hops(KEPT_S)
REASONS = (None, *Reason)
"""By their codes."""

_CODES = {reason: code for code, reason in enumerate(REASONS)}
_STEP_DB = 0.25  # of a stored spectrum, which is one byte a cell


@dataclass(frozen=True, slots=True)
class Point:
    """One score at one moment."""

    value: float | None
    reason: Reason | None
    fill: float


class History:
    """Reading number n ends at (n + 1) hops, and is kept at n % CAPACITY."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.rows = {key: row for row, key in enumerate(keys)}
        self.values = np.zeros((len(keys), CAPACITY), np.float32)
        self.reasons = np.zeros((len(keys), CAPACITY), np.uint8)
        self.interval = np.zeros((2, CAPACITY), np.float32)
        """Of the intelligibility."""
        self.events: deque[tuple[float, Event]] = deque(maxlen=10_000)
        """Markers and snapshots, with their times."""
        self.count, self.added_at = 0, 0.0
        self.latest: Reading | None = None
        self.clipped_s: dict[str, float] = {}
        """When each role last clipped."""
        self._fills = np.zeros((len(keys), CAPACITY), np.uint8)
        self._spectra: dict[str, NDArray[np.uint8]] = {}
        self._seals: dict[str, Floats] = {}
        self._bands = np.zeros((CAPACITY, 2, MEL16.count), np.float16)
        self._notes: list[str | None] = [None] * CAPACITY

    @property
    def first(self) -> int:
        # The oldest few may be overwritten as they are read.
        return max(0, self.count - CAPACITY + 8)

    @property
    def end_s(self) -> float:
        return self.count * HOP_S

    def add(self, reading: Reading, known: Sequence[float | None] = ()) -> None:
        """`known` are the values of the keys that follow the reading's own."""
        at, results = self.count % CAPACITY, reading.results
        self.values[:, at] = [
            nan if v is None else v for v in (*(s.value for s in results), *known)
        ]
        absent = [_CODES[Reason.WARMING_UP if value is None else None] for value in known]
        self.reasons[:, at] = [_CODES[score.reason] for score in results] + absent
        self._fills[:, at] = [round(255 * score.fill) for score in results] + [255] * len(known)
        self.interval[:, at] = nan
        for score in results:
            if score.detail is not None:
                self._keep(score.key, score.detail, at)
        self.events += ((reading.time_s, e) for e in reading.events if e.kind != "set")
        self.clipped_s.update(
            (level.role, reading.time_s) for level in reading.levels if level.clipped
        )
        self.latest, self.added_at = reading, time.monotonic()
        self.count += 1

    def _keep(self, key: str, detail: object, at: int) -> None:
        if isinstance(detail, Ratio):
            if key not in self._spectra:
                self._spectra[key] = np.zeros((CAPACITY, BANDS * MODULATION_BANDS + 1), np.uint8)
            cells, kept = detail.spectrum.ravel(), self._spectra[key][at]
            share = np.maximum(cells / cells.max(), 10 ** (-25.5 * _STEP_DB))
            kept[:-1], kept[-1] = 0.5 - np.log10(share) * (10 / _STEP_DB), detail.last_band
        elif isinstance(detail, Seal):
            if key not in self._seals:
                self._seals[key] = np.zeros((CAPACITY, 2 * len(OCTAVES_HZ) + 1), np.float32)
            self._seals[key][at] = (*detail.attenuation_db, *detail.best_db, detail.alarm)
        elif isinstance(detail, Intelligibility) and key == "intelligibility":
            self.interval[:, at], self._bands[at] = detail.interval, detail.band_snr_db
            self._notes[at] = detail.note

    def number_at(self, time_s: float) -> int:
        """Of the nearest reading that is kept."""
        return min(max(round(time_s / HOP_S) - 1, self.first), self.count - 1)

    def point(self, key: str, number: int) -> Point:
        place = self.rows[key], number % CAPACITY
        value = self.values.item(place)
        reason, fill = REASONS[self.reasons.item(place)], self._fills.item(place) / 255
        return Point(None if isnan(value) else value, reason, fill)

    def spectrum_db(self, key: str, number: int) -> tuple[Floats, int] | None:
        """Re its largest cell, to a quarter of a dB; and the last band of its ratio."""
        if self.point(key, number).value is None:
            return None
        kept = self._spectra[key][number % CAPACITY]
        return kept[:-1].reshape(BANDS, -1) * np.float32(-_STEP_DB), int(kept[-1])

    def seal(self, key: str, number: int) -> tuple[Floats, Floats, bool] | None:
        """Each octave's attenuation and its best so far, and whether the alarm was on."""
        if self.point(key, number).value is None:
            return None
        kept = self._seals[key][number % CAPACITY]
        return kept[: len(OCTAVES_HZ)], kept[len(OCTAVES_HZ) : -1], bool(kept[-1])

    def estimate(self, number: int) -> tuple[tuple[float, float], Floats, str | None] | None:
        """The intelligibility's interval, its band SNRs and its note."""
        at = number % CAPACITY
        low, high = self.interval[:, at].tolist()
        return (
            None
            if isnan(low)
            else ((low, high), self._bands[at].astype(np.float32), self._notes[at])
        )
