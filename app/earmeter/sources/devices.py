"""The system's audio devices, and finding one by name."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from earmeter.errors import InputError
from earmeter.sources.audio_process import AudioProcess

ASIO = "ASIO"
# Each lists all of Windows' devices under its own names. Only WASAPI can bypass their processing.
_WINDOWS = "Windows WASAPI", "Windows WDM-KS", "Windows DirectSound", "MME"
# A running JACK server holds the card, so ALSA could not open it.
_BEST_FIRST = *_WINDOWS, "JACK Audio Connection Kit", "JACK", "Core Audio", "ALSA"
_HOST_API = re.compile(
    r"(?:^|[\s(]+)(?:windows )?(wasapi|wdm-ks|directsound|mme|asio|jack|alsa|oss|core audio)\)?$"
)


@dataclass(frozen=True, slots=True)
class Device:
    index: int
    name: str
    host_api: str
    channels: int
    sample_rate: int
    default: bool
    place: int = 0
    """Among the `namesakes` of one host API, from 0."""
    namesakes: int = 1

    @property
    def label(self) -> str:
        number = f" #{self.place + 1}" if self.place else ""
        return f"{self.name}{number} ({self.host_api})"


def numbered(listed: Iterable[Mapping[str, Any]]) -> list[Device]:
    """Devices from PortAudio's facts, with namesakes told apart."""
    devices, seen = [], Counter[tuple[str, str]]()
    for device in (Device(**facts) for facts in listed):
        devices.append(replace(device, place=seen[device.name, device.host_api]))
        seen[device.name, device.host_api] += 1
    return [replace(device, namesakes=seen[device.name, device.host_api]) for device in devices]


def list_devices(
    output: bool = False, stopped: threading.Event | None = None, asio: bool = False
) -> list[Device]:
    """Every input, or every output, as it is now, once for each host API.

    ASIO's drivers are loaded only on request, as one can interrupt all other sound.
    """
    with AudioProcess("list", output, host_api=ASIO * asio) as process:
        return numbered(process.answer(stopped).get("devices", ()))


def each_once(devices: list[Device]) -> list[Device]:
    """Each device through its best host API."""

    def rank(device: Device) -> int:
        return [*_BEST_FIRST, device.host_api].index(device.host_api)

    if on_windows := [device for device in devices if device.host_api in _WINDOWS]:
        return [device for device in on_windows if rank(device) == min(map(rank, on_windows))]
    best = {device.name: rank(device) for device in sorted(devices, key=rank, reverse=True)}
    return [device for device in devices if rank(device) == best[device.name]]


def _matches(wanted: str, devices: list[Device]) -> list[Device]:
    names = {d: d.label.rpartition(" (")[0].casefold() for d in devices}
    return (
        [d for d in devices if wanted == names[d] and (d.place or d.namesakes == 1)]
        or [d for d in devices if wanted == f"{d.name} #{d.place + 1}".casefold()]
        or [d for d in devices if wanted == "default" and (d.default or len(devices) == 1)]
        or [d for d in devices if not wanted.isdigit() and wanted in names[d]]
    )


def find_device(name: str, devices: list[Device], kind: str = "input") -> Device:
    """The one device with this number, label or part of a name, in any letter case.

    A host API may follow the name, as in ``Scarlett MME``. Otherwise the best one is taken.
    """
    wanted, usual = name.casefold().strip(), each_once(devices)
    matches = [d for d in devices if wanted in (d.label.casefold(), str(d.index))]
    if not matches and (host := _HOST_API.search(wanted)):
        of_host = [d for d in devices if host[1] in d.host_api.casefold()]
        matches = _matches(wanted[: host.start()], of_host)
    matches = matches or _matches(wanted, usual) or _matches(wanted, devices)
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(f"{device.index}: {device.label}" for device in matches or usual)
    if matches:
        raise InputError(f"several {kind} devices match '{name}': {listed}")
    others = f"the {kind}s are {listed}" if devices else f"this machine has no audio {kind}"
    raise InputError(f"there is no {kind} device '{name}'; {others}")


def named_device(name: str, output: bool = False, stopped: threading.Event | None = None) -> Device:
    """As `find_device`, among the devices that there are now."""
    host = _HOST_API.search(name.casefold().strip())
    devices = list_devices(output, stopped, asio=bool(host and host[1] == ASIO.casefold()))
    return find_device(name, devices, "output" if output else "input")
