"""What the panels of one session share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from earmeter.engine.session import Session
from earmeter.measures.measure import Measure
from earmeter.settings.rig import Rig
from earmeter.tuning.state import TuningState
from earmeter.ui.state.fit_log import FitLog
from earmeter.ui.state.history import History
from earmeter.ui.state.preferences import Preferences
from earmeter.ui.state.recent_hops import RecentHops
from earmeter.ui.state.time_view import TimeView
from earmeter.ui.state.tuner import Tuner

Request = Literal["calibrate", "report", "load", "reload"]


@dataclass
class Context:
    session: Session
    tuning: TuningState
    history: History
    view: TimeView
    preferences: Preferences
    say: Callable[[str], None]
    """Shows a passing message."""
    fits: FitLog
    recent: RecentHops
    ask: Callable[[Request], None]
    """Asks the window to open one of its dialogs."""

    @property
    def rig(self) -> Rig:
        return self.session.monitor.rig

    @cached_property
    def titles(self) -> dict[str, str]:
        return self.session.monitor.titles | dict.fromkeys(
            self.session.source.known, "From the stems"
        )

    def measure(self, key: str) -> Measure:
        """The measure behind any score's key, such as ``intelligibility.left``."""
        measures = self.session.monitor.measures
        main, _, end = key.rpartition(".")
        return measures[key] if key in measures else measures[main].shown_as(end)

    def family(self, name: str) -> dict[str, Any]:
        """The measures of one family that are running, by key."""
        return {key: m for key, m in self.session.monitor.measures.items() if m.family == name}

    @cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.tuning, self.say)
