"""The bandwidth extender: it gives the voice in the ear the spectrum that it has in open air.

A small network sets three things in each band: the gain of the inner microphone, how much of the
outer one is clean enough to use, and the level of new sound. As in the SRMR-IEM paper's chain, the
new harmonics come from a non-linearity.
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from earmeter_dsp.backlog import Backlog, hold, joined, new_backlog
from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.dense import PANEL, dense, packed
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
from earmeter_dsp.network import Stack, StackWeights
from earmeter_dsp.spectra import Spectra

# Natural logarithms of power, for the inner microphone, the outer one and the new sound: what an
# output of zero stands for, and the most that the network may ask for (39 dB, 17 dB and 0 dB).
_USUAL = np.repeat(np.array([-1, -2, -9], np.float32), BANDS)
_MOST = np.repeat(np.array([9, 4, 0], np.float32), BANDS)
# Frames of new sound are not the spectra of one waveform, and lose this much when overlapped.
_OVERLAP_LOSS = 1.5
_MOST_MAKE_UP = 4  # in power, where the two microphones cancel each other
_SPREAD = packed(np.vstack((SPREAD, np.zeros(STEP + 1))))


@cache
def _noise() -> Spectra:
    """A thousand frames, with unit power in every band."""
    white = np.random.default_rng(0).standard_normal((1, 1002 * STEP + 1), np.float32)
    (spectra,) = emphasised_spectra(white)
    return np.asarray(spectra / (np.sqrt(band_power(spectra).mean(axis=0)) @ SPREAD))


def log_gains(said: Any) -> Any:
    """From the network's output in NumPy or JAX, those three for each band: (..., 3, BANDS)."""
    gains = said.__array_namespace__().minimum(3 * said + _USUAL, _MOST)
    return gains.reshape(*said.shape[:-1], 3, BANDS)


@kernel
def _sources(inner: Floats, outer: Floats, outer_gain: float, backlogs: Any) -> Floats:
    """The samples of all whole frames: each microphone, and the inner one rectified."""
    inside, outside = joined(backlogs[0], inner), joined(backlogs[1], outer)
    whole = (inside.size - STEP - 1) // STEP * STEP
    x = np.empty((3, whole + STEP + 1), np.float32)
    for n in range(x.shape[1]):
        x[0, n], x[1, n], x[2, n] = inside[n], np.float32(outer_gain) * outside[n], abs(inside[n])
    hold(backlogs[0], inside[whole:])
    hold(backlogs[1], outside[whole:])
    return x


@kernel
def _scale(spectra: Spectra, gains: Floats) -> None:
    """By a gain in power for each frame and band."""
    by_bin = np.empty((len(spectra), len(_SPREAD) * PANEL), np.float32)
    dense(np.sqrt(gains), _SPREAD, by_bin)
    for frame in range(len(spectra)):
        for k in range(STEP + 1):
            spectra[frame, k] *= by_bin[frame, k]


@kernel
def _add(spectra: Spectra, more: Spectra) -> None:
    for frame in range(len(spectra)):
        for k in range(STEP + 1):
            spectra[frame, k] += more[frame, k]


@kernel
def _mix(
    spectra: Spectra, gains: Floats, level: Floats, outer_scale: Floats,
    shares: tuple[float, float], noises: Spectra, seen: int,
) -> None:  # fmt: skip
    """Turn the inner microphone's spectra into the result. `shares` are of harmonics and noise."""
    out, outer, harmonics = spectra[0], spectra[1], spectra[2]
    noise, own = np.empty_like(out), np.empty((4, len(out), BANDS), np.float32)
    harmonic_power = band_power(harmonics)
    for frame in range(len(out)):
        for k in range(STEP + 1):
            noise[frame, k] = noises[(seen + frame) % len(noises), k]
        for band in range(BANDS):
            made = gains[frame, 2, band] * (level[frame] if level[frame] > 1e-20 else 0)
            own[0, frame, band] = gains[frame, 0, band]
            own[1, frame, band] = gains[frame, 1, band] * outer_scale[frame]
            own[2, frame, band] = made * shares[0] / harmonic_power[frame, band]
            own[3, frame, band] = made * shares[1]
    for row, part in enumerate((out, outer, harmonics, noise)):
        _scale(part, own[row])
    # The microphones' phases differ, so their sum is brought back to the power that was asked for.
    apart, outer_power = band_power(out), band_power(outer)
    _add(out, outer)
    together = band_power(out)
    for frame in range(len(out)):
        for band in range(BANDS):
            lost = (apart[frame, band] + outer_power[frame, band]) / together[frame, band]
            apart[frame, band] = min(lost, _MOST_MAKE_UP) if outer_scale[frame] else 1
    _scale(out, apart)
    _add(out, harmonics)
    _add(out, noise)


