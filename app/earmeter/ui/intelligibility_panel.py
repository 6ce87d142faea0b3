"""The intelligibility estimates over time, with the interval of the one for both ears."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsPathItem, QHBoxLayout

from earmeter.engine.monitor import Monitor
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel
from earmeter.ui.tile import Tile
from earmeter.ui.timeline import Timeline, Trace
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.core import Doubles

KEY = "intelligibility"
_COLOURS = {
    KEY: theme.TEXT,
    f"{KEY}.better-ear": theme.GREEN,
    f"{KEY}.left": theme.BLUE,
    f"{KEY}.right": theme.ORANGE,
}
_SCALES = {"sentences": "sentence keywords", "words": "single words"}


class IntelligibilityPanel(Panel):
    place = 1, 0, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return KEY in monitor.titles

    def __init__(self, monitor: Monitor) -> None:
        rig = monitor.rig
        scale = f"{rig.model.name}: {rig.model.labels}" if rig.model else _SCALES[rig.scale]
        super().__init__(
            "Intelligibility estimate", f"{scale} · assumes normal hearing and audible speech"
        )
        self.timeline = Timeline("Understood (%)")
        plot = self.timeline.plot
        plot.setYRange(0, 1, padding=0.1)
        plot.getAxis("left").setTicks([[(step / 4, str(25 * step)) for step in range(5)]])
        self.timeline.line_up(rig)
        self.interval = QGraphicsPathItem()
        self.interval.setPen(pg.mkPen(None))
        self.interval.setBrush(QColor(232, 236, 241, 40))
        plot.addItem(self.interval)
        self.traces = {
            key: Trace(plot, colour, 2.6 if key == KEY else 1.4)
            for key, colour in reversed(_COLOURS.items())
        }
        self.tiles = {
            key: Tile(monitor.titles[key], colour, "{:.0%}") for key, colour in _COLOURS.items()
        }
        row = QHBoxLayout()
        for tile in self.tiles.values():
            row.addWidget(tile, 1)
        self.note = theme.label(" ", theme.YELLOW, 12)
        self.note.setMinimumWidth(1)
        self.body.addLayout(row)
        self.body.addWidget(self.note)
        self.body.addWidget(plot, 1)

    def refresh(self, history: History) -> None:
        assert history.latest
        self.timeline.refresh(history, KEY)
        for key, trace in self.traces.items():
            self.tiles[key].refresh(history.latest, key)
            values, states, *_ = history.series(key)
            trace.refresh(history.times_s, values, states)
        self._shade(history.times_s, *history.series(KEY)[2:])
        score = history.latest[KEY]
        estimate = score.detail if isinstance(score.detail, Intelligibility) else None
        self.note.setText(estimate.note if estimate and estimate.note else " ")
        if estimate and estimate.interval and not score.reason:
            low, high = estimate.interval
            self.tiles[KEY].status.setText(f"likely {100 * low:.0f} to {high:.0%}")

    def _shade(self, times_s: Doubles, low: Doubles, high: Doubles) -> None:
        edges = np.flatnonzero(np.diff(np.isfinite(low), prepend=False, append=False)).reshape(
            -1, 2
        )
        path = pg.QtGui.QPainterPath()
        for first, last in edges:
            run = slice(first, last)
            outline = (
                np.append(times_s[run], times_s[run][::-1]),
                np.append(low[run], high[run][::-1]),
            )
            path.addPath(pg.arrayToQPath(*outline))
        self.interval.setPath(path)
