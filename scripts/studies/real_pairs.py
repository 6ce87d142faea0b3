"""Real recordings of a body microphone beside an air microphone, at 16 kHz."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal
from scipy.ndimage import binary_closing

from earmeter_dsp.core import Flags, Floats
from earmeter_dsp.spectra import HOP, RATE_HZ
from scripts.studies.corpus import DATA

FOLDS = {"fyp": ("fyp",), "vibration": ("vibration",), "bone": ("bone", "throat")}
"""The devices that training may hear, in the groups that it leaves out in turn."""
TRAINABLE = tuple(device for fold in FOLDS.values() for device in fold)
NEVER_TRAINED = "earspeech", "eben", "paper"
DEVICES = *TRAINABLE, *NEVER_TRAINED

_FOLDER = DATA / "in-ear"
_ONE_FILE = {
    "fyp": "fyp/*.flac",
    "vibration": "vibration-sensor/*.flac",
    "bone": "bone/*.flac",
    "earspeech": "earspeech/*quiet*.flac",
    "earspeech in noise": "earspeech/*noise*.flac",
}
_TWO_FILES = {
    "throat": ("taps-throat", "_tm", "_am"),
    "eben": ("eben/real", "inear_silence", "ref_silence"),
    "eben in noise": ("eben/real", "inear_85dB", "ref_85dB"),
    "paper": ("paper-stimuli", "_iem", "_ref"),
}
_ABOVE_HUM = signal.butter(4, 120, "high", fs=RATE_HZ, output="sos")
_SPEECH_WITHIN_DB, _OVER_FLOOR_DB = 30, 6


def _read(*paths: Path) -> Floats:
    files = (soundfile.read(path, dtype="float32", always_2d=True) for path in paths)
    sounds = [soxr.resample(samples, rate, RATE_HZ) for samples, rate in files]
    return np.ascontiguousarray(np.hstack([x[: min(map(len, sounds))] for x in sounds]).T)


def _paths(device: str) -> Iterator[tuple[Path, ...]]:
    if device in _ONE_FILE:
        return ((path,) for path in sorted(_FOLDER.glob(_ONE_FILE[device])))
    folder, inner, air = _TWO_FILES[device]
    found = sorted((_FOLDER / folder).glob(f"*{air}*.wav"))
    return ((path.with_name(path.name.replace(air, inner)), path) for path in found)


@cache
def clips(device: str) -> list[Floats]:
    """Each has shape (2, samples): the body microphone, then the air one."""
    return [_read(*paths) for paths in _paths(device)]


def takes(device: str, most: int = 12) -> list[Floats]:
    """Stretches of 10 s or more, spread over a device's recordings.

    Clips are joined where they share their gains and their offset, and are otherwise repeated.
    """
    found, joined = clips(device), {"fyp": 3, "vibration": 5, "paper": 5}.get(device, 1)
    parts = [np.hstack(found[first : first + joined]) for first in range(0, len(found), joined)]
    parts = parts[:: -(-len(parts) // most)]
    return [np.tile(part, -(-10 * RATE_HZ // part.shape[1])) for part in parts]


def spoken_hops(air: Floats) -> Flags:
    """When a clean recording holds speech, gaps of up to two hops included.

    Speech is within 30 dB of the loud hops, and clear of the recording's own noise.
    """
    sound = signal.sosfilt(_ABOVE_HUM, air[: air.size // HOP * HOP])
    power = np.mean(sound.reshape(-1, HOP) ** 2, axis=1)
    loud, floor = np.percentile(power, 97), power[power > 1e-12 * power.max()].min()
    least = max(
        loud * 10 ** (-_SPEECH_WITHIN_DB / 10), min(floor * 10 ** (_OVER_FLOOR_DB / 10), loud / 100)
    )
    return np.asarray(binary_closing(np.pad(power > least, 2), np.ones(3))[2:-2])


@cache
def earbud_paths() -> dict[str, Floats]:
    """A Bose QC20's measured impulse responses, by case and path as in ``Person ID 1 PrimaryL``."""
    with np.load(_FOLDER / "qc20-paths/paths.npz") as measured:
        padded = np.pad(measured["ir"], ((0, 0), (0, 0), (48, 0)))  # room for the resampler to ring
        return {
            f"{case} {path}": 3 * soxr.resample(response, 48000, RATE_HZ)[:1024]
            for case, responses in zip(measured["case"], padded, strict=True)
            for path, response in zip(measured["path"], responses, strict=True)
        }
