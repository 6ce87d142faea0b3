"""Both ears' band SNRs, and which ear wins in each band."""

import numpy as np
import pyqtgraph as pg

from earmeter.engine.monitor import Monitor
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.intelligibility_panel import KEY
from earmeter.ui.panel import Panel
from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB
from earmeter_dsp.binaural.intelligibility import Intelligibility
from earmeter_dsp.spectra import MEL16

_COLOURS = {"left": theme.BLUE, "right": theme.ORANGE}
_WINNER_DB = SNR_LIMIT_DB + 6


class BandSnrPanel(Panel):
    place = 1, 1, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return KEY in monitor.titles

    def __init__(self, monitor: Monitor) -> None:
        source = "from the reference" if "reference" in monitor.rig.channels else "blind"
        super().__init__("Band SNRs", f"{source} · letter: the better ear")
        for ear, colour in _COLOURS.items():
            self.heading.addWidget(theme.label(f"■ {ear}", colour, 12))
        self.plot = theme.plot("Mel band (Hz)", "SNR (dB)")
        self.plot.setRange(
            xRange=(-0.7, MEL16.count - 0.3), yRange=(-SNR_LIMIT_DB, _WINNER_DB + 5), padding=0
        )
        self.plot.getAxis("left").setTicks([[(db, str(db)) for db in range(-30, 31, 15)]])
        ticks = [
            (band, f"{round(MEL16.centres_hz[band], -1):.0f}") for band in range(0, MEL16.count, 3)
        ]
        self.plot.getAxis("bottom").setTicks([ticks])
        self.plot.showGrid(y=True, alpha=0.35)
        places = np.arange(MEL16.count)
        self.bars = [
            pg.BarGraphItem(
                x=places + shift, width=0.38, height=0 * places, brush=colour, pen=pg.mkPen(None)
            )
            for shift, colour in zip((-0.2, 0.2), _COLOURS.values(), strict=True)
        ]
        self.winners = [pg.TextItem(anchor=(0.5, 0.5)) for _ in places]
        for band, letter in enumerate(self.winners):
            letter.setPos(band, _WINNER_DB)
        self.absence = pg.TextItem(color=theme.MUTED, fill=theme.PANEL, anchor=(0.5, 0.5))
        self.absence.setPos(places.mean(), 7)
        for item in (*self.bars, *self.winners, self.absence):
            self.plot.addItem(item)
        self._shown: tuple[str | None, ...] = (None,) * MEL16.count
        self.body.addWidget(self.plot, 1)

    def refresh(self, history: History) -> None:
        assert history.latest
        score = history.latest[KEY]
        estimate = score.detail if isinstance(score.detail, Intelligibility) else None
        self.absence.setVisible(estimate is None)
        self.absence.setText(score.status)
        for ear, bars in enumerate(self.bars):
            bars.setVisible(estimate is not None)
            bars.setOpacity(0.55 if score.reason else 1)
            if estimate and estimate.band_snr_db is not None:
                bars.setOpts(height=estimate.band_snr_db[ear])
        winners = estimate.winning_ears if estimate else (None,) * MEL16.count
        for letter, winner, shown in zip(self.winners, winners, self._shown, strict=True):
            if winner != shown:
                letter.setText(winner[0].upper() if winner else "", _COLOURS.get(winner or "left"))
        self._shown = winners
