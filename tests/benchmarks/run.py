"""Times earmeter beside its peers, on one thread: ``python -m tests.benchmarks.run``.

SRMRpy, pyclarity and speechmos are used if they can be imported. Run it while the machine is idle.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import contextlib
import io
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
import soxr

import earmeter
from earmeter.sources.headset import HeadsetSource
from tests import reference, signals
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


def srmr_peers(x, rate):
    if find_spec("srmrpy"):
        from srmrpy import srmr

        return {
            "SRMRpy exact": lambda: srmr(x, rate, fast=False),
            "SRMRpy approximate": lambda: srmr(x, rate, fast=True),
        }
    return {
        "the float64 reference (SRMRpy is not installed)": lambda: reference.srmr(x, rate, "srmr")
    }


def against(title, ours, peers):
    mine, *theirs = side_by_side(ours, *peers.values())
    ratios = "; ".join(
        f"{t / mine:.0f} x {name} ({1000 * t:.0f} ms)"
        for name, t in zip(peers, theirs, strict=True)
    )
    print(f"{title}: {1000 * mine:.2f} ms, {ratios}")


def srmr():
    for seconds in (10, 2):
        x = signals.speech(seconds).astype(float)
        against(
            f"srmr, {seconds} s at 16 kHz",
            lambda x=x: earmeter.srmr(x, RATE, "srmr"),
            srmr_peers(x, RATE),
        )
    x = signals.speech(10).astype(float)
    narrow = soxr.resample(x, RATE, 8000)
    for rate in (48000, 44100):
        wide = soxr.resample(x, RATE, rate)
        ours = lambda wide=wide, rate=rate: earmeter.srmr(wide, rate)  # noqa: E731
        against(f"srmr-iem, 10 s at {rate} Hz (peer at 8 kHz)", ours, srmr_peers(narrow, 8000))


def silence():
    loud = 2 * signals.speech(20)
    quiet = np.pad(loud[:RATE], (0, 19 * RATE))
    ways = {
        "srmr": lambda x: earmeter.srmr(x, RATE, "srmr"),
        "Monitor": lambda x: signals.readings(np.column_stack((x, np.roll(x, 3))), "binaural"),
    }
    for name, way in ways.items():
        a, b = side_by_side(lambda way=way: way(quiet), lambda way=way: way(loud))
        print(f"{name}: silence after loud speech costs {a / b:.2f} of what speech does")


def live():
    ears = soxr.resample(sum(signals.scene(60, 5, 30)), RATE, 48000).astype(np.float32)
    four = np.column_stack((0.1 * ears, ears))[:, [0, 2, 1, 3]].copy()
    headset = HeadsetSource(signals.speech(30), [signals.white(30)])
    steps = ((2, False), (10, True), (2, False), (16, True))
    parts = [
        headset.steer(snr_db=0, talking=talking) or headset.stems(s * RATE).mixture
        for s, talking in steps
    ]
    worn = soxr.resample(np.concatenate(parts), RATE, 48000)
    for preset, audio in (("headset", worn), ("binaural", ears), ("both", four)):
        for size in (480, 32, 4096) if preset == "both" else (480,):
            steps = []

            def run(preset=preset, audio=audio, size=size, steps=steps):
                monitor = earmeter.Monitor(preset, 48000)
                for start in range(0, len(audio), size):
                    began = time.perf_counter()
                    if monitor.push(audio[start : start + size]):
                        steps.append(time.perf_counter() - began)

            (taken,) = side_by_side(run, seconds=1)
            print(
                f"Monitor {preset}, 48 kHz, blocks of {size}: {30 / taken:.0f} x real time, "
                f"{taken / 30:.2%} of a core; "
                f"99.9% of steps under {1000 * np.quantile(steps, 0.999):.2f} ms"
            )


def intelligibility():
    speech, noise = signals.scene(60, -5, 10)
    mixture, dry = speech + noise, signals.speech(10)
    for name, options in (("blind", {}), ("by reference", {"reference": dry})):
        (taken,) = side_by_side(lambda o=options: earmeter.intelligibility(mixture, RATE, **o))
        print(f"intelligibility {name}, 10 s: {10 / taken:.0f} x real time")
    if not find_spec("clarity"):
        print("intelligibility from stems: pyclarity is not installed, so there is no peer")
        return
    from clarity.evaluator.mbstoi import mbstoi

    def peer():
        with contextlib.redirect_stderr(io.StringIO()):
            mbstoi(*speech.T, *mixture.T, RATE)

    ours = lambda: earmeter.intelligibility(mixture, RATE, speech, noise)  # noqa: E731
    against("intelligibility from stems, 10 s", ours, {"MBSTOI": peer})


def quality():
    x = signals.speech(10)
    if not find_spec("speechmos"):
        (taken,) = side_by_side(lambda: earmeter.quality(x, RATE))
        print(
            f"quality, 10 s: {1000 * taken:.1f} ms; speechmos is not installed, so there is no peer"
        )
        return
    from speechmos import dnsmos

    against(
        "quality, 10 s", lambda: earmeter.quality(x, RATE), {"DNSMOS": lambda: dnsmos.run(x, RATE)}
    )


def commands():
    def python(*arguments):
        return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)

    with tempfile.TemporaryDirectory() as folder:
        for number in range(1000):
            soundfile.write(
                Path(folder, f"{number}.wav"),
                np.roll(signals.speech(40), 600 * number)[: 2 * RATE],
                RATE,
            )
        score = "-m", "earmeter", "score"
        scipy, helped, one, serial, parallel = side_by_side(
            python("-c", "import scipy.signal"),
            python("-m", "earmeter", "--help"),
            python(*score, f"{folder}/0.wav"),
            python(*score, folder, "--jobs", "1"),
            python(*score, folder, "--jobs", "2"),
        )
    print(f"scipy.signal imports in {scipy:.2f} s; --help {helped:.2f} s; one score {one:.2f} s")
    print(f"score, 1,000 files of 2 s: {serial:.2f} s on one core, {parallel:.2f} s on two")


if __name__ == "__main__":
    for name in sys.argv[1:] or (
        "srmr",
        "silence",
        "live",
        "intelligibility",
        "quality",
        "commands",
    ):
        globals()[name]()
