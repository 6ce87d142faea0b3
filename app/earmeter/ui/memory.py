"""Remembers what the window was last listening to."""

from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_config_path

from earmeter.engine.rig import Rig, load_rig
from earmeter.errors import InputError
from earmeter.sources.choice import Choice
from earmeter.sources.devices import list_devices


class _Remembered(msgspec.Struct):
    choice: Choice
    preset: str
    channels: dict[str, int]
    window_s: float
    gate: bool
    talker_deg: float
    format: int = 1


def _path() -> Path:
    return user_config_path("earmeter") / "window.json"


def remember(choice: Choice, rig: Rig) -> None:
    state = _Remembered(choice, rig.origin, rig.channels, rig.window_s, rig.gate, rig.talker_deg)
    with suppress(OSError, UnicodeError):  # monitoring goes on without a writable home
        _path().parent.mkdir(parents=True, exist_ok=True)
        _path().write_bytes(msgspec.json.encode(state))


def recall() -> tuple[Choice, Rig]:
    """As it was left. On a first run, the default microphone, or the demo if there is none."""
    with suppress(OSError, msgspec.DecodeError, InputError):
        last = msgspec.json.decode(_path().read_bytes(), type=_Remembered)
        settings = {"window_s": last.window_s, "gate": last.gate, "talker_deg": last.talker_deg}
        return last.choice, load_rig(last.preset, last.channels, **settings)
    with suppress(InputError):
        for device in list_devices():
            if device.default:
                return Choice("device", device.label), load_rig("single")
    return Choice("demo", "headset"), load_rig("headset")
