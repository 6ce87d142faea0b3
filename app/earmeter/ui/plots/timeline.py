"""A plot of scores over time: still axes around a moving `TraceCanvas`."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import ceil, floor, inf
from typing import Self

import numpy as np
from PySide6.QtCore import QRect

from earmeter.measures.measure import Measure
from earmeter.ui import theme
from earmeter.ui.plots.trace_canvas import AXIS_HEIGHT, Trace, TraceCanvas
from earmeter.ui.state.context import Context
from earmeter_dsp.thinning import round_step

_PADDING = 0.08


@dataclass
class Scale:
    title: str
    bottom: float
    top: float
    step: float
    factor: float = 1
    grows: bool = False
    """Whether its top rises with the scores."""
    follows: bool = False
    """Whether it has no range yet, and takes that of the scores so far."""

    @classmethod
    def of(cls, measure: Measure) -> Self:
        (bottom, top), title = measure.usual, measure.unit.strip("/0123456789") or measure.title
        if bottom >= top:
            return cls(title, 0, 1, 0.5, measure.factor, follows=True)
        grows = top < measure.limits[1]
        step = round_step((top - bottom) / 4) if grows else (top - bottom) / 4
        return cls(title, bottom, top, step, measure.factor, grows)


class Timeline:
    def __init__(
        self, context: Context, scales: Sequence[Scale], traces: Sequence[Trace], band: str = ""
    ) -> None:
        """`band` is the key of a score whose interval is shaded."""
        self._context, self._scales, self._seen = context, scales, 0
        self._extremes = [(inf, -inf) for _ in scales]
        self.plot = theme.plot("", escape(scales[0].title))
        right, bottom = self.plot.getAxis("right"), self.plot.getAxis("bottom")
        self.plot.showAxis("right")  # with or without a scale, so that all timelines line up
        right.unlinkFromView()
        right.setWidth(theme.px(theme.AXIS_WIDTH))
        theme.style_axis(right, escape(scales[1].title) if scales[1:] else "")
        for axis in (right, bottom):
            axis.setTicks([[]])
        bottom.setHeight(theme.px(AXIS_HEIGHT))
        self.canvas = TraceCanvas(self.plot.viewport(), context, traces, band)
        self.plot.getViewBox().geometryChanged.connect(self._place)
        self._rescale()

    def label_time(self) -> None:
        """The window has no room for this under every timeline."""
        bottom = self.plot.getAxis("bottom")
        theme.style_axis(bottom, "Time (min:s)")
        bottom.setHeight(theme.px(2 * AXIS_HEIGHT + 2))

    def _place(self) -> None:
        box = self.plot.mapFromScene(self.plot.getViewBox().sceneBoundingRect()).boundingRect()
        self.canvas.setGeometry(
            QRect(box.x() + 1, box.y(), box.width() - 3, box.height() + theme.px(AXIS_HEIGHT) - 2)
        )

    def _rescale(self) -> None:
        self.canvas.ranges = []
        for side, scale in zip(("left", "right"), self._scales, strict=False):
            margin = _PADDING * (scale.top - scale.bottom)
            limits = scale.bottom - margin, scale.top + margin
            step = scale.step * ceil((scale.top - scale.bottom) / scale.step / 5)
            values = [
                step * n
                for n in range(ceil(scale.bottom / step), floor(scale.top / step + 1e-9) + 1)
            ]
            self.plot.getAxis(side).setTicks([[(v, f"{v * scale.factor:g}") for v in values]])
            self.canvas.ranges.append(limits)
            if side == "left":
                self.plot.setYRange(*limits, padding=0)
                self.canvas.grid = values
            else:
                self.plot.getAxis(side).setRange(*limits)

    def grow(self) -> None:
        """Widen an axis that its scores have passed."""
        history = self._context.history
        count, capacity = history.count, history.values.shape[1]
        places = (
            slice(self._seen % capacity, count % capacity)
            if self._seen // capacity == count // capacity
            else slice(min(count, capacity))
        )
        self._seen = count
        for trace in self.canvas.traces:
            scale = self._scales[trace.axis]
            if not (scale.grows or scale.follows):
                continue
            values = history.values[history.rows[trace.key], places]
            least, most = self._extremes[trace.axis]
            least = float(np.fmin.reduce(values, initial=least))
            most = float(np.fmax.reduce(values, initial=most))
            first, self._extremes[trace.axis] = self._extremes[trace.axis][0] == inf, (least, most)
            if scale.grows and most > scale.top:
                scale.top = ceil(most)
                self._rescale()
            elif (
                scale.follows
                and least <= most
                and (first or least < scale.bottom or most > scale.top)
            ):
                scale.step = round_step(max(most - least, 0.2 * abs(most), 1e-9) / 3)
                scale.bottom = scale.step * floor(least / scale.step)
                scale.top = scale.step * (floor(most / scale.step) + 1)
                self._rescale()
