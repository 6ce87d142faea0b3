"""From evidence to an estimate of intelligibility."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB
from earmeter_dsp.binaural.evidence import Evidence, Source
from earmeter_dsp.binaural.hearing import Hearing
from earmeter_dsp.binaural.listener import Scale, spatial_release_db, understood
from earmeter_dsp.binaural.mapping import Model
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.spectra import MEL16

Ear = Literal["left", "right"]

NO_AUDIBLE_SPEECH = "no audible speech"

_CLEAR_LEAD_DB = 1.0
_WIDE_INTERVAL = 0.5
_MOST_WHEN_DROWNED = 0.15


@dataclass(frozen=True, eq=False, slots=True)
class Intelligibility:
    """Estimates from 0 to 1, and the figures behind them."""

    source: Source
    """Where the band SNRs came from."""
    mapping: str
    scale: str
    """``sentences`` (their keywords), ``words``, or what a trained mapping was trained on."""
    score: float | None = None
    """Both ears together. None comes with a `reason`."""
    interval: tuple[float, float] | None = None
    """Holds the score that the stems would give, nine times in ten."""
    left: float | None = None
    right: float | None = None
    better_ear: float | None = None
    """The better ear in each frame and band, without unmasking."""
    band_snr_db: Doubles | None = field(default=None, repr=False)
    """Shape (2, 16): left and right ear, in the Mel bands of `band_hz`."""
    effective_snr_db: float | None = None
    """The SNR in steady speech-shaped noise that would be as hard."""
    note: str | None = None
    """Why confidence is low, or what is odd about the channels."""
    reason: str | None = None
    spatial_release_db: float | None = None
    """The gain from hearing the speech and the noise in different places."""
    sii: float | None = None
    """The speech intelligibility index of the better ear."""
    sti: float | None = None
    """The speech transmission index of the better ear. It needs the dry speech."""
    audibility: Literal["assumed", "modelled"] = "assumed"
    """Without a calibration, the speech is assumed to be loud enough for normal hearing."""

    @property
    def band_hz(self) -> Doubles:
        return MEL16.centres_hz

    @property
    def winning_ears(self) -> tuple[Ear | None, ...]:
        """The ear that leads by at least 1 dB in each band, or None where neither does."""
        return () if self.band_snr_db is None else winning_ears(self.band_snr_db)


def winning_ears(band_snr_db: Doubles | Floats) -> tuple[Ear | None, ...]:
    return tuple(
        None if abs(lead) < _CLEAR_LEAD_DB else "left" if lead > 0 else "right"
        for lead in (band_snr_db[0] - band_snr_db[1]).tolist()
    )


@dataclass(frozen=True)
class ScoreMapping:
    """Maps evidence to scores, by the listener model or a trained one."""

    model: Model | None = None
    scale: Scale = "sentences"
    hearing: Hearing = field(default_factory=Hearing)

    @property
    def audibility(self) -> Literal["assumed", "modelled"]:
        """The paper's mappings know only band SNRs."""
        return "assumed" if self.model or self.hearing.offsets_db is None else "modelled"

    @property
    def needs_critical_bands(self) -> bool:
        return self.model is not None and self.model.bands == "critical"

    def nothing(self, source: Source) -> Intelligibility:
        return Intelligibility(
            source, *self._names, reason=NO_AUDIBLE_SPEECH, audibility=self.audibility
        )

    def __call__(self, evidence: Evidence) -> Intelligibility:
        if not evidence.audible:
            return self.nothing(evidence.source)
        heard = self.hearing.of(evidence)
        left, right, better, score, low, high = self._scores(evidence, heard.effective_db).tolist()
        ears: list[float | None] = [left, right]
        band_snr_db = evidence.snrs.ears_db.copy()
        if evidence.dead_ear is not None:
            ears[evidence.dead_ear], band_snr_db[evidence.dead_ear] = None, -SNR_LIMIT_DB
        band_snr_db.flags.writeable = False
        interval = min(low, score), max(high, score)
        note = _note(evidence, high - low)
        return Intelligibility(
            evidence.source,
            *self._names,
            score,
            interval,
            ears[0],
            ears[1],
            better,
            band_snr_db,
            float(heard.effective_db[3]),
            note,
            spatial_release_db=spatial_release_db(heard.effective_db),
            sii=heard.sii,
            sti=heard.sti,
            audibility=self.audibility,
        )

    @property
    def _names(self) -> tuple[str, str]:
        return (self.model.name, self.model.labels) if self.model else ("listener", self.scale)

    def _scores(self, evidence: Evidence, effective_db: Doubles) -> Doubles:
        """Left, right, better ear, both, and the two ends of the interval."""
        below, above = evidence.doubt_db
        if self.model is None:
            *ears_db, both_db = effective_db.tolist()
            return understood([*ears_db, both_db, both_db - below, both_db + above], self.scale)
        snrs = evidence.in_critical_bands() if self.needs_critical_bands else evidence.snrs
        both = snrs.features(self.model.front_end)
        alone = [np.resize(row, both.size) for row in (*snrs.ears_db, snrs.features("bbe"))]
        return self.model(np.array([*alone, both, both - below, both + above]))


def _note(evidence: Evidence, width: float) -> str | None:
    if evidence.dead_ear is not None:
        return f"the {('left', 'right')[evidence.dead_ear]} channel is dead: one ear is scored"
    if evidence.contested:
        return "low confidence: another talker competes with the one assumed"
    if width > _WIDE_INTERVAL:
        return "low confidence: the speech is hard to tell from the noise"
    return "identical channels: neither ear is better" if evidence.identical else None


def mean_of(windows: Sequence[Intelligibility]) -> Intelligibility:
    """The estimate for a recording.

    Once the talker has been heard, a window in which they are drowned counts as not understood.
    """
    heard = [window for window in windows if window.score is not None]
    if not heard or len(windows) == 1:
        return windows[0]
    share = len(heard) / len(windows)

    def mean(name: str, scale: float = 1) -> Any:
        values = [value for window in heard if (value := getattr(window, name)) is not None]
        return (scale * np.mean(values, axis=0)).tolist() if values else None

    notes = Counter(window.note for window in heard)
    low, high = mean("interval", share)
    drowned = f"noise drowns the speech for {1 - share:.0%} of the time" if share < 1 else None
    return replace(
        heard[0],
        **{n: mean(n, share) for n in ("score", "left", "right", "better_ear", "sii", "sti")},
        **{name: mean(name) for name in ("effective_snr_db", "spatial_release_db")},
        interval=(low, high + (1 - share) * _MOST_WHEN_DROWNED),
        band_snr_db=np.array(mean("band_snr_db")),
        note=drowned or max(notes, key=lambda note: notes[note] * (2 if note else 1)),
    )
