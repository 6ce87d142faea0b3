"""What the network sees of one channel in each hop. None of it depends on the gain."""

from typing import Any

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.dense import dense, packed
from earmeter_dsp.lanes import filled, fma, load, store
from earmeter_dsp.noise_floor import fresh_state, track
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, MEL16, Spectra

_BANDS = MEL16.count
_FIRST_BIN, _BINS = 3, 64  # 94 Hz to 2 kHz, where harmonics are resolved
_PITCHES, _PITCH_GROUPS = 64, 8
_ALL_BINS = BIN_HZ.size - 1
_REACH = 5  # bins each way that make a bin's neighbourhood
_NEIGHBOURS = np.minimum(np.arange(_BINS, dtype=np.float32), _REACH) + (_REACH + 1)
_DEPTH = 1e-9  # nothing 90 dB under the loudest band is looked at

BY_BAND = FRAMES_PER_HOP + 4
"""The features start with this many groups of 16, which have one value for each Mel band."""
VOICE_FEATURES = BY_BAND * _BANDS + FRAMES_PER_HOP * _PITCH_GROUPS


def _pitch_templates() -> Floats:
    """For each pitch, a cosine over frequency that peaks at its harmonics."""
    hz = BIN_HZ[_FIRST_BIN : _FIRST_BIN + _BINS, None]
    pitch_hz = np.geomspace(80, 420, _PITCHES)
    templates = np.cos(2 * np.pi * hz / pitch_hz) * (hz > pitch_hz / 2) / np.sqrt(hz + 200)
    return packed(
        np.vstack((templates / np.linalg.norm(templates, axis=0) / 2, np.zeros(_PITCHES)))
    )


_PITCH_TEMPLATES = _pitch_templates()


@kernel
def _levels(power: Floats, extremes: Floats, seen: int, usual: Floats, out: Floats) -> None:
    """Each frame over the floor, the floor under the loudest band, ceiling and usual level."""
    for hop in range(len(out)):
        first = hop * FRAMES_PER_HOP
        floor, ceiling = (
            extremes[0, first + FRAMES_PER_HOP - 1],
            extremes[1, first + FRAMES_PER_HOP - 1],
        )
        loudest = np.float32(1e-18)
        for band in range(_BANDS):
            loudest = max(loudest, ceiling[band])
        least = np.float32(_DEPTH) * loudest
        for band in range(_BANDS):
            base = floor[band] + least
            mean, log_base = 0.0, np.log(base)
            for frame in range(FRAMES_PER_HOP):
                rise = np.log((power[first + frame, band] + least) / base + np.float32(0.01))
                out[hop, frame * _BANDS + band] = 0.3 * rise - 0.6
                mean += rise / FRAMES_PER_HOP
            usual[band] += max(0.04, 1 / (seen + hop + 1)) * (mean + log_base - usual[band])
            usual[band] = min(max(usual[band], log_base - 3), log_base + 12)
            out[hop, (FRAMES_PER_HOP + 2) * _BANDS + band] = 0.4 * (usual[band] - log_base) - 0.6
            out[hop, FRAMES_PER_HOP * _BANDS + band] = 0.2 * (log_base - np.log(loudest)) + 1.5
            span = (ceiling[band] + least) / base
            out[hop, (FRAMES_PER_HOP + 1) * _BANDS + band] = 0.3 * np.log(span) - 1


@kernel
def _peakiness(spectra: Spectra, weights: Floats, power: Floats, out: Floats) -> None:
    """How unevenly each band's power is spread over the bins and frames of a hop."""
    roots, sums = np.empty(_ALL_BINS, np.float32), np.empty((2, _BANDS), np.float32)
    for hop in range(len(out)):
        roots[:] = 0
        for frame in range(hop * FRAMES_PER_HOP, (hop + 1) * FRAMES_PER_HOP):
            row = spectra[frame]
            for k in range(_ALL_BINS):
                roots[k] += np.sqrt(
                    np.sqrt(row[k].real ** 2 + row[k].imag ** 2 + np.float32(1e-30))
                )
        pooled = widths = filled(0, _BANDS)
        for k in range(_ALL_BINS):
            share = load(weights, k * _BANDS, _BANDS)
            pooled, widths = fma(roots[k], share, pooled), widths + share
        store(sums, 0, pooled)
        store(sums, _BANDS, widths)
        for band in range(_BANDS):
            cells, energy = FRAMES_PER_HOP * sums[1, band], 1e-28
            for frame in range(hop * FRAMES_PER_HOP, (hop + 1) * FRAMES_PER_HOP):
                energy += power[frame, band]
            ratio = energy / cells / (np.float64(sums[0, band]) / cells) ** 4
            out[hop, (FRAMES_PER_HOP + 3) * _BANDS + band] = 1.5 * np.log(ratio) - 1


