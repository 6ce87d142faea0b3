"""Fits long FIR filters from one sound to several, by weighted least squares."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earmeter_dsp.core import Floats, Steps, segment
from earmeter_dsp.spectra import FRAME, STEP, power_of
from earmeter_dsp.spectrogram import istft, stft

_BLOCK = 1 << 14  # of the convolutions; longer transforms fall out of the processor's cache


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", a, b)[:, None] + np.float32(1e-30))


class FirFit:
    """By conjugate gradients, with a weight for each time and frequency.

    `x` starts one filter's length, less a sample, before the `sounds`, (channels, n). Most of them
    follows it from its sample `in_step` on. Their length is a multiple of STEP.
    """

    def __init__(self, x: Floats, sounds: Floats, in_step: int) -> None:
        count = sounds.shape[1]
        self._sounds, self._length = sounds, x.size - count + 1
        self._seen = x[in_step : in_step + count]
        self._new = _BLOCK - self._length + 1  # samples in each block
        padded = segment(x, 0, x.size + -count % self._new)
        self._blocks = fft.rfft(sliding_window_view(padded, _BLOCK)[:: self._new])
        self._source_power: Floats | None = None
        self.taps = np.zeros((len(sounds), self._length), np.float32)

    def residual(self) -> Floats:
        return self._sounds - self._filtered(self.taps) if self.taps.any() else self._sounds

    def refining(self, weights: Floats | None, iterations: int) -> Steps[None]:
        """`weights` has a value for each bin of the sounds' STFT."""
        yield
        inverse = yield from self._preconditioner(weights)
        yield
        gradient = yield from self._pull(self.residual(), weights)
        direction, before = np.zeros_like(self.taps), np.ones((len(self.taps), 1), np.float32)
        for _ in range(iterations):
            yield
            guided = fft.irfft(inverse * fft.rfft(gradient, 2 * self._length))[:, : self._length]
            now = _dot(gradient, guided)
            direction = guided + now / before * direction
            effect = yield from self._pull(self._filtered(direction), weights)
            stride, before = now / _dot(direction, effect), now
            self.taps, gradient = self.taps + stride * direction, gradient - stride * effect

    def _preconditioner(self, weights: Floats | None) -> Steps[Floats]:
        """One over the spectrum of `x`, as it is weighted, at the resolution of the taps."""
        seen, length = self._seen, self._length
        if self._source_power is None:
            size = fft.next_fast_len(seen.size + length, real=True)
            lags = fft.irfft(power_of(fft.rfft(seen, size)), size)[:length]
            fine = 2 * fft.rfft(lags * np.linspace(1, 0, length), 2 * length).real - lags[0]
            self._source_power = np.maximum(fine, 0) + 1e-6 * lags[0]
        if weights is None:
            return np.asarray(1 / self._source_power, np.float32)
        yield
        when = power_of(stft(seen[None], FRAME)[0]) + np.float32(1e-6)
        means = np.einsum("ctf,tf->cf", weights, when) / when.sum(axis=0)
        spread = [np.interp(np.linspace(0, STEP, length + 1), range(STEP + 1), m) for m in means]
        return np.asarray(1 / (spread * self._source_power), np.float32)

    def _filtered(self, taps: Floats) -> Floats:
        blocks = fft.irfft(fft.rfft(taps, _BLOCK)[:, None] * self._blocks)[..., -self._new :]
        return np.asarray(blocks.reshape(len(taps), -1)[:, : self._sounds.shape[1]])

    def _pull(self, error: Floats, weights: Floats | None) -> Steps[Floats]:
        """The correlation of `x` with the weighted error, at the lag of each tap."""
        if weights is not None:
            yield
            spectra = stft(error, FRAME)
            spectra *= weights
            error = istft(spectra)
        yield
        blocks = np.zeros((len(error), len(self._blocks), _BLOCK), np.float32)
        for block, start in enumerate(range(0, error.shape[1], self._new)):
            part = error[:, start : start + self._new]
            blocks[:, block, -self._new :][:, : part.shape[1]] = part
        spectra = fft.rfft(blocks)
        spectra *= self._blocks.conj()
        return np.asarray(fft.irfft(spectra.sum(axis=1))[:, : self._length])
