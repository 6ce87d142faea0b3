"""What the quality network sees in each hop.

Nothing here depends on the gain or on a DC offset, and nothing remembers more than the loudest band
of the last 1.5 s. So what came before a sentence hardly moves its score.
"""

import numpy as np

from earmeter_dsp import band_network
from earmeter_dsp.core import Floats, kernel, summed
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, HOP, MEL16, Spectra
from earmeter_dsp.speech_gate import Voice
from earmeter_dsp.voice_features import BY_BAND, VOICE_FEATURES

BANDS, _PLACES = band_network.BANDS, 8
# Each band has eight places. Up to 2 kHz a place is one bin, and shows single harmonics. Resampling
# rolls off above 7.2 kHz, so the last band ends there, and the rate of delivery does not count.
_PLACE_EDGES = np.append(np.arange(2, 66), np.geomspace(66, 230, 65).round()).astype(np.intp)
_PLACE_EDGES = np.maximum(_PLACE_EDGES, _PLACE_EDGES[0] + np.arange(_PLACE_EDGES.size))
BAND_EDGES = _PLACE_EDGES[::_PLACES].copy()
"""The first bin of each band, and the end of the last."""
_BINS = BIN_HZ.size - 1
# Of the loudest band, in each bin: -72 dB. It hides what a resampler or 16 bits leave in an empty
# band, so narrow-band speech is the same in a file of any rate.
_FLOOR = np.float32(6e-8)
_QUIET = np.float32(1e-4)  # likewise for the energy of a quarter hop: -64 dB in each sample
_PIECES = 16  # of a hop: 4 ms each

# A band's features: its level, that of each frame and of each place, four statistics, its share of
# the hop, and its spectrogram.
_LEVEL, _FRAMES, _SHAPE = 0, 1, 1 + FRAMES_PER_HOP
_FLATNESS, _FLUX, _STEADY_PHASE, _LOBE_PHASE, _SHARE, _PATCH = range(13, 19)
BAND_FEATURES = _PATCH + FRAMES_PER_HOP * _PLACES
_TEMPORAL = 4 * FRAMES_PER_HOP + _PIECES
_FIRST_PITCH = BY_BAND * MEL16.count  # of the speech gate's features, which end with harmonics
SHARED_FEATURES = _TEMPORAL + BANDS + VOICE_FEATURES - _FIRST_PITCH


@kernel
def _bin_statistics(frames: Spectra, scale: float, power: Floats, sums: Floats) -> None:
    """The power of each frame and bin of a hop, and sums over its frames for each bin."""
    root = np.empty((FRAMES_PER_HOP, _BINS), np.float32)
    sums[:] = _FLOOR
    for frame in range(FRAMES_PER_HOP):
        for k in range(_BINS):
            z = frames[frame, k]
            power[frame, k] = (z.real * scale) ** 2 + (z.imag * scale) ** 2 + _FLOOR
            root[frame, k] = np.sqrt(np.sqrt(power[frame, k]))
            sums[0, k] += root[frame, k]
            sums[1, k] += np.float32(1) / root[frame, k]
    for frame in range(1, FRAMES_PER_HOP):
        for k in range(_BINS):
            sums[2, k] += abs(root[frame, k] - root[frame - 1, k])
    for frame in range(1, FRAMES_PER_HOP - 1):
        for k in range(_BINS - 2):
            z, before, after = frames[frame, k] * scale, frames[frame - 1, k], frames[frame + 1, k]
            # A steady partial advances its phase evenly from frame to frame.
            bend = (before * scale) * (after * scale) * (z * z).conjugate()
            size = root[frame - 1, k] * root[frame + 1, k] * root[frame, k] ** 2
            sums[3, k] += bend.real / size / np.sqrt(size)
            sums[4, k] += np.sqrt(size)
            # Within one partial's lobe, neighbouring bins alternate in sign.
            step = z * (frames[frame, k + 1] * scale).conjugate()
            sums[5, k] += step.real / (root[frame, k] * root[frame, k + 1])
            sums[6, k] += root[frame, k] * root[frame, k + 1]


@kernel
def _compressed(ratio: float) -> float:
    """A ratio of powers around 1, as a feature around 0."""
    return np.float32(3) * np.sqrt(np.sqrt(ratio)) - np.float32(2.5)  # type: ignore[no-any-return]


