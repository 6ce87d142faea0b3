"""Finds out whether a window can open, without loading Qt: it aborts the process if not."""

import os
import subprocess
import sys

_PROBE = "from PySide6.QtGui import QGuiApplication; QGuiApplication([])"


def display_problem() -> str | None:
    if sys.platform != "linux":
        return None
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        return "there is no display"
    if subprocess.run(
        [sys.executable, "-P", "-c", _PROBE], capture_output=True, check=False
    ).returncode:
        return "Qt cannot open the display (it is gone, or a system library is missing)"
    return None
