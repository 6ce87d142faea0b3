"""A plug-in: ``earmeter monitor --device NAME --preset tuning --plugin soft_gate.py``."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from earmeter import Parameter, Processor

Sound = NDArray[np.float32]


class SoftGate(Processor):
    threshold_db = Parameter(-60, -90, -20, "dB", about="Quieter sound is turned down")
    time_ms = Parameter(20, 2, 200, "ms", "log", "How fast it follows the level")

    def __init__(self) -> None:
        self.state = np.zeros(1)

    def process(self, inner: Sound, outer: Sound) -> Sound:
        share = 1000 / (self.time_ms * self.rate_hz)
        power, self.state = lfilter([share], [1, share - 1], inner**2, zi=self.state)
        return np.asarray(inner * power / (power + 10 ** (self.threshold_db / 10)), np.float32)
