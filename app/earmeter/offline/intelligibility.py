"""The intelligibility of a whole binaural recording."""

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate
from earmeter.engine.channel import Channel
from earmeter.engine.rig import LEAST_SPEECH_S
from earmeter.errors import InputError
from earmeter_dsp.binaural.better_ear import Intelligibility, estimate, hop_rows
from earmeter_dsp.core import hops


def intelligibility(audio: ArrayLike, sample_rate: int) -> Intelligibility:
    """Estimate the share of keywords understood from audio of shape (samples, 2), left ear first."""
    samples, rate = as_columns(audio), checked_rate(sample_rate)
    if samples.shape[1] != 2:
        raise InputError(f"the audio has shape {samples.shape}, but two ears need (samples, 2)")
    inspection = Inspection(rate)
    for ear in samples.T:
        inspection.push(ear)
    inspection.require_length(round(2000 * LEAST_SPEECH_S))
    inspection.require_sound()
    left, right = (Channel(rate).push(np.ascontiguousarray(ear)) for ear in samples.T)
    rows = hop_rows(np.stack((left.power, right.power)), np.stack((left.floor, right.floor)))
    rows = rows[left.speech | right.speech]
    if len(rows) < hops(LEAST_SPEECH_S):
        raise InputError("no audible speech")
    return estimate(rows)
