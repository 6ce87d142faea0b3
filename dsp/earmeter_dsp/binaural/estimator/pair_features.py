"""The interaural cues that the network sees, once from each ear's side."""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.lanes import filled, fma, load, store
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, MEL16, Spectra

_BANDS = MEL16.count
_BINS = BIN_HZ.size - 1
_MEMORY = 0.027  # the share of each new frame in the running covariance: 0.6 s
_TINY = np.float32(1e-24)

PAIR_FEATURES = (7 + FRAMES_PER_HOP) * _BANDS


@kernel
def _pool(rows: Floats, weights: Floats, out: Floats) -> None:
    """Sum four rows of bins into bands."""
    a = b = c = d = filled(_TINY, _BANDS)
    for k in range(_BINS):
        w = load(weights, k * _BANDS, _BANDS)
        a, b = fma(rows[0, k], w, a), fma(rows[1, k], w, b)
        c, d = fma(rows[2, k], w, c), fma(rows[3, k], w, d)
    sums = (a, b, c, d)
    for row in range(4):
        store(out, row * _BANDS, sums[row])


@kernel
def _cancel(left: Spectra, right: Spectra, usual: Floats, now: Floats, residue: Floats) -> None:
    """One frame's covariance, and what is left in each ear when the other predicts it."""
    for k in range(_BINS):
        lr, li, rr, ri = left[k].real, left[k].imag, right[k].real, right[k].imag
        pl, pr, cr, ci = usual[0, k], usual[1, k], usual[2, k], usual[3, k]
        wl, wr = np.float32(1) / (pr + np.float32(1e-6)), np.float32(1) / (pl + np.float32(1e-6))
        residue[0, k] = (lr - wl * (cr * rr - ci * ri)) ** 2 + (li - wl * (cr * ri + ci * rr)) ** 2
        residue[1, k] = (rr - wr * (cr * lr + ci * li)) ** 2 + (ri - wr * (cr * li - ci * lr)) ** 2
        residue[2, k] = now[0, k] = lr * lr + li * li
        residue[3, k] = now[1, k] = rr * rr + ri * ri
        now[2, k], now[3, k] = lr * rr + li * ri, li * rr - lr * ri


@kernel
def _features(left: Spectra, right: Spectra, weights: Floats, usual: Floats, out: Floats) -> None:
    now, summed = np.empty((4, _BINS), np.float32), np.empty((4, _BINS), np.float32)
    residue, bands = np.empty((4, _BINS), np.float32), np.empty((4, _BANDS), np.float32)
    scale = np.empty(_BINS, np.float32)
    for frame in range(len(left)):
        hop, place = divmod(frame, FRAMES_PER_HOP)
        _cancel(left[frame], right[frame], usual, now, residue)
        _pool(residue, weights, bands)
        for ear in range(2):
            for band in range(_BANDS):
                share = bands[ear, band] / bands[2 + ear, band] + np.float32(1e-4)
                out[ear, hop, (7 + place) * _BANDS + band] = 0.4 * np.log(min(share, 30)) + 1
        # Every frame counts alike, so the covariance is that of the source heard most often.
        for k in range(_BINS):
            scale[k] = np.float32(1) / (now[0, k] + now[1, k] + _TINY)
        for row in range(4):
            for k in range(_BINS):
                usual[row, k] += np.float32(_MEMORY) * (
                    now[row, k] * scale[k] - usual[row, k]
                ) + np.float32(1e-12)
                summed[row, k] = now[row, k] + (summed[row, k] if place else np.float32(0))
        if place < FRAMES_PER_HOP - 1:
            continue

        _pool(summed, weights, bands)
        for band in range(_BANDS):
            pl, pr = bands[0, band], bands[1, band]
            size = np.sqrt(np.float64(pl) * pr)
            level = min(max(0.5 * np.log(pl / pr), -4), 4)
            # The power that is left when sound from the front is cancelled.
            off_axis = 0.4 * np.log(max(1 - 2 * bands[2, band] / (pl + pr), 0) + 1e-3) + 1
            cues = (level, bands[2, band] / size, bands[3, band] / size, off_axis)
            for cue in range(4):
                out[0, hop, cue * _BANDS + band] = cues[cue]
                out[1, hop, cue * _BANDS + band] = cues[cue] if cue % 2 else -cues[cue]

        for k in range(_BINS):
            both = usual[0, k] * usual[1, k] + np.float32(1e-12)
            now[0, k], now[3, k] = (usual[2, k] ** 2 + usual[3, k] ** 2) / both, 1
            now[1, k], now[2, k] = usual[2, k] / np.sqrt(both), usual[3, k] / np.sqrt(both)
        _pool(now, weights, bands)
        for band in range(_BANDS):
            width = bands[3, band]
            diffuse = 0.5 * np.log(max(1 - bands[0, band] / width, 0) + 1e-3) + 1
            for ear in range(2):
                out[ear, hop, 4 * _BANDS + band] = diffuse
                out[ear, hop, 5 * _BANDS + band] = bands[1, band] / width
                out[ear, hop, 6 * _BANDS + band] = (1 - 2 * ear) * bands[2, band] / width


class PairFeatures:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._usual = np.zeros((4, _BINS), np.float32)

    def push(self, left: Spectra, right: Spectra) -> Floats:
        """Take whole hops of both ears; return (2, hops, PAIR_FEATURES)."""
        out = np.empty((2, len(left) // FRAMES_PER_HOP, PAIR_FEATURES), np.float32)
        _features(left, right, MEL16.weights, self._usual, out)
        return out
