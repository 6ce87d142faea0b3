"""What hearing aids and radios do to speech in noise: noise reducers, compressors and dropouts.

Each gives a gain for every bin of an STFT, from the powers of the mixture, its noise and its
speech. Their shape is (..., frames, bins).
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import signal, special
from scipy.ndimage import gaussian_filter, uniform_filter1d

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ
from earmeter_dsp.spectrogram import istft, stft

Gains = Callable[[Floats, Floats, Floats], Floats]

_DECISION_MEMORY = 0.98  # of the a priori SNR (Ephraim and Malah, 1984)


def _posterior_snr(mixture: Floats, noise: Floats) -> Floats:
    return np.asarray(mixture / (noise.mean(axis=-2, keepdims=True) + np.float32(1e-20)))


def subtraction(factor: float, floor: float = 0) -> Gains:
    """Power spectral subtraction of `factor` times the mean noise (Berouti and others, 1979)."""
    return lambda mixture, noise, _: np.sqrt(
        np.maximum(1 - factor / (_posterior_snr(mixture, noise) + 1e-9), floor**2)
    )


def _decision_directed(
    rule: Callable[[Floats, Floats], Floats], floor: float, memory: float
) -> Gains:
    """`rule` takes the a priori and the a posteriori SNR of one frame."""

    def gains(mixture: Floats, noise: Floats, speech: Floats) -> Floats:
        posterior = np.moveaxis(_posterior_snr(mixture, noise), -2, 0)
        out, last = np.empty_like(posterior), np.ones_like(posterior[0])
        for frame, now in enumerate(posterior):
            prior = memory * last + (1 - memory) * np.maximum(now - 1, 0)
            out[frame] = np.clip(rule(prior + np.float32(1e-3), now), floor, 1)
            last = out[frame] ** 2 * now
        return np.moveaxis(out, 0, -2)

    return gains


def wiener(floor: float = 0, power: float = 1, memory: float = _DECISION_MEMORY) -> Gains:
    """Scalart and Filho, 1996. Another `power` makes it gentler or harsher."""
    return _decision_directed(lambda prior, _: (prior / (1 + prior)) ** power, floor, memory)


def power_estimator(floor: float, memory: float) -> Gains:
    """The least squares estimate of each bin's power (Wolfe and Godsill, 2003)."""

    def rule(prior: Floats, posterior: Floats) -> Floats:
        share = prior / (1 + prior)
        return np.asarray(np.sqrt(share * (share + 1 / (posterior + np.float32(1e-6)))))

    return _decision_directed(rule, floor, memory)


def gate(threshold: float, floor: float) -> Gains:
    """Keeps the bins that are so many times over the mean noise, as audio editors do."""
    return lambda mixture, noise, _: np.where(
        _posterior_snr(mixture, noise) > threshold, np.float32(1), np.float32(floor)
    )


def smoothed(gains: Gains, frames: float, bins: float) -> Gains:
    """With fewer stray tones, as in hearing aids, which work in wide channels."""
    return lambda *powers: _blurred(gains(*powers), frames, bins)


def by_presence(gains: Gains, floor: float, bins: float, threshold_db: float) -> Gains:
    """Falls to the floor where a wide band seems to hold no speech (Cohen and Berdugo, 2001)."""

    def weighed(mixture: Floats, noise: Floats, speech: Floats) -> Floats:
        excess_db = 10 * np.log10(_blurred(_posterior_snr(mixture, noise), 1, bins) + 1e-9)
        present = special.expit(2 * (excess_db - threshold_db))
        own = np.maximum(gains(mixture, noise, speech), floor)
        return np.asarray(own**present * floor ** (1 - present), np.float32)

    return weighed


def _blurred(values: Floats, frames: float, bins: float) -> Floats:
    return np.asarray(gaussian_filter(values, (frames, bins), axes=(-2, -1), truncate=2))


