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
    """A ring buffer of the newest `capacity` rows that are at most `max_age` hops old."""

    def __init__(self, capacity: int, max_age: int) -> None:
        self._rows = np.zeros(0, np.float32)
        self._born = [0] * capacity
        self._capacity, self._max_age = capacity, max_age
        self._now = self._added = 0
        self.count = 0
        """Of the rows that it holds."""

    @property
    def rows(self) -> Floats:
        """Oldest first; a view that the next step changes."""
        first = (self._added - self.count) % self._capacity
        return self._rows[first : first + self.count]

    def step(self, row: Floats | None) -> None:
        """Let one hop pass, and keep its row if it has one."""
        self._now += 1
        if row is not None:
            if not self._added:
                # Each row is written twice, so that the newest are always one contiguous slice.
                self._rows = np.zeros((2 * self._capacity, *row.shape), np.float32)
            slot = self._added % self._capacity
            self._rows[slot] = self._rows[slot + self._capacity] = row
            self._born[slot] = self._now
            self._added += 1
            self.count += self.count < self._capacity
        oldest = self._born[(self._added - self.count) % self._capacity]
        if self.count and self._now - oldest >= self._max_age:
            self.count -= 1

    def reset(self) -> None:
        self.count = 0
