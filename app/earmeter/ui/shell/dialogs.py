"""The jobs that ask the user something first: calibration, hearing, plug-ins and reports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from earmeter.outputs import require_no_input
from earmeter.sinks.report import save_report
from earmeter.sources.recording import Recording
from earmeter.ui.controls.calibration_dialog import CalibrationDialog
from earmeter.ui.controls.hearing_dialog import HearingDialog
from earmeter.ui.controls.recording_bar import RecordingBar
from earmeter.ui.controls.saving import save_as
from earmeter.ui.state.sessions import Sessions


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


class Dialogs:
    def __init__(
        self,
        window: QWidget,
        sessions: Sessions,
        recording: RecordingBar,
        say: Callable[[str], None],
    ) -> None:
        self._window, self._sessions, self._recording, self._say = window, sessions, recording, say

    def calibrate(self) -> None:
        sessions = self._sessions
        if not (context := sessions.context):
            self._say("Start the input first, so that its microphones can be heard")
        elif sessions.may_stop():
            _open(CalibrationDialog(self._window, context, sessions.plan.rig, sessions.calibrate))

    def hearing(self) -> None:
        sessions = self._sessions
        if not sessions.plan.rig.ears:
            self._say("Hearing counts for intelligibility, which needs two ears")
        elif sessions.may_stop():
            rig, measured_db = sessions.plan.rig, sessions.attenuation_db
            _open(HearingDialog(self._window, rig, measured_db, sessions.calibrate))

    def load_plugin(self) -> None:
        if path := QFileDialog.getOpenFileName(self._window, "Load a plug-in", "", "*.py")[0]:
            self._sessions.load_plugins(Path(path))

    def report(self) -> None:
        """Of the recording that is playing, or else the latest, or else one that is chosen."""
        source = self._sessions.context.session.source if self._sessions.context else None
        folder = source.folder if isinstance(source, Recording) else self._recording.latest
        if not folder:
            title = "Nothing has been recorded yet: choose a recording for the report"
            if not (chosen := QFileDialog.getExistingDirectory(self._window, title)):
                return
            folder = Path(chosen)
        write = partial(_write_report, folder)
        save_as(self._window, "Save a report", f"{folder}.html", "*.html", write, self._say)


def _write_report(folder: Path, path: Path) -> None:
    recording = Recording(folder)
    require_no_input(path)
    save_report(recording, path)
