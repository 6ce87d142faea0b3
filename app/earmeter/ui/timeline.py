"""Scores over time: solid while fresh, dotted while held, shaded where masked or lost."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from earmeter.engine.rig import Rig
from earmeter.ui import theme
from earmeter.ui.history import FRESH, GAP, HELD, MASKED, SPAN_S, History
from earmeter_dsp.core import HOP_S, Doubles


class Trace:
    def __init__(self, view: Any, colour: str, width: float) -> None:
        self.fresh = pg.PlotCurveItem(pen=pg.mkPen(colour, width=width), antialias=True)
        self.held = pg.PlotCurveItem(pen=pg.mkPen(colour, style=Qt.PenStyle.DotLine))
        self.fresh.setSegmentedLineMode("on")  # wide antialiased paths are ten times slower
        view.addItem(self.held)
        view.addItem(self.fresh)

    def refresh(self, times_s: Doubles, values: Doubles, states: Doubles) -> None:
        for curve, state in ((self.fresh, FRESH), (self.held, HELD)):
            joined = np.append((states[1:] == state) & np.isfinite(values[:-1]), False)
            curve.setData(times_s, np.nan_to_num(values), connect=joined[: times_s.size])


class Timeline:
    def __init__(self, title: str) -> None:
        self.plot = theme.plot("Time (s)", title)
        self.plot.showGrid(y=True, alpha=0.35)
        self.plot.setXRange(0, SPAN_S, padding=0)
        self.shades = {MASKED: self._shade(theme.RED), GAP: self._shade(theme.MUTED)}

    def line_up(self, rig: Rig) -> None:
        """Leave room for the second axis of the SRMR plot above, so that the times agree."""
        if len({metric.name for metric in rig.srmr_scores.values()}) > 1:
            self.plot.showAxis("right")
            self.plot.getAxis("right").setTicks([[]])
            self.plot.getAxis("right").setWidth(48)

    def _shade(self, colour: str) -> Any:
        brush = QColor(colour)
        brush.setAlpha(45)
        bars = pg.BarGraphItem(x0=[], x1=[], y0=-1e3, y1=1e3, brush=brush, pen=pg.mkPen(None))
        self.plot.addItem(bars, ignoreBounds=True)
        return bars

    def refresh(self, history: History, key: str) -> None:
        """Scroll to the newest reading, and shade by the states of this score."""
        times_s, states = history.times_s, history.series(key)[1]
        end_s = max(SPAN_S, times_s[-1])
        self.plot.setXRange(end_s - SPAN_S, end_s, padding=0)
        for state, bars in self.shades.items():
            edges = np.flatnonzero(np.diff(states == state, prepend=False, append=False))
            edges_s = times_s[0] + (edges - 1) * HOP_S
            bars.setVisible(bool(edges.size))
            if edges.size:
                bars.setOpts(x0=edges_s[::2], x1=edges_s[1::2])
