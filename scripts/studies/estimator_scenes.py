"""Simulated scenes for the blind estimator: talkers, noises, rooms, microphones and processors."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earmeter.sources import demo_sounds
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import BIN_HZ, HOP, MEL16, RATE_HZ, STEP, ShortTimeSpectra, Spectra
from scripts.studies import hearing_devices, noises, processors, rooms, voices
from scripts.studies.corpus import Corpus, Split, corpus, excerpt
from scripts.studies.noises import log_uniform, pick
from scripts.studies.scenes import Field, Place

HOPS = 80
SIZE = HOPS * HOP
PER_PLACE = 24

_FIELDS: tuple[Field, ...] = ("point", "point", "point", "point", "moving", "diffuse")
_SHARES = np.repeat((0.1, 0.13, 0.14, 0.13), (6, 1, 1, 1))  # of six noises, and three crowds
_OCTAVES_HZ = (60, 125, 250, 500, 1000, 2000, 4000, 8000)
_OCCLUDED_DB = np.array([14, 12, 8, 0, -12, -20, -35, -50])


class Talker(NamedTuple):
    ears: Spectra
    dry: Floats
    """The envelopes of the voice before the room, (frames, 16)."""


class Scene(NamedTuple):
    """Spectra have the shape (2 ears, frames, bins)."""

    talker: Talker
    rest: Spectra
    rival: Talker | None = None
    """A competing talker."""
    ambiguous: bool = False
    """Whether the rival stands in the same direction, so that either might be the one wanted."""
    processed: bool = False
    """If so, the talker's ears are what a fixed filter explains, and the rest is all else."""
    alone: bool = False
    """Whether this is speech with no noise, as a stem is."""
    in_ear: bool = False


def _gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


def _analysed(ears: Floats) -> Spectra:
    return np.stack([ShortTimeSpectra().push(ear) for ear in ears])


def _spectra(ears: Floats) -> Spectra:
    spectra = _analysed(ears)
    return np.asarray(spectra / (np.sqrt(np.mean(np.abs(spectra) ** 2)) + np.float32(1e-12)))


def _sound(spectra: Spectra) -> Floats:
    """The inverse of `_analysed`, but for its gain, as Hann windows overlap to a constant."""
    frames = fft.irfft(spectra)
    halves = frames[..., STEP:] + np.roll(frames[..., :STEP], -1, axis=1)
    return np.asarray(halves.reshape(len(spectra), -1))


def _stretch(centre: float, half: float, fade: int) -> Floats:
    """A gain that is 1 within `half` samples of the centre, and fades to 0 outside."""
    inside = np.abs(np.arange(SIZE) - centre) < half
    return np.asarray(uniform_filter1d(inside.astype(np.float32), fade).clip(0, 1))


def _switched(sound: Floats, random: Generator, off_db: float) -> Floats:
    """Turn a stretch of a sound down; it may reach either end."""
    start, half = random.uniform(-0.4, 0.9) * SIZE, random.uniform(0.05, 0.35) * SIZE
    fade = _stretch(start + half, half, pick((1, 80, 800, 8000), random))
    return np.asarray(sound * (1 - fade + fade * np.float32(10 ** (off_db / 20))))


def _noise(data: Corpus, place: Place) -> Spectra:
    random = place.random
    # Noises that leave most of the speech clear must not pass for the work of a noise reducer.
    rare = pick((*[noises.rumble, noises.warped] * 2, noises.knocks, *[None] * 6), random)
    sound = rare(data, SIZE, random) if rare else noises.any_noise(data, SIZE, random, False)
    wiring = random.random()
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


@cache
def _studio_voices(split: Split) -> list[Floats]:
    """Drier and cleaner than an audiobook, which is no sign of a noise reducer."""
    synthetic = [
        soxr.resample(demo_sounds.talk(voice, pause_s=pause_s), RATE_HZ * speed, RATE_HZ)
        for voice in demo_sounds.VOICES
        for speed, pause_s in ((0.9, 0.6), (1, 0.25), (1.12, 0.1))
    ]
    return voices.foreign(split) * 3 + synthetic * (split == "train")


