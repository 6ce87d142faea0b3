"""The rolling scores of one channel: its SRMR metrics and its quality."""

from collections.abc import Iterator, Mapping, Sequence

from earmeter.engine.channel import Analysis, filterbank_of
from earmeter.engine.quality import QUALITY_ROW, QualityJudge, quality_rows
from earmeter.engine.reading import Score
from earmeter.engine.rig import LEAST_SPEECH_S, ROLES, Rig
from earmeter.engine.rolling import Rolling, SpeechActivity
from earmeter_dsp.activity import SILENT_POWER, Activity
from earmeter_dsp.core import hops
from earmeter_dsp.quality.score import Quality
from earmeter_dsp.srmr.envelopes import BANDS
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.modulation import MODULATION_BANDS
from earmeter_dsp.srmr.ratio import scorer

_KNOCK = 100.0  # 20 dB over the loudest of the last speech, which is more than a voice jumps
_KNOCK_HOPS = hops(3)  # of speech: 1.5 s in the level trackers, and then the networks' memory


class RollingMicrophone:
    def __init__(self, rig: Rig, role: str, sample_rate: int) -> None:
        self._role, self._gate = role, rig.gate
        self._tracker, self._frames = SpeechActivity(), FrameGate()
        self._ceiling, self._spoken_hops, self._knocked_hops = 0.0, 0, 0
        self._window_hops = self._silent_hops = hops(rig.window_s)
        name = ROLES.get(role, "Enhanced")
        self.titles = {}
        self._ratios = []
        for metric in rig.metrics_for(role):
            key, bank = f"{role}.{metric.name}", filterbank_of(metric, sample_rate)
            self.titles[key] = f"{name} {metric.title or metric.name}"
            self._ratios.append(
                (key, bank, Rolling(rig, (BANDS, MODULATION_BANDS), scorer(metric, bank[0])))
            )
        self._quality: tuple[QualityJudge, Rolling[Quality]] | None = None
        if role in rig.quality_roles:
            self.titles[f"{role}.quality"] = f"{name} quality"
            judge = QualityJudge(sample_rate)
            self._quality = judge, Rolling(rig, QUALITY_ROW, judge)

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        analysis = hop[self._role]
        activity = self._activity(analysis)
        counts = self._frames.push(activity is Activity.SPEECH)
        if counts and self._gate and analysis.heard:
            counts = not self._after_a_knock(analysis)
        scores = []
        for key, bank, rolling in self._ratios:
            ratio, reason = rolling.step(activity, analysis.frames[bank][0] if counts else None)
            scores.append(Score(key, ratio.score if ratio else None, reason, rolling.fill, ratio))
        if self._quality:
            judge, window = self._quality
            row = quality_rows(judge.rows(analysis), analysis.frames[judge.filterbank])[0]
            quality, reason = window.step(activity, row if counts else None)
            scores.append(
                Score(
                    f"{self._role}.quality", quality.score if quality else None, reason, window.fill
                )
            )
        return scores

    def _after_a_knock(self, analysis: Analysis) -> bool:
        """Two microphones hear the wearer through a knock, but its frames would spoil a score."""
        ceiling = sum(analysis.voice.ceiling[0].tolist())
        self._spoken_hops += 1
        if self._spoken_hops > hops(LEAST_SPEECH_S) and ceiling > _KNOCK * self._ceiling:
            self._knocked_hops = _KNOCK_HOPS
        self._ceiling, self._knocked_hops = ceiling, max(self._knocked_hops - 1, 0)
        return self._knocked_hops > 0

    def _activity(self, analysis: Analysis) -> Activity:
        if self._gate:
            return self._tracker.push(analysis)
        power, _ = analysis.voice.totals
        # Without the gate everything counts, until the window holds nothing but silence.
        self._silent_hops = self._silent_hops + 1 if power < SILENT_POWER else 0
        if self._silent_hops < self._window_hops:
            return Activity.SPEECH
        for _, _, rolling in self._ratios:
            rolling.clear()
        if self._quality:
            self._quality[1].clear()
        return Activity.SILENT


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingMicrophone]:
    scored = (
        role for role in rig.scored_roles if rig.metrics_for(role) or role in rig.quality_roles
    )
    return (RollingMicrophone(rig, role, sample_rate) for role in scored)
