"""Two scenes that need no hardware: each loops through a short script."""

import threading
from collections.abc import Callable, Generator, Iterator
from itertools import cycle

import numpy as np

from earmeter.engine.block import Block
from earmeter.errors import InputError
from earmeter.sources import demo_sounds as sounds
from earmeter.sources.scene import BLOCK, SceneSource
from earmeter_dsp.core import Floats
from earmeter_dsp.filters import FadingFilter, Loop, minimum_phase
from earmeter_dsp.spectra import RATE_HZ

_OCTAVES_HZ = (125, 250, 500, 1000, 2000, 4000, 8000)
_OCCLUDED_VOICE_DB = (12, 10, 3, -7, -15, -28, -45)
_EARPLUG_DB = (-16, -18, -22, -26, -30, -34, -36)
_HISS_RMS = 3e-5

# Seconds, whether the wearer talks, dB of speech over noise at the outer microphone, caption.
_HEADSET_SCRIPT = (
    (9, True, 40, "The wearer talks in a quiet room"),
    (3, False, 40, "A pause: the last score is held"),
    (
        9,
        True,
        0,
        "Machines start. The outer microphone suffers; the earplug protects the inner one",
    ),
    (4, True, -42, "Noise drowns the voice even inside the ear: the score is blanked"),
    (1, False, 15, "The noise dies down"),
    (8, True, 15, "The noise dies down"),
)
# Seconds, the noise's azimuth, dB of speech over noise, caption.
_BINAURAL_SCRIPT = (
    (6, 0, 15, "A talker in front, in faint noise"),
    (8, 0, -5, "Louder noise, also from the front: neither ear is better"),
    (8, 60, -5, "The noise moves to the right: the head shields the left ear"),
    (8, -60, -5, "The noise moves to the left: now the right ear is better"),
)


def _headset() -> Iterator[Block]:
    def path(inner_db: tuple[int, ...]) -> Floats:
        gains = (inner_db, [0] * len(inner_db))
        return np.stack([minimum_phase(_OCTAVES_HZ, gain_db, RATE_HZ) for gain_db in gains])

    speech, noise = Loop(sounds.talk("ljspeech", "john")), Loop(sounds.machine_noise())
    voice_path, noise_path = path(_OCCLUDED_VOICE_DB), path(_EARPLUG_DB)
    voice, leak, random = FadingFilter(), FadingFilter(), np.random.default_rng(0)
    for seconds, talking, snr_db, caption in cycle(_HEADSET_SCRIPT):
        noise_rms = sounds.SPEECH_RMS * 10 ** (-snr_db / 20)
        for _ in range(seconds * RATE_HZ // BLOCK):
            mix = voice.push(speech.take(BLOCK), voice_path * talking)
            mix += leak.push(noise.take(BLOCK), noise_path * noise_rms)
            hiss = _HISS_RMS * random.standard_normal(mix.shape, np.float32)
            yield Block((0.2 * (mix + hiss)).clip(-1, 1), caption=caption)


def _binaural() -> Iterator[Block]:
    scene = SceneSource(sounds.talk("cori", "john"), [sounds.speech_shaped_noise()])
    for seconds, azimuth_deg, snr_db, caption in cycle(_BINAURAL_SCRIPT):
        scene.steer(0, [(azimuth_deg, snr_db)])
        for _ in range(seconds * RATE_HZ // BLOCK):
            speech, noise = scene.stems()
            yield Block(speech + noise, caption=caption)


SCENES: dict[str, Callable[[], Iterator[Block]]] = {"headset": _headset, "binaural": _binaural}
"""Each is named after the rig preset that it suits."""


class DemoSource:
    sample_rate = RATE_HZ
    channels = 2
    live = False

    def __init__(self, scene: str) -> None:
        self.scene = scene.lower()
        if self.scene not in SCENES:
            raise InputError(f"there is no scene '{scene}'; the scenes are {', '.join(SCENES)}")
        self.name = f"Demo: {self.scene}"

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        yield from SCENES[self.scene]()
