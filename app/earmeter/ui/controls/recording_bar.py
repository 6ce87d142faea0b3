"""Recording, saving what was just heard, and markers."""

import os
from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from earmeter.engine.monitor import MOST_LABEL
from earmeter.engine.reading import Event
from earmeter.engine.recent_audio import RECENT_S
from earmeter.sinks.recorder import Recorder, save_recent
from earmeter.text import clock
from earmeter.ui.state.context import Context
from earmeter.ui.state.job import Job
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.widgets import button, row


class RecordingBar(QWidget):
    def __init__(self, preferences: Preferences, say: Callable[[str], None]) -> None:
        super().__init__()
        self._preferences, self._say = preferences, say
        self.context: Context | None = None
        self.recorder: Recorder | None = None
        self.latest: Path | None = None
        """The folder of the recording that runs, or else of the last one."""
        self._saving: list[tuple[Job[float], Path]] = []
        self._markers = count(1)
        self.record = button(
            "● Record", self.toggle, "Every channel, the readings and the markers (R)", True
        )
        self.save = button(f"Save {RECENT_S} s", self.save_last, "Keep what was just heard (S)")
        self.label = QLineEdit(placeholderText="Marker (M)", maxLength=MOST_LABEL)
        self.label.setMinimumWidth(84)
        self.label.setMaximumWidth(160)
        self.label.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or it would swallow the keys
        self.label.returnPressed.connect(self.mark)
        self.setLayout(row(self.record, self.save, self.label))

    @property
    def status(self) -> str:
        """A line that shows the recording even while the button is hidden."""
        return f"● Recording {clock(self.recorder.seconds)}" if self.recorder else ""

    def toggle(self) -> None:
        if not (context := self.context):
            return
        session = context.session
        if recorders := [sink for sink in session.sinks if isinstance(sink, Recorder)]:
            for recorder in recorders:
                session.remove(recorder)
            if self.recorder:
                return
        if not session.ended:
            folder = self._new_folder()
            session.add(lambda: Recorder.of(session, folder))

    def save_last(self) -> None:
        if context := self.context:
            folder = self._new_folder()
            self._saving.append(
                (
                    Job(lambda: save_recent(context.tuning.recent_audio, context.session, folder)),
                    folder,
                )
            )

    def mark(self) -> None:
        if self.context:
            self.context.session.send(
                Event("marker", self.label.text().strip() or f"Marker {next(self._markers)}")
            )
        self.label.clear()
        self.label.clearFocus()

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Keep recordings in", str(self._home)):
            self._preferences.recordings = folder

    def finish(self) -> None:
        """Quitting must not cut a save short."""
        for job, _ in self._saving:
            job.thread.join(20)

    def tick(self) -> None:
        running = Recorder.running_in(self.context.session) if self.context else None
        if self.recorder and self.recorder is not running:
            self._say(
                self.recorder.problem
                or f"Recorded {clock(self.recorder.seconds)} in {self.recorder.folder}"
            )
        self.recorder, self.latest = running, running.folder if running else self.latest
        self.record.setChecked(running is not None)
        self.record.setText("■ Stop" if running else "● Record")
        for job, folder in [item for item in self._saving if item[0].done]:
            self._saving.remove((job, folder))
            self.latest = self.latest if job.error else folder
            self._say(job.error or f"Saved the last {job.result:.0f} s in {folder}")

    @property
    def _home(self) -> Path:
        return Path(self._preferences.recordings or user_documents_path() / "earmeter")

    def _new_folder(self) -> Path:
        stamp, taken = f"{datetime.now():%Y-%m-%d %H.%M.%S}", [folder for _, folder in self._saving]
        taken += [self.recorder.folder] if self.recorder else []
        folders = (self._home / (f"{stamp} ({n})" if n > 1 else stamp) for n in count(1))
        return next(
            folder for folder in folders if folder not in taken and not os.path.lexists(folder)
        )
