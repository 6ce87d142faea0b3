"""From frames of modulation energy to the score: weighting, range limit and ratio."""

from collections.abc import Callable, Iterable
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
def _add_clipped(frames: Floats, gains: Doubles, floor: float, peak: float, total: Doubles) -> None:
    for frame in range(len(frames)):
        for cell in range(_CELLS):
            energy = frames[frame, cell] * gains[cell]
            energy = energy if energy > floor else floor
            total[cell] += energy if energy < peak else peak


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
    total: Doubles, count: int, after: Doubles, last_bands: NDArray[np.intp], spectrum: Doubles
) -> tuple[float, int]:
    energy = 0.0
    for cell in range(_CELLS):
        spectrum[cell] = total[cell] * after[cell] / count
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
        self._before, self._after = before, after
        self._last_bands = np.maximum(carried, SPEECH_BANDS + 1)

    def __call__(self, frames: Floats) -> Ratio:
        """Score frames of shape (n, 23, 8), in any order."""
        rows = (frames.reshape(-1, _CELLS),)
        return self.over(lambda: rows)

    def over(self, chunks: Callable[[], Iterable[Floats]]) -> Ratio:
        """Score frames that come in chunks (n, 184). A limit takes two passes."""
        floor, peak = 0.0, np.inf
        if limit := self._metric.limit:
            if limit.peak == "band-average":
                peak = max(_band_average_peak(chunk, self._before) for chunk in chunks())
            else:
                total, count = self._sum(chunks(), floor, peak)
                peak = max(total.tolist()) / count
            floor = peak * 10 ** (-limit.range_db / 10)
        spectrum = np.empty(_CELLS)
        score, last = _ratio(
            *self._sum(chunks(), floor, peak), self._after, self._last_bands, spectrum
        )
        spectrum.flags.writeable = False
        return Ratio(score, spectrum.reshape(BANDS, -1), last, self._rate_hz, self._metric)

    def _sum(self, chunks: Iterable[Floats], floor: float, peak: float) -> tuple[Doubles, int]:
        total, count = np.zeros(_CELLS), 0
        for chunk in chunks:
            _add_clipped(chunk, self._before, floor, peak, total)
            count += len(chunk)
        return total, count


scorer = lru_cache(maxsize=64)(Scorer)
"""A shared `Scorer`; they hold no state."""
