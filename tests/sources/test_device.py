"""Capture through the real PortAudio, from virtual sound cards."""

import ctypes
import json
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest
import soxr

import earmeter
from earmeter.engine.session import Session
from earmeter.plan import Plan
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.sources.clock_check import ClockCheck
from earmeter.sources.devices import list_devices
from earmeter.ui.shell.window import Window
from tests import signals, sound_card
from tests.sound_card import RATE


@pytest.fixture
def captured(monkeypatch):
    """Every block that a session gives its monitor."""
    blocks, take = [], earmeter.Monitor.take

    def tapped(self, block):
        blocks.append(np.array(block.samples))
        return take(self, block)

    monkeypatch.setattr(earmeter.Monitor, "take", tapped)
    return blocks


def test_a_recording_arrives_bit_exact_and_reads_as_its_file_does(pulse, wav, captured):
    played = soxr.resample(signals.worn((4, {"snr_db": 15})).sum(axis=0), signals.RATE, RATE)
    played[0] = 0.01  # marks its start
    rig = load_rig("headset")
    session = Session(Choice("device", "headset").open(rig), rig)
    assert (session.source.sample_rate, session.source.channels) == (RATE, 2)
    session.prepare()
    with closing(session.readings()) as readings:
        live = [next(readings)]
        with subprocess.Popen(["paplay", "-d", "mic", wav("played.wav", played, RATE)]) as player:
            while player.poll() is None:
                live.append(next(readings))
        live += [next(readings) for _ in range(10)]

    heard = np.concatenate(captured)
    start = np.flatnonzero(heard[:, 0])[0]
    np.testing.assert_array_equal(heard[start : start + len(played)], played)
    lined_up = wav("lined-up.wav", np.pad(played, ((start, RATE), (0, 0))), RATE)
    from_file = Session(Choice("file", str(lined_up)).open(rig), rig, real_time=False).readings()
    pairs = list(zip(live, from_file, strict=False))
    assert all((a.time_s, a.scores, a.reasons) == (b.time_s, b.scores, b.reasons) for a, b in pairs)
    assert sum(a.scores["iem.srmr-iem"] is not None for a, _ in pairs) > 40
    assert live[-1].dropouts == 0


def test_the_commands_list_and_monitor_a_device(pulse, command):
    assert json.loads(command("devices", "--format", "json").stdout)["name"] == "headset"
    lines = command(
        "monitor", "--device", "HEAD", "--format", "json", "--duration", 1.3
    ).stdout.splitlines()
    assert len(lines) == 20
    assert "exactly zero" in json.loads(lines[-1])["warnings"][0]
    refused = command("monitor", "--device", "headset", "--preset", "both", status=2)
    assert "no channel 3 for the role iem-right" in refused.stderr
    assert (
        "the inputs are 0: headset (ALSA)" in command("monitor", "--device", "usb", status=2).stderr
    )


@pytest.mark.skipif(sys.platform != "linux", reason="holds the GIL through the C library")
def test_no_audio_is_lost_while_the_window_holds_the_gil(monkeypatch, qtbot, captured):
    with sound_card.jack(monkeypatch), subprocess.Popen(["jack_simple_client"]) as sine:
        try:
            qtbot.waitUntil(lambda: len(list_devices()) == 2, timeout=20000)
            window = Window()
            window.show()
            errors = []
            window.sessions.ended.connect(errors.append)
            window.sessions.start(Plan(Choice("device", "simple_client"), load_rig("headset")))
            # On a busy machine the first connection can fail, and a gap's blocks are empty.
            qtbot.waitUntil(
                lambda: bool(errors) or sum(map(np.any, captured[-50:])) == 50, timeout=60000
            )
            assert not errors
            first, started = len(captured), time.monotonic()
            ctypes.PyDLL(None).usleep(1_000_000)
            assert len(captured) - first < 20  # this process really did stand still
            qtbot.wait(500)
            heard, elapsed_s = np.concatenate(captured[first:])[:, 0], time.monotonic() - started
            window.close()
        finally:
            sine.terminate()
    # The client's sine repeats every 200 samples, so a lost period of 512 would break it.
    assert np.ptp(heard) > 0.1
    np.testing.assert_array_equal(heard[200:], heard[:-200])
    assert heard.size / RATE > elapsed_s - 0.3


def test_listing_and_capturing_leave_a_jack_server_in_good_order(monkeypatch):
    """A client that vanishes can stall the server for 5 s, and shows in its log."""
    with sound_card.jack(monkeypatch) as server:
        source = Choice("device", "system").open(load_rig("headset"))
        with closing(source.blocks(threading.Event())) as blocks:
            assert len(next(blocks).samples) == 512
        assert "Cannot write socket" not in server.log.read_text()


def losses(arrivals_s):
    clock = ClockCheck(48000)
    return [lost for at_s in arrivals_s if (lost := clock.lost(480, at_s, False)) is not None]


def test_the_clock_forgives_jitter_drift_and_a_late_burst():
    arrivals_s = np.arange(60000) * 0.01 * 1.0005 + np.random.default_rng(0).exponential(
        0.01, 60000
    )
    arrivals_s[3000] += 0.9
    assert losses(np.maximum.accumulate(arrivals_s)) == []


def test_the_clock_finds_audio_that_was_lost_unflagged():
    arrivals_s = np.delete(np.arange(1000) * 0.01, range(400, 420))
    assert losses(arrivals_s) == [9600]
