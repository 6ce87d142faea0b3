"""Copies a device's audio to the parent."""

import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from earmeter.sources.child import HEADER, sound_server

_MOST_AGE_S = 2.0


def capture(
    sounddevice: Any,
    settings: dict[str, Any],
    request: dict[str, Any],
    answer: Callable[..., None],
    out: BinaryIO,
) -> None:
    """Until the sound server, if there is one, loses the source that the request names."""
    packets: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    rate = settings["samplerate"]

    def copy(data: Any, frames: int, times: Any, status: Any) -> None:
        now_s, last_s = time.perf_counter(), times.inputBufferAdcTime + frames / rate
        # A host that does not know when its converter ran gives 0, or a time on another clock.
        age_s = times.currentTime - last_s
        captured_s = now_s - (age_s if 0 < age_s < _MOST_AGE_S else 0)
        header = HEADER.pack(len(data), now_s, captured_s, status.input_overflow)
        packets.put(header + bytes(data))

    def watch() -> None:
        if sound_server.wait_for_removal(source):
            packets.put(b"")

    source: str = request.get("source", "")
    if source:
        os.environ["PULSE_SOURCE"] = source
    stream = sounddevice.RawInputStream(**settings, callback=copy)
    stream.start()
    if request["job"] == "probe":
        return answer(**sound_server.recorded_source())
    if source:
        threading.Thread(target=watch, daemon=True).start()
        if sound_server.recorded_source().get("source") != source:
            return answer(error="the sound server offers another microphone in its place")
    answer()
    while packet := packets.get():
        out.write(packet)
        out.flush()
    return None
