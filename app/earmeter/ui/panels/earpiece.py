"""An earpiece's attenuation by octave, and the wearer's long-term spectra."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox

from earmeter.measures.earpiece import SPEAKING, UNCALIBRATED, unpacked_seal
from earmeter.measures.score import Reason
from earmeter.offline.headset import LEAST_SPECTRA_S, save_wearer_metric
from earmeter.settings.rig import ROLES
from earmeter.ui import theme
from earmeter.ui.controls.saving import save_as
from earmeter.ui.panels.panel import Panel, Rows
from earmeter.ui.plots.bars import Bars
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text, button, row
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.own_voice import THIRDS_HZ, LongTermSpectra

_SPECTRUM_RANGE_DB = 70


class EarpiecePanel(Panel):
    title, place, works = "Earpiece", (2, 1), ("Monitor", "Fit")

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(context.rig.earpieces)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        c = theme.colours
        self._spectra: LongTermSpectra | None = None
        self.side = QComboBox()
        for inner, _ in context.rig.earpieces:
            self.side.addItem(ROLES[inner].split()[-1], inner)
        self.side.currentIndexChanged.connect(self._turn)
        about = "SRMR-IEM weighted for this wearer, from a few seconds of their speech"
        self.save = button("Save weights…", self._save, about)
        self.save.setEnabled(False)
        self.heading.addWidget(self.side)
        self.heading.addWidget(self.save)
        self.side.setVisible(self.side.count() > 1)

        seal = theme.plot("Octave (Hz)", "Attenuation (dB)")
        seal.setRange(xRange=(-0.6, len(OCTAVES_HZ) - 0.4), yRange=(0, 54), padding=0)
        seal.getAxis("bottom").setTicks([[(1, "250"), (4, "2k")]])
        seal.getAxis("left").setTicks([[(db, str(db)) for db in range(10, 51, 10)]])
        self.bars = Bars(
            seal, np.arange(len(OCTAVES_HZ), dtype=float)[None], 0.7, range(10, 51, 10)
        )
        voice = theme.plot("Hz", "Voice (dB)")
        voice.setRange(xRange=(0, THIRDS_HZ.size - 1), yRange=(-_SPECTRUM_RANGE_DB, 6), padding=0)
        voice.getAxis("bottom").setTicks([[(3, "250"), (12, "2k")]])
        voice.getAxis("left").setTicks([[(db, str(db)) for db in range(-60, 1, 20)]])
        self.curves = []
        for name, colour, height_db in (("in-ear", c.blue, -50), ("outer", c.orange, -62)):
            self.curves.append(
                pg.PlotCurveItem(pen=pg.mkPen(colour, width=theme.px(2)), antialias=True)
            )
            legend = pg.TextItem(name, colour, anchor=(0, 0.5))
            legend.setFont(theme.font(theme.px(11)))
            legend.setPos(0, height_db)
            voice.addItem(self.curves[-1])
            voice.addItem(legend)
        for plot in (seal, voice):
            plot.getAxis("left").setWidth(theme.px(42))
        self.status = Text(size=11, lines=2)
        self.body.addLayout(row(seal, voice), 1)
        self.body.addWidget(self.status)

    @property
    def _attenuation(self) -> str:
        """What to call the bars."""
        calibrated = self.context.rig.is_calibrated(self.side.currentData())
        return "attenuation" if calibrated else f"attenuation, {UNCALIBRATED}"

    def _turn(self) -> None:
        self._spectra = None
        self.refresh_again()

    def refresh(self, number: int) -> None:
        history, inner = self.context.history, self.side.currentData()
        key = f"{inner}.attenuation"
        reason, packed = history.point(key, number).reason, history.detail(key, number)
        seal = None if packed is None else unpacked_seal(packed)
        alarm = bool(seal and seal[2])
        about = "Lines: the best seal so far"
        if alarm or reason:
            why = "the wearer speaks" if reason is Reason.HELD else reason
            waits = f"Not being measured: {why}" + ". These are the last values" * bool(seal)
            about = "Seal lost" if alarm else waits
        about += f" ({UNCALIBRATED})" * (UNCALIBRATED in self._attenuation)
        self.status.say(about, "red" if alarm else "muted")
        self.bars.marks = seal[1].tolist() if seal else ()
        self.bars.display(
            seal[0][None] if seal else None,
            [theme.colours.red if alarm else theme.colours.blue],
            bool(reason),
        )
        spectra = history.latest[f"{inner}.{SPEAKING}"].detail if history.latest else None
        # A long-term mean moves slowly, and antialiased curves are slow to draw.
        if (spectra and int(spectra.seconds)) != (self._spectra and int(self._spectra.seconds)):
            self._spectra = spectra
            levels_db = spectra.level_db - spectra.level_db.max() if spectra else np.zeros((2, 0))
            for curve, level_db in zip(self.curves, levels_db, strict=True):
                curve.setData(level_db)
            self.save.setEnabled(spectra is not None and spectra.seconds >= LEAST_SPECTRA_S)

    def table(self) -> Rows:
        yield "what", "hz", "db"
        for hz, db in zip(
            OCTAVES_HZ,
            () if self.bars.heights is None else self.bars.heights[0].tolist(),
            strict=False,
        ):
            yield self._attenuation, hz, round(db, 1) if db == db else None
        for name, levels_db in zip(
            ("in-ear voice", "outer voice"),
            self._spectra.level_db if self._spectra else (),
            strict=False,
        ):
            yield from (
                (name, round(hz), round(db, 1)) for hz, db in zip(THIRDS_HZ, levels_db, strict=True)
            )

    def _save(self) -> None:
        write = partial(save_wearer_metric, self._spectra)
        save_as(self, "Save a metric", "wearer.toml", "Presets (*.toml)", write, self.context.say)
