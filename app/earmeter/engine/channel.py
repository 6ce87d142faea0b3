"""The analyses of each channel. Each runs once, and only if some measure needs it."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from earmeter.engine.speech import SpeechActivity, SpeechFrames
from earmeter.measures.hops import Hops, Need, filterbank_of
from earmeter.weights import talker_weights
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.levels import plain_offset
from earmeter_dsp.resample import Resampler
from earmeter_dsp.spectra import BIN_HZ, FRAMES_PER_HOP, HOP, RATE_HZ, ShortTimeSpectra, Spectra
from earmeter_dsp.speech_gate import SpeechGate
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import ModulationEnergy

_NO_SAMPLES = np.zeros(0, np.float32)


class _Channel:
    def __init__(
        self,
        sample_rate: int,
        needs: Collection[Need],
        source_rate: int,
        wearer_only: bool,
    ) -> None:
        self._rate, self._wearer_only = sample_rate, wearer_only
        banks = {filterbank_of(n, source_rate or sample_rate) for n in needs if type(n) is Metric}
        self._banks = {rate: [bank for bank in banks if bank[0] == rate] for rate, _ in banks}
        self._energies = {
            rate: ModulationEnergy(rate, *(top_hz for _, top_hz in own))
            for rate, own in self._banks.items()
        }
        speech = "speech" in needs or "earpiece" in needs
        self.needs_spectra = speech or "spectra" in needs
        self._gate = SpeechGate(talker_weights().gate) if speech else None
        self._frames = SpeechFrames(wearer_only) if speech else None
        self._activity = SpeechActivity(wearer_only) if "activity" in needs else None
        self._in_hops = "samples" in needs
        rates = set(self._energies)
        if self.needs_spectra or self._in_hops or "audio" in needs:
            rates.add(RATE_HZ)
        self._resamplers = {rate: Resampler(sample_rate, rate) for rate in rates}
        self._pending, self._zeros, self._has_sounded = _NO_SAMPLES, 0, False
        self.offset: float | None = None
        """The DC that is taken off, as the step that it starts with would ring in every band."""

    def reset(self) -> None:
        """Forget all audio so far."""
        banks: tuple[Any, ...] = (*self._resamplers.values(), *self._energies.values())
        for stage in (*banks, self._gate, self._frames, self._activity):
            if stage:
                stage.reset()
        self._pending, self._zeros, self._has_sounded = _NO_SAMPLES, 0, False
        self.offset = None

    def push(self, samples: Floats, count: int, missing: int) -> Hops:
        if self._in_hops and not self._has_sounded:
            self._has_sounded = bool(samples.any())
            self._zeros += int(np.argmax(samples != 0)) if self._has_sounded else samples.size
        if self.offset is None:
            self.offset = plain_offset(samples[: self._rate * HOP_MS // 1000])
        if self.offset:
            samples = samples - np.float32(self.offset)
        if missing:
            samples = np.concatenate((samples, np.zeros(missing, np.float32)))
        hops = Hops(count)
        if self._energies:
            hops.modulation = {}
        for rate, resampler in self._resamplers.items():
            audio = resampler.push(samples)
            if rate == RATE_HZ:
                hops.audio = audio
            if rate in self._energies:
                frames = self._energies[rate].push(audio)
                for number, bank in enumerate(self._banks[rate]):
                    hops.modulation[bank] = frames[number]
        if self._in_hops:
            x = np.concatenate((self._pending, hops.audio))
            hops.samples, self._pending = x[: count * HOP].reshape(count, HOP), x[count * HOP :]
            hops.silence = round(self._zeros * RATE_HZ / self._rate)
        return hops

    def take_spectra(self, hops: Hops, spectra: Spectra) -> None:
        hops.spectra = spectra.reshape(hops.count, FRAMES_PER_HOP, BIN_HZ.size)
        if self._gate:
            hops.voice = self._gate.push(spectra)

    def find_speech(self, hops: Hops) -> None:
        if self._frames:
            wearer = hops.earpiece if self._wearer_only else None
            hops.speech = wearer.wearer if wearer else hops.voice.speech
            hops.counted = self._frames.push(hops)
        if self._activity:
            hops.activity = self._activity.push(hops)


class Channels:
    """Some roles at one rate, whose spectra are taken in one call.

    Sound that was resampled on its way here is analysed as its `source_rate` would be. In the
    `worn` roles, speech is that of an earpiece's wearer.
    """

    def __init__(
        self,
        sample_rate: int,
        needs: Mapping[str, Collection[Need]],
        source_rate: int = 0,
        worn: Collection[str] = (),
    ) -> None:
        self.roles = {
            r: _Channel(sample_rate, own, source_rate, r in worn) for r, own in needs.items()
        }
        self._spectral = [role for role, channel in self.roles.items() if channel.needs_spectra]
        self._spectra = ShortTimeSpectra()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._spectra.reset()
        for channel in self.roles.values():
            channel.reset()

    def push(self, audio: Mapping[str, Floats], count: int, missing: int = 0) -> dict[str, Hops]:
        """Take samples that complete `count` hops, once `missing` samples of silence follow."""
        hops = {r: channel.push(audio[r], count, missing) for r, channel in self.roles.items()}
        if self._spectral:
            spectra = self._spectra.push(np.array([hops[role].audio for role in self._spectral]))
            for row, role in enumerate(self._spectral):
                self.roles[role].take_spectra(hops[role], spectra[row])
        return hops

    def find_speech(self, hops: Mapping[str, Hops]) -> None:
        """Complete the hops from `push`, once any earpiece has said who speaks in them."""
        for role, channel in self.roles.items():
            channel.find_speech(hops[role])
