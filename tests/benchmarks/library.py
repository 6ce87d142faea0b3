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


def _pushed(preset, audio, rate, size, steps, **settings):
    monitor = earmeter.Monitor(preset, rate, **settings)
    for start in range(0, len(audio), size):
        began = time.perf_counter()
        if count := len(monitor.push(audio[start : start + size])):
            steps.append((time.perf_counter() - began) / count)


def live():
    rows, four = [], signals.two_earpieces(30)
    cases = [("both", "both", four, 48000, {})]
    cases += [
        (
            "both, with the chain",
            "both",
            four,
            48000,
            {"chain": dict(earmeter.Monitor("tuning", 8000).rig.chain)},
        )
    ]
    for rate in (8000, 16000, 48000):
        cases += [(name, name, headset(30, rate), rate, {}) for name in ("headset", "tuning")]
        cases += [("binaural", "binaural", sum(stems(30, rate)), rate, {})]
    by_reference = np.column_stack((sum(stems(30, 48000)), speech(30, 48000)))
    cases += [
        (
            "binaural, by reference",
            "binaural",
            by_reference,
            48000,
            {"channels": {"left": 1, "right": 2, "reference": 3}},
        )
    ]
    for title, preset, audio, rate, settings in cases:
        row, steps = {"x real time": f"{title}, {rate // 1000} kHz"}, []
        for size in (32, 480, 4096):
            run = partial(
                _pushed, preset, audio, rate, size, steps if size == 480 else [], **settings
            )
            row[f"blocks of {size}"] = round(30 / side_by_side(run, seconds=0.5)[0])
        rows.append(row | {"99.9% of steps, ms": 1000 * float(np.quantile(steps[470:], 0.999))})
    print_table(rows)
