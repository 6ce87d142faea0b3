"""Lines up processed speech with its reference, even when the waveform has been made anew."""

import numpy as np
from scipy import fft

from earmeter_dsp.binaural.reference import MOST_DELAY, find_delay
from earmeter_dsp.core import Floats, segment
from earmeter_dsp.spectrogram import to_cells

_STEP = 32  # 2 ms


def lined_up(reference: Floats, sound: Floats) -> Floats:
    """The reference and the sound, at 16 kHz and of one length: shape (2, samples).

    The envelopes of the bands find the delay, up to half a second, and the waveform refines it.
    """
    size = -(-max(reference.size, sound.size) // _STEP) * _STEP
    pair = np.stack([segment(x, 0, size) for x in (reference, sound)])
    envelopes = np.sqrt(np.abs(to_cells(pair, 2 * _STEP)))
    envelopes -= envelopes.mean(axis=1, keepdims=True)
    most = MOST_DELAY // _STEP
    length = fft.next_fast_len(envelopes.shape[1] + 2 * most, real=True)
    first, second = fft.rfft(envelopes, length, axis=1)
    lags = np.roll(fft.irfft(np.sum(second * first.conj(), axis=1), length), most)
    delay = (int(lags[: 2 * most + 1].argmax()) - most) * _STEP
    delay += find_delay(reference, segment(sound, delay, delay + reference.size)[None], _STEP)
    return np.stack((reference, segment(sound, delay, delay + reference.size)))
