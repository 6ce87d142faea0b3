"""The quality network's inputs: sounds with and without labels, rated ones, and ordered pairs.

Run alone, it makes those without labels. That needs the public processors, as labelling does.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray

from earmeter.engine.channel import Channels
from earmeter.engine.hop_times import look_ahead
from earmeter.outputs import replacing
from earmeter_dsp.core import Floats
from earmeter_dsp.quality.features import quality_features
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies import damage, listening_tests, noises
from scripts.studies.corpus import CACHE, corpus, excerpt, read
from scripts.studies.label_quality import GROUPS_IN_A_SHARD, shard_path
from scripts.studies.noises import pick, unit
from scripts.studies.quality_examples import SIZE, clean_voice, group
from scripts.studies.quality_targets import damage_of

UNLABELLED_SHARDS = 186
FEATURE_STEP = 1 / 24
"""Features are kept in one byte each."""
_LEAST_SPEECH_HOPS = 8


class Inputs(NamedTuple):
    by_band: NDArray[Any]  # (..., hops, n, 16)
    shared: NDArray[Any]  # (..., hops, n)
    weights: NDArray[Any]  # (..., hops): of each hop in the mean


def inputs_of(sound: Floats) -> Inputs:
    """As the product makes them."""
    channels, count = Channels(RATE_HZ, {"iem": ("speech", "samples")}), sound.size // HOP
    by_role = channels.push({"iem": sound[: count * HOP].astype("f")}, count, look_ahead(RATE_HZ))
    channels.find_speech(by_role)
    hops = by_role["iem"]
    enough = sum(hops.counted) >= _LEAST_SPEECH_HOPS
    weights = np.array(hops.counted if enough else np.arange(count) >= 3, np.float16)
    features = quality_features(hops.samples, hops.voice)
    by_band, shared = (np.rint(x / FEATURE_STEP).clip(-127, 127).astype(np.int8) for x in features)
    return Inputs(by_band, shared, weights)


def _stacked(inputs: Iterable[Inputs]) -> Inputs:
    return Inputs(*map(np.stack, zip(*inputs, strict=True)))


def _tilted(sound: Floats, random: Generator, most_db: float = 2.5) -> Floats:
    tilt_db, depth_db = random.uniform(-most_db, most_db), random.uniform(0, 1)
    return unit(damage.filtered(sound, lambda hz: noises.colour(hz, depth_db, tilt_db, random)))


def disguised(sound: Floats, random: Generator) -> Floats:
    """Changed in ways that listeners would not mind: its tilt, a rumble, silence or its start."""
    sound = _tilted(sound, random, 2)
    if random.random() < 0.3:  # as studio microphones pick up, and headphones hardly play
        corner_hz, white = random.uniform(25, 70), random.standard_normal(SIZE, np.float32)
        rumble = damage.filtered(white, lambda hz: np.asarray(1 / (1 + (hz / corner_hz) ** 4), "f"))
        sound = sound + unit(rumble) * 10 ** (-random.uniform(12, 35) / 20)
    if random.random() < 0.3:
        sound[: random.integers(SIZE // 5)] *= pick((0, 0, 1e-3), random)
    return np.asarray(sound * (-1) ** random.integers(2), np.float32)


def _cached(name: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    path = CACHE / f"quality-inputs-{name}.npz"
    if not path.exists():
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, **make())
    with np.load(path) as stored:
        return dict(stored)


def _examples(groups: Iterable[Floats], guises: Callable[[Floats], list[Floats]]) -> dict[str, Any]:
    """Inputs (groups, sounds, guises, ...), and what `damage_of` says of each sound."""
    inputs, by_hop, summaries = [], [], []
    for sounds in groups:
        inputs.append(_stacked(_stacked(map(inputs_of, guises(sound))) for sound in sounds))
        hops, summary = zip(*(damage_of(sounds[0], sound) for sound in sounds), strict=True)
        by_hop.append(np.array(hops, np.float16))
        summaries.append(summary)
    return _stacked(inputs)._asdict() | {"by_hop": by_hop, "damage": summaries}


def labelled(shard: str, seed: int) -> dict[str, Any]:
    """A shard of `label_quality`: each sound as it is and disguised, and the teachers' labels."""

    def make() -> dict[str, Any]:
        random = np.random.default_rng(seed)
        with np.load(shard_path(shard)) as stored:
            groups, labels = stored["sounds"].astype(np.float32) / 32768, stored["labels"]
        return _examples(groups, lambda x: [x, disguised(x, random)]) | {"labels": labels}

    return _cached(shard, make)


