"""What the chain changes in the modulation spectrum."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox

from earmeter.measures.srmr import unpacked_spectrum
from earmeter.settings.rig import ENHANCED
from earmeter.ui import theme
from earmeter.ui.panels.panel import Rows, TuningPanel
from earmeter.ui.plots.heat_map import HeatMap
from earmeter.ui.state.context import Context
from earmeter_dsp.core import decibels

_RANGE_DB = 12


class DifferencePanel(TuningPanel):
    """Each spectrum is taken re its own total, as the scores ignore level."""

    title, place = "Change", (2, 0)

    @staticmethod
    def suits(context: Context) -> bool:
        return TuningPanel.suits(context) and bool(context.rig.metrics_for(ENHANCED))

    def __init__(self, context: Context) -> None:
        super().__init__(context, "after less before")
        c = theme.colours
        self.map = HeatMap(pg.ColorMap((0, 0.5, 1), (c.blue, c.panel, c.orange)), "dB")
        self.choice, self._metrics = QComboBox(), context.rig.metrics_for(ENHANCED)
        self._inner = context.rig.tuned[0]
        self.choice.addItems([metric.title or metric.name for metric in self._metrics])
        self.choice.setCurrentIndex(self.choice.count() - 1)
        self.heading.addWidget(self.choice)
        self.body.addWidget(self.map.plot, 1)
        self._shown: object = None
        self.choice.currentIndexChanged.connect(self._choose)
        self._choose()

    def _choose(self) -> None:
        self._metric, self._shown = self._metrics[self.choice.currentIndex()], None
        self.map.describe(
            self._metric, self.context.session.source.sample_rate, (-_RANGE_DB, _RANGE_DB)
        )

    def tick(self) -> None:
        if self.context.tuner.after is not self._shown and self.context.history.count:
            self._shown = self.context.tuner.after
            self.refresh(self.context.view.number)

    def refresh(self, number: int) -> None:
        history, tuner, name = self.context.history, self.context.tuner, self._metric.name
        keys, reason = (f"{self._inner}.{name}", f"{ENHANCED}.{name}"), None
        if tuner.after:
            spectra = [scores[name].result.spectrum for scores in (tuner.before, tuner.after)]
        else:
            kept = (history.detail(key, number) for key in keys)
            levels_db = (unpacked_spectrum(packed)[0] for packed in kept if packed is not None)
            spectra = [10 ** (db.astype(np.float64) / 10) for db in levels_db]
            reason = history.point(keys[0], number).reason or history.point(keys[1], number).reason
        shares_db = [decibels(spectrum / spectrum.sum()) for spectrum in spectra]
        self.map.display(shares_db[1] - shares_db[0] if shares_db[1:] else None, reason)

    def table(self) -> Rows:
        return self.map.table()
