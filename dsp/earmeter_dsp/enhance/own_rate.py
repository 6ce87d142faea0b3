"""Runs a processor at the rate and in the frames that it declares, inside a chain at 16 kHz."""

from collections.abc import Callable
from math import ceil, gcd

import numpy as np

from earmeter_dsp.core import Floats
from earmeter_dsp.resample import Resampler
from earmeter_dsp.spectra import RATE_HZ

_RESAMPLER_WAIT = 66  # periods of the lower rate: its filters' reach, and a little more


class _Pair:
    """Resamples both microphones, shape (2, samples)."""

    def __init__(self, rate_in: int, rate_out: int) -> None:
        self._resamplers = Resampler(rate_in, rate_out), Resampler(rate_in, rate_out)

    def push(self, pair: Floats) -> Floats:
        rows = zip(self._resamplers, np.ascontiguousarray(pair), strict=True)
        return np.array([resampler.push(row) for resampler, row in rows])


def _nothing(size: int = 0) -> Floats:
    return np.zeros((2, size), np.float32)


class Treble:
    """What the chain's 16 kHz leave out of both microphones, at a processor's higher rate.

    `lag` is the delay of the chain before that processor, at 16 kHz.
    """

    def __init__(self, source_rate: int, rate_hz: int, lag: int) -> None:
        self._source_rate, self._rate = source_rate, rate_hz
        self._ready, self._made = _nothing(round(lag * rate_hz / RATE_HZ)), 0
        self.restart(0)

    def restart(self, position: int) -> None:
        """After a gap: what is pushed next starts at this sample of the chain's input."""
        missing = max(round(position * self._rate / RATE_HZ) - self._made, 0)
        self._ready, self._made = np.hstack((self._ready, _nothing(missing))), self._made + missing
        self._whole, self._ahead = _Pair(self._source_rate, self._rate), _nothing()
        self._down, self._up = _Pair(self._source_rate, RATE_HZ), _Pair(RATE_HZ, self._rate)

    def push(self, pair: Floats) -> None:
        """Take the microphones at the source's rate."""
        whole = np.hstack((self._ahead, self._whole.push(pair)))
        kept = self._up.push(self._down.push(pair))
        size = kept.shape[1]
        self._ready = np.hstack((self._ready, whole[:, :size] - kept))
        self._ahead, self._made = whole[:, size:], self._made + size

    def take(self, size: int) -> Floats:
        """Silence stands in for any that has not come."""
        taken, self._ready = self._ready[:, :size], self._ready[:, size:]
        return np.hstack((_nothing(size - taken.shape[1]), taken))


class OwnRate:
    """`own_delay` is in the processor's samples, and `delay` is all of the lag at 16 kHz."""

    def __init__(self, rate_hz: int, frame: int, own_delay: int) -> None:
        self._up, self._down = _Pair(RATE_HZ, rate_hz), Resampler(rate_hz, RATE_HZ)
        self._frame, self._waiting = frame, _nothing()
        self.treble: Treble | None = None
        # Silence rounds the processor's own delay up to whole samples of the chain.
        rounding = -own_delay % (rate_hz // gcd(rate_hz, RATE_HZ))
        wait = ceil((frame - 1) * RATE_HZ / rate_hz)
        if rate_hz != RATE_HZ:
            wait += 2 * ceil(_RESAMPLER_WAIT * RATE_HZ / min(rate_hz, RATE_HZ))
        silence = self._down.push(np.zeros(rounding, np.float32))
        self._done = np.concatenate((np.zeros(wait, np.float32), silence))
        self.delay = wait + (own_delay + rounding) * RATE_HZ // rate_hz

    def through(
        self, process: Callable[[Floats, Floats], Floats], inner: Floats, outer: Floats
    ) -> Floats:
        """As many samples as it is given. `process` gets any whole number of frames."""
        pair = self._up.push(np.array((inner, outer)))
        if self.treble:
            pair += self.treble.take(pair.shape[1])
        pair = np.hstack((self._waiting, pair))
        whole = pair.shape[1] // self._frame * self._frame
        self._waiting, done = pair[:, whole:], self._done
        if whole:
            made = process(pair[0, :whole], pair[1, :whole])
            done = np.concatenate((done, self._down.push(made)))
        self._done = done[inner.size :]
        return done[: inner.size]
