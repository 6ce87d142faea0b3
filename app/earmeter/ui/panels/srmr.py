"""The rolling SRMR scores: the first metric on the left axis, and the others on the right."""

from itertools import cycle

from earmeter.measures.srmr import SRMR
from earmeter.settings.rig import ENHANCED
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import TimelinePanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context

_USUAL_TOPS = 3, 5  # SRMR-IEM and SRMRnorm; an axis grows if its scores do


def _names(context: Context) -> dict[str, str]:
    scores = context.family(SRMR).items()
    return {key: m.title for key, m in scores if not key.startswith(ENHANCED)}


class SrmrPanel(TimelinePanel):
    title, place = "SRMR", (1, 0)

    @staticmethod
    def suits(context: Context) -> bool:
        return bool(_names(context))

    def __init__(self, context: Context) -> None:
        super().__init__(
            context, "band: the spread by words alone · dotted: last value · red: masked"
        )
        names, c = _names(context), theme.colours
        first = next(iter(names.values()))
        others = ", ".join(dict.fromkeys(name for name in names.values() if name != first))
        titles = [title for title in (first, others) if title]
        scales = [
            Scale(t, 0.5, top, 1, grows=True)
            for t, top in zip(titles, _USUAL_TOPS[-len(titles) :], strict=True)
        ]
        ears = {"left": c.blue, "right": c.orange} if len(names) == 2 else {}  # as everywhere else
        traces = [
            Trace(
                key,
                ears.get(key.partition(".")[0], colour),
                2.5 if name == first else 1.3,
                name != first,
            )
            for (key, name), colour in zip(names.items(), cycle(c.traces))
        ]
        tiles = [Tile(context, trace.key, trace.colour) for trace in traces]
        self.fill(tiles, Timeline(context, scales, traces, band=traces[0].key))
