"""Two scenes that need no hardware: each loops through a short script."""

import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import asdict
from itertools import cycle

from earmeter.engine.block import Block
from earmeter.errors import InputError
from earmeter.sources import demo_sounds as sounds
from earmeter.sources.headset import HeadsetSource
from earmeter.sources.scene import BLOCK, SceneSource
from earmeter_dsp.headset.simulator import Situation
from earmeter_dsp.spectra import RATE_HZ

# Seconds, what happens, caption.
_HEADSET_SCRIPT = (
    (6, Situation(60), "The wearer talks in a quiet room"),
    (2, Situation(60, talking=False), "A pause: the last scores are held"),
    (
        3,
        Situation(0, talking=False),
        "Machines start. In the wearer's silence the seal is measured",
    ),
    (6, Situation(0), "The outer microphone suffers; the earplug protects the inner one"),
    (3, Situation(0, 14, talking=False), "The earplug slips"),
    (5, Situation(0, 14), "Now the noise leaks in"),
    (3, Situation(-28, 25), "Noise drowns the voice even inside the ear: the scores are blanked"),
    (3, Situation(15, talking=False), "The noise dies down, and the earplug is pushed back in"),
    (5, Situation(15), "The wearer talks again"),
)
# Seconds, the noise's azimuth, dB of speech over noise, caption.
_BINAURAL_SCRIPT = (
    (6, 0, 15, "A talker in front, in faint noise"),
    (8, 0, -3, "Louder noise, also from the front: neither ear is better"),
    (8, 60, -3, "The noise moves to the right: the head shields the left ear"),
    (8, -60, -3, "The noise moves to the left: now the right ear is better"),
)


def _headset() -> Iterator[Block]:
    headset = HeadsetSource(sounds.talk("ljspeech", "john"), [sounds.machine_noise()])
    for seconds, situation, caption in cycle(_HEADSET_SCRIPT):
        headset.steer(**asdict(situation))
        for _ in range(seconds * RATE_HZ // BLOCK):
            yield Block(headset.stems().mixture, caption=caption)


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
