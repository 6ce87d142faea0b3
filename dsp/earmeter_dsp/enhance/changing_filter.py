"""An FIR filter whose response changes with every hop."""

from typing import Any

import numpy as np

from earmeter_dsp.backlog import hold, joined, new_backlog
from earmeter_dsp.core import Floats, Integers, kernel
from earmeter_dsp.fir import BATCH, arranged, correlate
from earmeter_dsp.spectra import FRAME, HOP

_TAPS = 256
_OFFSETS, _IN_RUNS = arranged(np.arange(_TAPS))


def new_filter(lead: int) -> Any:
    """Its output lags by `lead` samples, so a response may start that long before zero."""
    lags = _TAPS - 1 - lead - _OFFSETS
    edges = np.minimum((lags + lead + 1) / 16, (_TAPS - lead - lags) / 128).clip(0, 1)
    taper = np.sin(np.pi / 2 * edges, dtype=np.float32) ** 2
    taps, since = np.zeros((2, _TAPS), np.float32), np.zeros(1, np.intp)
    return lead, lags % FRAME, taper, new_backlog(_TAPS - 1), taps, since


@kernel
def filtered(
    samples: Floats, responses: Floats, starts: Integers, state: Any
) -> tuple[Floats, Floats]:
    """The samples through a `new_filter`, and merely delayed.

    Each impulse response is circular, of `FRAME` samples, and fades in over a hop from its start.
    """
    lead, places, taper, backlog, taps, since_last_start = state
    x, out = joined(backlog, samples), np.empty(samples.size, np.float32)
    sums, done, since = np.empty((2, HOP), np.float32), 0, since_last_start[0]
    for change in range(starts.size + 1):
        end = starts[change] if change < starts.size else out.size
        while done < end:
            count = min(HOP, end - done)
            for age in range(2):
                correlate(
                    x, done, taps[age], _OFFSETS, _IN_RUNS, sums[age, : -(-count // BATCH) * BATCH]
                )
            old, new, target, risen = sums[0], sums[1], out[done:], np.float32(since / HOP)
            for n in range(count):
                share = risen + np.float32(np.int32(n)) / np.float32(HOP)
                target[n] = old[n] + (share if share < 1 else np.float32(1)) * (new[n] - old[n])
            done, since = done + count, since + count
        if change < starts.size:
            since = 0
            for k in range(_TAPS):
                taps[0, k], taps[1, k] = taps[1, k], responses[change, places[k]] * taper[k]
    since_last_start[0] = since
    hold(backlog, x[out.size :])
    return out, x[_TAPS - 1 - lead :][: out.size]
