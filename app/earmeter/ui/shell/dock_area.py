"""One arrangement of the panels in docks."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby, pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from earmeter.ui.panels.panel import Panel

_WIDTHS = 0.22, 0.49, 0.29  # of the three columns


class DockArea(QMainWindow):
    """It is arranged once: from a saved `state`, or else with the `opened` panels in their places.

    Another arrangement takes a new area. When docks that the user has moved are removed and
    restored in place, Qt keeps pointers to their old layout items, and crashes on the next click.
    """

    def __init__(
        self,
        parent: QWidget,
        panels: Sequence[Panel],
        opened: Sequence[Panel],
        in_tabs: bool,
        state: bytes | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(
            QMainWindow.DockOption.AllowNestedDocks | QMainWindow.DockOption.AllowTabbedDocks
        )
        self.docks = {panel: QDockWidget(panel.title, self) for panel in panels}
        self.in_sight = frozenset[Panel]()
        for panel, dock in self.docks.items():
            dock.setObjectName(panel.title)
            dock.setWidget(panel)
            dock.setTitleBarWidget(panel.bar)
            dock.visibilityChanged.connect(partial(self._see, panel))
            panel.show()
            panel.bar.show()
        # A hidden panel is a tab of those in its place, so that it comes back there.
        panels = sorted(panels, key=lambda panel: (panel.place, panel not in opened))
        places = [list(group) for _, group in groupby(panels, lambda p: p.place if in_tabs else p)]
        self._widths = dict(enumerate(_WIDTHS))
        if in_tabs:
            self._widths |= {p.place[0]: p.width_share for p in opened if p.width_share}
        elif len(opened) < len(panels):
            self._widths = dict.fromkeys(self._widths, 1)
        self._columns: dict[int, list[QDockWidget]] = {}
        self._lay_out(places)
        for panel, dock in self.docks.items():
            dock.setVisible(panel in opened)
        for first, *_ in places:
            self.docks[first].raise_()
        self._restored = bool(state and self.restoreState(state))
        self._is_usual, self._shared_out = in_tabs and not self._restored, b""

    def changed_state(self) -> bytes | None:
        """What to make this arrangement again from, unless it is the usual one for its work."""
        state = bytes(self.saveState().data())
        return None if self._is_usual and self._shared_out in (state, b"") else state

    def discard(self) -> None:
        """It keeps its parent until Qt deletes it, or Python would take it apart while in use.

        Closing a dock ends any drag of it, as hiding would not. Qt crashes if it deletes an area
        while one of its docks is being dragged.
        """
        for dock in self.docks.values():
            dock.close()
        self.hide()
        self.deleteLater()

    def resizeEvent(self, event: QResizeEvent) -> None:  # noqa: N802
        super().resizeEvent(event)
        if not self._restored:
            self._share_out()

    def _see(self, panel: Panel, visible: bool) -> None:
        self.in_sight = self.in_sight | {panel} if visible else self.in_sight - {panel}

    def _lay_out(self, places: list[list[Panel]]) -> None:
        """The panels of each place, column by column from the top."""
        for first, *_ in places:
            self._columns.setdefault(first.place[0], []).append(self.docks[first])
        for top, *_ in self._columns.values():
            self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, top, Qt.Orientation.Horizontal)
        for docks in self._columns.values():
            for upper, lower in pairwise(docks):
                self.splitDockWidget(upper, lower, Qt.Orientation.Vertical)
        for first, *others in places:
            for panel in others:
                self.tabifyDockWidget(self.docks[first], self.docks[panel])

    def _share_out(self) -> None:
        shown = {
            column: kept
            for column, docks in self._columns.items()
            if (kept := [dock for dock in docks if not (dock.isHidden() or dock.isFloating())])
        }
        whole = sum(self._widths[column] for column in shown)
        widths = [round(self.width() * self._widths[column] / whole) for column in shown]
        self.resizeDocks([docks[0] for docks in shown.values()], widths, Qt.Orientation.Horizontal)
        for docks in shown.values():
            self.resizeDocks(
                docks, [self.height() // len(docks)] * len(docks), Qt.Orientation.Vertical
            )
        if layout := self.layout():
            layout.activate()
        self._shared_out = bytes(self.saveState().data())
