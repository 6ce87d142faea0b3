"""What the panels of one session share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from earmeter.engine.rig import Rig
from earmeter.engine.session import Session
from earmeter.tuning.bench import Bench
from earmeter.ui.history import History
from earmeter.ui.memory import Memory
from earmeter.ui.time_view import TimeView
from earmeter.ui.tuner import Tuner


@dataclass
class Context:
    session: Session
    bench: Bench
    history: History
    view: TimeView
    memory: Memory
    say: Callable[[str], None]
    """Shows a passing message."""

    @property
    def rig(self) -> Rig:
        return self.session.monitor.rig

    @cached_property
    def titles(self) -> dict[str, str]:
        return self.session.monitor.titles | dict.fromkeys(
            self.session.source.known, "From the stems"
        )

    @cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.bench, self.say)
