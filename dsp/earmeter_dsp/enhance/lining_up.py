"""Brings an earpiece's two channels into step, by the lags that its model finds."""

import numpy as np

from earmeter_dsp.backlog import pair_after
from earmeter_dsp.core import Floats, Integers
from earmeter_dsp.headset.delay import MOST_LAG

_KEPT = 2 * MOST_LAG
_FADE = 128  # samples, over which one lag gives way to the next


class LiningUp:
    """If it `always_waits`, the inner channel's delay is `delay`; otherwise that is its least."""

    def __init__(self, always_waits: bool) -> None:
        self.delay = MOST_LAG * always_waits
        self._past = np.zeros((2, _KEPT), np.float32)
        self._lag = self._old_lag = 0
        self._since = _FADE

    def push(
        self, inner: Floats, outer: Floats, lags: Integers, starts: Integers
    ) -> tuple[Floats, Floats]:
        """Each of `lags` holds from its start on."""
        self._past, parts, done = pair_after(self._past, _KEPT, inner, outer), [], 0
        for hop, lag in enumerate(lags.tolist()):
            if lag != self._lag:
                parts.append(self._between(done, done := starts.item(hop)))
                self._old_lag, self._lag, self._since = self._lag, lag, 0
        last = self._between(done, inner.size)
        return tuple(np.concatenate((*parts, last), axis=1)) if parts else last

    def _between(self, start: int, end: int) -> tuple[Floats, Floats]:
        new = self._delayed(self._lag, start, end)
        if self._since >= _FADE:
            return new
        old = self._delayed(self._old_lag, start, end)
        fading = np.maximum(1 - (np.arange(end - start, dtype=np.float32) + self._since) / _FADE, 0)
        self._since += end - start
        return new[0] + fading * (old[0] - new[0]), new[1] + fading * (old[1] - new[1])

    def _delayed(self, lag: int, start: int, end: int) -> tuple[Floats, Floats]:
        inner = _KEPT - max(self.delay, -lag)
        outer, x = inner - lag, self._past
        return x[0, inner + start : inner + end], x[1, outer + start : outer + end]