def log_mmse(floor: float = 0) -> Gains:
    """Ephraim and Malah, 1985. Training never meets this one."""

    def rule(prior: Floats, posterior: Floats) -> Floats:
        share = prior / (1 + prior)
        return np.asarray(share * np.exp(special.exp1(share * posterior + 1e-9) / 2))

    return _decision_directed(rule, floor, _DECISION_MEMORY)


def ideal_mask(criterion_db: float, floor: float = 0) -> Gains:
    """Keeps the bins over the criterion. That helps people (Kjems and others, 2009)."""
    return lambda _, noise, speech: np.where(speech > noise * 10 ** (criterion_db / 10), 1, floor)


def blurred_mask(frames: float, bins: float, floor: float) -> Gains:
    """An ideal ratio mask that has lost its detail, as a network's has."""

    def gains(mixture: Floats, noise: Floats, speech: Floats) -> Floats:
        wanted, unwanted = (_blurred(power, frames, bins) for power in (speech, noise))
        return np.asarray(np.maximum(wanted / (wanted + unwanted + 1e-20), floor))

    return gains


def compressor(ratio: float, release_frames: float, channels: int) -> Gains:
    """Wide dynamic range compression, with its knee 20 dB under the mean level of each channel."""

    def gains(mixture: Floats, noise: Floats, speech: Floats) -> Floats:
        level = uniform_filter1d(mixture, mixture.shape[-1] // channels, axis=-1).clip(0)
        keep = np.exp(-1 / release_frames)
        level = np.maximum(level, signal.lfilter([1 - keep], [1, -keep], level, axis=-2))
        level /= level.mean(axis=-2, keepdims=True) + 1e-20
        return np.asarray(np.maximum(level, 0.01) ** ((1 / ratio - 1) / 2), np.float32)

    return gains


def processed(
    speech: Floats, noise: Floats, gains: Gains, frame: int = 512, noise_share: float = 1
) -> Floats:
    """The sum of two stems, (channels, samples), after those gains.

    With a `noise_share` of 0 it is the speech alone, as a lab would keep it for a stem.
    """
    wanted, unwanted = stft(speech, frame), stft(noise, frame)
    powers = (np.abs(x) ** 2 for x in (wanted + unwanted, unwanted, wanted))
    return istft((wanted + noise_share * unwanted) * gains(*powers).astype(np.float32))


def interruptions(size: int, lost: float, period_s: float, random: Generator) -> Floats:
    """A gain for each sample, which mutes that share of the time, regularly or at random."""
    turns = np.arange(size) / (period_s * RATE_HZ) + random.random()
    if random.random() < 0.5:
        kept = turns % 1 >= lost
    else:
        pieces = (4 * turns).astype(int)
        kept = (random.permutation(pieces[-1] + 1) >= lost * (pieces[-1] + 1))[pieces]
    return np.asarray(uniform_filter1d(kept.astype(np.float32), random.choice((1, 1, 40, 160))))


def vocoded(sound: Floats, channels: int, random: Generator, tones: bool = False) -> Floats:
    """Only the envelopes of some bands, on noise or tones (Shannon and others, 1995)."""
    edges_hz = np.geomspace(100 + 165, 7500 + 165, channels + 1) - 165  # by Greenwood's map
    smooth, out = signal.butter(2, 160, fs=RATE_HZ, output="sos"), np.zeros(sound.size)
    for low, high in pairwise(edges_hz):
        band = signal.butter(3, (low, high), "bandpass", fs=RATE_HZ, output="sos")
        part = signal.sosfilt(band, sound)
        carrier = (
            np.sin(2 * np.pi * np.sqrt(low * high) / RATE_HZ * np.arange(sound.size))
            if tones
            else random.standard_normal(sound.size)
        )
        made = signal.sosfilt(band, carrier * signal.sosfilt(smooth, np.abs(part)))
        out += made * part.std() / made.std()
    return out.astype(np.float32)
