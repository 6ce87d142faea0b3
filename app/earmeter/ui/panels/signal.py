"""The signal itself: a spectrogram, and the coherence and the delay of two microphones."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QComboBox

from earmeter.settings.rig import ENHANCED, ROLES
from earmeter.ui import theme
from earmeter.ui.panels.panel import WORKS, Panel, Rows
from earmeter.ui.state.context import Context
from earmeter.ui.state.recent_hops import KEPT_S
from earmeter.ui.widgets import Text, row
from earmeter_dsp.coherence import Coherence, coherence_of
from earmeter_dsp.core import decibels, hops
from earmeter_dsp.headset.covariance import IMAGINARY, INNER, OUTER, REAL
from earmeter_dsp.spectra import BIN_HZ, RATE_HZ, STEP

_RANGE_DB, _COHERENCE_S = 70, 2
_KHZ = [[(khz, str(khz)) for khz in range(0, 9, 2)]]


class SignalPanel(Panel):
    """It always shows the last few seconds, wherever the cursor is."""

    title, place, works = "Signal", (2, 0), WORKS

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        rig, self.choice = context.rig, QComboBox()
        for role in rig.scored_roles:
            self.choice.addItem(ROLES.get(role, "Enhanced"), role)
        self.choice.setMinimumWidth(60)
        self.choice.currentIndexChanged.connect(self.refresh_again)
        self.heading.addWidget(self.choice)
        self._pairs = [*rig.earpieces, *([rig.ears] if rig.ears else [])]
        self.coherence: Coherence | None = None
        self._drawn: object = None

        picture = theme.plot("Seconds ago", "kHz")
        picture.setRange(xRange=(-KEPT_S, 0), yRange=(0, 8), padding=0)
        picture.getAxis("left").setTicks([_KHZ[0][1:-1]])
        picture.getAxis("bottom").setTicks([[(-s, str(s)) for s in range(1, KEPT_S, 2)]])
        self.image = pg.ImageItem(colorMap="viridis")
        picture.addItem(self.image)
        together = theme.plot("kHz", "Coherence")
        together.setRange(xRange=(0, 8), yRange=(-0.06, 1.08), padding=0)
        together.getAxis("left").setTicks([[(0, "0"), (0.5, "0.5"), (1, "1")]])
        together.getAxis("bottom").setTicks([_KHZ[0][1:-1]])
        self.curve = pg.PlotCurveItem(pen=pg.mkPen(theme.colours.blue))
        together.addItem(self.curve)
        for plot in (picture, together):
            plot.getAxis("left").setWidth(theme.px(40))
        self.delay = Text(size=11, lines=2)
        self.body.addLayout(row(picture, together), 1)
        self.body.addWidget(self.delay)
        together.setVisible(bool(self._pairs))

    @property
    def shows_chain(self) -> bool:
        return bool(self.choice.currentData() == ENHANCED)

    def refresh(self, number: int) -> None:
        role = self.choice.currentData()
        # Eight pictures a second are enough, and take half the time of sixteen.
        if (drawn := (role, self.context.history.count // 2)) == self._drawn:
            return
        self._drawn = drawn
        spectra = [
            one.spectra[0] for one in self.context.recent.of(role) if hasattr(one, "spectra")
        ]
        self.image.setVisible(bool(spectra))
        about = "No measure analyses this channel." if self.context.recent.of(role) else ""
        if spectra:
            level_db = decibels(np.abs(np.concatenate(spectra)) ** 2)
            top_db, seconds = level_db.max(), len(level_db) * STEP / RATE_HZ
            self.image.setImage(level_db, levels=(top_db - _RANGE_DB, top_db))
            self.image.setRect(QRectF(-seconds, 0, seconds, 8))
            about = f"Colours span {_RANGE_DB} dB."
        pair = next((pair for pair in self._pairs if role in pair), next(iter(self._pairs), None))
        self.coherence = self._coherence(*pair) if pair else None
        by_bin = self.coherence.by_bin if self.coherence else np.zeros(0)
        self.curve.setData(BIN_HZ[: by_bin.size] / 1000, by_bin)
        self.delay.say(f"{self._delay(*pair) if pair else ''} {about}".strip())

    def _coherence(self, first: str, second: str) -> Coherence | None:
        a, b = (self.context.recent.of(role)[-hops(_COHERENCE_S) :] for role in (first, second))
        if min(len(a), len(b)) < hops(_COHERENCE_S):
            return None
        if (first, second) in self.context.rig.earpieces:  # its model has lined them up
            analyses = [one.earpiece for one in a if one.earpiece]
            sums = np.sum([one.covariances[0] for one in analyses], axis=0, dtype=float)
            found = coherence_of(sums[INNER], sums[OUTER], sums[REAL] + 1j * sums[IMAGINARY])
            lag_s = int(analyses[-1].lags[0]) / RATE_HZ
            return found._replace(delay_s=None if found.delay_s is None else found.delay_s + lag_s)
        x, y = (np.concatenate([one.spectra[0] for one in ear]).astype(complex) for ear in (a, b))
        return coherence_of((abs(x) ** 2).sum(0), (abs(y) ** 2).sum(0), (x * y.conj()).sum(0))

    def _delay(self, first: str, second: str) -> str:
        if not self.coherence or self.coherence.delay_s is None:
            return "The microphones share too little to give a delay."
        ms = 1000 * self.coherence.delay_s
        late, early = (first, second) if ms >= 0 else (second, first)
        return f"{ROLES[late]} is {abs(ms):.2f} ms behind {ROLES[early].lower()}."

    def table(self) -> Rows:
        yield "hz", "coherence", "delay_ms"
        if found := self.coherence:
            delay_ms = found.delay_s and 1000 * found.delay_s
            for hz, value in zip(BIN_HZ.tolist(), found.by_bin.round(3).tolist(), strict=False):
                yield hz, value, delay_ms
