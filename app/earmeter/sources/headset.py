"""The headset simulator as a live source."""

import threading
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from earmeter.engine.block import Block, Source
from earmeter.errors import InputError
from earmeter.sources.scene import BLOCK, checked_sounds
from earmeter_dsp.core import Floats
from earmeter_dsp.headset.simulator import Headset, Situation, Stems, Wearer
from earmeter_dsp.spectra import RATE_HZ


class HeadsetSource(Source):
    """An earpiece, in-ear microphone first. Sounds are at 16 kHz; each `wearer` is another ear."""

    name = "Headset"
    sample_rate = RATE_HZ
    channels = 2

    def __init__(self, speech: Floats, noises: Sequence[Floats], wearer: int = 0) -> None:
        speech, *noises = checked_sounds(speech, *noises)
        self.wearer = Wearer.random(np.random.default_rng(wearer))
        self._headset = Headset(self.wearer, speech, noises, wearer)
        self._situation, self._noise_count = Situation(), len(noises)

    def steer(self, **changes: Any) -> None:
        """Change `snr_db`, `seal_loss_db`, `noise` (an index) or `talking`, from any thread."""
        try:
            situation = replace(self._situation, **changes)
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from None
        if "noise" in changes and situation.noise not in range(self._noise_count):
            raise InputError(
                f"there is no noise {situation.noise}: it has {self._noise_count}, from 0"
            )
        self._situation = situation

    def stems(self, size: int = BLOCK) -> Stems:
        return self._headset.render(size, self._situation)

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        while True:
            yield Block(self.stems().mixture)
