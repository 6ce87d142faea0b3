"""What to listen to, as the command line and the window's picker both name it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from earmeter.engine.block import Source
from earmeter.engine.rig import Rig, load_rig
from earmeter.sources.demo import DemoSource
from earmeter.sources.device import DeviceSource
from earmeter.sources.devices import find_device, list_devices
from earmeter.sources.file import AudioFile


@dataclass(frozen=True, slots=True)
class Choice:
    kind: Literal["demo", "device", "file"]
    name: str
    sample_rate: int | None = None
    """For a device, in place of its own."""

    @property
    def title(self) -> str:
        return {"demo": f"Demo: {self.name}", "file": Path(self.name).name}.get(
            self.kind, self.name
        )

    def usual_preset(self) -> str:
        """The rig to start from when the user has named none."""
        return "single" if self.open(load_rig("headset")).channels == 1 else "headset"

    def open(self, rig: Rig) -> Source:
        """Find the source. Nothing is captured until its blocks are asked for."""
        if self.kind == "demo":
            return DemoSource(self.name)
        if self.kind == "file":
            return AudioFile(Path(self.name))
        device = find_device(self.name, list_devices())
        return DeviceSource(device, max(rig.channels.values()), self.sample_rate)
