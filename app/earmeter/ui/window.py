"""The window: it starts and stops sessions, and moves every part of itself on once a frame."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QVBoxLayout, QWidget

from earmeter.engine.rig import Rig
from earmeter.engine.rig_files import load_rig
from earmeter.outputs import forget_files
from earmeter.sinks.plan import Plan
from earmeter.sources.choice import Choice
from earmeter.sources.demo import SCENES
from earmeter.sources.devices import Device, list_devices
from earmeter.sources.folders import recording_at, track_order
from earmeter.tuning.bench import Snapshot
from earmeter.ui import theme
from earmeter.ui.context import Context
from earmeter.ui.desk import Desk
from earmeter.ui.feed import Feed
from earmeter.ui.help_overlay import HelpOverlay
from earmeter.ui.job import Job
from earmeter.ui.listening_bar import ListeningBar
from earmeter.ui.memory import Memory
from earmeter.ui.menus import add_menus
from earmeter.ui.message_line import MessageLine
from earmeter.ui.panels.panel import Work
from earmeter.ui.picker import Picker
from earmeter.ui.recording_bar import RecordingBar
from earmeter.ui.setup_view import SetupView
from earmeter.ui.time_bar import TimeBar
from earmeter.ui.time_view import TimeView
from earmeter.ui.widgets import button, row

FRAME_MS = 32

_PRESENTING_SIZE = QSize(1200, 640)  # what has to fit, at the larger scale


class Window(QMainWindow):
    ended = Signal(str)
    """The source has ended, with this error if any."""
    rebuilt = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.memory = Memory.load()
        theme.apply(self.memory.theme, 1)
        self.setWindowTitle("earmeter")
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # a click beside a box gives the keys back
        if not self.restoreGeometry(self.memory.geometry):
            self.resize(QSize(1440, 880).boundedTo(self.screen().availableSize()))
        self.context: Context | None = None
        self.desk: Desk | None = None
        self.time_bar: TimeBar | None = None
        self.help: HelpOverlay | None = None
        self.presenting = self._told_end = self._first_run = False
        self._feed: Feed | None = None
        self._plan, self._real_time = Plan(Choice("demo", "headset"), load_rig("headset")), True
        self._setting_up: tuple[Choice, Rig | None] = self._plan.choice, None
        self._work: Work = "Monitor"
        self._snapshots: tuple[Snapshot, ...] = ()
        self._devices: list[Device] | None = None
        self._scanning: Job[tuple[list[Device], list[Device]]] | None = None

        self.message, self.picker, self.setup = MessageLine(), Picker(), SetupView(self.memory)
        self.recording = RecordingBar(self.memory, self.message.flash)
        self.listening = ListeningBar(self.memory, self.message.flash)
        works: tuple[Work, ...] = "Monitor", "Tune"
        self.works = {w: button(w, partial(self.take_up, w), checkable=True) for w in works}
        self.offer = button("No microphone was found: open a file…", self.open_file)
        self.tools, page = QWidget(), QWidget()
        self.tools.setLayout(
            row(*self.works.values(), None, self.picker, None, self.listening, None, self.recording)
        )
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(4, 2, 4, 0)
        self._column.setSpacing(2)
        self._column.addWidget(self.tools)
        self._column.addLayout(row(self.message, self.offer))
        self._column.addWidget(self.setup, 1000)
        self._column.addStretch(1)
        self.setCentralWidget(page)
        self.setup.hide()
        self.offer.hide()
        self._actions = add_menus(self)
        self._connect()
        self.scan()
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.tick)
        self._timer.start()

    def _connect(self) -> None:
        for view in (self.picker, self.setup):
            view.chosen.connect(self._chosen)
            view.file_wanted.connect(self.open_file)
        self.picker.refused.connect(self.message.flash)
        self.picker.setup_wanted.connect(self.set_up)
        self.picker.device_wanted.connect(self.set_up)
        self.setup.scan_wanted.connect(self.scan)

    def listen(self, plan: Plan, real_time: bool = True, adapt: bool = False) -> None:
        """Start a session in place of whatever is running."""
        self._stop()
        forget_files()
        self.setup.hide()
        self.offer.hide()
        self.message.clear()
        self.picker.display(plan.choice, plan.rig)
        self._plan, self._real_time, self._told_end = plan, real_time, False
        self._feed = Feed(plan, real_time, adapt, self.memory)

    def switch(self, plan: Plan, adapt: bool = False) -> None:
        """At the user's wish. OSC and LSL carry over, and a recording is never cut short."""
        if self.recording.recorder:
            return self.message.flash("Stop the recording first (R)")
        outlets = replace(self._plan.outlets, record=None, listen=None, output="default")
        return self.listen(replace(plan, outlets=outlets), self._real_time, adapt)

    def set_up(self, choice: Choice | None = None) -> None:
        if self.recording.recorder:
            return self.message.flash("Stop the recording first (R)")
        self._stop()
        self.offer.hide()
        self.setup.show()
        wanted = choice or self._plan.choice
        self._setting_up = wanted, self._plan.rig if wanted == self._plan.choice else None
        self.setup.offer(self._devices, *self._setting_up)
        return None

    def start_afresh(self) -> None:
        """On a first run: the set-up, or the demo if there turns out to be no microphone."""
        self._first_run = True
        self.set_up()

    def scan(self) -> None:
        self._scanning = self._scanning or Job(lambda: (list_devices(), list_devices(output=True)))

    def open_file(self) -> None:
        self._play(QFileDialog.getOpenFileNames(self, "Play a file, or the tracks of one take")[0])

    def open_recording(self) -> None:
        self._play(
            [path for path in [QFileDialog.getExistingDirectory(self, "Open a recording")] if path]
        )

    def seek(self, time_s: float) -> None:
        """Backwards it starts again, and hurries there, so that the readings are the same."""
        if self.context and not self.context.session.ended and time_s >= self.context.history.end_s:
            self.context.session.hurry_until_s = time_s
        else:
            self._chosen(self._plan.choice, self._plan.rig, time_s)

    def take_up(self, work: Work) -> None:
        if self.desk:
            self.desk.take_up(work)
        self._work = self.desk.work if self.desk else work
        for name, made in self.works.items():
            made.setChecked(name == self._work)
            made.setEnabled(bool(self.desk and name in self.desk.works))

    def change_theme(self) -> None:
        self.memory.theme = "light" if self.memory.theme == "dark" else "dark"
        self._restyle()

    def present(self) -> None:
        self._clear()
        self.presenting = not self.presenting
        for part in (self.menuBar(), self.tools):
            part.setVisible(not self.presenting)
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
        self._restyle()

    def toggle_help(self) -> None:
        was_open, old, self.help = bool(self.help and self.help.isVisible()), self.help, None
        if old:
            old.hide()
            old.deleteLater()
        if not was_open:
            self.help = HelpOverlay(self, self._actions)
            self.help.show()

    def escape(self) -> None:
        if self.help and self.help.isVisible():
            self.toggle_help()
        elif self.presenting:
            self.present()
        elif self.setup.isVisible():
            self.switch(self._plan)

    def tick(self) -> None:
        if self._scanning and self._scanning.done:
            self._found(*self._scanning.result or ([], []))
        feed, finished = self._feed, bool(self._feed and self._feed.job.done)
        if feed and feed.running and not self.context:
            self._begin(feed)
        if context := self.context:
            context.view.advance()
            context.tuner.poll()
        for part in (self.setup, self.desk, self.time_bar, self.listening, self.recording):
            if part:
                part.tick()
        self.picker.setEnabled(not self.recording.recorder)
        self.message.follow(feed, self.context, self.recording.status)
        if feed and finished and not self._told_end:
            self._end(feed)

    def _begin(self, feed: Feed) -> None:
        assert feed.running
        (session, bench, history), self._plan = feed.running, feed.plan
        bench.keep(self._snapshots)
        self.context = Context(
            session, bench, history, TimeView(history), self.memory, self.message.flash
        )
        self.recording.context, outlets = self.context, self._plan.outlets
        self.picker.display(self._plan.choice, self._plan.rig)
        self.listening.use(self.context, outlets.listen, outlets.output)
        # A demo or a timed run is no set-up to come back to.
        if self._plan.choice.kind == "device":
            self.memory.keep_calibration(session.source.name, self._plan.rig)
            if self._plan.duration_s is None:
                self.memory.use(self._plan.choice, self._plan.rig)
        self._work = (
            "Tune" if self._plan.rig.origin == "tuning" or self._plan.rig.plugins else self._work
        )
        self._build()

    def _end(self, feed: Feed) -> None:
        self._told_end, error, plan = True, feed.job.error, self._plan
        if error and self.context and (last := self.context.history.latest):
            # No number may stay up as if it were still being measured.
            self.context.history.add(
                last.blanked(), [None] * len(self.context.session.source.known)
            )
            self.tick()
        elif error:
            self.set_up()
            self.message.flash(error, lasting=True)
        elif plan.choice.kind == "tour" and plan.duration_s is None:
            scene = [*SCENES, *SCENES][list(SCENES).index(plan.choice.name) + 1]
            self.switch(Plan(Choice("tour", scene), load_rig(scene)))
        self.ended.emit(error)

    def _found(self, inputs: list[Device], outputs: list[Device]) -> None:
        self._scanning, self._devices = None, inputs
        first_run, self._first_run = self._first_run, False
        self.picker.list_devices(inputs)
        self.listening.list_outputs(outputs)
        if first_run and not inputs and not self._feed:
            self.listen(self._plan)
            self.offer.show()
        elif not self.setup.isHidden():
            self.setup.offer(inputs, *self._setting_up)

    def _chosen(self, choice: Choice, rig: Rig, start_s: float = 0) -> None:
        """What has been tuned stays, as long as the preset does."""
        if (
            self.context
            and self.context.bench.can_undo
            and (choice, rig.origin) == (self._plan.choice, self._plan.rig.origin)
        ):
            rig = rig.with_chain().with_values(self.context.bench.values)
        self.switch(Plan(choice, rig, start_s=start_s))

    def _play(self, paths: list[str]) -> None:
        if paths:
            first, *tracks = sorted(paths, key=track_order)
            rig, before = self._plan.rig, self._plan.choice
            if before.kind != "file" or recording_at(Path(before.name)):
                rig = load_rig(rig, calibration={})  # that was of other microphones
            self.switch(Plan(Choice("file", first, None, tuple(tracks)), rig), adapt=True)

    def _restyle(self) -> None:
        self._clear()
        screen = self.screen().size()
        room = min(
            screen.width() / _PRESENTING_SIZE.width(), screen.height() / _PRESENTING_SIZE.height()
        )
        theme.apply(self.memory.theme, max(1, room) if self.presenting else 1)
        self.message.set_size(22 if self.presenting else 15, 1.6)
        self._build()

    def _build(self) -> None:
        if self.context:
            self.desk, self.time_bar = (
                Desk(self, self.context, self._work),
                TimeBar(self.context, self.seek),
            )
            self._column.insertWidget(2, self.desk, 1000)
            self._column.insertWidget(3, self.time_bar)
            self.time_bar.setVisible(not self.presenting)
        self.take_up(self._work)
        self.rebuilt.emit()

    def _clear(self) -> None:
        if self.desk and not self.presenting:
            self.desk.remember()
        if self.desk and self.time_bar:
            self.desk.discard()
            self.time_bar.hide()
            self.time_bar.deleteLater()
        self.desk = self.time_bar = None

    def _stop(self) -> None:
        self._clear()
        self.setup.stop()
        self.listening.use(None)
        if self.context:
            self.context.tuner.cancel()
            self._snapshots = self.context.bench.snapshots
            if self.context.bench.can_undo:  # what has been tuned outlasts a seek or a set-up
                rig = self._plan.rig.with_chain().with_values(self.context.bench.values)
                self._plan = replace(self._plan, rig=rig)
        if self._feed:
            self._feed.stop()
        self._feed = self.context = self.recording.context = None
        self.take_up(self._work)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:  # noqa: N802
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:  # noqa: N802
        self._play([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def resizeEvent(self, _: QResizeEvent) -> None:  # noqa: N802
        if self.help:
            self.help.setGeometry(self.rect())

    def closeEvent(self, event: QCloseEvent) -> None:  # noqa: N802
        if self._timer.isActive():
            self._timer.stop()
            self._stop()
            self.recording.finish()
            if not self.presenting:
                self.memory.geometry = bytes(self.saveGeometry().data())
            self.memory.save()
        event.accept()
