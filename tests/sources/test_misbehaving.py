"""Devices that are unplugged, freeze or are swapped, behind the real PortAudio."""

import subprocess
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import earmeter
from earmeter.engine.session import Session
from earmeter.measures.score import Reason
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.recorder import Recorder
from earmeter.sources.choice import Choice
from earmeter.sources.file import AudioFile
from tests import signals, sound_card
from tests.signals import wait_for


@contextmanager
def monitoring(preset="headset", each=lambda _: None, record=None):
    """Gives a function for the newest reading."""
    session, readings = Session(Choice("device", "headset").open(), load_rig(preset)), []
    session.prepare()
    if record:
        session.add(lambda: Recorder.of(session, record))

    def run():
        for reading in session.readings():
            readings.append(reading)
            each(reading)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        wait_for(lambda: readings)
        yield readings
    finally:
        session.stopped.set()
        thread.join(5)
    assert not thread.is_alive()
    assert wait_for(lambda: not sound_card.audio_processes())
    assert "earmeter-audio" not in [thread.name for thread in threading.enumerate()]


def in_gap(readings):
    return readings[-1].results[0].reason is Reason.GAP


@pytest.mark.parametrize(("lose", "mend"), [("kill", "start"), ("freeze", "thaw")])
def test_a_lost_device_is_a_gap_until_it_returns_and_no_score_spans_it(pulse, wav, lose, mend):
    with monitoring() as readings:
        started_s, first_s = time.monotonic(), readings[-1].time_s
        with sound_card.running(
            "paplay", "-d", "mic", wav("a.wav", signals.twice(signals.speech(9)))
        ):
            wait_for(lambda: readings[-1].scores["iem.srmr-iem"])
            getattr(pulse, lose)()
        wait_for(lambda: in_gap(readings))
        assert "headset (ALSA) stopped sending audio" in readings[-1].warnings[0]
        time.sleep(1)
        getattr(pulse, mend)()
        wait_for(lambda: not in_gap(readings))
        assert readings[-1].scores["iem.srmr-iem"] is None
        assert readings[-1].time_s - first_s == pytest.approx(time.monotonic() - started_s, abs=1)
    assert np.diff([reading.time_s for reading in readings]) == pytest.approx(0.064)


def test_quitting_while_the_server_is_frozen_leaves_nothing_behind(pulse):
    with monitoring() as readings:
        pulse.freeze()
        wait_for(lambda: in_gap(readings))
        time.sleep(0.8)


def test_another_microphone_never_takes_the_place_of_one_that_vanishes(pulse, wav):
    def pactl(*arguments):
        subprocess.run(["pactl", *arguments], check=True, capture_output=True)

    with (
        monitoring() as readings,
        sound_card.running("paplay", "-d", "out", wav("a.wav", signals.tone(30))),
    ):
        time.sleep(0.3)
        pactl("unload-module", "1")
        wait_for(lambda: in_gap(readings))
        time.sleep(1.5)
        assert in_gap(readings)
        pactl("load-module", "module-null-sink", "sink_name=mic", "rate=48000", "norewinds=1")
        wait_for(lambda: not in_gap(readings))
        assert readings[-1].levels[0].rms_db is None


def test_a_bluetooth_headset_is_named(monkeypatch, command):
    with sound_card.pulse(monkeypatch, 16000, 1):
        assert (
            "mono at 16 kHz, as a Bluetooth"
            in command("monitor", "--device", "headset", "--preset", "headset", status=2).stderr
        )
        with monitoring("single") as readings:
            assert "Bluetooth" in readings[-1].warnings[0]


def test_analysis_that_falls_behind_skips_ahead_and_the_recording_stays_whole(pulse, wav, tmp_path):
    played = signals.twice(np.arange(1, 4 * 48000, dtype=np.float32) / 2**20)
    stall = threading.Event()

    def each(_):
        if stall.is_set():
            stall.clear()
            time.sleep(2.5)

    with monitoring(each=each, record=tmp_path / "take") as readings:
        stall.set()
        subprocess.run(["paplay", "-d", "mic", wav("a.wav", played, 48000)], check=True)
        end_s = readings[-1].time_s + 0.5
        wait_for(lambda: readings[-1].time_s > end_s)
    assert any("skipped ahead" in warning for reading in readings for warning in reading.warnings)
    assert not in_gap(readings)
    recorded = AudioFile(tmp_path / "take/audio.wav").whole()
    np.testing.assert_array_equal(np.trim_zeros(recorded[:, 0]), played[:, 0])


@pytest.mark.parametrize(("value", "samples"), [(np.nan, 1), (1e9, 1), (1e5, 4000), (15, 300)])
def test_a_nan_or_a_burst_spoils_one_window_at_most(value, samples):
    clean = signals.noisy_headset(16)
    spoilt = clean.copy()
    spoilt[6 * 16000 : 6 * 16000 + samples] = value * np.sign(signals.white(1)[:samples, None])
    good, bad = (signals.readings(audio, "tuning") for audio in (clean, spoilt))
    # The quality network remembers 2 s more than its window.
    for key, after_s in (("iem.srmr-iem", 12.5), ("oem.srmr-norm", 12.5), ("iem.quality", 14.5)):
        after = round(after_s / 0.064)
        assert bad[after].scores[key] == pytest.approx(good[after].scores[key], rel=0.1)


def test_floats_on_the_scale_of_16_bit_pcm_are_no_burst():
    audio = np.append(np.zeros(16 * 1024), signals.speech(4))
    loud, plain = (signals.readings(audio * scale)[-1] for scale in (32768, 1))
    assert loud.scores == pytest.approx(plain.scores, rel=0.01)


def test_a_gap_must_be_a_count_of_samples():
    with pytest.raises(earmeter.InputError, match="whole number"):
        earmeter.Monitor("single", 16000).gap(-5)
