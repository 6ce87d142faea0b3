"""Nothing is cut off or overlaps."""

import os
import subprocess
import sys

import numpy as np
import pytest

from earmeter.sources.choice import Choice
from tests import signals


def source(rig, history, wav):
    if history == "full" and rig != "both":
        return rig, 27.5 if rig == "headset" else 14
    ears = sum(signals.scene(60, 5, 6))
    audio = {"full": np.hstack((0.1 * ears, ears))[:, [0, 2, 1, 3]], "empty": np.zeros((1100, 4))}
    return Choice("file", str(wav("a.wav", audio.get(history, np.full((32000, 4), np.nan))))), None


@pytest.mark.parametrize("history", ["full", "empty", "all gap"])
@pytest.mark.parametrize("rig", ["headset", "binaural", "both"])
def test_in_either_theme_at_either_size(ui, wav, rig, history):
    choice, duration_s = source(rig, history, wav)
    ui.play(choice, rig, duration_s)
    screen = ui.window.screen().size()
    for size in dict.fromkeys(
        (min(w, screen.width()), min(h, screen.height())) for w, h in ((1280, 720), (1920, 1080))
    ):
        ui.resize(*size)
        for key in "321D321D":
            ui.press(key)
            assert (ui.window.size().toTuple(), ui.flaws()) == (size, [])


def test_the_set_up_the_help_and_presenting(ui, wav):
    ui.resize(1280, 720)
    ui.play(Choice("file", str(wav("a.wav", np.zeros((48000, 32))))), "both")
    for key in ("H", "H", "U"):
        ui.press(key)
        ui.until(lambda: ui.window.setup.isHidden() or ui.window.setup.meters)
        assert ui.flaws() == []
    for scene in ("headset", "binaural"):
        ui.play(scene, scene, 9)
        ui.press("P")
        ui.resize(*ui.window.screen().size().toTuple())
        assert (ui.window.size(), ui.flaws()) == (ui.window.screen().size(), [])
        ui.press("P")


def test_at_200_per_cent():
    """On a screen of 2560 by 1440, which then has the room of 1280 by 720."""
    arguments = (
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "full and not binaural",
    )
    done = subprocess.run(
        ["xvfb-run", "-a", "-s", "-screen 0 2560x1440x24 -noreset", sys.executable, *arguments],
        env=os.environ | {"QT_SCALE_FACTOR": "2", "QT_QPA_PLATFORM": "xcb"},
        capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert "2 passed" in done.stdout, done.stdout
