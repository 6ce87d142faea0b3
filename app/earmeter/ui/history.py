"""The recent readings, as arrays to plot."""

from collections.abc import Iterable

import numpy as np

from earmeter.engine.reading import Reading, Reason
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.core import HOP_S, Doubles, hops
from earmeter_dsp.window import RollingWindow

SPAN_S = 30.0

FRESH, HELD, MASKED, GAP, ABSENT = range(5)
_STATES = {
    None: FRESH,
    Reason.HELD: HELD,
    Reason.MASKED: MASKED,
    Reason.GAP: GAP,
    Reason.BAD_SAMPLES: GAP,
}


class History:
    def __init__(self, keys: Iterable[str]) -> None:
        self._columns = {key: column for column, key in enumerate(keys)}
        self._window = RollingWindow((len(self._columns), 4), hops(SPAN_S), hops(SPAN_S) + 1)
        self.latest: Reading | None = None

    def add(self, reading: Reading) -> None:
        row = np.full((len(self._columns), 4), np.nan, np.float32)
        for cells, score in zip(row, reading.results, strict=True):
            cells[:2] = (
                np.nan if score.value is None else score.value,
                _STATES.get(score.reason, ABSENT),
            )
            if isinstance(score.detail, Intelligibility):
                cells[2:] = score.detail.interval
        self._window.step(row)
        self.latest = reading

    @property
    def times_s(self) -> Doubles:
        return (self.latest.time_s if self.latest else 0) + HOP_S * np.arange(
            1.0 - len(self._window), 1
        )

    def series(self, key: str) -> Doubles:
        """Value, state and the two ends of the interval, (4, readings), with NaN where absent."""
        return self._window.rows[:, self._columns[key]].T.astype(np.float64)
