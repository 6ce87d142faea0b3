"""An earpiece's attenuation by octave, and the wearer's long-term spectra."""

from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QPushButton

from earmeter.engine.analysers.earpiece import SPEAKING
from earmeter.engine.monitor import Monitor
from earmeter.engine.rig import ROLES
from earmeter.offline.headset import LEAST_SPECTRA_S, save_wearer_metric
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel
from earmeter_dsp.headset.earpiece import THIRDS_HZ, LongTermSpectra
from earmeter_dsp.headset.leak import OCTAVES_HZ, Seal

_SPECTRUM_RANGE_DB = 70


class EarpiecePanel(Panel):
    place = 1, 1, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return bool(monitor.rig.earpieces)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__("Earpiece")
        self._history: History | None = None
        self._spectra: LongTermSpectra | None = None
        self.side = QComboBox()
        for inner, _ in monitor.rig.earpieces:
            self.side.addItem(ROLES[inner], inner)
        self.side.currentIndexChanged.connect(lambda: self._history and self.refresh(self._history))
        self.save = QPushButton("Save own weights…")
        self.save.setEnabled(False)
        self.save.setToolTip(
            "SRMR-IEM weighted for this wearer, from a few seconds of their speech"
        )
        self.save.clicked.connect(self._save)
        self.heading.addWidget(self.side)
        self.heading.addWidget(self.save)
        self.side.setVisible(self.side.count() > 1)

        seal = theme.plot("Octave (Hz)", "Attenuation (dB)")
        seal.setRange(xRange=(-0.6, len(OCTAVES_HZ) - 0.4), yRange=(0, 50), padding=0)
        seal.getAxis("bottom").setTicks([[(0, "125"), (2, "500"), (4, "2000")]])
        places = np.arange(len(OCTAVES_HZ))
        self.bars = pg.BarGraphItem(x=places, width=0.7, height=0 * places, pen=pg.mkPen(None))
        self.best = pg.PlotCurveItem(pen=pg.mkPen(theme.TEXT, style=Qt.PenStyle.DashLine))
        self.absence = pg.TextItem(color=theme.MUTED, fill=theme.PANEL, anchor=(0.5, 0.5))
        self.absence.setPos(places.mean(), 25)
        for item in (self.bars, self.best, self.absence):
            seal.addItem(item)

        voice = theme.plot("Frequency (Hz)", "Voice (dB re its peak)")
        voice.setRange(xRange=(0, THIRDS_HZ.size - 1), yRange=(-_SPECTRUM_RANGE_DB, 3), padding=0)
        voice.getAxis("bottom").setTicks([[(3, "250"), (9, "1000"), (15, "4000")]])
        self.curves = []
        for name, colour, height_db in (("in-ear", theme.BLUE, -52), ("outer", theme.ORANGE, -61)):
            self.curves.append(pg.PlotCurveItem(pen=pg.mkPen(colour, width=2), antialias=True))
            label = pg.TextItem(name, colour, anchor=(0, 0.5))
            label.setPos(0.3, height_db)
            voice.addItem(self.curves[-1])
            voice.addItem(label)
        row = QHBoxLayout()
        for plot in (seal, voice):
            plot.setMinimumWidth(150)
            plot.showGrid(y=True, alpha=0.35)
            row.addWidget(plot)
        self.body.addLayout(row, 1)

    def refresh(self, history: History) -> None:
        assert history.latest
        self._history, inner = history, self.side.currentData()
        score = history.latest[f"{inner}.attenuation"]
        seal = score.detail if isinstance(score.detail, Seal) else None
        self.absence.setText(score.status)
        for item, shown in ((self.bars, seal), (self.best, seal), (self.absence, not seal)):
            item.setVisible(bool(shown))
        if seal:
            heights_db = [db or 0 for db in seal.attenuation_db]
            self.bars.setOpts(height=heights_db, brush=theme.RED if seal.alarm else theme.GREEN)
            self.bars.setOpacity(0.55 if score.reason else 1)
            self.best.setData(np.array(seal.best_db, float), connect="finite")
        detail = history.latest[f"{inner}.{SPEAKING}"].detail
        spectra = detail if isinstance(detail, LongTermSpectra) else None
        if spectra is not self._spectra:
            self._spectra = spectra
            levels_db = spectra.level_db - spectra.level_db.max() if spectra else np.zeros((2, 0))
            for curve, level_db in zip(self.curves, levels_db, strict=True):
                curve.setData(level_db)
            self.save.setEnabled(spectra is not None and spectra.seconds >= LEAST_SPECTRA_S)

    def _save(self) -> None:
        spectra = self._spectra
        if path := QFileDialog.getSaveFileName(
            self, "Save a metric", "wearer.toml", "Presets (*.toml)"
        )[0]:
            try:
                save_wearer_metric(spectra, Path(path))
            except OSError as error:
                self.subtitle.setText(f"not saved: {error.strerror}")
            else:
                self.subtitle.setText(f"saved {Path(path).name}")
