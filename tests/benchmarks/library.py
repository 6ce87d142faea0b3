"""Each function of the Python interface, and `Monitor.push`."""

import time
from functools import partial

import numpy as np

import earmeter
from earmeter.sinks.rows import print_table
from tests import signals
from tests.benchmarks.timing import headset, once, side_by_side, speech, stems


def _calls(seconds, rate):
    x, worn, (voice, noise) = speech(seconds, rate), headset(seconds, rate), stems(seconds, rate)
    return {
        "srmr": partial(earmeter.srmr, x, rate, "srmr"),
        "srmr-iem": partial(earmeter.srmr, x, rate),
        "quality": partial(earmeter.quality, x, rate),
        "headset": partial(earmeter.headset, worn, rate),
        "enhance": partial(earmeter.enhance, worn, rate),
        "blind": partial(earmeter.intelligibility, voice + noise, rate),
        "stems": partial(earmeter.intelligibility, None, rate, voice, noise),
        "reference": partial(earmeter.intelligibility, voice + noise, rate, reference=x),
    }


def functions():
    rows = []
    for seconds in (2, 10, 600):
        for rate in (8000, 16000, 48000):
            time_of = once if seconds > 10 else lambda call: side_by_side(call, seconds=0.2)[0]
            speeds = {
                name: round(seconds / time_of(call)) for name, call in _calls(seconds, rate).items()
            }
            rows.append({"x real time": f"{seconds} s, {rate // 1000} kHz", **speeds})
    print_table(rows)


def pushed(preset, audio, rate, size, steps, **settings):
    monitor = earmeter.Monitor(preset, rate, **settings)
    for start in range(0, len(audio), size):
        began = time.perf_counter()
        if count := len(monitor.push(audio[start : start + size])):
            steps.append((time.perf_counter() - began) / count)


def live_cases(seconds, rate):
    """The title, preset, audio and settings of each."""
    worn, ears = headset(seconds, rate), sum(stems(seconds, rate))
    yield "headset", "headset", worn, {}
    yield "with the chain", "tuning", worn, {}
    yield "binaural", "binaural", ears, {}
    by_reference = {"channels": {"left": 1, "right": 2, "reference": 3}}
    yield "by reference", "binaural", np.column_stack((ears, speech(seconds, rate))), by_reference
    if rate == 48000:
        yield "four channels", "both", signals.two_earpieces(seconds), {}


def live():
    rows = []
    for rate in (8000, 16000, 44100, 48000):
        for title, preset, audio, settings in live_cases(30, rate):
            rows.append({"x real time": f"{title}, {rate // 1000} kHz"})
            for size in (32, 480, 4096):
                run = partial(pushed, preset, audio, rate, size, [], **settings)
                run()
                rows[-1][f"blocks of {size}"] = round(30 / once(run))
    print_table(rows)
