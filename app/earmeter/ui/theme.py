"""Colours and type. The trace colours are Okabe and Ito's, which survive colour blindness."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QLabel, QWidget

BACKGROUND, PANEL, LINE = "#111418", "#1a1f26", "#343c47"
TEXT, MUTED = "#e8ecf1", "#9aa6b5"
BLUE, ORANGE, GREEN, PINK, YELLOW, RED = (
    "#56b4e9",
    "#e69f00",
    "#1fbf8f",
    "#cc79a7",
    "#f0e442",
    "#f0652b",
)
TRACES = (BLUE, GREEN, ORANGE, PINK, YELLOW, TEXT)

_STYLE = f"""
QWidget {{ font-size: 13px; }}
QFrame#panel {{ background: {PANEL}; border-radius: 6px; }}
QComboBox, QAbstractSpinBox, QPushButton {{ min-height: 22px; }}
QProgressBar {{ background: {LINE}; border: none; border-radius: 2px; }}
"""


def apply(window: QWidget) -> None:
    palette = QPalette(QColor(LINE), QColor(BACKGROUND))
    palette.setColor(QPalette.ColorRole.Base, QColor(PANEL))
    palette.setColor(QPalette.ColorRole.Highlight, QColor("#2f6f9a"))
    QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
    window.setStyleSheet(_STYLE)


def label(text: str = "", colour: str = TEXT, size: int = 13, bold: bool = False) -> QLabel:
    """A label that never takes its text for markup."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setStyleSheet(
        f"color: {colour}; font-size: {size}px; font-weight: {600 if bold else 400};"
    )
    return made


def plot(bottom: str, left: str) -> Any:
    """A plot whose ranges only the program sets."""
    widget = pg.PlotWidget(background=PANEL, enableMenu=False)
    widget.setMouseEnabled(False, False)
    widget.hideButtons()
    widget.disableAutoRange()
    widget.setMinimumSize(200, 110)
    for side, title in (("bottom", bottom), ("left", left), ("right", "")):
        axis = widget.getAxis(side)
        axis.setPen(LINE)
        axis.setTextPen(MUTED)
        axis.setStyle(maxTickLevel=0)
        axis.enableAutoSIPrefix(False)
        if title:
            axis.setLabel(title, color=MUTED)
    widget.getAxis("left").setWidth(52)
    return widget
