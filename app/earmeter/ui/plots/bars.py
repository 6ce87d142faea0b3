"""A bar chart that is cheap to update many times a second, as pyqtgraph's own is not."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter

from earmeter.ui import theme
from earmeter_dsp.core import Doubles, Floats


class Bars(pg.GraphicsObject):  # type: ignore[misc]
    """`places` is (series, bars), and so are the heights. It draws the grid too."""

    def __init__(self, plot: Any, places: Doubles, width: float, grid: Iterable[float]) -> None:
        super().__init__()
        self.heights: Floats | None = None
        self.marks: Sequence[float] = ()
        """A line across each bar of the first series."""
        self._lefts, self._width = (places - width / 2).tolist(), width
        (left, right), (bottom, top) = plot.getViewBox().targetRange()
        self._bounds = QRectF(left, bottom, right - left, top - bottom)
        self._grid = [QLineF(left, y, right, y) for y in grid]
        self._pens = pg.mkPen(theme.colours.line), pg.mkPen(theme.colours.text, width=theme.px(2))
        self._colours: list[QColor] = []
        plot.addItem(self)

    def display(self, heights: Floats | None, colours: Sequence[str], held: bool) -> None:
        new = [QColor(colour) for colour in colours]
        for colour in new:
            colour.setAlphaF(0.5 if held else 1)
        if new != self._colours or not np.array_equal(heights, self.heights):  # type: ignore[arg-type]
            self.heights, self._colours = heights, new
            self.update()

    def boundingRect(self) -> QRectF:  # noqa: N802
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setPen(self._pens[0])
        painter.drawLines(self._grid)
        if self.heights is None:
            return
        for lefts, heights, colour in zip(
            self._lefts, self.heights.tolist(), self._colours, strict=True
        ):
            for left, height in zip(lefts, heights, strict=True):
                if height == height:
                    painter.fillRect(QRectF(left, min(height, 0), self._width, abs(height)), colour)
        painter.setPen(self._pens[1])
        marks = zip(self._lefts[0], self.marks, strict=False)
        painter.drawLines([QLineF(x, y, x + self._width, y) for x, y in marks if y == y])
