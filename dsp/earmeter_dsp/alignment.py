"""Lines up processed speech with its reference, even when the waveform has been made anew."""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from earmeter_dsp.binaural.reference import find_delay
from earmeter_dsp.core import Floats, segment
from earmeter_dsp.spectra import RATE_HZ, STEP
from earmeter_dsp.spectrogram import stft, stft_in_pieces

_BINS = slice(4, 128)  # 125 Hz to 4 kHz
# What changes slowly in time or frequency is much alike in any two sentences, so it is taken off.
_TREND_FRAMES, _TREND_BINS = 7, 9
_REFINED = 20 * RATE_HZ  # samples that refine the delay
_FINE_STEP = 32  # 2 ms
# In standard deviations. On the validation split other speech stays under this 19 times in 20, and
# 3 s of the same speech pass it after every kind of damage, and mostly at an SNR of -10 dB.
_CLEAR_PEAK = 7.0
_NO_DELAY = 4 * STEP  # chance would seldom put the peak this near zero


class Delay(NamedTuple):
    samples: int
    """By which the sound lags the reference."""
    clear: bool
    """Whether the two match there far better than chance would have it."""


def _detail(sound: Floats) -> Floats:
    """The onsets and harmonics of a spectrogram, with every bin as strong: (frames, bins)."""
    detail = np.concatenate([np.abs(part[:, _BINS]) ** 0.4 for part in stft_in_pieces(sound)])
    detail -= uniform_filter1d(detail, _TREND_FRAMES, axis=0)
    detail /= detail.std(axis=0) + 1e-20
    detail -= 0.9 * uniform_filter1d(detail, _TREND_BINS, axis=1)
    return np.asarray(np.tanh(detail / (detail.std() + 1e-9)))


def _correlation(a: Floats, b: Floats) -> Floats:
    """Summed over the bins, for each lag of `b` from 1 - len(a) on."""
    size = fft.next_fast_len(len(a) + len(b), real=True)
    bins = zip(a.T, b.T, strict=True)
    cross = sum(fft.rfft(late, size) * fft.rfft(early, size).conj() for early, late in bins)
    return np.asarray(np.roll(fft.irfft(cross, size), len(a) - 1)[: len(a) + len(b) - 1])


def _envelope_delay(reference: Floats, sound: Floats) -> int:
    """To 2 ms, by the envelopes of wide bands, for two sounds that are nearly in step."""
    size, reach = reference.size // _FINE_STEP * _FINE_STEP + STEP, STEP // _FINE_STEP
    pair = np.stack([segment(x, 0, size) for x in (reference, sound)])
    envelopes = np.sqrt(np.abs(stft(pair, 2 * _FINE_STEP)))
    first, second = envelopes - envelopes.mean(axis=1, keepdims=True)
    match = [np.vdot(first, np.roll(second, -lag, 0)) for lag in range(-reach, reach + 1)]
    return (int(np.argmax(match)) - reach) * _FINE_STEP


def delay_of(reference: Floats, sound: Floats) -> Delay:
    """Both are at 16 kHz. Their spectrograms find any delay; envelopes and waveform refine it."""
    first, second = _detail(reference), _detail(sound)
    match = _correlation(first, second) / np.sqrt(_correlation(first**2, second**2).clip(0) + 1)
    delay = (int(match.argmax()) - len(first) + 1) * STEP
    start = max(-delay, 0)
    shared = reference[start : start + _REFINED]
    delay += _envelope_delay(shared, segment(sound, start + delay, start + delay + shared.size))
    late = segment(sound[None], start + delay, start + delay + shared.size)
    delay += find_delay(shared, late, _FINE_STEP)
    return Delay(delay, bool(match.max() > _CLEAR_PEAK) or abs(delay) <= _NO_DELAY)


def lined_up(reference: Floats, sound: Floats) -> Floats:
    """The reference and the sound, in step and of the reference's length: shape (2, samples)."""
    delay = delay_of(reference, sound).samples
    return np.stack((reference, segment(sound, delay, delay + reference.size)))
