"""The speech transmission index of a room, from its impulse response."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from earmeter.audio import Inspection, as_columns, checked_rate, require_channel
from earmeter.errors import InputError
from earmeter_dsp.core import Doubles
from earmeter_dsp.sti import OCTAVES_HZ, transfer_of_response, transmission_index, with_levels

MOST_RESPONSE_S = 60


@dataclass(frozen=True, eq=False, slots=True)
class Transmission:
    score: float
    """The STI, from 0 to 1."""
    transfer: Doubles = field(repr=False)
    """The modulation transfer in 7 octaves from 125 Hz, at 14 frequencies from 0.63 Hz."""


def sti(
    response: ArrayLike,
    sample_rate: int,
    speech_db: Sequence[float] | None = None,
    noise_db: Sequence[float] | None = None,
    channel: int | None = None,
) -> Transmission:
    """The STI of IEC 60268-16 by its indirect method, for a male voice.

    Args:
        response: An impulse response, shape (samples,) or (samples, channels), of at most 60 s.
        sample_rate: In hertz. An octave above half of it counts as the one below.
        speech_db: The speech at the listener in dB SPL, in the 7 octaves from 125 Hz. With it,
            masking and the threshold of hearing count.
        noise_db: The noise, likewise. It needs `speech_db`.
        channel: Counting from 1. By default it is the best one, as for the two ears of a listener.

    Returns:
        The `score`, and the modulation `transfer` behind it.

    Raises:
        InputError: If the response is silent or too long, or the levels are not seven numbers.

    >>> sti(np.eye(1, 16000)[0], 16000).score > 0.99
    True
    """
    samples, rate = as_columns(response), checked_rate(sample_rate)
    require_response(len(samples) / rate)
    if noise_db is not None and speech_db is None:
        raise InputError("the noise's levels need those of the speech")
    if channel is not None:
        samples = samples[:, [require_channel(channel, samples.shape[1])]]
    for column in samples.T:
        Inspection(rate).push(np.ascontiguousarray(column))
    transfers = [transfer_of_response(column, rate) for column in samples.T if column.any()]
    if not transfers:
        raise InputError("the response is silent")
    if speech_db is not None:
        quiet = [-100] * OCTAVES_HZ.size
        levels = _levels(speech_db), _levels(quiet if noise_db is None else noise_db)
        transfers = [with_levels(transfer, *levels) for transfer in transfers]
    best = max(transfers, key=transmission_index)
    return Transmission(transmission_index(best), best)


def require_response(duration_s: float) -> None:
    if duration_s > MOST_RESPONSE_S:
        raise InputError(
            f"it lasts {duration_s:.0f} s, and an impulse response may last {MOST_RESPONSE_S} s"
        )


def _levels(given: Sequence[float]) -> Doubles:
    try:
        levels = np.array(given, float)
    except TypeError, ValueError:
        levels = np.zeros(0)
    if levels.shape != OCTAVES_HZ.shape or not np.all(np.abs(levels) <= 200):
        raise InputError(
            f"cannot read {given!r:.80} as levels: give dB SPL for the 7 octaves from 125 Hz"
        )
    return levels
