"""Colours and type. The hues are Okabe and Ito's, which survive colour blindness."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication, QGraphicsItem

AXIS_WIDTH = 50


@dataclass(frozen=True)
class Colours:
    background: str
    panel: str
    line: str
    text: str
    muted: str
    blue: str
    orange: str
    green: str
    pink: str
    yellow: str
    red: str

    @property
    def traces(self) -> tuple[str, ...]:
        return self.blue, self.green, self.orange, self.pink, self.yellow, self.text


THEMES = {
    "dark": Colours(
        "#111418", "#1a1f26", "#343c47", "#e8ecf1", "#9aa6b5",
        "#56b4e9", "#e69f00", "#1fbf8f", "#cc79a7", "#f0e442", "#f0652b",
    ),
    "light": Colours(
        "#e9ecf0", "#ffffff", "#cfd5dd", "#171c23", "#566170",
        "#0072b2", "#a66a00", "#00805d", "#a8477f", "#756d00", "#c43e00",
    ),
}  # fmt: skip

colours = THEMES["dark"]
scale = 1.0
"""Of all type and lines. Panels read these two as they are built."""


def _palette(name: str) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(
        QColor(colours.line if name == "dark" else colours.panel), QColor(colours.background)
    )
    for part, colour in (
        (role.Base, colours.panel),
        (role.AlternateBase, colours.line),
        (role.WindowText, colours.text),
        (role.PlaceholderText, colours.muted),
        (role.Highlight, "#2f6f9a"),
        (role.HighlightedText, "#ffffff"),
        (role.ToolTipBase, colours.panel),
        (role.ToolTipText, colours.text),
    ):
        palette.setColor(part, QColor(colour))
    for part in (role.WindowText, role.ButtonText, role.Text):
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor("#7d8896"))
    return palette


def apply(name: str, new_scale: float) -> None:
    global colours, scale
    colours, scale = THEMES[name], new_scale
    if QApplication.style().name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(_palette(name))
    QApplication.setFont(font(px(12)))


@contextmanager
def on_paper() -> Iterator[QPalette]:
    """For a moment, what is built and painted is dark on white."""
    global colours, scale
    kept = colours, scale
    colours, scale = replace(THEMES["light"], background="#ffffff", muted="#3d4652"), 1.0
    try:
        yield _palette("light")
    finally:
        colours, scale = kept


def px(size: float) -> int:
    return round(size * scale)


@lru_cache(maxsize=256)
def font(pixels: int, bold: bool = False) -> QFont:
    made = QFont()
    made.setPixelSize(pixels)
    made.setBold(bold)
    return made


def plot(bottom: str, left: str) -> Any:
    """A plot whose ranges only the program sets."""
    widget = pg.PlotWidget(background=colours.panel, enableMenu=False)
    widget.setMouseEnabled(False, False)
    widget.hideButtons()
    widget.disableAutoRange()
    widget.setMinimumSize(px(130), px(70))
    widget.setFont(font(px(11)))
    for side, title in (("bottom", bottom), ("left", left), ("right", ""), ("top", "")):
        style_axis(widget.getAxis(side), title)
    widget.getAxis("left").setWidth(px(AXIS_WIDTH))
    return widget


def style_axis(axis: Any, title: str) -> None:
    """`title` is HTML."""
    axis.setPen(colours.line)
    axis.setTextPen(colours.muted)
    axis.setTickFont(font(px(11)))
    axis.setStyle(maxTickLevel=0, tickLength=0, tickTextOffset=px(4))
    axis.enableAutoSIPrefix(False)
    axis.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)  # text is slow to draw
    if title:
        axis.setLabel(title, **{"color": colours.muted, "font-size": f"{px(11)}px"})


def note(plot: Any, x: float, y: float) -> Any:
    """Text in the middle of a plot, for when there is nothing to draw."""
    made = pg.TextItem(color=colours.muted, fill=colours.panel, anchor=(0.5, 0.5))
    made.setFont(font(px(12)))
    made.setPos(x, y)
    plot.addItem(made)
    return made
