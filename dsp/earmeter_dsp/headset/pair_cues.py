"""What the talker detector sees of the two microphones together, in each of 16 bands.

Sound from outside reaches the inner microphone through one fixed path. The wearer's voice does not:
its path changes with every sound spoken. Only the first cue depends on the microphones' gains.
"""

from typing import Any

import numpy as np

from earmeter_dsp.backlog import copy
from earmeter_dsp.core import Doubles, Floats, kernel, summed
from earmeter_dsp.headset.covariance import BAND_EDGES, BINS, IMAGINARY, INNER, OUTER, REAL
from earmeter_dsp.spectra import MEL16

_BANDS = MEL16.count
CUES = 10 * _BANDS

_TINY = 1e-24
_LEAST_RATIO = 1e-7  # of inner to outer power: a dead inner channel must not fill the memory
_MOST_RISE = 100.0  # a hop this far over the recent mean already outweighs it 25 times
_RECENT, _SLOW = 0.2, 0.03  # the share of each new hop in means over 0.3 and 2 s
_LEVELS = 0.12  # likewise, over 0.5 s


@kernel
def _explained(row: Floats, mean: Doubles, first: int, last: int) -> tuple[float, float, float]:
    """In one band: a mean's coherence, its ratio of powers, and what its path leaves of a hop."""
    follows = inner = outer = left = _TINY
    for k in range(first, last):
        scale = 1 / (mean[OUTER, k] + _TINY)
        real, imaginary = mean[REAL, k] * scale, mean[IMAGINARY, k] * scale
        size = real * real + imaginary * imaginary
        follows += size * mean[OUTER, k]
        inner, outer = inner + mean[INNER, k], outer + mean[OUTER, k]
        matched = real * row[REAL, k] + imaginary * row[IMAGINARY, k]
        left += row[INNER, k] + size * row[OUTER, k] - 2 * matched
    return follows / inner, inner / outer, left


@kernel
def _within_hop(row: Floats, first: int, last: int) -> tuple[float, float, float]:
    """In one band: both powers, and the coherence of pairs of neighbouring bins."""
    inner = outer = follows = _TINY
    for k in range(first, last):
        inner, outer = inner + row[INNER, k], outer + row[OUTER, k]
        real = np.float64(row[REAL, k] + row[REAL, k - 1])
        imaginary = np.float64(row[IMAGINARY, k] + row[IMAGINARY, k - 1])
        both = np.float64(row[INNER, k] + row[INNER, k - 1]) * (row[OUTER, k] + row[OUTER, k - 1])
        follows += row[INNER, k] * (real * real + imaginary * imaginary) / (both + _TINY**2)
    return inner, outer, follows / inner


@kernel
def _log_share(share: float) -> float:
    """From -25 to +10 dB, scaled for the network."""
    return float(0.6 * np.log(min(max(share, 0.0), 10.0) + 0.003) + 1)


@kernel
def pair_cues(rows: Floats, state: Any) -> Floats:
    """`PairCues.push` for other kernels."""
    means, levels, counter = state
    out, seen = np.empty((len(rows), CUES), np.float32), counter[0]
    counter[0] += len(rows)
    cues = np.empty((CUES // _BANDS, _BANDS), np.float32)
    for hop in range(len(rows)):
        row, share = rows[hop], max(_LEVELS, 1 / (seen + hop + 1))
        for band in range(_BANDS):
            first, last = BAND_EDGES[band], BAND_EDGES[band + 1]
            inner, outer, coherence = _within_hop(row, first, last)
            cues[0, band] = min(max(0.2 * np.log(inner / outer), -3.5), 3.5)
            cues[1, band] = _log_share(1 - coherence)
            # In the slow mean every hop counts alike. So it shows the leak, which is faint inside,
            # where the recent mean shows whatever is loud.
            even = 1 / (inner + _LEAST_RATIO * outer)
            # A knock on the earpiece must not fill the recent mean for seconds.
            so_far = summed(means[0, INNER, first:last])
            capped = min(_MOST_RISE * so_far / inner, 1.0) if so_far > 1e6 * _TINY else 1.0
            for which, (step, scale) in enumerate(((_RECENT, capped), (_SLOW, even))):
                mean = means[which]
                coherence, ratio, left = _explained(row, mean, first, last)
                cues[2 + 3 * which, band] = _log_share(1 - coherence) if seen + hop else 1
                cues[3 + 3 * which, band] = min(max(0.5 * np.log(inner / outer / ratio), -3), 3)
                cues[4 + 3 * which, band] = _log_share(left / inner)
                for part in range(4):
                    for k in range(first, last):
                        mean[part, k] += step * (scale * (row[part, k] + 1e-36) - mean[part, k])

            # The two levels correlate even where the waveforms are not coherent.
            level, rise = levels[band], np.log(inner) - levels[band, 0]
            other = np.log(outer) - level[1]
            level[0], level[1] = level[0] + share * rise, level[1] + share * other
            rise, other = min(max(rise, -5), 5), min(max(other, -5), 5)
            level[2] = (1 - share) * (level[2] + share * rise * rise) + _TINY
            level[3] = (1 - share) * (level[3] + share * other * other) + _TINY
            level[4] = (1 - share) * (level[4] + share * rise * other) + _TINY
            cues[8, band] = 2 * level[4] / np.sqrt((level[2] + 0.01) * (level[3] + 0.01)) - 1
            cues[9, band] = 0.6 * np.log(max(level[2] + level[3] - 2 * level[4], 0) + 0.01) + 0.5
        copy(cues.ravel(), out[hop])
    return out


class PairCues:
    def __init__(self) -> None:
        self.state = np.zeros((2, 4, BINS)), np.zeros((_BANDS, 5)), np.zeros(1, np.intp)

    def push(self, covariances: Floats) -> Floats:
        """From lined-up hops, shape (hops, CUES)."""
        return pair_cues(covariances, self.state)
