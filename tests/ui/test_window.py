"""Reading the window: numbers, the time axis, panels, looks and exports."""

import csv
import threading
from xml.etree import ElementTree

import numba
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import earmeter
from earmeter.sources.choice import Choice
from earmeter.ui import theme
from earmeter.ui.controls.alerts import AlertDialog
from earmeter.ui.panels.band_snr import BandSnrPanel
from earmeter.ui.panels.conditions import ConditionsPanel
from earmeter.ui.panels.earpiece import EarpiecePanel
from earmeter.ui.panels.headset import HeadsetPanel
from earmeter.ui.panels.headset_demo import HeadsetDemoPanel
from earmeter.ui.panels.intelligibility import IntelligibilityPanel
from earmeter.ui.panels.signal import SignalPanel
from earmeter.ui.panels.spectrum import SpectrumPanel
from earmeter.ui.panels.srmr import SrmrPanel
from earmeter.ui.shell.export import FIGURE, KINDS, export
from earmeter.ui.state.history import CAPACITY
from tests import signals
from tests.ui.driver import fill_history

KEY, LIGHT = "iem.srmr-iem", "light"


def colour_at(canvas, time_s, value):
    bottom, top = canvas.ranges[0]
    y = (canvas.height() - 17) * (top - value) / (top - bottom)
    return canvas.grab().toImage().pixelColor(int(canvas.x_of(time_s)), int(y))


def test_the_headset_scene_shows_its_scores_and_their_spectrum(ui):
    ui.play("headset", "headset", 5.2)
    assert ui.shown() == {
        SrmrPanel,
        SpectrumPanel,
        SignalPanel,
        HeadsetPanel,
        EarpiecePanel,
        HeadsetDemoPanel,
        ConditionsPanel,
    }
    reading, scores, spectrum = ui.history.latest, ui.panel(SrmrPanel), ui.panel(SpectrumPanel)
    assert {key: tile.number for key, tile in scores.tiles.items()} == {
        key: f"{reading.scores[key]:.2f}" for key in (KEY, "iem.srmr-norm", "oem.srmr-norm")
    }
    assert scores.tiles[KEY].status == "4 s of speech"
    assert colour_at(scores.timeline.canvas, reading.time_s - 0.03, reading.scores[KEY]) == QColor(
        theme.colours.blue
    )
    cells = reading[KEY].detail.spectrum
    np.testing.assert_allclose(
        spectrum.map.image.image, 10 * np.log10(cells / cells.max()), atol=0.13
    )
    assert (spectrum.map.scale.levels(), spectrum.map.divider.value()) == ((-15, 0), 4)
    spectrum.choice.setCurrentIndex(2)
    assert spectrum.map.scale.levels() == (-30, 0)
    assert ui.window.time_bar.meters[0].text == f"{reading.levels[0].rms_db:.0f} dBFS"
    assert ui.window.time_bar.status.text == "16 kHz · dropouts: 0"


def test_an_uncertain_or_held_value_is_marked_and_a_masked_one_is_gone(ui):
    ui.play("headset", "headset", 1.7)
    assert ui.panel(SrmrPanel).tiles[KEY].number.startswith("≈")
    ui.play("headset", "headset", 7.8)
    tile = ui.panel(SrmrPanel).tiles[KEY]
    assert (tile.status, tile.held, float(tile.number) > 1) == ("last value", True, True)
    ui.play("headset", "headset", 28.5)
    tile, canvas = ui.panel(SrmrPanel).tiles[KEY], ui.panel(SrmrPanel).timeline.canvas
    assert (tile.number, tile.status) == ("–", "masked by noise")
    assert colour_at(canvas, 28.3, 0.6).red() > colour_at(canvas, 3, 0.6).red() + 20
    assert not ui.panel(SpectrumPanel).map.image.isVisible()


