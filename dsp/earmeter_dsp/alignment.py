"""Lines up processed speech with its reference, even when the waveform has been made anew."""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from earmeter_dsp.core import Floats, Steps, finished, segment
from earmeter_dsp.spectra import FRAME, RATE_HZ, STEP
from earmeter_dsp.spectrogram import istft, stft, stft_in_pieces

_BINS = slice(4, 128)  # 125 Hz to 4 kHz
# What changes slowly in time or frequency is much alike in any two sentences, so it is taken off.
_TREND_FRAMES, _TREND_BINS = 7, 9
_REFINED = 20 * RATE_HZ  # samples that refine the delay
_FINE_STEP = 32  # 2 ms
# In standard deviations. On the validation split other speech stays under this 19 times in 20, and
# 3 s of the same speech pass it after every kind of damage, and mostly at an SNR of -10 dB.
_CLEAR_PEAK = 7.0
_NO_DELAY = 4 * STEP  # chance would seldom put the peak this near zero
# A direct sound is this much over the arrivals of the 32 ms on either side of it. Chance and a
# plain tail reach about 20.
_DIRECT_SOUND, _BESIDE = 30.0, 512
_ONSET_RISE, _ONSET_TAPS = 1.5, 1024  # a hall's response rises by this much from 64 ms to the next
_CLEAR_ONSETS = 4.5  # standard deviations of the correlation over all lags


class Delay(NamedTuple):
    samples: int
    """By which the sound lags the reference."""
    clear: bool
    """Whether the two match there far better than chance would have it."""


def _flattened(x: Floats) -> Floats:
    """(channels, n) with every bin of its STFT made equally loud, so no burst prevails."""
    spectra = stft(segment(x, 0, -(-x.shape[1] // STEP) * STEP), FRAME)
    size = np.abs(spectra)
    return istft(spectra / (size + 0.1 * size.mean(axis=1, keepdims=True) + np.float32(1e-20)))


def _arrivals(reference: Floats, ears: Floats, most: int) -> Steps[Floats]:
    """How strongly the reference arrives at the ears, at each lag from -`most` to `most`."""
    size = fft.next_fast_len(max(reference.size, ears.shape[1]) + STEP + most, real=True)
    source, arrivals = fft.rfft(_flattened(reference[None])[0], size).conj(), np.float32(0)
    for ear in ears:
        yield
        lags = fft.irfft(fft.rfft(_flattened(ear[None])[0], size) * source, size)
        arrivals = arrivals + np.roll(lags, most)[: 2 * most + 1] ** 2
    return np.asarray(arrivals)


def _strongest_delay(reference: Floats, ears: Floats, most: int) -> int:
    """By how many samples the strongest arrival at the ears, (n ears, n), lags the reference."""
    return int(finished(_arrivals(reference, ears, most)).argmax()) - most


def _onsets(sound: Floats) -> Floats:
    """A spectrogram without its trend in time, with every bin as strong: (frames, bins)."""
    onsets = np.concatenate([np.abs(part[:, _BINS]) ** 0.4 for part in stft_in_pieces(sound)])
    onsets -= uniform_filter1d(onsets, _TREND_FRAMES, axis=0)
    onsets /= onsets.std(axis=0) + 1e-20
    return np.asarray(onsets)


def _detail(sound: Floats) -> Floats:
    """The onsets and harmonics of a spectrogram: (frames, bins)."""
    detail = _onsets(sound)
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
    delay += _strongest_delay(shared, late, _FINE_STEP)
    return Delay(delay, bool(match.max() > _CLEAR_PEAK) or abs(delay) <= _NO_DELAY)


def finding_delay(reference: Floats, ears: Floats, most: int) -> Steps[int]:
    """By how many samples the ears, (2, n), lag the reference, up to `most` either way.

    That is the direct sound if one stands out. Far from a talker in a hall none does, and it is
    where the reverberation sets in. If the waveform was made anew, the spectrograms tell.
    """
    arrivals = (yield from _arrivals(reference, ears, most)).astype(np.float64)
    peak = int(arrivals.argmax())
    beside = arrivals[max(0, peak - _BESIDE) : peak + 1], arrivals[peak : peak + _BESIDE]
    if arrivals[peak] >= _DIRECT_SOUND * max(side.mean() for side in beside):
        return peak - most
    total = np.cumsum(np.pad(arrivals, _ONSET_TAPS + 1, "reflect"))
    before, after = np.diff([total[n * _ONSET_TAPS :][: arrivals.size] for n in range(3)], axis=0)
    if after[onset := int(np.argmax(after - before))] > _ONSET_RISE * before[onset]:
        return onset - most
    yield
    first, second = _onsets(reference), _onsets(ears.sum(axis=0))
    yield
    match = _correlation(first, second)
    lags = (np.arange(match.size) - len(first) + 1) * STEP
    best = int(np.argmax(np.where(np.abs(lags) <= most, match, -np.inf)))
    return int(lags[best]) if match[best] > _CLEAR_ONSETS * match.std() else peak - most


def lined_up(reference: Floats, sound: Floats) -> Floats:
    """The reference and the sound, in step and of the reference's length: shape (2, samples)."""
    delay = delay_of(reference, sound).samples
    return np.stack((reference, segment(sound, delay, delay + reference.size)))
