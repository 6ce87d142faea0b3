"""Simulated examples for the estimator, labelled by the listener model from their stems."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earmeter_dsp.binaural import listener
from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB, band_snrs, moments, speech_hops
from earmeter_dsp.binaural.estimator.pair_features import PairFeatures
from earmeter_dsp.core import Flags, Floats, decibels, hops
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, MEL16, STEP, ShortTimeSpectra, Spectra
from earmeter_dsp.voice_features import VoiceFeatures
from scripts.studies import noises
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.noises import pick
from scripts.studies.scenes import Field, Place

HOPS = 80
SIZE = HOPS * FRAMES_PER_HOP * STEP
PER_PLACE = 16
FEATURE_STEP = 1 / 24
"""Features are stored as bytes, in steps of this."""

_FIELDS: tuple[Field, ...] = ("point", "point", "point", "point", "moving", "diffuse")
_OCTAVES_HZ = (60, 125, 250, 500, 1000, 2000, 4000, 8000)
_OCCLUDED_DB = np.array([14, 12, 8, 0, -12, -20, -35, -50])


class Examples(NamedTuple):
    """Each field has the examples on its first axis."""

    features: NDArray[Any]  # (2 ears, hops, voice + pair features)
    presence: NDArray[Any]  # (3, hops): any audible talker in each ear, then the target in both
    share: NDArray[Any]  # (2 ears, hops, 16): the target's share of the power
    level_db: NDArray[Any]  # (2 ears, hops, 16): the mixture
    noise_db: NDArray[Any]  # (2 ears, hops, 16): the noise under that, averaged in dB
    unmasking_db: NDArray[Any]  # (hops, 16)
    windows: NDArray[Any]  # (3, hops): which hops each window covers
    snrs_db: NDArray[Any]  # (3, 5, 16)
    effective_db: NDArray[Any]  # (3, 4)
    contested: NDArray[Any]  # whether another talker competes
    weight: NDArray[
        Any
    ]  # of the windows: a voice that is dull for reasons unseen says little of them


def _spectra(ears: Floats) -> Spectra:
    spectra = np.stack([ShortTimeSpectra().push(ear) for ear in ears])
    return np.asarray(spectra / (np.sqrt(np.mean(np.abs(spectra) ** 2)) + np.float32(1e-12)))


def _switched(sound: Floats, random: Generator, off_db: float) -> Floats:
    """Turn a stretch of a sound down; it may reach either end."""
    start = random.uniform(-0.4, 0.9) * SIZE
    inside = np.abs(np.arange(SIZE) - start - (half := random.uniform(0.05, 0.35) * SIZE)) < half
    fade = uniform_filter1d(inside.astype(np.float32), pick((1, 80, 800, 8000), random)).clip(0, 1)
    return np.asarray(sound * (1 - fade + fade * np.float32(10 ** (off_db / 20))))


def _talker(data: Corpus, place: Place, azimuth_deg: float) -> Spectra:
    random = place.random
    speech = excerpt(pick(data.talkers, random), SIZE, random)
    if random.random() < 0.2:
        speech = _switched(speech, random, -200)
    return _spectra(place.at(speech, azimuth_deg, random.uniform(-4, 12)))


def _noise(data: Corpus, place: Place) -> Spectra:
    random = place.random
    sound, wiring = noises.any_noise(data, SIZE, random), random.random()
    if wiring < 0.08:  # not through a head at all: antiphasic, independent, or only in one ear
        others: list[Floats] = [
            -sound,
            *(np.roll(sound, SIZE // n) for n in (2, 3)),
            sound / np.float32(30),
        ]
        ears = np.stack((sound, pick(others, random)))[:: pick((1, -1), random)]
    else:
        ears = place.noise(sound, pick(_FIELDS, random))
    if random.random() < 0.2:
        ears = _switched(ears, random, pick((-8, -15, -25, -40, -200), random))
    return _spectra(ears)


def _audible(speech: Floats, noise: Floats) -> tuple[Flags, NDArray[Any]]:
    """When a talker speaks, gaps between words included; and its SNR in each ear's best bands."""
    power = speech[:, :, :2].sum(axis=(1, 2, 3))
    active = power > 10 ** (-27 / 10) * power.max() + 1e-9
    active = ~maximum_filter1d(~maximum_filter1d(active, 3), 3)
    level = speech[active, :, :2].sum(axis=(0, 1)) / max(1, active.sum())
    around = uniform_filter1d(
        np.log10(noise[:, :, :2].sum(axis=1) + 1e-7 * level.max() + 1e-20), 7, axis=0
    )
    snr_db = 10 * (np.log10(level + 1e-30) - around)
    return active, np.sort(snr_db[..., :13], axis=2)[..., -3:].mean(axis=2).T


