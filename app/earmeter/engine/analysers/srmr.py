"""The rolling SRMR scores of one channel."""

from collections.abc import Iterator, Mapping

from earmeter.engine.channel import Analysis, filterbank_of
from earmeter.engine.reading import Score
from earmeter.engine.rig import ROLES, Rig
from earmeter.engine.rolling import Rolling
from earmeter_dsp.activity import SILENT_POWER, Activity, ActivityTracker
from earmeter_dsp.core import hops
from earmeter_dsp.srmr.envelopes import BANDS
from earmeter_dsp.srmr.frame_gate import FrameGate
from earmeter_dsp.srmr.modulation import MODULATION_BANDS
from earmeter_dsp.srmr.ratio import scorer


class RollingSrmr:
    def __init__(self, rig: Rig, role: str, sample_rate: int) -> None:
        self._role, self._gate = role, rig.gate
        self._tracker = ActivityTracker()
        self._frames = FrameGate()
        self._window_hops = self._silent_hops = hops(rig.window_s)
        self.titles = {}
        self._scores = []
        for metric in rig.metrics_for(role):
            key, bank = f"{role}.{metric.name}", filterbank_of(metric, sample_rate)
            self.titles[key] = f"{ROLES[role]} {metric.title or metric.name}"
            rolling = Rolling(rig, (BANDS, MODULATION_BANDS), scorer(metric, bank[0]))
            self._scores.append((key, bank, rolling))

    def step(self, hop: Mapping[str, Analysis]) -> list[Score]:
        analysis = hop[self._role]
        activity = self._activity(analysis)
        counts = self._frames.push(activity is Activity.SPEECH)
        scores = []
        for key, bank, rolling in self._scores:
            if not self._gate and activity is Activity.SILENT:
                rolling.clear()
            ratio, reason = rolling.step(activity, analysis.frames[bank][0] if counts else None)
            scores.append(Score(key, ratio.score if ratio else None, reason, rolling.fill, ratio))
        return scores

    def _activity(self, analysis: Analysis) -> Activity:
        voice = analysis.voice
        power = float(voice.power.sum())
        if self._gate:
            return self._tracker.push(voice.speech[0], power, float(voice.floor.sum()))
        # Without the gate everything counts, until the window holds nothing but silence.
        self._silent_hops = self._silent_hops + 1 if power < SILENT_POWER else 0
        return Activity.SILENT if self._silent_hops >= self._window_hops else Activity.SPEECH


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingSrmr]:
    return (RollingSrmr(rig, role, sample_rate) for role in rig.channels if rig.metrics_for(role))
