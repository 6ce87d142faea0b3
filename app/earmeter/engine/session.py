"""Drives a `Monitor` from a source, and feeds the sinks."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product

from earmeter.engine.block import Block, Sink, Source
from earmeter.engine.compiling import warm_up
from earmeter.engine.monitor import Monitor
from earmeter.engine.reading import Event, Reading
from earmeter.errors import InputError
from earmeter.settings.rig import Rig
from earmeter_dsp.core import HOP_MS

_SKIPPED = "the analysis fell behind and skipped ahead; a recording is not affected"
_SKIP_SHOWN_S = 5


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
        self.monitor = Monitor(rig, source.sample_rate, device=source.wired)
        self.caption = ""
        """What the source says of the audio now playing."""
        self.focus: tuple[str, ...] = ()
        self.position = 0
        """Samples so far, lost ones included."""
        self.hurry_until_s = 0.0
        """Until this time it runs unpaced. A seek does this, so the readings stay the same."""
        self.ended = False
        self.stopped = stopped or threading.Event()
        try:
            self.monitor.require_channels(source.channels)
        except InputError as error:
            advice = f"; {source.advice}" if source.advice else ""
            raise InputError(f"{source.name}: {error}{advice}") from None
        if duration_s is not None and not 0 < duration_s < 1e9:
            raise InputError(f"the duration is {duration_s:g} s, but must be above 0 and finite")
        self._paced = real_time and not source.live
        self._end = None if duration_s is None else round(duration_s * source.sample_rate)
        self._events: deque[Event] = deque()
        self.sinks: list[Sink] = []
        self._busy = threading.RLock()
        self.trouble, self._skip_shown_until = "", 0

    @property
    def hurrying(self) -> bool:
        return self.position < self.hurry_until_s * self.source.sample_rate

    @property
    def in_real_time(self) -> bool:
        return self._paced or self.source.live

    def prepare(self) -> None:
        """Compile the kernels before any audio is captured."""
        warm_up(self.monitor.rig, self.monitor.sample_rate)

    def send(self, event: Event) -> None:
        """From any thread: it goes with the next block. A bad one raises `InputError` here."""
        self._events.append(self.monitor.checked(event))

    def rechain(self, rig: Rig) -> None:
        """From any thread: see `Monitor.rechain`."""
        with self._busy:
            self._events = deque(event for event in self._events if event.kind != "set")
            self.monitor.rechain(rig)

    def add(self, make: Callable[[], Sink]) -> None:
        """From any thread: make a sink between two blocks, and feed it from then on."""
        with self._busy:
            self.monitor.chain_rests = False  # the sink may play or log what the chain makes
            self.sinks.append(make())

    def remove(self, sink: Sink) -> None:
        with self._busy:
            if sink not in self.sinks:
                return
            self.sinks.remove(sink)
        sink.close()

    def close(self) -> None:
        self.ended = True
        for sink in self.sinks[::-1]:
            self.remove(sink)

    def readings(self) -> Generator[Reading]:
        rate = self.source.sample_rate
        with closing(self), closing(self.source.blocks(self.stopped)) as blocks:
            for block in self._in_time(blocks):
                with self._busy:
                    self.position += block.length
                    for sink in self.sinks:
                        sink.block(block)
                    steps = self.monitor.take(block)
                    for step, sink in product(steps, self.sinks):
                        sink.analysed(step.hops)
                    readings = self._publish([step.reading for step in steps])
                yield from readings
            with self._busy:
                readings = self._publish(self.monitor.finish())
            yield from readings
        if self.position * 1000 < HOP_MS * rate and not self.stopped.is_set():
            raise InputError(f"{self.source.name}: too short; one reading takes {HOP_MS} ms")

    def _in_time(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Yield each block when it is due, with any events that were sent meanwhile."""
        rate, due_s = self.source.sample_rate, time.monotonic()
        for block in blocks:
            if self._end is not None:
                lost = block.lost and min(block.lost, self._end - self.position)
                room = self._end - self.position - (lost or 0)
                block = replace(block, samples=block.samples[:room], lost=lost)
            due_s += block.length / rate
            if not self._paced or self.hurrying:
                due_s = time.monotonic()
            if self.stopped.wait(due_s - time.monotonic()):
                return
            if self._events:
                events = (self._events.popleft() for _ in range(len(self._events)))
                block = replace(block, events=(*block.events, *events))
            self.caption, self.focus, self.trouble = block.caption, block.focus, block.trouble
            if block.late:
                self._skip_shown_until = self.position + _SKIP_SHOWN_S * rate
            yield block
            if self.position == self._end:
                return

    def _publish(self, readings: list[Reading]) -> list[Reading]:
        """Add the warnings of the source and the sinks to readings, and give them to the sinks."""
        if not readings:
            return readings
        skipped = _SKIPPED if self.position < self._skip_shown_until else ""
        if notes := [n for n in (self.trouble, skipped, *(s.problem for s in self.sinks)) if n]:
            readings = [replace(r, warnings=(*notes, *r.warnings)) for r in readings]
        for sink in self.sinks:
            for reading in readings:
                sink.reading(reading)
        return readings