def test_a_slipped_earplug_raises_the_alarm_and_the_wearers_weights_are_saved(
    ui, monkeypatch, tmp_path
):
    ui.play("headset", "headset", 19.9)
    seal, earpiece = ui.history.latest["iem.attenuation"], ui.panel(EarpiecePanel)
    assert "lost its seal" in ui.message
    assert earpiece.bars.heights[0] == pytest.approx(seal.detail.attenuation_db)
    assert ui.panel(HeadsetPanel).tiles["iem.attenuation"].number == f"{seal.value:.0f}"
    assert ui.panel(HeadsetPanel).tiles["iem.attenuation"].status == "uncalibrated"
    assert "uncalibrated" in earpiece.status.text
    assert list(earpiece.table())[1][0] == "attenuation, uncalibrated"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "me.toml"), ""))
    ui.click(earpiece.save)
    assert (
        len(earmeter.srmr(signals.speech(1), 16000, tmp_path / "me.toml").metric.weighting.gains_db)
        == 23
    )


def test_the_cursor_brings_back_the_numbers_spectrum_and_band_snrs_of_its_moment(ui):
    ui.play("binaural", "binaural", 21)
    then = ui.history.latest
    ui.play("binaural", "binaural", 29.5)
    bands, scores = ui.panel(BandSnrPanel), ui.panel(IntelligibilityPanel)
    assert {letter.toPlainText() for letter in bands.winners[6:]} == {"R"}
    canvas = scores.timeline.canvas
    ui.click(canvas, QPoint(round(canvas.x_of(then.time_s)), 30))
    assert ui.window.time_bar.moment.text.startswith("cursor at 0:20.9")
    estimate, cells = then["intelligibility"].detail, then["left.srmr-norm"].detail.spectrum
    assert scores.tiles["intelligibility.left"].number == f"{100 * estimate.left:.0f}"
    assert {letter.toPlainText() for letter in bands.winners[6:]} == {"L"}
    np.testing.assert_allclose(bands.bars.heights, estimate.band_snr_db, atol=0.02)
    np.testing.assert_allclose(
        ui.panel(SpectrumPanel).map.image.image, 10 * np.log10(cells / cells.max()), atol=0.13
    )
    ui.press("Space")
    assert {letter.toPlainText() for letter in bands.winners[6:]} == {"R"}


