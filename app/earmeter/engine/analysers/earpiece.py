"""The two-microphone diagnostics of one earpiece."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from earmeter.engine.channel import Analysis
from earmeter.engine.fit import FitCheck
from earmeter.engine.reading import UNCALIBRATED, Reason, Score
from earmeter.engine.rig import ROLES, Rig
from earmeter.engine.rolling import Rolling, SpeechActivity
from earmeter_dsp.headset.earpiece import Heard
from earmeter_dsp.headset.own_voice import SNR_ROW, InEarSnr, OwnVoice
from earmeter_dsp.headset.seal import Seal

SPEAKING = "wearer-speaking"


class RollingEarpiece:
    def __init__(self, rig: Rig, inner: str, outer: str) -> None:
        self._rig, self._inner = rig, inner
        calibrated = rig.is_calibrated(inner)
        offsets_db = (rig.calibration[inner], rig.calibration[outer]) if calibrated else (0, 0)
        self._voice = OwnVoice(offsets_db)
        self._fit = FitCheck(rig, inner, outer)
        self._note = None if calibrated else UNCALIBRATED
        side = ROLES[inner].removeprefix("In-ear")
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
        seal, alarm, misplaced = self._fit.step(heard, 0)
        snr = self._in_ear_snr(snr_key, hop[self._inner], heard)
        return [
            Score(speaking_key, float(speaking), None, 1, self._voice.spectra, misplaced),
            snr,
            self._attenuation(attenuation_key, seal, alarm, speaking),
        ]

    def _in_ear_snr(self, key: str, inner: Analysis, heard: Heard) -> Score:
        row = None
        if inner.voice.speech[0]:
            row = self._voice.add(heard.covariances[0], heard.detection.shares[0])
        total, reason = self._rolling.step(self._activity.push(inner), row)
        gains = heard.leak.band_gains[0] if self._fit.watch.has_measured else None
        if total is None:
            return Score(key, None, reason, self._rolling.fill)
        snr = InEarSnr.of(total, gains)
        # A held value stays as it is, unless it was still waiting for the leak.
        if reason is None or self._snr_db is None:
            self._snr_db = snr.db
        reason = Reason.LEAK_UNKNOWN if self._snr_db is None else reason
        return Score(key, self._snr_db, reason, self._rolling.fill, snr)

    def _attenuation(self, key: str, seal: Seal | None, alarm: str | None, speaking: bool) -> Score:
        fill = self._fit.watch.fill
        if seal:
            reason = Reason.HELD if speaking else None
            return Score(key, seal.mean_db, reason, fill, seal, alarm, self._note)
        reason = (
            Reason.WARMING_UP if 0 < fill < 1 or self._fit.watch.gathering else Reason.TOO_QUIET
        )
        return Score(key, None, Reason.WEARER_SPEAKING if speaking else reason, fill, None, alarm)


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingEarpiece]:
    return (RollingEarpiece(rig, inner, outer) for inner, outer in rig.earpieces)
