"""Takes parameters, markers and snapshots from other programs by Open Sound Control."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from pythonosc.osc_message import OscMessage

from earmeter.engine.block import Sink
from earmeter.engine.reading import Event
from earmeter.errors import InputError
from earmeter.text import printable

_TICK_S = 0.025
_MOST_PER_TICK = 50  # 2,000 messages a second, which no fader or script needs
_MARKS_PER_S = 20
_CALM_TICKS = 20
_MOST_BYTES = 2048
_SHOWN_S = 5


def endpoint(text: str) -> tuple[str, int]:
    """``PORT``, which is on loopback, or ``HOST:PORT``."""
    match = re.fullmatch(r"(?:([\w.-]+):)?(\d{1,5})", text.strip(), re.ASCII)
    if not match or not 0 < int(match[2]) < 65536:
        raise InputError(f"cannot read '{text}' as PORT or HOST:PORT, as in 9000")
    try:
        return socket.gethostbyname(match[1] or "127.0.0.1"), int(match[2])
    except OSError, UnicodeError:
        raise InputError(f"there is no host '{match[1]}'") from None


class OscIn(Sink):
    """Passes each good message to `handle`, which may refuse it with an `InputError`.

    It joins a session as a sink only to be closed with it, and to have its `problem` shown.
    """

    def __init__(self, at: tuple[str, int], handle: Callable[[Event], object]) -> None:
        self._handle, self._socket = handle, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(at)
        except OSError as error:
            self._socket.close()
            raise InputError(
                f"cannot listen for OSC on {at[0]}:{at[1]}: {error.strerror}"
            ) from None
        self._socket.setblocking(False)
        self._closed, self._shown_until = threading.Event(), 0.0
        self._allowance: float = _MARKS_PER_S
        self._thread = threading.Thread(target=self._listen, name="earmeter-osc", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._socket.close()

    def _listen(self) -> None:
        """Packets wait a tick, so that the start of a flood is dropped with the rest of it."""
        waiting: list[bytes] = []
        wary_ticks = 0
        while not self._closed.wait(_TICK_S):
            arrived: list[bytes] = []
            with suppress(OSError):
                while len(arrived) <= _MOST_PER_TICK:
                    arrived.append(self._socket.recv(_MOST_BYTES))
            wary_ticks = _CALM_TICKS if len(arrived) > _MOST_PER_TICK else max(0, wary_ticks - 1)
            if wary_ticks:
                waiting, arrived = [], []
                self._ignore("a flood of packets")
            for packet in waiting:
                self._take(packet)
            waiting = arrived
            self._allowance = min(self._allowance + _MARKS_PER_S * _TICK_S, _MARKS_PER_S)
            if time.monotonic() > self._shown_until:
                self.problem = ""

    def _take(self, packet: bytes) -> None:
        try:
            messages = list(_messages(packet))
        except Exception:  # the parser raises many kinds
            return self._ignore("a malformed packet")
        for message in messages:
            try:
                event = _event(message)
                if event.kind != "set":
                    self._spend()
                self._handle(event)
            except InputError as error:
                self._ignore(f"a message: {error}")
        return None

    def _spend(self) -> None:
        if self._allowance < 1:
            raise InputError(f"markers and snapshots came faster than {_MARKS_PER_S} a second")
        self._allowance -= 1

    def _ignore(self, what: str) -> None:
        self.problem, self._shown_until = (
            printable(f"OSC ignored {what}"),
            time.monotonic() + _SHOWN_S,
        )


def _messages(packet: bytes) -> Iterator[OscMessage]:
    """python-osc's own reader of bundles never returns from an element of negative size."""
    if not packet.startswith(b"#bundle\0"):
        if not re.match(rb"/[^\0]*\0+(,[ihfdsTF]*\0|\Z)", packet):  # it logs any other type
            raise ValueError("not a message of numbers and text")
        yield OscMessage(packet)
        return
    place = 16
    while place < len(packet):
        start = place + 4
        place = start + int.from_bytes(packet[place:start], "big")
        if place > len(packet):
            raise ValueError("an element runs past the end of its bundle")
        yield from _messages(packet[start:place])


def _event(message: OscMessage) -> Event:
    match message.address.split("/"), message.params:
        case ["", "earmeter", "set", stage, name], [int() | float() as value]:
            return Event("set", f"{stage}.{name}", float(f"{value:.7g}"))  # it came as a float32
        case ["", "earmeter", "set", stage, name], [str() as choice]:
            return Event("set", f"{stage}.{name}", choice)  # type: ignore[arg-type]
        case ["", "earmeter", "marker" | "snapshot" as kind], atoms:
            # Pd and Max send each word by itself, and every number as a float.
            words = (f"{atom:.7g}" if isinstance(atom, float) else str(atom) for atom in atoms)
            label = " ".join(words) or kind.title()
            return Event("marker" if kind == "marker" else "snapshot", label)
    raise InputError(
        f"{message.address:.80} is no address of earmeter's, or has the wrong arguments"
    )
