"""Virtual sound cards behind the real PortAudio: PulseAudio, and JACK where dropouts must show."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

RATE = 48000

# `cable` plays into the microphone. Without the last line, PortAudio 19.6 aborts.
_ALSA = """
pcm.headset { type asym
  capture.pcm { type pulse device mic.monitor }
  playback.pcm { type pulse device out } }
pcm.cable { type asym playback.pcm { type pulse device mic } }
pcm.unusable { type hw card 31 }
"""
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Server:
    def __init__(self, command, ready, log):
        self._command, self._ready, self.log = command, ready, log
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        deadline = time.monotonic() + 20
        while subprocess.run(self._ready, check=False, **_QUIET).returncode:
            assert time.monotonic() < deadline, f"{self._command[0]} did not start"
            time.sleep(0.05)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def stop(self):
        self.thaw()
        self._process.terminate()
        self._process.wait()


@contextmanager
def _server(monkeypatch, command, ready, rest_s=0):
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        if not shutil.which(program := command(folder)[0]):
            pytest.skip(f"{program} is not installed")
        Path(folder, "alsa.conf").write_text(_ALSA)
        for name in ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
            monkeypatch.setenv(name, folder)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/s")
        monkeypatch.setenv("ALSA_CONFIG_PATH", f"{folder}/alsa.conf")
        server = Server(command(folder), ready, Path(folder, "log"))
        try:
            yield server
        finally:
            time.sleep(rest_s)
            server.stop()


def channel_map(count):
    """ALSA's own, so that the server mixes nothing."""
    names = "front-left", "front-right", "rear-left", "rear-right"
    return ",".join(names[:count]) if count > 1 else "mono"


def pulse(monkeypatch, rate=RATE, channels=2):
    def command(folder):
        layout = f"channels={channels} channel_map={channel_map(channels)}"
        sink = "module-null-sink format=float32le norewinds=1"
        return [
            *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"),
            *("--use-pid-file=no", "--disable-shm=yes"),
            *("-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1"),
            *(
                "-L",
                f"{sink} sink_name=mic rate={rate} {layout}",
            ),
            *("-L", f"{sink} sink_name=out rate={RATE} channels=2"),
        ]

    return _server(monkeypatch, command, ["pactl", "info"])


def jack(monkeypatch, period=512):
    name = f"earmeter-{os.getpid()}"
    monkeypatch.setenv("JACK_DEFAULT_SERVER", name)
    monkeypatch.setenv("JACK_NO_AUDIO_RESERVATION", "1")
    command = f"jackd -n {name} -r -S -d dummy -r {RATE} -p {period} -C 4 -P 4".split()
    # JACK must see its clients leave, or its registry fills up.
    return _server(monkeypatch, lambda _: command, ["jack_lsp"], rest_s=0.5)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def loudspeaker():
    """Gives a function that returns all that has been played, shape (samples, 2)."""
    command = f"parec -d out.monitor --format=float32le --rate={RATE} --latency-msec=20".split()
    with tempfile.NamedTemporaryFile() as file, running(*command, stdout=file):

        def heard():
            samples = np.fromfile(file.name, np.float32)
            return samples[: samples.size // 2 * 2].reshape(-1, 2)

        yield heard


def audio_processes():
    """The ids of earmeter's helpers that use the current virtual card, whoever started them."""
    mark, found = f"PULSE_SERVER={os.environ['PULSE_SERVER']}".encode(), []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            command = (process / "cmdline").read_bytes()
            helper = b"earmeter.sources.child" in command or command == b"pactl\0subscribe\0"
            if helper and mark in (process / "environ").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found
