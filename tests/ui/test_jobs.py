"""Clicks through set-up, tuning, recording and the demo."""

import numpy as np
import pytest
from platformdirs import user_config_path
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog
from pythonosc.udp_client import SimpleUDPClient

from earmeter.plan import Outlets, Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources import sounds
from earmeter.sources.choice import Choice
from earmeter.sources.demo import STEMS_KEY
from earmeter.sources.recording import Recording
from earmeter.ui.controls.hearing_dialog import HearingDialog
from earmeter.ui.panels.auto_tune import AutoTunePanel
from earmeter.ui.panels.before_after import BeforeAfterPanel
from earmeter.ui.panels.chain import ChainPanel
from earmeter.ui.panels.difference import DifferencePanel
from earmeter.ui.panels.headset import HeadsetPanel
from earmeter.ui.panels.headset_demo import HeadsetDemoPanel
from earmeter.ui.panels.intelligibility import IntelligibilityPanel
from earmeter.ui.panels.scene_demo import SceneDemoPanel
from earmeter.ui.panels.snapshots import SnapshotsPanel
from earmeter.ui.panels.srmr import SrmrPanel
from earmeter.ui.state.preferences import Preferences
from tests import signals, sound_card

KEY = "iem.srmr-iem"


def drop(ui, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    ui.window.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )


def number(tile):
    return float(tile.number.lstrip("≈"))


def test_two_clicks_take_a_new_device_to_a_live_score_which_survives_unplugging(pulse, ui, wav):
    # Steady tones for the meters, and then the wearer.
    tones = np.column_stack((signals.tone(8, level=0.001), signals.tone(8)))
    played = np.vstack((tones, signals.worn((40, {"snr_db": 60})).sum(axis=0)[:, ::-1]))
    with sound_card.running("paplay", "-d", "mic", wav("a.wav", played)):
        ui.window.start_afresh()
        setup = ui.window.setup
        ui.until(lambda: setup.meters and setup.meters[0].text.endswith("dBFS"))
        first, second = (int(meter.text.split()[0]) for meter in setup.meters)
        assert second - first == pytest.approx(40, abs=1)
        ui.click(setup.role_buttons[2, "iem"])
        ui.click(setup.go)
        ui.until(lambda: ui.window.panel_area and ui.panel(SrmrPanel).tiles[KEY].number != "–")
        pulse.kill()
    ui.until(lambda: "is it unplugged?" in ui.message)
    assert (ui.panel(SrmrPanel).tiles[KEY].number, ui.panel(SrmrPanel).tiles[KEY].status) == (
        "–",
        "gap",
    )
    pulse.start()
    ui.until(lambda: ui.panel(SrmrPanel).tiles[KEY].status == "silent")
    choice, rig = Preferences.load().last
    assert (choice, rig.channels) == (Choice("device", "headset (ALSA)"), {"iem": 2, "oem": 1})


def test_with_no_device_it_offers_a_file_or_the_demo(ui):
    ui.window.start_afresh()
    ui.until(lambda: "quiet room" in ui.message)
    assert ui.window.offer.isVisible()
    ui.window.sessions.start(Plan(Choice("device", "<b>USB"), load_rig("headset")))
    ui.until(lambda: "no input device '<b>USB'" in ui.message)
    assert "No microphone" in ui.window.setup.hint.text
    assert (ui.window.setup.file.isVisible(), ui.window.setup.go.isEnabled()) == (True, False)
    ui.click(ui.window.setup.demo)
    ui.until(lambda: "quiet room" in ui.message)


def test_dropped_files_play_with_a_rig_that_suits_them(ui, wav):
    drop(ui, wav("one.wav", signals.speech(20)))
    ui.until(lambda: "Listening to" in ui.message)
    assert ui.window.picker.preset.currentText() == "single"
    ui.window.picker.preset.activated.emit(ui.window.picker.preset.findText("both"))
    ui.until(lambda: "no channel 2" in ui.message)
    drop(ui, wav("Tr10.wav", signals.speech(20)), wav("Tr9.wav", signals.speech(20)))
    ui.until(lambda: "Listening to" in ui.message)
    assert ui.window.picker.source.currentText() == "Tr9.wav + Tr10.wav"


