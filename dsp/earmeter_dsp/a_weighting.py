"""A-weighting, as IEC 61672-1 defines it in its annex E."""

import numpy as np
from numpy.typing import ArrayLike

from earmeter_dsp.core import Doubles, Floats, kernel

_BASS_POLES_HZ, _TREBLE_POLE_HZ = (20.6, 20.6, 107.7, 737.9), 12194.0


def a_weighting_db(hz: ArrayLike) -> Doubles:
    """It is 0 dB at 1 kHz."""

    def gain(f: Doubles) -> Doubles:
        rises = np.prod([f / np.hypot(f, pole) for pole in _BASS_POLES_HZ], axis=0)
        return np.asarray(rises / (1 + (f / _TREBLE_POLE_HZ) ** 2))

    return np.asarray(20 * np.log10(gain(np.asarray(hz, float)) / gain(np.array(1000.0))))


def _sections(rate: int) -> Doubles:
    """Six first-order filters, each as b0, b1 and its pole.

    The bilinear transform would be 6 dB low at 16 kHz on a 48 kHz device. So each treble pole is
    mapped exactly, and gets the zero that makes its gain right at a third of the sample rate.
    """
    turns = np.tan(np.pi * np.array(_BASS_POLES_HZ) / rate)
    bass = np.column_stack((1 / (1 + turns), -1 / (1 + turns), (1 - turns) / (1 + turns)))
    pole = np.exp(-2 * np.pi * _TREBLE_POLE_HZ / rate)
    wanted = (1 + pole + pole**2) / (1 + (rate / 3 / _TREBLE_POLE_HZ) ** 2)
    difference = np.sqrt((4 * wanted - (1 - pole) ** 2) / 3)
    treble = (1 - pole + difference) / 2, (1 - pole - difference) / 2, pole
    sections = np.vstack((bass, treble, treble))
    delay = np.exp(-2j * np.pi * 1000 / rate)
    at_1_khz = np.prod((sections[:, 0] + sections[:, 1] * delay) / (1 - sections[:, 2] * delay))
    sections[0, :2] /= abs(at_1_khz)
    return sections


@kernel
def _mean_square(samples: Floats, sections: Doubles, state: Doubles) -> float:
    energy = 0.0
    for sample in samples:
        value = np.float64(sample)
        for n in range(6):
            out = sections[n, 0] * value + state[n]
            # The last term keeps silence out of the slow denormal range.
            state[n], value = sections[n, 1] * value + sections[n, 2] * out + 1e-60, out
        energy += value * value
    return energy / samples.size


class AWeighted:
    """The A-weighted power of one channel."""

    def __init__(self, sample_rate: int) -> None:
        self._sections, self._state = _sections(sample_rate), np.zeros(6)
        self._energy, self._samples, self._fresh = 0.0, 0, True

    def reset(self) -> None:
        """Begin a new stream after a gap. The `mean` goes on."""
        self._fresh = True

    @property
    def mean(self) -> float:
        """Of all samples so far."""
        return self._energy / self._samples

    def push(self, samples: Floats) -> float:
        """Return the mean square of these samples."""
        if self._fresh:  # the step that a DC offset starts with is no sound
            self._state[:], self._fresh = 0, False
            self._state[0] = self._sections[0, 1] * samples.mean()
        power = _mean_square(samples, self._sections, self._state)
        self._energy += power * samples.size
        self._samples += samples.size
        return power
