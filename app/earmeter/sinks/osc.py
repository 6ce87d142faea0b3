"""Sends readings to other programs by Open Sound Control."""

import re
import socket
from contextlib import suppress
from typing import Any

from pythonosc.osc_message_builder import build_msg

from earmeter.engine.block import Sink
from earmeter.engine.reading import Reading
from earmeter.text import printable

PREFIX = "/earmeter"


def path_of(key: str) -> str:
    """``iem.quality`` as ``iem/quality``, without the characters that OSC reserves."""
    return re.sub(r"[^\w/-]", "_", key.replace(".", "/"), flags=re.ASCII)


class OscOut(Sink):
    """A score is sent only while it is fresh, and otherwise its reason."""

    def __init__(self, to: tuple[str, int]) -> None:
        self._to, self._socket = to, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def reading(self, reading: Reading) -> None:
        self._send("time_s", reading.time_s)
        for score in reading.results:
            if score.reason:
                self._send(f"reason/{path_of(score.key)}", score.reason.value)
            else:
                self._send(f"score/{path_of(score.key)}", score.value)
                if score.note:
                    self._send(f"note/{path_of(score.key)}", score.note)
        for warning in reading.warnings:
            self._send("warning", printable(warning))
        for event in reading.events:
            self._send(
                f"event/{event.kind}", event.name, *[event.value] * (event.value is not None)
            )

    def close(self) -> None:
        self._socket.close()

    def _send(self, path: str, *values: Any) -> None:
        with suppress(OSError):  # nobody need be listening
            self._socket.sendto(build_msg(f"{PREFIX}/{path}", list(values)).dgram, self._to)
