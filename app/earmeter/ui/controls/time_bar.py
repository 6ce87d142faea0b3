"""The foot of the window: the controls of the shared time axis, seeking, and the input levels."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QScrollBar, QSizePolicy, QSlider, QVBoxLayout, QWidget

from earmeter.engine.reading import sound_levels
from earmeter.settings.rig import ROLES
from earmeter.text import clock
from earmeter.ui import theme
from earmeter.ui.controls.meters import Meter
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text, button, label, row

_CLIP_HOLD_S = 3.0
_TENTHS = 10


class TimeBar(QWidget):
    def __init__(self, context: Context, seek: Callable[[float], object]) -> None:
        super().__init__()
        self._context, view, source = context, context.view, context.session.source
        self.pause = button(
            "Pause",
            lambda: view.pause(not view.paused),
            "Hold the display; the analysis goes on (Space)",
            True,
        )
        self.zoom_out = button("\N{MINUS SIGN}", lambda: view.zoom(2), "Show more time (-)")
        self.zoom_in = button("+", lambda: view.zoom(0.5), "Show less time (+)")
        self.back = QScrollBar(Qt.Orientation.Horizontal)
        self.back.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.back.valueChanged.connect(lambda tenths: view.scroll_to(tenths / _TENTHS))
        self.moment, self.status = Text(size=11), Text(size=11)
        self.moment.setFixedWidth(theme.px(190))
        self.status.setFixedWidth(theme.px(150))
        first = row(self.pause, self.zoom_out, self.zoom_in, self.back, self.moment)
        self.seek = QSlider(Qt.Orientation.Horizontal)
        self.seek.setTracking(False)
        if source.duration_s:
            self.seek.setRange(0, int(source.duration_s * _TENTHS))
            self.seek.setPageStep(10 * _TENTHS)
            self.seek.valueChanged.connect(lambda tenths: seek(tenths / _TENTHS))
            for part in (label("Seek"), self.seek, label(clock(source.duration_s))):
                first.addWidget(part)
        self.meters = [Meter(f"{n}  {ROLES[role]}") for role, n in context.rig.channels.items()]
        column = QVBoxLayout(self)
        column.setContentsMargins(theme.px(6), theme.px(3), theme.px(6), theme.px(2))
        column.setSpacing(theme.px(2))
        column.addLayout(first)
        column.addLayout(row(*self.meters, self.status))
        self._count = 0
        self._shown: object = None

    def tick(self) -> None:
        context, view, history = self._context, self._context.view, self._context.history
        if history.count != self._count and (reading := history.latest):
            self._count = history.count
            for meter, level in zip(self.meters, reading.levels, strict=True):
                clipped = (
                    reading.time_s - history.clipped_s.get(level.role, -_CLIP_HOLD_S) < _CLIP_HOLD_S
                )
                meter.display(level.rms_db, level.peak_db, clipped, sound_levels(level))
            self.status.say(
                f"{context.session.source.sample_rate / 1000:g} kHz · dropouts: {reading.dropouts}"
            )
        shown = int(history.end_s), view.span_s, view.cursor_s, view.paused and view.end_s
        if shown != self._shown:
            self._shown = shown
            self._follow()

    def _follow(self) -> None:
        view, history = self._context.view, self._context.history
        self.pause.setChecked(view.paused)
        least, most = (round(_TENTHS * end_s) for end_s in view.limits_s)
        with QSignalBlocker(self.back), QSignalBlocker(self.seek):
            self.back.setRange(least, most)
            self.back.setPageStep(round(_TENTHS * view.span_s))
            self.back.setValue(round(_TENTHS * view.end_s) if view.paused else most)
            if not self.seek.isSliderDown():
                self.seek.setValue(
                    int(_TENTHS * max(history.end_s, self._context.session.hurry_until_s))
                )
        if view.cursor_s is not None:
            where = f"cursor at {clock(view.cursor_s)}.{int(10 * view.cursor_s) % 10}"
        else:
            where = (
                f"{'paused' if view.paused else 'live'} at {clock(min(view.end_s, history.end_s))}"
            )
        self.moment.say(
            f"{where} · span {clock(view.span_s)}", "yellow" if view.paused else "muted"
        )
