"""The canceller: it takes the outer microphone, through the learnt earplug, off the inner one."""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.enhance.leak_path import LeakPath
from earmeter_dsp.enhance.processor import Parameter, Processor
from earmeter_dsp.estimator.blind import Weights
from earmeter_dsp.fir import BATCH, correlate
from earmeter_dsp.lanes import WIDTH
from earmeter_dsp.spectra import FRAME, HOP, Spectra

_LEADS = 32, 16  # samples of each filter before zero: sound may reach the inner microphone first
_TAPS = 256
_OFFSETS = np.arange(WIDTH)


@kernel
def _subtract(inner: Floats, outer: Floats, taps: Floats, phase: int, out: Floats) -> None:
    """Each hop fades from one set of taps to the next. The first starts `phase` samples in."""
    old, new = np.empty(HOP, np.float32), np.empty(HOP, np.float32)
    done = hop = 0
    while done < out.size:
        count = min(HOP - phase, out.size - done)
        size = -(-count // BATCH) * BATCH
        correlate(outer, done, taps[hop], _OFFSETS, old[:size])
        correlate(outer, done, taps[hop + 1], _OFFSETS, new[:size])
        source, target = inner[done:], out[done:]
        for n in range(count):
            target[n] = source[n] - old[n] - np.float32((phase + n) / HOP) * (new[n] - old[n])
        done, hop, phase = done + count, hop + 1, 0


class _Subtraction:
    """One signal less another through a changing response."""

    def __init__(self, lead: int) -> None:
        lags = (
            (_TAPS - 1 - lead - np.arange(_TAPS)).reshape(-1, WIDTH).T
        )  # as `correlate` takes them
        edges = np.minimum((lags + lead + 1) / 16, (_TAPS - lead - lags) / 128).clip(0, 1)
        self._taper = np.sin(np.pi / 2 * edges, dtype=np.float32) ** 2
        self._places, self._start = lags % FRAME, _TAPS - 1 - lead
        self._past = np.zeros((2, _TAPS - 1), np.float32)
        self._taps, self._phase = np.zeros((2, *lags.shape), np.float32), 0

    def push(self, first: Floats, second: Floats, responses: Spectra) -> Floats:
        size, kept = first.size, _TAPS - 1
        x = np.zeros((2, kept + size + BATCH + WIDTH), np.float32)
        x[:, :kept], x[0, kept : kept + size], x[1, kept : kept + size] = self._past, first, second
        new = np.fft.irfft(responses).take(self._places, 1) * self._taper
        taps, out = np.concatenate((self._taps, new)), np.empty(size, np.float32)
        _subtract(x[0, self._start :], x[1], taps, self._phase, out)
        self._past, self._taps = x[:, size : size + kept], taps[-2:]
        self._phase = (self._phase + size) % HOP
        return out


class LeakFilter:
    """Applies paths that were learnt elsewhere, so stems can go through the same filter."""

    def __init__(self) -> None:
        self._cancel, self._mend = map(_Subtraction, _LEADS)

    def push(self, inner: Floats, outer: Floats, paths: Spectra) -> Floats:
        """`paths` is what `Canceller.paths` gave for the same stretch of time."""
        cancelled = self._cancel.push(inner, outer, paths[0])
        return self._mend.push(cancelled, cancelled, paths[1])


class Canceller(Processor):
    """Cancels the noise that leaks past the earplug."""

    delay = sum(_LEADS)
    needs_outer = smooths_itself = True

    amount = Parameter(1, 0, 1, about="How much of the predicted leak is taken off")
    step = Parameter(0.04, 0.001, 0.9, scale="log", about="Higher follows faster, but wanders")
    freeze_db = Parameter(
        3, -30, 30, "dB", about="It stops learning while the bass inside is this far over outside"
    )

    def __init__(self, weights: Weights) -> None:
        self._path, self._filter = LeakPath(weights), LeakFilter()

    def paths(self, inner: Floats, outer: Floats) -> Spectra:
        return self._path.push(inner, outer, self.step, self.freeze_db, self.amount)

    def process(self, inner: Floats, outer: Floats) -> Floats:
        return self._filter.push(inner, outer, self.paths(inner, outer))
