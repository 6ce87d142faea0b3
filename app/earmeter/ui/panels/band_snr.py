"""Both ears' band SNRs, and which ear wins in each band."""

import numpy as np
import pyqtgraph as pg

from earmeter.ui import theme
from earmeter.ui.panels.intelligibility import KEY
from earmeter.ui.panels.panel import Panel, Rows
from earmeter.ui.plots.bars import Bars
from earmeter.ui.state.context import Context
from earmeter_dsp.binaural.band_snr import SNR_LIMIT_DB
from earmeter_dsp.binaural.intelligibility import winning_ears
from earmeter_dsp.spectra import MEL16

_WINNER_DB = SNR_LIMIT_DB + 6


class BandSnrPanel(Panel):
    title, place = "Band SNRs", (2, 1)

    @staticmethod
    def suits(context: Context) -> bool:
        return KEY in context.titles

    def __init__(self, context: Context) -> None:
        source = "by reference" if "reference" in context.rig.channels else "blind"
        super().__init__(context, f"{source} · left, then right · letter: the better ear")
        self._colours = {"left": theme.colours.blue, "right": theme.colours.orange}
        plot, places = theme.plot("Mel band (Hz)", "SNR (dB)"), np.arange(MEL16.count)
        plot.setRange(
            xRange=(-0.7, MEL16.count - 0.3), yRange=(-SNR_LIMIT_DB, _WINNER_DB + 6), padding=0
        )
        levels_db = range(-30, 31, 15)
        plot.getAxis("left").setTicks([[(db, str(db)) for db in levels_db]])
        plot.getAxis("bottom").setTicks(
            [[(b, f"{round(MEL16.centres_hz[b], -1):.0f}") for b in places[1::4]]]
        )
        self.bars = Bars(plot, np.add.outer((-0.2, 0.2), places), 0.38, levels_db)
        self.winners = [pg.TextItem(anchor=(0.5, 0.5)) for _ in places]
        for band, letter in enumerate(self.winners):
            letter.setFont(theme.font(theme.px(11)))
            letter.setPos(band, _WINNER_DB)
            plot.addItem(letter)
        self.absence = theme.note(plot, places.mean(), 7)
        self._shown: tuple[str | None, ...] = (None,) * MEL16.count
        self.body.addWidget(plot, 1)

    def refresh(self, number: int) -> None:
        history = self.context.history
        reason, snrs_db = history.point(KEY, number).reason, history.detail(KEY, number)
        self.absence.setVisible(snrs_db is None)
        self.absence.setPlainText(reason or "")
        self.bars.display(snrs_db, list(self._colours.values()), bool(reason))
        winners = (None,) * MEL16.count if snrs_db is None else winning_ears(snrs_db)
        for letter, winner, shown in zip(self.winners, winners, self._shown, strict=True):
            if winner != shown:
                letter.setText(winner[0].upper() if winner else "", self._colours[winner or "left"])
        self._shown = winners

    def table(self) -> Rows:
        columns = (
            ()
            if self.bars.heights is None
            else (MEL16.centres_hz.round(), *self.bars.heights.astype(float).round(1))
        )
        return [("band_hz", "left_db", "right_db"), *zip(*columns, strict=True)]
