"""A wearer's voice and outside noise at the two microphones of an earpiece."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.core import Doubles, Floats, require_range
from earmeter_dsp.filters import FadingFilter, Loop, minimum_phase
from earmeter_dsp.spectra import RATE_HZ

VOICE_RMS = 0.01
"""At the outer microphone, which leaves room for noise 30 dB louder."""
HISS_RMS = 5e-6

_MOUTH_GAIN = 4  # as it is nearer
_HZ = (125, 250, 500, 1000, 2000, 3150, 4000, 8000)
# In-ear minus air level of three public sets of recordings, re 250 Hz. They end at 3150 Hz.
_MEASURED_DB = np.array([
    [6.1, 0, -5.1, -19.8, -13.1, -24.0],
    [4.0, 0, -10.1, -15.5, -13.1, -15.3],
    [6.4, 0, -9.1, -11.2, -12.8, -15.3],
])  # fmt: skip
_PLUG_DB = np.array([18, 20, 23, 26, 30, 33, 34, 36])
_VENTED = np.array([0.6, 0.45, 0.25, 0.1, 0, 0, 0, 0])  # dB of occlusion lost for each dB of seal


@dataclass(frozen=True, eq=False)
class Wearer:
    """One ear and its earplug, in dB at each of eight frequencies."""

    occlusion_db: Doubles
    attenuation_db: Doubles

    @classmethod
    def random(cls, random: np.random.Generator) -> Self:
        shape_db = random.dirichlet((1, 1, 1)) @ _MEASURED_DB
        # Tissue carries little above 2 kHz, though microphone noise hides that in some recordings.
        treble_db = random.uniform(0, 1) * np.array([0, 0, 0, 0, 8, 20, 22, 24])
        shape_db = np.append(shape_db, shape_db[-1] - np.array([6, 20])) - treble_db
        return cls(
            shape_db + random.uniform(8, 14) + random.normal(0, 2, len(_HZ)),
            _PLUG_DB + random.uniform(-3, 5) + random.normal(0, 1.5, len(_HZ)),
        )

    def paths(self, seal_loss_db: float) -> tuple[Floats, Floats]:
        """For the voice and for the noise: the responses of the inner and outer microphones."""
        plug = minimum_phase(_HZ, np.minimum(seal_loss_db - self.attenuation_db, 0), RATE_HZ)
        bone = minimum_phase(_HZ, self.occlusion_db - _VENTED * seal_loss_db, RATE_HZ)
        air = np.eye(1, plug.size, dtype=np.float32)[0]
        return np.stack((bone + plug, air)), np.stack((plug, air))


@dataclass(frozen=True)
class Situation:
    snr_db: float = 40.0
    """Voice over noise at the outer microphone."""
    seal_loss_db: float = 0.0
    noise: int = 0
    """Which of the noises."""
    talking: bool = True
    mouth: bool = False
    """Whether the inner channel hears the voice as a microphone at the mouth would."""

    def __post_init__(self) -> None:
        require_range("the SNR", self.snr_db, -60, 200)
        require_range("the loss of seal", self.seal_loss_db, 0, 60)


class Stems(NamedTuple):
    """Each has shape (samples, 2): the inner microphone, then the outer."""

    voice: Floats
    noise: Floats
    hiss: Floats

    @property
    def mixture(self) -> Floats:
        return self.voice + self.noise + self.hiss


class Headset:
    """The sounds are at 16 kHz and loop. The situation may change at any block, without a click."""

    def __init__(
        self, wearer: Wearer, speech: Floats, noises: Sequence[Floats], seed: int = 0, lead: int = 0
    ) -> None:
        """Levels are set without counting the first `lead` samples."""
        scaled = (
            sound * (VOICE_RMS / np.sqrt(np.mean(sound[lead:] ** 2))) for sound in (speech, *noises)
        )
        self._voice, *self._noises = ((Loop(sound), FadingFilter()) for sound in scaled)
        self._paths = lru_cache(maxsize=64)(wearer.paths)
        self._random = np.random.default_rng(seed)

    def render(self, size: int, situation: Situation) -> Stems:
        voice_path, noise_path = self._paths(situation.seal_loss_db)
        if situation.mouth:
            voice_path = voice_path[[1, 1]] * np.array([[_MOUTH_GAIN], [1]], np.float32)
        voice = self._voice[1].push(self._voice[0].take(size), voice_path * situation.talking)
        noise, gain = np.zeros_like(voice), 10 ** (-situation.snr_db / 20)
        for index, (loop, path) in enumerate(self._noises):
            noise += path.push(loop.take(size), noise_path * (gain * (index == situation.noise)))
        return Stems(voice, noise, HISS_RMS * self._random.standard_normal((size, 2), np.float32))
