"""Starts the capture process, and reads from it without ever waiting for good."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple, Self, cast

from earmeter.errors import InputError
from earmeter.sources.capture import HEADER

_ANSWER_TIMEOUT_S = 15.0


class Packet(NamedTuple):
    data: bytes
    arrival_s: float
    overflow: bool


class CaptureProcess:
    """With no request it lists the inputs; with one it captures from that device."""

    def __init__(self, request: dict[str, Any] | None = None) -> None:
        arguments = [] if request is None else [json.dumps(request)]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "earmeter.sources.capture", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.packets: queue.SimpleQueue[Packet | None] = queue.SimpleQueue()
        """None marks the end of the process."""
        self._reader = threading.Thread(target=self._read, name="earmeter-capture", daemon=True)
        self._reader.start()

    def answer(self, stopped: threading.Event | None = None) -> dict[str, Any]:
        """Its first message, or nothing if `stopped` first."""
        for _ in range(round(_ANSWER_TIMEOUT_S * 10)):
            if stopped and stopped.is_set():
                return {}
            with suppress(queue.Empty):
                if not (line := self._answers.get(timeout=0.1)):
                    raise InputError("PortAudio crashed; check the system's sound configuration")
                message: dict[str, Any] = json.loads(line)
                if "error" in message:
                    raise InputError(message["error"])
                return message
        raise InputError("the sound system does not answer")

    def _read(self) -> None:
        pipe = cast(IO[bytes], self._process.stdout)
        self._answers.put(pipe.readline())
        while len(header := pipe.read(HEADER.size)) == HEADER.size:
            size, arrival_s, overflow = HEADER.unpack(header)
            if len(data := pipe.read(size)) == size:
                self.packets.put(Packet(data, arrival_s, overflow))
        self.packets.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()
            self._reader.join()
