"""The panels of one session, in docks that move, hide and come back."""

from functools import partial

from PySide6.QtWidgets import QDockWidget, QMenu, QToolButton, QVBoxLayout, QWidget

from earmeter.ui.controls.saving import save_as
from earmeter.ui.panels import PANELS
from earmeter.ui.panels.panel import WORKS, Panel, Work
from earmeter.ui.shell.dock_area import DockArea
from earmeter.ui.shell.export import KINDS, export
from earmeter.ui.state.context import Context


class PanelArea(QWidget):
    """Each kind of work has its own layout, which is remembered once the user has changed it."""

    def __init__(self, parent: QWidget, context: Context, work: Work) -> None:
        super().__init__(parent)
        self._context = context
        self._panels = [panel for kind in PANELS for panel in kind.made_for(context)]
        self._shown: dict[Panel, object] = {}
        for panel in self._panels:
            panel.heading.addWidget(self._menu_button(panel))
        self.works: list[Work] = [w for w in WORKS if any(p.works == (w,) for p in self._panels)]
        self.work: Work = work if work in self.works else "Monitor"
        self._focus: tuple[str, ...] = ()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._area = self._new_area(every_panel=False)

    @property
    def docks(self) -> dict[Panel, QDockWidget]:
        return self._area.docks

    @property
    def in_sight(self) -> frozenset[Panel]:
        return self._area.in_sight

    @property
    def _key(self) -> str:
        return f"{self.work}: {', '.join(panel.title for panel in self._panels)}"

    def switch_to(self, work: Work) -> None:
        if work in self.works and work != self.work:
            self.remember()
            self.work = work
            self._arrange()

    def remember(self) -> None:
        if self.isVisible() and (state := self._area.changed_state()):
            self._context.preferences.layouts[self._key] = state

    def reset(self) -> None:
        self._context.preferences.layouts.pop(self._key, None)
        self._arrange()

    def open_all(self) -> None:
        """Every panel in sight at once, with no tabs."""
        self._arrange(every_panel=True)

    def focus_on(self, titles: tuple[str, ...]) -> None:
        """Show only these panels, side by side. With none, the usual layout is back."""
        if titles != self._focus:
            self._focus = titles
            self._arrange()

    def discard(self) -> None:
        self._area.discard()
        self.hide()
        self.deleteLater()

    def tick(self) -> None:
        context = self._context
        shown = context.view.number, tuple(context.preferences.alerts.values())
        for panel in self.in_sight:
            if panel.shows_chain:
                context.session.monitor.chain_rests = False
            panel.tick()
            if shown[0] >= 0 and self._shown.get(panel) != shown:
                self._shown[panel] = shown
                panel.refresh(shown[0])

    def _arrange(self, every_panel: bool = False) -> None:
        self._area.discard()
        self._area = self._new_area(every_panel)

    def _new_area(self, every_panel: bool) -> DockArea:
        focus = [panel for panel in self._panels if panel.title in self._focus]
        if every_panel or focus:
            area = DockArea(self, self._panels, focus or self._panels, in_tabs=False)
        else:
            opened = [panel for panel in self._panels if self.work in panel.works]
            state = self._context.preferences.layouts.get(self._key)
            area = DockArea(self, self._panels, opened, in_tabs=True, state=state)
        self._column.addWidget(area)
        return area

    def _menu_button(self, panel: Panel) -> QToolButton:
        made = QToolButton(autoRaise=True)
        menu = QMenu(made)
        for kind in KINDS:
            menu.addAction(f"Save as {kind.upper()}…", partial(self._export, panel, kind))
        menu.addAction("Float or dock", partial(self._float, panel))
        menu.addAction("Hide", lambda: self.docks[panel].close())
        made.setText("⋮")
        made.setToolTip("Save, float or hide this panel")
        made.clicked.connect(lambda: menu.popup(made.mapToGlobal(made.rect().bottomLeft())))
        return made

    def _float(self, panel: Panel) -> None:
        self.docks[panel].setFloating(not self.docks[panel].isFloating())

    def _export(self, panel: Panel, kind: str) -> None:
        name = f"{panel.title.lower().replace(' ', '-')}.{kind}"
        write = partial(export, panel, kind=kind)
        save_as(self, f"Save {panel.title}", name, f"*.{kind}", write, self._context.say)
