"""A head, as its impulse responses around the horizontal plane."""

from dataclasses import dataclass

import numpy as np

from earmeter_dsp.core import Doubles, Floats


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
