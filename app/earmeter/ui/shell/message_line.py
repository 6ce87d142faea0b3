"""The line above the panels: captions, warnings and passing messages."""

import time

from earmeter.text import clock
from earmeter.ui.controls.alerts import current_alerts
from earmeter.ui.state.context import Context
from earmeter.ui.state.session_thread import SessionThread
from earmeter.ui.widgets import Text

_FLASH_S = 8.0


class MessageLine(Text):
    def __init__(self) -> None:
        super().__init__(size=15, lines=1.6, colour="text")
        self._flash, self._until = "", 0.0

    def flash(self, text: str, lasting: bool = False) -> None:
        self._flash, self._until = text, float("inf") if lasting else time.monotonic() + _FLASH_S

    def clear(self) -> None:
        self._until = 0

    def follow(self, thread: SessionThread | None, context: Context | None, recording: str) -> None:
        """A recording and a warning are never hidden by anything else."""
        text, colour, warnings = thread.note if thread else "", "text", []
        if thread and context:
            session, reading = context.session, context.history.latest
            doing = "Finished" if session.ended else "Listening to"
            text = session.caption or f"{doing} {session.source.name}"
            if session.hurrying and not session.ended:
                text = f"Seeking to {clock(session.hurry_until_s)}…"
            warnings = [*reading.warnings, *current_alerts(context)] if reading else []
        if time.monotonic() < self._until and not any(self._flash in w for w in warnings):
            text, colour = self._flash, "yellow"
        if thread and thread.job.error:
            text, colour = thread.job.error, "red"
        parts = recording, text, warnings and f"⚠ {'; '.join(warnings)}"
        self.say(
            "   ".join(str(part) for part in parts if part),
            "red" if warnings or recording else colour,
        )
