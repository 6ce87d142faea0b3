"""The canceller: it takes the outer microphone, through the earpiece's leak, off the inner one.

The outer microphone hears the wearer too, so that takes off some of their voice. As in a
generalised sidelobe canceller, whatever of it follows the result is put back. In a bin where the
rest would do more harm than the noise does, less is taken off.
"""

from typing import Any, NamedTuple

import numpy as np

from earmeter_dsp.core import Doubles, Flags, Floats, kernel
from earmeter_dsp.enhance.leak_filter import DELAY, CorrectionLimiter, LeakFilter
from earmeter_dsp.enhance.processor import Parameter, Processor
from earmeter_dsp.headset.covariance import (
    BAND_EDGES,
    BAND_OF_BIN,
    BINS,
    IMAGINARY,
    INNER,
    OUTER,
    REAL,
)
from earmeter_dsp.headset.earpiece import EarpieceAnalysis
from earmeter_dsp.headset.leak import FIRST_BIN
from earmeter_dsp.headset.talker import OUTSIDE
from earmeter_dsp.spectra import FRAMES_PER_HOP, Spectra

_STEPS_IN_HOP = 8  # `step` is for every 8 ms
_REACH = 4  # bins each way that a filter of 16 ms blurs together
_TINY = 1e-30
# The share of each new hop in the means of the voice (1.3 s), of the noise (0.4 s), and of the
# path's check (0.15 s).
_VOICE_STEP, _NOISE_STEP, _CHECK_STEP = 0.05, 0.15, 0.4
# The rest were chosen on the validation split.
_PAUSE_FADE = 0.7  # of the voice's weight, with each hop of a pause
# The amount that is best for the estimated powers is raised by this, so that their errors do not
# leave noise behind. At 2, a bin in which it is under 1 would neither gain nor lose.
_BOLDNESS = 1.35
_PATH_ERROR = 0.05  # a result this far under what was taken off is only the path's own error
_UNRESTORED = 0.2  # of the voice that is taken off, at least, as its path changes with every sound

# Rows of powers. In speech: what the path takes off, the result, their cross-spectrum, and the
# leak's part of the first.
_TAKEN, _RESULT, _FOLLOWS_REAL, _FOLLOWS_IMAGINARY, _LEAK_IN_SPEECH = range(5)
_LEAK_NOW, _INCOHERENT = 5, 6  # the leak that follows the outer microphone now, and the rest of it
_NOISE = 4  # the row of `_State.speech` after those of a covariance


class _State(NamedTuple):
    path: Spectra
    speech: Doubles  # the mean covariance while the wearer speaks, then the noise outside in it
    noise: Doubles  # outside, now
    check: Doubles  # by band: how much of the predicted leak was there, and its power
    wearer: Doubles  # their hops so far, and the weight that their voice has now


@kernel
def _observe(row: Floats, outside: Floats, speaking: bool, s: _State) -> None:
    for k in range(BINS):
        s.noise[k] += _NOISE_STEP * (outside[BAND_OF_BIN[k]] * row[OUTER, k] + _TINY - s.noise[k])
    if speaking:
        s.wearer[0], s.wearer[1] = s.wearer[0] + 1, 1
        step = max(_VOICE_STEP, 1 / s.wearer[0])
        for k in range(BINS):
            for part in range(4):
                s.speech[part, k] += step * (row[part, k] - s.speech[part, k])
            s.speech[_NOISE, k] += step * (
                outside[BAND_OF_BIN[k]] * row[OUTER, k] - s.speech[_NOISE, k]
            )
        return
    s.wearer[1] = _PAUSE_FADE * s.wearer[1] + _TINY
    # A plug that is pushed back in leaves the path too strong, until it has been learnt again.
    for band in range(BAND_EDGES.size - 1):
        found = predicted = _TINY
        for k in range(BAND_EDGES[band], BAND_EDGES[band + 1]):
            h = s.path[k]
            found += h.real * row[REAL, k] + h.imag * row[IMAGINARY, k]
            predicted += (h.real * h.real + h.imag * h.imag) * row[OUTER, k]
        s.check[0, band] += _CHECK_STEP * (found - s.check[0, band])
        s.check[1, band] += _CHECK_STEP * (predicted - s.check[1, band])


@kernel
def _pooled(powers: Doubles) -> Doubles:
    """Each row over neighbouring bins, as the filters are too short to tell those apart."""
    out = np.zeros((len(powers), BINS))
    for row in range(len(powers)):
        for near in range(2 * _REACH + 1):
            weight, source, target = _REACH + 1 - abs(near - _REACH), powers[row, near:], out[row]
            for k in range(BINS):
                target[k] += weight * source[k]
    return out


