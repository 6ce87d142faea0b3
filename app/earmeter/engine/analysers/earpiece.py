"""The two-microphone diagnostics of one earpiece."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from earmeter.engine.channel import Analysis
from earmeter.engine.reading import UNCALIBRATED, Reason, Score
from earmeter.engine.rig import ROLES, Rig
from earmeter.engine.rolling import Rolling, SpeechActivity
from earmeter_dsp.headset.earpiece import Heard
from earmeter_dsp.headset.own_voice import SNR_ROW, InEarSnr, OwnVoice
from earmeter_dsp.headset.seal import SealWatch

SPEAKING = "wearer-speaking"


class RollingEarpiece:
    def __init__(self, rig: Rig, inner: str, outer: str) -> None:
        self._rig, self._inner = rig, inner
        calibrated = rig.is_calibrated(inner)
        offsets_db = (rig.calibration[inner], rig.calibration[outer]) if calibrated else (0, 0)
        self._voice = OwnVoice(offsets_db)
        self._watch = SealWatch(offsets_db[0] - offsets_db[1] if calibrated else None)
        self._note = None if calibrated else UNCALIBRATED
        side = ROLES[inner].removeprefix("In-ear")
        self._name = f"the{side} earpiece"
        self.titles = {
            f"{inner}.{SPEAKING}": f"Wearer speaking{side}",
            f"{inner}.snr": f"In-ear SNR{side}",
            f"{inner}.attenuation": f"Attenuation{side}" + f" ({UNCALIBRATED})" * (not calibrated),
        }
        self.restart()

    def restart(self) -> None:
        """The seal's baseline and the wearer's spectra outlast a gap."""
        self._activity = SpeechActivity()
        self._rolling = Rolling(self._rig, SNR_ROW, np.add.reduce)
        self._snr_db: float | None = None

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        heard = hop[self._inner].heard
        assert heard
        speaking_key, snr_key, attenuation_key = self.titles
        speaking = hop[self._inner].voice.speech[0]
        attenuation = self._attenuation(attenuation_key, heard, speaking)
        snr = self._in_ear_snr(snr_key, hop[self._inner], heard)
        misplaced = None
        if heard.detection.swapped:
            misplaced = f"the microphones of {self._name} look swapped"
        elif self._watch.out_of_ear:
            misplaced = f"{self._name} has no seal: it looks out of the ear"
        return [
            Score(speaking_key, float(speaking), None, 1, self._voice.spectra, misplaced),
            snr,
            attenuation,
        ]

    def _in_ear_snr(self, key: str, inner: Analysis, heard: Heard) -> Score:
        row = None
        if inner.voice.speech[0]:
            row = self._voice.add(heard.covariances[0], heard.detection.shares[0])
        total, reason = self._rolling.step(self._activity.push(inner), row)
        gains = heard.leak.band_gains[0] if self._watch.has_measured else None
        if total is None:
            return Score(key, None, reason, self._rolling.fill)
        snr = InEarSnr.of(total, gains)
        # A held value stays as it is, unless it was still waiting for the leak.
        if reason is None or self._snr_db is None:
            self._snr_db = snr.db
        reason = Reason.LEAK_UNKNOWN if self._snr_db is None else reason
        return Score(key, self._snr_db, reason, self._rolling.fill, snr)

    def _attenuation(self, key: str, heard: Heard, speaking: bool) -> Score:
        watch = self._watch
        seal = watch.step(heard.leak.octaves[0], speaking)
        warning = f"{self._name} has lost its seal" if watch.alarm else None
        if seal:
            reason = Reason.HELD if speaking else None
            return Score(key, seal.mean_db, reason, watch.fill, seal, warning, self._note)
        reason = Reason.WARMING_UP if 0 < watch.fill < 1 else Reason.TOO_QUIET
        return Score(
            key, None, Reason.WEARER_SPEAKING if speaking else reason, watch.fill, None, warning
        )


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingEarpiece]:
    return (RollingEarpiece(rig, inner, outer) for inner, outer in rig.earpieces)
