"""The SRMR family as measures."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmeter.errors import InputError
from earmeter.measures.hops import Hops, filterbank_of
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.measure import Measure
from earmeter.measures.score import Score
from earmeter.measures.sound_measure import SoundMeasure
from earmeter.spool import Spool
from earmeter_dsp.core import HOP_MS, Floats
from earmeter_dsp.resample import resampled_pieces
from earmeter_dsp.srmr import toolbox
from earmeter_dsp.srmr.gammatone import BANDS
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import FRAME_HOPS, MODULATION_BANDS
from earmeter_dsp.srmr.ratio import Ratio, scorer
from earmeter_dsp.window import FULL_WINDOW

SRMR = "srmr"
"""The family."""
FRAME_MS = FRAME_HOPS * HOP_MS

_BY_THE_WORDS = 0.13  # either way, as a share of a 4 s score; see docs/measurements.md
_STEP_DB = 0.25  # of a packed spectrum, which has one byte for each energy
_ABOUT = {
    "srmr-iem": "Slow speech rhythms over faster distortion, weighted for a sealed ear. "
    "About 2 is clean in-ear speech and 1 is noise. It favours a dull sound.",
    "srmr-norm": "Slow speech rhythms over faster distortion. "
    "About 3 is clean speech, and 1 is noise.",
}


class Srmr(Measure):
    """One member of the family. Its rows are frames of modulation energy, each (23, 8)."""

    family, limits, usual = SRMR, (0, inf), (0.5, 3)
    about = "Slow speech rhythms over faster distortion: higher is cleaner."
    pauses_count = True  # as in the published definition

    def __init__(self, metric: Metric) -> None:
        self.metric, self.needs = metric, (metric,)
        self.name, self.title = metric.name, metric.title or metric.name
        self.about = _ABOUT.get(metric.name, self.about)

    def prepare(self) -> None:
        self._filterbank = filterbank_of(self.metric, self.source_rate)
        self._scorer = scorer(self.metric, self._filterbank[0])

    def rows(self, channel: Hops) -> Floats:
        return channel.modulation[self._filterbank]

    def score(self, rows: Floats) -> Ratio:
        self._spread = _BY_THE_WORDS * (FULL_WINDOW / len(rows)) ** 0.5
        return self._scorer(rows)

    def scores(self, score: Score) -> Sequence[Score]:
        """The interval is how far other words would move the score on an unchanged headset."""
        if score.value is not None:
            score.interval = score.value * (1 - self._spread), score.value * (1 + self._spread)
        return (score,)

    def frames(self, rows: KeptRows) -> KeptRows:
        """The frames that a recording's rows give."""
        return rows

    def score_recording(self, rows: KeptRows) -> Ratio:
        return self._scorer.over(self.frames(rows).chunks)

    def packed(self, detail: Ratio) -> NDArray[np.uint8]:
        energies, out = detail.spectrum.ravel(), np.empty(BANDS * MODULATION_BANDS + 1, np.uint8)
        share = np.maximum(energies / energies.max(), 10 ** (-25.5 * _STEP_DB))
        out[:-1], out[-1] = 0.5 - np.log10(share) * (10 / _STEP_DB), detail.last_band
        return out


def unpacked_spectrum(packed: NDArray[Any]) -> tuple[Floats, int]:
    """A modulation spectrum in dB re its peak, to a quarter of a dB; and its K."""
    return packed[:-1].reshape(BANDS, -1) * np.float32(-_STEP_DB), int(packed[-1])


class ToolboxSrmr(SoundMeasure, Srmr):
    """As the authors' MATLAB code, which first drops what lies far under the file's peak."""

    can_compare = False  # a setting could gain by having its worst frames dropped

    def __init__(self, metric: Metric) -> None:
        super().__init__(metric)
        self.needs = SoundMeasure.needs

    def score(self, rows: Floats) -> Ratio:
        (spool := Spool(may_spill=False)).append(rows)
        return self.score_recording(KeptRows(spool))

    def frames(self, rows: KeptRows) -> KeptRows:
        rate_hz, top_hz = self._filterbank

        def sound() -> Iterator[Floats]:
            pieces = (chunk.T for chunk in rows.chunks())
            return (piece[0] for piece in resampled_pieces(pieces, self.sample_rate, rate_hz))

        peak = max(float(np.abs(piece).max(initial=0)) for piece in sound())
        stage, frames = toolbox.PaddedFrames(rate_hz, top_hz), Spool(rows.spool.may_spill)
        for piece in toolbox.without_silence(sound(), peak, rate_hz):
            frames.append(stage.push(piece))
        if stage.samples * 1000 < FRAME_MS * rate_hz:
            raise InputError(f"the audio is too short: under {FRAME_MS} ms once silence is dropped")
        frames.append(stage.finish())
        return KeptRows(frames)


def srmr_measure(metric: Metric) -> Srmr:
    return ToolboxSrmr(metric) if metric.toolbox else Srmr(metric)
