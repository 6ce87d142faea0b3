"""The readings of an earpiece's two microphones: who speaks, the in-ear SNR and the attenuation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmeter.measures.hops import Hops
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter.measures.score import Reason, Score
from earmeter_dsp.core import Flags, Floats, hops
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.own_voice import (
    LEAK_GAIN,
    LongTermSpectra,
    OwnVoice,
    in_ear_snr_db,
    snr_rows,
)
from earmeter_dsp.headset.seal import Seal
from earmeter_dsp.window import FULL_WINDOW, split_windows

UNCALIBRATED = "uncalibrated"
"""The note on an attenuation that is off by the unknown difference of two microphones' gains."""

OCTAVE_COLUMNS = tuple(f"{hz}_hz" for hz in OCTAVES_HZ)

_SETTLING_HOPS = hops(1)  # after which the first measurement of the leak is taken as final


SPEAKING = "wearer-speaking"


class _EarpieceMeasure(Measure):
    roles, family = ("iem", "oem"), "earpiece"
    needs, networks = ("earpiece",), ("talker",)
    follows_gate, first_hop = False, 0

    def enough(self, rows: KeptRows) -> KeptRows:
        return rows

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        return {key: self.title + microphone.removeprefix("In-ear")}


@dataclass(frozen=True, slots=True)
class Speaking:
    score: float
    """The share of the hops in which the wearer speaks."""
    spectra: LongTermSpectra | None


class WearerSpeaking(_EarpieceMeasure):
    """It also gathers the wearer's long-term spectra. `offsets_db` calibrate those."""

    name, title, limits = SPEAKING, "Wearer speaking", (0, 1)

    def __init__(self, offsets_db: tuple[float, float] = (0, 0)) -> None:
        self._offsets_db = offsets_db

    def prepare(self) -> None:
        self._voice = OwnVoice(self._offsets_db)  # it outlasts a gap

    def rows(self, inner: Hops, outer: Hops) -> list[bool]:
        assert inner.earpiece
        for hop, speaking in enumerate(inner.speech):
            if speaking:
                self._voice.add(
                    inner.earpiece.covariances[hop], inner.earpiece.detection.shares[hop]
                )
        return inner.speech

    def counted(self, rows: Floats, *channels: Hops) -> Flags:
        return np.ones(len(rows), bool)

    def score(self, rows: Floats) -> Speaking:
        return Speaking(int(np.count_nonzero(rows)) / len(rows), self._voice.spectra)

    def now(self, key: str, *channels: Hops) -> Score:
        return Score(key, float(self.rows(*channels)[0]), None, 1, self._voice.spectra)


class InEarSnr(_EarpieceMeasure):
    """Speech is scored in windows of about 4 s, and gets their median.

    Speech from before the leak was first measured is judged by that first measurement.
    """

    name, title, unit, decimals = "snr", "In-ear SNR", "dB", 0
    about = "The wearer's voice over the noise that leaks in. Over 20 dB is comfortable."

    def prepare(self) -> None:
        self._first_gains: Floats | None = None
        self._measured_hops = 0

    def rows(self, inner: Hops, outer: Hops) -> Floats:
        assert inner.earpiece
        gains = inner.earpiece.leak.band_gains
        rows = snr_rows(inner.earpiece.covariances, inner.earpiece.detection.shares, gains)
        for hop, fit in enumerate(inner.fits if self._measured_hops < _SETTLING_HOPS else ()):
            if not fit.leak_measured:
                rows[hop, LEAK_GAIN] = nan
            elif self._measured_hops < _SETTLING_HOPS:
                self._first_gains, self._measured_hops = gains[hop], self._measured_hops + 1
        return rows

    def counted(self, rows: Floats, *channels: Hops) -> list[bool]:
        return channels[0].speech

    def score(self, rows: Floats) -> float | None:
        return self._over(split_windows(rows)) if len(rows) > FULL_WINDOW else self._of_window(rows)

    def score_recording(self, rows: KeptRows) -> float | None:
        return self._over(rows.windows()) if len(rows) >= hops(1) else None

    def scores(self, score: Score) -> Sequence[Score]:
        if score.value is None and score.reason in (None, Reason.HELD):
            score.reason = Reason.LEAK_UNKNOWN
        return (score,)

    def _over(self, windows: Iterable[Floats]) -> float | None:
        snrs_db = [db for window in windows if (db := self._of_window(window)) is not None]
        return median(snrs_db) if snrs_db else None

    def _of_window(self, rows: Floats) -> float | None:
        if (first := self._first_gains) is None:
            return None
        unmeasured = isnan(rows.item(-1, LEAK_GAIN, 0))
        return in_ear_snr_db(rows, first if unmeasured else rows[-1, LEAK_GAIN])


