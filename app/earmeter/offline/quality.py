"""The quality of a whole recording."""

from numpy.typing import ArrayLike

from earmeter.measures.assessment import Assessment
from earmeter.measures.quality import Quality
from earmeter.offline.whole_recording import one_channel


def quality(audio: ArrayLike, sample_rate: int, *, channel: int | None = None) -> Assessment:
    """Estimate how good speech sounds, without a reference. docs/models.md describes the model.

    A long recording is scored in windows of about 4 s of speech, and gets their mean. Sound with no
    speech in it is scored whole, and scores low.

    Args:
        audio: Shape (samples,) or (samples, channels), float or integer PCM, at least 256 ms long.
        sample_rate: In hertz, from 8,000 to 384,000.
        channel: Which of several channels, counting from 1.

    Returns:
        A `score` from 0 to 100, and its `interval`. `compare` takes two of these.

    Raises:
        InputError: If the audio has no score, as when it is silent, too short or holds NaN.
    """
    measure = Quality()
    return one_channel(audio, sample_rate, channel, measure).assessment(measure)
