"""A morning at the bench, and a plug-in in the loop, with no command line."""

import json
import re
import threading
import time
from collections import deque

import numpy as np
import pytest
from PySide6.QtWidgets import QDialog, QFileDialog

from earmeter.engine.block import Block, Source
from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.ui.controls.calibration_dialog import CalibrationDialog
from earmeter.ui.panels.before_after import BeforeAfterPanel
from earmeter.ui.panels.chain import ChainPanel
from earmeter.ui.panels.fit_check import FitCheckPanel
from earmeter.ui.panels.signal import SignalPanel
from earmeter.ui.state.preferences import Preferences
from tests import signals, sound_card
from tests.offline.test_calibration import in_noise, tone
from tests.signals import RATE

GAINS = np.float32([0.1, 1])


class Bench(Source):
    """A device that delivers what the test puts before it, at once, and otherwise waits."""

    name, sample_rate, channels, live = "bench", RATE, 2, True

    def __init__(self):
        self.waiting = deque()

    def blocks(self, stopped: threading.Event):
        while not stopped.is_set():
            if self.waiting:
                yield Block(self.waiting.popleft())
            else:
                time.sleep(0.005)


@pytest.fixture
def hear(ui, monkeypatch):
    bench = Bench()
    monkeypatch.setattr(Choice, "open", lambda *_, **__: bench)
    ui.window.sessions.start(Plan(Choice("device", "bench"), load_rig("headset")))

    def hear(sound):
        ui.until(lambda: ui.window.context)
        end = ui.window.context.session.position + len(sound)
        bench.waiting += np.array_split(sound * GAINS, len(sound) // 1000)
        ui.until(lambda: ui.history.end_s > end / RATE - 0.1)
        ui.settle()

    return hear


def calibration_dialog(ui):
    ui.click(ui.panel(FitCheckPanel).calibrate)
    ui.until(lambda: ui.window.findChild(CalibrationDialog))
    return ui.window.findChild(CalibrationDialog)


def accept(ui, dialog):
    before = ui.window.context
    dialog.accept()
    ui.until(lambda: ui.window.context not in (None, before) and not ui.window.findChild(QDialog))


def test_calibration_three_wearers_and_their_report(ui, hear, monkeypatch, tmp_path, command):
    hear(in_noise(0, 3))
    ui.click(ui.window.works["Fit"])
    dialog = calibration_dialog(ui)
    dialog.microphone.setCurrentIndex(1)
    ui.click(dialog.by_tone)
    assert "no pure tone" in dialog.problem.text
    calibrator = np.column_stack((signals.white(3, 1e-4), tone(1000, RATE, 3, 0.05)))
    hear(calibrator)
    ui.click(dialog.by_tone)
    hear(in_noise(0, 5, 60))
    ui.click(dialog.by_matching)
    assert re.search(r"is (19|20)\.\d dB less sensitive", dialog.problem.text)
    accept(ui, dialog)
    hear(calibrator)
    assert ui.window.time_bar.meters[1].text == "94.0 dB SPL · 94.0 dBA · LAeq 94.0"
    assert Preferences.load().calibrations["bench"][2] == pytest.approx(123.03, abs=0.02)

    panel = ui.panel(FitCheckPanel)
    ui.click(ui.window.recording.record)
    panel.target.setValue(12)
    wearers = ("<b>Ada", 0, 0, "Pass"), ("Bo", 1, 12, "Fail"), ("bo", 1, 0, "Pass")
    for name, ear, loss_db, verdict in (*wearers, ("Cy", 2, 5, "Cannot judge")):
        panel.name.setText(name)
        ui.click(panel.new_wearer)
        hear(in_noise(ear, 7, loss_db))
        assert panel.verdict.text.startswith(verdict)
        assert "lost its seal" not in ui.message
    ui.click(ui.window.recording.record)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "r.html"), ""))
    ui.click(panel.report)
    ui.until(lambda: "Saved" in ui.message)
    fits = (tmp_path / "r.html").read_text().split("<h2>")[1]
    reported = [re.findall("<td>(.*?)</td>", row) for row in fits.split("<tr>")[1:]]
    _, *shown = panel.table()
    assert [row[:2] for row in reported] == [
        ["&lt;b&gt;Ada", "1"],
        ["Bo", "1"],
        ["bo", "2"],
        ["Cy", "1"],
    ]
    done = command("headset", ui.window.recording.latest, "--format", "json")
    again = [json.loads(line) for line in done.stdout.splitlines()]
    for page, screen, file in zip(reported, shown, again, strict=True):
        assert page[12] == screen[13] == file["verdict"]
        assert [float(page[8]), file["a_weighted_db"]] == pytest.approx([screen[9]] * 2, abs=0.5)

    dialog = calibration_dialog(ui)
    ui.click(dialog.forget)
    accept(ui, dialog)
    assert not ui.window.context.rig.gains_db


