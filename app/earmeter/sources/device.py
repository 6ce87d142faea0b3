"""A sound card as a source, which outlasts being unplugged."""

import queue
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from earmeter.audio import MOST_CHANNELS, checked_rate
from earmeter.engine.block import Block, Source
from earmeter.errors import InputError
from earmeter.sources.audio_process import POLL_S, AudioProcess
from earmeter.sources.clock_check import ClockCheck
from earmeter.sources.devices import Device

# Waits are counted in polls, so that a stall of this process is not blamed on the device.
_STALL_POLLS, _FIRST_AUDIO_POLLS, _ANSWER_POLLS, _REST_POLLS = 6, 30, 40, 3
_BEHIND_S, _CAUGHT_UP_S = 2.0, 0.1
_SERVER_CHANNELS = 32  # what a sound server offers whatever it has; it then has to be asked
_BLUETOOTH = (
    "this input is mono at {:g} kHz, as a Bluetooth headset's is during a call: "
    "two microphones need a wired interface"
)


class DeviceSource(Source):
    """Captures at the device's own rate, unless given another."""

    live = wired = True

    def __init__(
        self,
        device: Device,
        channels: int,
        sample_rate: int | None = None,
        stopped: threading.Event | None = None,
    ) -> None:
        """`channels` is how many to ask a sound server for, if it will not say what it has."""
        self.name, self._note = device.label, ""
        # Asked for fewer channels than it has, a driver may mix them, so all are opened.
        own: dict[str, Any] = asdict(device)
        if device.host_api == "ALSA" and device.channels >= _SERVER_CHANNELS:
            own["channels"] = min(channels + channels % 2, device.channels)
            with suppress(InputError), AudioProcess("probe", **own) as process:
                own |= process.answer(stopped)
        self.channels = min(own["channels"], device.channels, MOST_CHANNELS)
        self.sample_rate = checked_rate(own["sample_rate"] if sample_rate is None else sample_rate)
        self._request: dict[str, Any] = own | {
            "channels": self.channels,
            "sample_rate": self.sample_rate,
        }
        if self.channels == 1 and own["sample_rate"] <= 16000:
            self.advice = _BLUETOOTH.format(own["sample_rate"] / 1000)

    def blocks(self, stopped: threading.Event) -> Generator[Block]:
        """While the device is away, time goes on as a gap."""
        nothing = np.zeros((0, self.channels), np.float32)
        trouble = f"{self.name} stopped sending audio: is it unplugged? Waiting for it to return"
        told_s, away = time.monotonic(), False
        with closing(self._connections(stopped)) as arrivals:
            for block in arrivals:
                now_s = time.monotonic()
                lost = round((now_s - told_s) * self.sample_rate)
                if block is None:
                    yield Block(nothing, lost, trouble=trouble)
                else:
                    yield replace(block, lost=max(0, lost - len(block.samples))) if away else block
                told_s, away = now_s if block is None else time.monotonic(), block is None
                if stopped.is_set():
                    return

    def _connections(self, stopped: threading.Event) -> Generator[Block | None]:
        """Blocks, and None each moment that it is away. Only the first failure is an error."""
        with AudioProcess("capture", **self._request) as process:
            try:
                self._note = process.answer(stopped).get("note", "")
            except InputError as error:
                raise InputError(f"cannot open {self.name}: {error}") from None
            yield from self._stream(process, stopped, returning=False)
        while True:
            for _ in range(_REST_POLLS):
                yield None
                stopped.wait(POLL_S)
            with suppress(InputError), AudioProcess("capture", **self._request) as process:
                for _ in range(_ANSWER_POLLS):
                    if (answer := process.poll()) is not None:
                        self._note = answer.get("note", "")
                        yield from self._stream(process, stopped, returning=True)
                        break
                    yield None

    def _stream(
        self, process: AudioProcess, stopped: threading.Event, returning: bool
    ) -> Iterator[Block | None]:
        clock, patience, late = ClockCheck(self.sample_rate), _FIRST_AUDIO_POLLS, False
        trouble = "; ".join(filter(None, (self.advice, self._note)))
        while patience and not stopped.is_set():
            try:
                packet = process.packets.get(timeout=POLL_S)
            except queue.Empty:
                patience -= 1
                if returning:
                    yield None
                continue
            if packet is None:
                return
            patience, returning = _STALL_POLLS, False
            samples = np.frombuffer(packet.data, np.float32).reshape(-1, self.channels)
            lost = clock.lost(len(samples), packet.arrival_s, packet.overflow)
            late = time.perf_counter() - packet.arrival_s > (_CAUGHT_UP_S if late else _BEHIND_S)
            yield Block(samples, lost, trouble=trouble, late=late, captured_s=clock.captured_s)
