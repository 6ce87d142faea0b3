"""The offset between an earpiece's two channels, which need not share a clock."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.backlog import pair_after
from earmeter_dsp.core import Floats, Integers, kernel, summed
from earmeter_dsp.spectra import FRAMES_PER_HOP, HOP, RATE_HZ, STEP, Spectra, spectra_of

MOST_LAG = 512
"""32 ms either way. A real earbud's offsets ran from -20 to +17 ms (Han et al., 2024)."""

_BLOCK = 4 * HOP  # long against the greatest lag
_WINDOW = np.hanning(_BLOCK).astype(np.float32)
_HZ = np.fft.rfftfreq(_BLOCK, 1 / RATE_HZ)[: _BLOCK // 4]
# Both the voice and the leak are most coherent from 150 Hz to 2 kHz.
_WEIGHTS = np.interp(_HZ, (80, 150, 800, 2000, 4000), (0, 1, 1, 0.5, 0.1)).astype(np.float32)
_LAG_STEP = _BLOCK // _HZ.size
_KEPT_SHARE = 0.85  # from block to block: it remembers about 1.5 s
# Unrelated signals give a Rayleigh envelope, which passes this many times its RMS once in 10^6.
_CLEAR_PEAK = 3.7
_CLEARLY_BETTER = 1.5  # than the lag in use, as the voice also correlates one pitch period away
# Sound takes up to 3 ms from the outer microphone to the inner one, which is no offset. The
# canceller's filter also reaches that far, and 2 ms the other way.
_EARLIEST, _LATEST = -16, 56
_USUAL_TRAVEL = 12


@kernel
def _add_phases(spectra: NDArray[Any], weights: Floats, kept: float, cross: Spectra) -> None:
    for k in range(cross.size):
        inner, outer = spectra[0, k], spectra[1, k]
        inner_size = np.sqrt(np.float64(inner.real) ** 2 + np.float64(inner.imag) ** 2) + 1e-20
        outer_size = np.sqrt(np.float64(outer.real) ** 2 + np.float64(outer.imag) ** 2) + 1e-20
        turn = complex(inner) * outer.conjugate() * (weights[k] / (inner_size * outer_size))
        cross[k] = kept * cross[k] + turn


@kernel
def _better_lag(correlation: NDArray[Any], lag: int) -> tuple[int, bool]:
    """The lag in use, unless the envelope shows a clearly better one; and if it is borne out."""
    power = np.empty(correlation.size, np.float32)
    for n in range(power.size):
        power[n] = correlation[n].real ** 2 + correlation[n].imag ** 2
    found, best, in_use = 0, 0.0, 0.0
    for tried in range(-MOST_LAG, MOST_LAG + 1, _LAG_STEP):
        here = power[tried // _LAG_STEP]
        if here > best:
            found, best = tried, here
        if _EARLIEST <= tried - lag <= _LATEST:
            in_use = max(in_use, here)
    clear = _CLEAR_PEAK**2 * summed(power) / power.size
    if best <= max(clear, _CLEARLY_BETTER**2 * in_use):
        return lag, in_use == best > clear
    return 0 if _EARLIEST <= found <= _LATEST else max(found - _USUAL_TRAVEL, -MOST_LAG), False


class DelayTracker:
    """Generalised cross-correlation with the phase transform (Knapp and Carter, 1976).

    The peak is taken from the correlation's envelope, so polarity and phase do not move it.
    While that peak bears the lag out, every other block is enough.
    """

    def __init__(self) -> None:
        self.lag = 0
        """Samples by which the inner channel is behind the outer one."""
        self._cross = np.zeros(_HZ.size, np.complex64)
        self._kept, self._borne_out = 1.0, False

    def push(self, block: Floats) -> None:
        """Take the next 256 ms of both microphones, shape (2, samples)."""
        self._kept *= _KEPT_SHARE
        if self._borne_out:
            self._borne_out = False
            return
        _add_phases(np.fft.rfft(block * _WINDOW, norm="forward"), _WEIGHTS, self._kept, self._cross)
        self.lag, self._borne_out = _better_lag(np.fft.ifft(self._cross), self.lag)
        self._kept = 1.0


class AlignedSpectra:
    """The short-time spectra of both microphones, with the earlier one held back."""

    def __init__(self) -> None:
        self._delay = DelayTracker()
        self.reset()

    def reset(self) -> None:
        """Begin a new stream from the same device, whose offset is kept."""
        self._audio, self._hops = np.zeros((2, _BLOCK), np.float32), 0
        self.waiting = 0
        """The samples so far of the next hop."""

    def push(
        self, audio: tuple[Floats, Floats], spectra: tuple[Spectra, Spectra]
    ) -> tuple[Spectra, Spectra, Integers]:
        """Take new samples, and the spectra of the hops that they complete, inner first.

        Returns those spectra lined up, and the lag of each hop.
        """
        self._audio = x = pair_after(self._audio, _BLOCK + self.waiting, *audio)
        found = []
        for hop in range(len(spectra[0]) // FRAMES_PER_HOP):
            self._hops += 1
            if self._hops % (_BLOCK // HOP) == 0:
                self._delay.push(x[:, (hop + 1) * HOP :][:, :_BLOCK])
            found.append(self._delay.lag)
        self.waiting, lags = x.shape[1] - _BLOCK - len(found) * HOP, np.array(found, np.intp)
        if not any(found):
            return *spectra, lags
        aligned = [channel.copy() for channel in spectra]
        last = 0
        for lag, run in groupby(found):
            first, last = last, last + len(list(run))
            early, start = int(lag > 0), _BLOCK - STEP - abs(lag)
            aligned[early][first * FRAMES_PER_HOP : last * FRAMES_PER_HOP] = spectra_of(
                x[early, start + first * HOP : start + STEP + last * HOP]
            )
        return aligned[0], aligned[1], lags