def labelled(
    speech: Spectra, rival: Spectra | None, rest: Spectra, in_ear: bool, random: Generator
) -> Examples:
    noise = rest if rival is None else rest + rival
    mixture = speech + noise
    s, n = moments(speech[0], speech[1], MEL16), moments(noise[0], noise[1], MEL16)
    voice = [VoiceFeatures().push(ear)[0] for ear in mixture]
    features = np.concatenate((voice, PairFeatures().push(mixture[0], mixture[1])), axis=2)

    active, best_db = _audible(s, n)
    heard = active * np.clip((best_db + 9) / 5, 0, 1)
    if rival is not None:
        both = speech + rival
        talking, clear_db = _audible(
            moments(both[0], both[1], MEL16), moments(rest[0], rest[1], MEL16)
        )
        anyone = talking * np.clip((clear_db + 9) / 5, 0, 1)
    else:
        anyone = heard

    length, short = hops(4), int(random.integers(hops(1.2), hops(3.5)))
    start = int(random.integers(HOPS - short))
    windows = np.zeros((3, HOPS), bool)
    windows[0, :length] = windows[1, -length:] = windows[2, start : start + short] = True
    snrs_db = np.full((3, 5, MEL16.count), -SNR_LIMIT_DB)
    effective_db = np.full((3, 4), -listener.USEFUL_DB - listener.OFFSET_DB)
    for index, window in enumerate(windows):
        if (active & window).any():
            keep = np.flatnonzero(window)[speech_hops(s[window])]
            snrs_db[index] = band_snrs(s[keep], n[keep]).table_db
            effective_db[index] = listener.effective_snrs_db(s[keep], n[keep])
    # Two ears can follow speech that neither hears alone.
    together = np.interp(range(HOPS), (length // 2, HOPS - length // 2), effective_db[:2, 3])
    target = np.maximum(heard.max(axis=0), active * np.clip((together + 13.5) / 3, 0, 1))

    own, other = s[:, :, :2].sum(axis=1), n[:, :, :2].sum(axis=1)
    level_db = decibels(moments(mixture[0], mixture[1], MEL16)[:, :, :2].mean(axis=1))
    noise_db = np.maximum(decibels(n[:, :, :2]).mean(axis=1) - level_db, -40)
    return Examples(
        np.round(features / FEATURE_STEP).clip(-127, 127).astype(np.int8),
        np.vstack((anyone, target)).astype(np.float16),
        (own / (own + other + 1e-20)).swapaxes(0, 1).astype(np.float16),
        level_db.swapaxes(0, 1).astype(np.float16),
        noise_db.swapaxes(0, 1).astype(np.float16),
        listener.unmasking_db(s, n).astype(np.float16),
        windows,
        snrs_db.astype(np.float32),
        effective_db.astype(np.float32),
        np.array(rival is not None and active.any()),
        np.array(0.1 if in_ear else 1, np.float32),
    )


def _gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


def _mixtures(data: Corpus, random: Generator) -> Iterator[Examples]:
    rt60_s = 0 if random.random() < 0.55 else random.uniform(0.15, 0.7)
    place = Place(pick(data.heads, random), rt60_s, random)
    ahead = [_talker(data, place, azimuth) for azimuth in (0, 0, random.normal(0, 8))]
    aside = [
        _talker(data, place, pick((-1, 1), random) * random.uniform(15, 130)) for _ in range(2)
    ]
    sources = [_noise(data, place) for _ in range(6)]
    white = _spectra(random.standard_normal((2, SIZE), np.float32))

    def coloured(spectra: Spectra, depth_db: float) -> Spectra:
        if random.random() < 0.4:
            return spectra
        gain = noises.colour(BIN_HZ, depth_db, random.normal(0, depth_db / 3), random)
        power = np.mean(np.abs(spectra[:, ::7] * gain) ** 2)
        return np.asarray(spectra * (gain / (np.sqrt(power) + np.float32(1e-6))))

    for _ in range(PER_PLACE):
        contested, in_ear = random.random() < 0.08, random.random() < 0.14
        speech = coloured(pick(ahead if contested else ahead + aside, random), 1.2)
        chosen = random.choice(len(sources), pick((1, 1, 1, 1, 2, 3), random), replace=False)
        rest = coloured(sources[chosen[0]], 3)
        for index in chosen[1:]:
            rest = rest + _gain(random.uniform(-15, 0)) * coloured(sources[index], 4)
        kind = random.random()
        snr_db = (
            random.uniform(-24, 5) if kind < 0.75 else random.uniform(5, 25) if kind < 0.93 else 90
        )
        rest, rival = rest * _gain(-snr_db), None
        if contested:
            rival = coloured(pick(aside, random), 3) * _gain(random.uniform(-10, 20))
            rest = rest * _gain(-random.uniform(10, 50))
        elif random.random() < 0.16:
            speech, rest = speech * 0, rest * _gain(snr_db)
        if in_ear:
            depth = random.uniform(0.4, 1.5)
            speech = speech * noises.curve(
                BIN_HZ, _OCTAVES_HZ, depth * _OCCLUDED_DB + random.normal(0, 4, 8)
            )
            rest = rest * noises.curve(
                BIN_HZ, _OCTAVES_HZ, random.uniform(0, depth) * _OCCLUDED_DB - 8
            )
        if in_ear or random.random() < 0.3:
            rest = rest + white * _gain(-random.uniform(25, 75))
        microphones = np.stack(
            [noises.colour(BIN_HZ, pick((0, 0.7), random), 0, random) for _ in "LR"]
        )
        microphones[0] *= _gain(pick((0, 0, 0, 1, 4), random) * random.standard_normal())
        if random.random() < (0.5 if in_ear else 0.05):
            top_hz = pick((3700, 3700, 3700, 3300, 5000, 7000), random)
            microphones *= noises.curve(BIN_HZ, (top_hz, top_hz + 300), (0, -90))
        if random.random() < 0.05:
            microphones *= noises.curve(BIN_HZ, (100, random.uniform(200, 400)), (-40, 0))
        ears = [0, 0] if random.random() < 0.08 else [0, 1]  # one channel, twice
        wiring = microphones[ears, None]
        if random.random() < (0.25 if in_ear else 0.08):  # a squelch or an edit cuts everything
            cut = _switched(np.ones(SIZE, np.float32), random, pick((-30, -50, -200, -200), random))
            wiring = wiring * cut[::STEP, None]
        rival = None if rival is None else rival[ears] * wiring
        yield labelled(speech[ears] * wiring, rival, rest[ears] * wiring, in_ear, random)


def examples(split: Split, seed: tuple[int, ...]) -> Examples:
    """PER_PLACE examples that share a head and a room."""
    made = _mixtures(corpus(split), np.random.default_rng(seed))
    return Examples(*(np.stack(field) for field in zip(*made, strict=True)))
