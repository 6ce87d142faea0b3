"""Opens the window and runs it until it closes."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from earmeter.errors import InputError
from earmeter.plan import Plan
from earmeter.ui.shell.window import Window

_SWITCH_S = 0.0005
_SETTLED_MS, _COLLECT_MS = 100, 2000


def keep_smooth(window: Window) -> None:
    """Settings of the whole process, without which frames are dropped or Qt crashes."""
    # The analysis gives up the GIL for every kernel, and by default would wait 5 ms to get it back.
    sys.setswitchinterval(_SWITCH_S)
    # Left to itself the collector runs on any thread, and Qt's objects must end on the window's.
    gc.disable()
    gc.freeze()
    timer = QTimer(window, interval=_COLLECT_MS)
    timer.timeout.connect(gc.collect)
    timer.start()
    window.rebuilt.connect(lambda: QTimer.singleShot(_SETTLED_MS, _collect))


def _collect() -> None:
    """A full collection walks all of numba and Qt. So do one only when the panels change."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def launch(plan: Plan | None, screenshot: Path | None = None, present: bool = False) -> None:
    """With no plan it starts with the set-up."""
    app = QApplication.instance() or QApplication(["earmeter"])
    keep_smooth(window := Window())
    failures: list[str] = []

    def finish(error: str) -> None:
        if error:
            failures.append(error)
        elif screenshot:
            app.processEvents()
            if not window.grab().save(str(screenshot), "PNG"):
                failures.append(f"cannot write {screenshot}")
        window.close()

    if plan and (plan.duration_s is not None or screenshot):
        window.sessions.ended.connect(finish)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.quit())
    window.show()
    if present:
        window.present()
    if plan:
        window.sessions.start(plan, real_time=screenshot is None)
    else:
        window.start_afresh()
    app.exec()
    window.close()
    if failures:
        raise InputError(failures[0])