@kernel
def _design(coherence: Floats, amount: float, s: _State, out: Spectra) -> float:
    """Fill in the three responses of `LeakFilter`, and return the power that they should remove."""
    powers = np.zeros((7, BINS + 2 * _REACH))
    for k in range(BINS):
        band = BAND_OF_BIN[k]
        borne_out = _BOLDNESS * (s.check[0, band] + _TINY) / (s.check[1, band] + _TINY)
        h = complex(s.path[k]) * min(max(borne_out, 0.0), 1.0)
        size, cross = h.real**2 + h.imag**2, complex(s.speech[REAL, k], s.speech[IMAGINARY, k])
        taken, matched = size * s.speech[OUTER, k], h * cross.conjugate()
        out[0, k], cell = h, powers[:, _REACH + k]
        cell[_RESULT] = s.speech[INNER, k] + taken - 2 * matched.real
        if k < FIRST_BIN:  # infrasound inside only keeps the bass from being put back
            continue
        cell[_TAKEN] = taken
        cell[_FOLLOWS_REAL], cell[_FOLLOWS_IMAGINARY] = matched.real - taken, matched.imag
        cell[_LEAK_IN_SPEECH], cell[_LEAK_NOW] = size * s.speech[_NOISE, k], size * s.noise[k]
        cell[_INCOHERENT] = cell[_LEAK_NOW] * (1 / (coherence[k] + 0.01) - 1 / 1.01)
    leak, powers, expected = powers[_LEAK_NOW, _REACH:], _pooled(powers), 0.0
    for k in range(BINS):
        taken, noise = powers[_TAKEN, k], powers[_LEAK_NOW, k] + _TINY
        result = powers[_RESULT, k] + _PATH_ERROR * taken + _TINY
        voice = max(taken - powers[_LEAK_IN_SPEECH, k], 0)
        back = complex(powers[_FOLLOWS_REAL, k], powers[_FOLLOWS_IMAGINARY, k]) * (1 / result)
        lost = (
            max(voice - (back.real**2 + back.imag**2) * result, _UNRESTORED * voice) * s.wearer[1]
        )
        back *= voice * s.wearer[1] / (voice * s.wearer[1] + _PATH_ERROR * noise)
        # Putting the voice back also raises the part of the leak that cannot be cancelled.
        raised = max((1 + back.real) ** 2 + back.imag**2 - 1, 0) * powers[_INCOHERENT, k]
        share = amount * min(_BOLDNESS * noise / (noise + raised + lost), 1)
        out[1, k], out[2, k] = share, share * back
        expected += share * leak[k]
    out[1, BINS] = out[1, BINS - 1]
    return expected / FRAMES_PER_HOP


@kernel
def _responses(
    rows: Floats, shares: Floats, speaking: Flags, paths: Spectra, coherences: Floats,
    step: float, amount: float, state: Any, out: Spectra, expected: Doubles,
) -> None:  # fmt: skip
    s = _State(*state)  # numba is slow to take a named tuple
    for hop in range(len(rows)):
        _observe(rows[hop], shares[hop, OUTSIDE], speaking[hop], s)
        for k in range(BINS):
            s.path[k] += np.float32(step) * (paths[hop, k] - s.path[k]) + np.float32(1e-18)
        expected[hop] = _design(coherences[hop], amount, s, out[:, hop])


class Canceller(Processor):
    """Cancels the noise that leaks past the earplug."""

    delay = DELAY
    needs_outer = smooths_itself = follows_earpiece = True

    amount = Parameter(1, 0, 1, about="How much of the predicted leak is taken off")
    step = Parameter(0.2, 0.001, 0.9, scale="log", about="Higher follows faster, but wanders")

    def __init__(self) -> None:
        path, speech, noise = np.zeros(BINS, np.complex64), np.zeros((5, BINS)), np.zeros(BINS)
        self._state = path, speech, noise, np.zeros((2, BAND_EDGES.size - 1)), np.zeros(2)
        self._filter, self._limiter = LeakFilter(), CorrectionLimiter()
        self.responses, self._expected = np.zeros((3, 0, BINS + 1), np.complex64), np.zeros(0)
        self._starts = np.zeros(0, np.intp)

    def follow(self, heard: EarpieceAnalysis) -> None:
        self.responses = np.zeros((3, heard.ends.size, BINS + 1), np.complex64)
        self._expected, self._starts = np.empty(heard.ends.size), heard.ends
        step = 1 - (1 - self.step) ** _STEPS_IN_HOP
        _responses(
            heard.covariances, heard.detection.shares, np.array(heard.wearer, bool),
            heard.leak.path, heard.leak.coherence, float(step), float(self.amount), self._state,
            self.responses, self._expected,
        )  # fmt: skip

    def gains(self, inner: Floats, correction: Floats) -> Floats:
        """How much of each sample of the correction to take off."""
        return self._limiter.gains(inner, correction, self._expected, self._starts)

    def process(self, inner: Floats, outer: Floats) -> Floats:
        inner, correction = self._filter.push(inner, outer, self.responses, self._starts)
        return inner - self.gains(inner, correction) * correction
