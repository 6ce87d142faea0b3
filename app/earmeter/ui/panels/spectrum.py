"""The modulation spectrum behind one SRMR score."""

from PySide6.QtWidgets import QComboBox

from earmeter.measures.srmr import SRMR, unpacked_spectrum
from earmeter.ui.panels.panel import Panel, Rows
from earmeter.ui.plots.heat_map import HeatMap
from earmeter.ui.state.context import Context

_UNLIMITED_RANGE_DB = 40


class SpectrumPanel(Panel):
    title, place = "Modulation", (2, 0)

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(context.family(SRMR))

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.choice, self.map = QComboBox(), HeatMap("viridis", "dB re peak")
        for key in context.family(SRMR):
            self.choice.addItem(context.titles[key], key)
        self.choice.setMinimumWidth(60)
        self.heading.addWidget(self.choice)
        self.body.addWidget(self.map.plot, 1)
        self.choice.currentIndexChanged.connect(self._choose)
        self._choose()

    def _choose(self) -> None:
        metric = self.context.family(SRMR)[self.choice.currentData()].metric
        range_db = metric.limit.range_db if metric.limit else _UNLIMITED_RANGE_DB
        self.map.describe(metric, self.context.session.source.sample_rate, (-range_db, 0))
        self.refresh_again()

    def refresh(self, number: int) -> None:
        history, key = self.context.history, self.choice.currentData()
        packed = history.detail(key, number)
        levels_db, *last_band = (None,) if packed is None else unpacked_spectrum(packed)
        self.map.display(levels_db, history.point(key, number).reason, *last_band)

    def as_figure(self) -> None:
        self.map.fades = False

    def table(self) -> Rows:
        return self.map.table()
