"""Auto-tune on the loop, with its progress."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QSpinBox

from earmeter.tuning.search import MOST_TRIALS, TRIALS
from earmeter.ui import theme
from earmeter.ui.panels.panel import Rows, TuningPanel
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text, button, row


class AutoTunePanel(TuningPanel):
    title, place = "Auto-tune", (2, 1)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.objective = QComboBox()
        self._objectives = context.tuning.objectives
        self.objective.addItems([measure.name for measure in self._objectives])
        self.trials = QSpinBox(minimum=10, maximum=MOST_TRIALS, value=TRIALS, suffix=" trials")
        self.seed = QSpinBox(maximum=9999, prefix="seed ")
        self.go = button("Start", self._go, "Search on the loop, or on what was just heard (A)")
        self.heading.addWidget(self.go)
        self.plot = theme.plot("", "Score")
        self.plot.getAxis("bottom").setHeight(theme.px(18))
        self.points = pg.ScatterPlotItem(pen=None, brush=theme.colours.blue, size=theme.px(4))
        self.best = pg.PlotCurveItem(pen=pg.mkPen(theme.colours.green, width=theme.px(2)))
        self.plot.addItem(self.points)
        self.plot.addItem(self.best)
        self.plot.setRange(xRange=(0, TRIALS), yRange=(0, 100), padding=0.06)
        self.outcome = Text(
            "It searches on part of the loop, and checks the gain on the rest.", 11, 3
        )
        self.body.addLayout(row(self.objective, self.trials, self.seed))
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.outcome)
        self._drawn = 0

    def _go(self) -> None:
        if (tuner := self.context.tuner).searching:
            tuner.cancel()
        else:
            tuner.start(
                self._objectives[self.objective.currentIndex()],
                self.trials.value(),
                self.seed.value(),
            )

    def tick(self) -> None:
        tuner = self.context.tuner
        count = len(tuner.trials)
        self.go.setText("Cancel" if tuner.searching else "Start")
        self.subtitle.say(f"trial {count}" if tuner.searching else "")
        if tuner.outcome:
            self.outcome.say(tuner.outcome, "text")
        if count != self._drawn and not (tuner.searching and 0 < count - self._drawn < 10):
            self._drawn, scores = count, np.array(tuner.trials[:count])
            numbers = 1 + np.flatnonzero(np.isfinite(scores))
            self.points.setData(numbers, scores[numbers - 1])
            best = np.maximum if tuner.higher_is_better else np.minimum
            self.best.setData(numbers, best.accumulate(scores[numbers - 1]))
            if numbers.size:
                ends = np.nanmin(scores), np.nanmax(scores) + 0.01 * np.nanmax(np.abs(scores))
                self.plot.setRange(
                    xRange=(0, max(count, self.trials.value())), yRange=ends, padding=0.06
                )

    def table(self) -> Rows:
        return [("trial", "score"), *enumerate(self.context.tuner.trials, 1)]
