import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

from earmeter.sources.child.capture import capture


def _devices(sounddevice: Any, output: bool) -> list[dict[str, Any]]:
    found = []
    for api in sounddevice.query_hostapis():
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
                            "default": index == sounddevice.default.device[int(output)],
                        }
                    )
    return found


def _end() -> NoReturn:
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # with the sound server's watcher, if there is one
    os._exit(0)


def _end_with_parent(playing: bool) -> None:
    """Playback reads its audio from the standard input, and may be stuck while that closes."""
    parent = os.getppid()
    while playing and os.getppid() == parent:
        time.sleep(0.5)
    if not playing:
        os.read(0, 1)
    _end()


def _serve(request: dict[str, Any], out: BinaryIO) -> None:
    def answer(**message: object) -> None:
        out.write(json.dumps(message).encode() + b"\n")
        out.flush()

    try:
        import sounddevice
    except OSError:
        return answer(error="PortAudio is missing; on Debian or Ubuntu install libportaudio2")
    devices = _devices(sounddevice, request["output"])
    if request["job"] == "list":
        return answer(devices=devices)
    # Indices shift as devices come and go, so the index only chooses between namesakes.
    identity = request["name"], request["host_api"]
    matches = [d["index"] for d in devices if (d["name"], d["host_api"]) == identity]
    if not matches:
        return answer(error="it is no longer there, or another program is using it")
    stream = {
        "device": request["index"] if request["index"] in matches else matches[0],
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
    threading.Thread(target=_end_with_parent, args=(request["job"] == "play",), daemon=True).start()
    try:
        _serve(request, out)
    finally:
        _end()  # closing a stream can hang for minutes


main()
