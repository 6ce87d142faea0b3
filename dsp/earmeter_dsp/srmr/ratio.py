"""From frames of modulation energy to the score: weighting, range limit and ratio."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.srmr.envelopes import BANDS, centres_hz, erb_hz
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import MODULATION_BANDS, Q, modulation_centres_hz

SPEECH_BANDS = 4
"""The modulation bands above the ratio's line."""

_CELLS = BANDS * MODULATION_BANDS


@dataclass(frozen=True, eq=False, slots=True)
class Ratio:
    """A score and the modulation spectrum that it is the ratio of."""

    score: float
    spectrum: Doubles
    """Mean energy after weighting and limit, shape (23, 8), low to high on both axes."""
    last_band: int
    """K: the score is modulation bands 1-4 over bands 5-K."""
    rate_hz: int
    metric: Metric

    @property
    def acoustic_hz(self) -> Doubles:
        """The centre of each row of the spectrum."""
        return centres_hz(self.rate_hz)

    @property
    def modulation_hz(self) -> Doubles:
        """The centre of each column of the spectrum."""
        return modulation_centres_hz(self.metric.top_modulation_hz)


@kernel
def _clipped_mean(frames: Floats, gains: Doubles, floor: float, peak: float) -> Doubles:
    mean = np.zeros(_CELLS)
    for frame in range(len(frames)):
        for cell in range(_CELLS):
            energy = frames[frame, cell] * gains[cell]
            energy = energy if energy > floor else floor
            mean[cell] += energy if energy < peak else peak
    for cell in range(_CELLS):
        mean[cell] /= len(frames)
    return mean


@kernel
def _band_average_peak(frames: Floats, gains: Doubles) -> float:
    peak = 0.0
    for frame in range(len(frames)):
        for column in range(MODULATION_BANDS):
            energy = 0.0
            for cell in range(column, _CELLS, MODULATION_BANDS):
                energy += frames[frame, cell] * gains[cell]
            peak = max(peak, energy / BANDS)
    return peak


class Scorer:
    """Scores any set of frames by one metric."""

    def __init__(self, metric: Metric, rate_hz: int) -> None:
        self._metric, self._rate_hz = metric, rate_hz
        self._before = self._after = np.ones(_CELLS)
        if weighting := metric.weighting:
            step = np.searchsorted(weighting.edges_hz, centres_hz(rate_hz))
            gains = (10 ** (np.array(weighting.gains_db)[step] / 10)).repeat(MODULATION_BANDS)
            if weighting.order == "before-limit":
                self._before = gains
            else:
                self._after = gains
        centres = modulation_centres_hz(metric.top_modulation_hz)
        lower_edges = centres - np.tan(np.pi * centres / rate_hz) * rate_hz / (2 * np.pi * Q)
        carried = (lower_edges <= erb_hz(centres_hz(rate_hz))[:, None]).sum(axis=1)
        self._last_band: list[int] = np.maximum(carried, SPEECH_BANDS + 1).tolist()

    def __call__(self, frames: Floats) -> Ratio:
        """Score frames of shape (n, 23, 8), in any order."""
        cells = frames.reshape(-1, _CELLS)
        floor, peak = 0.0, np.inf
        if limit := self._metric.limit:
            if limit.peak == "band-average":
                peak = _band_average_peak(cells, self._before)
            else:
                peak = float(_clipped_mean(cells, self._before, floor, peak).max())
            floor = peak * 10 ** (-limit.range_db / 10)
        mean = _clipped_mean(cells, self._before, floor, peak) * self._after
        spectrum = mean.reshape(BANDS, MODULATION_BANDS)
        spectrum.flags.writeable = False
        running = mean.cumsum()
        band = int(running.searchsorted(0.9 * running[-1], "right")) // MODULATION_BANDS
        last = self._last_band[band]
        columns: list[float] = spectrum.sum(axis=0).tolist()
        score = sum(columns[:SPEECH_BANDS]) / sum(columns[SPEECH_BANDS:last])
        return Ratio(score, spectrum, last, self._rate_hz, self._metric)


scorer = lru_cache(maxsize=64)(Scorer)
"""A shared `Scorer`; they hold no state."""
