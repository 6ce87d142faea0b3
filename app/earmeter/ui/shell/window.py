"""The main window: it lays out its parts, and moves each of them on once a frame."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QResizeEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QProgressBar, QVBoxLayout, QWidget

from earmeter.settings.plugins import processors_among
from earmeter.settings.rig import Rig
from earmeter.sources.choice import Choice
from earmeter.sources.devices import Device, each_once, list_devices
from earmeter.ui import theme
from earmeter.ui.controls.listening_bar import ListeningBar
from earmeter.ui.controls.picker import Picker
from earmeter.ui.controls.recording_bar import RecordingBar
from earmeter.ui.controls.setup_view import SetupView
from earmeter.ui.controls.time_bar import TimeBar
from earmeter.ui.panels.panel import WORKS, Work
from earmeter.ui.plots import raster
from earmeter.ui.shell.dialogs import Dialogs
from earmeter.ui.shell.help_overlay import HelpOverlay
from earmeter.ui.shell.menus import Commands, add_menus
from earmeter.ui.shell.message_line import MessageLine
from earmeter.ui.shell.panel_area import PanelArea
from earmeter.ui.state.context import Context, Request
from earmeter.ui.state.job import Job
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.state.sessions import Sessions
from earmeter.ui.widgets import button, row

FRAME_MS = 32

_FRAME = QSize(16, 48)  # for the title bar and the borders that a window manager adds
_PRESENTING_SIZE = QSize(1200, 640)  # what has to fit, at the larger scale


class Window(QMainWindow):
    rebuilt = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.preferences = Preferences.load()
        theme.apply(self.preferences.theme, 1)
        self.setWindowTitle("earmeter")
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # a click beside a box gives the keys back
        if not self.restoreGeometry(self.preferences.geometry):
            self.resize(QSize(1440, 880).boundedTo(self.screen().availableSize() - _FRAME))
        self.panel_area: PanelArea | None = None
        self.time_bar: TimeBar | None = None
        self.help: HelpOverlay | None = None
        self.presenting = self._first_run = False
        self._work: Work = "Monitor"
        self._devices: list[Device] | None = None
        self._scanning: Job[tuple[list[Device], list[Device]]] | None = None

        self.message, self.picker, self.setup = MessageLine(), Picker(), SetupView(self.preferences)
        self.sessions = Sessions(self.preferences, self.message.flash, raster.warm_up)
        self._setting_up: tuple[Choice, Rig | None] = self.sessions.plan.choice, None
        self.recording = RecordingBar(self.preferences, self.message.flash)
        self.listening = ListeningBar(self.preferences, self.message.flash)
        self.works = {w: button(w, partial(self.switch_to, w), checkable=True) for w in WORKS}
        self.offer = button("No microphone was found: open a file…", self.open_file)
        self.compiling = QProgressBar(format="%v of at most %m")
        self.tools, page = QWidget(), QWidget()
        self.tools.setLayout(
            row(*self.works.values(), None, self.picker, None, self.listening, None, self.recording)
        )
        self._column = QVBoxLayout(page)
        self._column.setContentsMargins(4, 2, 4, 0)
        self._column.setSpacing(2)
        self._column.addWidget(self.tools)
        self._column.addLayout(row(self.message, self.compiling, self.offer))
        self._column.addWidget(self.setup, 1000)
        self._column.addStretch(1)
        self.setCentralWidget(page)
        self.setup.hide()
        self.offer.hide()
        self.compiling.hide()
        self.dialogs = Dialogs(self, self.sessions, self.recording, self.message.flash)
        self._actions = add_menus(
            self,
            Commands(
                self.sessions, self.recording, self.listening, lambda: self.panel_area,
                self.set_up, self.open_file, self.open_recording, self.switch_to,
                self.change_theme, self.present, self.toggle_help, self.escape,
                self.dialogs,
            ),
        )  # fmt: skip
        self._connect()
        self.scan()
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.tick)
        self._timer.start()

    def _connect(self) -> None:
        for view in (self.picker, self.setup):
            view.chosen.connect(self.sessions.choose)
            view.file_wanted.connect(self.open_file)
        self.picker.refused.connect(self.message.flash)
        self.picker.setup_wanted.connect(self.set_up)
        self.picker.device_wanted.connect(self.set_up)
        self.setup.scan_wanted.connect(self.scan)
        self.sessions.opening.connect(self._opening)
        self.sessions.began.connect(self._began)
        self.sessions.rechained.connect(self._rechained)
        # A panel that asks may be deleted by the answer, so its click has to end first.
        self.sessions.asked.connect(self._answer, Qt.ConnectionType.QueuedConnection)
        self.sessions.stopping.connect(self._stopping)
        self.sessions.failed_to_open.connect(self._failed_to_open)

    @property
    def context(self) -> Context | None:
        return self.sessions.context

    def set_up(self, choice: Choice | None = None) -> None:
        """Stop the session, and show the set-up page."""
        if not self.sessions.may_stop():
            return
        self.sessions.stop()
        self.offer.hide()
        self.setup.show()
        plan = self.sessions.plan
        wanted = choice or plan.choice
        self._setting_up = wanted, plan.rig if wanted == plan.choice else None
        self.setup.offer(self._devices, *self._setting_up)

    def start_afresh(self) -> None:
        """On a first run: the set-up, or the demo if there turns out to be no microphone."""
        self._first_run = True
        self.set_up()

    def scan(self) -> None:
        self._scanning = self._scanning or Job(
            lambda: (each_once(list_devices()), each_once(list_devices(output=True)))
        )

    def open_file(self) -> None:
        self.sessions.play(
            QFileDialog.getOpenFileNames(self, "Play a file, or the tracks of one take")[0]
        )

    def open_recording(self) -> None:
        self.sessions.play(
            [path for path in [QFileDialog.getExistingDirectory(self, "Open a recording")] if path]
        )

    def switch_to(self, work: Work) -> None:
        if self.panel_area:
            self.panel_area.switch_to(work)
        self._work = self.panel_area.work if self.panel_area else work
        for name, made in self.works.items():
            made.setChecked(name == self._work)
            made.setEnabled(bool(self.panel_area and name in self.panel_area.works))

    def change_theme(self) -> None:
        self.preferences.theme = "light" if self.preferences.theme == "dark" else "dark"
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
            self.sessions.switch(self.sessions.plan)

    def tick(self) -> None:
        if self._scanning and self._scanning.done:
            self._found(*self._scanning.result or ([], []))
        self.sessions.poll(self._show)

    def _show(self) -> None:
        if self.panel_area and self.context and self.presenting:
            self.panel_area.focus_on(self.context.session.focus)
        for part in (self.setup, self.panel_area, self.time_bar, self.listening, self.recording):
            if part:
                part.tick()
        self.picker.setEnabled(not self.recording.recorder)
        self.message.follow(self.sessions.running, self.context, self.recording.status)
        progress = self.sessions.running.compiling if self.sessions.running else None
        self.compiling.setVisible(bool(progress))
        if progress:
            self.compiling.setRange(0, progress.most)
            self.compiling.setValue(progress.done)

    def _opening(self) -> None:
        self.setup.hide()
        self.offer.hide()
        self.message.clear()
        self.picker.display(self.sessions.plan.choice, self.sessions.plan.rig)

    def _began(self) -> None:
        plan = self.sessions.plan
        self.recording.context = self.context
        self.picker.display(plan.choice, plan.rig)
        self.listening.use(self.context, plan.outlets.listen, plan.outlets.output)
        if plan.rig.origin == "tuning" or processors_among(plan.rig.plugins):
            self._work = "Tune"
        self._build()

    def _rechained(self) -> None:
        self._clear()
        self._work = "Tune"
        self._build()

    def _answer(self, request: Request) -> None:
        answers: dict[Request, Callable[[], None]] = {
            "calibrate": self.dialogs.calibrate,
            "report": self.dialogs.report,
            "load": self.dialogs.load_plugin,
            "reload": self.sessions.load_plugins,
        }
        answers[request]()

    def _stopping(self) -> None:
        self._clear()
        self.setup.stop()
        self.listening.use(None)
        self.recording.context = None
        self.switch_to(self._work)

    def _failed_to_open(self, error: str) -> None:
        self.set_up()
        self.message.flash(error, lasting=True)

    def _found(self, inputs: list[Device], outputs: list[Device]) -> None:
        self._scanning, self._devices = None, inputs
        first_run, self._first_run = self._first_run, False
        self.picker.list_devices(inputs)
        self.listening.list_outputs(outputs)
        if first_run and not inputs and not self.sessions.running:
            self.sessions.start(self.sessions.plan)
            self.offer.show()
        elif not self.setup.isHidden():
            self.setup.offer(inputs, *self._setting_up)

    def _restyle(self) -> None:
        self._clear()
        screen = self.screen().size()
        room = min(
            screen.width() / _PRESENTING_SIZE.width(), screen.height() / _PRESENTING_SIZE.height()
        )
        theme.apply(self.preferences.theme, max(1, room) if self.presenting else 1)
        self.message.set_size(22 if self.presenting else 15, 1.6)
        self._build()

    def _build(self) -> None:
        if self.context:
            self.panel_area, self.time_bar = (
                PanelArea(self, self.context, self._work),
                TimeBar(self.context, self.sessions.seek),
            )
            self._column.insertWidget(2, self.panel_area, 1000)
            self._column.insertWidget(3, self.time_bar)
            self.time_bar.setVisible(not self.presenting)
        self.switch_to(self._work)
        self.rebuilt.emit()

    def _clear(self) -> None:
        if self.panel_area and not self.presenting:
            self.panel_area.remember()
        if self.panel_area and self.time_bar:
            self.panel_area.discard()
            self.time_bar.hide()
            self.time_bar.deleteLater()
        self.panel_area = self.time_bar = None

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:  # noqa: N802
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:  # noqa: N802
        self.sessions.play(
            [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def resizeEvent(self, _: QResizeEvent) -> None:  # noqa: N802
        if self.help:
            self.help.setGeometry(self.rect())

    def closeEvent(self, event: QCloseEvent) -> None:  # noqa: N802
        if self._timer.isActive():
            self._timer.stop()
            self.sessions.stop()
            self.recording.finish()
            if not self.presenting:
                self.preferences.geometry = bytes(self.saveGeometry().data())
            self.preferences.save()
        event.accept()
