"""Makes the manual's pictures of the real window: ``python -m scripts.make_pictures``.

It needs a display, such as ``xvfb-run -s '-screen 0 1280x720x24'``.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from earmeter.measures.quality import Quality
from earmeter.plan import Plan
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.demo import Demo
from earmeter.sources.demo_scripts import Step
from earmeter.ui.panels.fit_check import FitCheckPanel
from earmeter.ui.shell.launch import keep_smooth
from earmeter.ui.shell.window import Window
from earmeter.ui.state.context import Context

FOLDER = Path(__file__).parents[1] / "docs" / "images"
_STEP_S, _FRAME_MS, _SMALL = 1.0, 220, (960, 540)


def _wait(milliseconds: int) -> None:
    QTimer.singleShot(milliseconds, QApplication.exit)
    QApplication.exec()


def _until(condition: Callable[[], object]) -> None:
    while not condition():
        _wait(10)
    _wait(80)


def _start(window: Window, choice: Choice, time_s: float, rig: Rig | None = None) -> Context:
    window.sessions.start(Plan(choice, rig or load_rig(choice.name), start_s=time_s))
    _until(lambda: window.context and window.context.history.end_s > time_s)
    assert window.context
    return window.context


def _skip(window: Window, seconds: float) -> None:
    context = window.context
    assert context
    context.session.hurry_until_s = context.history.end_s + seconds
    _until(lambda: not context.session.hurrying)


def _picture(window: Window) -> Image.Image:
    shot = window.grab().toImage()
    return Image.frombytes(
        "RGB", (shot.width(), shot.height()), bytes(shot.constBits()), "raw", "BGRX"
    )


def stills(window: Window) -> None:
    for scene, time_s in (("headset", 25), ("binaural", 21)):
        _start(window, Choice("demo", scene), time_s)
        _picture(window).save(FOLDER / f"{scene}.png", optimize=True)
    context = _start(window, Choice("tour", "headset"), 32)
    demo = context.session.source
    assert isinstance(demo, Demo)
    demo.play(Step(0, "Auto-tune has found better settings than the first try", demo.settings))
    window.switch_to("Tune")
    context.tuning.freeze()
    context.tuning.set({"canceller.amount": 0.2, "extender.gain_db": -15})
    context.tuning.snapshot("First try")
    context.tuner.start(Quality(), 200, 0)
    _until(lambda: not context.tuner.searching)
    context.tuning.snapshot("Tuned")
    _wait(300)
    _picture(window).save(FOLDER / "tuning.png", optimize=True)
    window.switch_to("Monitor")


def fit_check(window: Window) -> None:
    calibrated = load_rig("headset", calibration={"iem": 120, "oem": 120})
    session = _start(window, Choice("tour", "headset"), 32, calibrated).session
    assert isinstance(session.source, Demo)
    window.switch_to("Fit")
    _wait(300)
    panel = next(panel for panel in window.findChildren(FitCheckPanel) if panel.isVisible())
    panel.target.setValue(10)
    for loss_db in (0, 14, 0):
        session.source.steer(talking=False, seal_loss_db=loss_db)
        _skip(window, 1)
        panel.new_wearer.click()
        _skip(window, 8)
    _picture(window).save(FOLDER / "fit.png", optimize=True)
    window.switch_to("Monitor")


def tour(window: Window) -> None:
    frames = []
    window.present()
    for scene, first_s, last_s in (("headset", 3, 38), ("binaural", 8, 29)):
        context = _start(window, Choice("tour", scene), first_s)
        while context.history.end_s < last_s:
            _skip(window, _STEP_S)
            frames.append(_picture(window).resize(_SMALL, Image.Resampling.LANCZOS))
    samples = Image.fromarray(np.vstack([np.asarray(frame) for frame in frames[::4]]))
    palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(FOLDER / "tour.gif", save_all=True, append_images=rest, duration=_FRAME_MS, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_CONFIG_HOME"]:
        app, window = QApplication([]), Window()
        keep_smooth(window)
        window.resize(1280, 720)
        window.show()
        stills(window)
        fit_check(window)
        tour(window)
        window.close()
