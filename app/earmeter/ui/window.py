"""The window: a picker, a line for messages, and the panels that suit the rig."""

import time
from itertools import permutations

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QGridLayout, QTabWidget, QVBoxLayout, QWidget

from earmeter.engine.reading import Reading
from earmeter.engine.rig import Rig
from earmeter.engine.session import Session
from earmeter.sources.choice import Choice
from earmeter.text import printable
from earmeter.ui import theme
from earmeter.ui.band_snr_panel import BandSnrPanel
from earmeter.ui.earpiece_panel import EarpiecePanel
from earmeter.ui.feed import Ended, Feed
from earmeter.ui.headset_panel import HeadsetPanel
from earmeter.ui.history import History
from earmeter.ui.intelligibility_panel import IntelligibilityPanel
from earmeter.ui.levels_panel import LevelsPanel
from earmeter.ui.memory import remember
from earmeter.ui.panel import Panel
from earmeter.ui.picker import Picker
from earmeter.ui.spectrum_panel import SpectrumPanel
from earmeter.ui.srmr_panel import SrmrPanel

PANELS = (
    SrmrPanel,
    SpectrumPanel,
    HeadsetPanel,
    EarpiecePanel,
    IntelligibilityPanel,
    BandSnrPanel,
    LevelsPanel,
)

_POLL_MS = 16
_REFUSAL_S = 8.0


def _tabbed(panels: list[Panel]) -> QWidget:
    if len(panels) == 1:
        return panels[0]
    tabs = QTabWidget(documentMode=True)
    for panel in panels:
        tabs.addTab(panel, panel.title)
    return tabs


class Window(QWidget):
    ended = Signal(str)
    """The source has ended, with this error if any."""

    def __init__(self) -> None:
        super().__init__()
        theme.apply(self)
        self.setWindowTitle("earmeter")
        self.resize(QSize(1360, 860).boundedTo(self.screen().availableSize()))
        self.picker = Picker()
        self.message = theme.label(size=15)
        self.message.setWordWrap(True)
        self.message.setMargin(4)
        self.panels: list[Panel] = []
        self.history = History(())
        self._feed: Feed | None = None
        self._session: Session | None = None
        self._to_remember: tuple[Choice, Rig] | None = None
        self._colour, self._refused_until = theme.TEXT, 0.0

        self._grid = QGridLayout()
        self._grid.setColumnStretch(0, 62)
        self._grid.setColumnStretch(1, 38)
        column = QVBoxLayout(self)
        column.addWidget(self.picker)
        column.addWidget(self.message)
        column.addLayout(self._grid, 1)

        self.picker.chosen.connect(self.listen)
        self.picker.refused.connect(self._refuse)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(_POLL_MS)

    def listen(
        self, choice: Choice, rig: Rig, duration_s: float | None = None, real_time: bool = True
    ) -> None:
        self._stop()
        self._build(None)
        self._refused_until = 0
        self._say(f"Opening {choice.title}…")
        self.picker.display(choice, rig)
        # A demo or a timed run is no set-up to come back to.
        self._to_remember = (
            (choice, rig) if choice.kind == "device" and duration_s is None else None
        )
        self._feed = Feed(choice, rig, real_time, duration_s)

    def closeEvent(self, event: QCloseEvent) -> None:  # noqa: N802
        self._timer.stop()
        self._stop()
        event.accept()

    def _stop(self) -> None:
        if self._feed:
            self._feed.stop()
        self._feed = None

    def _build(self, session: Session | None) -> None:
        while (item := self._grid.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        self._session = session
        monitor = session.monitor if session else None
        self.history = History(monitor.titles if monitor else ())
        self.panels = [kind(monitor) for kind in PANELS if kind.suits(monitor)] if monitor else []
        for row, column, span in dict.fromkeys(panel.place for panel in self.panels):
            sharing = [panel for panel in self.panels if panel.place == (row, column, span)]
            self._grid.addWidget(_tabbed(sharing), row, column, 1, span)
        cells = [self._grid.itemAt(index) for index in range(self._grid.count())]
        tabs = [w for cell in cells if cell and isinstance(w := cell.widget(), QTabWidget)]
        for one, other in permutations(tabs, 2):  # the panels of a row turn over together
            one.currentChanged.connect(other.setCurrentIndex)
        rows = {panel.place[0] for panel in self.panels} or {0}
        for row in (0, 1):
            self._grid.setRowStretch(row, int(row in rows))

    def _poll(self) -> None:
        shown, ending = self.history.latest, None
        while self._feed and self._feed.events:
            match event := self._feed.events.popleft():
                case Session():
                    self._build(event)
                case Reading():
                    self.history.add(event)
                    for panel in self.panels:
                        panel.take(event)
                case Ended():
                    ending = event
                case str():
                    self._say(event, theme.YELLOW)
        if self._session and (reading := self.history.latest) and reading is not shown:
            self._show(self._session, reading)
        if ending:
            self._end(ending.error)

    def _show(self, session: Session, reading: Reading) -> None:
        for panel in self.panels:
            panel.refresh(self.history)
        if reading.warnings:
            warnings = "; ".join(reading.warnings)
            self._say(f"{session.caption}  ⚠ {warnings}".strip(), theme.RED)
        else:
            self._say(session.caption or f"Listening to {session.source.name}")
        if self._to_remember:
            remember(*self._to_remember)
            self._to_remember = None

    def _end(self, error: str) -> None:
        self._refused_until = 0
        if error and (last := self.history.latest):
            # No number may stay up as if it were still being measured.
            self.history.add(last.blanked())
            for panel in self.panels:
                panel.take(last.blanked())
                panel.refresh(self.history)
        if error:
            self._say(error, theme.RED)
        elif self._session and not self._session.caption:
            self._say(f"Finished {self._session.source.name}")
        self.ended.emit(error)

    def _refuse(self, reason: str) -> None:
        self._say(reason, theme.RED)
        self._refused_until = time.monotonic() + _REFUSAL_S

    def _say(self, text: str, colour: str = theme.TEXT) -> None:
        if time.monotonic() < self._refused_until:
            return
        self.message.setText(printable(text))
        if colour != self._colour:
            self._colour = colour
            self.message.setStyleSheet(f"color: {colour}; font-size: 15px;")
