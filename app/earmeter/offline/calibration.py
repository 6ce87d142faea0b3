"""Finds a calibration: the dB SPL that would read 0 dBFS, which is a full-scale square wave."""

from math import log10
from statistics import fmean

import numpy as np

from earmeter.engine.reading import CLIPPED
from earmeter.errors import InputError
from earmeter.offline.headset import diagnose
from earmeter_dsp.core import Floats

TONE_S, NOISE_S = 2, 4
"""How much of the latest audio each step takes."""

_SINE_DB = 10 * log10(2)  # AES17 gives 0 dBFS to a full-scale sine, so it reads this much higher
_PASCAL_DB_SPL = 94.0  # at which datasheets give a sensitivity
_STEADY_DB = 0.5  # a class 2 calibrator of IEC 60942 keeps within less than this
_TONE_SHARE = 0.95  # of the power: the rest then adds 0.2 dB at most
_MATCHED_HZ = 250, 500, 1000  # where both microphones lie well within one wavelength


def by_calibrator(samples: Floats, rate: int, level_db_spl: float) -> float:
    """From one channel that has heard a calibrator's tone for `TONE_S`."""
    if samples.size < TONE_S * rate:
        raise InputError(f"it needs {TONE_S} s of the calibrator's tone")
    if not np.abs(samples).max() < CLIPPED:
        raise InputError("the tone clips: turn the input's gain down")
    quarters = samples[-TONE_S * rate :].astype(float)[: TONE_S * rate // 4 * 4].reshape(4, -1)
    quarters -= quarters.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(quarters * np.hanning(quarters.shape[1]))) ** 2
    peak = int(power.sum(axis=0).argmax())
    tone = power[:, max(peak - 3, 0) : peak + 4].sum(axis=1)
    # Calibrators and pistonphones lie from 250 Hz to 1 kHz, and mains hum lies under them.
    if peak * 4 / TONE_S < 200 or not np.all(tone > _TONE_SHARE * power.sum(axis=1)):
        raise InputError("it hears no pure tone: is the calibrator on, and on this microphone?")
    if 10 * log10(tone.max() / tone.min()) > _STEADY_DB:
        raise InputError(f"the tone is not steady: hold it still for {TONE_S} s")
    return level_db_spl - 10 * log10(np.mean(quarters**2))


def by_digital_sensitivity(aes17_dbfs: float) -> float:
    """From a digital microphone's datasheet, which gives AES17's dBFS at 94 dB SPL."""
    return _PASCAL_DB_SPL - aes17_dbfs + _SINE_DB


def by_analogue_sensitivity(dbv_per_pascal: float, full_scale_dbv: float) -> float:
    """`full_scale_dbv` is the level of a sine that just fills the input, at its present gain."""
    return by_digital_sensitivity(dbv_per_pascal - full_scale_dbv)


def by_matching(pair: Floats, rate: int) -> float:
    """The inner microphone's calibration less the outer's, from an earpiece that is out of the ear.

    `pair` is (samples, 2), inner first, and holds `NOISE_S` of noise.
    """
    report = diagnose([pair], rate, None, {})
    found_db = [db for hz in _MATCHED_HZ if (db := report.attenuation_db[hz]) is not None]
    if len(found_db) < 2:
        raise InputError(f"it needs {NOISE_S} s of noise that both microphones hear well")
    if not any("out of the ear" in warning for warning in report.warnings):
        raise InputError("the microphones hear different sounds: is the earpiece out of the ear?")
    return fmean(found_db)
