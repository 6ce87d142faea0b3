"""A fixed stretch of audio, on which every setting is judged by the same frames."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from earmeter.engine.channel import LOOK_AHEAD_MS, Analysis, Channel, filterbank_of
from earmeter.engine.enhancers import Enhancers, Values
from earmeter.engine.model_files import talker_weights
from earmeter.engine.quality import QUALITY, QUALITY_METRIC, Measure, QualityJudge, quality_rows
from earmeter.engine.rig import LEAST_SPEECH_S
from earmeter.errors import InputError
from earmeter.offline.enhance import require_sound_chain
from earmeter.tuning.assessment import Assessment
from earmeter_dsp.core import Flags, Floats, hops
from earmeter_dsp.headset.earpiece import EarpieceFromSamples, Heard
from earmeter_dsp.headset.talker import Talker
from earmeter_dsp.spectra import HOP, RATE_HZ
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.ratio import scorer

_SETTLING_HOPS = hops(2)  # of the filters and the noise trackers
_OTHER_VOICES = {Talker.OUTSIDER: "someone else's", Talker.LOUDSPEAKER: "the loudspeaker's"}


class Take:
    """`sounds` is (1 or 2, samples) at 16 kHz: the in-ear microphone, then the outer one.

    What comes before hop `first` is a run-up: the chain learns from it, but it is not scored.
    `talking` says which hops hold speech, if a monitor has found that already.
    """

    def __init__(
        self, sounds: Floats, source_rate: int, first: int = 0, talking: list[bool] | None = None
    ) -> None:
        self.sounds, self.source_rate, self.first = sounds, source_rate, first
        self.inner, self.outer = sounds[0], sounds[1] if len(sounds) > 1 else 0 * sounds[0]
        self._start = max(0, first - _SETTLING_HOPS)
        self._identity, self._talking = object(), talking
        self.reference: Floats | None = None
        """The clean speech, if it is known."""

    @property
    def seconds(self) -> float:
        return float(self.inner.size - self.first * HOP) / RATE_HZ

    @cached_property
    def heard(self) -> Heard | None:
        """By the earpiece's model. No parameter changes it, so every trial shares it."""
        if len(self.sounds) == 1:
            return None
        return EarpieceFromSamples(talker_weights()).push(self.inner, self.outer)

    @cached_property
    def speech(self) -> Flags:
        """The hops that are scored, counted from a little before `first`.

        The raw sound decides, so that no setting can gain by hiding speech from the gate. With two
        microphones, only the wearer's speech counts.
        """
        talking = self.heard.wearer if self.heard else self._talking
        if talking is None:
            talking = self._analysed(self.inner, []).voice.speech
        else:
            talking = talking[self._start :]
        flags = np.array(list(map(FrameGate().push, talking)), bool)
        flags[: self.first - self._start] = False
        if flags.sum() < hops(LEAST_SPEECH_S):
            raise InputError(self._too_little_speech())
        return flags

    def _too_little_speech(self) -> str:
        if not self.heard:
            return f"there is less than {LEAST_SPEECH_S:g} s of speech in it"
        talkers = self.heard.detection.talkers[self.first :]
        voice = max(_OTHER_VOICES, key=talkers.count)
        whose = f"; the voice in it is {_OTHER_VOICES[voice]}"
        message = f"there is less than {LEAST_SPEECH_S:g} s of speech by the wearer in it"
        return message + whose * (talkers.count(voice) >= hops(LEAST_SPEECH_S))

    def processed(self, enhancers: Enhancers, values: Values) -> Floats:
        """In step with the raw sound."""
        chain = enhancers.chain(self.source_rate, values)
        inner, outer = (np.pad(x, (0, chain.delay)) for x in (self.inner, self.outer))
        sound = chain.process(inner, outer, self.heard)
        require_sound_chain(chain)
        return sound[chain.delay :]

    def assess(self, sound: Floats, measures: Iterable[Measure]) -> dict[str, Assessment]:
        """Score this take's raw sound, or what some setting made of it."""
        measures = list(measures)
        metrics = [m if isinstance(m, Metric) else QUALITY_METRIC for m in measures]
        analysis, found = self._analysed(sound, metrics), {}
        for measure, metric in zip(measures, metrics, strict=True):
            bank = filterbank_of(metric, self.source_rate)
            rows = analysis.frames[bank]
            if measure == QUALITY:
                judge = QualityJudge(self.source_rate)
                rows = quality_rows(judge.rows(analysis), rows)
                found[QUALITY] = Assessment(QUALITY, judge, rows[self.speech], self._identity)
            else:
                formula = scorer(metric, bank[0])
                found[metric.name] = Assessment(
                    metric.name, formula, rows[self.speech], self._identity
                )
        return found

    def _analysed(self, sound: Floats, metrics: list[Metric]) -> Analysis:
        whole = sound[self._start * HOP : sound.size // HOP * HOP]
        padded = np.pad(whole, (0, LOOK_AHEAD_MS * RATE_HZ // 1000))
        return Channel(RATE_HZ, metrics, self.source_rate).push(padded)
