"""Readings and events as Lab Streaming Layer outlets."""

import os
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from math import nan
from pathlib import Path

from earmeter import extras
from earmeter.engine.block import Block, Sink
from earmeter.engine.reading import Reading
from earmeter_dsp.core import HOP_S

THIS_MACHINE = """
[log]
level = -2
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {127.0.0.1}
"""


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Whatever it is told, liblsl serves its data on every interface. Linux can undo that."""
    if sys.platform != "linux":
        yield
        return
    before = _sockets()
    yield
    for descriptor, _ in _sockets() - before:
        with socket.socket(fileno=os.dup(descriptor)) as opened:
            if opened.family == socket.AF_INET:
                opened.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


def _sockets() -> set[tuple[int, int]]:
    found = set()
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # it has been closed since
            if entry.is_socket():
                found.add((int(entry.name), entry.stat().st_ino))
    return found


class LslOut(Sink):
    """LSL has no absent value, so a score that is not fresh is NaN, as is its custom."""

    def __init__(self, titles: Mapping[str, str], sample_rate: int, network: bool) -> None:
        extras.require("lsl", "pylsl")
        import pylsl

        if not network:
            pylsl.set_config_content(THIS_MACHINE)
        self._rate, self._clock = sample_rate, pylsl.local_clock
        self._position, self._start_s = 0, 0.0
        labels = ["time_s", *titles]
        scores = pylsl.StreamInfo(
            "earmeter", "Scores", len(labels), 1 / HOP_S, "double64", "earmeter"
        )
        scores.set_channel_labels(labels)
        scores.set_channel_types(["Time", *titles.values()])
        events = pylsl.StreamInfo("earmeter-events", "Markers", 1, 0, "string", "earmeter-events")
        with nullcontext() if network else _on_loopback():
            self._outlets = [pylsl.StreamOutlet(info) for info in (scores, events)]

    def block(self, block: Block) -> None:
        """Note when the audio began on LSL's clock. A file is captured as it is played."""
        self._position += block.length
        age_s = 0 if block.captured_s is None else time.perf_counter() - block.captured_s
        self._start_s = self._clock() - age_s - self._position / self._rate

    def reading(self, reading: Reading) -> None:
        """Its stamp is when the last sample that it describes was captured."""
        (scores, events), stamp_s = self._outlets, self._start_s + reading.time_s
        scores.push_sample(
            [reading.time_s, *(nan if s.reason else s.value for s in reading.results)], stamp_s
        )
        for event in reading.events:
            value = "" if event.value is None else f" = {event.value:g}"
            events.push_sample([f"{event.kind}: {event.name}{value}"], stamp_s)

    def close(self) -> None:
        self._outlets.clear()
