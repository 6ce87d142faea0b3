"""A fit check: each wearer's attenuation against a target."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit

from earmeter.engine.monitor import MOST_LABEL, MOST_TARGET_DB
from earmeter.engine.reading import Event
from earmeter.offline.fits import fit_cells
from earmeter.settings.rig import ROLES
from earmeter.ui import theme
from earmeter.ui.panels.panel import Panel, Rows
from earmeter.ui.state.context import Context
from earmeter.ui.state.fit_log import Fit
from earmeter.ui.widgets import Text, button, fill_table, label, plain_table, row
from earmeter_dsp.core import HOP_S
from earmeter_dsp.headset.leak import OCTAVES_HZ
from earmeter_dsp.headset.protection import CHECK_HOPS, UNMEASURED

_COLOURS = {"pass": "green", "fail": "red", "cannot judge": "yellow"}
_ASK = "Put the earpiece in, type a name, and press New wearer. Then play noise."


def _side(fit: Fit) -> str:
    return ROLES[fit.inner].removeprefix("In-ear")


class FitCheckPanel(Panel):
    title, place, works = "Fit check", (1, 0), ("Fit",)

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(context.rig.earpieces)

    def __init__(self, context: Context) -> None:
        super().__init__(context, "an estimate, and no certified test")
        self.name = QLineEdit(placeholderText="Name", maxLength=MOST_LABEL)
        self.name.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # or it would swallow the keys
        self.name.returnPressed.connect(self._begin)
        about = "Forget the last fit. The same name again is another fit of that wearer"
        self.new_wearer = button("New wearer", self._begin, about)
        self.target = QDoubleSpinBox(maximum=MOST_TARGET_DB, decimals=0, suffix=" dB")
        self.target.setValue(context.preferences.target_db)
        self.target.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.target.valueChanged.connect(lambda db: setattr(context.preferences, "target_db", db))
        self.calibrate = button("Calibrate…", lambda: context.ask("calibrate"))
        self.report = button("Report…", lambda: context.ask("report"), "Of the last recording")
        self.verdict, self.figures = Text(size=24, colour="text"), Text(_ASK, 12, 4)
        self.list = plain_table(["Wearer", "Fit", "dB", "Verdict"])
        self.list.setMinimumHeight(theme.px(50))
        self.body.addLayout(row(self.name, self.new_wearer))
        self.body.addLayout(row(label("Target, A-weighted"), self.target, None))
        self.body.addWidget(self.verdict)
        self.body.addWidget(self.figures)
        self.body.addWidget(self.list, 1)
        self.body.addLayout(row(self.calibrate, self.report, None))
        self._shown: object = None

    def _begin(self) -> None:
        wearers = {fit.wearer for fit in self.context.fits.fits}
        name = self.name.text().strip() or f"Wearer {len(wearers) + 1}"
        self.context.session.send(Event("wearer", name, self.target.value()))
        self.name.clearFocus()

    def refresh(self, number: int) -> None:
        log = self.context.fits
        shown = len(log.fits), [len(fit.octaves_db) // 4 + fit.complete for fit in log.current]
        if shown == self._shown or not log.current:
            return
        self._shown = shown
        rows = []
        for fit in log.fits:
            cells = fit_cells(fit.protection, fit.target_db)
            waiting = fit in log.current and not fit.complete
            verdict = "measuring" if waiting else cells["verdict"]
            rows.append((fit.wearer + _side(fit), fit.number, cells["a_weighted_db"], verdict))
        fill_table(self.list, rows)
        self._say(min(log.current, key=lambda fit: fit.protection.a_weighted_db or 0))

    def _say(self, fit: Fit) -> None:
        """Of two earpieces, this is the worse."""
        found, who = fit.protection, fit.wearer + _side(fit)
        verdict, why = found.against(fit.target_db or 0)
        if not (fit.complete and found.interval_db):
            self.verdict.say("Measuring…", "muted")
            needed = f"{found.seconds:.0f} of {CHECK_HOPS * HOP_S:.0f} s"
            self.figures.say(f"{who}: play noise, and stay silent. It has {needed}.")
            return
        (low_db, high_db), octaves = (
            found.interval_db,
            zip(OCTAVES_HZ, found.octaves_db, strict=True),
        )
        self.verdict.say(f"{verdict.capitalize()}: {found.a_weighted_db:.0f} dB", _COLOURS[verdict])
        by_octave = ", ".join(f"{hz} Hz {db:.0f}" for hz, db in octaves if db is not None)
        reason = f" {why[0].upper()}{why[1:]}." if why else ""
        self.figures.say(f"{who}: {low_db:.0f} to {high_db:.0f} dB.{reason} {by_octave} dB.")

    def table(self) -> Rows:
        yield "wearer", "fit", "role", *fit_cells(UNMEASURED, None)
        for fit in self.context.fits.fits:
            cells = fit_cells(fit.protection, fit.target_db)
            yield fit.wearer, fit.number, fit.inner, *cells.values()
