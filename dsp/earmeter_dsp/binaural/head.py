"""A head, as its impulse responses around the horizontal plane."""

from dataclasses import dataclass

import numpy as np

from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import FRAME, Spectra


@dataclass(frozen=True, eq=False)
class Head:
    azimuths_deg: Doubles
    """Positive to the right."""
    responses: Floats
    """Shape (azimuths, 2, taps) at 16 kHz, left ear first."""

    def response(self, azimuth_deg: float) -> Floats:
        """The pair of responses measured nearest to a direction, shape (2, taps)."""
        distance = np.abs((self.azimuths_deg - azimuth_deg + 180) % 360 - 180)
        return np.asarray(self.responses[distance.argmin()])

    def steering(self, azimuth_deg: float) -> Spectra:
        """What multiplies the right ear's spectrum to make a source here look straight ahead."""
        left, right = np.fft.rfft(self.response(azimuth_deg), FRAME)
        smooth = [np.convolve(np.abs(ear) ** 2, np.hanning(11), "same") for ear in (left, right)]
        turn = np.exp(1j * np.angle(left * right.conj()))
        return np.asarray(turn * np.sqrt(smooth[0] / smooth[1]).clip(0.1, 10), np.complex64)