def _with_silent_pauses(speech: Floats, random: Generator) -> Floats:
    """As in an edited recording, where no word is lost."""
    power = uniform_filter1d(speech**2, STEP)
    near = maximum_filter1d(power > power.mean() * 10 ** -random.uniform(1.8, 2.6), 2 * HOP)
    return np.asarray(speech * uniform_filter1d(near.astype(np.float32), STEP).clip(0, 1))


def _one_utterance(speech: Floats, random: Generator) -> Floats:
    """A word or a few, which must not pass for speech with dropouts."""
    centre = np.argmax(uniform_filter1d(speech**2, 4 * HOP) * random.random(HOPS).repeat(HOP))
    half = random.uniform(0.25, 0.8) * RATE_HZ
    return np.asarray(speech * _stretch(int(centre), half, pick((1, 160, 1600), random)))


def _talker(split: Split, place: Place, azimuth_deg: float) -> Talker:
    random = place.random
    talkers = _studio_voices(split) if random.random() < 0.15 else corpus(split).talkers
    speech = excerpt(pick(talkers, random), SIZE, random)
    if random.random() < 0.15:
        speech = _with_silent_pauses(speech, random)
    if (length := random.random()) < 0.15:
        speech = _switched(speech, random, -200)
    elif length < 0.2:
        speech = _one_utterance(speech, random)
    # A file may start before the room has filled with the voice, or in the middle of things.
    padded = np.pad(speech, (0, SIZE * pick((0, 0, 1), random)))
    ears = _spectra(place.at(padded, azimuth_deg, random.uniform(-8, 12))[:, :SIZE])
    return Talker(ears, MEL16.power(_analysed(speech[None])[0]))


def _crowd(data: Corpus, place: Place, apart: bool) -> Spectra:
    count = pick((4, 5, 6, 6, 8, 8, 8, 12, 20), place.random)
    talkers = [excerpt(pick(data.talkers, place.random), SIZE, place.random) for _ in range(count)]
    if apart:
        return _spectra(place.crowd(talkers))
    random, babble = place.random, noises.unit(np.sum(talkers, axis=0))
    if random.random() < 0.3:  # as one microphone records a busy hall
        tail = rooms.plain_tail(log_uniform(0.4, 2, random), random)[0]
        babble = noises.unit(fft.irfft(fft.rfft(babble) * fft.rfft(tail, SIZE)))
        for other in (noises.knocks, noises.rumble):
            babble = babble + other(data, SIZE, random) * _gain(random.uniform(-25, 0))
    return _spectra(place.noise(babble, pick(_FIELDS, random)))


def _place(split: Split, random: Generator) -> Place:
    head, kind = pick(corpus(split).heads, random), random.random()
    if kind < 0.22:
        room = rooms.one_room(split, random)
        if random.random() < 0.35:  # every source is ahead, at one distance or another
            room = [one for one in room if one.azimuth_deg == 0]
        return Place(head, 0, random, rooms.altered(room, random) if kind < 0.18 else room)
    if kind < 0.3:
        return Place(head, log_uniform(0.25, 9, random), random, plain=True)
    if kind < 0.7:
        return Place(
            head, log_uniform(0.15, 1.2, random), random, walls=pick((0, 0, 3, 8, 16), random)
        )
    return Place(head, 0, random)


def _any_gains(random: Generator) -> hearing_devices.Gains:
    floor = pick((0, 0, 0.01, 0.05, 0.1, 0.2, 0.3), random)
    subtraction = hearing_devices.subtraction(log_uniform(0.4, 10, random), floor)
    power = pick((1, 1, 2), random)
    memory = random.uniform(0.9, 0.99)
    classical: list[hearing_devices.Gains] = [
        *[lambda *powers: subtraction(*powers) ** power] * 5,
        hearing_devices.wiener(floor),
        *[hearing_devices.wiener(floor, random.uniform(0.4, 1.5), memory)] * 3,
        *[hearing_devices.power_estimator(floor, memory)] * 2,
        hearing_devices.gate(log_uniform(1.5, 8, random), floor),
    ]
    reducer = pick(classical, random)
    presence = random.uniform(0.1, 0.4), log_uniform(2, 30, random), random.uniform(0, 3)
    kinds: list[hearing_devices.Gains] = [
        *[reducer] * 8,
        *[hearing_devices.smoothed(reducer, random.uniform(0, 2), random.uniform(0, 6))] * 3,
        *[hearing_devices.by_presence(reducer, *presence)] * 3,
        hearing_devices.ideal_mask(random.uniform(-14, 0), floor),
        hearing_devices.blurred_mask(random.uniform(0.1, 2), random.uniform(0.1, 6), floor),
        hearing_devices.compressor(
            random.uniform(1.5, 4), log_uniform(2, 40, random), pick((1, 2, 4, 8), random)
        ),
    ]
    return pick(kinds, random)


