"""Two scenes that need no hardware. Each follows a script until someone takes the controls."""

import threading
from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from earmeter.engine.block import Block, Source
from earmeter.engine.reading import Event
from earmeter.errors import InputError
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources import demo_scripts as scripts
from earmeter.sources import demo_sounds as sounds
from earmeter.sources.demo_scripts import Step
from earmeter.sources.headset import HeadsetSource
from earmeter.sources.scene import BLOCK, SceneSource
from earmeter.sources.stems_estimate import StemsEstimate
from earmeter_dsp.core import HOP_S, Floats
from earmeter_dsp.spectra import RATE_HZ

STEMS_KEY = "intelligibility.stems"


class Demo(Source):
    """Any thread may `steer` it or give it a voice."""

    sample_rate = RATE_HZ
    channels = 2
    scene: str
    script: tuple[Step, ...]
    tour: tuple[Step, ...]
    voices: tuple[str, ...]

    def __init__(self, tour: bool = False) -> None:
        self.name = f"{'Tour' if tour else 'Demo'}: {self.scene}"
        self._steps: Iterable[Step] = self.tour if tour else cycle(self.script)
        self.settings: Mapping[str, Any] = (self.tour if tour else self.script)[0].settings
        """How the scene is set now."""
        self.steered = False
        self.condition = ""
        """That of the SRMR-IEM paper which is playing, if any."""
        self.ended_s: dict[str, float] = {}
        """When each condition last played to its end."""
        self._asked: Step | None = None
        self._position = 0
        self._voice: Floats | None = None

    def usual_rig(self) -> Rig:
        return load_rig(self.scene)

    def steer(self, **settings: Any) -> None:
        """Change the scene, and leave the script."""
        self.play(Step(0, "You have the controls", {**self.settings, **settings}))

    def play(self, step: Step) -> None:
        """Leave the script for this step, which goes on after its time."""
        self.steered, self.settings, self._asked = True, step.settings, replace(step, focus=())

    def use_voice(self, speech: Floats) -> None:
        """At 16 kHz, in place of the talker."""
        self._voice = np.pad(speech * (0.05 / speech.std()), (0, RATE_HZ // 4))

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        self._build(sounds.talk(*self.voices))
        for step in self._steps:
            if self.steered:
                break
            self.settings = step.settings
            self._begin(step)
            events = tuple(Event("set", *change) for change in step.chain.items())
            for _ in range(step.seconds * RATE_HZ // BLOCK):
                yield self._block(events)
                events = ()
        while self.steered:
            yield self._block(())

    def _begin(self, step: Step) -> None:
        self._step, self._blocks_left = step, step.seconds * RATE_HZ // BLOCK
        self._from_the_first_word, self.condition = step.seconds > 0, step.condition

    def _block(self, events: tuple[Event, ...]) -> Block:
        if self._voice is not None:
            voice, self._voice, self.ended_s, self.condition = self._voice, None, {}, ""
            self._build(voice)
        if self._asked is not self._step and self._asked:
            self._begin(self._asked)
        samples = self._render()
        self._position, self._blocks_left = self._position + BLOCK, self._blocks_left - 1
        if self.condition and not self._blocks_left:
            self.ended_s = {**self.ended_s, self.condition: self._position / RATE_HZ - HOP_S}
            self.condition = ""
        return Block(samples, caption=self._step.caption, events=events, focus=self._step.focus)

    def _build(self, speech: Floats) -> None:
        raise NotImplementedError

    def _render(self) -> Floats:
        raise NotImplementedError


class HeadsetDemo(Demo):
    scene, voices = "headset", ("ljspeech", "john")
    script, tour = scripts.HEADSET, scripts.HEADSET_TOUR
    noises = "machine", "babble", "speech-shaped"

    def _build(self, speech: Floats) -> None:
        self._headset = HeadsetSource(speech, [sounds.NOISES[name]() for name in self.noises])

    def _render(self) -> Floats:
        """Every step has the same words, so that only the conditions move the scores."""
        again, self._from_the_first_word = self._from_the_first_word, False
        self._headset.steer(**{**self.settings, **({"talking": False} if again else {})})
        mixture = self._headset.stems().mixture
        if again:  # the voice has faded out in that block
            self._headset.rewind()
        return mixture


class BinauralDemo(Demo):
    scene, voices = "binaural", ("cori", "john")
    script, tour = scripts.BINAURAL, scripts.BINAURAL_TOUR

    def __init__(self, tour: bool = False) -> None:
        super().__init__(tour)
        self.known = {STEMS_KEY: None}
        self.stems: StemsEstimate | None = None
        """Set this to have the estimate from the stems in `known`."""

    def _build(self, speech: Floats) -> None:
        self._scene = SceneSource(speech, [sounds.speech_shaped_noise(), sounds.machine_noise()])

    def _render(self) -> Floats:
        s = self.settings
        second_db = s["snr_db"] if s["second"] else 200
        self._scene.steer(
            s["talker_deg"], [(s["noise_deg"], s["snr_db"]), (s["second_deg"], second_db)]
        )
        speech, noise = self._scene.stems()
        if self.stems:
            self.known = {STEMS_KEY: self.stems.push(speech, noise)}
        return speech + noise


SCENES: dict[str, type[Demo]] = {kind.scene: kind for kind in (HeadsetDemo, BinauralDemo)}
"""Each is named after the rig preset that it suits."""


def demo(scene: str, tour: bool = False) -> Demo:
    if scene.lower() not in SCENES:
        raise InputError(f"there is no scene '{scene}'; the scenes are {', '.join(SCENES)}")
    return SCENES[scene.lower()](tour)
