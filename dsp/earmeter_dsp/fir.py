"""A vectorised FIR filter, for the Hilbert transform and for decimation."""

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.lanes import WIDTH, fma, load, splat, store

BATCH = 8 * WIDTH
"""Outputs are computed in whole batches of this many."""


@kernel
def correlate(x: Floats, start: int, taps: Floats, offsets: NDArray[np.intp], out: Floats) -> None:
    """``out[n] = sum(taps[c, j] * x[start + n + offsets[c] + WIDTH * j])``.

    Each row of `taps` is a polyphase component, whose taps lie one vector apart, so that each load
    serves eight sums.
    """
    for n in range(0, out.size, BATCH):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0)
        for phase in range(offsets.size):
            at = start + n + offsets[phase]
            v0, v1, v2 = load(x, at), load(x, at + WIDTH), load(x, at + 2 * WIDTH)
            v3, v4 = load(x, at + 3 * WIDTH), load(x, at + 4 * WIDTH)
            v5, v6 = load(x, at + 5 * WIDTH), load(x, at + 6 * WIDTH)
            for j in range(taps.shape[1]):
                tap, v7 = splat(taps[phase, j]), load(x, at + (7 + j) * WIDTH)
                s0, s1, s2, s3 = (
                    fma(tap, v0, s0),
                    fma(tap, v1, s1),
                    fma(tap, v2, s2),
                    fma(tap, v3, s3),
                )
                s4, s5, s6, s7 = (
                    fma(tap, v4, s4),
                    fma(tap, v5, s5),
                    fma(tap, v6, s6),
                    fma(tap, v7, s7),
                )
                v0, v1, v2, v3, v4, v5, v6 = v1, v2, v3, v4, v5, v6, v7
        sums = (s0, s1, s2, s3, s4, s5, s6, s7)
        for row in range(len(sums)):
            store(out, n + row * WIDTH, sums[row])