def _processed(scene: Scene, noise: Spectra, random: Generator) -> Scene:
    """After a noise reducer, a compressor or dropouts. Speech that is alone meets `noise` first."""
    wanted, kind = scene.talker.ears, random.random()
    diotic = np.array_equal(*wanted) and np.array_equal(*scene.rest)
    speech, rest = (_sound(x[: 1 if diotic else 2]) for x in (wanted, scene.rest))
    if kind < (0.5 if scene.alone else 0.08):
        lost, period_s = random.uniform(0.05, 0.85), log_uniform(0.15, 2.5, random)
        out = (speech + rest) * hearing_devices.interruptions(SIZE, lost, period_s, random)
    elif scene.alone and kind < 0.58:
        channels, tones = pick((4, 6, 8, 12, 16, 24), random), random.random() < 0.3
        out = hearing_devices.vocoded(speech[0], channels, random, tones)[None]
    elif diotic and kind > 0.8 and not scene.alone:
        out = np.roll(processors.speex((speech + rest)[0], random), -processors.SPEEX_FRAME)[None]
    else:
        rest = _sound(noise[: len(speech)]) if scene.alone else rest
        frame = pick((128, 256, 320, 512, 512, 640), random)
        out = hearing_devices.processed(speech, rest, _any_gains(random), frame, not scene.alone)
    floor = out.std() * _gain(-pick((45, 60, 70, 80, 200), random))
    hiss = random.standard_normal((2, SIZE), np.float32)
    mixture = _analysed(np.asarray(out + floor * hiss, np.float32))
    cross, power = (
        uniform_filter1d(np.sum(x * wanted.conj(), axis=1).real, 5) for x in (mixture, wanted)
    )
    fixed = wanted * (cross / (np.maximum(power, 0) + np.float32(1e-12)))[:, None]
    talker = Talker(fixed, scene.talker.dry)
    return scene._replace(talker=talker, rest=mixture - fixed, processed=True)


def _microphones(in_ear: bool, random: Generator) -> Floats:
    """The gain of each ear and bin, and perhaps of each frame."""
    gains = np.stack([noises.colour(BIN_HZ, pick((0, 0.7), random), 0, random) for _ in "LR"])
    gains[0] *= _gain(pick((0, 0, 0, 1, 4), random) * random.standard_normal())
    if random.random() < (0.5 if in_ear else 0.05):
        top_hz = pick((3700, 3700, 3700, 3300, 5000, 7000), random)
        gains *= noises.curve(BIN_HZ, (top_hz, top_hz + 300), (0, -90))
    if random.random() < 0.05:
        gains *= noises.curve(BIN_HZ, (100, random.uniform(200, 400)), (-40, 0))
    return gains[:, None]


