"""Opens the window and runs it until it closes."""

import signal
from pathlib import Path

from PySide6.QtWidgets import QApplication

from earmeter.engine.rig import Rig
from earmeter.errors import InputError
from earmeter.sources.choice import Choice
from earmeter.ui.window import Window


def launch(choice: Choice, rig: Rig, duration_s: float | None, screenshot: Path | None) -> None:
    app = QApplication.instance() or QApplication(["earmeter"])
    window = Window()
    failures: list[str] = []

    def finish(error: str) -> None:
        if error:
            failures.append(error)
        elif screenshot:
            app.processEvents()
            if not window.grab().save(str(screenshot), "PNG"):
                failures.append(f"cannot write {screenshot}")
        window.close()

    if duration_s is not None or screenshot:
        window.ended.connect(finish)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.quit())
    window.show()
    window.listen(choice, rig, duration_s, real_time=screenshot is None)
    app.exec()
    window.close()
    if failures:
        raise InputError(failures[0])
