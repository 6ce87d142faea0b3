"""A user's own sounds, for the simulators."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np

from earmeter.audio import Inspection
from earmeter.errors import InputError
from earmeter.sources.demo_sounds import NOISES
from earmeter.sources.device import DeviceSource
from earmeter.sources.devices import named_device
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import speech_column
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

VOICE_S = 7

_LEAST_MS = 256


def read_sound(path: Path, most_s: int | None = None) -> Floats:
    """A file's `speech_column`, or its start, at 16 kHz."""
    file, column = AudioFile(path), speech_column(path)
    if most_s is None:
        return checked_sound(file.whole(RATE_HZ, [column])[:, 0], RATE_HZ, path)
    start = next(file.stretches(most_s, [column]), np.zeros((0, 1), np.float32))
    return checked_sound(start[:, 0], file.sample_rate, path)


def record_voice(device: str) -> Floats:
    """A few seconds of an input's loudest channel, at 16 kHz."""
    source, heard = DeviceSource(named_device(device), 1), list[Floats]()
    with closing(source.blocks(threading.Event())) as blocks:
        while sum(map(len, heard)) < VOICE_S * source.sample_rate:
            if (block := next(blocks)).lost and block.trouble:
                raise InputError(f"{source.name} stopped sending audio")
            heard.append(block.samples)
    samples = np.concatenate(heard)
    return checked_sound(samples[:, samples.std(axis=0).argmax()], source.sample_rate, source.name)


def checked_sound(samples: Floats, rate: int, origin: object) -> Floats:
    sound = resampled(np.ascontiguousarray(samples)[None], rate, RATE_HZ)[0]
    inspection = Inspection(RATE_HZ)
    try:
        inspection.push(sound)
        inspection.require_length(_LEAST_MS)
        inspection.require_sound()
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return np.asarray(sound)


def read_noise(name: str) -> Floats:
    """A built-in noise, or a file."""
    if name.lower() in NOISES:
        return NOISES[name.lower()]()
    if not Path(name).exists():
        raise InputError(f"there is no noise '{name}': give a file, or one of {', '.join(NOISES)}")
    return read_sound(Path(name))
