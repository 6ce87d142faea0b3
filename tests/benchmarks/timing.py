"""Timing, and the sounds that are timed."""

import time
from functools import cache

import numpy as np
import soxr

from earmeter.sources import demo_sounds
from earmeter.sources.headset import HeadsetSource
from scripts.studies.corpus import corpus
from tests import signals
from tests.signals import RATE


def side_by_side(*calls, seconds=2.0):
    """The median time of each call, taken in turns so that all meet the same machine."""
    times = [[] for _ in calls]
    for call in calls:
        call()
    for _ in range(5):
        for call, taken in zip(calls, times, strict=True):
            end = time.perf_counter() + seconds / 5 / len(calls)
            while (start := time.perf_counter()) < end:
                call()
                taken.append(time.perf_counter() - start)
    return [float(np.median(taken)) for taken in times]


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@cache
def _talk():
    """Talkers that nothing was tuned on, if the research data is at hand."""
    return (
        0.05 * np.concatenate(corpus("test").talkers)
        if signals.DATA.is_dir()
        else signals.speech(60)
    )


def at_rate(audio, rate):
    return np.ascontiguousarray(
        soxr.resample(audio, RATE, rate) if rate != RATE else audio, np.float32
    )


def speech(seconds, rate=RATE, start_s=0):
    return at_rate(
        _talk().take(np.arange(seconds * RATE) + round(start_s * RATE), mode="wrap"), rate
    )


def headset(seconds, rate=RATE):
    lead = min(2 * RATE, seconds * RATE // 5)
    source = HeadsetSource(
        np.pad(speech(min(seconds, 60)), (lead, 0)), [demo_sounds.machine_noise()]
    )
    source.steer(snr_db=-5)
    return at_rate(np.concatenate([source.stems(RATE).mixture for _ in range(seconds)]), rate)


def stems(seconds, rate=RATE):
    voice = speech(seconds)
    noise = np.resize(signals.noise_like(voice[: 10 * RATE]), voice.size)
    return at_rate(signals.at(voice, 0), rate), at_rate(signals.at(noise, 60), rate)