@kernel
def _spectral(spectra: Spectra, loudest: Floats, out: Floats) -> None:
    power, sums = np.empty((FRAMES_PER_HOP, _BINS), np.float32), np.empty((7, _BINS), np.float32)
    patch = np.empty((FRAMES_PER_HOP, _PLACES, BANDS), np.float32)
    level, totals = np.empty(BANDS, np.float32), np.empty(7, np.float32)
    for hop in range(len(out)):
        frames, own = spectra[hop * FRAMES_PER_HOP : (hop + 1) * FRAMES_PER_HOP], out[hop]
        _bin_statistics(frames, np.float32(1) / np.sqrt(loudest[hop]), power, sums)
        for place in range(BANDS * _PLACES):
            a = b = c = d = np.float32(0)
            for k in range(np.uint64(_PLACE_EDGES[place]), np.uint64(_PLACE_EDGES[place + 1])):
                a, b, c, d = a + power[0, k], b + power[1, k], c + power[2, k], d + power[3, k]
            share = np.float32(1) / np.float32(_PLACE_EDGES[place + 1] - _PLACE_EDGES[place])
            for frame, total in enumerate((a, b, c, d)):
                patch[frame, place % _PLACES, place // _PLACES] = total * share
        own[:_FLATNESS] = 0
        for frame in range(FRAMES_PER_HOP):
            for place in range(_PLACES):
                for band in range(BANDS):
                    own[_FRAMES + frame, band] += patch[frame, place, band] / np.float32(_PLACES)
                    own[_SHAPE + place, band] += patch[frame, place, band] / np.float32(4)
        for band in range(BANDS):
            level[band] = (own[1, band] + own[2, band] + own[3, band] + own[4, band]) / np.float32(
                4
            )
        for row in range(_FRAMES, _FLATNESS):
            for band in range(BANDS):
                own[row, band] = _compressed(own[row, band] / level[band])
        for row in range(FRAMES_PER_HOP * _PLACES):
            for band in range(BANDS):
                ratio = patch[row // _PLACES, row % _PLACES, band] / level[band]
                own[_PATCH + row, band] = _compressed(ratio)
        log_total = np.log(summed(level))
        for band in range(BANDS):
            first, last = np.uint64(BAND_EDGES[band]), np.uint64(BAND_EDGES[band + 1])
            for row in range(totals.size):
                total = np.float32(0)
                for k in range(first, last):
                    total += sums[row, k]
                totals[row] = total
            count, log_level = np.float32(FRAMES_PER_HOP * (last - first)), np.log(level[band])
            own[_LEVEL, band] = 0.25 * log_level + 2.5
            own[_SHARE, band] = 0.3 * (log_level - log_total) + 1.5
            own[_FLATNESS, band] = 2 * np.log(totals[0] * totals[1] / count**2) - 0.5
            own[_FLUX, band] = 8 * totals[2] / totals[0] - 2
            own[_STEADY_PHASE, band] = 2 * totals[3] / totals[4]
            own[_LOBE_PHASE, band] = 4 * totals[5] / totals[6] + 2


@kernel
def _temporal(samples: Floats, loudest: Floats, out: Floats) -> None:
    """Pulses, clipping and holes in the waveform of each quarter hop, and its 4 ms envelope."""
    quarter, piece = HOP // FRAMES_PER_HOP, HOP // _PIECES
    edge = np.empty(quarter, np.float32)
    for hop in range(len(out)):
        scale = np.float32(1) / np.sqrt(loudest[hop])
        for part in range(FRAMES_PER_HOP):
            x = samples[hop, part * quarter : (part + 1) * quarter]
            mean, second, plain = summed(x) / np.float32(quarter), _QUIET, _QUIET
            third, fourth = np.float32(0), np.float32(3 / quarter) * _QUIET * _QUIET
            fat, edge[0] = fourth, 0
            for n in range(1, quarter):
                edge[n] = (x[n] - x[n - 1]) * scale
            for n in range(quarter):
                value, square = (x[n] - mean) * scale, edge[n] * edge[n]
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
                energy = _QUIET / 4
                for n in range(small * piece, (small + 1) * piece):
                    energy += edge[n] * edge[n]
                out[hop, at + 4 * FRAMES_PER_HOP + small] = 0.4 * np.log(4 * energy / second + 1e-5)


@kernel
def _features(
    samples: Floats, spectra: Spectra, ceiling: Floats, voice_features: Floats
) -> tuple[Floats, Floats]:
    by_band = np.empty((len(samples), BAND_FEATURES, BANDS), np.float32)
    shared = np.empty((len(samples), SHARED_FEATURES), np.float32)
    loudest = np.full(len(samples), 1e-18, np.float32)
    for hop in range(len(samples)):
        for power in ceiling[hop]:
            loudest[hop] = max(loudest[hop], power)
    _spectral(spectra, loudest, by_band)
    _temporal(samples, loudest, shared)
    for hop in range(len(samples)):
        for band in range(BANDS):
            shared[hop, _TEMPORAL + band] = by_band[hop, _LEVEL, band]
        for n in range(VOICE_FEATURES - _FIRST_PITCH):
            shared[hop, _TEMPORAL + BANDS + n] = voice_features[hop, _FIRST_PITCH + n]
    return by_band, shared


def quality_features(samples: Floats, voice: Voice) -> tuple[Floats, Floats]:
    """From whole hops at 16 kHz, (hops, HOP), and the gate's findings in them.

    Returns the features by band, (hops, BAND_FEATURES, 16), and those of all bands together.
    """
    return _features(samples, voice.spectra, voice.ceiling, voice.features)
