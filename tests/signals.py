"""Sounds for tests, at 16 kHz unless stated, and the place of the research data."""

import csv
import os
import sys
import time
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

import earmeter
from earmeter.sources import demo_sounds
from earmeter.sources.headset import HeadsetSource
from earmeter.weights import kemar

RATE = 16000
ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("EARMETER_DATA", ROOT.parent / "shared" / "data"))


def not_on_windows(what):
    return pytest.mark.skipif(sys.platform == "win32", reason=f"Windows has no {what}")


needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the research data is not at hand")


@cache
def _talk(voices):
    return demo_sounds.talk(*voices)


def speech(seconds, voices=demo_sounds.VOICES):
    return np.resize(_talk(voices), round(seconds * RATE))


def white(seconds, level=1.0, seed=0):
    return level * np.random.default_rng(seed).standard_normal(round(seconds * RATE), np.float32)


def tone(seconds, hz=440, level=0.1):
    return level * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)


def noise_like(sound, seed=0):
    """Steady noise with the level and the long-term spectrum of a sound."""
    hz, power = signal.welch(sound, nperseg=512)
    spectrum = np.fft.rfft(white(sound.size / RATE, seed=seed))
    noise = np.fft.irfft(
        spectrum * np.interp(np.fft.rfftfreq(sound.size), hz, power) ** 0.5, sound.size
    )
    return noise * sound.std() / noise.std()


def at(sound, azimuth_deg):
    """Through KEMAR, shape (samples, 2)."""
    return signal.fftconvolve(sound[:, None], kemar().response(azimuth_deg).T, axes=0)[: sound.size]


def convolved(sound, response):
    return signal.oaconvolve(sound, response)[: sound.size]


def twice(sound):
    return np.column_stack((sound, sound))


def scene(noise_deg, snr_db, seconds=4):
    """Speech in front and noise of its spectrum, as stems."""
    voice = speech(seconds)
    return at(voice, 0), at(noise_like(voice), noise_deg) * 10 ** (-snr_db / 20)


def worn(*steps, voices=("john", "cori"), noises=None, **headset):
    """Stems of a headset, (3, samples, 2), from steps of seconds and changes to the situation."""
    source = HeadsetSource(_talk(voices), noises or [demo_sounds.machine_noise()], **headset)
    parts = []
    for seconds, changes in steps:
        source.steer(**changes)
        parts.append(np.array(source.stems(round(seconds * RATE))))
    return np.concatenate(parts, axis=1)


@cache
def noisy_headset(seconds=8):
    """2 s of noise, then talk at -5 dB outside."""
    steps = (2, {"snr_db": -5, "talking": False}), (seconds, {"talking": True})
    return worn(*steps, earpiece="deep-plug").sum(axis=0)


def two_earpieces(seconds):
    """At 48 kHz. The wearer and another talker take turns, in noise."""
    turns = [(3, {"snr_db": 5, "talking": False}), (6, {"talking": True}), (6, {"talking": False})]
    left, right = (worn(*turns, wearer=n).sum(axis=0) for n in (0, 1))
    other = (
        0.5 * speech(15)[:, None] * (np.arange(15 * RATE)[:, None] > 9 * RATE) * [0.1, 1, 0.07, 0.7]
    )
    audio = soxr.resample((np.hstack((left, right)) + other).astype(np.float32), RATE, 48000)
    return np.resize(audio, (round(seconds * 48000), 4))


def write_sofa(path, left_deg=range(0, 360, 30), swapped=False, **variables):
    """The near ear is louder, and up to 30 samples earlier. `variables` replace the file's own."""
    angles = np.radians(left_deg)
    sides = np.outer(np.sin(angles), (-1, 1) if swapped else (1, -1))
    responses = np.zeros((len(sides), 2, 64))
    responses[..., 0] = 0.625 + 0.375 * sides
    stored = {
        "SourcePosition": np.column_stack((np.cos(angles), np.sin(angles), 0 * angles)),
        "Data.IR": responses,
        "Data.SamplingRate": [48000],
        "Data.Delay": np.rint(15 - 15 * sides),
    }
    with h5py.File(path, "w") as sofa:
        sofa.update(stored | variables)
        sofa["SourcePosition"].attrs["Type"] = "cartesian"
    return path


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def readings(audio, preset="single", rate=RATE, **settings):
    monitor = earmeter.Monitor(preset, rate, **settings)
    return monitor.push(audio) + monitor.finish()


def table(name):
    with (DATA / name).open() as lines:
        return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def talkers(count, seconds):
    """Real talkers at unit power."""
    sounds = (
        soundfile.read(path)[0] for path in sorted((DATA / "speech/librispeech").glob("*.flac"))
    )
    long = (sound[: seconds * RATE] for sound in sounds if sound.size >= seconds * RATE)
    return [sound / sound.std() for sound, _ in zip(long, range(count), strict=False)]