def test_all_timelines_zoom_pause_and_scroll_back_together_over_an_hour(ui):
    ui.play("headset", "headset", 36)
    fill_history(ui.history, CAPACITY + 1000)
    ui.settle()
    view, (upper, lower) = (
        ui.window.context.view,
        (ui.panel(k).timeline.canvas for k in (SrmrPanel, HeadsetPanel)),
    )
    assert upper.mapToGlobal(QPoint()).x() == lower.mapToGlobal(QPoint()).x()
    assert upper.width() == lower.width()
    turn = QWheelEvent(
        QPointF(9, 9),
        QPointF(),
        QPoint(),
        QPoint(0, -360),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(lower, turn)
    ui.press(",")
    assert (view.span_s, view.paused) == (60, True)
    assert view.end_s == pytest.approx(ui.history.end_s - 15, abs=0.1)
    ui.window.time_bar.back.setValue(0)
    ui.settle()
    assert ui.history.end_s - view.start_s == pytest.approx(3600, abs=1)
    assert ui.window.time_bar.moment.text.startswith("paused at 2:04")
    ui.click(ui.window.time_bar.pause)
    for _ in range(7):
        ui.press("-")
    assert ui.window.time_bar.moment.text == "live at 1:01:04 · span 1:00:00"


def test_a_threshold_alerts_and_is_remembered_with_the_theme_and_the_layout(ui):
    ui.play("headset", "headset", 5.2)
    tile = ui.panel(HeadsetPanel).tiles["iem.quality"]
    ui.click(tile)
    dialog = tile.findChild(AlertDialog)
    dialog.limits[0][1].setValue(95)
    dialog.accept()
    ui.window.activateWindow()
    ui.until(ui.window.isActiveWindow)
    ui.settle()
    assert (tile.status, tile.alerting) == ("⚠ below 95", True)
    assert "In-ear quality is below 95" in ui.message
    ui.press("D")
    ui.window.panel_area.docks[ui.panel(EarpiecePanel)].close()
    ui.window.close()

    ui.open()
    ui.play("headset", "headset", 5.2)
    assert "below 95" in ui.message
    assert colour_at(ui.panel(SrmrPanel).timeline.canvas, 20, 0.6) == QColor("white")
    assert EarpiecePanel not in ui.shown()
    ui.window.panel_area.docks[ui.panel(EarpiecePanel)].toggleViewAction().trigger()
    ui.settle()
    assert ui.panel(EarpiecePanel).curves[0].getData()[1].size == 18


@pytest.mark.parametrize(("scene", "work"), [("headset", "1"), ("headset", "2"), ("binaural", "1")])
def test_every_panel_exports_as_a_figure_and_a_table(ui, tmp_path, scene, work):
    ui.play(scene, scene, 5)
    ui.press(work)
    for panel in ui.window.panel_area.docks:
        for kind in KINDS if panel.isVisible() else ():
            export(panel, tmp_path / f"{panel.title}.{kind}", kind)
        if panel.isVisible():
            picture = QImage(str(tmp_path / f"{panel.title}.png"))
            assert (picture.size(), picture.pixelColor(2, 2)) == (4 * FIGURE, QColor("white"))
            assert "⋮" not in (tmp_path / f"{panel.title}.svg").read_text("utf-8")
            assert (tmp_path / f"{panel.title}.pdf").read_bytes().startswith(b"%PDF")
            texts = ElementTree.parse(tmp_path / f"{panel.title}.svg").getroot().itertext()
            assert any(text.startswith(panel.title) for text in texts)
            assert (tmp_path / f"{panel.title}.csv").read_text("utf-8").count(",") >= 1
    if work == "1":
        with (tmp_path / "SRMR.csv").open(encoding="utf-8") as file:
            *_, last = csv.DictReader(file)
        key = next(iter(ui.panel(SrmrPanel).tiles))
        assert float(last[key]) == pytest.approx(ui.history.latest.scores[key], abs=1e-4)
        assert f'stroke="{theme.THEMES[LIGHT].blue}"' in (tmp_path / "SRMR.svg").read_text("utf-8")
        assert float(last[f"{key}.low"]) < float(last[key]) < float(last[f"{key}.high"])


@signals.not_on_windows("wide screen under Wine")
def test_presenting_is_full_screen_with_larger_type_and_the_help_lists_the_keys(ui):
    ui.play("headset", "headset", 3)
    height = ui.panel(SrmrPanel).tiles[KEY].height()
    ui.press("P")
    assert ui.window.isFullScreen()
    assert not ui.window.tools.isVisible()
    assert (
        ui.panel(SrmrPanel).tiles[KEY].height() >= height * ui.window.screen().size().height() / 720
    )
    ui.press("H")
    assert ui.window.help.keys["R"] == "Start or stop recording"
    ui.press("Esc")
    ui.press("Esc")
    assert ui.window.tools.isVisible()


def test_one_clipped_sample_lights_the_clip_lamp(ui, wav):
    x = signals.speech(2)
    x[9000] = 1
    ui.play(Choice("file", str(wav("a.wav", x))), "single")
    assert ui.window.time_bar.meters[0].clipped


def test_the_chain_rests_until_someone_tunes(ui, wav):
    ui.start(Choice("file", str(wav("worn.wav", signals.noisy_headset(20)))), "headset", 4)
    assert ui.history.latest.reasons["enhanced.quality"] == "chain not in use"
    ui.press("2")
    ui.skip(4)
    assert ui.history.latest.scores["enhanced.quality"] > 0


def test_a_compilation_shows_a_progress_bar(ui, monkeypatch):
    go_on = threading.Event()

    def compile_and_wait():
        numba.njit(lambda: 1)()
        go_on.wait(60)

    monkeypatch.setattr(ui.window.sessions, "_warm_up", compile_and_wait)
    ui.window.sessions.start(ui.window.sessions.plan)
    ui.until(ui.window.compiling.isVisible)
    assert 0 < ui.window.compiling.value() < ui.window.compiling.maximum()
    assert "Compiling" in ui.message
    go_on.set()
    ui.until(lambda: ui.window.context and ui.window.compiling.isHidden())
