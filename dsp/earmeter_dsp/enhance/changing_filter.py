"""An FIR filter whose response changes with every hop."""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.fir import BATCH, arranged, correlate
from earmeter_dsp.headset.delay import Integers
from earmeter_dsp.spectra import FRAME, HOP

_TAPS = 256
_OFFSETS, _IN_RUNS = arranged(np.arange(_TAPS))
_SPARE = np.zeros(BATCH, np.float32)  # which the last batch may read


@kernel
def _filter(
    x: Floats, responses: Floats, places: Integers, taper: Floats, starts: Integers, since: int,
    taps: Floats, out: Floats,
) -> None:  # fmt: skip
    """From each start it fades over a hop to the new `taps`. The last start was `since` ago."""
    sums, done = np.zeros((2, HOP), np.float32), 0
    for change in range(starts.size + 1):
        end = starts[change] if change < starts.size else out.size
        while done < end:
            count = min(HOP, end - done)
            for age in range(2):
                correlate(
                    x, done, taps[age], _OFFSETS, _IN_RUNS, sums[age, : -(-count // BATCH) * BATCH]
                )
            old, new, target = sums[0], sums[1], out[done:]
            for n in range(count):
                target[n] = old[n] + np.float32(min(since + n, HOP) / HOP) * (new[n] - old[n])
            done, since = done + count, since + count
        if change < starts.size:
            since = 0
            for k in range(_TAPS):
                taps[0, k], taps[1, k] = taps[1, k], responses[change, places[k]] * taper[k]


class ChangingFilter:
    """Its output lags by `lead` samples, so a response may start that long before zero."""

    def __init__(self, lead: int) -> None:
        lags = _TAPS - 1 - lead - _OFFSETS
        edges = np.minimum((lags + lead + 1) / 16, (_TAPS - lead - lags) / 128).clip(0, 1)
        self._taper = np.sin(np.pi / 2 * edges, dtype=np.float32) ** 2
        self._places, self._lead = lags % FRAME, lead
        self._past = np.zeros(_TAPS - 1, np.float32)
        self._taps, self._since = np.zeros((2, _TAPS), np.float32), 0

    def push(self, samples: Floats, responses: Floats, starts: Integers) -> tuple[Floats, Floats]:
        """The samples filtered, and merely delayed.

        Each impulse response is circular, of `FRAME` samples, and comes in from its start on.
        """
        size, first = samples.size, _TAPS - 1 - self._lead
        x, out = np.concatenate((self._past, samples, _SPARE)), np.empty(size, np.float32)
        _filter(x, responses, self._places, self._taper, starts, self._since, self._taps, out)
        self._past = x[size:-BATCH]
        self._since = size - starts.item(-1) if starts.size else min(self._since + size, HOP)
        return out, x[first : first + size]
