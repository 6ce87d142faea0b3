"""From frames of modulation energy to the score: weighting, range limit and ratio."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from math import inf

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.lanes import filled, fma, load, store
from earmeter_dsp.srmr.gammatone import BANDS, centres_hz, erb_hz
from earmeter_dsp.srmr.metric import Metric, Weighting
from earmeter_dsp.srmr.modulation import MODULATION_BANDS, Q, modulation_centres_hz

SPEECH_BANDS = 4
"""The modulation bands in the numerator, which speech dominates (Falk and others, 2010)."""
ENERGY_SHARE = 0.9
"""The 90% rule: the speech's bandwidth is that of the gammatone band at which its energy, summed
from the lowest band up, passes this share. That sets K (Falk, Zheng and Chan, 2010)."""

_BINS = BANDS * MODULATION_BANDS  # of a modulation spectrum, flattened band by band
_EXACT_RUN = 64  # frames, which float32 sums to a millionth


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
def _add_clipped(frames: Floats, gains: Floats, floor: float, peak: float, out: Doubles) -> float:
    """Steps 2 and 3 of the range limit (SRMR-IEM paper, section 2.3): clip each frame, and sum.

    Returns the greatest sum so far.
    """
    least, most, sums = np.float32(floor), np.float32(peak), np.empty(_BINS, np.float32)
    total = out.ravel()
    for first in range(0, len(frames), _EXACT_RUN):
        sums[:] = 0
        for frame in range(first, min(first + _EXACT_RUN, len(frames))):
            row = frames[frame].ravel()
            for at in range(_BINS):
                energy = row[at] * gains[at]
                energy = energy if energy > least else least
                sums[at] += energy if energy < most else most
        for at in range(_BINS):
            total[at] += sums[at]
    greatest = 0.0
    for at in range(_BINS):
        greatest = max(greatest, total[at])
    return greatest


@kernel
def _band_average_peak(frames: Floats, gains: Floats) -> float:
    """The peak as SRMRnorm's toolbox takes it: the largest mean over the bands in any frame."""
    peak, sums = 0.0, np.empty(MODULATION_BANDS, np.float32)
    for frame in range(len(frames)):
        summed = filled(0, MODULATION_BANDS)
        for at in range(0, _BINS, MODULATION_BANDS):
            energies = load(frames, frame * _BINS + at, MODULATION_BANDS)
            summed = fma(energies, load(gains, at, MODULATION_BANDS), summed)
        store(sums, 0, summed)
        for column in range(MODULATION_BANDS):
            peak = max(peak, sums[column])
    return peak / BANDS


@kernel
def _bandwidth_band(spectrum: Doubles) -> int:
    """The gammatone band at which the energy passes `ENERGY_SHARE`."""
    energy = 0.0
    for at in range(_BINS):
        energy += spectrum[at]
    at, running = 0, spectrum[0]
    while running <= ENERGY_SHARE * energy and at < _BINS - 1:
        at += 1
        running += spectrum[at]
    return at // MODULATION_BANDS


@kernel
def _ratio(
    total: Doubles, count: int, after: Floats, last_bands: NDArray[np.intp]
) -> tuple[float, int]:
    """SRMR and K: modulation bands 1 to 4 over bands 5 to K. It turns a sum into the mean spectrum.

    The SRMR-IEM paper (section 2.2) takes this ratio from Falk, Zheng and Chan (2010).
    """
    spectrum = total.ravel()
    for at in range(_BINS):
        spectrum[at] *= after[at] / count
    last, slow, fast = last_bands[_bandwidth_band(spectrum)], 0.0, 0.0
    for at in range(_BINS):
        if at % MODULATION_BANDS < SPEECH_BANDS:
            slow += spectrum[at]
        elif at % MODULATION_BANDS < last:
            fast += spectrum[at]
    return slow / fast, last


def band_weights(weighting: Weighting, rate_hz: int) -> Doubles:
    """The step function that undoes the occluded ear's colouring (SRMR-IEM paper, section 2.3).

    Returns a gain in power for each gammatone band.
    """
    step = np.searchsorted(weighting.edges_hz, centres_hz(rate_hz))
    return np.asarray(10 ** (np.array(weighting.gains_db)[step] / 10))


def last_modulation_bands(top_hz: float, rate_hz: int) -> NDArray[np.intp]:
    """K for each gammatone band: how many modulation bands begin within its bandwidth."""
    centres = modulation_centres_hz(top_hz)
    lower_edges = centres - np.tan(np.pi * centres / rate_hz) * rate_hz / (2 * np.pi * Q)
    carried = (lower_edges <= erb_hz(centres_hz(rate_hz))[:, None]).sum(axis=1)
    return np.asarray(np.maximum(carried, SPEECH_BANDS + 1))


class Scorer:
    """Scores any set of frames by one metric."""

    def __init__(self, metric: Metric, rate_hz: int) -> None:
        self._metric, self._rate_hz = metric, rate_hz
        self._before = self._after = np.ones(_BINS, np.float32)
        if weighting := metric.weighting:
            gains = band_weights(weighting, rate_hz).repeat(MODULATION_BANDS).astype(np.float32)
            if weighting.order == "before-limit":
                self._before = gains
            else:
                self._after = gains
        self._last_bands = last_modulation_bands(metric.top_modulation_hz, rate_hz)

    def __call__(self, frames: Floats) -> Ratio:
        """Score frames of shape (n, 23, 8), in any order."""
        return self.over([frames].__iter__)

    def over(self, chunks: Callable[[], Iterable[Floats]]) -> Ratio:
        """Score frames that come in chunks (n, 23, 8). A limit takes two passes."""
        floor, peak, limit = 0.0, inf, self._metric.limit
        if limit:
            peak = self._peak(chunks(), limit.peak == "band-average")
            floor = peak * 10 ** (-limit.range_db / 10)
        spectrum, count = np.zeros((BANDS, MODULATION_BANDS)), 0
        for chunk in chunks():
            _add_clipped(chunk, self._before, floor, peak, spectrum)
            count += len(chunk)
        score, last = _ratio(spectrum, count, self._after, self._last_bands)
        spectrum.setflags(write=False)
        return Ratio(score, spectrum, last, self._rate_hz, self._metric)

    def _peak(self, chunks: Iterable[Floats], in_any_frame: bool) -> float:
        """Step 1 (SRMR-IEM paper, section 2.3): the peak of the spectrum's mean over time."""
        peak, count, total = 0.0, 0, np.zeros((BANDS, MODULATION_BANDS))
        for chunk in chunks:
            if in_any_frame:
                peak = max(peak, _band_average_peak(chunk, self._before))
            else:
                count += len(chunk)
                peak = _add_clipped(chunk, self._before, 0.0, inf, total) / max(count, 1)
        return peak


scorer = lru_cache(maxsize=64)(Scorer)
"""A shared `Scorer`; they hold no state."""
