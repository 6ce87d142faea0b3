"""Named rows of horizontal bars, each with its number."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from earmeter.ui import theme
from earmeter.ui.widgets import draw_text

_NAMES, _NUMBER = 0.25, 0.36  # shares of the width, and of a column


class BarColumn(NamedTuple):
    title: str
    top: float
    text: Callable[[float], str]
    colour: str


class BarTable(QWidget):
    """Its type grows with it. The row that is still being measured is pale."""

    def __init__(self, names: Sequence[str], columns: Sequence[BarColumn]) -> None:
        super().__init__()
        self._names, self._columns, self._unfinished = names, columns, ""
        self.values: Mapping[str, Sequence[float | None]] = {}
        self.setMinimumSize(theme.px(200), theme.px(16) * (len(names) + 1))

    def display(self, values: Mapping[str, Sequence[float | None]], unfinished: str) -> None:
        if (values, unfinished) != (self.values, self._unfinished):
            self.values, self._unfinished = values, unfinished
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        c, left = theme.colours, round(_NAMES * self.width())
        width = (self.width() - left) // len(self._columns)
        height = min(self.height() // (len(self._names) + 1), self.width() // 6)
        size, number = min(round(0.6 * height), self.width() // 22), round(_NUMBER * width)
        with QPainter(self) as painter:
            for line, name in enumerate(self._names, 1):
                playing = name == self._unfinished
                colour = c.text if playing or name in self.values else c.muted
                draw_text(
                    painter, QRect(0, line * height, left, height), name, colour, size, playing
                )
            for place, column in enumerate(self._columns):
                x = left + place * width
                draw_text(painter, QRect(x, 0, width, height), column.title, column.colour, size)
                for line, name in enumerate(self._names, 1):
                    track = QRect(x, line * height + height // 5, width - number, 3 * height // 5)
                    painter.fillRect(track, QColor(c.line))
                    if name in self.values and (value := self.values[name][place]) is not None:
                        fill = QColor(column.colour)
                        fill.setAlphaF(0.45 if name == self._unfinished else 1)
                        length = round(track.width() * min(value / column.top, 1))
                        painter.fillRect(x, track.y(), length, track.height(), fill)
                        box = QRect(track.right() + size // 3, line * height, number, height)
                        draw_text(painter, box, column.text(value), c.text, size)