def scenes(split: Split, random: Generator) -> Iterator[Scene]:
    """PER_PLACE scenes that share a head and a room."""
    data, place = corpus(split), _place(split, random)
    ahead = [_talker(split, place, azimuth) for azimuth in (0, 0, 0, random.normal(0, 8))]
    aside = [_talker(split, place, pick((-1, 1), random) * random.uniform(15, 130)) for _ in "ab"]
    sources = [_noise(data, place) for _ in range(6)]
    sources += [_crowd(data, place, apart) for apart in (False, True, False)]
    steady = _spectra(place.noise(noises.steady(data, SIZE, random), "point"))
    white = _spectra(random.standard_normal((2, SIZE), np.float32))

    def coloured(spectra: Spectra, depth_db: float) -> Spectra:
        if random.random() < 0.4:
            return spectra
        gain = noises.colour(BIN_HZ, depth_db, random.normal(0, depth_db / 3), random)
        power = np.mean(np.abs(spectra[:, ::7] * gain) ** 2)
        return np.asarray(spectra * (gain / (np.sqrt(power) + np.float32(1e-6))))

    for _ in range(PER_PLACE):
        kind = pick(("noise",) * 14 + ("alone",) * 3 + ("none",) * 2 + ("rival",) * 2, random)
        kind = "alone" if place.plain and random.random() < 0.3 else kind
        chosen = random.choice(len(sources), pick((1, 1, 1, 1, 2, 3), random), False, _SHARES)
        # Among talkers in several directions, the wanted one is the one in front.
        in_front = kind == "rival" or (chosen[0] == 7 and kind != "alone")
        in_ear, first = random.random() < 0.07, int(random.integers(4 if in_front else 6))
        processed = random.random() < {"noise": 0.22, "alone": 0.4, "none": 0.1}.get(kind, 0)
        # Dry speech alone is the commonest stem, and has to be known for unharmed.
        if not (place.rt60_s or place.measured) and random.random() < 0.2:
            kind, processed = "alone", False
        speech, dry = (ahead + aside)[first]
        speech = coloured(speech, 1.2)
        rest = coloured(sources[chosen[0]], 3 if chosen[0] < 6 else 1)
        for index in chosen[1:]:
            rest = rest + _gain(random.uniform(-15, 0)) * coloured(sources[index], 4)
        snr_db = random.uniform(-22, 5) if random.random() < 0.78 else random.uniform(5, 25)
        if processed and kind != "alone":
            snr_db = random.uniform(-20, 10)
        elif processed or place.plain:
            snr_db = random.uniform(-12, 12)
        elif chosen[0] >= 6:
            snr_db = random.uniform(-16, 10)
        if (processed or place.plain) and random.random() < 0.5:
            rest = coloured(steady, 1.5)
        rest, rival, ambiguous = rest * _gain(-snr_db), None, False
        noise = rest
        if kind == "rival":
            ambiguous = random.random() < 0.5
            other, other_dry = ahead[(first + 1) % 3] if ambiguous else pick(aside, random)
            level_db = random.uniform(-20, 0) if ambiguous else random.uniform(-10, 20)
            rival = Talker(coloured(other, 2) * _gain(level_db), other_dry)
            rest = rest * _gain(snr_db - random.uniform(25, 80))
        elif kind == "none":
            speech = speech * 0
        elif kind == "alone":
            rest = rest * _gain(snr_db - random.uniform(40, 120))
        if in_ear:
            depth = random.uniform(0.4, 1.5)
            occlusion_db = depth * _OCCLUDED_DB + random.normal(0, 4, 8)
            speech = speech * noises.curve(BIN_HZ, _OCTAVES_HZ, occlusion_db)
            leak_db = random.uniform(0, depth) * _OCCLUDED_DB - 8
            rest = rest * noises.curve(BIN_HZ, _OCTAVES_HZ, leak_db)
        if in_ear or random.random() < 0.3:
            rest = rest + white * _gain(-random.uniform(50 if kind == "alone" else 25, 80))
        one_channel = random.random() < (
            0.45 if processed or place.plain or kind == "alone" else 0.18
        )
        ears = [0, 0] if one_channel else [0, 1]
        wiring = _microphones(in_ear, random)[ears]
        if random.random() < (0.2 if in_ear else 0.04):  # a squelch or an edit cuts everything
            cut = _switched(np.ones(SIZE, np.float32), random, pick((-30, -50, -200, -200), random))
            wiring, dry = wiring * cut[::STEP, None], dry * cut[::STEP, None] ** 2
        rest = rest[ears] * wiring
        if one_channel and not processed and random.random() < 0.5:
            rest = rest + white * _gain(-random.uniform(60, 90))
        rival = rival and Talker(rival.ears[ears] * wiring, rival.dry)
        talker = Talker(speech[ears] * wiring, dry)
        scene = Scene(talker, rest, rival, ambiguous, False, kind == "alone", in_ear)
        yield _processed(scene, noise[ears], random) if processed else scene
