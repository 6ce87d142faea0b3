"""A wearer, their surroundings and their earpiece's loudspeaker, at its two microphones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from earmeter_dsp.core import Floats, require_range
from earmeter_dsp.filters import FadingFilter, Loop
from earmeter_dsp.headset_simulator.acoustics import Acoustics
from earmeter_dsp.headset_simulator.body import articulated, body_noise, without_room_noise
from earmeter_dsp.headset_simulator.electronics import Electronics, Faults
from earmeter_dsp.headset_simulator.surroundings import around_the_ear
from earmeter_dsp.spectra import RATE_HZ

VOICE_RMS = 0.01
"""At the outer microphone, which leaves room for noise 30 dB louder."""
HISS_RMS = 5e-6
OFF_DB = -200.0

_MOUTH_GAIN = 4  # as it is nearer
_BESIDE = 0.8  # of the sound inside an open earpiece, the part that the outer microphone hears too
_BODY_NOISE_S = 8
_BODY_NOISE_DB = -45, -25  # re the voice inside; nearly all of it lies under 80 Hz
_NOISE_DIRECT_DB, _BYSTANDER_DIRECT_DB = (-8, 8), (0, 15)  # over their reverberation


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
    bystander_db: float = OFF_DB
    """Another talker, re the wearer's voice at the outer microphone."""
    playback_db: float = OFF_DB
    """The earpiece's loudspeaker, re the wearer's voice at the inner microphone."""

    def __post_init__(self) -> None:
        require_range("the SNR", self.snr_db, -60, 200)
        require_range("the loss of seal", self.seal_loss_db, 0, 60)
        require_range("the bystander's level", self.bystander_db, OFF_DB, 60)
        require_range("the loudspeaker's level", self.playback_db, OFF_DB, 60)


class Stems(NamedTuple):
    """Each has shape (samples, 2): the inner microphone, then the outer."""

    voice: Floats
    noise: Floats
    """All that comes from outside, a bystander included."""
    hiss: Floats
    """All else: the microphones' own noise, body noise, the loudspeaker and hum."""

    @property
    def mixture(self) -> Floats:
        return self.voice + self.noise + self.hiss


class _Sound:
    """Looped signals, each through FIRs to both microphones, and added up there."""

    def __init__(self, signals: Sequence[Floats] | Floats, gain: float | np.float32 = 1) -> None:
        self._gain = gain
        self._parts = [(Loop(signal), FadingFilter()) for signal in signals]

    def rewind(self) -> None:
        for loop, _ in self._parts:
            loop.rewind()

    def render(self, size: int, taps: Floats, gain: float) -> Floats:
        """`taps` is (signals, 2, length), and the result (2, size)."""
        parts = zip(self._parts, taps * np.float32(gain * self._gain), strict=True)
        return np.asarray(sum(fir.push(loop.take(size), own) for (loop, fir), own in parts)).T


def _gain(db: float) -> float:
    return float(10 ** (db / 20)) * (db > OFF_DB)


def _rms_through(sound: Floats, taps: Floats) -> float:
    return float(FadingFilter().push(sound, taps[None]).std())


def _paths_of(acoustics: Acoustics, seal_loss_db: float, mouth: bool) -> tuple[Floats, Floats]:
    """The taps of the wearer's voice, and those of a sound from outside."""
    leak, body = acoustics.leak_path(seal_loss_db), acoustics.body_path(seal_loss_db)
    direct, none = np.eye(1, leak.size, dtype=np.float32)[0], np.zeros_like(leak)
    # The way from the mouth round to the ear also changes with the sound spoken.
    at_mouth = [[none, direct / 2], [_MOUTH_GAIN * direct, direct / 2]]
    voice = at_mouth if mouth else [[body, none], [leak, direct]]
    # With no seal left at all, the two microphones lie side by side in one sound field.
    beside = _BESIDE * (seal_loss_db >= acoustics.attenuation_db.max())
    return np.array(voice), np.array([[(1 - beside) * leak, none], [beside * leak, direct]])


class Headset:
    """The sounds are at 16 kHz and loop. The situation may change at any block, without a click."""

    def __init__(
        self,
        acoustics: Acoustics,
        faults: Faults,
        random: Generator,
        speech: Floats,
        noises: Sequence[Floats],
        bystander: Floats | None = None,
        playback: Floats | None = None,
        lead: int = 0,
    ) -> None:
        """Levels are set without counting the first `lead` samples."""

        def gain_of(heard: Floats) -> np.float32:
            """What gives a sound the level of the voice outside."""
            power = np.einsum("i,i", heard[lead:], heard[lead:], dtype=float) / heard[lead:].size
            return np.float32(VOICE_RMS / np.sqrt(power + 1e-30))

        def outside(sound: Floats, direct_db: tuple[int, int]) -> _Sound:
            spread = acoustics.direction_spread
            heard = around_the_ear(sound, spread, random.uniform(*direct_db), random)
            return _Sound(heard, gain_of(heard[1]))

        self._random = random
        self._paths = lru_cache(maxsize=64)(partial(_paths_of, acoustics))
        air, level = speech, gain_of(speech)
        body = articulated(without_room_noise(air), acoustics.articulation, random)
        self._voice = _Sound((body, air), level)
        self._noises = [outside(noise, _NOISE_DIRECT_DB) for noise in noises]
        self._bystander = None if bystander is None else outside(bystander, _BYSTANDER_DIRECT_DB)

        heard, taps = slice(lead, lead + 30 * RATE_HZ), self._paths(0, False)[0]
        voice = _Sound((body[heard], air[heard]), level).render(air[heard].size, taps, 1)
        inside = float(voice[0].std()) or VOICE_RMS
        self._playback = None
        if playback is not None:
            taps = acoustics.loudspeaker_paths()
            self._playback = (
                _Sound([playback], inside / _rms_through(playback, taps[0])),
                taps[None],
            )
        body_rms = inside * _gain(random.uniform(*_BODY_NOISE_DB))
        self._body_noise = Loop(body_rms * body_noise(_BODY_NOISE_S * RATE_HZ, random))
        self._electronics = Electronics(faults, (inside, VOICE_RMS))

    def rewind(self) -> None:
        """Start the wearer's speech again from its first word."""
        self._voice.rewind()

    def sources(self, size: int, situation: Situation) -> Floats:
        """The voice, noise, bystander, loudspeaker and body noise before any electronics.

        The shape is (5, 2, size), with the inner microphone first.
        """
        voice, outside = self._paths(situation.seal_loss_db, situation.mouth)
        out = np.zeros((5, 2, size), np.float32)
        out[0] = self._voice.render(size, voice, situation.talking)
        for index, noise in enumerate(self._noises):
            out[1] += noise.render(
                size, outside, _gain(-situation.snr_db) * (index == situation.noise)
            )
        if self._bystander:
            out[2] = self._bystander.render(size, outside, _gain(situation.bystander_db))
        if self._playback:
            sound, taps = self._playback
            out[3] = sound.render(size, taps, _gain(situation.playback_db))
        out[4, 0] = self._body_noise.take(size) * (not situation.mouth)
        return out

    def render(self, size: int, situation: Situation) -> Stems:
        voice, noise, bystander, playback, body = self.sources(size, situation)
        hiss = HISS_RMS * self._random.standard_normal((size, 2), np.float32).T
        stems = np.array((voice, noise + bystander, playback + body + hiss))
        return Stems(*np.ascontiguousarray(self._electronics.push(stems).swapaxes(1, 2)))
