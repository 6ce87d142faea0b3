"""The result of each of the SRMR-IEM paper's conditions, on the same words, side by side."""

from earmeter.settings.rig import ENHANCED
from earmeter.sources.demo import HeadsetDemo
from earmeter.sources.demo_scripts import CONDITIONS
from earmeter.ui import theme
from earmeter.ui.panels.panel import Panel, Rows
from earmeter.ui.plots.bar_table import BarColumn, BarTable
from earmeter.ui.state.context import Context

KEYS = f"{ENHANCED}.srmr-iem", f"{ENHANCED}.quality"


class ConditionsPanel(Panel):
    """A condition's bars are the scores at its end, of what has passed through the chain."""

    title, place = "Conditions", (0, 1)

    @staticmethod
    def suits(context: Context) -> bool:
        return isinstance(context.session.source, HeadsetDemo) and {*KEYS} <= context.titles.keys()

    def __init__(self, context: Context) -> None:
        super().__init__(context, "the same words in each")
        assert isinstance(context.session.source, HeadsetDemo)
        self._demo, c = context.session.source, theme.colours
        measures = zip(map(context.measure, KEYS), (c.blue, c.green), strict=True)
        columns = [BarColumn(m.title, m.usual[1], m.text, colour) for m, colour in measures]
        self.bars = BarTable(list(CONDITIONS), columns)
        self.body.addWidget(self.bars, 1)

    def refresh(self, number: int) -> None:
        history, playing = self.context.history, self._demo.condition
        ends_s = self._demo.ended_s | ({playing: history.end_s} if playing else {})
        values = {
            name: [history.point(key, history.number_at(end_s)).value for key in KEYS]
            for name, end_s in ends_s.items()
            if history.number_at(end_s) > history.first
        }
        self.bars.display(values, playing)

    def table(self) -> Rows:
        yield "condition", *KEYS
        for name, values in self.bars.values.items():
            yield name, *(value and round(value, 3) for value in values)