def test_the_signal_panel_finds_a_tone_the_coherence_and_the_delay(ui, hear):
    noise = signals.white(5, 0.05) + tone(3000, RATE, 5)
    hear(np.column_stack((np.roll(noise, 40), noise)))
    ui.window.panel_area.open_all()
    ui.settle()
    panel = ui.panel(SignalPanel)
    assert panel.image.image.mean(axis=0).argmax() == 3000 / 31.25
    assert panel.delay.text.startswith("In-ear is 2.50 ms behind outer")
    assert np.median(panel.coherence.by_bin) > 0.9
    hear(np.column_stack((signals.white(3, 0.05), signals.white(3, 0.05, seed=1))))
    assert "share too little" in panel.delay.text


PLUGIN = """import earmeter
from settings_of_mine import HISS
import numpy as np
class Mine(earmeter.Processor):
    rate_hz, frame = 48000, 96
    kind = earmeter.Parameter.choice("plain", "other")
    random = np.random.default_rng(0)
    def process(self, inner, outer):
        return inner + HISS * self.random.standard_normal(96)
"""


def test_a_plug_in_is_loaded_edited_and_loaded_again_while_the_loop_plays(
    pulse, ui, wav, monkeypatch, tmp_path
):
    def loop_quality():
        tile = ui.panel(BeforeAfterPanel).tiles["enhanced.quality"]
        return float(tile.number) if tile.status.startswith("loop") else np.nan

    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "settings_of_mine.py").write_text("HISS = 0.0")
    ui.play(Choice("file", str(wav("a.wav", signals.worn((6, {"snr_db": 50})).sum(0)))), "headset")
    ui.window.preferences.output = "headset"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(plugin), ""))
    with sound_card.loudspeaker() as heard:
        ui.press("F")
        ui.click(ui.window.listening.listen)
        ui.until(lambda: heard().any() and loop_quality() > 0)
        tuning, playback = ui.window.context.tuning, ui.window.listening.playback
        loop, clean = tuning.loop, loop_quality()
        ui.click(ui.panel(ChainPanel).load)
        ui.until(lambda: "mine.kind" in ui.panel(ChainPanel).choices)
        ui.panel(ChainPanel).choices["mine.kind"].activated.emit(1)
        ui.until(lambda: abs(loop_quality() - clean) <= 3)

        plugin.write_text(PLUGIN + "oops(\n")
        ui.click(ui.panel(ChainPanel).reload)
        ui.until(lambda: "Not loaded" in ui.message and "SyntaxError" in ui.message)
        plugin.write_text(PLUGIN)
        (tmp_path / "settings_of_mine.py").write_text("HISS = 0.1")
        player = playback.loop
        ui.press("Ctrl+R")
        ui.until(lambda: loop_quality() < clean - 20 and playback.loop is not player)
        assert (tuning.loop, tuning.values["mine.kind"]) == (loop, 1)
        assert (ui.window.listening.playback, playback.problem) == (playback, "")