def test_an_afternoon_of_tuning(ui, wav, monkeypatch, tmp_path):
    steps = (2, {"snr_db": -5, "talking": False}), (10, {"talking": True})
    stems = signals.worn(*steps, earpiece="deep-plug")
    # All of this leak follows the outer microphone, so the chain has much to gain.
    stems[1, :, 0] = 0.12 * np.convolve(stems[1, :, 1], [0.5, 0.3, 0.2])[:-2]
    ui.play(Choice("file", str(wav("a.wav", stems.sum(axis=0)))), "headset")
    ui.click(ui.window.works["Tune"])
    chain, scores, snapshots, auto = map(
        ui.panel, (ChainPanel, BeforeAfterPanel, SnapshotsPanel, AutoTunePanel)
    )
    before, after = scores.tiles["iem.quality"], scores.tiles["enhanced.quality"]
    ui.click(chain.freeze)
    ui.until(lambda: after.status == "loop of 10 s")
    good = number(after)
    assert good > number(before) + 15
    assert (
        ui.panel(DifferencePanel).map.levels[-4].mean()
        > 3 + ui.panel(DifferencePanel).map.levels[1].mean()
    )
    ui.qtbot.keyClicks(snapshots.name, "<b>usual")
    ui.click(snapshots.take)
    ui.until(lambda: snapshots.list.rowCount() == 1)

    ui.click(chain.switches["extender.on"])
    ui.qtbot.keyClick(chain.sliders["canceller.amount"].slider, Qt.Key.Key_Home)
    ui.until(lambda: number(after) < number(before) + 8)
    ui.press("N")
    ui.until(lambda: snapshots.verdict.text.startswith("B is worse than A"))
    assert (snapshots.list.item(0, 0).text(), snapshots.list.item(0, 1).text().split()[0]) == (
        "<b>usual",
        f"{good:.0f}",
    )

    auto.trials.setValue(5000)
    ui.click(auto.go)
    ui.until(lambda: len(auto.points.data) > 0)
    ui.click(auto.go)
    ui.until(lambda: auto.outcome.text.startswith("Cancelled"))
    assert chain.sliders["canceller.amount"].box.value() == 0
    auto.trials.setValue(12)
    ui.click(auto.go)
    ui.until(
        lambda: (
            "the gain holds" in auto.outcome.text
            and chain.sliders["canceller.amount"].box.value() > 0.5
        )
    )
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "t.toml"), ""))
    ui.click(chain.save)
    assert load_rig(tmp_path / "t.toml").enhancers.values == ui.window.context.tuning.values
    for _ in range(3):
        ui.click(chain.undo)
    ui.until(lambda: after.number != "–" and number(after) == good)
    assert (chain.switches["extender.on"].isChecked(), chain.undo.isEnabled()) == (True, False)


def test_the_loop_is_heard_on_request_even_after_its_file_has_ended(pulse, ui, wav):
    ui.play(Choice("file", str(wav("a.wav", signals.noisy_headset(4)))), "headset")
    ui.window.preferences.output = "headset"
    with sound_card.loudspeaker() as heard:
        ui.press("F")
        ui.until(lambda: ui.window.context.tuner.after)
        assert not heard().any()
        ui.click(ui.window.listening.listen)
        ui.until(lambda: np.abs(heard()).max() > 0.02)
        ui.press("L")
        assert signals.wait_for(lambda: not sound_card.audio_processes())


