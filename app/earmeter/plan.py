"""What a user has asked to run, and the outputs and listeners to connect to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earmeter.engine.block import Source
from earmeter.engine.session import Session
from earmeter.settings.rig import Rig
from earmeter.sinks.lsl import LslOut
from earmeter.sinks.osc import OscOut
from earmeter.sinks.playback import Playback
from earmeter.sinks.recorder import Recorder
from earmeter.sources.choice import Choice
from earmeter.sources.osc import OscIn
from earmeter.tuning.state import TuningState


@dataclass(frozen=True)
class Outlets:
    record: Path | None = None
    osc_in: tuple[str, int] | None = None
    osc_out: tuple[str, int] | None = None
    lsl: Literal["machine", "network"] | None = None
    listen: Literal["raw", "processed"] | None = None
    output: str = "default"
    overwrite: bool = False
    """Whether the recording may take the place of an earlier one."""

    @property
    def needs_real_time(self) -> bool:
        """Whether a listener or another program needs even a file to run at its true speed."""
        return any((self.osc_in, self.osc_out, self.lsl, self.listen))

    def connect(self, session: Session, tuning: TuningState | None = None) -> None:
        """Connect all but playback, which the window starts by itself."""
        try:
            if at := self.osc_in:
                handle = (tuning or TuningState(session)).handle
                session.add(lambda: OscIn(at, handle))
            if to := self.osc_out:
                session.add(lambda: OscOut(to))
            if self.lsl:
                titles, rate = session.monitor.titles, session.source.sample_rate
                session.add(lambda: LslOut(titles, rate, self.lsl == "network"))
            if folder := self.record:
                session.add(lambda: Recorder.of(session, folder, self.overwrite))
        except BaseException:
            session.close()
            raise

    def play(self, session: Session) -> None:
        if self.listen:
            session.add(lambda: Playback(session, self.output, self.listen == "processed"))


@dataclass(frozen=True)
class Plan:
    choice: Choice
    rig: Rig
    source: Source | None = None
    """The choice, if it has been opened already."""
    outlets: Outlets = Outlets()
    duration_s: float | None = None
    start_s: float = 0.0
