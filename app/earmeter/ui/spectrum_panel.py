"""The modulation spectrum behind one SRMR score."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from earmeter.engine.monitor import Monitor
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel
from earmeter_dsp.core import decibels
from earmeter_dsp.srmr.envelopes import BANDS, centres_hz
from earmeter_dsp.srmr.modulation import MODULATION_BANDS, modulation_centres_hz
from earmeter_dsp.srmr.ratio import SPEECH_BANDS, Ratio

_UNLIMITED_RANGE_DB = 40


class SpectrumPanel(Panel):
    place = 0, 1, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return bool(monitor.rig.srmr_scores)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__("Modulation spectrum")
        self._monitor = monitor
        self._history: History | None = None
        self.choice = QComboBox()
        for key in monitor.rig.srmr_scores:
            self.choice.addItem(monitor.titles[key], key)
        self.heading.addWidget(self.choice)

        self.plot = theme.plot("Modulation frequency (Hz)", "Acoustic frequency (Hz)")
        self.plot.setRange(xRange=(0, MODULATION_BANDS), yRange=(0, BANDS), padding=0)
        self.image = pg.ImageItem(axisOrder="row-major")
        self.plot.addItem(self.image)
        self.scale = pg.ColorBarItem(
            colorMap="viridis", interactive=False, width=12, pen=theme.LINE
        )
        self.scale.setImageItem(self.image, insert_in=self.plot.getPlotItem())
        self.scale.axis.setTextPen(theme.MUTED)
        self.scale.axis.setStyle(maxTickLevel=0)
        self.scale.axis.setLabel("dB re the largest cell", color=theme.MUTED)
        self.divider = pg.InfiniteLine(SPEECH_BANDS, pen=pg.mkPen(theme.TEXT, width=2))
        self.last_band = pg.InfiniteLine(pen=pg.mkPen(theme.TEXT, style=Qt.PenStyle.DashLine))
        self.absence = pg.TextItem(color=theme.MUTED, fill=theme.PANEL, anchor=(0.5, 0.5))
        self.absence.setPos(MODULATION_BANDS / 2, BANDS / 2)
        for item in (self.divider, self.last_band, self.absence):
            self.plot.addItem(item)
        self.plot.showAxis("top")
        top = self.plot.getAxis("top")
        top.setTicks([[(SPEECH_BANDS / 2, "speech"), (SPEECH_BANDS, "÷"), (6, "distortion")]])
        top.setStyle(tickLength=0)
        top.setPen(theme.LINE)
        top.setTextPen(theme.TEXT)
        self.body.addWidget(self.plot, 1)
        self.choice.currentIndexChanged.connect(self._choose)
        self._choose()

    def _choose(self) -> None:
        metric = self._monitor.rig.srmr_scores[self.choice.currentData()]
        acoustic_hz = centres_hz(metric.analysis_rate_hz(self._monitor.sample_rate))
        rows = [(band + 0.5, f"{acoustic_hz[band]:.0f}") for band in (0, 4, 8, 11, 15, 19, 22)]
        columns = [
            (i + 0.5, f"{hz:.0f}")
            for i, hz in enumerate(modulation_centres_hz(metric.top_modulation_hz))
        ]
        self.plot.getAxis("left").setTicks([rows])
        self.plot.getAxis("bottom").setTicks([columns])
        self.scale.setLevels((-(metric.limit.range_db if metric.limit else _UNLIMITED_RANGE_DB), 0))
        self.last_band.hide()
        if self._history:
            self.refresh(self._history)

    def refresh(self, history: History) -> None:
        assert history.latest
        self._history = history
        score = history.latest[self.choice.currentData()]
        ratio = score.detail if isinstance(score.detail, Ratio) else None
        self.image.setVisible(ratio is not None)
        self.image.setOpacity(0.55 if score.reason else 1)
        self.absence.setVisible(ratio is None)
        self.absence.setText(score.status)
        self.last_band.setVisible(ratio is not None and ratio.last_band < MODULATION_BANDS)
        if ratio:
            self.last_band.setValue(ratio.last_band)
            self.image.setImage(decibels(ratio.spectrum / np.max(ratio.spectrum)), autoLevels=False)
