"""The SRMR of a whole recording."""

from numpy.typing import ArrayLike

from earmeter.engine.preset_files import PresetName, load_metric
from earmeter.offline.channel_scorer import Srmr, one_channel
from earmeter_dsp.srmr.metric import Metric


def srmr(
    audio: ArrayLike,
    sample_rate: int,
    metric: PresetName | Metric = "srmr-iem",
    *,
    channel: int | None = None,
    gate: bool = False,
) -> Srmr:
    """Score a recording by one of the SRMR family, or by a metric file of your own.

    `audio` is (samples,) or (samples, channels), float or integer PCM, at least 256 ms long.
    With several channels, `channel` says which, counting from 1. Pauses count, as in the published
    definition, unless `gate` is set. Raises `InputError` for audio that has no score.

    >>> import numpy as np
    >>> result = srmr(np.random.default_rng(0).standard_normal(48000), 48000)
    >>> result.spectrum.shape, result.rate_hz
    ((23, 8), 8000)
    """
    definition = load_metric(metric)
    return one_channel(
        audio, sample_rate, channel, [definition], find_speech=gate
    ).score_with_frames(definition, gate)
