"""A noise tracker by minimum statistics."""

import numpy as np

from earmeter_dsp.core import Floats, kernel

_SMOOTHING = 0.3  # the share of each new frame: about 45 ms
_STRETCH, _STRETCHES = 12, 8  # 1.5 s in all, which nearly always holds a gap between words


@kernel
def _track(power: Floats, seen: int, smooth: Floats, minima: Floats, out: Floats) -> None:
    for frame in range(len(power)):
        count = seen + frame
        row = count // _STRETCH % _STRETCHES
        # The first frame is half empty, so the average starts from the second.
        share = max(_SMOOTHING, 1 / max(count, 1))
        for band in range(smooth.size):
            smooth[band] += share * (power[frame, band] - smooth[band])
            if count < 3 or count % _STRETCH == 0 or smooth[band] < minima[row, band]:
                minima[row, band] = smooth[band]
            least = minima[0, band]
            for other in range(1, min(_STRETCHES, count // _STRETCH + 1)):
                least = min(least, minima[other, band])
            out[frame, band] = least


class NoiseFloor:
    """The least smoothed power of each band over the last 1.5 s."""

    def __init__(self, bands: int) -> None:
        self._seen = 0
        self._smooth = np.zeros(bands, np.float32)
        self._minima = np.zeros((_STRETCHES, bands), np.float32)

    def push(self, power: Floats) -> Floats:
        """Take band power (frames, bands) and return the floor under each frame."""
        out = np.empty_like(power)
        _track(power, self._seen, self._smooth, self._minima, out)
        self._seen += len(power)
        return out
