"""The scene simulator as a live source."""

import threading
from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import as_columns
from earmeter.engine.block import Block, Source
from earmeter.errors import InputError
from earmeter.weights import kemar
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.scene import Placement, Scene
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

BLOCK = 512


def checked_sounds(*sounds: ArrayLike) -> list[Floats]:
    columns = [as_columns(sound) for sound in sounds]
    if not all(c.shape[1] == 1 and c.any() and np.isfinite(c).all() for c in columns):
        raise InputError("each sound of a scene must be one channel, finite and not silent")
    return [column[:, 0] for column in columns]


class SceneSource(Source):
    """A talker and noises, all at 16 kHz, around KEMAR or another head.

    `steer` may be called from any thread. Noises start in front, as loud as the talker.
    """

    name = "Scene"
    sample_rate = RATE_HZ
    channels = 2

    def __init__(
        self, speech: Floats, noises: Sequence[Floats], head: Head | None = None, rt60_s: float = 0
    ) -> None:
        speech, *noises = checked_sounds(speech, *noises)
        self._head = head or kemar()
        self._scene = Scene(self._head, speech, noises, rt60_s)
        self._layout: tuple[float, tuple[Placement, ...]] = 0.0, (Placement(),) * len(noises)

    def steer(self, talker_deg: float, noises: Sequence[tuple[float, float]]) -> None:
        """Give the talker's azimuth, and an azimuth and an SNR in dB for each noise."""
        if len(noises) != len(self._layout[1]):
            raise InputError(f"the scene has {len(self._layout[1])} noises, not {len(noises)}")
        try:
            talker, *others = Placement(talker_deg), *(Placement(*noise) for noise in noises)
            for placement in (talker, *others):
                self._head.measured_deg(placement.azimuth_deg)
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from None
        self._layout = talker.azimuth_deg, tuple(others)

    def stems(self, size: int = BLOCK) -> tuple[Floats, Floats]:
        """The next speech and noise at the ears, each (size, 2)."""
        return self._scene.render(size, *self._layout)

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        while True:
            speech, noise = self.stems()
            yield Block(speech + noise)
