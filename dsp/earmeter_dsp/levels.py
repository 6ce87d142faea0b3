"""The levels of a block of samples, and any DC offset."""

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.fir import deal


@kernel
def peak_of(samples: Floats) -> float:
    """The greatest size, or NaN if there is one."""
    # The sizes of floats order as their bits do, and integer maxima vectorise.
    bits, most = samples.view(np.uint32), np.uint32(0)
    for n in range(samples.size):
        most = max(most, np.uint32(bits[n] & 0x7FFFFFFF))
    return float(np.uint32(most).view(np.float32))


@kernel
def split_and_measure(block: Floats, count: int) -> tuple[Floats, Doubles]:
    """The first samples of a block (n, channels) as rows, and each one's mean square and peak.

    The mean square is not finite if any sample is not.
    """
    channels, levels = np.empty((block.shape[1], count), np.float32), np.empty((block.shape[1], 2))
    deal(block.ravel()[: channels.size], channels)
    for channel in range(len(channels)):
        row, energy = channels[channel], 0.0
        for n in range(row.size):
            energy += np.float64(row[n]) ** 2
        levels[channel, 0], levels[channel, 1] = energy / row.size, peak_of(row)
    return channels, levels


@kernel
def plain_offset(samples: Floats) -> float:
    """The mean, if it stands so far clear of the sound that it must be DC; and otherwise 0."""
    total = squares = 0.0
    for value in samples:
        total, squares = total + value, squares + np.float64(value) ** 2
    return total / samples.size if total**2 > 0.5 * squares * samples.size else 0.0
