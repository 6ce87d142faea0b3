import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

import earmeter
from earmeter.engine.rig import load_rig
from earmeter.sources.choice import Choice
from earmeter.ui import memory
from earmeter.ui.band_snr_panel import BandSnrPanel
from earmeter.ui.earpiece_panel import EarpiecePanel
from earmeter.ui.headset_panel import HeadsetPanel
from earmeter.ui.history import MASKED
from earmeter.ui.intelligibility_panel import IntelligibilityPanel
from earmeter.ui.levels_panel import LevelsPanel
from earmeter.ui.spectrum_panel import SpectrumPanel
from earmeter.ui.srmr_panel import SrmrPanel
from earmeter.ui.window import Window
from tests import signals, sound_card

KEY = "iem.srmr-iem"


@pytest.fixture
def window(qtbot):
    made = Window()
    qtbot.addWidget(made)
    made.show()
    return made


@pytest.fixture
def play(window, qtbot):
    def run(choice, preset, duration_s=None):
        with qtbot.waitSignal(window.ended, timeout=120_000):
            window.listen(choice, load_rig(preset), duration_s, real_time=False)
        return {type(panel): panel for panel in window.panels}

    return run


def test_the_headset_scene_shows_its_scores_and_their_spectrum(window, play):
    panels = play(Choice("demo", "headset"), "headset", 5.5)
    assert set(panels) == {SrmrPanel, SpectrumPanel, HeadsetPanel, EarpiecePanel, LevelsPanel}
    reading, scores, spectrum = window.history.latest, panels[SrmrPanel], panels[SpectrumPanel]
    assert {key: tile.value.text() for key, tile in scores.tiles.items()} == {
        key: f"{reading.scores[key]:.2f}" for key in (KEY, "iem.srmr-norm", "oem.srmr-norm")
    }
    assert [axis for axis, _ in scores.traces.values()] == [0, 1, 1]
    assert scores.traces[KEY][1].fresh.getData()[1][-1] == pytest.approx(reading.scores[KEY])
    cells = reading[KEY].detail.spectrum
    np.testing.assert_allclose(spectrum.image.image, 10 * np.log10(cells / cells.max()))
    assert (spectrum.scale.levels(), spectrum.divider.value()) == ((-15, 0), 4)
    spectrum.choice.setCurrentIndex(2)
    assert spectrum.scale.levels() == (-30, 0)
    assert panels[LevelsPanel].meters[0].text == f"{reading.levels[0].rms_db:.0f} dBFS"
    assert panels[LevelsPanel].dropouts.text() == "Dropouts: 0"


def test_a_held_value_is_marked_and_a_masked_one_is_gone(play):
    tile = play(Choice("demo", "headset"), "headset", 7.8)[SrmrPanel].tiles[KEY]
    assert (tile.status.text(), tile.value.isEnabled()) == ("held", False)
    assert float(tile.value.text()) > 1
    panels = play(Choice("demo", "headset"), "headset", 27.5)
    tile = panels[SrmrPanel].tiles[KEY]
    assert (tile.value.text(), tile.status.text()) == ("–", "masked by noise")
    assert panels[SrmrPanel].timeline.shades[MASKED].isVisible()
    assert not panels[SpectrumPanel].image.isVisible()


def test_a_slipped_earplug_raises_the_alarm_and_the_wearers_weights_are_saved(
    window, play, qtbot, monkeypatch, tmp_path
):
    panels = play(Choice("demo", "headset"), "headset", 19.9)
    reading, earpiece = window.history.latest, panels[EarpiecePanel]
    assert "lost its seal" in window.message.text()
    assert earpiece.bars.opts["height"] == list(reading["iem.attenuation"].detail.attenuation_db)
    assert (
        panels[HeadsetPanel].tiles["iem.attenuation"].value.text()
        == f"{reading.scores['iem.attenuation']:.0f} dB"
    )
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "me.toml"), ""))
    qtbot.mouseClick(earpiece.save, Qt.MouseButton.LeftButton)
    assert (
        len(earmeter.srmr(signals.speech(1), 16000, tmp_path / "me.toml").metric.weighting.gains_db)
        == 23
    )


def test_the_binaural_scene_shows_which_ear_is_better(window, play):
    panels = play(Choice("demo", "binaural"), "binaural", 21)
    estimate, bands = window.history.latest["intelligibility"].detail, panels[BandSnrPanel]
    tiles = panels[IntelligibilityPanel].tiles
    assert tiles["intelligibility.left"].value.text() == f"{estimate.left:.0%}"
    assert estimate.left > estimate.right
    assert not panels[IntelligibilityPanel].interval.path().isEmpty()
    np.testing.assert_array_equal(bands.bars[1].opts["height"], estimate.band_snr_db[1])
    assert {letter.toPlainText() for letter in bands.winners[6:]} == {"L"}
    assert "blind" in bands.subtitle.text()


def test_one_clipped_sample_lights_the_clip_lamp(play, wav):
    x = signals.speech(2)
    x[9000] = 1
    meter = play(Choice("file", str(wav("a.wav", x))), "single")[LevelsPanel].meters[0]
    assert meter.clipped


def test_a_fault_is_shown_as_plain_text_and_the_picker_recovers(window, play, qtbot):
    assert not play(Choice("file", "<b>absent.wav"), "single")
    assert window.message.text() == "<b>absent.wav: no such file"
    assert window.message.textFormat() == Qt.TextFormat.PlainText
    window.picker.source.activated.emit(window.picker.source.findText("Demo: binaural"))
    qtbot.waitUntil(lambda: "talker in front" in window.message.text(), timeout=60_000)
    assert window.picker.preset.currentText() == "binaural"


def test_the_picker_changes_channels_and_preset(window, qtbot, play):
    play(Choice("demo", "headset"), "headset", 0.2)
    window.picker.channels["iem"].setValue(2)
    qtbot.waitUntil(lambda: window.history.latest is not None)
    inner, outer = window.history.latest.levels
    assert inner.rms_db == outer.rms_db
    window.picker.preset.activated.emit(window.picker.preset.findText("both"))
    qtbot.waitUntil(lambda: "no channel 3" in window.message.text())
    assert len(window.picker.channels) == 4


def test_a_picked_device_is_remembered_and_its_loss_blanks_the_scores(monkeypatch, qtbot):
    with sound_card.pulse(monkeypatch) as server:
        window = Window()
        qtbot.addWidget(window)
        sources = window.picker.source
        qtbot.waitUntil(lambda: sources.findText("headset (ALSA)") >= 0, timeout=20_000)
        sources.activated.emit(sources.findText("headset (ALSA)"))
        qtbot.waitUntil(lambda: window.history.latest is not None, timeout=60_000)
        with qtbot.waitSignal(window.ended, timeout=20_000):
            server.kill()
        choice, rig = memory.recall()
    assert "stopped sending audio" in window.message.text()
    assert window.panels[0].tiles[KEY].status.text() == "gap"
    assert (choice, rig.channels) == (Choice("device", "headset (ALSA)"), {"iem": 1, "oem": 2})
