"""Intelligibility as measures: one for each source of band SNRs.

All score their speech in windows of about 4 s, and give the mean.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from typing import NamedTuple

import numpy as np

from earmeter.measures.hops import Hops, Need
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import REFERENCE, Measure
from earmeter.measures.score import Reason, Score
from earmeter.weights import estimator_weights, kemar, talker_weights
from earmeter_dsp.activity import Activity, ActivityTracker
from earmeter_dsp.binaural import stems
from earmeter_dsp.binaural.band_snr import SPEECH_RANGE, spoken_in
from earmeter_dsp.binaural.estimator.hiss import Hiss
from earmeter_dsp.binaural.estimator.rows import (
    NOTES,
    ODDS,
    POWER,
    BlindRows,
    from_blind,
    talker_hops,
)
from earmeter_dsp.binaural.evidence import Evidence, Source
from earmeter_dsp.binaural.intelligibility import Intelligibility, ScoreMapping, mean_of
from earmeter_dsp.core import Flags, Floats, hops
from earmeter_dsp.spectra import BIN_HZ, Spectra
from earmeter_dsp.speech_gate import SpeechGate
from earmeter_dsp.window import FULL_WINDOW, split_windows

INTELLIGIBILITY = "intelligibility"

_BETWEEN_WORDS = hops(0.6)  # the wearer has not finished until they pause for longer
# Without a reference we cannot see masked speech. Assume that the talker goes on wherever the noise
# is 6 dB above their usual level, and further than a word's length from speech that was heard.
_MASKING_POWER, _NEAR_HOPS = 10 ** (6 / 10), 4
_SPOKEN_SHARE = 0.8  # of the hops of running speech


class _Figure(NamedTuple):
    """A further score of the result. One without `about` is a share, as the main one is."""

    field: str
    title: str
    unit: str = ""
    about: str = ""


_FIGURES = {
    "left": _Figure("left", "Left ear"),
    "right": _Figure("right", "Right ear"),
    "better-ear": _Figure("better_ear", "Better ear"),
    "effective-snr": _Figure(
        "effective_snr_db", "Effective SNR", "dB", "The SNR in steady noise that would be as hard."
    ),
    "spatial-release": _Figure(
        "spatial_release_db", "Spatial release", "dB", "The gain over a noise at the talker."
    ),
    "sii": _Figure("sii", "SII", "", "The speech intelligibility index. Over 0.75 is good."),
}
_STI = {"sti": _Figure("sti", "STI", "", "The speech transmission index. Over 0.6 is good.")}


@cache
def _keys(key: str, *ends: str) -> tuple[str, ...]:
    return key, *(f"{key}.{end}" for end in ends)


class _Intelligibility(Measure):
    name = family = INTELLIGIBILITY
    title, unit, factor, decimals, limits = "Intelligibility", "%", 100, 0, (0, 1)
    about = (
        "The share that a listener would understand. Over 90% is easy, and under 50% is hard work. "
        "Without a calibration, the speech is assumed to be loud enough."
    )
    follows_gate, first_hop, log_columns = False, 0, ("low", "high", "note", "audibility")
    live_needs, networks = (), ("estimator", "talker")
    source: Source
    _figures = _FIGURES

    def __init__(self, mapping: ScoreMapping | None = None) -> None:
        self._mapping = mapping or ScoreMapping()

    def enough(self, rows: KeptRows) -> KeptRows:
        return rows

    def titles(self, key: str, microphone: str) -> dict[str, str]:
        titles = "Both ears", *(figure.title for figure in self._figures.values())
        return dict(zip(_keys(key, *self._figures), titles, strict=True))

    def shown_as(self, end: str) -> Measure:
        figure = self._figures.get(end)
        if not (figure and figure.about):
            return self
        shown = copy(self)
        shown.unit, shown.about, shown.factor = figure.unit, figure.about, 1
        shown.decimals = 1 if figure.unit else 2
        return shown

    def scores(self, score: Score) -> Sequence[Score]:
        result, reason, fill = score.detail, score.reason, score.fill
        keys = _keys(score.key, *self._figures)
        if reason is Reason.NO_SPEECH or (result and result.score is None):
            result, reason = None, Reason.NO_AUDIBLE_SPEECH
        if result is None:
            return [Score(key, None, reason, fill) for key in keys]
        values = result.score, *(getattr(result, figure.field) for figure in self._figures.values())
        scores = [
            Score(key, value, Reason.SILENT if value is None else reason, fill, result)
            for key, value in zip(keys, values, strict=True)
        ]
        scores[0].interval, scores[0].doubt = result.interval, result.note
        return scores

    def logged(self, score: Score) -> Mapping[str, Mapping[str, object]]:
        interval = [round(end, 6) for end in score.interval or ()]
        entries = {"source": self.source, "interval": interval, "note": score.doubt}
        return {score.key: entries | {"audibility": self._mapping.audibility}}

    def packed(self, detail: Intelligibility) -> Floats:
        return np.asarray(detail.band_snr_db, np.float16)

    def _evidence(self, window: Floats) -> Evidence:
        raise NotImplementedError

    def _mean(self, windows: Iterable[Floats], masked: int = 0) -> Intelligibility:
        """A `masked` window counts as not understood."""
        nothing = self._mapping.nothing(self.source)
        scored = [self._mapping(self._evidence(window)) for window in windows]
        return mean_of([*scored, *[nothing] * masked] or [nothing])


class _AtTheEars(_Intelligibility):
    """Where the ears are those of earpieces, the wearer's own speech does not count."""

    needs: Collection[Need] = ("speech",)

    def prepare(self) -> None:
        self._tracker = ActivityTracker(hears_through=self.source == "reference")

    def reset(self) -> None:
        self._tracker.reset()
        self._since_wearer = _BETWEEN_WORDS

    def counted(self, rows: Floats, *channels: Hops) -> list[bool]:
        counted = self._has_talker(rows)
        worn = [ear.earpiece.wearer for ear in channels[:2] if ear.earpiece]
        for hop, speaking in enumerate(zip(*worn, strict=True)):
            self._since_wearer = 0 if any(speaking) else self._since_wearer + 1
            counted[hop] &= self._since_wearer >= _BETWEEN_WORDS
        return counted

    def activity(self, counted: bool, *channels: Hops) -> Activity:
        if self._since_wearer < _BETWEEN_WORDS:
            return Activity.WEARER
        (left, left_floor), (right, right_floor) = (ear.voice.totals for ear in channels[:2])
        return self._tracker.push(counted, left + right, left_floor + right_floor)

    def _has_talker(self, rows: Floats) -> list[bool]:
        raise NotImplementedError


