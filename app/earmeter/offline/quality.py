"""The quality of a whole recording."""

from numpy.typing import ArrayLike

from earmeter.offline.channel_scorer import one_channel
from earmeter_dsp.quality.score import Quality


def quality(audio: ArrayLike, sample_rate: int, *, channel: int | None = None) -> Quality:
    """Estimate how good speech sounds, from 0 to 100, without a reference.

    `audio` and `channel` are as for `srmr`. A long recording is judged in windows of about 4 s of
    speech, and gets their mean. Sound with no speech in it is judged whole, and scores low.
    """
    return one_channel(
        audio, sample_rate, channel, [], find_speech=True, with_quality=True
    ).quality()
