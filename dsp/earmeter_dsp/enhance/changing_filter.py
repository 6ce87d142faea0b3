"""An FIR filter whose response changes with every hop."""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.fir import BATCH, arranged, correlate
from earmeter_dsp.headset.delay import Integers
from earmeter_dsp.spectra import FRAME, HOP, Spectra

_TAPS = 256
_OFFSETS, _IN_RUNS = arranged(np.arange(_TAPS))


@kernel
def _filter(x: Floats, taps: Floats, starts: Integers, since: int, out: Floats) -> None:
    """From each start it fades over a hop to the next taps. The last start was `since` ago."""
    old, new = np.empty(HOP, np.float32), np.empty(HOP, np.float32)
    done = change = 0
    while done < out.size:
        end = starts[change] if change < starts.size else out.size
        count = min(HOP, end - done)
        size = -(-count // BATCH) * BATCH
        correlate(x, done, taps[change], _OFFSETS, _IN_RUNS, old[:size])
        correlate(x, done, taps[change + 1], _OFFSETS, _IN_RUNS, new[:size])
        target = out[done:]
        for n in range(count):
            target[n] = old[n] + np.float32(min(since + n, HOP) / HOP) * (new[n] - old[n])
        done, since = done + count, since + count
        if done == end:
            change, since = change + 1, 0


class ChangingFilter:
    """Its output lags by `lead` samples, so a response may start that long before zero."""

    def __init__(self, lead: int) -> None:
        lags = _TAPS - 1 - lead - _OFFSETS
        edges = np.minimum((lags + lead + 1) / 16, (_TAPS - lead - lags) / 128).clip(0, 1)
        self._taper = np.sin(np.pi / 2 * edges, dtype=np.float32) ** 2
        self._places, self._lead = lags % FRAME, lead
        self._past = np.zeros(_TAPS - 1, np.float32)
        self._taps, self._since = np.zeros((2, *lags.shape), np.float32), 0

    def push(self, samples: Floats, responses: Spectra, starts: Integers) -> tuple[Floats, Floats]:
        """The samples filtered, and merely delayed. Each response comes in from its start on."""
        size, kept = samples.size, _TAPS - 1
        x = np.zeros(kept + size + BATCH, np.float32)
        x[:kept], x[kept : kept + size] = self._past, samples
        new = np.fft.irfft(responses, FRAME).take(self._places, 1) * self._taper
        taps, out = np.concatenate((self._taps, new)), np.zeros(size, np.float32)
        if taps.any():
            _filter(x, taps, starts, self._since, out)
        self._past, self._taps = x[size : size + kept], taps[-2:]
        self._since = size - int(starts[-1]) if starts.size else min(self._since + size, HOP)
        return out, x[kept - self._lead :][:size]
