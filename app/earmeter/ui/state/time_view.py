"""The stretch of time that every timeline shows, and the cursor that every panel follows."""

import time

from earmeter.ui.state.history import KEPT_S, History
from earmeter_dsp.core import HOP_S

_LEAST_SPAN_S, USUAL_SPAN_S = 5, 30


class TimeView:
    def __init__(self, history: History) -> None:
        self._history = history
        self.span_s: float = USUAL_SPAN_S
        self.end_s: float = self.span_s
        self.paused = False
        self.cursor_s: float | None = None
        self._paused_at = 0

    @property
    def start_s(self) -> float:
        return self.end_s - self.span_s

    @property
    def number(self) -> int:
        """Of the reading that the panels show."""
        if self.cursor_s is not None:
            return self._history.number_at(self.cursor_s)
        if self.paused:
            return min(
                self._history.number_at(self.end_s), max(self._paused_at, self._history.first)
            )
        return self._history.count - 1

    @property
    def limits_s(self) -> tuple[float, float]:
        """Of `end_s`."""
        least = self._history.first * HOP_S + self.span_s
        return least, max(least, self._history.end_s)

    def advance(self) -> None:
        """Between readings it moves on by the clock, so that the scrolling is even."""
        if not self.paused:
            ahead_s = min(time.monotonic() - self._history.added_at, HOP_S)
            self.end_s = max(self.span_s, self._history.end_s + ahead_s)

    def pause(self, paused: bool) -> None:
        self.paused, self._paused_at = paused, self._history.count - 1
        if not paused:
            self.cursor_s = None

    def scroll_to(self, end_s: float) -> None:
        self.pause(True)
        least, most = self.limits_s
        self.end_s = min(max(end_s, least), most)

    def point_at(self, time_s: float) -> None:
        self.pause(True)
        self.cursor_s = (self._history.number_at(time_s) + 1) * HOP_S

    def zoom(self, factor: float, about: float = 1.0) -> None:
        """`about` is the share of the way across that stays in place while paused."""
        old_s, self.span_s = self.span_s, min(max(self.span_s * factor, _LEAST_SPAN_S), KEPT_S)
        if self.paused:
            self.scroll_to(self.end_s + (1 - about) * (self.span_s - old_s))