@kernel
def _overlap(frames: Floats, size: int, tail: Floats, last: Floats, ready: Backlog) -> Floats:
    """Window, overlap and add, then undo the emphasis. All past `size` samples stays `ready`."""
    out, value = np.empty(len(frames) * STEP, np.float32), last[0]
    for frame in range(len(frames)):
        for n in range(STEP):
            value = np.float32(EMPHASIS) * value + (tail[n] + frames[frame, n] * WINDOW[n])
            tail[n] = frames[frame, STEP + n] * WINDOW[STEP + n]
            out[frame * STEP + n] = value
        value = value if abs(value) > 1e-20 else np.float32(0)
    last[0], out = value, joined(ready, out)
    hold(ready, out[size:])
    return out[:size]


class Extender(Processor):
    """Rebuilds the treble, and turns down what is not the wearer's voice."""

    delay = FRAME
    smooths_itself = follows_earpiece = True

    from_hz = Parameter(600, 400, 6000, "Hz", "log", "Lower sound is left as it is")
    gain_db = Parameter(0, -24, 12, "dB", about="The treble, re that of the voice in open air")
    made = Parameter(0.9, 0, 1, about="How much new sound is added to what the microphones caught")
    breath = Parameter(0.3, 0, 1, about="The share of noise in the new sound")
    outer = Parameter(1, 0, 1, scale="switch", about="Whether it may use the outer microphone")

    def __init__(self, weights: StackWeights, source_rate_hz: int) -> None:
        # Narrow-band speech ends at 3.4 kHz (ITU-T G.712), and new sound must not lie past that.
        self._edge_hz = 0.425 * source_rate_hz
        self._features, self._stack = ExtenderFeatures(), Stack(weights)
        self._pending = new_backlog(STEP + 1, FRAME), new_backlog(STEP + 1, FRAME)
        self._made = np.zeros(STEP, np.float32), np.zeros(1, np.float32), new_backlog(STEP)
        self._frames = 0

    def process(self, inner: Floats, outer: Floats) -> Floats:
        spectra = emphasised_spectra(_sources(inner, outer, float(self.outer), self._pending))
        frames = np.fft.irfft(self._extended(spectra), norm="forward")
        return _overlap(np.asarray(frames, np.float32), inner.size, *self._made)

    def _extended(self, spectra: Spectra) -> Spectra:
        described = self._features.push(band_power(spectra[0]), band_power(spectra[1]))
        exponents, factors = _shaping(self.from_hz, self.gain_db, self._edge_hz)
        said = np.maximum(log_gains(self._stack.push(described.features)), -30)
        gains, made = np.exp(said * exponents) * factors, self.made**2 * _OVERLAP_LOSS
        shares = made * (1 - self.breath), made * self.breath
        _mix(spectra, gains, described.level, described.outer_scale, shares, _noise(), self._frames)
        self._frames += len(gains)
        return np.asarray(spectra[0])


@lru_cache(maxsize=8)
def _shaping(from_hz: float, gain_db: float, edge_hz: float) -> Floats:
    """The exponent of each of the network's gains, and then its factor: (2, 3, BANDS).

    The change comes in over the octave above `from_hz`, and `gain_db` over that above 600 Hz.
    """
    inside = np.interp(CENTRES_HZ, (0.9 * edge_hz, 1.1 * edge_hz), (1, 0))
    share, trim = (
        np.minimum(_octave_above(from_hz), inside),
        10 ** (_octave_above(600) * gain_db / 10),
    )
    whole, added = np.ones(BANDS), share**2 * trim
    return np.array(((share, whole, whole), (trim**share, added, added)), np.float32)


def _octave_above(hz: float) -> Floats:
    """For each band, 0 up to a frequency, and 1 from twice that."""
    return np.log2(np.minimum(np.maximum(CENTRES_HZ / hz, 1), 2), dtype=np.float32)
