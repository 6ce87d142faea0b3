"""Windows of a few seconds, over the rows that a measure makes of each hop."""

import numpy as np

from earmeter_dsp.core import Floats, hops

FULL_WINDOW = hops(4)
"""The window that the models were trained for."""


def window_sizes(count: int) -> list[int]:
    """Split so many rows into equal parts, each about `FULL_WINDOW` long."""
    parts = max(1, round(count / FULL_WINDOW)) if count else 0
    return [count // parts + (part < count % parts) for part in range(parts)]


def split_windows(rows: Floats) -> list[Floats]:
    if 0 < len(rows) <= FULL_WINDOW:
        return [rows]
    return np.split(rows, np.cumsum(window_sizes(len(rows))))[:-1] if len(rows) else []


class RollingWindow:
    """The newest `capacity` rows that are at most `max_age` hops old."""

    def __init__(self, capacity: int, max_age: int) -> None:
        self._rows = np.zeros(0, np.float32)
        self._born = [0] * capacity
        self._capacity, self._max_age = capacity, max_age
        self._now = self._end = 0
        self.count = 0
        """Of the rows that it holds."""

    @property
    def rows(self) -> Floats:
        """Oldest first; a view that the next step changes."""
        return self._rows[self._end - self.count : self._end]

    def step(self, row: Floats | None) -> None:
        """Let one hop pass, and keep its row if it has one."""
        self._now += 1
        capacity, end = self._capacity, self._end
        if row is not None:
            if not end:
                self._rows = np.zeros((2 * capacity, *row.shape), np.float32)
            elif end == 2 * capacity:  # so that the newest rows are always one contiguous slice
                self._rows[:capacity], end = self._rows[capacity:], capacity
            self._rows[end], self._born[end % capacity] = row, self._now
            self._end = end = end + 1
            self.count += self.count < capacity
        if self.count and self._now - self._born[(end - self.count) % capacity] >= self._max_age:
            self.count -= 1

    def reset(self) -> None:
        self.count = 0
