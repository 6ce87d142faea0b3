"""What every panel has: a heading, a place in the window, and a table to export."""

from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Literal, get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from earmeter.settings.rig import ENHANCED
from earmeter.ui import theme
from earmeter.ui.controls.tile import Tile
from earmeter.ui.plots.timeline import Timeline
from earmeter.ui.state.context import Context
from earmeter.ui.widgets import Text, label, row
from earmeter_dsp.core import HOP_MS

Work = Literal["Monitor", "Tune", "Fit"]
WORKS: tuple[Work, ...] = get_args(Work)
Rows = Iterable[Sequence[object]]

_ROOM_FOR_A_SENTENCE = 270


class Panel(QWidget):
    """Built afresh for each session that it `suits`, and when the look changes."""

    title: str
    place: ClassVar[tuple[int, int]]
    """Its column (controls, timelines, details) and its row. Panels in one place get tabs."""
    works: ClassVar[tuple[Work, ...]] = ("Monitor",)
    """The kinds of work in whose layout it starts open."""
    width_share: ClassVar[float] = 0
    """Of the window, if its column needs more than usual."""

    def __init__(self, context: Context, subtitle: str = "") -> None:
        super().__init__()
        self.context, self.subtitle = context, Text(subtitle, 11, 2)
        self.bar = QWidget()
        """The dock's title bar."""
        self.heading = row(label(self.title, size=13), self.subtitle)
        self.heading.setContentsMargins(theme.px(10), theme.px(2), theme.px(3), 0)
        self.bar.setLayout(self.heading)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(theme.px(10), 0, theme.px(8), theme.px(5))
        self.body.setSpacing(theme.px(3))
        for part in (self, self.bar):
            part.setBackgroundRole(QPalette.ColorRole.Base)
            part.setAutoFillBackground(True)

    @classmethod
    def made_for(cls, context: Context) -> list[Panel]:
        """The panels of this kind that a session gets: one if it `suits`."""
        return [cls(context)] if cls.suits(context) else []

    @staticmethod
    def suits(context: Context) -> bool:
        return True

    @property
    def shows_chain(self) -> bool:
        """Whether the chain has to run while this is in sight."""
        return False

    def tick(self) -> None:
        """Called for each frame while it is in sight."""

    def refresh(self, number: int) -> None:
        """Show the reading of this number, when that changes."""

    def refresh_again(self) -> None:
        """Show the present reading again, after the user has chosen something in the panel."""
        if self.context.history.count:
            self.refresh(self.context.view.number)

    def as_figure(self) -> None:
        """Turn this copy of a panel into a figure that can stand alone."""

    def table(self) -> Rows:
        """What it shows, with a header row first."""
        raise NotImplementedError


class TuningPanel(Panel):
    works = ("Tune",)

    @staticmethod
    def suits(context: Context) -> bool:
        return ENHANCED in context.rig.scored_roles

    @property
    def shows_chain(self) -> bool:
        return True


class TimelinePanel(Panel):
    """Big numbers over a timeline, and under it what the first means, if there is room."""

    def fill(self, tiles: Sequence[Tile], timeline: Timeline) -> None:
        self.tiles, self.timeline = {tile.key: tile for tile in tiles}, timeline
        measure = self.context.measure(tiles[0].key)
        self.sentence = Text(measure.about and f"{measure.title}: {measure.about}", 11, 2)
        numbers = row()
        for tile in tiles:
            numbers.addWidget(tile, tile.minimumWidth(), Qt.AlignmentFlag.AlignBottom)
        self.body.addLayout(numbers)
        self.body.addWidget(timeline.plot, 1)
        self.body.addWidget(self.sentence)
        self.setMinimumHeight(theme.px(150))
        self._drawn: object = None

    def as_figure(self) -> None:
        self.timeline.label_time()
        self.sentence.say("")
        legend = row()
        for tile, trace in zip(self.tiles.values(), self.timeline.canvas.traces, strict=False):
            entry = label(f"{'- -' if trace.dashed else '—'} {tile.title}")
            entry.setStyleSheet(f"color: {trace.colour}")
            legend.addWidget(entry)
        for tile in self.tiles.values():
            tile.hide()
        self.body.insertLayout(0, legend)

    def resizeEvent(self, _: QResizeEvent) -> None:  # noqa: N802
        roomy = self.height() > theme.px(_ROOM_FOR_A_SENTENCE)
        self.sentence.setVisible(roomy and bool(self.sentence.text))

    def tick(self) -> None:
        """Repaint once the traces have moved by a quarter of a pixel."""
        view, history = self.context.view, self.context.history
        quarters = 4 * self.timeline.canvas.width() / view.span_s
        ends = (
            round(quarters * end_s) for end_s in (view.end_s, min(history.end_s, view.end_s + 1))
        )
        limits = self.context.preferences.alerts.values()
        if (
            drawn := (*ends, view.span_s, view.cursor_s, len(history.events), *limits)
        ) != self._drawn:
            self._drawn = drawn
            self.timeline.canvas.update()

    def refresh(self, number: int) -> None:
        self.timeline.grow()
        for tile in self.tiles.values():
            tile.refresh(number)

    @property
    def exported_keys(self) -> Sequence[str]:
        return list(self.tiles)

    def table(self) -> Iterator[Sequence[object]]:
        history, view = self.context.history, self.context.view
        banded = [key for key in self.exported_keys if key in history.intervals]
        names = [name for key in self.exported_keys for name in (key, f"{key}.reason")]
        yield "time_s", *names, *(f"{key}.{end}" for key in banded for end in ("low", "high"))
        for number in range(history.number_at(view.start_s), history.number_at(view.end_s) + 1):
            points = (history.point(key, number) for key in self.exported_keys)
            cells = (cell for p in points for cell in (p.value and round(p.value, 5), p.reason))
            intervals = (history.interval(key, number) or (None, None) for key in banded)
            ends = (end and round(end, 5) for low, high, *_ in intervals for end in (low, high))
            yield (number + 1) * HOP_MS / 1000, *cells, *ends
