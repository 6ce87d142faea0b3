"""The SRMR of a whole recording."""

from dataclasses import dataclass, field
from functools import lru_cache

from numpy.typing import ArrayLike

from earmeter.measures.assessment import Assessment
from earmeter.measures.kept_rows import KeptRows
from earmeter.measures.srmr import Srmr, srmr_measure
from earmeter.offline.whole_recording import one_channel
from earmeter.settings.preset_files import PresetName, load_metric
from earmeter.spool import Spool
from earmeter_dsp.core import Floats
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.ratio import Ratio, scorer

_measure_of = lru_cache(maxsize=64)(srmr_measure)


@dataclass(frozen=True, eq=False, slots=True)
class SrmrResult(Ratio):
    """The SRMR of one channel."""

    frames: Floats = field(repr=False)
    """The modulation energy that was scored, before weighting and limit: (frames, 23, 8)."""

    @property
    def assessment(self) -> Assessment:
        """The score with its interval."""
        (spool := Spool(may_spill=False)).append(self.frames)
        return Assessment(Srmr(self.metric).for_stream(self.rate_hz), KeptRows(spool), self)


def srmr(
    audio: ArrayLike,
    sample_rate: int,
    metric: PresetName | Metric = "srmr-iem",
    *,
    channel: int | None = None,
    gate: bool = False,
) -> SrmrResult:
    """Score a recording by the speech-to-reverberation modulation energy ratio.

    Args:
        audio: Shape (samples,) or (samples, channels), float or integer PCM, at least 256 ms long.
        sample_rate: In hertz, from 8,000 to 384,000.
        metric: ``srmr`` (Falk, Zheng and Chan, 2010), ``srmr-norm`` (Santos, Senoussaoui and Falk,
            2014), ``srmr-iem`` (the SRMR-IEM paper, section 2.3), a variant, or a file of your own.
        channel: Which of several channels, counting from 1.
        gate: Whether to leave out the pauses, which count in the published definition.

    Returns:
        The score, the modulation spectrum (23, 8) that it is the ratio of, and the raw frames.

    Raises:
        InputError: If the audio has no score, as when it is silent, too short or holds NaN.

    >>> import numpy as np
    >>> result = srmr(np.random.default_rng(0).standard_normal(48000), 48000)
    >>> result.spectrum.shape, result.rate_hz
    ((23, 8), 8000)
    """
    measure = _measure_of(load_metric(metric))
    stream, rows = one_channel(audio, sample_rate, channel, measure, gate).rows(measure)
    frames = stream.frames(rows).array()
    ratio = scorer(measure.metric, measure.metric.analysis_rate_hz(stream.source_rate))(frames)
    return SrmrResult(
        ratio.score, ratio.spectrum, ratio.last_band, ratio.rate_hz, measure.metric, frames
    )
