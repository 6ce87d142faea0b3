"""What the authors' MATLAB toolbox does differently: it trims silence and pads its frames."""

import numpy as np

from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.srmr.envelopes import Envelopes
from earmeter_dsp.srmr.modulation import ModulationEnergy


def drop_silence(samples: Floats, rate_hz: int) -> Floats:
    """Remove both ends, and every stretch over 50 ms, that stay 50 dB under the peak."""
    size = np.abs(samples)
    loud = np.flatnonzero(size > size.max() * 10 ** (-50 / 20))
    breaks = np.flatnonzero(np.diff(loud) > 0.05 * rate_hz)
    firsts, lasts = loud[np.append(0, breaks + 1)], loud[np.append(breaks, -1)]
    return np.concatenate([samples[a : b + 1] for a, b in zip(firsts, lasts, strict=True)])


def padded_frames(samples: Floats, rate_hz: int, top_hz: float) -> Floats:
    """One frame for each hop that the samples touch, shape (hops, 23, 8)."""
    hop = rate_hz * HOP_MS // 1000
    padded = np.pad(samples, (0, -samples.size % hop + hop // 2))
    energy = ModulationEnergy(rate_hz, top_hz, symmetric_window=True)
    return energy.push(Envelopes(rate_hz).push(padded), end_s=samples.size / rate_hz)
