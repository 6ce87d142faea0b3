"""What the window remembers from one run to the next."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec
from platformdirs import user_config_path

from earmeter.errors import InputError
from earmeter.outputs import replacing
from earmeter.settings.rig import Rig
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.devices import each_once, list_devices


def _path() -> Path:
    return user_config_path("earmeter") / "window.json"


class Preferences(msgspec.Struct):
    choice: Choice | None = None
    preset: str = "headset"
    channels: dict[str, int] = {}
    window_s: float = 4
    gate: bool = True
    talker_deg: float = 0
    roles: dict[str, dict[str, int]] = {}
    """The roles of each device that has been used."""
    calibrations: dict[str, dict[int, float]] = {}
    """The calibration of each device that has one, by channel."""
    matchings: dict[str, dict[str, float]] = {}
    """The same for the matching of an earpiece's two microphones."""
    target_db: float = 15
    """Of the fit check."""
    theme: Literal["dark", "light"] = "dark"
    geometry: bytes = b""
    layouts: dict[str, bytes] = {}
    alerts: dict[str, tuple[float | None, float | None]] = {}
    """The least and the most that each score may be."""
    output: str = "default"
    recordings: str = ""
    """The folder for recordings, if not the usual one."""
    format: int = 1

    @classmethod
    def load(cls) -> Self:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(_path().read_bytes(), type=cls)
        return cls()

    def save(self) -> None:
        with suppress(OSError, UnicodeError):  # monitoring goes on without a writable home
            _path().parent.mkdir(parents=True, exist_ok=True)
            with replacing(_path()) as partial:
                partial.write_bytes(msgspec.json.encode(self))

    @property
    def last(self) -> tuple[Choice, Rig] | None:
        settings = {"window_s": self.window_s, "gate": self.gate, "talker_deg": self.talker_deg}
        for preset in (self.preset, "headset"):  # its file may have gone
            with suppress(InputError):
                return (
                    (self.choice, load_rig(preset, self.channels, **settings))
                    if self.choice
                    else None
                )
        return None

    def calibrated(self, device: str, rig: Rig) -> Rig:
        """The rig with this device's remembered calibration, for channels that have none."""
        rig = rig.matched(self.matchings.get(device, {}) | rig.matched_channels)
        return rig.calibrated(self.calibrations.get(device, {}) | rig.offsets_db)

    def keep_calibration(self, device: str, rig: Rig) -> None:
        if rig.offsets_db or rig.matched_channels:
            self.calibrations[device] = self.calibrations.get(device, {}) | rig.offsets_db
            self.matchings[device] = self.matchings.get(device, {}) | rig.matched_channels
            self.save()

    def forget_calibration(self, device: str, rig: Rig) -> None:
        """Of the channels that the rig uses."""
        for number in rig.channels.values():
            self.calibrations.get(device, {}).pop(number, None)
        for inner, outer in rig.earpieces:
            self.matchings.get(device, {}).pop(f"{rig.channels[inner]},{rig.channels[outer]}", None)
        self.save()

    def use(self, choice: Choice, rig: Rig) -> None:
        self.choice, self.preset, self.channels = choice, rig.origin, rig.channels
        self.window_s, self.gate, self.talker_deg = rig.window_s, rig.gate, rig.talker_deg
        self.roles[choice.name] = rig.channels
        self.save()


def first_choice() -> tuple[Choice, Rig]:
    """With no window to ask in: the default microphone, or the demo if there is none."""
    with suppress(InputError):
        for device in each_once(list_devices()):
            if device.default:
                return Choice("device", device.label), load_rig("single")
    return Choice("demo", "headset"), load_rig("headset")
