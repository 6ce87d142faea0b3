"""The keys, and what each score means, over the window."""

from collections.abc import Iterable

from PySide6.QtGui import QAction, QMouseEvent, QPalette
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from earmeter.settings.rig_files import load_rig
from earmeter.ui import theme
from earmeter.ui.widgets import Text, label, row

_MOUSE = (
    "On a timeline the wheel zooms, a drag scrolls back and a click sets the cursor. "
    "A click on a big number sets its alerts. A grey number is held, and ≈ marks an uncertain one. "
    "Drag a panel by its title; its ⋮ saves or hides it."
)
_EARS = {
    "Both ears, Better ear and From the stems": "Better ear takes the clearer ear in each band. "
    "Both ears adds what comparing them gains. From the stems, in the demo, is the same model on "
    "speech and noise kept apart, which the others can only estimate.",
}


class HelpOverlay(QWidget):
    def __init__(self, parent: QWidget, actions: Iterable[QAction]) -> None:
        super().__init__(parent)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.keys = {
            a.shortcut().toString(): a.text().rstrip("…")
            for a in actions
            if not a.shortcut().isEmpty()
        }
        keys, scores = QGridLayout(), QVBoxLayout()
        keys.setVerticalSpacing(0)
        keys.addWidget(label("Keys", size=16), 0, 0, 1, 2)
        for line, (key, what) in enumerate(self.keys.items(), 1):
            keys.addWidget(label(key, size=12), line, 0)
            keys.addWidget(label(what, muted=False), line, 1)
        keys.setColumnMinimumWidth(1, theme.px(260))
        scores.setSpacing(theme.px(2))
        scores.addWidget(label("The scores", size=16))
        built_in = (placed.measure for placed in load_rig("both").live_measures.values())
        for title, about in ({m.title: m.about for m in built_in if m.about} | _EARS).items():
            scores.addStretch(1)
            scores.addWidget(label(title, size=13))
            scores.addWidget(Text(about, 13, 2, "text"))
        scores.addStretch(2)
        scores.addWidget(Text(_MOUSE, 13, 3))
        page = row(keys, scores)
        page.setContentsMargins(*(theme.px(n) for n in (32, 16, 32, 16)))
        page.setStretch(1, 1)
        self.setLayout(page)
        self.setGeometry(parent.rect())

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:  # noqa: N802
        self.hide()
