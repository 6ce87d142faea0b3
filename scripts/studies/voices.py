"""Speech in other languages and manners than an English audiobook's."""

from functools import cache

import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import BIN_HZ, RATE_HZ
from earmeter_dsp.spectrogram import istft, stft
from scripts.studies.corpus import DATA, Split, corpus, excerpt, read
from scripts.studies.noises import curve, pick, unit

LANGUAGES: dict[Split, tuple[str, ...]] = {
    "train": ("es", "fr"),
    "validation": ("it",),
    "test": ("ru", "de"),
}


@cache
def foreign(split: Split) -> list[Floats]:
    """Each language has one talker, whose sentences are joined."""
    folder = DATA / "speech/languages"
    return [
        np.concatenate([read(path) for path in sorted(folder.glob(f"{language}_*.flac"))])
        for language in LANGUAGES[split]
    ]


def whispered(speech: Floats, random: Generator) -> Floats:
    """Noise under the speech's spectral envelope, with little under the first formant."""
    size = np.abs(stft(speech[None], 512)[0])
    envelope = gaussian_filter1d(size, random.uniform(3, 5), axis=1) ** random.uniform(0.7, 1)
    bass_db, treble_db = random.uniform(10, 35), random.uniform(0, 12)
    tilt = curve(BIN_HZ, (100, random.uniform(400, 1000), 4000), (-bass_db, 0, treble_db))
    noise = stft(random.standard_normal((1, speech.size), np.float32), 512)
    return unit(istft(noise * envelope * tilt)[0])


def shouted(speech: Floats, random: Generator) -> Floats:
    """Higher, brighter and more even in level. It is as much shorter as it is higher."""
    higher = soxr.resample(speech, RATE_HZ * random.uniform(1.15, 1.55), RATE_HZ)
    spectra = stft(higher[None, : higher.size // 256 * 256], 512)[0]
    level = gaussian_filter1d(np.abs(spectra).mean(axis=1), 2)[:, None]
    tilt = curve(BIN_HZ, (200, 900, 3000, 8000), np.array([-8, 3, 8, 0]) * random.uniform(0.5, 1.6))
    return unit(istft((spectra * tilt * (level + 0.1 * level.mean()) ** -0.4)[None])[0])


def any_voice(split: Split, size: int, random: Generator, plain: bool = False) -> Floats:
    """`size` is a multiple of 256. Unless it is `plain`, some voices shout or whisper."""
    talker = pick(foreign(split) if random.random() < 0.12 else corpus(split).talkers, random)
    manner = 1 if plain else random.random()
    if manner < 0.1:
        return shouted(excerpt(talker, 2 * size, random), random)[:size]
    speech = unit(excerpt(talker, size, random))
    return whispered(speech, random) if manner < 0.17 else speech
