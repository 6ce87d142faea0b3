"""The scores before and after the chain, on one plot."""

from earmeter.settings.rig import ENHANCED
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import TimelinePanel, TuningPanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context
from earmeter.ui.state.history import Point

_LIVE = "thick: quality · dashed: before the chain"


class BeforeAfterPanel(TuningPanel, TimelinePanel):
    """While a loop is frozen, the numbers are those of the loop."""

    title, place = "Before and after", (1, 0)

    def __init__(self, context: Context) -> None:
        super().__init__(context, _LIVE)
        c, inner = theme.colours, context.rig.tuned[0]
        running = context.session.monitor.measures
        measures = [m for m in context.tuning.measures if f"{ENHANCED}.{m.name}" in running][:2]
        styles = (c.pink, c.green, 2.5), (c.blue, c.orange, 1.3)
        scales, traces, tiles = [Scale.of(measure) for measure in measures], [], []
        for axis, (measure, (before, after, width)) in enumerate(
            zip(measures, styles, strict=False)
        ):
            for role, when, colour in ((inner, "before", before), (ENHANCED, "after", after)):
                traces.append(Trace(f"{role}.{measure.name}", colour, width, axis, role == inner))
                tiles.append(Tile(context, traces[-1].key, colour, f"{measure.title} {when}"))
        self.fill(tiles, Timeline(context, scales, traces))
        self._shown: object = None

    def tick(self) -> None:
        super().tick()
        tuner = self.context.tuner
        if tuner.after is self._shown:
            return
        self._shown, loop = tuner.after, tuner.tuning.loop
        if not (tuner.after and loop):
            self.subtitle.say(_LIVE, "muted")
            self.refresh_again()
            return
        for key, tile in self.tiles.items():
            role, _, name = key.partition(".")
            scores = tuner.after if role == ENHANCED else tuner.before
            value = scores[name].score if name in scores else None
            tile.display(Point(value, None, 1), f"loop of {loop.seconds:.0f} s")
        verdict = tuner.tuning.compare(tuner.before, tuner.after).words
        self.subtitle.say(f"numbers are of the loop · after against before: {verdict}", "text")

    def refresh(self, number: int) -> None:
        if self.context.tuner.after:
            self.timeline.grow()
        else:
            super().refresh(number)
