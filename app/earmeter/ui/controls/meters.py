"""A level meter with a clip light."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from earmeter.ui import theme

_RANGE_DB = 80.0
_PEAK_FALL_DB = 0.8  # each time that it is shown a level


class Meter(QWidget):
    """The bar is the RMS level, and the line the recent peak."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.text, self.clipped = title, "", False
        self._rms_db = self._peak_db = -_RANGE_DB
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedHeight(theme.px(24))
        self.setMinimumWidth(theme.px(100))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def display(
        self,
        rms_db: float | None,
        peak_db: float | None,
        clipped: bool,
        calibrated: str = "",
    ) -> None:
        self._rms_db = -_RANGE_DB if rms_db is None else rms_db
        self._peak_db = max(
            -_RANGE_DB if peak_db is None else peak_db, min(self._peak_db, 0) - _PEAK_FALL_DB
        )
        self.text = "silent" if rms_db is None else f"{rms_db:.0f} dBFS"
        self.text, self.clipped = calibrated or self.text, clipped
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        c, px, width = theme.colours, theme.px, self.width() - theme.px(10)

        def x(level_db: float) -> int:
            return round((width - 2) * min(1, max(0, 1 + level_db / _RANGE_DB)))

        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(c.background))
            painter.setFont(theme.font(px(11)))
            painter.setPen(QColor(c.red if self.clipped else c.muted))
            line, text = QRect(0, 0, width, px(15)), "CLIP" if self.clipped else self.text
            painter.drawText(line, Qt.AlignmentFlag.AlignLeft, self.title)
            while text and painter.fontMetrics().horizontalAdvance(f"{self.title}  {text}") > width:
                text = text.partition(" · ")[2]
            painter.drawText(line, Qt.AlignmentFlag.AlignRight, text)
            painter.fillRect(0, px(15), width, px(7), QColor(c.line))
            painter.fillRect(
                0, px(15), x(self._rms_db), px(7), QColor(c.red if self.clipped else c.green)
            )
            painter.fillRect(x(self._peak_db), px(15), 2, px(7), QColor(c.text))
