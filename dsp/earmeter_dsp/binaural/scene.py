"""A talker and noises around a head, rendered block by block."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.room import room_response
from earmeter_dsp.core import Floats, require_range
from earmeter_dsp.filters import FadingFilter, Loop

_DIRECT_DB = 3.0  # over the reverberation: about a metre from the source in a small room


@dataclass(frozen=True)
class Placement:
    """Where a sound is, positive to the right, and how far under the speech at its source."""

    azimuth_deg: float = 0.0
    snr_db: float = 0.0

    def __post_init__(self) -> None:
        require_range("the azimuth", self.azimuth_deg, -360, 360)
        require_range("the SNR", self.snr_db, -60, 200)


class Scene:
    """The sounds are at 16 kHz and loop. A placement may change at any block, without a click.

    SNRs are between the mean levels of the sounds, not counting their first `lead` samples.
    """

    def __init__(
        self,
        head: Head,
        speech: Floats,
        noises: Sequence[Floats],
        rt60_s: float = 0,
        seed: int = 0,
        lead: int = 0,
    ) -> None:
        require_range("RT60", rt60_s, 0, 3)
        level, *levels = (np.sqrt(np.mean(np.square(x[lead:]))) for x in (speech, *noises))
        gains = [1, *(level / own for own in levels)]
        self._sources = [(Loop(sound), FadingFilter()) for sound in (speech, *noises)]

        @lru_cache(maxsize=256)
        def response(index: int, azimuth_deg: float) -> Floats:
            random = np.random.default_rng((seed, index))
            return gains[index] * room_response(head, azimuth_deg, rt60_s, _DIRECT_DB, random)

        self._response = response

    def render(
        self, size: int, talker_deg: float, noises: Sequence[Placement]
    ) -> tuple[Floats, Floats]:
        """The next speech and noise at the ears, each (size, 2)."""
        placed = zip(self._sources, (Placement(talker_deg), *noises), strict=True)
        speech, *rest = (
            path.push(
                loop.take(size), self._response(index, at.azimuth_deg) * 10 ** (-at.snr_db / 20)
            )
            for index, ((loop, path), at) in enumerate(placed)
        )
        return speech, sum(rest, np.zeros_like(speech))
