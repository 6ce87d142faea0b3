"""The canceller's signal path: the filters that make its correction, and the limit on that."""

from typing import Any

import numpy as np

from earmeter_dsp.backlog import hold, joined, new_backlog
from earmeter_dsp.core import Doubles, Floats, Integers, kernel
from earmeter_dsp.enhance.changing_filter import filtered, new_filter
from earmeter_dsp.headset.leak import FIRST_BIN
from earmeter_dsp.spectra import BIN_HZ, RATE_HZ, Spectra

_LEADS = 32, 16  # samples of each filter before zero: sound may reach the inner microphone first
DELAY = sum(_LEADS)

# A first-order high-pass at 5 Hz keeps the outer microphone's DC offset out of the correction.
_POLE = 1 - 2 * np.pi * 5 / RATE_HZ
_TURN = np.exp(-2j * np.pi * np.maximum(BIN_HZ, BIN_HZ[FIRST_BIN]) / RATE_HZ)
_CORRECTIONS = np.ones((3, 1, BIN_HZ.size), np.complex64)
_CORRECTIONS[0] = (1 - _POLE * _TURN) / (1 - _TURN)  # the path undoes that high-pass

_QUICK = 1 / 128  # the limiter follows powers over 8 ms
# Both were chosen on the validation split. The correction may reach this many times the power of
# the leak that was expected; more cancels more in speech, and adds over 1 dB of error in quiet.
_HEADROOM = 5.0
_BURST = 2.0  # and one with this many times the power that it leaves is a burst of noise
_TINY = 1e-30


@kernel
def _without_dc(x: Floats, state: Doubles) -> Floats:
    out, last, value = np.empty_like(x), state[0], state[1]
    for n in range(x.size):
        value, last = _POLE * value + (x[n] - last) + _TINY, x[n]
        out[n] = value if abs(value) > 1e-20 else 0
    state[0], state[1] = last, value
    return out


@kernel
def _corrected(
    inner: Floats, outer: Floats, taps: Floats, starts: Integers, state: Any
) -> tuple[Floats, Floats]:
    dc, delay, path, taking, putting_back = state
    leak, _ = filtered(_without_dc(outer, dc), taps[0], starts, path)
    left = joined(delay, inner)
    hold(delay, left[inner.size :])
    for n in range(inner.size):
        left[n] -= leak[n]
    back, result = filtered(left[: inner.size], taps[2], starts, putting_back)
    correction, leak = filtered(leak, taps[1], starts, taking)
    for n in range(inner.size):
        result[n], correction[n] = result[n] + leak[n], correction[n] - back[n]
    return result, correction


class LeakFilter:
    """Applies responses that were designed elsewhere, so stems can go through the same filter."""

    def __init__(self) -> None:
        filters = map(new_filter, (_LEADS[0], _LEADS[1], _LEADS[1]))
        self._state = np.zeros(2), new_backlog(_LEADS[0]), *filters

    def push(
        self, inner: Floats, outer: Floats, responses: Spectra, starts: Integers
    ) -> tuple[Floats, Floats]:
        """The inner microphone, delayed, and the correction to take off it.

        `responses` is (3, hops, bins): the leak's path, how much of its output to take off, and how
        much of the result to put back. Each comes in from its hop's entry in `starts`.
        """
        taps = np.asarray(np.fft.irfft(responses * _CORRECTIONS), np.float32)
        return _corrected(inner, outer, taps, starts, self._state)


@kernel
def _limit(
    inner: Floats, correction: Floats, expected: Doubles, starts: Integers, state: Doubles
) -> Floats:
    gains, change = np.empty(inner.size, np.float32), 0
    taken, left, leak, target = state[0], state[1], state[2], state[3]
    for n in range(inner.size):
        if change < starts.size and n == starts[change]:
            target, change = expected[change], change + 1
        leak += _QUICK * (target + _TINY - leak)
        taken += _QUICK * (correction[n] ** 2 + _TINY - taken)
        left += _QUICK * ((inner[n] - correction[n]) ** 2 + _TINY - left)
        gains[n] = min(max(_HEADROOM * leak, _BURST * taken - _BURST**2 * left) / taken, 1)
    state[0], state[1], state[2] = taken, left, leak
    state[3] = expected[-1] if expected.size else target
    return gains


class CorrectionLimiter:
    """Limits the correction at the start of a word, before the next hop's filter can react.

    A correction far louder than the leak has been is the wearer's voice, and is turned down at
    once, unless it takes most of the sound in the ear away.
    """

    def __init__(self) -> None:
        self._state = np.zeros(4)

    def gains(
        self, inner: Floats, correction: Floats, expected: Doubles, starts: Integers
    ) -> Floats:
        """One for each sample. `expected` is the leak's power from each of `starts` on."""
        return _limit(inner, correction, expected, starts, self._state)
