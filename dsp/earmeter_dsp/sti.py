"""The speech transmission index (STI) of IEC 60268-16, with its weights for a male voice."""

import numpy as np

from earmeter_dsp.core import Doubles, Floats

OCTAVES_HZ: Doubles = np.array([125.0, 250, 500, 1000, 2000, 4000, 8000])
MODULATION_HZ: Doubles = np.array(
    [0.63, 0.8, 1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8, 10, 12.5]
)  # fmt: skip
RANGE_DB = 15.0

# Annex A: each octave's weight, its redundancy with the next, and the threshold of reception.
_WEIGHTS = np.array([0.085, 0.127, 0.230, 0.233, 0.309, 0.224, 0.173])
_REDUNDANCY = np.array([0.085, 0.078, 0.065, 0.011, 0.047, 0.095])
_THRESHOLD_DB = np.array([46, 27, 12, 6.5, 7.5, 8, 12])


def apparent_snr_db(transfer: Doubles) -> Doubles:
    """The SNR in steady noise that would reduce a modulation by as much, within ±15 dB."""
    limit = 10 ** (RANGE_DB / 10)
    m = np.clip(transfer, 1 / (1 + limit), limit / (1 + limit))
    return np.asarray(10 * np.log10(m / (1 - m)))


def upward_masking_db(level_db: Doubles) -> Doubles:
    """What an octave at this level in dB SPL adds to the next one up, re its own level."""
    pieces = 0.5 * level_db - 65, 1.8 * level_db - 146.9, 0.5 * level_db - 59.8
    return np.select((level_db < 63, level_db < 67, level_db < 100), pieces, -10.0)


def with_levels(transfer: Doubles, speech_db: Doubles, noise_db: Doubles) -> Doubles:
    """A noiseless transfer, (7, 14), with noise, masking and the threshold. Levels are dB SPL."""
    speech = 10 ** (speech_db / 10)
    total = speech + 10 ** (noise_db / 10)
    spread = total * 10 ** (upward_masking_db(10 * np.log10(total)) / 10)
    unwanted = np.append(0, spread[:-1]) + 10 ** (_THRESHOLD_DB / 10)
    return np.asarray(transfer * (speech / (total + unwanted))[:, None])


def transmission_index(transfer: Doubles) -> float:
    """From the modulation transfer in each of `OCTAVES_HZ`, shape (7, modulation frequencies)."""
    by_octave = (apparent_snr_db(transfer).mean(axis=1) + RANGE_DB) / (2 * RANGE_DB)
    shared = np.sqrt(by_octave[:-1] * by_octave[1:])
    return float(np.clip(_WEIGHTS @ by_octave - _REDUNDANCY @ shared, 0, 1))


def transfer_of_response(response: Floats, rate_hz: int) -> Doubles:
    """Schroeder's modulation transfer of an impulse response, shape (7, 14).

    An octave that lies above the Nyquist frequency takes that of the one below.
    """
    from scipy import fft

    size = fft.next_fast_len(response.size + rate_hz // 2, real=True)
    spectrum, hz = (
        fft.rfft(np.pad(response, (rate_hz // 4, 0)), size),
        fft.rfftfreq(size, 1 / rate_hz),
    )
    step = rate_hz // 1000  # intensities are summed over about a millisecond
    turns = np.exp(-2j * np.pi * np.outer(np.arange(size // step) * step / rate_hz, MODULATION_HZ))
    rows = []
    for centre_hz in OCTAVES_HZ[OCTAVES_HZ / np.sqrt(2) < rate_hz / 2]:
        detuning = np.sqrt(2) * (hz / centre_hz - centre_hz / np.maximum(hz, 1e-3))
        band = fft.irfft(spectrum / np.sqrt(1 + detuning**6), size)  # a Butterworth of order 3
        intensity = np.square(band[: size // step * step]).reshape(-1, step).sum(axis=1)
        rows.append(np.abs(intensity @ turns) / (intensity.sum() + 1e-300))
    return np.array(rows + rows[-1:] * (OCTAVES_HZ.size - len(rows)))
