"""Examples for the speech gate and the talker detector, labelled from their stems."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earmeter_dsp.core import Flags, Floats, decibels
from earmeter_dsp.headset.covariance import covariances
from earmeter_dsp.headset.delay import AlignedSpectra
from earmeter_dsp.headset.pair_cues import PairCues
from earmeter_dsp.headset_simulator.electronics import Faults
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, HOP, MEL16, ShortTimeSpectra, Spectra
from earmeter_dsp.voice_features import VoiceFeatures
from scripts.studies import headset_scenes as scenes
from scripts.studies import noises
from scripts.studies.corpus import Split
from scripts.studies.headset_scenes import (
    BYSTANDER,
    NOISE,
    OTHER,
    PLAYBACK,
    VOICE,
    Scene,
    gain,
    turns,
)
from scripts.studies.noises import pick
from scripts.studies.real_pairs import spoken_hops

HOPS = 112
SIZE = HOPS * HOP
PER_SCENE = 6
FEATURE_STEP = 1 / 24
"""Features are stored as bytes, in steps of this."""


class Examples(NamedTuple):
    """Each field has the examples on its first axis."""

    voices: NDArray[Any]  # (2, hops, voice features): inner, outer
    cues: NDArray[Any]  # (hops, CUES)
    speech: NDArray[Any]  # (2, hops): whether any talker is heard in each microphone
    talkers: NDArray[Any]  # (hops, 3): the wearer, someone outside, the loudspeaker
    shares: NDArray[Any]  # (hops, 2, 16): of the inner power, the leak's and the wearer's
    outside_db: NDArray[Any]  # (hops, 16): the share of the outer power that is not the wearer
    swapped: NDArray[Any]


def _heard(own: Floats, rest: Floats, active: Flags) -> Floats:
    """From band powers (hops, 16): 1 while a sound is on and its best bands clear the rest."""
    if not active.any():
        return np.zeros(HOPS, np.float32)
    level = own[active].mean(axis=0)
    around = uniform_filter1d(decibels(rest + 1e-7 * level.max()), 7, axis=0)
    best_db = np.sort((decibels(level) - around)[:, :14], axis=1)[:, -3:].mean(axis=1)
    return np.asarray(active * np.clip((best_db + 8) / 5, 0, 1), np.float32)


def _levels(scene: Scene, random: Generator) -> tuple[Floats, Floats]:
    """The stems at their levels and in their turns, and when the three voices are on."""
    stems, on = scene.stems.copy(), np.zeros((3, SIZE), np.float32)
    inside, outside = stems[VOICE].std(axis=1)
    wearer, bystander, playback = random.random(3) < (0.55 * (scene.oddity != "not worn"), 0.3, 0.2)
    if not wearer:
        kind = random.random()
        bystander, playback = kind < 0.47, 0.42 < kind < 0.77
    for row, (stem, present) in enumerate(
        ((VOICE, wearer), (BYSTANDER, bystander), (PLAYBACK, playback))
    ):
        on[row] = turns(SIZE, random, 0.55) if present else 0
        if stem != VOICE and wearer and random.random() < 0.6:  # they take turns
            on[row] *= 1 - on[0]
        stems[stem] *= on[row]
    stems[BYSTANDER] *= gain(random.uniform(-20, 15))
    stems[PLAYBACK] *= gain(random.uniform(-20, 10))

    noise, other = (stems[NOISE].copy(), scene.spare_noise)[:: pick((1, -1), random)]
    if random.random() < 0.3:
        noise = noise + other * turns(SIZE, random, 0.3) * gain(random.uniform(-20, 5))
    kind = random.random()
    if kind < 0.25:  # by the SNR inside, which would otherwise seldom be low
        scale = min(inside / (noise[0].std() + 1e-12) * gain(-random.uniform(-12, 25)), 40)
    else:
        scale = gain(-random.uniform(-15, 25) if kind < 0.6 else -random.uniform(25, 80))
    stems[NOISE] = (
        noise * scale * np.maximum(turns(SIZE, random, 0.8), gain(-random.uniform(6, 60)))
    )
    floor_db = -random.uniform((12, 25), (75, 80)) - pick((0, 0, 0, 0, 30, 60), random)
    stems[OTHER] *= gain(pick((-100, 0, 0, 10, 20), random))
    stems[OTHER] += scene.hiss * (np.array([inside, outside]) * 10 ** (floor_db / 20))[:, None]
    return stems, on[:, HOP // 2 :: HOP]


def _wiring(random: Generator) -> Floats:
    """The response of each channel, shape (2, 1, bins)."""
    wiring = np.array([noises.colour(BIN_HZ, pick((0, 1.5), random), 0, random) for _ in range(2)])
    for channels in ([0], [0, 1]):
        if random.random() < 0.12:
            top_hz = pick(
                (3700, 3700, 3300, 5000, 7000, *[800, 1300, 2000] * (channels == [0])), random
            )
            wiring[channels] *= noises.curve(BIN_HZ, (top_hz, top_hz + 300), (0, -90))
        if random.random() < 0.06:
            wiring[channels] *= noises.curve(BIN_HZ, (60, random.uniform(150, 400)), (-30, 0))
    return wiring[:, None]


def _spectra(sound: Floats) -> Spectra:
    return ShortTimeSpectra().push(sound)


def _power(spectra: Spectra) -> Floats:
    return np.asarray(MEL16.power(spectra).reshape(HOPS, FRAMES_PER_HOP, -1).mean(axis=1))


def quantised(features: Floats) -> NDArray[np.int8]:
    return np.asarray(np.round(features / FEATURE_STEP).clip(-127, 127), np.int8)


def _example(scene: Scene, active: Flags, random: Generator) -> Examples:
    stems, on = _levels(scene, random)
    faults = Faults.random(random)
    if scene.oddity == "mouth" or random.random() < 0.15:
        faults = replace(faults, gain_db=0)
    inside, outside = scene.stems[VOICE].std(axis=1).tolist()
    stems = scenes.recorded(stems, (inside, outside), faults, random)
    if random.random() < 0.2:  # a knock on the earpiece, or a glitch, far louder than all else
        size = int(noises.log_uniform(20, 1500, random))
        start, channels = random.integers(SIZE - size), pick(([0], [0, 1], [0, 1]), random)
        loudest = stems.sum(axis=0)[channels].std(axis=1).max() * gain(random.uniform(25, 65))
        stems[OTHER, channels, start : start + size] += loudest * random.standard_normal(size)
    if random.random() < 0.08:  # a squelch or an edit cuts everything
        cut = np.maximum(turns(SIZE, random, 0), gain(pick((-40, -300), random)))
        stems, on = stems * cut, on * cut[HOP // 2 :: HOP]
    wiring, active = _wiring(random), active & (on > 0.5)
    mixture = stems.sum(axis=0)

    powers = np.zeros((5, 2, HOPS, MEL16.count), np.float32)
    for stem, channel in np.ndindex(5, 2):
        if stems[stem, channel, ::64].any():
            powers[stem, channel] = _power(_spectra(stems[stem, channel]) * wiring[channel])
    # A real recording's own noise is in its voice stem.
    floor = (
        2 * np.percentile(powers[VOICE][:, on[0] > 0.9], 3, axis=1)[:, None]
        if on[0].max() > 0.9
        else 0
    )
    own_noise = np.minimum(powers[VOICE], floor)
    powers[VOICE] -= own_noise
    powers[OTHER] += own_noise
    total = powers.sum(axis=0) + 1e-30

    def heard(row: int, stem: int, channel: int, rivals: tuple[int, ...] = ()) -> Floats:
        rest = powers[[NOISE, OTHER, *rivals], channel].sum(axis=0)
        return _heard(powers[stem, channel], rest, active[row])

    voices = [(0, VOICE), (1, BYSTANDER), *[(2, PLAYBACK)] * scene.plays_speech]
    speech = np.array([np.max([heard(*v, channel) for v in voices], axis=0) for channel in (0, 1)])
    talkers = (
        heard(0, VOICE, 0, (BYSTANDER, PLAYBACK)),
        heard(1, BYSTANDER, 1),
        heard(2, PLAYBACK, 0),
    )
    leak, outside_power = powers[NOISE] + powers[BYSTANDER]

    order = slice(None, None, -1 if not scene.oddity and random.random() < 0.04 else 1)
    audio, wiring = mixture[order], wiring[order]
    spectra = [_spectra(channel) for channel in audio]
    inner, outer, _ = AlignedSpectra().push((audio[0], audio[1]), (spectra[0], spectra[1]))
    return Examples(
        quantised(
            np.array([VoiceFeatures().push(x * w)[0] for x, w in zip(spectra, wiring, strict=True)])
        ),
        quantised(PairCues().push(covariances(inner * wiring[0], outer * wiring[1]))),
        speech[order].astype(np.float16),
        np.array((talkers[0], *maximum_filter1d(talkers[1:], 3, origin=1))).T.astype(np.float16),
        np.stack((leak / total[0], powers[VOICE, 0] / total[0]), axis=1).astype(np.float16),
        np.maximum(decibels((outside_power + powers[OTHER, 1]) / total[1]), -45).astype(np.float16),
        np.array(order.step == -1),
    )


def examples(split: Split, device: str, seed: int) -> Iterator[Examples]:
    """PER_SCENE examples with one headset and one set of sounds."""
    random = np.random.default_rng((seed, *f"{split} {device}".encode()))
    scene = scenes.scene(split, SIZE, random, device)
    active = np.array([spoken_hops(sound) for sound in scene.dry])
    return (_example(scene, active, random) for _ in range(PER_SCENE))
