"""Quality over time, with what the two microphones say beside it."""

from itertools import cycle

from earmeter.measures.earpiece import SPEAKING, UNCALIBRATED
from earmeter.measures.quality import QUALITY
from earmeter.settings.rig import ENHANCED
from earmeter.sources.demo import Demo
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import TimelinePanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context

_NOTE = "estimates, and no certified fit test"


class HeadsetPanel(TimelinePanel):
    title, place, works = "Quality and fit", (1, 1), ("Monitor", "Fit")

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(context.family(QUALITY))

    def __init__(self, context: Context) -> None:
        super().__init__(context, _NOTE)
        rig, c = context.rig, theme.colours
        roles = [
            r
            for r in (key.partition(".")[0] for key in context.family(QUALITY))
            if r != ENHANCED or isinstance(context.session.source, Demo)
        ]
        traces = [
            Trace(f"{role}.quality", c.green if role == ENHANCED else colour, 2.5)
            for role, colour in zip(roles, cycle(c.traces[3:]))
        ]
        tiles = [Tile(context, trace.key, trace.colour) for trace in traces]
        for inner, _ in rig.earpieces:
            key, note = f"{inner}.attenuation", "" if rig.is_calibrated(inner) else UNCALIBRATED
            title = context.titles[key].removesuffix(f" ({note})")
            tiles += Tile(context, f"{inner}.snr", c.text), Tile(context, key, c.text, title, note)
        self._speaking = [f"{inner}.{SPEAKING}" for inner, _ in rig.earpieces]
        self.fill(tiles, Timeline(context, [Scale("Quality", 0, 100, 25)], traces))

    def refresh(self, number: int) -> None:
        super().refresh(number)
        speaking = any(self.context.history.point(key, number).value for key in self._speaking)
        self.subtitle.say(_NOTE + "   ● the wearer speaks" * speaking)
