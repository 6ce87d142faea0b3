"""Starts a virtual sound card with a known sound on it, and runs Windows' pytest under Wine."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests import signals, sound_card
from tests.windows.test_capture import TONES_HZ

SUITE = (
    "tests/windows", "tests/sources/test_files.py", "tests/sources/test_compressed.py",
    "tests/sources/test_device_choice.py", "tests/engine/test_presets.py",
    "tests/sinks/test_recorder.py", "tests/cli", "tests/ui/test_window.py",
)  # fmt: skip
# Qt's own plug-in for Windows aborts under Wine, which passes on no variable of Qt's.
PYTEST = """import _winapi, os, sys, pytest
del _winapi.CopyFile2  # Wine 8 lacks it, and shutil can do without
os.environ.update(QT_QPA_PLATFORM="offscreen", QT_QPA_FONTDIR="Z:/usr/share/fonts/truetype/dejavu")
OLD_TYPER = "ignore::DeprecationWarning"
sys.exit(pytest.main(["-q", "--timeout=900", "-W", OLD_TYPER, *sys.argv[1:]]))"""


def main(arguments):
    if not Path(os.environ["WINEPREFIX"], "system.reg").exists():
        subprocess.run(["wineboot", "--init"], check=True)
        subprocess.run(["winecfg", "-v", "win10"], check=True)
    time_s = np.arange(sound_card.RATE)[:, None] / sound_card.RATE
    with pytest.MonkeyPatch.context() as patch, sound_card.pulse(patch):
        for kind, name in (("source", "mic.monitor"), ("sink", "out")):
            subprocess.run(["pactl", f"set-default-{kind}", name], check=True)
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            second = 0.1 * np.sin(2 * np.pi * np.array(TONES_HZ) * time_s)
            soundfile.write(file.name, np.tile(second, (600, 1)), sound_card.RATE)
            with sound_card.running("paplay", "-d", "mic", file.name):
                has_paths = any(Path(word.partition("::")[0]).exists() for word in arguments)
                python = "wine", os.environ["EARMETER_WINDOWS_PYTHON"], "-c", PYTEST
                # Wine's Python needs pipes for its standard streams.
                with subprocess.Popen(
                    [*python, *(() if has_paths else SUITE), *arguments], cwd=signals.ROOT,
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                ) as tests:  # fmt: skip
                    while text := tests.stdout.read1():
                        os.write(sys.stdout.fileno(), text)
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
