"""The speech, noise and head that ship with earmeter."""

from collections.abc import Callable

import numpy as np
import soundfile

from earmeter.weights import SHIPPED
from earmeter_dsp.core import Floats
from earmeter_dsp.filters import SPEECH_SPECTRUM, shaped_noise
from earmeter_dsp.spectra import RATE_HZ

VOICES = ("ljspeech", "john", "cori")

_FOLDER = SHIPPED / "demo"
_NOISE_SAMPLES = 20 * RATE_HZ


def sentences(voice: str) -> list[Floats]:
    """Four sentences at 16 kHz, each at -26 dB re full scale."""
    paths = sorted(_FOLDER.glob(f"{voice}-*.flac"))
    return [soundfile.read(path, dtype="float32")[0] for path in paths]


def talk(*voices: str, pause_s: float = 0.25) -> Floats:
    """The sentences of these voices, one after another."""
    pause = round(pause_s * RATE_HZ)
    return np.concatenate([np.pad(s, (0, pause)) for voice in voices for s in sentences(voice)])


def speech_shaped_noise(seed: int = 0) -> Floats:
    """Steady noise of unit power."""
    return shaped_noise(*SPEECH_SPECTRUM, RATE_HZ, _NOISE_SAMPLES, seed)


def machine_noise(seed: int = 0) -> Floats:
    """Broad workshop noise of unit power."""
    return shaped_noise(
        (30, 100, 500, 2000, 8000), (-6, 0, -3, -10, -20), RATE_HZ, _NOISE_SAMPLES, seed
    )


def babble(seed: int = 0) -> Floats:
    """Eight overlapping runs of the demo voices, of unit power."""
    speech, random = talk(*VOICES), np.random.default_rng(seed)
    sound = np.sum([np.roll(speech, random.integers(speech.size)) for _ in range(8)], axis=0)
    return np.asarray(sound / sound.std())


NOISES: dict[str, Callable[[], Floats]] = {
    "speech-shaped": speech_shaped_noise,
    "machine": machine_noise,
    "babble": babble,
}
