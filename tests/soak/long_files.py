"""One hour and ten, in stereo at 48 kHz, through each command that scores a file."""

import os
import subprocess
import sys
import time

import soundfile
import soxr

from tests import signals

RATE = 48000
LINES = "score --metric srmr-iem --metric quality", "intelligibility", "headset"


def run(line, path):
    began = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "earmeter", *line.split(), path], stdout=subprocess.DEVNULL
    )
    _, outcome, usage = os.wait4(process.pid, 0)
    process.returncode = outcome
    assert outcome == 0
    return time.monotonic() - began, usage.ru_maxrss // 1024


def main(patch, folder):
    minute, found = soxr.resample(signals.noisy_headset(58), signals.RATE, RATE), {}
    for minutes in (1, 60, 600):  # the first has the kernels compiled
        with soundfile.SoundFile(folder / "a.wav", "w", RATE, 2, "PCM_16", format="RF64") as file:
            for _ in range(minutes):
                file.write(minute)
        found[minutes] = [run(line, folder / "a.wav") for line in LINES]
    for line, (short_s, short_mb), (long_s, long_mb) in zip(
        LINES, found[60], found[600], strict=True
    ):
        print(
            f"{line}: one hour {short_s:.0f} s and {short_mb} MB; ten hours {long_s:.0f} s "
            f"and {long_mb} MB"
        )
    assert max(megabytes for _, megabytes in found[60] + found[600]) < 400
