"""The stages that one channel goes through, each run once however many scores need it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from earmeter.engine.model_files import talker_weights
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.headset.earpiece import Heard
from earmeter_dsp.levels import plain_offset
from earmeter_dsp.resample import Resampler
from earmeter_dsp.spectra import RATE_HZ, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate, Voice
from earmeter_dsp.srmr.envelopes import Envelopes
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import ModulationEnergy

LOOK_AHEAD_MS = 16
"""Every stage has finished a hop once the audio has run this far past its end."""

Filterbank = tuple[int, float]


def filterbank_of(metric: Metric, sample_rate: int) -> Filterbank:
    """Metrics with the same analysis rate and top modulation band share their frames."""
    return metric.analysis_rate_hz(sample_rate), metric.top_modulation_hz


class Filterbanks:
    """Resampling and the SRMR filterbanks of one channel.

    Sound that was resampled on its way here is analysed as its `source_rate` would be.
    """

    def __init__(self, sample_rate: int, metrics: Iterable[Metric], source_rate: int = 0) -> None:
        banks = {filterbank_of(metric, source_rate or sample_rate) for metric in metrics}
        self._envelopes = {rate: Envelopes(rate) for rate, _ in banks}
        self._energies = {bank: ModulationEnergy(*bank) for bank in banks}
        self._resamplers = {rate: Resampler(sample_rate, rate) for rate in self._envelopes}
        self._opening = sample_rate * HOP_MS // 1000
        self.offset = np.float32(0)
        """The DC that is taken off, as the step that it starts with would ring in every band."""

    def modulation(self, samples: Floats) -> dict[Filterbank, Floats]:
        """The frames that these samples complete, (hops, 23, 8) for each filterbank."""
        return self._frames(self._resample(samples))

    def _resample(self, samples: Floats) -> dict[int, Floats]:
        if self._opening:
            self.offset, self._opening = np.float32(plain_offset(samples[: self._opening])), 0
        samples = samples - self.offset if self.offset else samples
        return {rate: resampler.push(samples) for rate, resampler in self._resamplers.items()}

    def _frames(self, audio: dict[int, Floats]) -> dict[Filterbank, Floats]:
        envelopes = {rate: stage.push(audio[rate]) for rate, stage in self._envelopes.items()}
        return {bank: stage.push(envelopes[bank[0]]) for bank, stage in self._energies.items()}


@dataclass(frozen=True, eq=False, slots=True)
class Analysis:
    """Whole hops of one channel."""

    frames: dict[Filterbank, Floats]
    audio: Floats
    """The new samples at 16 kHz, which run a little past those hops."""
    voice: Voice
    heard: Heard | None = None
    """What the earpiece heard, if this is its inner microphone or was made from that."""

    def of_the_wearer(self, heard: Heard) -> "Analysis":
        """With only the wearer's speech counted as speech."""
        return Analysis(self.frames, self.audio, replace(self.voice, speech=heard.wearer), heard)


class Channel(Filterbanks):
    """The filterbanks, with short-time spectra and the speech gate beside them."""

    def __init__(
        self, sample_rate: int, metrics: Iterable[Metric] = (), source_rate: int = 0
    ) -> None:
        super().__init__(sample_rate, metrics, source_rate)
        self._resamplers.setdefault(RATE_HZ, Resampler(sample_rate, RATE_HZ))
        self._spectra = ShortTimeSpectra()
        self._gate = SpeechGate(talker_weights().gate)

    def push(self, samples: Floats) -> Analysis:
        audio = self._resample(samples)
        voice = self._gate.push(self._spectra.push(audio[RATE_HZ]))
        return Analysis(self._frames(audio), audio[RATE_HZ], voice)
