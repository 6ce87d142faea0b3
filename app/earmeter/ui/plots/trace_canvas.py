"""The moving part of a timeline: traces, gaps, markers, the cursor and the time axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from earmeter.measures.score import Reason
from earmeter.text import clock
from earmeter.ui import theme
from earmeter.ui.plots import raster
from earmeter.ui.state.context import Context
from earmeter.ui.state.history import CAPACITY, REASONS
from earmeter_dsp.core import HOP_S
from earmeter_dsp.thinning import thinned

AXIS_HEIGHT = 17

_FRESH = np.array([reason is None for reason in REASONS])
_HELD = np.array([reason is Reason.HELD for reason in REASONS])
_TICKS_S = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800
_DRAG_PX = 4
_FIGURE_RATIO = 3.0  # pixels of a figure's backdrop and band, for each one on screen


@dataclass(frozen=True)
class Trace:
    key: str
    colour: str
    width: float = 1.5
    axis: int = 0
    dashed: bool = False


def _tint(colour: str) -> int:
    base, over = (np.array(QColor(c).getRgb()) for c in (theme.colours.panel, colour))
    return QColor(*(0.8 * base + 0.2 * over).round().astype(int).tolist()).rgb()


class TraceCanvas(QWidget):
    """Solid while fresh, dotted while held, and shaded where the first trace is masked or lost.

    The wheel zooms, a drag scrolls, a click sets the cursor and a double click goes back to live.
    """

    def __init__(
        self, parent: QWidget, context: Context, traces: Sequence[Trace], band: str
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.ranges: list[tuple[float, float]] = []
        """The bottom and the top of each axis."""
        self.grid: Sequence[float] = ()
        self.as_vectors = False
        self._context, self.traces, self._band = context, traces, band
        c = theme.colours
        tints = {Reason.MASKED: c.red, Reason.GAP: c.muted, Reason.BAD_SAMPLES: c.muted}
        self._tints = np.array(
            [_tint(tints.get(r or Reason.HELD, c.panel)) for r in REASONS], np.uint32
        )
        self._rgb = {
            colour: QColor(colour).rgb() for colour in (c.line, c.text, *(t.colour for t in traces))
        }
        self._pixels = np.zeros((0, 0), np.uint32)
        self._pressed: tuple[float, float] | None = None
        self._dragged = False

    @property
    def _floor(self) -> int:
        return self.height() - theme.px(AXIS_HEIGHT)

    def x_of(self, time_s: float) -> float:
        view = self._context.view
        return (time_s - view.start_s) / view.span_s * self.width()

    def _mapping(self, axis: int, height: float) -> tuple[float, float]:
        """The offset and the gain that take a value on this axis to a height in pixels."""
        bottom, top = self.ranges[axis]
        return height * top / (top - bottom), -height / (top - bottom)

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 0, self.width(), self._floor), self._picture())
            if self.as_vectors:
                self._draw_vectors(painter)
            painter.setFont(theme.font(theme.px(11)))
            self._draw_axis(painter)
            self._draw_marks(painter)

    def _picture(self) -> QImage:
        history, view = self._context.history, self._context.view
        ratio = _FIGURE_RATIO if self.as_vectors else self.devicePixelRatioF()
        shape = max(1, round(self._floor * ratio)), max(1, round(self.width() * ratio))
        if self._pixels.shape != shape:
            self._pixels = np.empty(shape, np.uint32)
            self._lines = raster.columns_for(self._pixels), raster.columns_for(self._pixels)
        pixels, (line, other), size = self._pixels, self._lines, ratio * theme.scale
        span = view.start_s / HOP_S - 1, view.end_s / HOP_S - 1, history.first, history.count
        zero, gain = self._mapping(0, shape[0])
        grid = np.zeros(shape[0], bool)
        grid[[y for value in self.grid if 0 <= (y := int(zero + gain * value)) < shape[0]]] = True
        lead = history.reasons[history.rows[self.traces[0].key]]
        raster.backdrop(pixels, lead, self._tints, span, grid, self._rgb[theme.colours.line])
        if self._band in history.intervals:
            for end, out in zip(history.intervals[self._band], (other, line), strict=True):
                raster.extents(end, lead, _FRESH | _HELD, span, zero, gain, out)
            line[1] = other[1]
            raster.stroke(pixels, line, 0.0, self._rgb[theme.colours.text], 0.15, 0, 0)
        for trace in () if self.as_vectors else reversed(self.traces):
            row, colour = history.rows[trace.key], self._rgb[trace.colour]
            styles = (
                (_HELD, 1.0, round(2 * size), 2),
                (_FRESH, trace.width, round(2 * size) * trace.dashed, 4),
            )
            for wanted, width, dash, every in styles:
                raster.extents(
                    history.values[row],
                    history.reasons[row],
                    wanted,
                    span,
                    *self._mapping(trace.axis, shape[0]),
                    line,
                )
                raster.stroke(pixels, line, width * size, colour, 1.0, dash, every)
        return QImage(pixels.data, shape[1], shape[0], QImage.Format.Format_RGB32)

    def _draw_vectors(self, painter: QPainter) -> None:
        """Draw the traces as paths. This is slow, but an exported SVG needs it."""
        history, view = self._context.history, self._context.view
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        numbers = np.arange(history.number_at(view.start_s), history.number_at(view.end_s) + 1)
        for trace in reversed(self.traces):
            values, codes = (
                a[history.rows[trace.key], numbers % CAPACITY]
                for a in (history.values, history.reasons)
            )
            zero, gain = self._mapping(trace.axis, self._floor)
            fresh_style = Qt.PenStyle.DashLine if trace.dashed else Qt.PenStyle.SolidLine
            for wanted, width, style in (
                (_HELD, 1, Qt.PenStyle.DotLine),
                (_FRESH, trace.width, fresh_style),
            ):
                places, points = thinned(
                    np.where(wanted[codes], values, np.nan), numbers.size // self.width()
                )
                path = pg.arrayToQPath((numbers[places] + 1) * HOP_S, points, "finite")
                placed = QTransform(self.width() / view.span_s, 0, 0, gain, self.x_of(0), zero).map(
                    path
                )
                painter.strokePath(placed, QPen(QColor(trace.colour), width * theme.scale, style))

    def _draw_axis(self, painter: QPainter) -> None:
        view, room = self._context.view, theme.px(70)
        painter.fillRect(0, self._floor, self.width(), self.height(), QColor(theme.colours.panel))
        painter.setPen(QColor(theme.colours.muted))
        step_s = next((s for s in _TICKS_S if s * self.width() >= room * view.span_s), _TICKS_S[-1])
        for time_s in range(ceil(view.start_s / step_s) * step_s, int(view.end_s) + 1, step_s):
            x, text = round(self.x_of(time_s)), clock(time_s)
            half = painter.fontMetrics().horizontalAdvance(text) // 2
            painter.drawLine(x, self._floor, x, self._floor + 3)
            if half <= x <= self.width() - half:
                painter.drawText(x - half, self.height() - theme.px(2), text)

    def _draw_marks(self, painter: QPainter) -> None:
        context, c = self._context, theme.colours
        for trace in self.traces:
            zero, gain = self._mapping(trace.axis, self._floor)
            for limit in context.preferences.alerts.get(trace.key, ()):
                if limit is not None and 0 <= (y := zero + gain * limit) < self._floor:
                    painter.setPen(QPen(QColor(trace.colour), 1, Qt.PenStyle.DashDotLine))
                    painter.drawLine(QPointF(0, y), QPointF(self.width(), y))
        right = self.width()
        painter.setPen(QColor(c.yellow))
        for time_s, event in reversed(tuple(context.history.events)):
            if (x := round(self.x_of(time_s))) < 0:
                break
            if x < right:  # a label gets the room up to the next
                painter.drawLine(x, 0, x, self._floor - 1)
                text = painter.fontMetrics().elidedText(
                    event.name, Qt.TextElideMode.ElideRight, right - x - 6
                )
                painter.drawText(x + 3, theme.px(12), text)
                right = x
        if context.view.cursor_s is not None:
            painter.fillRect(
                round(self.x_of(context.view.cursor_s)) - 1, 0, 2, self._floor, QColor(c.text)
            )

    def wheelEvent(self, event: QWheelEvent) -> None:  # noqa: N802
        self._context.view.zoom(
            2 ** (-event.angleDelta().y() / 360), event.position().x() / self.width()
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        self._pressed, self._dragged = (event.position().x(), self._context.view.end_s), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        if self._pressed and (
            self._dragged or abs(event.position().x() - self._pressed[0]) > _DRAG_PX
        ):
            view, moved = self._context.view, event.position().x() - self._pressed[0]
            view.scroll_to(self._pressed[1] - moved / self.width() * view.span_s)
            self._dragged = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        if self._pressed and not self._dragged and self._context.history.count:
            view = self._context.view
            view.point_at(view.start_s + event.position().x() / self.width() * view.span_s)
        self._pressed = None

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:  # noqa: N802
        self._pressed = None
        self._context.view.pause(False)
