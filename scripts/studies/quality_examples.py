"""Speech for the quality model to learn from: a clean voice, and several spoilt versions of it."""

from collections.abc import Callable
from functools import cache

import numpy as np
import soxr
from numpy.random import Generator
from scipy import signal

import earmeter
from earmeter.settings.rig_files import load_rig
from earmeter_dsp.alignment import lined_up
from earmeter_dsp.core import Floats, decibels
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import HOP, MEL16, RATE_HZ, spectra_of
from scripts.studies import damage, noises, processors, real_pairs
from scripts.studies.corpus import DATA, Corpus, Split, corpus, excerpt
from scripts.studies.headset_scenes import NOISE, VOICE, gain, scene
from scripts.studies.noises import pick, unit
from scripts.studies.voices import foreign

HOPS = 60
SIZE = HOPS * HOP
VERSIONS = 5

_LEAST_RANGE_DB = 32  # from an utterance's pauses to its vowels; less is audibly noisy
_RUN_IN = 32 * HOP  # that the chain hears first, to learn the earpiece


@cache
def clean_talkers(split: Split) -> list[Floats]:
    def range_db(talker: Floats) -> float:
        levels_db = decibels(MEL16.power(spectra_of(talker)).sum(axis=1))
        return float(np.ptp(np.percentile(levels_db, (4, 95))))

    return [talker for talker in corpus(split).talkers if range_db(talker) > _LEAST_RANGE_DB]


def clean_voice(split: Split, random: Generator) -> Floats:
    """At another pitch, and through another good microphone. Neither is damage."""
    talker = pick(foreign(split) if random.random() < 0.12 else clean_talkers(split), random)
    speed = pick((1, noises.log_uniform(0.88, 1.25, random)), random)
    voice = soxr.resample(excerpt(talker, 2 * SIZE, random), RATE_HZ * speed, RATE_HZ)[:SIZE]
    depth_db, tilt_db = random.uniform(0, 2.5), random.normal(0, 1.2)
    return unit(damage.filtered(voice, lambda hz: noises.colour(hz, depth_db, tilt_db, random)))


def _through(processor: processors.Processor, sound: Floats, random: Generator) -> Floats:
    return unit(lined_up(sound, processor(sound, random))[1])


