"""What the quality network sees in each hop, beside the gate's features, whatever the gain."""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.lanes import aligned
from earmeter_dsp.network import Stack, StackWeights, dense
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, HOP, Bands, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.voice_features import VOICE_FEATURES

_FINE, _BINS = 64, BIN_HZ.size - 1
_RANGES = np.array([3, 11, 21, 35, 56, 86, 122, 170, 230])  # bins: eight ranges
_TOP_HZ = 7200  # resampling rolls off above this, and the rate of delivery must not count
_PIECES = 16  # of a hop: 4 ms each
_OWN = _FINE + 4 * (_RANGES.size - 1) + 4 * FRAMES_PER_HOP + 16
_VOICE_STATE = 32

QUALITY_FEATURES = VOICE_FEATURES + _VOICE_STATE + _OWN


def _fine_weights() -> Floats:
    edges_hz = np.geomspace(700 + 80, 700 + _TOP_HZ, _FINE + 1) - 700
    return aligned(np.vstack((Bands(edges_hz[:-1], edges_hz[1:]).weights[:_BINS], np.zeros(_FINE))))


_FINE_WEIGHTS = _fine_weights()


@kernel
def _spectral(spectra: Spectra, weights: Floats, loudest: Floats, out: Floats) -> None:
    """The fine spectrum; and in eight ranges its holes, its flux and the order in its phases."""
    power, fine = np.empty(_BINS, np.float32), np.empty(_FINE, np.float32)
    root, sums = np.empty((FRAMES_PER_HOP, _BINS), np.float32), np.empty((8, _BINS), np.float32)
    for hop in range(len(out)):
        frames = spectra[hop * FRAMES_PER_HOP : (hop + 1) * FRAMES_PER_HOP]
        scale, tiny = np.float32(1) / np.sqrt(loudest[hop]), np.float32(1e-9)
        power[:] = 0
        sums[:] = tiny
        for frame in range(FRAMES_PER_HOP):
            for k in range(_BINS):
                z = frames[frame, k]
                cell = (z.real * scale) ** 2 + (z.imag * scale) ** 2 + tiny
                power[k] += cell
                root[frame, k] = np.sqrt(np.sqrt(cell))
                sums[0, k] += root[frame, k]
                sums[1, k] += np.float32(1) / root[frame, k]
        for frame in range(1, FRAMES_PER_HOP):
            for k in range(_BINS):
                sums[2, k] += abs(root[frame, k] - root[frame - 1, k])
        for frame in range(1, FRAMES_PER_HOP - 1):
            for k in range(_BINS - 2):
                z, before, after = (
                    frames[frame, k] * scale,
                    frames[frame - 1, k],
                    frames[frame + 1, k],
                )
                # A steady partial advances its phase evenly from frame to frame.
                bend = (before * scale) * (after * scale) * (z * z).conjugate()
                size = root[frame - 1, k] * root[frame + 1, k] * root[frame, k] ** 2
                sums[3, k] += bend.real / size / np.sqrt(size)
                sums[4, k] += np.sqrt(size)
                # Within one partial's lobe, neighbouring bins alternate in sign.
                step = z * (frames[frame, k + 1] * scale).conjugate()
                sums[5, k] += step.real / (root[frame, k] * root[frame, k + 1])
                sums[6, k] += root[frame, k] * root[frame, k + 1]
        dense(power, weights, False, fine)
        for band in range(_FINE):
            out[hop, band] = 0.2 * np.log(fine[band]) + 1.5
        for part in range(_RANGES.size - 1):
            first, last = _RANGES[part], _RANGES[part + 1]
            t = [sums[row, first:last].sum() for row in range(7)]
            cells, at = FRAMES_PER_HOP * (last - first), _FINE + 4 * part
            out[hop, at] = 2 * np.log(t[0] * t[1] / cells**2) - 0.5
            out[hop, at + 1] = 8 * t[2] / t[0] - 2
            out[hop, at + 2] = 2 * t[3] / t[4]
            out[hop, at + 3] = 6 * t[5] / t[6] + 3


@kernel
def _temporal(audio: Floats, loudest: Floats, out: Floats) -> None:
    """Pulses, clipping and holes in the waveform of each quarter hop, and its 4 ms envelope."""
    quarter, piece = HOP // FRAMES_PER_HOP, HOP // _PIECES
    edge = np.empty(quarter, np.float32)
    for hop in range(len(out)):
        scale = np.float32(1) / np.sqrt(loudest[hop])
        for part in range(FRAMES_PER_HOP):
            x = audio[hop * HOP + part * quarter :]
            second = third = fourth = plain = fat = np.float32(1e-9)
            for n in range(quarter):
                edge[n] = (x[n + 1] - np.float32(0.95) * x[n]) * scale
                value, square = x[n + 1] * scale, edge[n] * edge[n]
                second, third, fourth = (
                    second + square,
                    third + square * edge[n],
                    fourth + square * square,
                )
                plain, fat = plain + value * value, fat + (value * value) * (value * value)
            at = 4 * part
            out[hop, at] = np.log(np.minimum(quarter * fourth / second**2, 100) / 3)
            out[hop, at + 1] = min(abs(third) * np.sqrt(quarter) / second**1.5, 4)
            out[hop, at + 2] = 2 * np.log(np.minimum(quarter * fat / plain**2, 30) / 2.5)
            out[hop, at + 3] = 0.3 * np.log(second / plain) + 1
            for small in range(_PIECES // FRAMES_PER_HOP):
                energy = np.float32(1e-9)
                for n in range(small * piece, (small + 1) * piece):
                    energy += edge[n] * edge[n]
                out[hop, 4 * FRAMES_PER_HOP + 4 * part + small] = 0.4 * np.log(
                    4 * energy / second + 1e-5
                )


class QualityFeatures:
    """`voice` is the blind estimator's voice stack, some of whose outputs are features here."""

    def __init__(self, voice: StackWeights) -> None:
        self._pending, self._voice = np.zeros(1, np.float32), Stack(voice)

    def reset(self) -> None:
        """Forget all audio so far."""
        self._pending = np.zeros(1, np.float32)
        self._voice.reset()

    def push(self, audio: Floats, voice: Voice) -> Floats:
        """Take the new samples at 16 kHz and the whole hops in them; return (hops, n)."""
        count, x = len(voice.state), np.concatenate((self._pending, audio))
        self._pending = x[count * HOP :]
        spectral = np.empty((count, _OWN - 32), np.float32)
        temporal = np.empty((count, 32), np.float32)
        loudest = np.maximum.reduce(voice.ceiling, 1, initial=1e-18)
        _spectral(voice.spectra, _FINE_WEIGHTS, loudest, spectral)
        _temporal(x, loudest, temporal)
        state = np.float32(0.3) * self._voice.push(voice.features)[:, :_VOICE_STATE]
        return np.concatenate((voice.features, state, spectral, temporal), axis=1)
