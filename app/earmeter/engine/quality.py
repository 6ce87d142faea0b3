"""The quality score of one channel, for live audio and recordings alike."""

from typing import Final, Literal

import numpy as np

from earmeter.engine.channel import Analysis, filterbank_of
from earmeter.engine.model_files import estimator_weights, quality_weights
from earmeter.engine.preset_files import PresetName, load_metric
from earmeter_dsp.core import Floats
from earmeter_dsp.quality.score import ROW, Quality, QualityRows, judge
from earmeter_dsp.srmr.envelopes import BANDS
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import MODULATION_BANDS
from earmeter_dsp.srmr.ratio import scorer

Measure = Metric | Literal["quality"]

QUALITY: Final = "quality"
QUALITY_METRIC = load_metric("srmr-norm")
"""An input of the score, so a channel with a quality needs its filterbank."""
QUALITY_ROW = (ROW + BANDS * MODULATION_BANDS,)
"""The network's row for a hop, then the frame that ends with it."""


def load_measure(name: PresetName | Metric) -> Measure:
    return QUALITY if str(name).lower() == QUALITY else load_metric(name)


def measure_name(measure: Measure) -> str:
    return measure if isinstance(measure, str) else measure.name


def quality_rows(rows: Floats, frames: Floats) -> Floats:
    """Those of `QualityJudge.rows` beside their frames, shape (hops, *QUALITY_ROW)."""
    return np.concatenate((rows, frames.reshape(len(frames), QUALITY_ROW[0] - ROW)), axis=1)


class QualityJudge:
    def __init__(self, sample_rate: int) -> None:
        self.filterbank = filterbank_of(QUALITY_METRIC, sample_rate)
        self._scorer = scorer(QUALITY_METRIC, self.filterbank[0])
        self._weights = quality_weights()
        self._rows = QualityRows(self._weights, estimator_weights().voice)

    def rows(self, analysis: Analysis) -> Floats:
        return self._rows.push(analysis.audio, analysis.voice)

    def __call__(self, rows: Floats) -> Quality:
        """Judge a window, of shape (hops, *QUALITY_ROW)."""
        srmr_norm = self._scorer(np.ascontiguousarray(rows[:, ROW:])).score
        return judge(self._weights, rows[:, :ROW], srmr_norm)
