"""The two-microphone diagnostics of one earpiece."""

from collections.abc import Iterator, Mapping, Sequence

from earmeter.engine.channel import Analysis
from earmeter.engine.model_files import estimator_weights
from earmeter.engine.reading import Reason, Score
from earmeter.engine.rig import ROLES, Rig
from earmeter.engine.rolling import Rolling
from earmeter_dsp.activity import ActivityTracker
from earmeter_dsp.headset.earpiece import Earpiece, LongTermSpectra
from earmeter_dsp.headset.leak import ROW

SPEAKING = "wearer-speaking"


class RollingEarpiece:
    def __init__(self, rig: Rig, inner: str, outer: str) -> None:
        self._roles = inner, outer
        calibrated = inner in rig.calibration and outer in rig.calibration
        offsets_db = (rig.calibration[inner], rig.calibration[outer]) if calibrated else (0, 0)
        self._earpiece = Earpiece(estimator_weights(), offsets_db, rig.max_age_s)
        self._tracker = ActivityTracker()
        self._rolling = Rolling(rig, ROW, self._earpiece.leak.separate)
        self._spectra: LongTermSpectra | None = None
        side = ROLES[inner].removeprefix("In-ear")
        self._name = f"the{side} earpiece"
        self.titles = {
            f"{inner}.{SPEAKING}": f"Wearer speaking{side}",
            f"{inner}.snr": f"In-ear SNR{side}",
            f"{inner}.attenuation": f"Attenuation{side}",
        }

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        inner, outer = (hop[role].voice for role in self._roles)
        row = self._earpiece.push(inner, outer)
        # Bursts of noise do not hide the voice from two microphones, so only the floor can mask.
        power, floor = inner.totals
        activity = self._tracker.push(row is not None, floor if row is None else power, floor)
        voice, reason = self._rolling.step(activity, row)
        if voice and not reason:
            self._spectra = self._earpiece.accumulate(voice.power)
        snr_db = voice.snr_db if voice else None
        if voice and snr_db is None:
            reason = Reason.LEAK_UNKNOWN
        swapped = (
            f"the microphones of {self._name} look swapped"
            if self._earpiece.voice.swapped
            else None
        )
        speaking, snr, attenuation = self.titles
        return [
            Score(speaking, float(row is not None), None, 1, self._spectra, swapped),
            Score(snr, snr_db, reason, self._rolling.fill),
            self._attenuation(attenuation),
        ]

    def _attenuation(self, key: str) -> Score:
        leak, speaking = self._earpiece.leak, self._earpiece.voice.speaking
        listening = self._earpiece.listening
        if leak.seal is None and speaking:
            return Score(key, None, Reason.WEARER_SPEAKING, leak.fill)
        if listening and leak.warming_up:
            return Score(key, None, Reason.WARMING_UP, leak.fill)
        if leak.seal is None or not (speaking or listening):
            return Score(key, None, Reason.TOO_QUIET, leak.fill)
        alarm = f"{self._name} has lost its seal" if leak.seal.alarm else None
        return Score(
            key, leak.seal.mean_db, Reason.HELD if speaking else None, leak.fill, leak.seal, alarm
        )


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingEarpiece]:
    return (RollingEarpiece(rig, inner, outer) for inner, outer in rig.earpieces)
