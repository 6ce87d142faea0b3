"""The rolling intelligibility estimate of a pair of ears."""

from collections.abc import Iterator, Mapping

import numpy as np

from earmeter.engine.channel import Analysis
from earmeter.engine.reading import Reason, Score
from earmeter.engine.rig import Rig
from earmeter.engine.rolling import Rolling
from earmeter_dsp.activity import Activity, ActivityTracker
from earmeter_dsp.binaural.better_ear import estimate, hop_rows
from earmeter_dsp.core import hops
from earmeter_dsp.headset.own_voice import wearer_speaks

_OWN_VOICE_HOLD = hops(0.4)  # across the wearer's consonants, which the ear canal does not boost


class RollingIntelligibility:
    def __init__(self, rig: Rig, ears: tuple[str, str]) -> None:
        self._ears = ears
        self._earpieces = rig.earpieces if ears != ("left", "right") else []
        self._tracker = ActivityTracker()
        self._rolling = Rolling(rig, (2, 2, 16), estimate)
        self._suspended_hops = 0
        self.titles = {
            "intelligibility": "Intelligibility",
            "intelligibility.left": "Left ear",
            "intelligibility.right": "Right ear",
            "intelligibility.better-ear": "Better ear",
        }

    def step(self, hop: Mapping[str, Analysis]) -> list[Score]:
        if self._wearer_speaks(hop):
            self._rolling.step(Activity.PAUSE, None)
            return [Score(k, None, Reason.WEARER_SPEAKING, self._rolling.fill) for k in self.titles]
        ears = [hop[role] for role in self._ears]
        power, floor = np.stack([ear.power for ear in ears]), np.stack([ear.floor for ear in ears])
        speech = any(ear.speech[0] for ear in ears)
        activity = self._tracker.push(speech, float(power.sum()), float(floor.sum()))
        result, reason = self._rolling.step(activity, hop_rows(power, floor)[0] if speech else None)
        if result is None:
            reason = Reason.NO_AUDIBLE_SPEECH if reason is Reason.NO_SPEECH else reason
            return [Score(key, None, reason, self._rolling.fill) for key in self.titles]
        values = (result.score, result.left, result.right, result.better_ear)
        return [
            Score(key, value, reason, self._rolling.fill, result)
            for key, value in zip(self.titles, values, strict=True)
        ]

    def _wearer_speaks(self, hop: Mapping[str, Analysis]) -> bool:
        self._suspended_hops -= 1
        for inner, outer in self._earpieces:
            if hop[inner].speech[0] and wearer_speaks(hop[inner].power, hop[outer].power):
                self._suspended_hops = _OWN_VOICE_HOLD
        return self._suspended_hops > 0


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingIntelligibility]:
    if rig.ears:
        yield RollingIntelligibility(rig, rig.ears)
