"""The panels of one session, in docks that move, hide and come back."""

from functools import partial
from itertools import groupby, pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMenu, QToolButton

from earmeter.ui.context import Context
from earmeter.ui.export import KINDS, export
from earmeter.ui.panels import PANELS
from earmeter.ui.panels.panel import Panel, Work
from earmeter.ui.saving import save_as

_WIDTHS = 0.22, 0.49, 0.29  # of the three columns


class Desk(QMainWindow):
    """Each kind of work has its own layout, which is remembered once the user has changed it."""

    def __init__(self, context: Context, work: Work) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(
            QMainWindow.DockOption.AllowNestedDocks | QMainWindow.DockOption.AllowTabbedDocks
        )
        self._context = context
        self.docks = {
            kind(context): QDockWidget(kind.title, self) for kind in PANELS if kind.suits(context)
        }
        self._shown: dict[Panel, object] = {}
        self._in_sight: set[Panel] = set()
        for panel, dock in self.docks.items():
            dock.setObjectName(panel.title)
            dock.setWidget(panel)
            dock.setTitleBarWidget(panel.bar)
            dock.visibilityChanged.connect(partial(self._see, panel))
            panel.heading.addWidget(self._menu_button(panel))
        self.works: list[Work] = [
            j for j in ("Monitor", "Tune") if any(p.works == (j,) for p in self.docks)
        ]
        self.work: Work = work if work in self.works else "Monitor"
        self._usual: bytes | None = None
        self._arrange()

    @property
    def _key(self) -> str:
        return f"{self.work}: {', '.join(panel.title for panel in self.docks)}"

    def take_up(self, work: Work) -> None:
        if work in self.works and work != self.work:
            self.remember()
            self.work = work
            self._arrange()

    def remember(self) -> None:
        if self.isVisible() and (state := bytes(self.saveState().data())) != self._usual:
            self._context.memory.layouts[self._key] = state

    def reset(self) -> None:
        self._context.memory.layouts.pop(self._key, None)
        self._arrange()

    def open_all(self) -> None:
        """Every panel in sight at once, with no tabs."""
        self._lay_out([[panel] for panel in sorted(self.docks, key=lambda p: p.place)])
        for dock in self.docks.values():
            dock.show()
        self._share_out()
        self._usual = None
        self.remember()

    def resizeEvent(self, event: QResizeEvent) -> None:  # noqa: N802
        super().resizeEvent(event)
        if self._key not in self._context.memory.layouts:
            self._share_out()

    def tick(self) -> None:
        context = self._context
        shown = context.view.number, tuple(context.memory.alerts.values())
        for panel in self._in_sight:
            panel.tick()
            if context.history.count and self._shown.get(panel) != shown:
                self._shown[panel] = shown
                panel.refresh(shown[0])

    def _see(self, panel: Panel, visible: bool) -> None:
        self._in_sight = self._in_sight | {panel} if visible else self._in_sight - {panel}

    def _arrange(self) -> None:
        """A hidden panel is a tab of those in its place, so that it comes back there."""
        panels = sorted(self.docks, key=lambda panel: (panel.place, self.work not in panel.works))
        places = [list(group) for _, group in groupby(panels, lambda panel: panel.place)]
        self._lay_out(places)
        for panel, dock in self.docks.items():
            dock.setVisible(self.work in panel.works)
        for first, *_ in places:
            self.docks[first].raise_()
        if (state := self._context.memory.layouts.get(self._key)) and self.restoreState(state):
            self._usual = None
        else:
            self._share_out()

    def _lay_out(self, places: list[list[Panel]]) -> None:
        """The panels of each place, column by column from the top."""
        self._columns: dict[int, list[QDockWidget]] = {}
        for first, *_ in places:
            self._columns.setdefault(first.place[0], []).append(self.docks[first])
        for dock in self.docks.values():
            self.removeDockWidget(dock)
            dock.setFloating(False)
        for top, *_ in self._columns.values():
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, top, Qt.Orientation.Horizontal)
            top.show()
        for docks in self._columns.values():
            for upper, lower in pairwise(docks):
                self.splitDockWidget(upper, lower, Qt.Orientation.Vertical)
                lower.show()
        for first, *others in places:
            for panel in others:
                self.tabifyDockWidget(self.docks[first], self.docks[panel])

    def _share_out(self) -> None:
        shown = {c: [d for d in docks if not d.isHidden()] for c, docks in self._columns.items()}
        shown = {column: docks for column, docks in shown.items() if docks}
        whole = sum(_WIDTHS[column] for column in shown)
        widths = [round(self.width() * _WIDTHS[column] / whole) for column in shown]
        self.resizeDocks([docks[0] for docks in shown.values()], widths, Qt.Orientation.Horizontal)
        for docks in shown.values():
            self.resizeDocks(
                docks, [self.height() // len(docks)] * len(docks), Qt.Orientation.Vertical
            )
        if layout := self.layout():
            layout.activate()
        self._usual = bytes(self.saveState().data())

    def _menu_button(self, panel: Panel) -> QToolButton:
        made, dock = QToolButton(autoRaise=True), self.docks[panel]
        menu = QMenu(made)
        for kind in KINDS:
            menu.addAction(f"Save as {kind.upper()}…", partial(self._export, panel, kind))
        menu.addAction("Float or dock", lambda: dock.setFloating(not dock.isFloating()))
        menu.addAction("Hide", dock.close)
        made.setText("⋮")
        made.setToolTip("Save, float or hide this panel")
        made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
        return made

    def _export(self, panel: Panel, kind: str) -> None:
        name = f"{panel.title.lower().replace(' ', '-')}.{kind}"
        write = partial(export, self.docks[panel], panel, kind=kind)
        save_as(self, f"Save {panel.title}", name, f"*.{kind}", write, self._context.say)
