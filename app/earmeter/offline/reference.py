"""Checks that a clean reference is of the same speech as the audio, and of all of it."""

import numpy as np

from earmeter.audio import pieces_of
from earmeter.errors import InputError
from earmeter.measures.measure import LEAST_SPEECH_S
from earmeter.weights import talker_weights
from earmeter_dsp.core import Floats, hops
from earmeter_dsp.spectra import RATE_HZ, ShortTimeSpectra
from earmeter_dsp.speech_gate import SpeechGate

_FAINT = 0.01  # of the power: what lies 20 dB under the rest is padding
_MOST_TAIL_S, _MOST_TAIL_SHARE = 2.0, 0.25  # of loud sound after the reference has ended


def delay_behind(reference: Floats, sound: Floats) -> int:
    """By how many samples a sound lags its reference. Both are at 16 kHz."""
    from earmeter_dsp.alignment import delay_of  # brings in SciPy, which is slow

    delay = delay_of(reference, sound)
    if not delay.clear:
        raise InputError("could not line the audio up with its reference: is it the same speech?")
    require_covered(reference, sound, delay.samples)
    return delay.samples


def require_covered(reference: Floats, sound: Floats, delay: int) -> None:
    """Refuse a sound that goes on where its reference does not, as that part would not count.

    It lags the reference by `delay` samples. Noise may come first, and a little may follow.
    """
    start, end = max(delay, 0), max(delay + reference.size, 0)
    power = float(np.var(sound[start:end])) if sound[start:end].size else 0.0
    most_tail = max(_MOST_TAIL_S * RATE_HZ, _MOST_TAIL_SHARE * reference.size)
    for part, most in ((sound[:start], np.inf), (sound[end:], most_tail)):
        loud = part.size > LEAST_SPEECH_S * RATE_HZ and np.var(part) > _FAINT * power
        if loud and (part.size > most or _holds_speech(part)):
            raise InputError(
                f"the audio lasts {sound.size / RATE_HZ:.1f} s, and the reference covers only "
                f"{start / RATE_HZ:.1f} to {min(end, sound.size) / RATE_HZ:.1f} s of it; "
                "cut the audio to it, or pad it with silence if the talker was silent"
            )


def _holds_speech(sound: Floats) -> bool:
    spectra, gate = ShortTimeSpectra(), SpeechGate(talker_weights().gate)
    spoken = sum(sum(gate.push(spectra.push(piece)).speech) for piece in pieces_of(sound))
    return spoken >= hops(LEAST_SPEECH_S)
