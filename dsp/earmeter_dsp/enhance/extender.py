"""The bandwidth extender: it rebuilds the treble that tissue does not carry into the ear.

As in the paper's chain, new harmonics come from a non-linearity. A small network sets their level
in each band, and the gain of whatever treble the microphone did catch.
"""

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.enhance.extender_features import (
    BANDS,
    CENTRES_HZ,
    EMPHASIS,
    FRAME,
    SPREAD,
    STEP,
    WINDOW,
    ExtenderFeatures,
    band_power,
    emphasised_spectra,
)
from earmeter_dsp.enhance.processor import Parameter, Processor
from earmeter_dsp.estimator.network import Stack, StackWeights
from earmeter_dsp.spectra import Spectra

MOST_LOG_GAIN = 9.0
"""Of a band's power: 39 dB."""
MADE_OFFSET = -9.0

# Frames of new sound are not the spectra of one waveform, and lose this much when overlapped.
_OVERLAP_LOSS = 1.5
_NOISE = emphasised_spectra(np.random.default_rng(0).standard_normal(1002 * STEP + 1, np.float32))
_NOISE /= np.sqrt(band_power(_NOISE).mean(axis=0)) @ SPREAD


def shaping(said: Floats, level: Floats) -> tuple[Floats, Floats]:
    """From the network's output, each band's gain in power, and the power to add to it."""
    gain = np.exp(np.clip(3 * said[:, :BANDS], -20, MOST_LOG_GAIN))
    return gain, level[:, None] * np.exp(np.clip(3 * said[:, BANDS:] + MADE_OFFSET, -20, 0))


@kernel
def _overlap(frames: Floats, tail: Floats, last: Floats) -> Floats:
    """Window, overlap and add, then undo the emphasis."""
    out, value = np.empty(len(frames) * STEP, np.float32), last[0]
    for frame in range(len(frames)):
        for n in range(STEP):
            value = np.float32(EMPHASIS) * value + (tail[n] + frames[frame, n] * WINDOW[n])
            tail[n] = frames[frame, STEP + n] * WINDOW[STEP + n]
            out[frame * STEP + n] = value
        value = value if abs(value) > 1e-20 else np.float32(0)
    last[0] = value
    return out


class Extender(Processor):
    """Rebuilds the treble."""

    delay = FRAME
    smooths_itself = True

    from_hz = Parameter(600, 400, 6000, "Hz", "log", "Lower sound is left as it is")
    gain_db = Parameter(0, -24, 12, "dB", about="The treble, re that of average speech")
    made = Parameter(0.7, 0, 1, about="How much new sound is added to what the microphone caught")
    breath = Parameter(0.3, 0, 1, about="The share of noise in the new sound")

    def __init__(self, weights: StackWeights, source_rate_hz: int) -> None:
        # Narrow-band speech ends at 3.4 kHz (ITU-T G.712), and new sound must not lie past that.
        edge_hz = 0.425 * source_rate_hz
        self._inside = np.interp(CENTRES_HZ, (0.9 * edge_hz, 1.1 * edge_hz), (1, 0))
        self._features, self._stack = ExtenderFeatures(), Stack(weights)
        self._pending, self._ready = np.zeros(STEP + 1, np.float32), np.zeros(STEP, np.float32)
        self._tail, self._last = np.zeros(STEP, np.float32), np.zeros(1, np.float32)
        self._frames = 0

    def process(self, inner: Floats, outer: Floats) -> Floats:
        x = np.concatenate((self._pending, inner))
        whole = (x.size - STEP - 1) // STEP * STEP
        self._pending, ready = x[whole:], self._ready
        if whole:
            frames = np.asarray(
                np.fft.irfft(self._extended(x[: whole + STEP + 1]), norm="forward"), np.float32
            )
            ready = np.concatenate((ready, _overlap(frames, self._tail, self._last)))
        self._ready = ready[inner.size :]
        return ready[: inner.size]

    def _extended(self, x: Floats) -> Spectra:
        spectra = emphasised_spectra(x)
        level, features = self._features.push(band_power(spectra))
        gain, made = shaping(self._stack.push(features), level)
        # The change comes in over the octave above `from_hz`.
        rise = np.log2(np.maximum(CENTRES_HZ / self.from_hz, 1))
        share = np.minimum(rise, self._inside).astype(np.float32)
        trim = np.float32(10 ** (self.gain_db / 10))
        made *= share**2 * (trim * self.made**2 * _OVERLAP_LOSS * (level[:, None] > 1e-20))
        harmonics = emphasised_spectra(np.abs(x))
        noise = _NOISE[np.arange(self._frames, self._frames + len(spectra)) % len(_NOISE)]
        self._frames += len(spectra)
        spectra *= (trim * gain) ** (share / 2) @ SPREAD
        spectra += harmonics * (np.sqrt(made * (1 - self.breath) / band_power(harmonics)) @ SPREAD)
        spectra += noise * (np.sqrt(made * self.breath) @ SPREAD)
        return spectra