def test_recording_marking_saving_and_replaying_with_a_seek(ui, tmp_path):
    ui.start("headset", "headset", 1)
    ui.press("R")
    assert ui.message.startswith("● Recording")
    assert (ui.window.recording.record.text(), ui.window.picker.isEnabled()) == ("■ Stop", False)
    ui.skip(3)
    ui.qtbot.keyClicks(ui.window.recording.label, "=<b>plug\r")
    ui.skip(9)
    ui.press("T")
    assert "Stop the recording first" in ui.message
    ui.click(ui.window.recording.record)
    (take,) = (tmp_path / "recordings").iterdir()
    assert f"in {take}" in ui.message
    ui.press("S")
    ui.until(lambda: "Saved the last" in ui.message)
    assert len(list((tmp_path / "recordings").iterdir())) == 2

    drop(ui, take)
    ui.until(lambda: str(take) in ui.message and ui.window.time_bar)
    for tenths in (110, 60):
        ui.window.time_bar.seek.setValue(tenths)
        ui.until(lambda t=tenths: ui.window.context and t <= 10 * ui.history.end_s < t + 40)
    ui.window.context.view.point_at(5.504)
    ui.settle()
    row = next(
        line
        for line in (take / "readings.csv").read_text().splitlines()
        if line.startswith("5.504,")
    )
    assert ui.panel(SrmrPanel).tiles[KEY].number == f"{float(row.split(',')[1]):.2f}"
    assert (
        [event.name for _, event in ui.history.events]
        == [Recording(take).entries[0].name]
        == ["=<b>plug"]
    )


def test_the_tour_runs_by_itself_through_both_scenes_and_loops(ui):
    ui.press("T")
    captions, seconds = [], 0
    for _ in range(2):
        ui.until(lambda: ui.window.context)
        context = ui.window.context
        for step in context.session.source.tour:
            context.session.hurry_until_s = seconds % 48 + 0.2
            ui.until(lambda step=step: step.caption in ui.message)
            captions.append(ui.message)
            seconds += step.seconds
        context.session.hurry_until_s = 99
        ui.until(lambda context=context: ui.window.context is not context)
    ui.until(lambda: captions[0] == ui.message)
    assert len(set(captions)) == 14
    assert 80 <= seconds <= 100


def test_the_headset_demo_steps_through_the_papers_conditions(ui):
    ui.start("headset", "headset")
    demo, quality = ui.panel(HeadsetDemoPanel), {}
    for name, button in demo.conditions.items():
        ui.click(button)
        ui.skip(29 if name == "Noisy" else 14)
        assert [n for n, other in demo.conditions.items() if other.isChecked()] == [name]
        assert "⚠" not in ui.message
        quality[name] = np.nanmean(
            ui.history.values[
                ui.history.rows["enhanced.quality"], ui.history.count - 120 : ui.history.count
            ]
        )
    assert number(ui.panel(HeadsetPanel).tiles["enhanced.quality"]) > number(
        ui.panel(HeadsetPanel).tiles["iem.quality"]
    )
    assert quality["Noisy"] == min(quality.values())
    assert quality["Mouth"] > quality["In-ear"]


def test_dragging_the_noise_aside_helps_and_a_visitor_can_be_the_talker(ui, wav, monkeypatch):
    ui.start("binaural", "binaural")
    demo, tiles = ui.panel(SceneDemoPanel), ui.panel(IntelligibilityPanel).tiles
    demo.sliders["snr_db"].box.setValue(-4)
    ui.skip(8)
    in_front = number(tiles[STEMS_KEY])
    ui.qtbot.mousePress(
        demo.head, Qt.MouseButton.LeftButton, pos=demo.head.place_of("noise_deg").toPoint()
    )
    ui.qtbot.mouseMove(demo.head, demo.head.at(60, 0.9).toPoint())
    ui.qtbot.mouseRelease(demo.head, Qt.MouseButton.LeftButton)
    ui.skip(8)
    assert demo.head.sounds == {"talker_deg": 0, "noise_deg": 60}
    assert number(tiles[STEMS_KEY]) > in_front + 40
    assert number(tiles["intelligibility"]) == pytest.approx(number(tiles[STEMS_KEY]), abs=15)
    benefits_db = dict(list(demo.table())[1:])
    assert (benefits_db[0], 7 < benefits_db[60] < 13) == (0, True)

    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *_: (str(wav("hiss.wav", signals.white(2))), "")
    )
    ui.click(demo.own_file)
    ui.until(lambda: "is the talker now" in ui.message)
    ui.skip(35)
    assert tiles["intelligibility"].number == "–"


