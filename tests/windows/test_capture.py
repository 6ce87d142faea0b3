"""Capture through Windows' own host APIs, from the card that `run` sets up."""

import json
import os
import sys

import numpy as np
import pytest
import soundfile

TONES_HZ = 1000, 3000

pytestmark = pytest.mark.skipif(
    sys.platform != "win32" or "EARMETER_WINDOWS_PYTHON" not in os.environ,
    reason="scripts/test-windows runs this",
)


def test_each_device_is_listed_once_through_wasapi(command):
    once, every = (
        [
            json.loads(line)
            for line in command("devices", *more, "--format", "json").stdout.splitlines()
        ]
        for more in ((), ("--all",))
    )
    assert {(row["host_api"], row["rate_hz"]) for row in once} == {("Windows WASAPI", 48000)}
    assert sum(row["default"] for row in once) == 1
    assert "MME" in {row["host_api"] for row in every}


@pytest.mark.parametrize(
    ("device", "options", "rate", "note"),
    [
        ("default", (), 48000, "cannot be had exclusively"),  # Wine has no exclusive mode
        ("default", ("--rate", 16000), 16000, "cannot be had exclusively"),
        ("default MME", (), 44100, "through MME Windows may apply gain control"),
    ],
)
def test_both_channels_are_recorded_as_they_were_played(
    command, tmp_path, device, options, rate, note
):
    record = "--duration", 3, "--record", "Québec", "--format", "json"
    log = command("monitor", "--device", device, *options, *record).stdout
    assert note in "".join(json.loads(log.splitlines()[-1])["warnings"])
    sound, its_rate = soundfile.read(tmp_path / "Québec" / "audio.wav")
    size = np.abs(np.fft.rfft(sound[-rate:], axis=0))
    assert (its_rate, tuple(size.argmax(axis=0))) == (rate, pytest.approx(TONES_HZ, abs=8))
    assert 20 * np.log10(sound[-rate:].std(axis=0)) == pytest.approx([-23, -23], abs=1)
