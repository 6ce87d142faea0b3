"""The offset between an earpiece's two channels, which need not share a clock."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import FRAMES_PER_HOP, HOP, RATE_HZ, STEP, Spectra, spectra_of

Integers = NDArray[np.intp]

MOST_LAG = 512
"""32 ms either way. A real earbud's offsets ran from -20 to +17 ms (Han et al., 2024)."""

_BLOCK = 4 * HOP  # long against the greatest lag
_WINDOW = np.hanning(_BLOCK).astype(np.float32)
_HZ = np.fft.rfftfreq(_BLOCK, 1 / RATE_HZ)[: _BLOCK // 4]
# Both the voice and the leak are most coherent from 150 Hz to 2 kHz.
_WEIGHTS = np.interp(_HZ, (80, 150, 800, 2000, 4000), (0, 1, 1, 0.5, 0.1)).astype(np.float32)
_LAGS = np.arange(-MOST_LAG, MOST_LAG + 1, _BLOCK // _HZ.size)
_KEPT_SHARE = 0.85  # from block to block: it remembers about 1.5 s
# Unrelated signals give a Rayleigh envelope, which passes this many times its RMS once in 10^6.
_CLEAR_PEAK = 3.7
_CLEARLY_BETTER = 1.5  # than the lag in use, as the voice also correlates one pitch period away
# Sound takes up to 3 ms from the outer microphone to the inner one, which is no offset. The
# canceller's filter also reaches that far, and 2 ms the other way.
_IN_STEP = -16, 56
_USUAL_TRAVEL = 12


class DelayTracker:
    """Generalised cross-correlation with the phase transform (Knapp and Carter, 1976).

    The peak is taken from the correlation's envelope, so polarity and phase do not move it.
    """

    def __init__(self) -> None:
        self.lag = 0
        """Samples by which the inner channel is behind the outer one."""
        self._cross = np.zeros(_HZ.size, np.complex64)

    def push(self, block: Floats) -> None:
        """Take the next 256 ms of both microphones, shape (2, samples)."""
        inner, outer = np.fft.rfft(block * _WINDOW, norm="forward")[:, : _HZ.size]
        inner, outer = (x / (np.abs(x) + np.float32(1e-20)) for x in (inner, outer))
        self._cross = _KEPT_SHARE * self._cross + _WEIGHTS * inner * outer.conj()
        envelope = np.abs(np.fft.ifft(self._cross))
        chance = np.sqrt(envelope @ envelope / envelope.size)
        envelope = envelope[_LAGS * _HZ.size // _BLOCK]
        best, left_over = envelope.argmax(), _LAGS - self.lag
        in_use = envelope[(left_over >= _IN_STEP[0]) & (left_over <= _IN_STEP[1])].max()
        if envelope[best] > max(_CLEAR_PEAK * chance, _CLEARLY_BETTER * in_use):
            found = int(_LAGS[best])
            in_step = _IN_STEP[0] <= found <= _IN_STEP[1]
            self.lag = 0 if in_step else max(found - _USUAL_TRAVEL, -MOST_LAG)


class AlignedSpectra:
    """The short-time spectra of both microphones, with the earlier one held back."""

    def __init__(self) -> None:
        self._delay = DelayTracker()
        self.reset()

    def reset(self) -> None:
        """Begin a new stream from the same device, whose offset is kept."""
        self._audio, self._hops = np.zeros((2, _BLOCK), np.float32), 0

    @property
    def waiting(self) -> int:
        """The samples so far of the next hop."""
        return self._audio.shape[1] - _BLOCK

    def push(
        self, audio: tuple[Floats, Floats], spectra: tuple[Spectra, Spectra]
    ) -> tuple[Spectra, Spectra, Integers]:
        """Take new samples, and the spectra of the hops that they complete, inner first.

        Returns those spectra lined up, and the lag of each hop.
        """
        x = np.concatenate((self._audio, audio), axis=1)
        lags = np.empty(len(spectra[0]) // FRAMES_PER_HOP, np.intp)
        for hop in range(lags.size):
            self._hops += 1
            if self._hops % (_BLOCK // HOP) == 0:
                self._delay.push(x[:, (hop + 1) * HOP :][:, :_BLOCK])
            lags[hop] = self._delay.lag
        self._audio = x[:, lags.size * HOP :]
        if not lags.any():
            return *spectra, lags
        aligned = [channel.copy() for channel in spectra]
        changes = [0, *(np.flatnonzero(np.diff(lags)) + 1), lags.size]
        for first, last in pairwise(changes):
            early, start = int(lags[first] > 0), _BLOCK - STEP - abs(lags[first])
            aligned[early][first * FRAMES_PER_HOP : last * FRAMES_PER_HOP] = spectra_of(
                x[early, start + first * HOP : start + STEP + last * HOP]
            )
        return aligned[0], aligned[1], lags