def test_a_visitor_lends_their_voice(pulse, ui, wav, monkeypatch):
    monkeypatch.setattr(sounds, "VOICE_S", 1)
    ui.start("headset", "headset")
    with sound_card.running("paplay", "-d", "mic", wav("a.wav", signals.twice(signals.tone(30)))):
        ui.click(ui.panel(HeadsetDemoPanel).own_voice)
        assert "● Recording" in ui.message
        ui.until(lambda: "is the talker now" in ui.message)
    ui.click(ui.panel(HeadsetDemoPanel).conditions["Mouth"])
    ui.skip(2)
    heard = np.concatenate(
        [block.samples[:, 1] for block in ui.window.context.tuning.recent_audio.contents()[1]]
    )
    assert np.abs(np.fft.rfft(heard[-16000:])).argmax() == pytest.approx(440, abs=2)


def test_a_parameter_that_comes_by_osc_moves_its_slider(ui, port):
    plan = Plan(
        Choice("demo", "headset"), load_rig("tuning"), None, Outlets(osc_in=("127.0.0.1", port))
    )
    ui.window.sessions.start(plan)
    ui.until(lambda: ui.window.panel_area)
    with SimpleUDPClient("127.0.0.1", port) as sender:
        sender.send_message("/earmeter/set/highpass/corner_hz", 333.0)
    box = ui.panel(ChainPanel).sliders["highpass.corner_hz"].box
    ui.until(lambda: box.value() == 333)
    ui.press("Ctrl+Z")
    assert box.text() == "150 Hz"


def test_settings_of_the_first_release_still_open():
    path = user_config_path("earmeter", ensure_exists=True) / "window.json"
    path.write_text(
        '{"choice":{"kind":"device","name":"USB (ALSA)","sample_rate":null},"preset":"binaural",'
        '"channels":{"left":3,"right":4},"window_s":6.0,"gate":false,"talker_deg":30.0,"format":1}'
    )
    choice, rig = Preferences.load().last
    assert (choice.name, rig.channels, rig.window_s, rig.gate) == (
        "USB (ALSA)",
        {"left": 3, "right": 4},
        6,
        False,
    )


def test_a_calibration_stays_with_its_device(pulse, ui):
    device, calibration = Choice("device", "headset"), {"iem": 134, "oem": 124.5}
    ui.start(device, "headset", calibration=calibration)
    ui.window.close()
    ui.open()
    ui.start(device, "headset", channels={"iem": 2, "oem": 1})
    assert ui.window.sessions.plan.rig.calibration == {"iem": 124.5, "oem": 134}
    ui.start("headset", "headset")
    assert not ui.window.sessions.plan.rig.calibration


def test_snapshots_outlast_a_new_start(ui, wav):
    ui.play(Choice("file", str(wav("a.wav", signals.noisy_headset(4)))), "tuning")
    ui.press("N")
    ui.until(lambda: ui.window.context.tuning.snapshots)
    taken = ui.window.context.tuning.snapshots
    ui.play("binaural", "binaural", 1)
    ui.play("headset", "tuning", 1)
    assert ui.window.context.tuning.snapshots == taken


def test_what_a_worker_understands_with_the_plug_that_was_just_measured(ui, wav):
    calibration = {"iem": 120, "oem": 120}
    ui.play("headset", "headset", 13, calibration=calibration)
    measured_db = ui.history.latest["iem.attenuation"].detail.attenuation_db
    ui.play(Choice("file", str(wav("a.wav", sum(signals.scene(90, 5))))), "binaural")
    panel = ui.panel(IntelligibilityPanel)
    before = number(panel.tiles["intelligibility"])
    assert panel.subtitle.text.endswith("audibility is assumed")
    assert "Effective SNR" in panel.figures.text

    next(action for action in ui.window.actions() if "hearing" in action.text()).trigger()
    dialog = ui.window.findChild(HearingDialog)
    ui.click(dialog.measured)
    assert dialog.octaves[3].value() == round(measured_db[3])
    dialog.audiograms[0].setCurrentText("N4")
    dialog.audiograms[1].setCurrentText("N4")
    dialog.accept()
    assert "calibrate left and right" in dialog.problem.text
    for level in dialog.levels:
        level.setValue(90)
    with ui.qtbot.waitSignal(ui.window.sessions.ended, timeout=60_000):
        dialog.accept()
    ui.settle()
    panel = ui.panel(IntelligibilityPanel)
    assert number(panel.tiles["intelligibility"]) < before - 50
    assert panel.subtitle.text.endswith("with a hearing loss, behind a protector")
