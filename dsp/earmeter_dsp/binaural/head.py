"""A head, as its impulse responses around the horizontal plane."""

from dataclasses import dataclass

import numpy as np

from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import FRAME, Spectra

MOST_OFF_DEG = 10
"""From a measured direction. CIPIC's heads have none between 80° and 100°."""


@dataclass(frozen=True, eq=False)
class Head:
    azimuths_deg: Doubles
    """Positive to the right."""
    responses: Floats
    """Shape (azimuths, 2, taps) at 16 kHz, left ear first."""

    def response(self, azimuth_deg: float) -> Floats:
        """The pair of responses measured nearest to a direction, shape (2, taps)."""
        return np.asarray(self.responses[np.abs(self._turns_deg(azimuth_deg)).argmin()])

    def measured_deg(self, azimuth_deg: float) -> float:
        """The direction that `response` gives for this one. Raises ValueError if far off."""
        turn_deg = float(min(self._turns_deg(azimuth_deg), key=abs))
        nearest_deg = round(azimuth_deg + turn_deg, 2) + 0.0
        if abs(turn_deg) > MOST_OFF_DEG + 0.01:
            raise ValueError(
                f"the head was not measured within {MOST_OFF_DEG}° of {azimuth_deg:g}°; "
                f"the nearest direction is {nearest_deg:g}°"
            )
        return nearest_deg

    def _turns_deg(self, azimuth_deg: float) -> Doubles:
        return np.asarray((self.azimuths_deg - azimuth_deg + 180) % 360 - 180)

    def steering(self, azimuth_deg: float) -> Spectra:
        """What multiplies the right ear's spectrum to make a source here look straight ahead."""
        left, right = np.fft.rfft(self.response(azimuth_deg), FRAME)
        smooth = [np.convolve(np.abs(ear) ** 2, np.hanning(11), "same") for ear in (left, right)]
        turn = np.exp(1j * np.angle(left * right.conj()))
        return np.asarray(turn * np.sqrt(smooth[0] / smooth[1]).clip(0.1, 10), np.complex64)
