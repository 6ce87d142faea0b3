"""A noise tracker by minimum statistics, which follows each band's maximum too."""

import numpy as np

from earmeter_dsp.core import Floats, kernel

_SMOOTHING = 0.3  # the share of each new frame: about 45 ms
_STRETCH, _STRETCHES = 12, 8  # 1.5 s in all, which nearly always holds a gap between words


@kernel
def track(power: Floats, seen: int, smooth: Floats, extremes: Floats, out: Floats) -> None:
    """From band power (frames, bands), its least and greatest over 1.5 s: (2, frames, bands)."""
    for frame in range(len(power)):
        count = seen + frame
        row = count // _STRETCH % _STRETCHES
        # The first frame is half empty, so the average starts from the second.
        share = np.float32(max(_SMOOTHING, 1 / max(count, 1)))
        goes_on, least, most = count >= 3 and count % _STRETCH > 0, out[0, frame], out[1, frame]
        for band in range(smooth.size):
            now = smooth[band] + share * (power[frame, band] + np.float32(1e-30) - smooth[band])
            smooth[band] = least[band] = most[band] = now
            extremes[row, 0, band] = min(now, extremes[row, 0, band]) if goes_on else now
            extremes[row, 1, band] = max(now, extremes[row, 1, band]) if goes_on else now
        for other in range(min(_STRETCHES, count // _STRETCH + 1)):
            for band in range(smooth.size):
                least[band] = min(least[band], extremes[other, 0, band])
                most[band] = max(most[band], extremes[other, 1, band])


def fresh_state(bands: int) -> tuple[Floats, Floats]:
    """The `smooth` and `extremes` that `track` keeps between calls."""
    return np.zeros(bands, np.float32), np.zeros((_STRETCHES, 2, bands), np.float32)
