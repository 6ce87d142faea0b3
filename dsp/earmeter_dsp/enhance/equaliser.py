"""A high-pass filter and a three-band equaliser.

Both are trapezoidal state-variable filters, which stay quiet while their settings move.
"""

from functools import lru_cache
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
    return scale, g * scale, g * g * scale, *map(float, mix)


@kernel
def _filter(x: Floats, section: tuple[float, ...], state: Doubles) -> Floats:
    """The states step by a matrix, so that each sample waits for two products and not for five."""
    a, b, c, of_input, of_band, of_low = section
    out, first, second = np.empty_like(x), state[0], state[1]
    for n in range(x.size):
        value = np.float64(x[n]) + 1e-30  # keeps silence out of the slow denormal range
        band = a * first + b * (value - second)
        low = second + b * first + c * (value - second)
        first, second = (
            (2 * a - 1) * first + (2 * b * value + 1e-40 - 2 * b * second),
            (1 - 2 * c) * second + (2 * c * value + 2 * b * first),
        )
        value = of_input * value + of_band * band + of_low * low
        out[n] = value if abs(value) > 1e-20 else 0
    state[0], state[1] = first, second
    return out


class HighPass(Processor):
    """Takes off heartbeat, footsteps and the boom of a sealed ear, at 12 dB an octave."""

    corner_hz = Parameter(150, 20, 1000, "Hz", "log", "Where it is 3 dB down")

    def __init__(self) -> None:
        self._state = np.zeros(2)

    def process(self, inner: Floats, outer: Floats) -> Floats:
        return _filter(inner, _section(self.corner_hz, _FLAT, (1, -_FLAT, -1)), self._state)


class Equaliser(Processor):
    """Two shelves, and a bell between them."""

    bass_db = Parameter(0, -15, 15, "dB", about=f"A shelf below {_BASS_HZ} Hz")
    middle_db = Parameter(0, -15, 15, "dB", about="A bell about 1.4 octaves wide")
    centre_hz = Parameter(1000, 300, 4000, "Hz", "log", "The centre of the bell")
    treble_db = Parameter(0, -15, 15, "dB", about=f"A shelf above {_TREBLE_HZ} Hz")

    def __init__(self) -> None:
        self._states = list(np.zeros((3, 2)))

    def process(self, inner: Floats, outer: Floats) -> Floats:
        sections = _sections(self.bass_db, self.middle_db, self.centre_hz, self.treble_db)
        for section, state in zip(sections, self._states, strict=True):
            if section:
                inner = _filter(inner, section, state)
            else:
                state.fill(0)
        return inner


@lru_cache(maxsize=8)
def _sections(
    bass_db: float, middle_db: float, centre_hz: float, treble_db: float
) -> list[tuple[float, ...]]:
    """One that would change nothing is empty."""
    b, m, t = gains = [10 ** (db / 40) for db in (bass_db, middle_db, treble_db)]
    sections = (
        _section(_BASS_HZ, _FLAT, (1, _FLAT * (b - 1), b * b - 1), 1 / sqrt(b)),
        _section(centre_hz, 1 / m, (1, m - 1 / m, 0)),
        _section(_TREBLE_HZ, _FLAT, (t * t, _FLAT * (1 - t) * t, 1 - t * t), sqrt(t)),
    )
    return [() if gain == 1 else section for section, gain in zip(sections, gains, strict=True)]
