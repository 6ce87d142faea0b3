"""Scenes to train on: a simulated or real wearer, with noise, a bystander and a loudspeaker."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, signal
from scipy.ndimage import uniform_filter1d

from earmeter_dsp.core import Floats
from earmeter_dsp.headset_simulator.acoustics import HZ, Acoustics
from earmeter_dsp.headset_simulator.electronics import Electronics, Faults, clipping_gains
from earmeter_dsp.headset_simulator.headset import VOICE_RMS, Headset, Situation
from earmeter_dsp.headset_simulator.surroundings import around_the_ear
from earmeter_dsp.spectra import RATE_HZ
from scripts.studies import noises, real_pairs
from scripts.studies.corpus import Split, corpus, excerpt
from scripts.studies.noises import pick, unit
from scripts.studies.voices import any_voice

VOICE, NOISE, BYSTANDER, PLAYBACK, OTHER = range(5)
"""The stems of a scene. The last is the body's and the microphones' own noise."""


def gain(db: float) -> np.float32:
    return np.float32(10 ** (db / 20))


@cache
def _joined(device: str) -> Floats:
    """With each clip at the same level, and a short fade at its ends."""
    parts = []
    for clip in real_pairs.clips(device):
        edge = np.minimum(np.arange(clip.shape[1]), np.arange(clip.shape[1])[::-1]) / 160
        centred = clip - clip.mean(axis=1, keepdims=True)
        parts.append(centred * (np.minimum(edge, 1) / centred[1].std()).astype(np.float32))
    return np.concatenate(parts, axis=1)


def _real_voice(device: str, size: int, random: Generator) -> Floats:
    """At another speed, which gives another voice."""
    pair, speed = _joined(device), random.uniform(0.85, 1.15)
    places = (random.integers(pair.shape[1]) + np.arange(int(size * speed) + 64)) % pair.shape[1]
    voice = soxr.resample(pair[:, places].T, RATE_HZ * speed, RATE_HZ)[:size].T
    return np.ascontiguousarray(voice * (VOICE_RMS / voice[1].std()))


class Scene(NamedTuple):
    stems: Floats
    """(5, 2, samples), with every sound present throughout at about the voice's level."""
    spare_noise: Floats
    """(2, samples): another noise."""
    hiss: Floats
    """(2, samples), of unit power."""
    dry: Floats
    """(3, samples): the wearer, the bystander and the loudspeaker in open air."""
    plays_speech: bool
    oddity: str
    """``mouth`` for a microphone there, ``not worn``, or nothing."""


def _acoustics(random: Generator, worn: bool) -> Acoustics:
    acoustics = Acoustics.random(random, "any")
    if random.random() < 0.35:  # one source in a dead room, or a measured path applied to a sound
        acoustics = replace(acoustics, direction_spread=pick((0, 0, 0.05), random))
    if random.random() < 0.08:  # a leak of the simplest kind
        flat_db = random.uniform(0, 35) + random.uniform(0, 1) * acoustics.attenuation_db / 4
        acoustics = replace(acoustics, attenuation_db=flat_db)
    if not worn:  # the open nozzle resonates in the treble
        resonance_db = np.interp(HZ, (300, 1000, 4000, 8000), (0, 4, 12, 0)) * random.uniform(
            0, 1.4
        )
        ripple_db = random.normal(0, 1, HZ.size) * np.sqrt(HZ / 1000) * random.random()
        spread = min(acoustics.direction_spread, 0.2)
        return replace(acoustics, attenuation_db=ripple_db - resonance_db, direction_spread=spread)
    return acoustics