@kernel
def _harmonics(spectra: Spectra, templates: Floats, steady: Floats, out: Floats) -> None:
    """How well each frame's ripple fits a pitch in each of eight ranges, steady tones aside."""
    ripple = np.empty((len(spectra), _BINS), np.float32)
    fit = np.empty((len(spectra), _PITCHES), np.float32)
    size = np.zeros(_BINS + 2 * _REACH, np.float32)
    for frame in range(len(spectra)):
        for k in range(_BINS + _REACH):
            value = spectra[frame, _FIRST_BIN + k]
            power = value.real * value.real + value.imag * value.imag + np.float32(1e-30)
            size[_REACH + k] = np.sqrt(np.sqrt(power))
        for k in range(_BINS):
            around = np.float32(0)
            for near in range(2 * _REACH + 1):
                around += size[k + near]
            relative = np.float32(2) * (size[_REACH + k] * _NEIGHBOURS[k] / around - np.float32(1))
            ripple[frame, k] = relative - steady[k]
            steady[k] += np.float32(0.04) * ripple[frame, k] + np.float32(1e-20)
    dense(ripple, templates, fit)
    for frame in range(len(spectra)):
        hop, place = divmod(frame, FRAMES_PER_HOP)
        start = VOICE_FEATURES - (FRAMES_PER_HOP - place) * _PITCH_GROUPS
        for group in range(_PITCH_GROUPS):
            best = fit[frame, group * _PITCHES // _PITCH_GROUPS]
            for pitch in range(1, _PITCHES // _PITCH_GROUPS):
                best = max(best, fit[frame, group * _PITCHES // _PITCH_GROUPS + pitch])
            out[hop, start + group] = best


@kernel
def voice_features(spectra: Spectra, state: Any) -> tuple[Floats, Floats]:
    """`VoiceFeatures.push` for other kernels."""
    weights, templates, smooth, extremes, usual, steady, counter = state
    count, seen = len(spectra) // FRAMES_PER_HOP, counter[0]
    counter[0] += count
    out = np.empty((count, VOICE_FEATURES), np.float32)
    by_hop = np.empty((3, count, _BANDS), np.float32)
    power = np.empty((len(spectra), _BANDS), np.float32)
    bin_power = np.empty(_ALL_BINS, np.float32)
    for frame in range(len(spectra)):
        row = spectra[frame]
        for k in range(_ALL_BINS):
            bin_power[k] = row[k].real ** 2 + row[k].imag ** 2
        even = odd = filled(0, _BANDS)
        for k in range(0, _ALL_BINS, 2):
            even = fma(bin_power[k], load(weights, k * _BANDS, _BANDS), even)
            odd = fma(bin_power[k + 1], load(weights, (k + 1) * _BANDS, _BANDS), odd)
        store(power, frame * _BANDS, even + odd)
    tracked = np.empty((2, len(spectra), _BANDS), np.float32)
    track(power, seen * FRAMES_PER_HOP, smooth, extremes, tracked)
    _levels(power, tracked, seen, usual, out)
    _peakiness(spectra, weights, power, out)
    _harmonics(spectra, templates, steady, out)
    for hop in range(len(out)):
        first, mean = hop * FRAMES_PER_HOP, filled(0, _BANDS)
        for frame in range(first, first + FRAMES_PER_HOP):
            mean = fma(load(power, frame * _BANDS, _BANDS), 1 / FRAMES_PER_HOP, mean)
        store(by_hop[0], hop * _BANDS, mean)
        for side in range(2):
            store(
                by_hop[1 + side],
                hop * _BANDS,
                load(tracked[side], (first + FRAMES_PER_HOP - 1) * _BANDS, _BANDS),
            )
    return out, by_hop


class VoiceFeatures:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        usual, steady = np.zeros(_BANDS, np.float32), np.zeros(_BINS, np.float32)
        memory = *fresh_state(_BANDS), usual, steady, np.zeros(1, np.intp)
        self.state = MEL16.weights, _PITCH_TEMPLATES, *memory

    def push(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """From whole hops, their features and their Mel-16 power, floor and ceiling."""
        return voice_features(spectra, self.state)
