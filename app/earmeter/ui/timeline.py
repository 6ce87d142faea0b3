"""A plot of scores over time: still axes around a moving `Strip`."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil

from PySide6.QtCore import QRect

from earmeter.ui import theme
from earmeter.ui.context import Context
from earmeter.ui.strip import AXIS_HEIGHT, Strip, Trace

_PADDING = 0.08


@dataclass
class Scale:
    title: str
    bottom: float
    top: float
    step: float
    factor: float = 1
    grows: bool = False


class Timeline:
    def __init__(
        self, context: Context, scales: Sequence[Scale], traces: Sequence[Trace], band: bool = False
    ) -> None:
        self._context, self._scales, self._seen = context, scales, 0
        self.plot = theme.plot("", escape(scales[0].title))
        right, bottom = self.plot.getAxis("right"), self.plot.getAxis("bottom")
        self.plot.showAxis("right")  # with or without a scale, so that all timelines line up
        right.unlinkFromView()
        right.setWidth(theme.px(theme.AXIS_WIDTH))
        theme.style_axis(right, escape(scales[1].title) if scales[1:] else "")
        for axis in (right, bottom):
            axis.setTicks([[]])
        bottom.setHeight(theme.px(AXIS_HEIGHT))
        self.strip = Strip(self.plot.viewport(), context, traces, band)
        self.plot.getViewBox().geometryChanged.connect(self._place)
        self._rescale()

    def _place(self) -> None:
        box = self.plot.mapFromScene(self.plot.getViewBox().sceneBoundingRect()).boundingRect()
        self.strip.setGeometry(
            QRect(box.x() + 1, box.y(), box.width() - 3, box.height() + theme.px(AXIS_HEIGHT) - 2)
        )

    def _rescale(self) -> None:
        self.strip.ranges = []
        for side, scale in zip(("left", "right"), self._scales, strict=False):
            margin = _PADDING * (scale.top - scale.bottom)
            limits = scale.bottom - margin, scale.top + margin
            step = scale.step * ceil((scale.top - scale.bottom) / scale.step / 5)
            values = [step * n for n in range(ceil(scale.bottom / step), int(scale.top / step) + 1)]
            self.plot.getAxis(side).setTicks([[(v, f"{v * scale.factor:g}") for v in values]])
            self.strip.ranges.append(limits)
            if side == "left":
                self.plot.setYRange(*limits, padding=0)
                self.strip.grid = values
            else:
                self.plot.getAxis(side).setRange(*limits)

    def grow(self) -> None:
        """Raise an axis that its scores have passed."""
        history = self._context.history
        count, capacity = history.count, history.values.shape[1]
        places = (
            slice(self._seen % capacity, count % capacity)
            if self._seen // capacity == count // capacity
            else slice(None)
        )
        self._seen = count
        for trace in self.strip.traces:
            if (scale := self._scales[trace.axis]).grows:
                values = history.values[history.rows[trace.key], places]
                if (highest := float(values.max(initial=0, where=values > 0))) > scale.top:
                    scale.top = ceil(highest)
                    self._rescale()
