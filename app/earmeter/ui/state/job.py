"""Work that would stall the window, done on a thread that never holds up quitting."""

import threading
from collections.abc import Callable

from earmeter.errors import InputError


class Job[Result]:
    """The window polls it. When it is `done` it has a `result`, or else an `error`."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self.result: Result | None = None
        self.error, self.done = "", False
        self.thread = threading.Thread(
            target=self._run, args=(work,), name="earmeter-job", daemon=True
        )
        self.thread.start()

    def _run(self, work: Callable[[], Result]) -> None:
        error = "it failed; the terminal has the details"
        try:
            self.result, error = work(), ""
        except InputError as refusal:
            error = str(refusal)
        except OSError as failure:
            error = f"{failure.filename or 'the system'}: {failure.strerror}"
        finally:
            self.error, self.done = error, True
