"""A user's own measure over time."""

from itertools import cycle

from earmeter.measures.measure import Measure
from earmeter.text import printable
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import Panel, TimelinePanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context


class OwnMeasurePanel(TimelinePanel):
    """There is one for each plug-in measure, with a trace for each microphone."""

    place, works = (1, 2), ("Monitor", "Tune")

    @classmethod
    def made_for(cls, context: Context) -> list[Panel]:
        keys: dict[str, list[str]] = {}
        for key, measure in context.family(Measure.family).items():
            keys.setdefault(measure.name, []).append(key)
        return [cls(context, own) for own in keys.values()]

    def __init__(self, context: Context, keys: list[str]) -> None:
        measure = context.measure(keys[0])
        self.title = printable(measure.title)
        super().__init__(context, "a plug-in")
        traces = [Trace(key, colour, 2) for key, colour in zip(keys, cycle(theme.colours.traces))]
        tiles = [Tile(context, trace.key, trace.colour) for trace in traces]
        self.fill(tiles, Timeline(context, [Scale.of(measure)], traces))
