"""The intelligibility estimates over time, with the interval of the one for both ears."""

from collections.abc import Sequence

from earmeter.measures.intelligibility import INTELLIGIBILITY
from earmeter.settings.rig import Rig
from earmeter.sources.demo import STEMS_KEY
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.panels.panel import TimelinePanel
from earmeter.ui.plots.timeline import Scale, Timeline
from earmeter.ui.plots.trace_canvas import Trace
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text

KEY = INTELLIGIBILITY
_BESIDE_THE_TILES = 78  # pixels, for the title and the least of a plot
_SCALES = {"sentences": "sentence keywords", "words": "single words"}


def _listener(rig: Rig) -> str:
    if rig.mapping.audibility == "assumed":
        return "audibility is assumed"
    return ("with a hearing loss" if rig.audiogram else "normal hearing") + (
        ", behind a protector" if rig.protector else ", at these levels"
    )


class IntelligibilityPanel(TimelinePanel):
    title, place = "Intelligibility", (1, -1)

    @staticmethod
    def suits(context: Context) -> bool:
        return KEY in context.titles

    def __init__(self, context: Context) -> None:
        rig, c = context.rig, theme.colours
        scale = f"{rig.model.name}: {rig.model.labels}" if rig.model else _SCALES[rig.scale]
        self._about = f"estimated for {scale}; {_listener(rig)}"
        super().__init__(context, self._about)
        traces = [
            Trace(KEY, c.text, 2.5),
            *[Trace(STEMS_KEY, c.pink, 2.5, dashed=True)] * (STEMS_KEY in context.titles),
            Trace(f"{KEY}.better-ear", c.green, 1.3),
            Trace(f"{KEY}.left", c.blue, 1.3),
            Trace(f"{KEY}.right", c.orange, 1.3),
        ]
        # In the demo, the two estimates that its captions speak of lead.
        large = (KEY, f"{KEY}.better-ear") if STEMS_KEY in context.titles else ()
        traces.sort(key=lambda trace: trace.key not in large)
        tiles = [Tile(context, t.key, t.colour, size=1.6 if t.key in large else 1) for t in traces]
        self.fill(tiles, Timeline(context, [Scale("Per cent", 0, 1, 0.25, 100)], traces, band=KEY))
        self._keys = [
            key for key in context.titles if key.startswith(KEY) and key not in self.tiles
        ]
        self.figures = Text("", 12, colour="text")
        self.body.insertWidget(1, self.figures)
        tallest = max(tile.height() for tile in tiles)
        self.setMinimumHeight(tallest + self.figures.height() + theme.px(_BESIDE_THE_TILES))

    @property
    def exported_keys(self) -> Sequence[str]:
        return [*self.tiles, *self._keys]

    def _figure(self, key: str, number: int) -> str:
        measure, value = self.context.measure(key), self.context.history.point(key, number).value
        text = "–" if value is None else f"{measure.text(value)} {measure.unit}".strip()
        return f"{self.context.titles[key]} {text}"

    def refresh(self, number: int) -> None:
        low, high, note = self.context.history.interval(KEY, number) or (0, 0, None)
        unsure = bool(note and note.startswith("low confidence"))
        self.subtitle.say(note or self._about, "yellow" if note else "muted")
        self.figures.say(" · ".join(self._figure(key, number) for key in self._keys), "text")
        for key, tile in self.tiles.items():
            status = f"likely {100 * low:.0f} to {high:.0%}" if key == KEY else ""
            tile.refresh(number, status, unsure and key != STEMS_KEY)
