"""The rolling SRMR scores: the first metric on the left axis, and the others on the right."""

from html import escape
from math import ceil

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QHBoxLayout

from earmeter.engine.monitor import Monitor
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel
from earmeter.ui.tile import Tile
from earmeter.ui.timeline import Timeline, Trace

_BOTTOM = 0.5
_OWN_COLOURS = {"left": theme.BLUE, "right": theme.ORANGE}
_USUAL_TOPS = 3, 5  # SRMR-IEM and SRMRnorm; an axis grows if its scores do


class SrmrPanel(Panel):
    place = 0, 0, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return bool(monitor.rig.srmr_scores)

    def __init__(self, monitor: Monitor) -> None:
        rig = monitor.rig
        span = f"last {rig.window_s:g} s" + (" of speech" if rig.gate else ", gate off")
        super().__init__("SRMR", f"{span} · dotted: held · shaded red: masked by noise")
        names = {key: metric.title or metric.name for key, metric in rig.srmr_scores.items()}
        self._lead, first = next(iter(names.items()))
        others = dict.fromkeys(name for name in names.values() if name != first)
        self.timeline = Timeline(escape(first))
        plot = self.timeline.plot
        self._views = [plot.getViewBox()]
        if others:
            second = pg.ViewBox(enableMouse=False, enableMenu=False)
            plot.scene().addItem(second)
            plot.showAxis("right")
            plot.getAxis("right").linkToView(second)
            plot.getAxis("right").setGrid(False)
            plot.getAxis("right").setWidth(48)
            plot.getAxis("right").setLabel(escape(", ".join(others)), color=theme.MUTED)
            second.setXLink(self._views[0])
            self._views[0].sigResized.connect(
                lambda view: second.setGeometry(view.sceneBoundingRect())
            )
            self._views.append(second)
        self._tops = list(_USUAL_TOPS[-len(self._views) :])
        for view, top in zip(self._views, self._tops, strict=True):
            view.setYRange(_BOTTOM, top, padding=0.07)

        row = QHBoxLayout()
        self.tiles: dict[str, Tile] = {}
        self.traces: dict[str, tuple[int, Trace]] = {}
        for index, (key, name) in enumerate(names.items()):
            colour, axis = theme.TRACES[index % len(theme.TRACES)], int(name != first)
            if len(names) == 2:  # as the ears are coloured everywhere else
                colour = _OWN_COLOURS.get(key.partition(".")[0], colour)
            self.tiles[key] = Tile(monitor.titles[key], colour, size=28 if len(names) < 5 else 24)
            self.traces[key] = axis, Trace(self._views[axis], colour, 1.4 if axis else 2.6)
            row.addWidget(self.tiles[key], 1)
        self.body.addLayout(row)
        self.body.addWidget(plot, 1)

    def refresh(self, history: History) -> None:
        assert history.latest
        self.timeline.refresh(history, self._lead)
        for key, (axis, trace) in self.traces.items():
            self.tiles[key].refresh(history.latest, key)
            values, states, *_ = history.series(key)
            trace.refresh(history.times_s, values, states)
            if (highest := np.fmax.reduce(values, initial=0)) > self._tops[axis]:
                self._tops[axis] = ceil(highest)
                self._views[axis].setYRange(_BOTTOM, self._tops[axis], padding=0.07)