class BlindIntelligibility(_AtTheEars):
    """From the two ears alone. Where talkers compete, it follows the one at `talker_deg`."""

    roles, source = ("left", "right"), "blind"

    def __init__(self, mapping: ScoreMapping | None = None, talker_deg: float = 0) -> None:
        super().__init__(mapping)
        self._talker_deg = talker_deg

    def prepare(self) -> None:
        super().prepare()
        steering = kemar().steering(self._talker_deg) if self._talker_deg else None
        self._networks = BlindRows(estimator_weights(), steering)

    def reset(self) -> None:
        super().reset()
        self._networks.reset()

    def rows(self, left: Hops, right: Hops) -> Floats:
        return self._networks.push(left.voice, right.voice)

    def score(self, rows: Floats) -> Intelligibility:
        heard = talker_hops(rows[NOTES])
        return self._mean(split_windows(rows if heard.all() else rows[heard]))

    def score_recording(self, rows: KeptRows) -> Intelligibility:
        """Live, masked speech gives no score. In a recording it counts as not understood."""
        notes = np.concatenate([chunk[NOTES].copy() for chunk in rows.only(None).chunks()])
        heard, power = talker_hops(notes) & rows.counted, notes[:, POWER]
        if not heard.any():
            return self._mean(())
        usual = np.median([window.mean() for window in split_windows(power[heard])])
        near = np.convolve(heard, np.ones(2 * _NEAR_HOPS + 1))[_NEAR_HOPS:-_NEAR_HOPS] > 0
        masked_hops = np.count_nonzero(power[~near] > _MASKING_POWER * usual)
        masked = round(_SPOKEN_SHARE * int(masked_hops) / FULL_WINDOW)
        return self._mean(rows.only(heard).windows(), masked)

    def _has_talker(self, rows: Floats) -> list[bool]:
        return [odds > 0 for odds in rows[NOTES][:, ODDS].tolist()]

    def _evidence(self, window: Floats) -> Evidence:
        return from_blind(estimator_weights(), window)


