"""Copies a device's audio to the parent."""

import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from earmeter.sources.child import HEADER, sound_server
from earmeter.sources.child.modes import opened


def capture(
    sounddevice: Any,
    settings: dict[str, Any],
    request: dict[str, Any],
    answer: Callable[..., None],
    out: BinaryIO,
) -> None:
    """Until the sound server, if there is one, loses the source that the request names."""
    packets: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def copy(data: Any, frames: int, _: object, status: Any) -> None:
        header = HEADER.pack(len(data), time.perf_counter(), status.input_overflow)
        packets.put(header + bytes(data))

    def watch() -> None:
        if sound_server.wait_for_removal(source):
            packets.put(b"")

    source: str = request.get("source", "")
    if source:
        os.environ["PULSE_SOURCE"] = source
    _stream, note = opened(sounddevice, settings, request["host_api"], copy)  # it has to be kept
    if request["job"] == "probe":
        return answer(**sound_server.recorded_source())
    if source:
        threading.Thread(target=watch, daemon=True).start()
        if sound_server.recorded_source().get("source") != source:
            return answer(error="the sound server offers another microphone in its place")
    answer(note=note)
    while packet := packets.get():
        out.write(packet)
        out.flush()
    return None
