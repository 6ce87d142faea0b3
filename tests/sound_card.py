"""Virtual sound cards behind the real PortAudio: PulseAudio, and JACK where dropouts must show."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

RATE = 48000

# Without the last line, PortAudio 19.6 aborts.
_ALSA = """
pcm.headset { type asym
  capture.pcm { type pulse device mic.monitor }
  playback.pcm { type pulse device out } }
pcm.unusable { type hw card 31 }
"""


@contextmanager
def _server(monkeypatch, program, arguments, ready):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        Path(folder, "alsa.conf").write_text(_ALSA)
        for name in ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
            monkeypatch.setenv(name, folder)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/s")
        monkeypatch.setenv("ALSA_CONFIG_PATH", f"{folder}/alsa.conf")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([program, *arguments(folder)], **quiet) as server:
            try:
                deadline = time.monotonic() + 20
                while subprocess.run(ready, check=False, **quiet).returncode:
                    assert time.monotonic() < deadline, f"{program} did not start"
                    time.sleep(0.05)
                yield server
            finally:
                time.sleep(0.5)  # JACK must see its clients leave, or its registry fills up
                server.terminate()


def pulse(monkeypatch):
    def arguments(folder):
        sink = f"module-null-sink rate={RATE} format=float32le norewinds=1 channels=2 sink_name="
        return [
            *(
                "-n",
                "--daemonize=no",
                "--exit-idle-time=-1",
                "--use-pid-file=no",
                "--disable-shm=yes",
            ),
            *("-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1"),
            *("-L", f"{sink}mic", "-L", f"{sink}out"),
        ]

    return _server(monkeypatch, "pulseaudio", arguments, ["pactl", "info"])


def jack(monkeypatch):
    name = f"earmeter-{os.getpid()}"
    monkeypatch.setenv("JACK_DEFAULT_SERVER", name)
    monkeypatch.setenv("JACK_NO_AUDIO_RESERVATION", "1")
    arguments = [
        "-n",
        name,
        "-r",
        "-S",
        "-d",
        "dummy",
        "-r",
        str(RATE),
        "-p",
        "512",
        "-C",
        "4",
        "-P",
        "2",
    ]
    return _server(monkeypatch, "jackd", lambda _: arguments, ["jack_lsp"])
