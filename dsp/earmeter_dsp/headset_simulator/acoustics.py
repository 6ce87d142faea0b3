"""One earpiece in one ear: the paths by which each sound reaches the inner microphone."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
from numpy.random import Generator

from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.filters import minimum_phase
from earmeter_dsp.spectra import RATE_HZ

Kind = Literal["earplug", "deep-plug", "earbud", "sensor", "any"]
KINDS: tuple[Kind, ...] = get_args(Kind)

HZ: Doubles = 1000 * 2 ** (np.arange(-12, 10) / 3)
"""Third octaves from 63 Hz to 8 kHz, at which every curve of an earpiece is held."""

_TABLE_HZ = (125, 250, 500, 1000, 2000, 3150, 4000, 8000)
# In-ear minus air level of three public sets of recordings, re 250 Hz. They end at 3150 Hz, and
# are continued here with 6 and 20 dB less.
_OCCLUDED_DB = np.array([
    [6.1, 0, -5.1, -19.8, -13.1, -24.0, -30.0, -44.0],
    [4.0, 0, -10.1, -15.5, -13.1, -15.3, -21.3, -35.3],
    [6.4, 0, -9.1, -11.2, -12.8, -15.3, -21.3, -35.3],
])  # fmt: skip
# Tissue carries little above 2 kHz, though microphone noise hides that in some recordings.
_TISSUE_DB = np.array([0, 0, 0, 0, 8, 20, 22, 24])
# A vented earbud's attenuation, after the PANDAR database (Liebich, Fabry, Jax and Vary, 2019).
_VENTED_DB = np.array([1, 2, 6, 10, 15, 12, 6, 24])
_DEEP_DB = np.array([22, 24, 27, 30, 34, 37, 38, 40])  # a well seated foam plug, assumed
_BASS_LOST = np.array([0.6, 0.45, 0.25, 0.1, 0, 0, 0, 0])  # dB of occlusion for each dB of seal
# From 0, a vented earbud, to 1, a deep plug. The earplug's depth and its own correction were chosen
# so that noise does to its scores what it does in the SRMR-IEM paper's recordings.
_EARPLUG_DB = np.array([3, 3, 1, 0, -2, -3, -3, -5])
_DEPTHS = {"earbud": (0, 0.3), "earplug": (0.3, 0.35), "deep-plug": (0.7, 1.1), "any": (0, 1.1)}
_ESCAPING_DB = 5 * np.log2(np.minimum(HZ, 4000) / 4000)  # the slope of PANDAR's feedback paths
_SENSOR_SHARE = 0.25  # of the kind "any"


def _on_thirds(table_db: Doubles) -> Doubles:
    return np.asarray(np.interp(np.log(HZ), np.log(_TABLE_HZ), table_db))


def _ripple_db(depth_db: float, random: Generator) -> Doubles:
    """Broad bumps, and narrow resonances that grow towards the treble."""
    broad_db = _on_thirds(random.standard_normal(len(_TABLE_HZ)))
    return np.asarray(depth_db * (broad_db + np.sqrt(HZ / 4000) * random.standard_normal(HZ.size)))


def _band_pass_db(low_hz: float, high_hz: float, random: Generator) -> Doubles:
    """Edges of first to fourth order. The upper one ends on a shelf."""
    rising = 1 / (1 + (low_hz / HZ) ** (2 * random.uniform(1, 3)))
    falling = 1 / (1 + (HZ / high_hz) ** (2 * random.uniform(1, 4)))
    return np.asarray(10 * np.log10(rising * (falling + 10 ** -random.uniform(1.2, 6))))


@dataclass(frozen=True, eq=False)
class Acoustics:
    """Each curve is in dB at `HZ`, re the level at the outer microphone."""

    is_sensor: bool
    """Whether a bone or vibration sensor stands in for the inner microphone."""
    body_db: Doubles
    """The mean path of the wearer's voice through bone and tissue."""
    attenuation_db: Doubles
    loudspeaker_db: Doubles
    feedback_db: float
    """The loudspeaker at the outer microphone, re its level inside, at 4 kHz."""
    direction_spread: float
    """How far the leak's phase differs between directions at 500 Hz, in radians."""
    articulation: float
    """How far the voice's path changes with the sound spoken: 0 is not at all, and 2 is much."""

    @classmethod
    def random(cls, random: Generator, kind: Kind = "earplug") -> Self:
        is_sensor = kind == "sensor" or (kind == "any" and random.random() < _SENSOR_SHARE)
        varied = 2.0 if kind == "any" else 1.0
        if is_sensor:
            low_hz, high_hz = np.exp(random.uniform(np.log((40, 400)), np.log((350, 2500))))
            body_db = _band_pass_db(low_hz, high_hz, random) + random.uniform(0, 10)
            attenuation_db = random.uniform(25, 65) + random.uniform(-1, 4) * np.log2(HZ / 500)
        else:
            depth = random.uniform(*_DEPTHS[kind])
            attenuation_db = _on_thirds(_VENTED_DB + depth * (_DEEP_DB - _VENTED_DB))
            attenuation_db += _on_thirds(_EARPLUG_DB) * (kind == "earplug")
            dullness = random.uniform(0.9, 1.3) if kind == "earplug" else random.uniform(0, 1.3)
            shape_db = random.dirichlet((1, 1, 1)) @ _OCCLUDED_DB - dullness * _TISSUE_DB
            body_db = _on_thirds(shape_db)
            if kind == "any" and random.random() < 0.4:
                low_hz, high_hz = np.exp(random.uniform(np.log((20, 300)), np.log((200, 2000))))
                body_db = _band_pass_db(low_hz, high_hz, random)
            # The SRMR-IEM paper's ear boosts the bass by 10 to 15 dB (section 2.3).
            body_db = body_db + 4 + 8 * depth + varied * random.uniform(-2, 2)
        # The loudspeaker's figures span those of the PANDAR database, worn and blocked.
        loudspeaker_db = _ripple_db(random.uniform(1, 6), random)
        loudspeaker_db -= random.uniform(-2, 3) * np.log2(HZ / 500)
        return cls(
            is_sensor,
            body_db + _ripple_db(1.5 * varied, random),
            attenuation_db + _ripple_db(varied, random),
            loudspeaker_db,
            random.uniform(-55, -20),
            # These two give the coherences that real earpieces have, in noise and in speech.
            float(np.exp(random.uniform(*np.log((0.15, 1.3 if kind == "any" else 0.35))))),
            random.uniform(0.6, 2.6 if kind == "any" or is_sensor else 1.2),
        )

    def leak_path(self, seal_loss_db: float = 0) -> Floats:
        """FIR taps from the outside of the earpiece. Without any seal, all sound passes."""
        passed_db = np.minimum(
            seal_loss_db - self.attenuation_db, np.maximum(-self.attenuation_db, 0)
        )
        return minimum_phase(HZ, passed_db, RATE_HZ)

    def body_path(self, seal_loss_db: float = 0) -> Floats:
        """FIR taps for the voice. A loose plug lets its bass escape."""
        return minimum_phase(HZ, self.body_db - _on_thirds(_BASS_LOST) * seal_loss_db, RATE_HZ)

    def loudspeaker_paths(self) -> Floats:
        """FIR taps to the inner microphone and to the outer one, which hears little of the bass."""
        outside_db = self.loudspeaker_db + self.feedback_db + _ESCAPING_DB
        return np.array(
            [minimum_phase(HZ, db, RATE_HZ) for db in (self.loudspeaker_db, outside_db)]
        )
