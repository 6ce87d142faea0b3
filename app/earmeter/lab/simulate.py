"""Simulated binaural recordings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from earmeter.errors import InputError
from earmeter.lab.data_set import Case, require_fewer
from earmeter.offline.intelligibility import Estimate
from earmeter.settings.rig_files import load_rig
from earmeter.spool import Spool
from earmeter_dsp.binaural.head import Head
from earmeter_dsp.binaural.scene import Placement, Scene
from earmeter_dsp.core import Floats
from earmeter_dsp.spectra import RATE_HZ

PAPER_AZIMUTHS_DEG = (-90.0, -45.0, 0.0, 45.0, 90.0)
PAPER_SNRS_DB = (-6.0, -12.0, -18.0)

_LEAD = RATE_HZ  # of noise before the excerpt, to fill the room
_PEAK = 0.9
_MOST_PIECE = 20 * RATE_HZ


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
            for _, placement in self.background:
                self.head.measured_deg(placement.azimuth_deg)
            return [
                Condition(
                    speech, noise, self._placed(talker).azimuth_deg, self._placed(azimuth, snr)
                )
                for speech, noise, talker, azimuth, snr in product(*axes)
            ]
        except ValueError as error:
            raise InputError(str(error)) from None

    def _placed(self, azimuth_deg: float, snr_db: float = 0) -> Placement:
        """In the direction that will be heard, which is the nearest that was measured."""
        return Placement(self.head.measured_deg(Placement(azimuth_deg).azimuth_deg), snr_db)

    def stems(self, condition: Condition, number: int) -> Iterator[tuple[Floats, Floats]]:
        """Speech and noise at the ears in pieces, each (samples, 2). `number` seeds them."""
        random = np.random.default_rng((self.seed, number))
        speech = self.speeches[condition.speech]
        sounds, placements = zip(
            (self.noises[condition.noise], condition.placement), *self.background, strict=True
        )
        scene = Scene(
            self.head, np.pad(speech, (_LEAD, 0)),
            [excerpt(sound, _LEAD + speech.size, _LEAD, random) for sound in sounds],
            self.rt60_s, self.seed, _LEAD,
        )  # fmt: skip
        scene.render(_LEAD, condition.speech_azimuth_deg, placements)
        for size in piece_sizes(speech.size):
            yield scene.render(size, condition.speech_azimuth_deg, placements)

    def cases(self, conditions: Iterable[Condition]) -> Iterator[Case]:
        for number, condition in enumerate(conditions):
            stems, peak, estimate = (
                Spool(may_spill=True),
                _PEAK,
                Estimate(load_rig("binaural"), whole=False),
            )
            for speech, noise in self.stems(condition, number):
                stems.append(sounds := np.stack((speech + noise, speech, noise), axis=1))
                peak = max(peak, float(np.abs(sounds).max()))
                estimate.add(None, RATE_HZ, speech, noise, None)
            gain, names = np.float32(_PEAK / peak), ("mixture", "speech", "noise")
            yield (
                (dict(zip(names, gain * piece.swapaxes(0, 1), strict=True)) for piece in stems),
                {
                    "speech_name": condition.speech,
                    "noise_name": condition.noise,
                    "speech_azimuth_deg": condition.speech_azimuth_deg,
                    "noise_azimuth_deg": condition.placement.azimuth_deg,
                    "snr_db": condition.placement.snr_db,
                    "listener": round(estimate.result().score or 0, 4),
                    "score": None,  # for the lab's own listeners
                },
            )


def piece_sizes(size: int) -> list[int]:
    """Equal pieces of a sound, which keep the memory that a long one takes within bounds."""
    edges = np.linspace(0, size, -(-size // _MOST_PIECE) + 1).astype(int)
    return list(np.diff(edges).tolist())


def excerpt(sound: Floats, size: int, lead: int, random: np.random.Generator) -> Floats:
    """From a random place with sound after its lead, and no seam if the sound is long enough."""
    start = int(random.integers(-size % sound.size + 1))
    if not (found := np.resize(np.roll(sound, -start), size))[lead:].any():
        found = np.resize(np.roll(sound, lead - np.argmax(sound != 0)), size)
    return found.copy()  # or it would keep the whole last repeat in memory