def _codec(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return _through(processors.coded, x, random)


def _vocoder(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    return _through(processors.vocoded, x, random)


@cache
def _rooms() -> list[Floats]:
    with np.load(DATA / "hrtf/air-rooms/brir.npz") as rooms:
        lefts = [np.pad(pair[:, 0], 8) for pair in rooms.values() if pair.ndim == 2]
    return [left[np.abs(left).argmax() - 8 :][:RATE_HZ] for left in lefts]


def _room(x: Floats, severity: float, data: Corpus, random: Generator) -> Floats:
    response = pick(_rooms(), random).astype(np.float32)
    response[48:] *= gain(-15 * (1 - severity))
    return np.asarray(signal.oaconvolve(x, response)[8 : 8 + x.size])


_KINDS = damage.KINDS | {_codec: 1.2, _vocoder: 1.2, _room: 0.6, damage.in_ear: 1.5}


def _damaged(sound: Floats, data: Corpus, random: Generator) -> Floats:
    kinds, often = list(_KINDS), np.array(list(_KINDS.values()))
    count = random.choice((1, 2, 3), p=(0.62, 0.3, 0.08))
    chain = [kinds[i] for i in random.choice(len(kinds), count, False, often / often.sum())]
    chain.sort(key=lambda kind: kind is not damage.in_ear)  # the ear comes before any processing
    for step, kind in enumerate(chain):
        sound = unit(kind(sound, random.random() ** (1.15 + 0.7 * step), data, random))
    return sound


def _masked(clean: Floats, mixture: Floats, random: Generator) -> Floats:
    return unit(damage.masked(clean, mixture - clean, random.random(), random))


def _suppressed(clean: Floats, mixture: Floats, random: Generator) -> Floats:
    if random.random() < 0.4:
        return _masked(clean, mixture, random)
    kinds = processors.SUPPRESSORS + processors.NEURAL_SUPPRESSORS
    out = _through(pick(kinds, random), mixture, random)
    return unit(out + pick((0, 0, 0, 0.05, 0.2), random) * unit(mixture))


def _damage_group(split: Split, random: Generator) -> list[Floats]:
    clean = clean_voice(split, random)
    return [clean, *(_damaged(clean, corpus(split), random) for _ in range(VERSIONS))]


def _suppressor_group(split: Split, random: Generator) -> list[Floats]:
    clean, data = clean_voice(split, random), corpus(split)
    kinds = (noises.recorded, noises.babble, noises.steady, noises.any_noise)
    sound = pick(kinds, random)(data, SIZE, random) + 0.3 * noises.steady(data, SIZE, random)
    snr_db = random.uniform(-5, 25)
    versions = [clean + unit(sound) * gain(-snr_db)]
    for _ in range(VERSIONS - 1):
        mixture = clean + unit(sound) * gain(-snr_db - pick((0, 0, -6, 6), random))
        out = _suppressed(clean, mixture, random)
        if random.random() < 0.25:  # as a generative enhancer leaves it
            remade = (damage.rebuilt_phase, damage.wrong_envelope, damage.phase_noise, _vocoder)
            out = pick(remade, random)(out, 0.7 * random.random(), data, random)
        versions.append(out)
    return [clean, *versions]


def _enhanced(pair: Floats, random: Generator) -> Floats:
    """By our own chain, with some of its parameters anywhere in their ranges, as tuning tries."""
    share = pick((0, 0.2, 0.5, 1), random)
    values = {
        address: float(random.random() < 0.7)
        if p.scale == "switch"
        else p.value_at(random.random())
        for address, p in load_rig("tuning").enhancers.parameters.items()
        if random.random() < share
    }
    heard = np.hstack((pair[:, -_RUN_IN:], pair)) / (2 * np.abs(pair).max())
    return earmeter.enhance(heard.T, RATE_HZ, values=values)[-SIZE:]


def _fused(voice: Floats, pair: Floats, random: Generator) -> Floats:
    """As a two-microphone network does: the inner one's bass, under the outer one's treble."""
    power = [np.abs(signal.welch(x, RATE_HZ, nperseg=256)[1]) + 1e-20 for x in voice]
    inner = damage.filtered(
        pair[0], lambda hz: np.interp(hz, np.linspace(0, 8000, 129), np.sqrt(power[1] / power[0]))
    )
    corner_hz = noises.log_uniform(400, 2000, random)
    bass = damage.filtered(
        lined_up(voice[1], inner)[1] - pair[1], lambda hz: np.asarray(hz < corner_hz, np.float32)
    )
    return _suppressed(voice[1], pair[1] + bass, random)


def _headset_group(split: Split, random: Generator) -> list[Floats]:
    """The voice is a real device's in half of the training groups. The leak is simulated."""
    real = split == "train" and random.random() < 0.5
    device = pick((*real_pairs.TRAINABLE, "fyp", "vibration"), random) if real else ""
    stems = scene(split, SIZE, random, device, plain=True).stems
    voice = stems[VOICE] / stems[VOICE].std(axis=1, keepdims=True)
    noise = stems[NOISE] / stems[VOICE].std(axis=1, keepdims=True)
    pair = voice + noise * gain(-pick((50, *random.uniform(-10, 15, 3)), random)) / noise[1].std()
    data = corpus(split)

    def extended() -> Floats:
        inner = _suppressed(voice[0], pair[0], random)
        return damage.regenerated(inner, random.uniform(0.3, 0.8), data, random)

    makers: list[Callable[[], Floats]] = [
        lambda: pair[1],
        lambda: _suppressed(voice[1], pair[1], random),
        lambda: _suppressed(voice[0], pair[0], random),
        extended,
        *[lambda: _fused(voice, pair, random)] * 2,
        *[lambda: _enhanced(pair, random)] * 4,
    ]
    made = [makers[i]() for i in random.choice(len(makers), VERSIONS - 1, replace=False)]
    return [voice[1], *(lined_up(voice[1], sound)[1] for sound in (pair[0], *made))]


GROUPS = {_damage_group: 0.48, _suppressor_group: 0.25, _headset_group: 0.27}


def group(split: Split, random: Generator) -> tuple[int, Floats]:
    """Its place in `GROUPS`, and its sounds with the clean one first: (1 + VERSIONS, SIZE)."""
    kind = int(random.choice(len(GROUPS), p=list(GROUPS.values())))
    sounds = np.array([unit(sound) for sound in list(GROUPS)[kind](split, random)])
    narrow = random.random(len(sounds)) < 0.08
    narrow[0] = False
    if narrow.any():
        sounds[narrow] = resampled(resampled(sounds[narrow], RATE_HZ, 8000), 8000, RATE_HZ)
    return kind, sounds