@dataclass(frozen=True, slots=True)
class Octaves:
    """Medians over time. What could never be judged is None."""

    score: float | None
    """The mean over the octaves."""
    by_octave_db: dict[int, float | None]


class Attenuation(_EarpieceMeasure):
    """A row is the mean and the six octaves. The seal's own memory is its window."""

    name, title, unit, decimals = "attenuation", "Attenuation", "dB", 0
    about = (
        "How much the earplug takes off outside sound. A good seal gives 20 to 35 dB. "
        "Uncalibrated, it is off by the difference between the microphones' gains."
    )
    log_columns, rests_on = ("note", *OCTAVE_COLUMNS), "in noise"

    def __init__(self, calibrated: bool = False) -> None:
        self.note = None if calibrated else UNCALIBRATED

    def rows(self, inner: Hops, outer: Hops) -> Floats:
        unjudged = (None,) * (1 + len(OCTAVES_HZ))
        seals = (fit.seal for fit in inner.fits)
        return np.array([(s.mean_db, *s.attenuation_db) if s else unjudged for s in seals], "f")

    def counted(self, rows: Floats, *channels: Hops) -> Flags:
        return np.asarray(np.isfinite(rows[:, 0]) & ~np.array(channels[0].speech))

    def score(self, rows: Floats) -> Octaves:
        judged = (column[np.isfinite(column)] for column in rows.T)
        mean_db, *octaves_db = (float(np.median(db)) if db.size else None for db in judged)
        return Octaves(mean_db, dict(zip(OCTAVES_HZ, octaves_db, strict=True)))

    def now(self, key: str, *channels: Hops) -> Score:
        fit, speaking = channels[0].fits[0], channels[0].speech[0]
        if seal := fit.seal:
            reason = Reason.HELD if speaking else None
            return Score(key, seal.mean_db, reason, fit.fill, seal, self.note)
        reason = Reason.WARMING_UP if fit.warming_up else Reason.TOO_QUIET
        return Score(key, None, Reason.WEARER_SPEAKING if speaking else reason, fit.fill)

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        title = super().titles(key, microphone)[key]
        return {key: f"{title} ({self.note})" if self.note else title}

    def logged(self, score: Score) -> Mapping[str, Mapping[str, object]]:
        octaves_db = [db and round(db, 1) for db in score.detail.attenuation_db]
        return {"octaves_db": {score.key: octaves_db}}

    def log_cell(self, detail: Seal, column: str) -> float | None:
        db = detail.attenuation_db[OCTAVE_COLUMNS.index(column)]
        return db and round(db, 1)

    def packed(self, detail: Seal) -> Floats:
        return np.array((*detail.attenuation_db, *detail.best_db, detail.alarm), np.float32)


def unpacked_seal(packed: NDArray[Any]) -> tuple[Floats, Floats, bool]:
    """Each octave's attenuation and its best so far, and whether the alarm was on."""
    return packed[: len(OCTAVES_HZ)], packed[len(OCTAVES_HZ) : -1], bool(packed[-1])
