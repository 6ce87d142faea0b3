"""The scores before and after the chain, on one plot."""

from earmeter.engine.quality import QUALITY
from earmeter.engine.rig import ENHANCED
from earmeter.tuning.assessment import compare
from earmeter.ui import theme
from earmeter.ui.context import Context
from earmeter.ui.history import Point
from earmeter.ui.panels.panel import TimelinePanel, TuningPanel
from earmeter.ui.strip import Trace
from earmeter.ui.tile import Tile
from earmeter.ui.timeline import Scale, Timeline

_LIVE = "thick: quality · dashed: before the chain"


class BeforeAfterPanel(TuningPanel, TimelinePanel):
    """While a loop is frozen, the numbers are those of the loop."""

    title, place = "Before and after", (1, 0)

    def __init__(self, context: Context) -> None:
        super().__init__(context, _LIVE)
        c, inner = theme.colours, context.rig.tuned[0]
        scales, kinds = [Scale("Quality", 0, 100, 25)], [(QUALITY, "Quality", c.pink, c.green, 2.5)]
        for metric in context.rig.metrics_for(ENHANCED)[:1]:
            scales.append(Scale(metric.title or metric.name, 0.5, 3, 1, grows=True))
            kinds.append((metric.name, scales[1].title, c.blue, c.orange, 1.3))
        traces, tiles = [], []
        for axis, (name, title, before, after, width) in enumerate(kinds):
            for role, when, colour in ((inner, "before", before), (ENHANCED, "after", after)):
                traces.append(Trace(f"{role}.{name}", colour, width, axis, dashed=role == inner))
                tiles.append(Tile(context, traces[-1].key, colour, f"{title} {when}"))
        self.fill(tiles, Timeline(context, scales, traces))
        self._shown: object = None

    def tick(self) -> None:
        super().tick()
        tuner = self.context.tuner
        if tuner.after is self._shown:
            return
        self._shown, loop = tuner.after, tuner.bench.loop
        if not (tuner.after and loop):
            self.subtitle.say(_LIVE, "muted")
            self.refresh_again()
            return
        for key, tile in self.tiles.items():
            role, _, name = key.partition(".")
            scores = tuner.after if role == ENHANCED else tuner.before
            tile.display(Point(scores[name].score, None, 1), f"loop of {loop.seconds:.0f} s")
        verdict = compare(tuner.before[QUALITY], tuner.after[QUALITY]).verdict
        self.subtitle.say(f"numbers are of the loop · after against before: {verdict}", "text")

    def refresh(self, number: int) -> None:
        if self.context.tuner.after:
            self.timeline.grow()
        else:
            super().refresh(number)
