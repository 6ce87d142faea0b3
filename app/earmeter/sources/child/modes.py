"""The ways to open an input, least processed first, each with what the user has to know of it."""

from collections.abc import Iterator
from typing import Any

_SHARED = (
    "this input cannot be had exclusively, so Windows may process it: close other programs that "
    "use it, and in its sound settings allow exclusive control and turn enhancements off"
)
_PROCESSED = "through {} Windows may apply gain control and noise suppression: choose WASAPI"
_RESAMPLED = "the device cannot run at this rate, so the system resamples it"


def _raw(sounddevice: Any, **flags: bool) -> Any:
    """sounddevice has no argument for this option, but declares it in its C interface."""
    settings = sounddevice.WasapiSettings(**flags)
    settings._streaminfo.streamOption = sounddevice._lib.eStreamOptionRaw
    return settings


def modes(sounddevice: Any, host_api: str, at_own_rate: bool) -> Iterator[tuple[Any, str]]:
    """Yield a stream's `extra_settings`, and a note that is empty if it is known to be unprocessed.

    PortAudio only logs it when Windows refuses a raw stream (pa_win_wasapi.c), so nothing but
    exclusive mode is sure.
    """
    if host_api == "Windows WASAPI":
        yield _raw(sounddevice, exclusive=True), ""
        yield _raw(sounddevice), _SHARED
        yield _raw(sounddevice, auto_convert=True), f"{_SHARED}; {_RESAMPLED}"
    elif host_api in ("MME", "Windows DirectSound"):
        yield None, _PROCESSED.format(host_api.removeprefix("Windows "))
    elif host_api == "Core Audio" and not at_own_rate:
        # Left to itself, PortAudio keeps the device's rate and converts (pa_mac_core.c).
        exact = {"change_device_parameters": True, "fail_if_conversion_required": True}
        yield sounddevice.CoreAudioSettings(**exact), ""
        yield None, _RESAMPLED
    else:
        yield None, ""


def opened(sounddevice: Any, settings: dict[str, Any], host_api: str, call: Any) -> tuple[Any, str]:
    """A started stream in the first mode that the device takes, and that mode's note."""
    own_rate = sounddevice.query_devices(settings["device"])["default_samplerate"]
    refusals = []
    for extra, note in modes(sounddevice, host_api, settings["samplerate"] == own_rate):
        try:
            stream = sounddevice.RawInputStream(**settings, extra_settings=extra, callback=call)
        except sounddevice.PortAudioError as refusal:
            refusals.append(refusal)
        else:
            stream.start()
            return stream, note
    raise refusals[-1]
