"""Each caption of the tour and the demo, against the numbers that are on screen at its end."""

from dataclasses import replace
from math import nan

import pytest

from earmeter.sources import demo_scripts
from earmeter.sources.choice import Choice
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.conditions import ConditionsPanel
from earmeter.ui.panels.intelligibility import IntelligibilityPanel

SRMR, QUALITY, OUTER = "iem.srmr-iem", "iem.quality", "oem.srmr-norm"
SEAL, ALARM = "iem.attenuation", "lost its seal"
BOTH, BETTER, LEFT, RIGHT = (
    f"intelligibility{end}" for end in ("", ".better-ear", ".left", ".right")
)


class Screen(dict):
    """The numbers of the panels that a caption speaks of, while presenting."""

    def __init__(self, ui):
        panels = [panel for panel in ui.window.panel_area.docks if panel.isVisible()]
        tiles = [tile for panel in panels for tile in panel.findChildren(Tile)]
        self.update({t.key: nan if t.number == "–" else float(t.number.lstrip("≈")) for t in tiles})
        self.held, self.message = {t.key for t in tiles if t.held}, ui.message
        self.panels = {panel.title for panel in panels}
        for panel in (panel for panel in panels if isinstance(panel, ConditionsPanel)):
            self.update(panel.bars.values)


def screens(ui, kind, scene, steps):
    """The script is played once, and held for a look just before the end of each step."""
    ui.start(Choice(kind, scene), scene)
    ui.press("P")
    found, end_s, session = [], 0, ui.window.context.session
    for step in steps:
        end_s += step.seconds * 16000 // 512 * 0.032
        session.hurry_until_s = end_s - 0.8
        ui.until(lambda: not session.hurrying and ui.history.end_s >= session.hurry_until_s)
        with session._busy:
            ui.settle()
            found.append(Screen(ui))
            assert step.caption in ui.message
            assert (found[-1].panels, ui.flaws()) == (set(step.focus), [])
    return found


def test_the_headset_tour(ui):
    _, _, measured, _, _, five, slipped, leaky, back = screens(
        ui, "tour", "headset", demo_scripts.HEADSET_TOUR
    )
    srmr, quality = ({name: five[name][n] for name in demo_scripts.CONDITIONS} for n in (0, 1))
    assert quality["Mouth"] > 80
    assert quality["In-ear"] < quality["Mouth"] - 15
    assert 10 < measured[SEAL] < 20
    assert srmr["Noisy"] < 0.75 * srmr["In-ear"]  # it is 0.63 of it in the paper's recordings
    assert quality["Noisy"] < quality["In-ear"] - 25
    assert srmr["Denoised"] > 1.3 * srmr["Noisy"]
    assert quality["Denoised"] > quality["Noisy"] + 8
    assert srmr["Extended"] < 0.93 * srmr["Denoised"]
    assert (ALARM in slipped.message, slipped[SEAL] < measured[SEAL] - 10) == (True, True)
    assert leaky["iem.snr"] < 5
    assert leaky["enhanced.quality"] > leaky[QUALITY] + 5
    assert (ALARM in back.message, back[SEAL]) == (False, pytest.approx(measured[SEAL], abs=2))


def test_the_headset_demo(ui):
    quiet, pause, measured, noisy, slipped, leaky, drowned, back, again = screens(
        ui, "demo", "headset", demo_scripts.HEADSET
    )
    assert (quiet[SRMR] > 1.7, quiet[QUALITY] > 50) == (True, True)
    assert (SRMR in pause.held, pause[SRMR]) == (True, pytest.approx(quiet[SRMR], rel=0.1))
    assert 10 < measured[SEAL] < 20
    assert noisy[OUTER] / quiet[OUTER] < noisy["iem.srmr-norm"] / quiet["iem.srmr-norm"] - 0.3
    assert slipped[SEAL] < measured[SEAL] - 10
    assert (leaky[SRMR] < 0.6 * noisy[SRMR], leaky[QUALITY] < noisy[QUALITY] - 4) == (True, True)
    assert (drowned[SRMR], drowned[QUALITY]) == (nan, nan)
    assert (ALARM in back.message, back[SEAL]) == (False, pytest.approx(measured[SEAL], abs=2))
    assert (again[SRMR] > 2 * leaky[SRMR], again[QUALITY] > leaky[QUALITY] + 15) == (True, True)


def test_the_binaural_tour_which_holds_the_demos_steps(ui):
    steps = demo_scripts.BINAURAL_TOUR
    assert [replace(s, caption="") for s in steps[:4]] == [
        replace(s, caption="") for s in demo_scripts.BINAURAL
    ]
    faint, ahead, on_the_right, on_the_left, finale = screens(ui, "tour", "binaural", steps)
    assert faint[BOTH] >= 95
    assert (ahead[BOTH] < 60, ahead[LEFT]) == (True, pytest.approx(ahead[RIGHT], abs=3))
    assert on_the_right[LEFT] > max(on_the_right[RIGHT], ahead[LEFT]) + 30
    assert on_the_left[RIGHT] > max(on_the_left[LEFT], ahead[RIGHT]) + 30
    assert finale[BETTER] < min(on_the_left[BETTER], on_the_right[BETTER]) - 25
    assert all(value > 0 for value in finale.values())
    tiles = ui.panel(IntelligibilityPanel).tiles
    assert tiles[BETTER].height() > 1.5 * tiles[LEFT].height()
