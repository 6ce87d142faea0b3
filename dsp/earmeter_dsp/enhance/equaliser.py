"""A high-pass filter and a three-band equaliser.

Both are trapezoidal state-variable filters, which stay quiet while their settings move.
"""

from math import pi, sqrt, tan

import numpy as np

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.enhance.processor import Parameter, Processor
from earmeter_dsp.spectra import RATE_HZ

_FLAT = sqrt(2)  # Butterworth damping
_BASS_HZ, _TREBLE_HZ = 300, 3000


def _section(
    hz: float, damping: float, mix: tuple[float, float, float], shift: float = 1
) -> tuple[float, ...]:
    """`mix` weights the input, the band-pass and the low-pass."""
    g = tan(pi * hz / RATE_HZ) * shift
    scale = 1 / (1 + g * (g + damping))
    return scale, g * scale, g * g * scale, *mix


@kernel
def _filter(x: Floats, sections: Doubles, state: Doubles) -> Floats:
    out = np.empty_like(x)
    for n in range(x.size):
        value = np.float64(x[n]) + 1e-30  # keeps silence out of the slow denormal range
        for s in range(len(sections)):
            drive = value - state[s, 1]
            band = sections[s, 0] * state[s, 0] + sections[s, 1] * drive
            low = state[s, 1] + sections[s, 1] * state[s, 0] + sections[s, 2] * drive
            state[s, 0], state[s, 1] = 2 * band - state[s, 0] + 1e-40, 2 * low - state[s, 1]
            value = sections[s, 3] * value + sections[s, 4] * band + sections[s, 5] * low
        out[n] = value if abs(value) > 1e-20 else 0
    return out


class HighPass(Processor):
    """Takes off heartbeat, footsteps and the boom of a sealed ear, at 12 dB an octave."""

    corner_hz = Parameter(150, 20, 1000, "Hz", "log", "Where it is 3 dB down")

    def __init__(self) -> None:
        self._state = np.zeros((1, 2))

    def process(self, inner: Floats, outer: Floats) -> Floats:
        section = _section(self.corner_hz, _FLAT, (1, -_FLAT, -1))
        return _filter(inner, np.array([section]), self._state)


class Equaliser(Processor):
    """Two shelves, and a bell between them."""

    bass_db = Parameter(0, -15, 15, "dB", about=f"A shelf below {_BASS_HZ} Hz")
    middle_db = Parameter(0, -15, 15, "dB", about="A bell about 1.4 octaves wide")
    centre_hz = Parameter(1000, 300, 4000, "Hz", "log", "The centre of the bell")
    treble_db = Parameter(0, -15, 15, "dB", about=f"A shelf above {_TREBLE_HZ} Hz")

    def __init__(self) -> None:
        self._state = np.zeros((3, 2))

    def process(self, inner: Floats, outer: Floats) -> Floats:
        b, m, t = (10 ** (db / 40) for db in (self.bass_db, self.middle_db, self.treble_db))
        sections = (
            _section(_BASS_HZ, _FLAT, (1, _FLAT * (b - 1), b * b - 1), 1 / sqrt(b)),
            _section(self.centre_hz, 1 / m, (1, m - 1 / m, 0)),
            _section(_TREBLE_HZ, _FLAT, (t * t, _FLAT * (1 - t) * t, 1 - t * t), sqrt(t)),
        )
        return _filter(inner, np.array(sections), self._state)
