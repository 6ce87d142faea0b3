"""A head from above, with sounds to drag around it, over a polar plot of the benefit."""

from collections.abc import Callable, Mapping
from math import atan2, cos, degrees, hypot, radians, sin

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from earmeter.ui import theme
from earmeter_dsp.core import Doubles

AZIMUTHS_DEG: Doubles = np.arange(-180.0, 180, 10)

_LETTERS = {"talker_deg": "T", "noise_deg": "N", "second_deg": "N"}
_ZERO, _PER_DB = 0.28, 0.042  # shares of the radius
_RINGS_DB = 0, 5, 10
_TALKER_RING, _NOISE_RING = 0.7, 0.9
_SNAP_DEG = 5


class HeadView(QWidget):
    """The nose points up, and azimuth is positive to the right."""

    def __init__(self, moved: Callable[[str, float], object]) -> None:
        super().__init__()
        self._moved = moved
        self.sounds: Mapping[str, float] = {}
        self.benefits_db: Doubles | None = None
        self._held: str | None = None
        self.setMinimumSize(theme.px(200), theme.px(200))
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def at(self, azimuth_deg: float, share: float) -> QPointF:
        radius, angle = share * min(self.width(), self.height()) / 2, radians(azimuth_deg)
        return QPointF(
            self.width() / 2 + radius * sin(angle), self.height() / 2 - radius * cos(angle)
        )

    def place_of(self, sound: str) -> QPointF:
        return self.at(self.sounds[sound], _TALKER_RING if sound == "talker_deg" else _NOISE_RING)

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        c, centre, radius = theme.colours, self.at(0, 0), min(self.width(), self.height()) / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.benefits_db is not None:
                shares = _ZERO + _PER_DB * self.benefits_db.clip(-3, 16)
                fill = QColor(c.green)
                fill.setAlpha(50)
                painter.setBrush(fill)
                painter.setPen(QPen(QColor(c.green), theme.px(2)))
                painter.drawPolygon(
                    QPolygonF([self.at(*p) for p in zip(AZIMUTHS_DEG, shares, strict=True)])
                )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setFont(theme.font(theme.px(10)))
            for share in (*(_ZERO + _PER_DB * db for db in _RINGS_DB), _NOISE_RING):
                painter.setPen(QColor(c.line))
                painter.drawEllipse(centre, share * radius, share * radius)
            painter.setPen(QColor(c.muted))
            for db in _RINGS_DB:
                self._write(painter, self.at(180, _ZERO + _PER_DB * db), f"{db} dB")
            self._draw_head(painter, radius)
            painter.setFont(theme.font(round(radius * 0.11), bold=True))
            for sound in self.sounds:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(c.text if sound == "talker_deg" else c.pink))
                painter.drawEllipse(self.place_of(sound), radius * 0.095, radius * 0.095)
                painter.setPen(QColor(c.panel))
                self._write(painter, self.place_of(sound), _LETTERS[sound])

    def _draw_head(self, painter: QPainter, radius: float) -> None:
        c = theme.colours
        painter.setPen(Qt.PenStyle.NoPen)
        for azimuth_deg, colour in ((-90, c.blue), (90, c.orange)):
            painter.setBrush(QColor(colour))
            painter.drawEllipse(self.at(azimuth_deg, 0.15), radius * 0.035, radius * 0.06)
        painter.setBrush(QColor(c.muted))
        painter.drawEllipse(self.at(0, 0), radius * 0.14, radius * 0.17)
        painter.drawPolygon(QPolygonF([self.at(-16, 0.15), self.at(0, 0.23), self.at(16, 0.15)]))

    @staticmethod
    def _write(painter: QPainter, centre: QPointF, text: str) -> None:
        painter.drawText(
            QRectF(centre.x() - 50, centre.y() - 50, 100, 100), Qt.AlignmentFlag.AlignCenter, text
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        def distance(sound: str) -> float:
            apart = self.place_of(sound) - event.position()
            return hypot(apart.x(), apart.y())

        self._held = min(self.sounds, key=distance, default=None)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:  # noqa: N802
        if self._held:
            apart = event.position() - self.at(0, 0)
            self._moved(
                self._held, _SNAP_DEG * round(degrees(atan2(apart.x(), -apart.y())) / _SNAP_DEG)
            )

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:  # noqa: N802
        self._held = None