class _OnStems(_Intelligibility):
    """Rows hold the speech and the noise apart. Speech is what lies within 30 dB of its peak."""

    def score(self, rows: Floats) -> Intelligibility:
        return self._mean(split_windows(rows[spoken_in(stems.speech_power(rows))]))

    def spoken(self, rows: KeptRows) -> KeptRows:
        power = np.concatenate([stems.speech_power(chunk) for chunk in rows.only(None).chunks()])
        return rows.only(spoken_in(power * rows.counted))

    def score_recording(self, rows: KeptRows) -> Intelligibility:
        return self._mean(self.spoken(rows).windows())


def _spectra(channels: Sequence[Hops]) -> list[Spectra]:
    return [channel.spectra.reshape(-1, BIN_HZ.size) for channel in channels]


class _GivenApart(_OnStems):
    roles: tuple[str, ...] = "speech-left", "speech-right", "noise-left", "noise-right"
    needs = ("spectra",)

    def reset(self) -> None:
        self._loudest = np.float32(0)

    def counted(self, rows: Floats, *channels: Hops) -> Flags:
        """A stream cannot know its loudest hop, so this goes by the loudest so far."""
        power = stems.speech_power(rows)
        loudest = np.maximum(np.maximum.accumulate(power), self._loudest)
        self._loudest = loudest[-1]
        return np.asarray(power > SPEECH_RANGE * loudest)

    def activity(self, counted: bool, *channels: Hops) -> Activity:
        return Activity.SPEECH


class StemIntelligibility(_GivenApart):
    """From speech and noise that are given apart. The blind estimator listens to the speech."""

    source = "stems"

    def prepare(self) -> None:
        self._gates = [SpeechGate(talker_weights().gate) for _ in range(2)]
        self._networks, self._hiss = BlindRows(estimator_weights(), None), Hiss()

    def reset(self) -> None:
        super().reset()
        self._networks.reset()
        self._hiss.reset()
        for gate in self._gates:
            gate.reset()

    def rows(self, *channels: Hops) -> Floats:
        spectra = _spectra(channels)
        heard = self._hiss.push(*spectra[:2])
        voices = (gate.push(ear) for gate, ear in zip(self._gates, heard, strict=True))
        return stems.stem_rows(spectra[:2], spectra[2:], self._networks.push(*voices))

    def _evidence(self, window: Floats) -> Evidence:
        return stems.from_stems(window, estimator_weights(), self._mapping.needs_critical_bands)


class _WithDrySpeech(_OnStems):
    _figures = _FIGURES | _STI

    def _evidence(self, window: Floats) -> Evidence:
        return stems.from_dry(window, self.source, self._mapping.needs_critical_bands)


class SeparatedIntelligibility(_WithDrySpeech, _GivenApart):
    """From what a fitted path makes of the dry speech, the rest, and the dry speech in step.

    `source` says what the path was fitted to: the speech stem, or the mixture by its reference.
    """

    roles = *_GivenApart.roles, REFERENCE

    def __init__(self, mapping: ScoreMapping | None = None, source: Source = "reference") -> None:
        super().__init__(mapping)
        self.source = source

    def rows(self, *channels: Hops) -> Floats:
        spectra = _spectra(channels)
        return stems.dry_rows(spectra[:2], spectra[2:4], spectra[4])


class ReferenceIntelligibility(_WithDrySpeech, _AtTheEars):
    """The stems come from tracking the path from a clean channel of the talker to each ear."""

    roles, needs, source = ("left", "right", REFERENCE), ("speech", "samples"), "reference"
    hops_between_scores = hops(0.5)

    def prepare(self) -> None:
        from earmeter_dsp.binaural.path_tracker import PathTracker  # brings in SciPy, slowly

        super().prepare()
        self._paths = PathTracker()

    def reset(self) -> None:
        super().reset()
        self._paths.reset()

    def rows(self, left: Hops, right: Hops, reference: Hops) -> Floats:
        rows = np.zeros((left.count, stems.DRY_ROW), np.float32)
        for hop, talking in enumerate(reference.speech):
            ears = np.array((left.samples[hop], right.samples[hop]))
            if separated := self._paths.push(reference.samples[hop], ears, talking):
                rows[hop] = stems.dry_rows(*separated)[0]
        return rows

    def _has_talker(self, rows: Floats) -> list[bool]:
        return [bool(row.any()) for row in rows]
