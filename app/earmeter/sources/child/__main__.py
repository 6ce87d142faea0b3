import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from earmeter.sources.child import LEAVING_S
from earmeter.sources.child.capture import capture


def _devices(sounddevice: Any, output: bool) -> list[dict[str, Any]]:
    found = []
    for api in sounddevice.query_hostapis():
        default = sounddevice.default.device[int(output)]
        if sys.platform == "win32":  # PortAudio's own default there is MME's
            default = api["default_output_device" if output else "default_input_device"]
        for index in api["devices"]:
            with suppress(UnicodeDecodeError):  # one bad name must not hide the others
                device = sounddevice.query_devices(index)
                if channels := device["max_output_channels" if output else "max_input_channels"]:
                    found.append(
                        {
                            "index": index,
                            "name": device["name"],
                            "host_api": api["name"],
                            "channels": channels,
                            "sample_rate": round(device["default_samplerate"]),
                            "default": index == default,
                        }
                    )
    return found


def _leave_jack() -> None:
    """A JACK server can stall for 5 s, for all of its programs, when one of them vanishes."""
    sounddevice = sys.modules.get("sounddevice")
    if sounddevice and any("JACK" in api["name"] for api in sounddevice.query_hostapis()):
        sounddevice._terminate()


def _end(*_: object) -> NoReturn:
    if sys.platform != "win32":
        leaving = threading.Thread(target=_leave_jack)  # closing a stream can hang for minutes
        leaving.start()
        leaving.join(LEAVING_S)
        os.killpg(os.getpid(), signal.SIGKILL)  # with the sound server's watcher, if there is one
    os._exit(0)


def _end_with_parent(playing: bool, loaded: threading.Event) -> None:
    """The standard input closes with the parent, but cannot always be read.

    Playback takes its audio from there. And on Windows, a thread that waits on it can hang the
    loading of a library.
    """
    parent = os.getppid()
    while (playing or not loaded.is_set()) and os.getppid() == parent:
        time.sleep(0.2)
    if os.getppid() == parent:
        os.read(0, 1)
    _end()


def _serve(request: dict[str, Any], out: BinaryIO, loaded: threading.Event) -> None:
    def answer(**message: object) -> None:
        loaded.set()
        out.write(json.dumps(message).encode() + b"\n")
        out.flush()

    if request.get("host_api") == "ASIO":
        os.environ["SD_ENABLE_ASIO"] = "1"
    try:
        import sounddevice
    except OSError:
        return answer(error="PortAudio is missing; on Debian or Ubuntu install libportaudio2")
    devices = _devices(sounddevice, request["output"])
    if request["job"] == "list":
        return answer(devices=devices)
    # Indices shift as devices come and go. With a namesake gone, nothing says which one is left.
    identity = request["name"], request["host_api"]
    matches = [d["index"] for d in devices if (d["name"], d["host_api"]) == identity]
    if len(matches) < request["namesakes"]:
        return answer(error="it is no longer there, or another program is using it")
    stream = {
        "device": matches[request["place"]],
        "samplerate": request["sample_rate"],
        "channels": request["channels"],
        "dtype": "float32",
        "blocksize": 0,
    }
    try:
        if request["job"] == "play":
            from earmeter.sources.child.playback import play

            return play(sounddevice, stream, answer)
        return capture(sounddevice, stream, request, answer, out)
    except sounddevice.PortAudioError as error:
        return answer(error=str(error.args[0]))


def main() -> None:
    request, out = json.loads(sys.argv[1]), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # sound libraries print
    loaded, playing = threading.Event(), request["job"] == "play"
    threading.Thread(target=_end_with_parent, args=(playing, loaded), daemon=True).start()
    signal.signal(signal.SIGTERM, _end)
    try:
        _serve(request, out, loaded)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end()


main()