def unlabelled(number: int) -> dict[str, Any]:
    """More examples, which no teacher hears, as that takes four times as long as making them."""

    def make() -> dict[str, Any]:
        random = np.random.default_rng((2, number))
        groups = (group("train", random)[1] for _ in range(GROUPS_IN_A_SHARD))
        return _examples(groups, lambda x: [disguised(x, random) if random.random() < 0.6 else x])

    return _cached(f"unlabelled-{number}", make)


def rated(test: str, guises: int = 12) -> dict[str, Any]:
    """Excerpts of a listening test's files at several pitches, and each one's rating."""

    def make() -> dict[str, Any]:
        random = np.random.default_rng(0)
        stimuli = listening_tests.stimuli(test)
        stimuli = stimuli + listening_tests.siblings() if test == "noisy codecs" else stimuli
        inputs = []
        for sound in (read(stimulus.file) for stimulus in stimuli):
            for speed in np.exp(random.uniform(np.log(0.9), np.log(1.3), guises)):
                higher = soxr.resample(sound, RATE_HZ * speed, RATE_HZ)
                inputs.append(inputs_of(_tilted(excerpt(higher, SIZE, random), random, 1.5)))
        ratings = np.repeat([stimulus.rating / 100 for stimulus in stimuli], guises)
        return _stacked(inputs)._asdict() | {"ratings": ratings}

    return _cached(test, make)


def _pair(random: Generator) -> tuple[Floats, Floats, float, float]:
    """Two sounds, and the least and the most by which the second may score over the first."""
    data, clean, kind = corpus("train"), clean_voice("train", random), random.random()

    def spoilt(sound: Floats, how: damage.Damage, severity: float, seed: int) -> Floats:
        return unit(how(sound, severity, data, np.random.default_rng(seed)))

    seed = int(random.integers(1 << 30))
    if kind < 0.45:  # more of the same damage is worse, which the teachers miss for a lost bass
        how, mild = pick((*damage.GRADED, *[damage.high_pass] * 4), random), random.uniform(0, 0.8)
        step = min(random.uniform(0.2, 0.5), 1 - mild)
        first = spoilt(clean, how, mild, seed) if mild > 0.1 else clean
        return first, spoilt(clean, how, mild + step, seed), -1, -0.12 * step
    if random.random() < 0.5:  # the faint faults of a real clean recording
        faint = pick((*damage.GRADED, *[damage.hiss, damage.noise] * 6), random)
        clean = spoilt(clean, faint, 0.35 * random.random(), seed)
    if kind < 0.75:  # what an optimiser might try cannot help
        tricks = (damage.low_pass,) * 3 + (damage.gating, damage.muting, damage.tremolo)
        return clean, spoilt(clean, pick(tricks, random), 0.5 * random.random() ** 1.5, seed), -1, 0
    if kind < 0.88:
        return clean, _tilted(clean, random), -0.015, 0.015
    if random.random() < 0.7:  # nor does it matter when the speech starts
        clean = spoilt(clean, pick(damage.GRADED, random), random.random(), seed)
    lead = int(random.integers(HOP, SIZE // 4))
    late = np.concatenate((np.zeros(lead, np.float32), clean[:-lead]))
    return np.concatenate((clean[:-lead], np.zeros(lead, np.float32))), late, -0.005, 0.005


def pairs(number: int, count: int = 500) -> dict[str, Any]:
    """Inputs (count, 2, ...), and the `bounds` of each pair's difference. They need no teacher."""

    def make() -> dict[str, Any]:
        made = (_pair(np.random.default_rng((7, number, place))) for place in range(count))
        inputs, bounds = zip(*((_stacked(map(inputs_of, p[:2])), p[2:]) for p in made), strict=True)
        return _stacked(inputs)._asdict() | {"bounds": np.array(bounds, np.float32)}

    return _cached(f"pairs-{number}", make)


def _shifted(random: Generator) -> tuple[Floats, Floats]:
    data, sound = corpus("train"), clean_voice("train", random)
    for most in pick(((), (0.3,), (0.3,), (1,), (1, 0.5)), random):
        how = pick((*damage.GRADED, *[damage.hiss, damage.noise, damage.suppression] * 4), random)
        sound = unit(how(sound, most * random.random(), data, random))
    by = int(random.integers(1, HOP))
    return sound, np.pad(sound, (by, 0))[:SIZE] if random.random() < 0.5 else np.roll(sound, -by)


def shifted_pairs(number: int, count: int = 500) -> dict[str, Any]:
    """The same sound twice, cut into hops at different places: inputs (count, 2, ...)."""

    def make() -> dict[str, Any]:
        made = (_shifted(np.random.default_rng((8, number, place))) for place in range(count))
        return _stacked(_stacked(map(inputs_of, pair)) for pair in made)._asdict()

    return _cached(f"shifted-{number}", make)


if __name__ == "__main__":
    for shard in range(UNLABELLED_SHARDS):
        unlabelled(shard)
