"""Drives a `Monitor` from a source."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

from earmeter.engine.block import Source
from earmeter.engine.compiling import compilation_note, warm_up
from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Reading
from earmeter.engine.rig import Rig
from earmeter.errors import InputError
from earmeter_dsp.core import HOP_MS


class Session:
    """One run of a source through a rig, which ends early if another thread sets `stopped`.

    With `real_time`, a file or a simulation goes at the speed of sound rather than flat out.
    """

    def __init__(
        self,
        source: Source,
        rig: Rig,
        real_time: bool = True,
        duration_s: float | None = None,
        stopped: threading.Event | None = None,
    ) -> None:
        self.source = source
        self.monitor = Monitor(rig, source.sample_rate, device=source.live)
        self.caption = ""
        """What the source says of the audio now playing."""
        try:
            self.monitor.require_channels(source.channels)
        except InputError as error:
            raise InputError(f"{source.name}: {error}") from None
        if duration_s is not None and not 0 < duration_s < 1e9:
            raise InputError(f"the duration is {duration_s:g} s, but must be above 0 and finite")
        self._paced = real_time and not source.live
        self._end = None if duration_s is None else round(duration_s * source.sample_rate)
        self._stopped = stopped or threading.Event()

    def prepare(self, say: Callable[[str], None]) -> None:
        """Compile the kernels before any audio is captured."""
        with compilation_note(say):
            warm_up(self.monitor.rig, self.monitor.sample_rate)

    def readings(self) -> Generator[Reading, None, None]:
        position, started = 0, time.monotonic()
        with closing(self.source.blocks(self._stopped)) as blocks:
            for block in blocks:
                if block.lost is not None:
                    position += block.lost
                    yield from self.monitor.gap(block.lost)
                room = None if self._end is None else max(0, self._end - position)
                samples = block.samples[:room]
                position += len(samples)
                wait_s = started + position / self.source.sample_rate - time.monotonic()
                if self._stopped.wait(wait_s if self._paced else 0):
                    return
                self.caption = block.caption
                yield from self.monitor.push(samples)
                if len(samples) == room:
                    break
        yield from self.monitor.finish()
        if position * 1000 < HOP_MS * self.source.sample_rate and not self._stopped.is_set():
            raise InputError(f"{self.source.name}: too short; one reading takes {HOP_MS} ms")
