"""Finds lost audio by the clock, as overflow flags miss some and many drivers never set them."""

from math import inf

_STRETCH_S = 0.5
_LEAST_LOSS_S = 0.03  # far above the drift of any crystal over a stretch


class ClockCheck:
    """Compares the samples that have come with the time that has passed.

    Blocks come late at random but never early, so the least lag in each half second is steady.
    When it steps up and stays up, that much audio is missing.
    """

    def __init__(self, sample_rate: int) -> None:
        self._rate = sample_rate
        self._samples = 0
        self._stretch_end_s = inf
        self._lags_s = [inf]  # the least of each recent stretch

    @property
    def captured_s(self) -> float:
        """When the last sample so far was taken, free of the jitter with which blocks arrive.

        Several hosts give a converter's own times wrongly, so this counts samples.
        """
        return self._samples / self._rate + min(self._lags_s[-2:])

    def lost(self, samples: int, arrival_s: float, flagged: bool) -> int | None:
        """Take a block. Return the samples now known to be lost: 0 for some, None for none."""
        self._samples += samples
        lost = 0 if flagged else None
        if arrival_s >= self._stretch_end_s:
            if len(self._lags_s) == 3:
                step_s = min(self._lags_s[1:]) - self._lags_s[0]
                if step_s > _LEAST_LOSS_S:
                    lost = round(step_s * self._rate)
                    self._lags_s[1] = self._lags_s[0] + step_s
                    self._lags_s[2] = self._lags_s[1]
                del self._lags_s[0]
            self._lags_s.append(inf)
        if self._lags_s[-1] == inf:
            self._stretch_end_s = arrival_s + _STRETCH_S
        self._lags_s[-1] = min(self._lags_s[-1], arrival_s - self._samples / self._rate)
        return lost
