"""What every panel has: a frame, a heading, and a place in the window."""

from typing import ClassVar

from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.ui import theme
from earmeter.ui.history import History


class Panel(QFrame):
    """Built afresh for each monitor that it `suits`."""

    place: ClassVar[tuple[int, int, int]]
    """Row, column and the number of columns. Panels that share a place get tabs."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.setObjectName("panel")
        self.title = title
        self.subtitle = theme.label(subtitle, theme.MUTED, 12)
        self.subtitle.setMinimumWidth(1)
        self.heading = QHBoxLayout()
        self.heading.addWidget(theme.label(title, size=14, bold=True))
        self.heading.addWidget(self.subtitle, 1)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(12, 8, 12, 6)
        self.body.addLayout(self.heading)

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return True

    def take(self, reading: Reading) -> None:
        """See every reading, even those that come too fast to be drawn."""

    def refresh(self, history: History) -> None:
        """Draw; the history holds at least one reading."""
        raise NotImplementedError