def scene(
    split: Split, size: int, random: Generator, device: str = "", plain: bool = False
) -> Scene:
    """With a `device`, its real recordings give the wearer's voice, and often the other voices."""
    rare = ("mouth", "not worn", "")
    oddity = "" if device or plain else str(random.choice(rare, p=(0.03, 0.06, 0.91)))
    data, acoustics = corpus(split), _acoustics(random, oddity != "not worn")
    dry = np.array([any_voice(split, size, random, plain) for _ in range(3)])
    for other in (1, 2) if device else ():
        if random.random() < 0.6:
            dry[other] = unit(_real_voice(device, size, random)[1])
    plays_speech = random.random() < 0.6
    if not plays_speech:
        dry[2] = pick((noises.music, noises.tonal, noises.any_noise), random)(data, size, random)
    sounds = [noises.any_noise(data, size, random) for _ in range(2)]
    if not plain and random.random() < 0.2:  # the noise that is most like a raised voice
        sounds[1] = unit(excerpt(pick(data.noises["baby_cry"], random), size, random))
    headset = Headset(acoustics, Faults(), random, dry[0], sounds, dry[1], dry[2])
    is_mouth = oddity == "mouth"
    loss_db = 0 if oddity else pick((0, 0, 0, random.uniform(0, 15)), random)
    stems = headset.sources(
        size, Situation(0, loss_db, mouth=is_mouth, bystander_db=0, playback_db=0)
    )
    spare_noise = headset.sources(size, Situation(0, loss_db, noise=1, talking=False))[NOISE]

    def nearby(sound: Floats) -> Floats:
        """From a source that is close, or in a dead room."""
        direct_db = random.uniform(15, 60)
        entry, outer = around_the_ear(
            VOICE_RMS * sound, acoustics.direction_spread, direct_db, random
        )
        return np.array((signal.oaconvolve(entry, acoustics.leak_path(loss_db))[:size], outer))

    if random.random() < 0.45:
        stems[BYSTANDER] = nearby(dry[1])
    if random.random() < 0.8:
        spare_noise = nearby(sounds[1])
    if device:
        voice = _real_voice(device, size, random)
        voice[0] *= stems[VOICE, 0].std() / voice[0].std()
        stems[VOICE], dry[0] = _coloured(voice, 0, random), unit(voice[1])
    if not (device or plain or oddity) and random.random() < 0.5:
        stems[VOICE, 1] = _in_a_room(stems[VOICE, 1], random)
    hiss = np.array([noises.steady(data, size, random) for _ in range(2)])
    if random.random() < 0.5:
        hiss = random.standard_normal((2, size), np.float32)
    return Scene(stems, spare_noise, hiss, dry, plays_speech, oddity)


def _coloured(pair: Floats, channel: int, random: Generator) -> Floats:
    hz = fft.rfftfreq(pair.shape[1], 1 / RATE_HZ)
    colour = noises.colour(hz, random.uniform(0, 4), random.normal(0, 1.5), random)
    sound = fft.irfft(fft.rfft(pair[channel]) * colour)
    pair[channel] = sound * (pair[channel].std() / sound.std())
    return pair


def _in_a_room(sound: Floats, random: Generator) -> Floats:
    """The wearer hears their own room faintly, as the mouth is so near."""
    time_s = np.arange(4000) / RATE_HZ
    response = random.standard_normal(4000) * np.exp(-6.9 * time_s / random.uniform(0.2, 0.8))
    response[:40] = 0
    response *= gain(-random.uniform(8, 30)) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fft.irfft(fft.rfft(sound) * fft.rfft(response, sound.size)), np.float32)


def turns(size: int, random: Generator, always: float) -> Floats:
    """When a sound is on: throughout with the chance `always`, and otherwise in turns."""
    if random.random() < always:
        return np.ones(size, np.float32)
    ends = np.cumsum(random.uniform(0.5, 4.5, 16)) * RATE_HZ - random.uniform(0, 0.5) * RATE_HZ
    on = (np.searchsorted(ends, np.arange(0, size, 64)) + random.integers(2)) % 2
    return np.asarray(uniform_filter1d(on.astype(np.float32).repeat(64), pick((64, 640), random)))


def recorded(
    stems: Floats, voice_rms: tuple[float, float], faults: Faults, random: Generator
) -> Floats:
    """Through the electronics, and now and then through an outer channel that clips."""
    stems = Electronics(faults, voice_rms).push(stems)
    if random.random() < 0.08:
        outer = stems[:, 1].sum(axis=0)
        most = np.percentile(np.abs(outer[::5]), random.uniform(88, 99.8))
        stems[:, 1] *= clipping_gains(outer, float(most) + 1e-20)
    return stems
