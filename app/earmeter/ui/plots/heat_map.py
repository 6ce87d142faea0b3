"""A modulation spectrum, or the difference of two, with its axes and its colour bar."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from earmeter.ui import theme
from earmeter_dsp.core import Doubles, Floats
from earmeter_dsp.srmr.gammatone import BANDS, centres_hz
from earmeter_dsp.srmr.metric import Metric
from earmeter_dsp.srmr.modulation import MODULATION_BANDS, modulation_centres_hz
from earmeter_dsp.srmr.ratio import SPEECH_BANDS


class HeatMap:
    def __init__(self, colour_map: Any, unit: str) -> None:
        c = theme.colours
        self.plot = theme.plot("Modulation (Hz)", "Frequency (Hz)")
        self.plot.setRange(xRange=(0, MODULATION_BANDS), yRange=(0, BANDS), padding=0)
        self.plot.getAxis("left").setWidth(theme.px(54))
        self.image = pg.ImageItem(axisOrder="row-major")
        self.plot.addItem(self.image)
        self.scale = pg.ColorBarItem(
            colorMap=colour_map, interactive=False, width=theme.px(10), pen=c.line
        )
        self.scale.setImageItem(self.image, insert_in=self.plot.getPlotItem())
        theme.style_axis(self.scale.axis, unit)
        self.scale.axis.setWidth(theme.px(42))
        self.divider = pg.InfiniteLine(SPEECH_BANDS, pen=pg.mkPen(c.text, width=2))
        self.last_band = pg.InfiniteLine(pen=pg.mkPen(c.text, style=Qt.PenStyle.DashLine))
        self.plot.addItem(self.divider)
        self.plot.addItem(self.last_band)
        self.absence = theme.note(self.plot, MODULATION_BANDS / 2, BANDS / 2)
        self.plot.showAxis("top")
        self.plot.getAxis("top").setTicks(
            [[(SPEECH_BANDS / 2, "speech"), (SPEECH_BANDS, "÷"), (6, "distortion")]]
        )
        self.levels: Floats | Doubles | None = None
        self.fades = True
        """Whether a spectrum that is no longer fresh is pale."""
        self.display(None, "")

    def describe(self, metric: Metric, sample_rate: int, levels_db: tuple[float, float]) -> None:
        self._acoustic_hz = centres_hz(metric.analysis_rate_hz(sample_rate))
        self._modulation_hz = modulation_centres_hz(metric.top_modulation_hz)
        self.plot.getAxis("left").setTicks(
            [[(b + 0.5, f"{self._acoustic_hz[b]:.0f}") for b in range(1, BANDS, 5)]]
        )
        self.plot.getAxis("bottom").setTicks(
            [[(i + 0.5, f"{hz:.0f}") for i, hz in enumerate(self._modulation_hz)]]
        )
        self.scale.setLevels(levels_db)
        low, high = levels_db
        ticks = low + (high - low) * np.array([1, 3, 5]) / 6
        self.scale.axis.setTicks([[(round(db), f"{round(db)}") for db in ticks]])

    def display(
        self, levels: Floats | Doubles | None, reason: str | None, last_band: int = MODULATION_BANDS
    ) -> None:
        self.image.setVisible(levels is not None)
        self.image.setOpacity(0.55 if reason and self.fades else 1)
        self.absence.setVisible(levels is None)
        self.absence.setPlainText(reason or "")
        self.last_band.setVisible(last_band < MODULATION_BANDS)
        self.last_band.setValue(last_band)
        if levels is not None and not np.array_equal(levels, self.levels):  # type: ignore[arg-type]
            self.image.setImage(levels, autoLevels=False)
        self.levels = levels

    def table(self) -> list[Sequence[object]]:
        header = "acoustic_hz", *(f"db_at_{hz:.1f}_hz" for hz in self._modulation_hz)
        rows = (
            ()
            if self.levels is None
            else zip(self._acoustic_hz.tolist(), self.levels.tolist(), strict=True)
        )
        return [header, *((round(hz), *(round(db, 2) + 0.0 for db in row)) for hz, row in rows)]
