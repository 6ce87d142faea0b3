"""Examples for the extender: what both microphones heard, and the wearer's voice in open air."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from earmeter_dsp.core import Floats
from earmeter_dsp.enhance import extender_features as analysis
from earmeter_dsp.enhance.extender_features import BIN_HZ, CENTRES_HZ, STEP
from earmeter_dsp.headset_simulator.electronics import Faults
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
from scripts.studies.talker_examples import quantised

FRAMES = 512
FLOOR = 1e-6
"""Of the speech's mean power: errors under it are not heard."""

_SIZE = FRAMES * STEP
_PER_SCENE = 8
_ONE_MICROPHONE = 0.35  # of the examples
_HIGH_PASS = (BIN_HZ**2 / np.hypot(BIN_HZ**2, 150**2)).astype(np.float32)  # the chain's own


class Examples(NamedTuple):
    """Powers are natural logarithms, over the mean power of the voice inside."""

    features: NDArray[Any]  # (frames, FEATURES)
    power: NDArray[Any]  # (2, frames, BANDS): the inner microphone, and the scaled outer one
    level: NDArray[Any]  # (frames,)
    target: NDArray[Any]  # (frames, BANDS)


def _power(sound: Floats, response: Floats) -> Floats:
    padded = np.pad(sound.astype(np.float32), (STEP + 1, 0))
    return analysis.band_power(analysis.emphasised_spectra(padded[None])[0] * response)


def _mixed(scene: Scene, random: Generator) -> Floats:
    stems = scene.stems.copy()
    inside, outside = stems[VOICE].std(axis=1).tolist()
    stems[VOICE] *= turns(_SIZE, random, 0.7) * (random.random() > 0.03)
    stems[BYSTANDER] *= (random.random() < 0.15) * gain(random.uniform(-20, 5))
    stems[PLAYBACK] *= (random.random() < 0.03) * gain(random.uniform(-30, -10))
    snr_db = random.uniform(-15, 20) if random.random() < 0.65 else random.uniform(20, 70)
    stems[NOISE] = pick((stems[NOISE], scene.spare_noise), random) * gain(-snr_db)
    # The canceller has taken some of the leak off, and no earpiece leaves the voice far under it.
    left = gain(-pick((0, random.uniform(0, 15)), random))
    stems[[NOISE, BYSTANDER], 0] *= min(left, 2.5 * inside / (stems[NOISE, 0].std() + 1e-12))
    stems[OTHER] *= gain(pick((-100, 0, 0, 10), random))
    floor_db = -random.uniform((22, 40), (75, 80))
    stems[OTHER] += scene.hiss * (np.array([inside, outside]) * 10 ** (floor_db / 20))[:, None]
    return stems


def _example(scene: Scene, random: Generator) -> Examples:
    stems = _mixed(scene, random)
    # The chain lines the channels up, though not in its first moments.
    offset_ms = random.uniform(-20, 20) if random.random() < 0.08 else random.uniform(-1, 3)
    faults = replace(Faults.random(random), gain_db=0, offset_ms=0, drift_ppm=0)
    inside, outside = scene.stems[VOICE].std(axis=1).tolist()
    inner, outer = scenes.recorded(stems, (inside, outside), faults, random).sum(axis=0)
    outer = np.roll(outer, round(-16 * offset_ms)) * (random.random() > _ONE_MICROPHONE)

    responses = np.ones((3, BIN_HZ.size), np.float32)  # inner, outer, target
    responses[0] *= _HIGH_PASS if random.random() < 0.75 else 1
    for channels, share in (([0], 0.2), ([0, 1, 2], 0.2)):
        if random.random() < share:  # recorded at 8 kHz
            responses[channels] *= noises.curve(BIN_HZ, (3700, 4000), (0, -100))
    if random.random() < 0.25:  # a steep filter leaves not even hiss above it
        corner_hz = noises.log_uniform(1000, 4000, random)
        responses[0] /= np.sqrt(1 + (BIN_HZ / corner_hz) ** random.uniform(12, 24))
    power = np.array([_power(inner, responses[0]), _power(outer, responses[1])])
    described = analysis.ExtenderFeatures().push(*power)
    power[1] *= described.outer_scale[:, None]

    # The result is to be as loud as the voice inside, with the colour of the voice outside.
    mean, air_mean = (
        _power(voice, response)[:, CENTRES_HZ > 100].sum(axis=1).mean()
        for voice, response in zip(scene.stems[VOICE], responses, strict=False)
    )
    target = _power(stems[VOICE, 1], responses[2]) / air_mean
    return Examples(
        quantised(described.features),
        np.log(power / mean + 1e-12).astype(np.float16),
        np.log(described.level / mean).astype(np.float16),
        np.log(target + FLOOR).astype(np.float16),
    )


def examples(split: Split, device: str, seed: int) -> Iterator[Examples]:
    """Those of one headset and one set of sounds."""
    random = np.random.default_rng((seed, *f"extender {split} {device}".encode()))
    scene = scenes.scene(split, _SIZE, random, device, plain=True)
    return (_example(scene, random) for _ in range(_PER_SCENE))
