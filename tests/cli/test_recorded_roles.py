"""Every command that takes a recording uses its roles and its calibration."""

import json

import numpy as np
import pytest
import soundfile

import earmeter
from earmeter.engine.session import Session
from earmeter.settings.rig_files import load_rig
from earmeter.sinks.recorder import Recorder
from earmeter.sources.file import AudioFile
from tests import signals
from tests.signals import RATE

PAIR = signals.noisy_headset(4)
EARS = sum(signals.scene(0, -6, 6)).astype(np.float32)
CALIBRATION = {"iem": 130.0, "oem": 120.0}


def record(folder, path, rig):
    session = Session(AudioFile(path), rig, real_time=False)
    session.add(lambda: Recorder.of(session, folder))
    list(session.readings())


@pytest.fixture(autouse=True)
def _recording(wav, tmp_path):
    roles = {"iem": 2, "oem": 1, "left": 3, "right": 4}
    rig = load_rig("headset", roles, calibration=CALIBRATION, scale="words")
    record(tmp_path / "R", wav("four.wav", np.hstack((PAIR[:, ::-1], EARS))), rig)


def last(done):
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("given", ["R", "R/audio.wav", "R/recording.toml", "."])
def test_intelligibility_hears_its_ears_on_its_scale(command, given, tmp_path):
    (tmp_path / "four.wav").unlink()
    expected = earmeter.intelligibility(EARS, RATE, scale="words").score
    assert last(command("intelligibility", given, "--format", "json"))["score"] == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("given", [["R"], ["R/audio.wav"], ["R", "--channels", "iem=2,oem=1"]])
def test_headset_finds_its_earpiece_calibrated(command, given):
    expected = earmeter.headset(PAIR, RATE, calibration=CALIBRATION).attenuation_db[500]
    report = last(command("headset", *given, "--format", "json"))
    assert (report["attenuation_db"]["500"], report["notes"]) == (pytest.approx(expected), {})


def test_another_preset_keeps_the_roles_and_the_calibration(command, tmp_path):
    expected = signals.readings(PAIR, "tuning", calibration=CALIBRATION)[-1].scores
    found = last(command("monitor", "--file", "R", "--preset", "tuning", "--format", "json"))
    assert found["scores"] == pytest.approx(expected, rel=1e-6, abs=1e-5)  # single precision
    command("enhance", "R", "out.wav", "--preset", "tuning")
    enhanced = soundfile.read(tmp_path / "out.wav")[0]
    np.testing.assert_allclose(enhanced, earmeter.enhance(PAIR, RATE), atol=1e-6)


def test_a_recording_without_the_roles_that_are_needed_is_refused(command, wav, tmp_path):
    record(tmp_path / "H", wav("pair.wav", PAIR), load_rig("headset"))
    assert "recorded with the roles iem, oem" in command("intelligibility", "H", status=1).stdout


def test_one_channel_is_no_earpiece(command, wav):
    assert (
        "two microphones" in command("headset", "R", "--channels", "iem=1,oem=1", status=2).stderr
    )
    mono = wav("mono.wav", signals.twice(PAIR[:, 0]))
    assert "identical" in command("headset", mono, status=2).stderr
