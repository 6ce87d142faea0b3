"""The window's frame rate, load and delay: ``python -m tests.benchmarks.window [SECONDS]``.

It needs a screen of 1920 by 1080, such as ``xvfb-run -s '-screen 0 1920x1080x24'``. Two earpieces
at 48 kHz come from a virtual sound card, which opens the most panels. The load counts this process
and the capture process, but not the X server.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources import device
from earmeter.sources.choice import Choice
from earmeter.ui.shell.launch import keep_smooth
from earmeter.ui.shell.window import Window
from earmeter.ui.state.history import CAPACITY, KEPT_S
from tests import signals, sound_card
from tests.ui.driver import fill_history


class Timed(Window):
    """A frame is a tick and the painting that follows it."""

    def __init__(self):
        self.frames, self.delays, self.arrivals = [], [], []
        self._ticked, self._shown = None, 0
        super().__init__()

    def tick(self):
        self._ticked = time.perf_counter(), self.context and self.context.history.count
        super().tick()

    def event(self, event):
        painted = event.type() == QEvent.Type.UpdateRequest
        handled = super().event(event)
        if painted and self._ticked:
            (began, count), self._ticked = self._ticked, None
            self.frames.append((began, time.perf_counter()))
            if count and count != self._shown:
                self._shown = count
                self.delays.append((count, time.perf_counter()))
        return handled


def wait(seconds):
    QTimer.singleShot(round(1000 * seconds), QApplication.instance().exit)
    QApplication.exec()


def cpu_s():
    ticks = (
        Path(f"/proc/{n}/stat").read_text().split()[13:15] for n in sound_card.audio_processes()
    )
    return time.process_time() + sum(int(t) for pair in ticks for t in pair) / os.sysconf(
        "SC_CLK_TCK"
    )


def measure(title, window, seconds, skipped):
    wait(1)
    window.frames.clear()
    window.delays.clear()
    before_s = cpu_s()
    wait(seconds)
    load = (cpu_s() - before_s) / seconds
    began, ended = np.array(window.frames).T
    sizes, arrived_s = np.array(window.arrivals).T
    counts, painted_s = np.array(window.delays).T
    delays_s = painted_s - arrived_s[np.searchsorted(np.cumsum(sizes), (counts - skipped) * 3072)]
    print(
        f"{title}: {began.size / seconds:.1f} frames a second, {load:.1%} of a core; "
        f"a frame takes {1000 * np.median(ended - began):.1f} ms, "
        f"{1000 * np.max(ended - began):.0f} at most, "
        f"and {1000 * np.diff(ended).max():.0f} at most pass between two; sample to paint "
        f"{1000 * np.median(delays_s):.0f} ms, {1000 * delays_s.max():.0f} at most"
    )


def main(seconds, patch, folder):
    patch.setenv("XDG_CONFIG_HOME", folder)
    window, lost = Timed(), device.ClockCheck.lost
    keep_smooth(window)

    def noted(clock, samples, arrival_s, flagged):
        window.arrivals.append(
            (samples + ((found := lost(clock, samples, arrival_s, flagged)) or 0), arrival_s)
        )
        return found

    patch.setattr(device.ClockCheck, "lost", noted)
    soundfile.write(f"{folder}/a.wav", signals.two_earpieces(4 * seconds + 60), 48000, "FLOAT")
    window.setGeometry(0, 0, 1920, 1080)
    window.show()
    window.sessions.start(Plan(Choice("device", "headset"), load_rig("both")))
    with sound_card.running(
        "paplay", "-d", "mic", f"--channel-map={sound_card.channel_map(4)}", f"{folder}/a.wav"
    ):
        while not (window.context and window.context.history.end_s > 8):
            wait(0.5)
        history = window.context.history
        with window.context.session._busy:
            skipped = CAPACITY - history.count
            fill_history(history, CAPACITY)
        measure("As it opens", window, seconds, skipped)
        window.panel_area.open_all()
        measure("Every panel in sight", window, seconds, skipped)
        window.context.view.zoom(KEPT_S)
        measure("The same, over the whole hour", window, seconds, skipped)
        window.context.view.zoom(30 / KEPT_S)
        window.present()
        window.panel_area.reset()
        window.setGeometry(0, 0, 1920, 1080)
        measure("Presenting", window, seconds, skipped)
    window.close()


if __name__ == "__main__":
    app = QApplication([])
    with (
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory() as folder,
        sound_card.pulse(patch, channels=4),
    ):
        main(int(sys.argv[1]) if sys.argv[1:] else 60, patch, folder)
