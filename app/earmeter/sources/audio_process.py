"""Starts the audio process, and talks to it without ever waiting for good."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, Literal, NamedTuple, Self, cast

from earmeter.errors import InputError
from earmeter.sources.child import HEADER, LEAVING_S

POLL_S = 0.1
_ANSWER_S = 15.0


class Packet(NamedTuple):
    data: bytes
    arrival_s: float
    overflow: bool


class AudioProcess:
    def __init__(
        self, job: Literal["list", "probe", "capture", "play"], output: bool = False, **device: Any
    ) -> None:
        request = json.dumps({"job": job, "output": output, **device})
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "earmeter.sources.child", request],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # Ctrl-C is for the parent. The first is for POSIX, and the second for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.packets: queue.SimpleQueue[Packet | None] = queue.SimpleQueue()
        """None marks the end of the process."""
        self._reader = threading.Thread(target=self._read, name="earmeter-audio", daemon=True)
        self._reader.start()

    def poll(self) -> dict[str, Any] | None:
        """Its first message, if that comes in the next moment."""
        try:
            line = self._answers.get(timeout=POLL_S)
        except queue.Empty:
            return None
        if not line:
            raise InputError("PortAudio crashed; check the system's sound configuration")
        message: dict[str, Any] = json.loads(line)
        if "error" in message:
            raise InputError(message["error"])
        return message

    def answer(self, stopped: threading.Event | None = None) -> dict[str, Any]:
        """Its first message, or nothing if `stopped` first."""
        for _ in range(round(_ANSWER_S / POLL_S)):
            if stopped and stopped.is_set():
                return {}
            if (message := self.poll()) is not None:
                return message
        raise InputError("the sound system does not answer")

    def write(self, data: bytes) -> None:
        pipe = cast(IO[bytes], self._process.stdin)
        pipe.write(data)
        pipe.flush()

    def kill(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        elif self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self._process.pid, signal.SIGTERM)
                self._reader.join(LEAVING_S)  # its output closes as it ends
                os.killpg(self._process.pid, signal.SIGKILL)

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
        with suppress(BrokenPipeError), self._process:
            self.kill()
            self._reader.join()
            self._process.wait()
