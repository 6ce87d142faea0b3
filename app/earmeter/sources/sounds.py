"""A user's own sounds and heads, for the simulators."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np

from earmeter import extras
from earmeter.audio import Inspection, checked_rate
from earmeter.errors import InputError
from earmeter.sources.demo_sounds import NOISES
from earmeter.sources.device import DeviceSource
from earmeter.sources.devices import find_device, list_devices
from earmeter.sources.file import AudioFile
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.core import Floats
from earmeter_dsp.resample import resampled
from earmeter_dsp.spectra import RATE_HZ

VOICE_S = 7

_LEAST_MS = 256
_LEVEL_WITHIN_DEG = 5
_MOST_RESPONSE_S = 3


def read_sound(path: Path, most_s: int | None = None) -> Floats:
    """The first channel of a file, or its start, at 16 kHz."""
    file = AudioFile(path)
    first = next(
        file.stretches(most_s or int(file.duration_s) + 60, [0]), np.zeros((0, 1), np.float32)
    )
    return _checked(first[:, 0], file.sample_rate, path)


def record_voice(device: str) -> Floats:
    """A few seconds of an input's loudest channel, at 16 kHz."""
    source, heard = DeviceSource(find_device(device, list_devices()), 1), list[Floats]()
    with closing(source.blocks(threading.Event())) as blocks:
        while sum(map(len, heard)) < VOICE_S * source.sample_rate:
            if (block := next(blocks)).lost and block.trouble:
                raise InputError(f"{source.name} stopped sending audio")
            heard.append(block.samples)
    samples = np.concatenate(heard)
    return _checked(samples[:, samples.std(axis=0).argmax()], source.sample_rate, source.name)


def _checked(samples: Floats, rate: int, origin: object) -> Floats:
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


def read_sofa(path: Path) -> Head:
    """The horizontal plane of a SOFA file of head-related impulse responses."""
    extras.require("sofa", "h5py")
    import h5py

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with h5py.File(path) as sofa:
            positions, responses = sofa["SourcePosition"][:], sofa["Data.IR"][:]
            cartesian = "cartesian" in str(sofa["SourcePosition"].attrs.get("Type")).lower()
            rate = checked_rate(float(sofa["Data.SamplingRate"][0]))
            delays = np.rint(np.broadcast_to(sofa["Data.Delay"][:], responses.shape[:2])).astype(
                int
            )
        first, second, third = np.broadcast_to(positions, (len(responses), 3)).T
    except (OSError, KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path}: not a SOFA file of impulse responses ({error})") from None
    if cartesian:
        first, second = np.degrees(
            (np.arctan2(second, first), np.arctan2(third, np.hypot(first, second)))
        )
    level = np.abs(second) <= min(np.abs(second).min() + 0.5, _LEVEL_WITHIN_DEG)
    if responses.ndim != 3 or responses.shape[1] != 2 or np.unique(first[level]).size < 2:
        raise InputError(
            f"{path}: it needs two ears, and several directions at the height of the ears"
        )
    if not np.isfinite(responses).all() or not 0 <= delays.min() <= delays.max() < rate:
        raise InputError(f"{path}: its responses or delays are not valid numbers")
    # Room in front, so that the resampler's ringing is not cut off.
    lead, taps = rate // 250, responses[level][..., : _MOST_RESPONSE_S * rate]
    rows = [
        np.pad(response, (lead + delay, lead + delays.max() - delay))
        for response, delay in zip(
            taps.reshape(-1, taps.shape[2]), delays[level].ravel(), strict=True
        )
    ]
    at_16k = resampled(np.array(rows, np.float32), rate, RATE_HZ) * (rate / RATE_HZ)
    return Head(-first[level], at_16k.reshape(len(taps), 2, -1))  # SOFA counts to the left
