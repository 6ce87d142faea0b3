"""One score as a big number, with its unit, its window and any doubt about it."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from earmeter.measures.score import Reason
from earmeter.ui import theme
from earmeter.ui.controls.alerts import AlertDialog, alert
from earmeter.ui.state.context import Context
from earmeter.ui.state.history import Point
from earmeter.ui.widgets import draw_text, tip

_SURE_FILL = 0.5


class Tile(QWidget):
    """A held number is grey, and an uncertain one starts with ≈. A click sets its alerts.

    A `note` stands under the number whenever there is one.
    """

    def __init__(
        self,
        context: Context,
        key: str,
        colour: str,
        title: str = "",
        note: str = "",
        size: float = 1,
    ) -> None:
        super().__init__()
        self._note, self._size = note, size
        self._context, self.key, self._colour, self._measure = (
            context,
            key,
            colour,
            context.measure(key),
        )
        self.title, self.number, self.status = title or context.titles[key], "–", ""
        self.held = self.alerting = self.cut = False
        self._fill, self._value = 0.0, 0.0
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFixedHeight(theme.px(72 * size))
        self.setMinimumWidth(theme.px(64 * size))
        self.setToolTip(tip(f"{self._measure.about} Click to set an alert.".strip()))

    def refresh(self, number: int, status: str = "", unsure: bool = False) -> None:
        history, rig = self._context.history, self._context.rig
        point = history.point(self.key, number)
        window = f"{round(point.fill * rig.window_s, 1):g} s" + " of speech" * rig.gate
        status = status or self._measure.rests_on or window
        if f"{self.key}.rating" in history.rows and point.value is not None:
            status = f"rated {history.point(f'{self.key}.rating', number).value:.3g}"
        self.display(point, status, unsure)

    def display(self, point: Point, status: str, unsure: bool = False) -> None:
        passed = alert(self._context, self.key, point.value)
        # "Held" beside an attenuation would read as "the seal holds".
        held = point.reason is Reason.HELD
        reason = "last value" if held else (point.reason or "").partition(":")[0]
        reason = self._note if self._note and point.value is not None else reason
        mark = "≈" if unsure or point.fill < _SURE_FILL else ""
        number = "–" if point.value is None else mark + self._measure.text(point.value)
        shown = (
            number,
            " ".join(filter(None, (reason, passed and f"⚠ {passed}"))) or status,
            bool(point.reason),
            bool(passed),
            point.fill,
        )
        if shown != (self.number, self.status, self.held, self.alerting, self._fill):
            self.number, self.status, self.held, self.alerting, self._fill = shown
            self._value = point.value or self._value
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:  # noqa: N802
        def px(size: float) -> int:
            return theme.px(size * self._size)

        c, width = theme.colours, self.width() - theme.px(6)
        colour = c.red if self.alerting else c.muted if self.held else self._colour
        unit = self._measure.unit if self.number != "–" else ""
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(c.panel))
            cuts = [
                draw_text(painter, QRect(0, 0, width, px(16)), self.title, self._colour, px(12))
            ]
            box = QRect(0, px(16), width - px(7 * len(unit) + 3), px(35))
            cuts.append(draw_text(painter, box, self.number, colour, px(29), bold=True))
            if unit:
                x = painter.fontMetrics().horizontalAdvance(self.number) + px(3)
                draw_text(
                    painter, QRect(x, px(29), self.width() - x, px(17)), unit, c.muted, px(12)
                )
            painter.fillRect(0, px(52), width, px(3), QColor(c.line))
            painter.fillRect(0, px(52), round(width * self._fill), px(3), QColor(colour))
            below = QRect(0, px(56), width, px(16))
            cuts.append(
                draw_text(painter, below, self.status, c.red if self.alerting else c.muted, px(11))
            )
        self.cut = any(cuts)

    def mouseReleaseEvent(self, _: QMouseEvent) -> None:  # noqa: N802
        dialog = AlertDialog(self, self._context, self.key, self._value)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
