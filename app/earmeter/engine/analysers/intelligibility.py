"""The rolling intelligibility estimate of a pair of ears."""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np

from earmeter.engine.analysers.earpiece import SPEAKING
from earmeter.engine.channel import Analysis
from earmeter.engine.model_files import estimator_weights, kemar
from earmeter.engine.reading import Reason, Score
from earmeter.engine.rig import Rig
from earmeter.engine.rolling import Rolling
from earmeter_dsp.activity import Activity, ActivityTracker
from earmeter_dsp.binaural import evidence
from earmeter_dsp.binaural.intelligibility import Intelligibility, Judge
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.estimator.blind import ROW
from earmeter_dsp.spectra import HOP, ShortTimeSpectra

_SPOKEN = 1e-3  # of the loudest hop
_BETWEEN_WORDS = hops(0.6)  # the wearer has not finished until they pause for longer


def blind_rows(talker_deg: float) -> evidence.BlindRows:
    return evidence.BlindRows(
        estimator_weights(), kemar().steering(talker_deg) if talker_deg else None
    )


class _Blind:
    row_shape: tuple[int, ...] = ROW

    def __init__(self, rig: Rig) -> None:
        self._rows, self._judge = blind_rows(rig.talker_deg), Judge(rig.model, rig.scale)

    def row(self, hop: Mapping[str, Analysis], ears: tuple[str, str]) -> Floats | None:
        rows, odds = self._rows.push(hop[ears[0]].voice, hop[ears[1]].voice)
        return rows[0] if odds[0] > 0 else None

    def estimate(self, rows: Floats) -> Intelligibility:
        return self._judge(evidence.from_blind(estimator_weights(), rows))


class _Referenced:
    row_shape: tuple[int, ...] = evidence.STEM_ROW

    def __init__(self, rig: Rig) -> None:
        from earmeter_dsp.binaural.path_tracker import PathTracker  # brings in SciPy, slowly

        self._tracker, self._judge = PathTracker(), Judge(rig.model, rig.scale)
        self._waiting = np.zeros((3, 0), np.float32)

    def row(self, hop: Mapping[str, Analysis], ears: tuple[str, str]) -> Floats | None:
        audio = np.hstack((self._waiting, [hop[role].audio for role in ("reference", *ears)]))
        self._waiting = audio[:, HOP:]
        talking = hop["reference"].voice.speech[0]
        stems = self._tracker.push(audio[0, :HOP], audio[1:, :HOP], talking)
        return np.asarray(evidence.stem_rows(*stems)[0]) if stems else None

    def estimate(self, rows: Floats) -> Intelligibility:
        if not rows[:, 0].any():
            return self._judge.nothing("reference")
        return self._judge(evidence.from_stems(rows, self._judge.needs_critical_bands, "reference"))


class RollingStems:
    """The estimate that separate speech and noise give, for a simulation to be checked against."""

    def __init__(self, rig: Rig) -> None:
        self._spectra = [ShortTimeSpectra() for _ in range(4)]
        judge = Judge(rig.model, rig.scale)
        self._rolling = Rolling(
            rig,
            evidence.STEM_ROW,
            lambda rows: judge(evidence.from_stems(rows, judge.needs_critical_bands)),
        )
        self._loudest, self._score = 0.0, cast(float | None, None)

    def push(self, speech: Floats, noise: Floats) -> float | None:
        """Take both stems at 16 kHz, each (samples, 2), and return the estimate so far."""
        ears = (*speech.T, *noise.T)
        spectra = [stage.push(ear) for stage, ear in zip(self._spectra, ears, strict=True)]
        for row in evidence.stem_rows(spectra[:2], spectra[2:]) if len(spectra[0]) else ():
            self._loudest = max(self._loudest, power := float(row[0, :, :2].sum()))
            spoken = power > _SPOKEN * self._loudest
            estimate, _ = self._rolling.step(Activity.SPEECH, row if spoken else None)
            self._score = estimate.score if estimate else None
        return self._score


class RollingIntelligibility:
    def __init__(self, rig: Rig, ears: tuple[str, str]) -> None:
        self._ears = ears
        worn = rig.earpieces if ears != ("left", "right") else []
        self._own_voice = {f"{inner}.{SPEAKING}" for inner, _ in worn}
        self._source = _Referenced(rig) if "reference" in rig.channels else _Blind(rig)
        self._tracker, self._since_wearer = ActivityTracker(), _BETWEEN_WORDS
        self._rolling = Rolling(rig, self._source.row_shape, self._source.estimate)
        self.titles = {
            "intelligibility": "Both ears",
            "intelligibility.left": "Left ear",
            "intelligibility.right": "Right ear",
            "intelligibility.better-ear": "Better ear",
        }

    def step(self, hop: Mapping[str, Analysis], earlier: Sequence[Score]) -> list[Score]:
        row = self._source.row(hop, self._ears)
        speaking = any(score.value for score in earlier if score.key in self._own_voice)
        self._since_wearer = 0 if speaking else self._since_wearer + 1
        if self._since_wearer < _BETWEEN_WORDS:
            self._rolling.step(Activity.PAUSE, None)
            return self._absent(Reason.WEARER_SPEAKING)
        (left, left_floor), (right, right_floor) = (hop[role].voice.totals for role in self._ears)
        activity = self._tracker.push(row is not None, left + right, left_floor + right_floor)
        result, reason = self._rolling.step(activity, row)
        if reason is Reason.NO_SPEECH or (result and result.score is None):
            return self._absent(Reason.NO_AUDIBLE_SPEECH)
        if result is None:
            return self._absent(reason)
        values = (result.score, result.left, result.right, result.better_ear)
        return [
            Score(
                key, value, Reason.SILENT if value is None else reason, self._rolling.fill, result
            )
            for key, value in zip(self.titles, values, strict=True)
        ]

    def _absent(self, reason: Reason | None) -> list[Score]:
        return [Score(key, None, reason, self._rolling.fill) for key in self.titles]


def analysers(rig: Rig, sample_rate: int) -> Iterator[RollingIntelligibility]:
    if rig.ears:
        yield RollingIntelligibility(rig, rig.ears)
