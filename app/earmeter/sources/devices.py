"""The system's audio inputs, and finding one by name."""

from dataclasses import dataclass

from earmeter.errors import InputError
from earmeter.sources.capture_process import CaptureProcess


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


def list_devices() -> list[Device]:
    """Every input, as it is now."""
    with CaptureProcess() as process:
        return [Device(**device) for device in process.answer()["devices"]]


def find_device(name: str, devices: list[Device]) -> Device:
    """The one input with this name, this number, or this part of a name, in any letter case."""
    wanted = name.casefold().strip()
    matches = (
        [d for d in devices if wanted in (d.label.casefold(), d.name.casefold(), str(d.index))]
        or [d for d in devices if wanted == "default" and d.default]
        or [d for d in devices if not wanted.isdigit() and wanted in d.label.casefold()]
    )
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{device.index}: {device.label}" for device in matches or devices)
    if matches:
        raise InputError(f"several input devices match '{name}': {listed}")
    others = f"the inputs are {listed}" if devices else "this machine has no audio input"
    raise InputError(f"there is no input device '{name}'; {others}")
