"""A level meter and a clip light for each channel, and the count of dropouts."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Level, Reading
from earmeter.engine.rig import ROLES
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel

_RANGE_DB = 80.0
_PEAK_FALL_DB = 0.8  # a reading
_CLIP_HOLD_S = 3.0


class Meter(QWidget):
    """The bar is the RMS level, and the line the recent peak."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title, self.text, self.clipped = title, "", False
        self._rms_db = self._peak_db = -_RANGE_DB
        self._clipped_at_s = -_CLIP_HOLD_S
        self.setMinimumSize(150, 30)

    def take(self, level: Level, time_s: float) -> None:
        self._rms_db = -_RANGE_DB if level.rms_db is None else level.rms_db
        peak_db = -_RANGE_DB if level.peak_db is None else level.peak_db
        self._peak_db = max(peak_db, min(self._peak_db, 0) - _PEAK_FALL_DB)
        if level.clipped:
            self._clipped_at_s = time_s
        self.clipped = time_s - self._clipped_at_s < _CLIP_HOLD_S
        self.text = "silent" if level.rms_db is None else f"{level.rms_db:.0f} dBFS"
        if level.spl_db is not None:
            self.text = f"{level.spl_db:.0f} dB SPL"
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        def share(level_db: float) -> float:
            return min(1, max(0, 1 + level_db / _RANGE_DB))

        width, light = self.width() - 52, QRectF(self.width() - 46, 6, 38, 22)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(QRectF(0, 0, width, 18), Qt.AlignmentFlag.AlignLeft, self.title)
            painter.drawText(QRectF(0, 0, width, 18), Qt.AlignmentFlag.AlignRight, self.text)
            painter.fillRect(QRectF(0, 19, width, 9), QColor(theme.LINE))
            painter.fillRect(QRectF(0, 19, width * share(self._rms_db), 9), QColor(theme.GREEN))
            painter.fillRect(
                QRectF((width - 2) * share(self._peak_db), 19, 2, 9), QColor(theme.TEXT)
            )
            painter.fillRect(light, QColor(theme.RED if self.clipped else theme.BACKGROUND))
            painter.setPen(QColor(theme.BACKGROUND if self.clipped else theme.LINE))
            painter.drawText(light, Qt.AlignmentFlag.AlignCenter, "CLIP")


class LevelsPanel(Panel):
    place = 2, 0, 2

    def __init__(self, monitor: Monitor) -> None:
        super().__init__("Input", f"{monitor.sample_rate / 1000:g} kHz")
        self.heading.setStretch(1, 0)
        self.subtitle.setMinimumWidth(60)
        self.meters = [Meter(f"{n}  {ROLES[role]}") for role, n in monitor.rig.channels.items()]
        for meter in self.meters:
            self.heading.addWidget(meter, 1)
        self.dropouts = theme.label("Dropouts: 0")
        self.heading.addWidget(self.dropouts)

    def take(self, reading: Reading) -> None:
        for meter, level in zip(self.meters, reading.levels, strict=True):
            meter.take(level, reading.time_s)

    def refresh(self, history: History) -> None:
        assert history.latest
        self.dropouts.setText(f"Dropouts: {history.latest.dropouts}")
