"""Tells a burst of garbage from loud audio, whose scale may be anything."""

from earmeter_dsp.core import MOST_SIZE, hops

_SURELY_AUDIO = 16.0  # 24 dB over full scale
_MOST_RISE = 100.0


class BurstWatch:
    """A huge value would ring in the filters and sit in the noise trackers for many windows."""

    def __init__(self) -> None:
        self._highest, self._heard_hops, self._refused_hops = 0.0, 0, 0

    def accepts(self, peaks: list[float]) -> bool:
        """Take a hop's peak on each channel. A jump in level that lasts for 2 s is accepted."""
        if not all(peak <= MOST_SIZE for peak in peaks):
            return False
        peak = max(peaks)
        sudden = peak > max(_SURELY_AUDIO, _MOST_RISE * self._highest)
        if sudden and self._heard_hops >= hops(0.5) and self._refused_hops < hops(2):
            self._refused_hops += 1
            return False
        self._highest, self._refused_hops = max(self._highest, peak), 0
        self._heard_hops += peak > 0
        return True
