"""The control for one parameter, made from its declaration."""

from collections.abc import Callable
from math import ceil

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QDoubleSpinBox, QSlider

from earmeter.ui import theme
from earmeter.ui.widgets import tip
from earmeter_dsp.enhance.processor import Parameter

_STEPS = 1000


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:  # noqa: N802
        event.ignore()  # scrolling the list must not move a setting


class ParameterSlider:
    """A slider, and a box to type in. `moved` also hears whether this continues a drag."""

    def __init__(self, parameter: Parameter, moved: Callable[[float, bool], object]) -> None:
        self._parameter, self._moved, self._dragging = parameter, moved, False
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _STEPS)
        steps = min(parameter.most - parameter.least, 100) if parameter.in_steps else 100
        self.slider.setSingleStep(ceil(_STEPS / steps))
        self.slider.setPageStep(_STEPS // 10)
        self.slider.setMinimumWidth(theme.px(50))
        finest = (
            parameter.least
            if parameter.scale == "log"
            else (parameter.most - parameter.least) / 100
        )
        decimals = next((n for n in range(6) if parameter.in_steps or finest * 10**n >= 1), 6)
        self.box = QDoubleSpinBox(decimals=decimals, suffix=parameter.unit and f" {parameter.unit}")
        self.box.setRange(parameter.least, parameter.most)
        self.box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.box.setKeyboardTracking(False)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setFixedWidth(theme.px(68))
        for part in (self.slider, self.box):
            part.setToolTip(parameter.about and tip(parameter.about))
        self.slider.valueChanged.connect(
            lambda step: self._take(round(parameter.value_at(step / _STEPS), decimals))
        )
        self.slider.sliderPressed.connect(lambda: setattr(self, "_dragging", False))
        self.box.valueChanged.connect(self._take)
        self.box.editingFinished.connect(self.box.clearFocus)

    def display(self, value: float) -> None:
        with QSignalBlocker(self.slider), QSignalBlocker(self.box):
            if not self.slider.isSliderDown():
                self.slider.setValue(round(_STEPS * self._parameter.share_of(value)))
            if round(value, self.box.decimals()) != self.box.value():
                self.box.setValue(value)

    def _take(self, value: float) -> None:
        value = min(max(value, self._parameter.least), self._parameter.most)
        self.display(value)
        self._moved(value, self._dragging and self.slider.isSliderDown())
        self._dragging = True
