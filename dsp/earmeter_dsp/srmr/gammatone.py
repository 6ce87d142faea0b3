"""Where the 23 gammatone bands lie, and the weights with which `envelopes` computes them.

Slaney's four biquads share one pair of poles. So a band is four plain resonators, and a weighted
sum of their eight states. A second sum gives its Hilbert transform. The weights are fitted, which
lets a low band run at a lower rate than the audio and keep its response.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles

BANDS = 23
"""Gammatone bands (SRMR-IEM paper, section 2.2, after Falk, Zheng and Chan, 2010)."""
STATES = 8

_EAR_Q, _LEAST_ERB_HZ = 9.26449, 24.7  # Glasberg and Moore
_LOWEST_HZ = 125.0
_Response = NDArray[np.complex128]


def erb_hz(centre_hz: Doubles) -> Doubles:
    """The equivalent rectangular bandwidth of the auditory filter at each frequency."""
    return centre_hz / _EAR_Q + _LEAST_ERB_HZ


def centres_hz(rate_hz: int) -> Doubles:
    """The 23 centre frequencies, low to high."""
    shift = _EAR_Q * _LEAST_ERB_HZ
    return np.geomspace(_LOWEST_HZ + shift, rate_hz / 2 + shift, BANDS + 1)[:-1] - shift


def fit_taps(basis: NDArray[Any], target: NDArray[Any], weight: NDArray[Any]) -> Doubles:
    """Real taps for which responses (frequencies, taps) best add up to a complex target."""
    rows, wanted = basis * weight[:, None], target * weight
    rows, wanted = np.vstack((rows.real, rows.imag)), np.hstack((wanted.real, wanted.imag))
    scale = np.linalg.norm(rows, axis=0)
    return np.asarray(np.linalg.lstsq(rows / scale, wanted, rcond=None)[0] / scale)


class Band(NamedTuple):
    centre_hz: float
    rate_hz: int
    """Of the audio, for which the band is defined."""
    down: int
    """The resonators run at this part of that rate."""

    @property
    def feedback(self) -> Doubles:
        """Each resonator's two taps, as float32 holds them."""
        pole = self._pole**self.down
        return np.array([2 * pole.real, -(abs(pole) ** 2)], np.float32).astype(float)

    def weights(self, low_pass: Doubles) -> Doubles:
        """Of the states, for the band and its Hilbert transform: (2, STATES).

        `low_pass` is the symmetric filter that the audio passes on its way to the lower rate.
        """
        top_hz = self.rate_hz / self.down / 2
        hz = np.append(np.geomspace(5, top_hz, 160), np.linspace(5, top_hz, 60))
        lags = np.arange(low_pass.size) - low_pass.size // 2
        passed = np.cos(2 * np.pi / self.rate_hz * np.outer(hz, lags)) @ low_pass
        states, wanted = self._states(hz) * passed[:, None], self._response(hz)
        # Errors count for more in the band, and far below it, where in-ear sound is strongest.
        # Under 30 Hz no stream can follow the Hilbert transform.
        bass = np.sqrt(np.maximum(1, self.centre_hz / np.maximum(hz, 20))) * np.minimum(hz / 30, 1)
        weight = np.abs(passed) * (1 + 2 * np.abs(wanted)) * bass
        return np.array([fit_taps(states, turn * wanted, weight) for turn in (1, -1j)])

    def hilbert_remainder(self, weights: Doubles, reach: int) -> Doubles:
        """What those `weights` miss of the Hilbert transform, as taps from `reach` samples ago.

        The transform jumps at half the sample rate, which no sum of states can do.
        """
        hz = np.linspace(0, self.rate_hz / 2, 513)
        missed = np.fft.irfft(-1j * self._response(hz) - self._states(hz) @ weights)
        return np.asarray(missed[np.arange(reach, -reach - 1, -1)] * np.kaiser(2 * reach + 1, 3))

    @property
    def _pole(self) -> complex:
        width_hz = 1.019 * float(erb_hz(np.asarray(self.centre_hz)))  # Patterson's factor
        return complex(np.exp(2 * np.pi * complex(-width_hz, self.centre_hz) / self.rate_hz))

    def _response(self, hz: Doubles) -> _Response:
        """The biquads multiply out to the real part of a complex one-pole filter, to the fourth."""
        delay = np.exp(-2j * np.pi * np.append(hz, self.centre_hz) / self.rate_hz)
        response = (1 - self._pole * delay) ** -4 + (1 - self._pole.conjugate() * delay) ** -4
        return np.asarray(response[:-1] / abs(response[-1]))

    def _states(self, hz: Doubles) -> _Response:
        """The response of each resonator's last two outputs."""
        delay, (first, second) = np.exp(-2j * np.pi * hz * self.down / self.rate_hz), self.feedback
        resonator = 1 / (1 - first * delay - second * delay**2)
        return np.stack([resonator**n * delay**lag for n in range(1, 5) for lag in (0, 1)], 1)
