"""A sound card as a source."""

import queue
import threading
from collections.abc import Generator
from contextlib import suppress
from dataclasses import asdict

import numpy as np

from earmeter.audio import MOST_CHANNELS, checked_rate
from earmeter.engine.block import Block
from earmeter.errors import InputError
from earmeter.sources.capture_process import CaptureProcess
from earmeter.sources.clock_check import ClockCheck
from earmeter.sources.devices import Device

_POLL_S = 0.1
_STALL_S = 3.0
_SERVER_CHANNELS = 32  # what a sound server offers whatever it has; it then has to be asked


class DeviceSource:
    """Captures at the device's own rate, unless given another."""

    live = True

    def __init__(self, device: Device, channels: int, sample_rate: int | None = None) -> None:
        self._device = device
        self.name = device.label
        # Asked for fewer channels than it has, a driver may mix them, so all are opened.
        own = {"channels": device.channels, "sample_rate": device.sample_rate}
        if device.host_api == "ALSA" and device.channels >= _SERVER_CHANNELS:
            own["channels"] = min(channels + channels % 2, device.channels)
            with (
                suppress(InputError),
                CaptureProcess(asdict(device) | own | {"probe": True}) as process,
            ):
                own |= process.answer()
        self.channels = min(own["channels"], device.channels, MOST_CHANNELS)
        self.sample_rate = checked_rate(own["sample_rate"] if sample_rate is None else sample_rate)

    def blocks(self, stopped: threading.Event) -> Generator[Block, None, None]:
        wanted = {"channels": self.channels, "sample_rate": self.sample_rate, "probe": False}
        with CaptureProcess(asdict(self._device) | wanted) as process:
            try:
                process.answer(stopped)
            except InputError as error:
                raise InputError(f"cannot open {self.name}: {error}") from None
            clock, idle_polls = ClockCheck(self.sample_rate), 0
            while not stopped.is_set():
                try:
                    packet = process.packets.get(timeout=_POLL_S)
                except queue.Empty:
                    # Counted in polls, so that a stall of this process is not blamed on the device.
                    idle_polls += 1
                    if idle_polls * _POLL_S < _STALL_S:
                        continue
                    packet = None
                if packet is None:
                    raise InputError(f"{self.name} stopped sending audio; is it unplugged?")
                idle_polls = 0
                samples = np.frombuffer(packet.data, np.float32).reshape(-1, self.channels)
                lost = clock.lost(len(samples), packet.arrival_s, packet.overflow)
                yield Block(samples, lost)
