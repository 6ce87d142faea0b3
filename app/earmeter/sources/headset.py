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
from earmeter_dsp.headset_simulator.acoustics import KINDS, Acoustics, Kind
from earmeter_dsp.headset_simulator.electronics import Faults
from earmeter_dsp.headset_simulator.headset import OFF_DB, Headset, Situation, Stems
from earmeter_dsp.spectra import RATE_HZ


class HeadsetSource(Source):
    """An earpiece, in-ear microphone first. Sounds are at 16 kHz; each `wearer` is another ear.

    `earpiece` is ``earplug``, ``deep-plug``, ``earbud``, ``sensor`` or ``any``. With `faults`, the
    headset also draws unmatched gains, an offset, drift, clipping, gain control and hum; a `Faults`
    record sets them instead. `bystander` and `playback` are silent until `steer` sets a level.
    """

    name = "Headset"
    sample_rate = RATE_HZ
    channels = 2

    def __init__(
        self,
        speech: Floats,
        noises: Sequence[Floats],
        wearer: int = 0,
        *,
        earpiece: Kind = "earplug",
        faults: bool | Faults = False,
        bystander: Floats | None = None,
        playback: Floats | None = None,
    ) -> None:
        if earpiece not in KINDS:
            raise InputError(
                f"there is no earpiece {earpiece!r:.40}; choose from {', '.join(KINDS)}"
            )
        speech, *noises = checked_sounds(speech, *noises)
        given = {"bystander_db": bystander, "playback_db": playback}
        others = [None if sound is None else checked_sounds(sound)[0] for sound in given.values()]
        random = np.random.default_rng(wearer)
        self.acoustics, drawn = Acoustics.random(random, earpiece), Faults.random(random)
        self.faults = faults if isinstance(faults, Faults) else drawn if faults else Faults()
        self._headset = Headset(
            self.acoustics, self.faults, random, speech, noises, others[0], others[1]
        )
        self._situation, self._noise_count = Situation(), len(noises)
        self._without_sound = {level for level, sound in given.items() if sound is None}

    def steer(self, **changes: Any) -> None:
        """Change the situation, from any thread.

        The keys are `snr_db`, `seal_loss_db`, `noise` (an index), `talking`, `bystander_db` and
        `playback_db`.
        """
        try:
            situation = replace(self._situation, **changes)
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from None
        if "noise" in changes and situation.noise not in range(self._noise_count):
            raise InputError(
                f"there is no noise {situation.noise}: it has {self._noise_count}, from 0"
            )
        for level in self._without_sound:
            if getattr(situation, level) > OFF_DB:
                raise InputError(f"{level} needs a sound: give {level.removesuffix('_db')}=")
        self._situation = situation

    def rewind(self) -> None:
        """Start the speech again from its first word."""
        self._headset.rewind()

    def stems(self, size: int = BLOCK) -> Stems:
        return self._headset.render(size, self._situation)

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        while True:
            yield Block(self.stems().mixture)
