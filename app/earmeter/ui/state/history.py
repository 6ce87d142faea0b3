"""The last hour of readings, packed. One thread adds to it while the window reads it."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmeter.engine.reading import Event, Reading
from earmeter.measures.measure import Measure
from earmeter.measures.score import Reason, Score
from earmeter_dsp.core import HOP_S, Floats, hops

KEPT_S = 3600
CAPACITY = hops(KEPT_S)
REASONS = (None, *Reason)
"""Each reason, at the index that is stored for it."""

_CODES = {reason: code for code, reason in enumerate(REASONS)}


@dataclass(frozen=True, slots=True)
class Point:
    """One score at one moment."""

    value: float | None
    reason: Reason | None
    fill: float


class History:
    """Reading number n ends at (n + 1) hops, and is kept at n % CAPACITY."""

    def __init__(self, keys: Sequence[str], measures: Mapping[str, Measure]) -> None:
        self.rows = {key: row for row, key in enumerate(keys)}
        self.values = np.zeros((len(keys), CAPACITY), np.float32)
        self.reasons = np.zeros((len(keys), CAPACITY), np.uint8)
        self.intervals: dict[str, Floats] = {}
        """Of each score that has had one, shape (2, CAPACITY). NaN stands for none."""
        self.events: deque[tuple[float, Event]] = deque(maxlen=10_000)
        """Markers and snapshots, with their times."""
        self.count, self.added_at = 0, 0.0
        self.latest: Reading | None = None
        self.clipped_s: dict[str, float] = {}
        """When each role last clipped."""
        self._fills = np.zeros((len(keys), CAPACITY), np.uint8)
        self._measures = measures
        self._details: dict[str, NDArray[Any]] = {}
        self._doubts: dict[str, list[str | None]] = {}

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
        for interval in self.intervals.values():
            interval[:, at] = nan
        for score in results:
            if score.value is not None and score.key in self._measures:
                self._keep(score, at)
        self.events += ((reading.time_s, e) for e in reading.events if e.kind != "set")
        self.clipped_s.update(
            (level.role, reading.time_s) for level in reading.levels if level.clipped
        )
        self.latest, self.added_at = reading, time.monotonic()
        self.count += 1

    def _keep(self, score: Score, at: int) -> None:
        key = score.key
        if (packed := self._measures[key].packed(score.detail)) is not None:
            if key not in self._details:
                self._details[key] = np.zeros((CAPACITY, *packed.shape), packed.dtype)
            self._details[key][at] = packed
        if score.interval:
            if key not in self.intervals:
                self._doubts[key] = [None] * CAPACITY
                self.intervals[key] = np.full((2, CAPACITY), nan, np.float32)
            self.intervals[key][:, at], self._doubts[key][at] = score.interval, score.doubt

    def number_at(self, time_s: float) -> int:
        """The number of the nearest reading that is kept."""
        return min(max(round(time_s / HOP_S) - 1, self.first), self.count - 1)

    def point(self, key: str, number: int) -> Point:
        place = self.rows[key], number % CAPACITY
        value = self.values.item(place)
        reason, fill = REASONS[self.reasons.item(place)], self._fills.item(place) / 255
        return Point(None if isnan(value) else value, reason, fill)

    def detail(self, key: str, number: int) -> NDArray[Any] | None:
        """What the score's measure `packed`, if the score had a value."""
        if self.point(key, number).value is None or key not in self._details:
            return None
        return np.array(self._details[key][number % CAPACITY])

    def interval(self, key: str, number: int) -> tuple[float, float, str | None] | None:
        """The ends of a score's interval and any doubt about it, if it had one."""
        if self.point(key, number).value is None or key not in self.intervals:
            return None
        low, high = self.intervals[key][:, number % CAPACITY].tolist()
        return low, high, self._doubts[key][number % CAPACITY]
