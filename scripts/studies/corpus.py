"""The research data at 16 kHz, split by talker, noise recording and head."""

import os
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs
import soundfile
import soxr

from earmeter.weights import kemar
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("EARMETER_DATA", ROOT.parent / "shared" / "data"))
CACHE = platformdirs.user_cache_path("earmeter-studies")
PUBLIC_MODELS = CACHE / "public"

Split = Literal["train", "validation", "test"]

_HELD_OUT_AMBIENCES: dict[str, Split] = {
    "storm": "validation",
    "wind": "test",
    "summer-night": "test",
    "coffee-shop": "test",
}
_CIPIC_AZIMUTHS_DEG = np.array([-80, -65, -55, *range(-45, 50, 5), 55, 65, 80])
_CIPIC_KEMARS = (21, 165)


def _split_of(name: str) -> Split:
    tenth = zlib.crc32(name.encode()) % 10
    return "test" if tenth < 2 else "validation" if tenth == 2 else "train"


def read(path: Path, speed: float = 1.0) -> Floats:
    """The first channel at 16 kHz, with unit power."""
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    sound = soxr.resample(samples[:, 0], rate * speed, RATE_HZ)
    return np.asarray((sound - sound.mean()) / sound.std(), np.float32)


@dataclass(frozen=True)
class Corpus:
    talkers: list[Floats]
    """One utterance of each; for training, also at other speeds, which gives other voices."""
    noises: dict[str, list[Floats]]
    """Recordings without a talker, by kind."""
    heads: list[Head]


@cache
def corpus(split: Split) -> Corpus:
    speeds: tuple[float, ...] = (1.0, 0.87, 0.93, 1.07, 1.15) if split == "train" else (1.0,)
    utterances = sorted((DATA / "speech/librispeech").glob("*.flac"))
    chosen = [path for path in utterances if _split_of(path.name.split("-")[0]) == split]
    talkers = [read(path, speed) for path in chosen for speed in speeds]

    recordings: dict[str, list[Path]] = {}
    for path in sorted((DATA / "noise/esc10").glob("*/*.ogg")):
        if _split_of(path.name.split("-")[1]) == split:  # clips cut from one recording share this
            recordings.setdefault(path.parent.name, []).append(path)
    for path in sorted((DATA / "noise/ambience").glob("*.ogg")):
        if _HELD_OUT_AMBIENCES.get(path.stem, "train") == split:
            recordings[path.stem] = [path]
    if split == "test":
        recordings |= {name: [DATA / f"noise/maskers/{name}.wav"] for name in ("SSN", "BMN3")}
    speeds = (1.0, 0.5, 0.7, 1.4) if split == "train" else (1.0,)
    noises = {
        kind: [read(p, s) for p in paths for s in speeds] for kind, paths in recordings.items()
    }
    return Corpus(
        [talker for talker in talkers if talker.size > 3 * RATE_HZ], noises, _heads(split)
    )


def _heads(split: Split) -> list[Head]:
    heads = [kemar()] * 3 if split == "train" else []
    azimuths_deg = np.concatenate((_CIPIC_AZIMUTHS_DEG, 180 - _CIPIC_AZIMUTHS_DEG)).astype(float)
    with np.load(DATA / "hrtf/cipic/cipic_horizontal.npz") as cipic:
        for subject, measured in zip(cipic["subject"], cipic["hrir"], strict=True):
            if ("train" if int(subject) in _CIPIC_KEMARS else _split_of(str(subject))) == split:
                padded = np.pad(measured.reshape(-1, 200), ((0, 0), (64, 64)))
                responses = soxr.resample(padded.T, 44100, RATE_HZ).T.reshape(50, 2, -1)
                heads.append(Head(azimuths_deg, np.ascontiguousarray(responses)))
    return heads


def excerpt(sound: Floats, size: int, random: np.random.Generator) -> Floats:
    """From a random place, looping if need be."""
    start = int(random.integers(sound.size))
    return np.tile(sound, (start + size) // sound.size + 1)[start : start + size]
