"""Synthetic noises, to give training far more variety than the recordings have."""

from collections.abc import Callable, Sequence

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.filters import SPEECH_SPECTRUM
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies.corpus import Corpus, excerpt

_KNOTS_HZ = np.geomspace(40, 8000, 12)


def pick[Item](items: Sequence[Item], random: Generator) -> Item:
    return items[int(random.integers(len(items)))]


def log_uniform(least: float, most: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def unit(sound: Floats | Doubles) -> Floats:
    return np.asarray(sound / (sound.std() + 1e-12), np.float32)


def curve(
    hz: Doubles, knots_hz: Sequence[float] | Doubles, gain_db: Sequence[float] | Doubles
) -> Floats:
    """Amplitude gains through these points."""
    return np.asarray(10 ** (np.interp(hz, knots_hz, gain_db) / 20), np.float32)


def colour(hz: Doubles, depth_db: float, tilt_db: float, random: Generator) -> Floats:
    """A random smooth gain, falling by `tilt_db` an octave."""
    bumps_db = depth_db * random.standard_normal(_KNOTS_HZ.size)
    return curve(hz, _KNOTS_HZ, bumps_db - tilt_db * np.log2(_KNOTS_HZ / 500))


def _filtered(sound: Floats, gain: Callable[[Doubles], Floats]) -> Floats:
    return unit(fft.irfft(fft.rfft(sound) * gain(fft.rfftfreq(sound.size, 1 / RATE_HZ))))


def _wander(size: int, rate_hz: float, random: Generator) -> Floats:
    knots = random.standard_normal(int(size / RATE_HZ * rate_hz) + 2)
    return np.interp(np.linspace(0, knots.size - 1, size), range(knots.size), knots).astype(
        np.float32
    )


def steady(data: Corpus, size: int, random: Generator) -> Floats:
    white, kind = random.standard_normal(size, np.float32), random.random()
    if kind < 0.25:
        talker = np.abs(fft.rfft(excerpt(pick(data.talkers, random), size, random))) ** 2
        return _filtered(white, lambda _: np.sqrt(np.abs(uniform_filter1d(talker, size // 200))))
    if kind < 0.45:
        return _filtered(white, lambda hz: curve(hz, *SPEECH_SPECTRUM) * colour(hz, 2, 0, random))
    depth_db, tilt_db = pick((0, 2, 4, 9), random), pick((0, 3, 6, random.uniform(-3, 10)), random)
    return _filtered(white, lambda hz: colour(hz, depth_db, tilt_db, random))


def _envelope(data: Corpus, size: int, random: Generator) -> Floats:
    kind = random.random()
    if kind < 0.35:
        voices = babble(data, size, random, int(random.integers(1, 6)))
        return np.asarray(np.abs(uniform_filter1d(np.abs(voices), int(random.integers(100, 800)))))
    if kind < 0.6:
        depth = random.uniform(0.2, 1.3)
        return np.asarray(np.exp(depth * _wander(size, log_uniform(0.5, 20, random), random)))
    wave = np.sin(
        np.arange(size, dtype=np.float32) * (2 * np.pi * log_uniform(0.5, 30, random) / RATE_HZ)
    )
    if kind < 0.8:
        wave = np.clip(20 * (wave + random.uniform(-0.6, 0.6)), -1, 1)
    return np.asarray(1 + min(1, random.uniform(0.4, 1.4)) * wave, np.float32)


def modulated(data: Corpus, size: int, random: Generator) -> Floats:
    layers = pick((1, 1, 1, 2, 3), random)
    return unit(
        np.sum(
            [steady(data, size, random) * _envelope(data, size, random) for _ in range(layers)],
            axis=0,
        )
    )


def _periodic(pitch_hz: Floats | Doubles, harmonics: int, random: Generator) -> Floats:
    count = max(1, min(harmonics, int(7800 / pitch_hz.max())))
    partials = np.arange(1, count + 1) ** -random.uniform(0, 2) * np.exp(
        random.normal(0, 0.7, count)
    )
    cycle = fft.irfft(np.append(0, partials * np.exp(2j * np.pi * random.random(count))), 8192)
    return unit(
        cycle[(np.cumsum(pitch_hz, dtype=np.float64) * (8192 / RATE_HZ)).astype(int) % 8192]
    )


def tonal(data: Corpus, size: int, random: Generator) -> Floats:
    """Tones, hums, engines, sirens, sweeps and alarms."""
    sound = np.zeros(size, np.float32)
    for _ in range(pick((1, 1, 1, 2, 4), random)):
        harmonics = pick((1, 1, 5, 60), random)
        base_hz = log_uniform(80, 5000, random) if harmonics == 1 else log_uniform(25, 900, random)
        drift = pick((0, 0, 0.01, 0.1, 0.4), random) * _wander(
            size, log_uniform(0.2, 5, random), random
        )
        sound += _periodic(np.minimum(base_hz * np.exp(drift), 7500), harmonics, random)
    return unit(sound * _envelope(data, size, random) if random.random() < 0.4 else sound)


def _struck(size: int, starts: Doubles, decay_s: float, gains: Doubles) -> Floats:
    latest = np.maximum(np.searchsorted(starts, np.arange(size), "right") - 1, 0)
    since_s = np.abs(np.arange(size) - starts[latest]) / RATE_HZ
    return np.asarray(gains[latest] * np.exp(-np.minimum(since_s / decay_s, 30)), np.float32)


def knocks(data: Corpus, size: int, random: Generator) -> Floats:
    """Hammering, footsteps, typing and clatter."""
    gaps = random.exponential(1, 400) if random.random() < 0.6 else np.ones(400)
    starts = np.cumsum(gaps) * RATE_HZ / log_uniform(0.7, 15, random) - RATE_HZ / 2
    body = steady(data, size, random)
    if random.random() < 0.4:
        body = _periodic(np.full(size, log_uniform(100, 2500, random)), 6, random) + 0.3 * body
    return unit(
        body * _struck(size, starts, log_uniform(0.003, 0.2, random), random.lognormal(0, 0.6, 400))
    )


def rumble(data: Corpus, size: int, random: Generator) -> Floats:
    """Wind, thunder and traffic: nearly all bass, in slow swells, over a faint hiss or clatter."""
    corner_hz, order = log_uniform(30, 400, random), random.uniform(1, 3)
    bass = _filtered(
        random.standard_normal(size, np.float32),
        lambda hz: np.asarray((1 + (hz / corner_hz) ** 2) ** (-order / 2), np.float32),
    )
    swell = np.exp(random.uniform(0, 1.5) * _wander(size, log_uniform(0.3, 6, random), random))
    over = pick((steady, modulated, knocks, recorded), random)(data, size, random)
    return unit(unit(bass * swell) + over * 10 ** -random.uniform(0.5, 2.5))


def music(data: Corpus, size: int, random: Generator) -> Floats:
    beat = RATE_HZ * random.uniform(0.1, 0.4)
    sound = knocks(data, size, random) * pick((0, 0.3, 1), random)
    for _ in range(random.integers(1, 5)):
        starts = np.cumsum(random.choice([1, 1, 2, 4], 100)) * beat - 4 * beat
        notes_hz = log_uniform(70, 700, random) * 2 ** (random.integers(0, 13, 100) / 12)
        pitch_hz = notes_hz[np.searchsorted(starts, np.arange(size), "right") - 1]
        decay = _struck(size, starts, log_uniform(0.1, 3, random), random.lognormal(0, 0.3, 100))
        sound = sound + _periodic(pitch_hz, pick((3, 10, 30), random), random) * decay
    return unit(sound)


def babble(data: Corpus, size: int, random: Generator, talkers: int = 0) -> Floats:
    count = talkers or pick((4, 4, 5, 6, 8, 8, 12, 20), random)
    return unit(
        np.sum([excerpt(pick(data.talkers, random), size, random) for _ in range(count)], axis=0)
    )


def recorded(data: Corpus, size: int, random: Generator) -> Floats:
    return unit(excerpt(pick(pick(list(data.noises.values()), random), random), size, random))


def warped(data: Corpus, size: int, random: Generator) -> Floats:
    """A recording at any speed, perhaps backwards, with its swells deepened or evened out."""
    speed = log_uniform(0.25, 2, random)
    sound = recorded(data, int(size * speed) + 64, random)[:: pick((1, 1, -1), random)]
    sound = soxr.resample(sound, RATE_HZ * speed, RATE_HZ, "LQ")[:size]
    power = np.abs(uniform_filter1d(sound**2, int(log_uniform(200, 4000, random))))
    return unit(sound * (power + np.float32(1e-3)) ** random.uniform(-0.3, 0.4))


def any_noise(data: Corpus, size: int, random: Generator, voices: bool = True) -> Floats:
    """A noise with no talker to follow in it."""
    makers = (steady, modulated, tonal, knocks, music, babble, recorded)
    shares = np.array((0.2, 0.13, 0.07, 0.05, 0.04, 0.13 * voices, 0.38))
    return makers[random.choice(7, p=shares / shares.sum())](data, size, random)
