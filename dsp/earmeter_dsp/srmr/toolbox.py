"""What the authors' MATLAB toolbox does differently: it trims silence and pads its frames."""

from collections.abc import Iterable, Iterator

import numpy as np

from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.srmr.modulation import ModulationEnergy


def without_silence(pieces: Iterable[Floats], peak: float, rate_hz: int) -> Iterator[Floats]:
    """Remove both ends, and every stretch over 50 ms, that stay 50 dB under the peak."""
    most, since_loud = 0.05 * rate_hz, np.zeros(0, np.float32)
    for piece in pieces:
        # This starts with the last loud sample, which has been given already.
        x = np.concatenate((since_loud, piece))
        loud = np.flatnonzero(np.abs(x) > peak * 10 ** (-50 / 20))
        if loud.size:
            breaks = np.flatnonzero(np.diff(loud) > most)
            firsts, lasts = loud[np.append(0, breaks + 1)], loud[np.append(breaks, -1)]
            kept = np.concatenate([x[a : b + 1] for a, b in zip(firsts, lasts, strict=True)])
            yield kept[1:] if since_loud.size else kept
            since_loud = x[loud[-1] :][: round(most) + 1]


class PaddedFrames:
    """One frame for each hop that the samples touch, in chunks of shape (hops, 23, 8)."""

    def __init__(self, rate_hz: int, top_hz: float) -> None:
        self._rate_hz = rate_hz
        self._energy = ModulationEnergy(rate_hz, top_hz, symmetric_window=True)
        self.samples = self._hops = 0

    def push(self, samples: Floats) -> Floats:
        frames: Floats = self._energy.push(samples)[0]
        self.samples, self._hops = self.samples + samples.size, self._hops + len(frames)
        return frames

    def finish(self) -> Floats:
        hop = self._rate_hz * HOP_MS // 1000
        silence = np.zeros(-self.samples % hop + hop // 2, np.float32)
        end_s = (self.samples - self._hops * hop) / self._rate_hz
        return np.asarray(self._energy.push(silence, end_s)[0])
