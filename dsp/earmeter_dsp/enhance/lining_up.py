"""Brings an earpiece's two channels into step, by the lags that its model finds."""

import numpy as np

from earmeter_dsp.core import Floats
from earmeter_dsp.headset.delay import MOST_LAG, Integers

_KEPT = 2 * MOST_LAG
_FADE = 128  # samples, over which one lag gives way to the next


class LiningUp:
    """If it `always_waits`, the inner channel's delay is `delay`; otherwise that is its least."""

    def __init__(self, always_waits: bool) -> None:
        self.delay = MOST_LAG * always_waits
        self._past = np.zeros((2, _KEPT), np.float32)
        self._lag = self._old_lag = 0
        self._since = _FADE

    def push(self, inner: Floats, outer: Floats, lags: Integers, starts: Integers) -> Floats:
        """Both channels, shape (2, samples). Each of `lags` holds from its start on."""
        x = np.concatenate((self._past, (inner, outer)), axis=1)
        self._past, out, done = x[:, inner.size :], np.empty((2, inner.size), np.float32), 0
        for lag, start in zip(lags.tolist(), starts.tolist(), strict=True):
            if lag != self._lag:
                self._fill(x[:, done:], out[:, done:start])
                done, self._old_lag, self._lag, self._since = start, self._lag, lag, 0
        self._fill(x[:, done:], out[:, done:])
        return out

    def _fill(self, x: Floats, out: Floats) -> None:
        def delayed(lag: int, size: int) -> tuple[Floats, Floats]:
            start = _KEPT - max(self.delay, -lag)
            return x[0, start : start + size], x[1, start - lag : start - lag + size]

        out[:] = delayed(self._lag, out.shape[1])
        if size := min(out.shape[1], _FADE - self._since):
            fading = 1 - np.arange(self._since, self._since + size, dtype=np.float32) / _FADE
            out[:, :size] += fading * (np.array(delayed(self._old_lag, size)) - out[:, :size])
            self._since += size
