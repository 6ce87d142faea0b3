"""The capture process: the only code that touches PortAudio's input.

In the window's process a callback would lose audio whenever the GIL was held, a dead sound server
could hang it, and the device list would never change. So this runs alone, and is simply killed.

It answers with one line of JSON. When asked to capture it then writes packets: a HEADER and the
float32 samples. It ends when its standard input closes, so it never outlives its parent.
"""

import json
import os
import queue
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any, BinaryIO

HEADER = struct.Struct("<Id?")
"""Bytes of samples, their time of arrival, and whether PortAudio flagged an overflow."""


def _inputs(sounddevice: Any) -> list[dict[str, Any]]:
    found = []
    for api in sounddevice.query_hostapis():
        for index in api["devices"]:
            with suppress(UnicodeDecodeError):  # one bad name must not hide the others
                device = sounddevice.query_devices(index)
                if device["max_input_channels"]:
                    found.append(
                        {
                            "index": index,
                            "name": device["name"],
                            "host_api": api["name"],
                            "channels": device["max_input_channels"],
                            "sample_rate": round(device["default_samplerate"]),
                            "default": index == sounddevice.default.device[0],
                        }
                    )
    return found


def _answer(out: BinaryIO, **message: object) -> None:
    out.write(json.dumps(message).encode() + b"\n")
    out.flush()


def _server_source() -> dict[str, int]:
    """The true format of the PulseAudio or PipeWire source that this process records, if any."""

    def listed(what: str) -> Any:
        command = ["pactl", "--format=json", "list", what]
        return json.loads(
            subprocess.run(command, capture_output=True, timeout=3, check=True).stdout
        )

    with suppress(OSError, ValueError, LookupError, subprocess.SubprocessError):
        owners = {
            s["properties"].get("application.process.id"): s for s in listed("source-outputs")
        }
        sources = {source["index"]: source for source in listed("sources")}
        _, channels, rate = sources[owners[str(os.getpid())]["source"]][
            "sample_specification"
        ].split()
        return {
            "channels": int(channels.removesuffix("ch")),
            "sample_rate": int(rate.removesuffix("Hz")),
        }
    return {}


def _capture(sounddevice: Any, out: BinaryIO, wanted: dict[str, Any]) -> None:
    packets: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def copy(data: Any, frames: int, _: object, status: Any) -> None:
        header = HEADER.pack(len(data), time.perf_counter(), status.input_overflow)
        packets.put(header + bytes(data))

    # Indices shift as devices come and go, so the index only chooses between namesakes.
    identity = wanted["name"], wanted["host_api"]
    matches = [d["index"] for d in _inputs(sounddevice) if (d["name"], d["host_api"]) == identity]
    if not matches:
        return _answer(out, error="it is no longer there, or another program is using it")
    try:
        stream = sounddevice.RawInputStream(
            device=wanted["index"] if wanted["index"] in matches else matches[0],
            samplerate=wanted["sample_rate"],
            channels=wanted["channels"],
            dtype="float32",
            blocksize=0,
            callback=copy,
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        return _answer(out, error=str(error.args[0]))
    if wanted["probe"]:
        return _answer(out, **_server_source())
    _answer(out)
    while True:
        out.write(packets.get())
        out.flush()


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # sound libraries print
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        import sounddevice
    except OSError:
        return _answer(out, error="PortAudio is missing; on Debian or Ubuntu install libportaudio2")
    if len(sys.argv) > 1:
        return _capture(sounddevice, out, json.loads(sys.argv[1]))
    return _answer(out, devices=_inputs(sounddevice))


if __name__ == "__main__":
    main()
