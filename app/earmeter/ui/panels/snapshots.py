"""Named snapshots of settings and scores, and one judged against another."""

from itertools import chain

from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
)

from earmeter.engine.monitor import MOST_LABEL
from earmeter.measures.measure import Measure
from earmeter.tuning.state import Snapshot
from earmeter.ui import theme
from earmeter.ui.panels.panel import Rows, TuningPanel
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text, button, fill_table, label, plain_table, row

_VERDICTS = {
    "better": ("B is better than A", "green"),
    "worse": ("B is worse than A", "red"),
    "cannot tell yet": ("Cannot tell yet", "text"),
}


class SnapshotsPanel(TuningPanel):
    """The verdict rests on quality and the second opinions. SRMR cannot rank across bandwidths."""

    title, place = "Snapshots", (1, 1)

    def __init__(self, context: Context) -> None:
        super().__init__(context, "a double click brings back its settings")
        self.name = QLineEdit(placeholderText="Name", maxLength=MOST_LABEL)
        self.name.returnPressed.connect(self._take)
        self.take = button("Take", self._take, "Keep these settings and their scores (N)")
        self._measures = [*context.tuning.measures, *context.tuning.opinions]
        self._names = [measure.name for measure in self._measures]
        self.list = plain_table(["Name", *(measure.title for measure in self._measures)])
        self.list.setMinimumHeight(theme.px(50))
        self.list.cellDoubleClicked.connect(
            lambda line, _: context.tuning.restore(self._shown[line])
        )
        self.a, self.b = QComboBox(), QComboBox()
        for box in (self.a, self.b):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            box.setMinimumContentsLength(8)
            box.activated.connect(self._compare)
        self.verdict = Text("Take two snapshots to compare them.", 13, 2)
        self.body.addLayout(row(self.name, self.take, label("A"), self.a, label("B"), self.b))
        self.body.addWidget(self.list, 1)
        self.body.addWidget(self.verdict)
        self._shown: tuple[Snapshot, ...] = ()

    def _take(self) -> None:
        self.context.tuner.snapshot(self.name.text())
        self.name.clear()
        self.name.clearFocus()

    def tick(self) -> None:
        if (snapshots := self.context.tuning.snapshots) is self._shown:
            return
        self._shown = snapshots
        rows = [(s.name, *(self._cell(s, m) for m in self._measures)) for s in snapshots]
        fill_table(self.list, rows)
        for box, back in ((self.a, 2), (self.b, 1)):
            box.clear()
            box.addItems([snapshot.name for snapshot in snapshots])
            box.setCurrentIndex(max(0, len(snapshots) - back))
        self._compare()

    @staticmethod
    def _cell(snapshot: Snapshot, measure: Measure) -> str:
        if measure.name not in snapshot.scores:  # it was taken with another preset
            return ""
        score, text = snapshot.scores[measure.name], measure.text
        return f"{text(score.score)} ± {text((score.interval[1] - score.interval[0]) / 2)}"

    def _compare(self) -> None:
        if len(self._shown) < 2:
            return
        result = self.context.tuning.compare(
            *(self._shown[box.currentIndex()].scores for box in (self.a, self.b))
        )
        (words, colour), (low, high) = _VERDICTS[result.verdict], result.interval
        speech = "the same speech" if result.same_speech else "different speech; a loop is sharper"
        dissent = "".join(f" {name} disagrees." for name in result.dissent)
        self.verdict.say(
            f"{words}: quality {result.difference:+.1f} ({low:+.1f} to {high:+.1f}), "
            f"on {speech}.{dissent}",
            colour,
        )

    def table(self) -> Rows:
        snapshots = self.context.tuning.snapshots
        addresses = dict.fromkeys(chain(self.context.tuning.values, *(s.values for s in snapshots)))
        names = dict.fromkeys(chain(self._names, *(s.scores for s in snapshots)))
        yield "name", *(f"{n}{end}" for n in names for end in ("", ".low", ".high")), *addresses
        for snapshot in snapshots:
            cells: list[object] = [snapshot.name]
            for score in map(snapshot.scores.get, names):
                cells += (
                    [round(v, 4) for v in (score.score, *score.interval)] if score else [""] * 3
                )
            yield *cells, *map(snapshot.values.get, addresses)
