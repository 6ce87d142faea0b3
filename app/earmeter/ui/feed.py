"""The thread between a source and the window. Only the window's own thread touches widgets."""

import threading
from collections import deque
from dataclasses import dataclass

from earmeter.engine.reading import Reading
from earmeter.engine.rig import Rig
from earmeter.engine.session import Session
from earmeter.errors import InputError
from earmeter.sources.choice import Choice


@dataclass(frozen=True)
class Ended:
    error: str = ""


class Feed:
    """Its events are a `Session` once that is open, notes, then Readings, and last `Ended`."""

    def __init__(self, choice: Choice, rig: Rig, real_time: bool, duration_s: float | None) -> None:
        self.events: deque[Session | str | Reading | Ended] = deque()
        self._stopped = threading.Event()
        arguments = choice, rig, real_time, duration_s
        self._thread = threading.Thread(
            target=self._run, args=arguments, name="earmeter-feed", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Wait for the device to be free, but not for a compilation to end."""
        self._stopped.set()
        self._thread.join(1)

    def _run(self, choice: Choice, rig: Rig, real_time: bool, duration_s: float | None) -> None:
        ending = Ended("the analysis failed; the terminal has the details")
        try:
            session = Session(choice.open(rig), rig, real_time, duration_s, self._stopped)
            self.events.append(session)
            session.prepare(self.events.append)
            for reading in session.readings():
                self.events.append(reading)
            ending = Ended()
        except InputError as error:
            ending = Ended(str(error))
        finally:
            self.events.append(ending)
