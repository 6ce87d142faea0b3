"""From frames of modulation energy to the score: weighting, range limit and ratio."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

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
    sums = np.empty(MODULATION_BANDS)
    for frame in range(len(frames)):
        sums[:] = 0
        for first in range(0, _CELLS, MODULATION_BANDS):
            for column in range(MODULATION_BANDS):
                sums[column] += frames[frame, first + column] * gains[first + column]
        for column in range(MODULATION_BANDS):
            peak = max(peak, sums[column] / BANDS)
    return peak


@kernel
def _ratio(
    frames: Floats, before: Doubles, after: Doubles, depth: float, by_band: bool,
    last_bands: NDArray[np.intp], spectrum: Doubles,
) -> tuple[float, int]:  # fmt: skip
    """`depth` is the limit's floor over its peak, or 0 for no limit."""
    peak = np.inf
    if depth:
        peak = (
            _band_average_peak(frames, before)
            if by_band
            else _clipped_mean(frames, before, 0.0, peak).max()
        )
    mean = _clipped_mean(frames, before, depth * peak if depth else 0.0, peak)
    energy = 0.0
    for cell in range(_CELLS):
        spectrum[cell] = mean[cell] * after[cell]
        energy += spectrum[cell]
    cell, running = 0, spectrum[0]
    while running <= 0.9 * energy and cell < _CELLS - 1:
        cell += 1
        running += spectrum[cell]
    last, slow, fast = last_bands[cell // MODULATION_BANDS], 0.0, 0.0
    for cell in range(_CELLS):
        if cell % MODULATION_BANDS < SPEECH_BANDS:
            slow += spectrum[cell]
        elif cell % MODULATION_BANDS < last:
            fast += spectrum[cell]
    return slow / fast, last


class Scorer:
    """Scores any set of frames by one metric."""

    def __init__(self, metric: Metric, rate_hz: int) -> None:
        self._metric, self._rate_hz = metric, rate_hz
        before = after = np.ones(_CELLS)
        if weighting := metric.weighting:
            step = np.searchsorted(weighting.edges_hz, centres_hz(rate_hz))
            gains = (10 ** (np.array(weighting.gains_db)[step] / 10)).repeat(MODULATION_BANDS)
            if weighting.order == "before-limit":
                before = gains
            else:
                after = gains
        centres = modulation_centres_hz(metric.top_modulation_hz)
        lower_edges = centres - np.tan(np.pi * centres / rate_hz) * rate_hz / (2 * np.pi * Q)
        carried = (lower_edges <= erb_hz(centres_hz(rate_hz))[:, None]).sum(axis=1)
        last_bands, limit = np.maximum(carried, SPEECH_BANDS + 1), metric.limit
        depth = 10 ** (-limit.range_db / 10) if limit else 0.0
        by_band = limit is not None and limit.peak == "band-average"
        self._settings = before, after, depth, by_band, last_bands

    def __call__(self, frames: Floats) -> Ratio:
        """Score frames of shape (n, 23, 8), in any order."""
        spectrum = np.empty(_CELLS)
        score, last = _ratio(frames.reshape(-1, _CELLS), *self._settings, spectrum)
        spectrum.flags.writeable = False
        return Ratio(score, spectrum.reshape(BANDS, -1), last, self._rate_hz, self._metric)


scorer = lru_cache(maxsize=64)(Scorer)
"""A shared `Scorer`; they hold no state."""
