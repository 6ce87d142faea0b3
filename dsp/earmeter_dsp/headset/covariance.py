"""The powers and the cross-spectrum of an earpiece's microphones, hop by hop."""

import numpy as np

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, MEL16, Spectra, cross_products

BINS = BIN_HZ.size - 1
INNER, OUTER, REAL, IMAGINARY = range(4)
"""The rows of a covariance: two powers, and the parts of inner times conjugate outer."""

BAND_EDGES = np.searchsorted(BIN_HZ, [80, *MEL16.upper_hz]).clip(0, BINS)
"""The bins of the 16 Mel bands. Under 80 Hz lie DC offsets, heartbeat and footsteps."""
BAND_OF_BIN = np.searchsorted(BAND_EDGES[1:], np.arange(BINS), "right")


def covariances(inner: Spectra, outer: Spectra) -> Floats:
    """Summed over the frames of each hop, shape (hops, 4, BINS)."""
    return cross_products(inner, outer, FRAMES_PER_HOP, BINS)
