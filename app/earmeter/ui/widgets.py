"""Small parts that several views share. None of them ever takes text for markup."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from html import escape

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QWidget,
)

from earmeter.text import printable
from earmeter.ui import theme

_LEAST_PX = 9
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap


@lru_cache(maxsize=2048)
def fitting(text: str, width: int, height: int, pixels: int, bold: bool = False) -> QFont | None:
    """The largest font up to that size in which the text fits, if any."""
    for size in range(pixels, _LEAST_PX - 1, -1):
        needed = QFontMetrics(theme.font(size, bold)).boundingRect(0, 0, width, 9999, LEFT, text)
        if needed.width() <= width and needed.height() <= height:
            return theme.font(size, bold)
    return None


def draw_text(
    painter: QPainter, box: QRect, text: str, colour: str, pixels: int, bold: bool = False
) -> bool:
    """Shrunk to fit. Returns whether it had to be cut short even so."""
    font = fitting(text, box.width(), box.height(), pixels, bold)
    painter.setFont(font or theme.font(_LEAST_PX + 1, bold))
    painter.setPen(QColor(colour))
    if font is None:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, LEFT, text)
    return font is None


def tip(text: str) -> str:
    """For a tooltip, which Qt would otherwise read as markup if it looked like it."""
    return f"<qt>{escape(printable(text))}</qt>"


class Text(QWidget):
    """Text that changes often. Unlike a label it never moves the layout, but shrinks to fit."""

    def __init__(
        self, text: str = "", size: int = 12, lines: float = 1, colour: str = "muted"
    ) -> None:
        super().__init__()
        self.text, self.colour, self.cut = printable(text), colour, False
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.set_size(size, lines)

    def set_size(self, size: int, lines: float) -> None:
        self._pixels = theme.px(size)
        self.setFixedHeight(round(QFontMetrics(theme.font(self._pixels)).height() * lines) + 1)

    def say(self, text: str, colour: str | None = None) -> None:
        """`colour` names one of the theme's."""
        if (text, colour or self.colour) != (self.text, self.colour):
            self.text, self.colour = printable(text), colour or self.colour
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        with QPainter(self) as painter:
            colour = getattr(theme.colours, self.colour)
            self.cut = draw_text(painter, self.rect(), self.text, colour, self._pixels)
        self.setToolTip(tip(self.text) if self.cut else "")


def label(text: str, muted: bool = True, size: int = 0) -> QLabel:
    """With a `size` it is a heading."""
    made = QLabel(printable(text), textFormat=Qt.TextFormat.PlainText)
    if size:
        made.setFont(theme.font(theme.px(size), bold=True))
    elif muted:
        made.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return made


def button(
    text: str, clicked: Callable[[], object], about: str = "", checkable: bool = False
) -> QToolButton:
    made = QToolButton()
    made.setText(printable(text).replace("&", "&&"))
    made.setCheckable(checkable)
    made.setToolTip(about and tip(about))
    made.setMinimumHeight(theme.px(24))
    made.clicked.connect(lambda *_: clicked())
    if checkable:
        made.toggled.connect(lambda on: _mark(made, on))
    return made


def _mark(made: QToolButton, on: bool) -> None:
    """Fusion's own shading of a checked button is too faint to see across a room."""
    palette = QPalette()
    if on:
        palette.setColor(QPalette.ColorRole.Button, palette.highlight().color())
        palette.setColor(QPalette.ColorRole.ButtonText, palette.highlightedText().color())
    made.setPalette(palette)


class CheckBox(QCheckBox):
    """Fusion outlines the box in a darker shade of the window, which a dark theme swallows."""

    def paintEvent(self, event: QPaintEvent) -> None:  # noqa: N802
        super().paintEvent(event)
        self.initStyleOption(option := QStyleOptionButton())
        box = self.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, self)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.colours.muted))
            painter.drawRect(box.adjusted(0, 0, -1, -1))


def plain_table(titles: Sequence[str]) -> QTableWidget:
    """One that is only read."""
    made = QTableWidget(0, len(titles))
    made.setHorizontalHeaderLabels([printable(title) for title in titles])
    made.verticalHeader().hide()
    made.verticalHeader().setDefaultSectionSize(theme.px(22))
    made.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    made.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    made.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


def fill_table(table: QTableWidget, rows: Sequence[Sequence[object]]) -> None:
    table.setRowCount(len(rows))
    for line, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            table.setItem(line, column, QTableWidgetItem("–" if cell is None else str(cell)))
    table.scrollToBottom()


def row(*parts: QWidget | QLayout | None) -> QHBoxLayout:
    """None is a stretch."""
    made = QHBoxLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setSpacing(theme.px(5))
    for part in parts:
        if part is None:
            made.addStretch(1)
        elif isinstance(part, QLayout):
            made.addLayout(part)
        else:
            made.addWidget(part)
    return made


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if old := item.widget():
            old.hide()
            old.deleteLater()
