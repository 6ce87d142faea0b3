"""The system's audio devices, and finding one by name."""

import threading
from dataclasses import dataclass

from earmeter.errors import InputError
from earmeter.sources.audio_process import AudioProcess


@dataclass(frozen=True, slots=True)
class Device:
    index: int
    name: str
    host_api: str
    channels: int
    sample_rate: int
    default: bool

    @property
    def label(self) -> str:
        return f"{self.name} ({self.host_api})"


def list_devices(output: bool = False, stopped: threading.Event | None = None) -> list[Device]:
    """Every input, or every output, as it is now."""
    with AudioProcess("list", output) as process:
        return [Device(**device) for device in process.answer(stopped).get("devices", ())]


def find_device(name: str, devices: list[Device], kind: str = "input") -> Device:
    """The one device with this name, this number, or this part of a name, in any letter case."""
    wanted = name.casefold().strip()
    matches = (
        [d for d in devices if wanted in (d.label.casefold(), d.name.casefold(), str(d.index))]
        or [d for d in devices if wanted == "default" and (d.default or len(devices) == 1)]
        or [d for d in devices if not wanted.isdigit() and wanted in d.label.casefold()]
    )
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{device.index}: {device.label}" for device in matches or devices)
    if matches:
        raise InputError(f"several {kind} devices match '{name}': {listed}")
    others = f"the {kind}s are {listed}" if devices else f"this machine has no audio {kind}"
    raise InputError(f"there is no {kind} device '{name}'; {others}")
