"""What to listen to, as the command line and the window's picker both name it."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earmeter.engine.block import Source
from earmeter.settings.rig import Rig
from earmeter.sources.demo import demo
from earmeter.sources.device import DeviceSource
from earmeter.sources.devices import named_device
from earmeter.sources.file import AudioFile
from earmeter.sources.folders import recording_at
from earmeter.sources.recording import Recording


@dataclass(frozen=True, slots=True)
class Choice:
    kind: Literal["demo", "tour", "device", "file"]
    name: str
    sample_rate: int | None = None
    """For a device, in place of its own."""
    tracks: tuple[str, ...] = ()
    """For a file: others that hold more channels of the same take."""

    @property
    def title(self) -> str:
        if self.kind == "file":
            return " + ".join(Path(name).name for name in (self.name, *self.tracks))
        return self.name if self.kind == "device" else f"{self.kind.title()}: {self.name}"

    def open(self, rig: Rig | None = None, stopped: threading.Event | None = None) -> Source:
        """Find the source. Nothing is captured until its blocks are asked for."""
        if self.kind == "device":
            device = named_device(self.name, stopped=stopped)
            channels = max(rig.channels.values()) if rig else 2
            return DeviceSource(device, channels, self.sample_rate, stopped)
        if self.kind != "file":
            return demo(self.name, tour=self.kind == "tour")
        if recording_at(Path(self.name)) and not self.tracks:
            return Recording(Path(self.name))
        return AudioFile(Path(self.name), *map(Path, self.tracks))
