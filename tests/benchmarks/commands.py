"""Each command, from the start of its process."""

import os
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path

import soundfile

from earmeter.sinks.rows import print_table
from tests.benchmarks.timing import headset, once, side_by_side, speech, stems


def python(*arguments, **variables):
    command, environment = [sys.executable, *map(str, arguments)], os.environ | variables
    return lambda: subprocess.run(command, capture_output=True, check=True, env=environment)


def earmeter(line, **variables):
    return python("-m", "earmeter", *line.split(), **variables)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield folder


def _write(seconds, rate):
    for name, audio in (
        ("one", speech(seconds, rate)),
        ("worn", headset(seconds, rate)),
        ("ears", sum(stems(seconds, rate))),
    ):
        soundfile.write(f"{name}.wav", audio, rate, "PCM_24")


def each_command():
    lines = {
        "score": "score one.wav",
        "quality": "score one.wav --metric quality",
        "headset": "headset worn.wav",
        "intelligibility": "intelligibility ears.wav",
        "monitor": "monitor --file worn.wav --format csv --record take --force",
        "report": "report take --force",
        "enhance": "enhance worn.wav out.wav --force",
        "tune": "tune worn.wav --out out.toml --force",
    }
    with scratch():
        _write(2, 16000)
        scipy, helped, scored = side_by_side(
            python("-c", "import scipy.signal"), earmeter("--help"), earmeter("score one.wav")
        )
        print(
            f"scipy.signal imports in {scipy:.2f} s; --help takes {helped / scipy:.2f} of "
            f"that, and one score {scored / scipy:.2f}"
        )
        rows = []
        for seconds, rate in ((2, 8000), (10, 16000), (600, 48000)):
            _write(seconds, rate)
            times = {
                n: None if (n, seconds) == ("tune", 2) else once(earmeter(line))
                for n, line in lines.items()
            }
            rows.append({"seconds": f"{seconds} s, {rate // 1000} kHz", **times})
        print_table(rows)
        others = "devices", "parameters", "demo --headless --duration 10", "simulate set --force"
        print_table([{line.split()[0]: once(earmeter(line)) for line in others}])


def folder():
    for seconds, rate in ((2, 8000), (2, 16000), (2, 48000), (10, 16000), (10, 48000)):
        with scratch():
            for number in range(1000):
                soundfile.write(f"{number}.wav", speech(seconds, rate, 0.7 * number), rate)
            none, one, two = side_by_side(
                earmeter("score 0.wav"), *(earmeter(f"score . --jobs {jobs}") for jobs in (1, 2))
            )
        print(
            f"score, 1,000 files of {seconds} s at {rate // 1000} kHz: {one:.2f} s on one "
            "core, and "
            f"{one / two:.2f} x as fast on two; {(one - none) / (two - none):.2f} x after the start"
        )


def compiling():
    with scratch() as place:
        _write(2, 48000)
        for line in (
            "score one.wav",
            "monitor --file worn.wav --format csv",
            "demo --screenshot a.png --duration 0.1",
        ):
            fresh = earmeter(
                f"{line} --force" if "demo" in line else line,
                NUMBA_CACHE_DIR=str(Path(place, line[:4])),
            )
            first, second = once(fresh), once(fresh)
            print(f"{line}: {first - second:.1f} s of compilation, then {second:.1f} s")
