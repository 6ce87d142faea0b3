"""The intelligibility estimates over time, with the interval of the one for both ears."""

from earmeter.measures.intelligibility import INTELLIGIBILITY
from earmeter.sources.demo import STEMS_KEY
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import TimelinePanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context

KEY = INTELLIGIBILITY
_SCALES = {"sentences": "sentence keywords", "words": "single words"}


class IntelligibilityPanel(TimelinePanel):
    title, place = "Intelligibility", (1, 1)

    @staticmethod
    def suits(context: Context) -> bool:
        return KEY in context.titles

    def __init__(self, context: Context) -> None:
        rig, c = context.rig, theme.colours
        scale = f"{rig.model.name}: {rig.model.labels}" if rig.model else _SCALES[rig.scale]
        self._about = f"estimated for {scale}, with normal hearing and audible speech"
        super().__init__(context, self._about)
        traces = [
            Trace(KEY, c.text, 2.5),
            *[Trace(STEMS_KEY, c.pink, 2.5, dashed=True)] * (STEMS_KEY in context.titles),
            Trace(f"{KEY}.better-ear", c.green, 1.3),
            Trace(f"{KEY}.left", c.blue, 1.3),
            Trace(f"{KEY}.right", c.orange, 1.3),
        ]
        tiles = [Tile(context, trace.key, trace.colour) for trace in traces]
        self.fill(tiles, Timeline(context, [Scale("Per cent", 0, 1, 0.25, 100)], traces, band=KEY))

    def refresh(self, number: int) -> None:
        low, high, note = self.context.history.interval(KEY, number) or (0, 0, None)
        unsure = bool(note and note.startswith("low confidence"))
        self.subtitle.say(note or self._about, "yellow" if note else "muted")
        for key, tile in self.tiles.items():
            status = f"likely {100 * low:.0f} to {high:.0%}" if key == KEY else ""
            tile.refresh(number, status, unsure and key != STEMS_KEY)
