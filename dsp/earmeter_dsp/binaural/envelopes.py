"""What a room or a processor has done to the envelopes of speech, in each Mel band.

An envelope here is a band's power in each frame of 16 ms, with the shape (..., frames, 16).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.core import Doubles, Floats, kernel
from earmeter_dsp.spectra import MEL16, RATE_HZ, STEP

_MODULATION_EDGES_HZ = np.array([0.5, 1.4, 2.8, 5.6, 14])
MODULATION_CENTRES_HZ: Doubles = np.array([1, 2, 4, 8.5])
"""Of the bands of `modulation_transfer`, which together span the STI's modulation frequencies."""

_BANDS = MEL16.count
_TREND_FRAMES = 24  # 384 ms, the segment of STOI (Taal and others, 2011)
# Independent values in one frame of each band of a noise: a Hann window ties two bins together.
_FREEDOM = np.maximum(MEL16.weights.sum(axis=0) / 1.9, 1)
_NOISE_FRAMES = 512
_RANDOM = np.random.default_rng(0)
_NOISE = _RANDOM.gamma(_FREEDOM, 1 / _FREEDOM, (_NOISE_FRAMES, _BANDS)).astype(np.float32)
_BEATS = (np.sqrt(2 * _NOISE / _FREEDOM) * _RANDOM.standard_normal(_NOISE.shape)).astype("f")
_PROBES_DB = np.arange(-20.0, 21, 8)


def _relative(power: Floats) -> Floats:
    return np.asarray(power / (power.mean(axis=-2, keepdims=True) + np.float32(1e-30)))


def modulation_transfer(dry: Floats, heard: Floats) -> Doubles:
    """How much of the dry speech's modulation is left in noiseless speech: (..., 4, 16).

    This is the speech-based STI's cross-spectral method (Drullman, Festen and Plomp, 1994), in its
    magnitude form, which a delay does not change.
    """
    size = 2 * len(dry)
    source, result = (np.fft.rfft(_relative(x) - 1, size, axis=-2) for x in (dry, heard))
    band = np.digitize(np.fft.rfftfreq(size, STEP / RATE_HZ), _MODULATION_EDGES_HZ)
    pools = (band == np.arange(1, _MODULATION_EDGES_HZ.size)[:, None]).astype(np.float32)
    cross, power = pools @ (result * source.conj()), pools @ np.abs(source) ** 2
    # Where the dry speech has no modulation, none can be lost.
    least = 1e-3 * size
    return np.asarray((np.abs(cross) + least) / (power + least), np.float64)


@kernel
def _shapes(power: Floats) -> Floats:
    """Compressed envelopes without their trend, all as strong, and less what the bands share.

    The last step is ESTOI's (Jensen and Taal, 2016): it keeps a noise that fluctuates in all bands
    at once from counting as speech.
    """
    count = len(power)
    out, sums = np.empty((count, _BANDS), np.float32), np.zeros((count + 1, _BANDS), np.float32)
    scale, energy = np.float32(0.5) / (power.sum(axis=0) / count + 1e-30), np.zeros(_BANDS, "f4")
    for frame in range(count):
        for band in range(_BANDS):
            pair = max(power[frame, band] + power[max(frame - 1, 0), band], np.float32(0))
            out[frame, band] = np.sqrt(np.sqrt(np.float32(pair * scale[band])))
            sums[frame + 1, band] = sums[frame, band] + out[frame, band]
    for frame in range(count):
        first, end = max(frame - _TREND_FRAMES // 2, 0), min(frame + _TREND_FRAMES // 2, count)
        for band in range(_BANDS):
            out[frame, band] -= (sums[end, band] - sums[first, band]) / np.float32(end - first)
            energy[band] += out[frame, band] ** 2
    gain = 1 / np.sqrt(energy + np.float32(1e-12))
    for frame in range(count):
        shared = np.float32(0)
        for band in range(_BANDS):
            out[frame, band] *= gain[band]
            shared += out[frame, band] / np.float32(_BANDS)
        for band in range(_BANDS):
            out[frame, band] -= shared
    return out


@kernel
def _correlation(a: Floats, b: Floats) -> NDArray[np.float32]:
    sums = np.zeros((3, _BANDS), np.float32)
    for frame in range(len(a)):
        for band in range(_BANDS):
            x, y = a[frame, band], b[frame, band]
            sums[0, band] += x * y
            sums[1, band] += x * x
            sums[2, band] += y * y
    return sums[0] / np.sqrt(sums[1] * sums[2] + np.float32(1e-20))  # type: ignore[no-any-return]


class SpeechEnvelopes:
    """The envelopes of clean speech, (frames, 16), with which others are compared."""

    def __init__(self, power: Floats) -> None:
        self._power = np.ascontiguousarray(power)
        self._shapes = _shapes(self._power)

    def likeness(self, other: Floats) -> Floats:
        """Each band's correlation with the envelopes of another sound."""
        return _correlation(self._shapes, _shapes(np.ascontiguousarray(other, np.float32)))

    def equivalent_snr_db(self, heard: Floats) -> Doubles:
        """The SNR in steady noise that would leave each band as like the speech as `heard` is.

        The scale is found by adding such a noise to this very speech, so it holds for any talker.
        """
        pairs = zip(self.likeness(heard), self._curves, strict=True)
        return np.array([np.interp(found, curve, _PROBES_DB) for found, curve in pairs])

    @cached_property
    def _curves(self) -> Floats:
        relative = _relative(self._power)
        noise, beats = (np.resize(x, relative.shape) for x in (_NOISE, _BEATS))
        beats = beats * np.sqrt(relative)
        mixtures = (
            g * g * relative + g * beats + noise for g in 10 ** (_PROBES_DB / 20).astype("f")
        )
        return np.asarray(np.maximum.accumulate([self.likeness(x) for x in mixtures]).T)
