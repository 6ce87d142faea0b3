"""The modulation spectrum behind one SRMR score."""

from PySide6.QtWidgets import QComboBox

from earmeter.ui.context import Context
from earmeter.ui.heat_map import HeatMap
from earmeter.ui.panels.panel import Panel, Rows

_UNLIMITED_RANGE_DB = 40


class SpectrumPanel(Panel):
    title, place = "Modulation", (2, 0)

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(context.rig.srmr_scores)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.choice, self.map = QComboBox(), HeatMap("viridis", "dB re peak")
        for key in context.rig.srmr_scores:
            self.choice.addItem(context.titles[key], key)
        self.choice.setMinimumWidth(60)
        self.heading.addWidget(self.choice)
        self.body.addWidget(self.map.plot, 1)
        self.choice.currentIndexChanged.connect(self._choose)
        self._choose()

    def _choose(self) -> None:
        metric = self.context.rig.srmr_scores[self.choice.currentData()]
        range_db = metric.limit.range_db if metric.limit else _UNLIMITED_RANGE_DB
        self.map.describe(metric, self.context.session.source.sample_rate, (-range_db, 0))
        self.refresh_again()

    def refresh(self, number: int) -> None:
        history, key = self.context.history, self.choice.currentData()
        cells, *last_band = history.spectrum_db(key, number) or (None,)
        self.map.display(cells, history.point(key, number).reason, *last_band)

    def table(self) -> Rows:
        return self.map.table()
