"""Quality over time, with what the two microphones say beside it."""

from itertools import cycle

from PySide6.QtWidgets import QHBoxLayout

from earmeter.engine.analysers.earpiece import SPEAKING
from earmeter.engine.monitor import Monitor
from earmeter.ui import theme
from earmeter.ui.history import History
from earmeter.ui.panel import Panel
from earmeter.ui.tile import Tile
from earmeter.ui.timeline import Timeline, Trace


class HeadsetPanel(Panel):
    place = 1, 0, 1

    @staticmethod
    def suits(monitor: Monitor) -> bool:
        return bool(monitor.rig.quality_roles or monitor.rig.earpieces)

    def __init__(self, monitor: Monitor) -> None:
        rig = monitor.rig
        super().__init__(
            "Quality and fit" if rig.earpieces else "Quality", "estimates · no certified fit test"
        )
        self.timeline = Timeline("Quality")
        plot = self.timeline.plot
        plot.setYRange(0, 100, padding=0.1)
        plot.getAxis("left").setTicks([[(value, str(value)) for value in range(0, 101, 25)]])
        self.timeline.line_up(rig)
        colours = {
            f"{role}.quality": c for role, c in zip(rig.quality_roles, cycle(theme.TRACES[3:]))
        }
        self.traces = {key: Trace(plot, colour, 2.6) for key, colour in colours.items()}
        size = 28 if len(rig.earpieces) < 2 else 22
        self.tiles = {
            key: Tile(monitor.titles[key], c, "{:.0f}", size) for key, c in colours.items()
        }
        for inner, _ in rig.earpieces:
            for key in (f"{inner}.snr", f"{inner}.attenuation"):
                self.tiles[key] = Tile(monitor.titles[key], theme.TEXT, "{:.0f} dB", size)
        self._speaking = [f"{inner}.{SPEAKING}" for inner, _ in rig.earpieces]
        self.wearer = theme.label("", theme.GREEN, 12)
        self.heading.addWidget(self.wearer)
        row = QHBoxLayout()
        for tile in self.tiles.values():
            row.addWidget(tile, 1)
        self.body.addLayout(row)
        self.body.addWidget(plot, 1)

    def refresh(self, history: History) -> None:
        assert history.latest
        self.timeline.refresh(history, next(iter(self.tiles)))
        for key, tile in self.tiles.items():
            tile.refresh(history.latest, key)
        for key, trace in self.traces.items():
            values, states, *_ = history.series(key)
            trace.refresh(history.times_s, values, states)
        speaking = any(history.latest[key].value for key in self._speaking)
        self.wearer.setText("● the wearer speaks" if speaking else "")
