"""Thirty minutes on JACK, with the window open, being resized and recording. It needs a display."""

import os
import sys

import numpy as np
from PySide6.QtWidgets import QApplication

from earmeter.plan import Outlets, Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.devices import list_devices
from earmeter.sources.file import AudioFile
from earmeter.sources.recording import Recording
from earmeter.ui.shell.launch import keep_smooth
from earmeter.ui.shell.window import Window
from tests import signals, sound_card
from tests.benchmarks.window import wait
from tests.soak.counter import PERIOD
from tests.soak.status import status

SECONDS = int(os.environ.get("SOAK_SECONDS", "1800"))


def main(patch, folder):
    app, random, resizes = QApplication([]), np.random.default_rng(0), 0
    with sound_card.jack(patch), sound_card.running(sys.executable, "-m", "tests.soak.counter"):
        signals.wait_for(lambda: len(list_devices()) == 2)
        keep_smooth(window := Window())
        window.show()
        window.sessions.start(
            Plan(Choice("device", "PortAudio"), load_rig("both"), None, Outlets(folder / "take"))
        )
        while not (window.context and window.context.history.end_s > SECONDS):
            window.resize(*random.integers((1280, 720), (1920, 1080)).tolist())
            resizes += 1
            wait(1)
        skipped, megabytes = window.context.history.latest.dropouts, status("VmRSS") // 1024
        window.close()
        app.processEvents()

    frames, breaks, last = 0, 0, np.zeros(0, int)
    for piece in AudioFile(folder / "take").pieces():
        counts = np.rint(piece[:, 3] * (2 * PERIOD)).astype(int)
        counts = np.append(last, counts[counts > 0])  # a gap is written as zeros
        frames, last = frames + counts.size - last.size, counts[-1:]
        breaks += np.count_nonzero(np.diff(counts) % PERIOD != 1)
    gaps = list(Recording(folder / "take").gaps_s())
    print(
        f"half hour: {frames:,} frames, {breaks} breaks in the count, {resizes} resizes, "
        f"{megabytes} MB; "
        f"{skipped} dropouts shown, and {sum(b - a for a, b in gaps):.2f} s of gaps in the "
        "recording"
    )
    assert breaks == 0
    assert frames > 0.99 * SECONDS * 48000
