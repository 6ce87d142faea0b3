"""Simulated binaural recordings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.data_set import Case, require_fewer
from earmeter.offline.intelligibility import intelligibility
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.scene import Placement, Scene
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

PAPER_AZIMUTHS_DEG = (-90.0, -45.0, 0.0, 45.0, 90.0)
PAPER_SNRS_DB = (-6.0, -12.0, -18.0)

_LEAD = RATE_HZ  # of noise before the excerpt, to fill the room
_PEAK = 0.9


@dataclass(frozen=True)
class Condition:
    speech: str
    noise: str
    speech_azimuth_deg: float
    placement: Placement


@dataclass(frozen=True)
class Simulation:
    """Sounds are at 16 kHz, by name. `background` noises are in every mixture."""

    speeches: Mapping[str, Floats]
    noises: Mapping[str, Floats]
    head: Head
    background: Sequence[tuple[Floats, Placement]] = ()
    rt60_s: float = 0
    seed: int = 0

    def grid(
        self, speech_deg: Sequence[float], noise_deg: Sequence[float], snrs_db: Sequence[float]
    ) -> list[Condition]:
        axes = (self.speeches, self.noises, speech_deg, noise_deg, snrs_db)
        require_fewer(prod(map(len, axes)))
        try:
            Scene(self.head, np.ones(1, np.float32), [], self.rt60_s)
            return [
                Condition(speech, noise, Placement(talker).azimuth_deg, Placement(azimuth, snr))
                for speech, noise, talker, azimuth, snr in product(*axes)
            ]
        except ValueError as error:
            raise InputError(str(error)) from None

    def stems(self, condition: Condition, number: int) -> tuple[Floats, Floats]:
        """Speech and noise at the ears, each (samples, 2). The number picks the excerpts."""
        random = np.random.default_rng((self.seed, number))
        speech = self.speeches[condition.speech]
        sounds, placements = zip(
            (self.noises[condition.noise], condition.placement), *self.background, strict=True
        )
        excerpts = [excerpt(sound, _LEAD + speech.size, _LEAD, random) for sound in sounds]
        scene = Scene(
            self.head, np.pad(speech, (_LEAD, 0)), excerpts, self.rt60_s, self.seed, _LEAD
        )
        voice, noise = scene.render(_LEAD + speech.size, condition.speech_azimuth_deg, placements)
        gain = np.float32(
            min(1, _PEAK / max(np.abs(x).max() for x in (voice, noise, voice + noise)))
        )
        return gain * voice[_LEAD:], gain * noise[_LEAD:]

    def cases(self, conditions: Iterable[Condition]) -> Iterator[Case]:
        for number, condition in enumerate(conditions):
            speech, noise = self.stems(condition, number)
            yield (
                {"mixture": speech + noise, "speech": speech, "noise": noise},
                {
                    "speech_name": condition.speech,
                    "noise_name": condition.noise,
                    "speech_azimuth_deg": condition.speech_azimuth_deg,
                    "noise_azimuth_deg": condition.placement.azimuth_deg,
                    "snr_db": condition.placement.snr_db,
                    "listener": round(intelligibility(None, RATE_HZ, speech, noise).score or 0, 4),
                    "score": None,  # for the lab's own listeners
                },
            )


def excerpt(sound: Floats, size: int, lead: int, random: np.random.Generator) -> Floats:
    """From a random place with sound after its lead, and no seam if the sound is long enough."""
    sound = np.tile(sound, -(-size // sound.size))
    heard = np.cumsum(sound != 0)
    starts = np.flatnonzero(heard[size - 1 :] > heard[lead - 1 : sound.size - size + lead])
    start = random.choice(starts) if starts.size else np.argmax(sound != 0) - lead
    return sound.take(np.arange(start, start + size), mode="wrap")
