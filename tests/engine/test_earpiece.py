"""The two-microphone diagnostics."""

import json

import numpy as np
import pytest
import soundfile
from scipy import signal

import earmeter
from earmeter.engine.preset_files import load_metric
from earmeter.sources.headset import HeadsetSource
from scripts.studies import check_headset
from scripts.studies.corpus import corpus
from tests import signals
from tests.signals import DATA, RATE, needs_data, readings, speech, white

SPEAKING = "iem.wearer-speaking"


def recording(*steps, noise=None):
    """Each step is seconds and what changes. Returns voice, noise and hiss."""
    source = HeadsetSource(
        speech(30), [signals.demo_sounds.machine_noise() if noise is None else noise]
    )
    parts = []
    for seconds, changes in steps:
        source.steer(**changes)
        parts += [source.stems(500) for _ in range(32 * seconds)]
    return np.concatenate(parts, axis=1)


def listen_then_talk(snr_db=0):
    return recording((3, {"talking": False, "snr_db": snr_db}), (7, {"talking": True}))


@needs_data
def test_snr_and_attenuation_are_within_2_db_with_real_speech_and_noise():
    found = check_headset.accuracy(corpus("test"), 100, np.random.default_rng(0))
    assert found["snr_rms_db"] <= 2
    assert found["attenuation_rms_db"] <= 2
    assert found["snr_absent"] < 0.1
    assert found["octaves_unjudged"] < 0.25


@needs_data
def test_in_real_noise_a_lost_seal_raises_the_alarm_within_3_s_of_silence():
    delays_s = list(check_headset.alarm_delays_s(corpus("test"), 30, np.random.default_rng(0)))
    assert -3 < min(delays_s) <= max(delays_s) <= 3


@needs_data
def test_ten_minutes_of_talk_in_changing_noise_raise_no_alarm():
    assert check_headset.false_alarms(corpus("test"), np.random.default_rng(0)) == 0


@needs_data
def test_the_wearer_of_a_real_earpiece_is_heard_and_its_microphones_told_apart():
    pair = [
        soundfile.read(DATA / f"in-ear/eben/real/{name}_silence.wav")[0]
        for name in ("inear", "ref")
    ]
    x = np.tile(np.column_stack(pair) / 2, (3, 1))  # they were normalised to full scale
    report = earmeter.headset(x, 48000)
    assert report.speaking_share > 0.4
    assert not report.warnings
    assert any("swapped" in warning for warning in earmeter.headset(x[:, ::-1], 48000).warnings)


def test_a_flat_plug_reads_its_own_attenuation_and_calibration_corrects_it():
    outer = white(3, 0.1)
    x = np.column_stack((np.roll(outer, 2) * 10 ** (-25 / 20), outer))
    assert list(earmeter.headset(x, RATE).attenuation_db.values()) == pytest.approx(
        [25] * 6, abs=0.1
    )
    last = readings(x, "headset", calibration={"iem": 130, "oem": 120})[-1]
    assert last.scores["iem.attenuation"] == pytest.approx(15, abs=0.1)
    assert [level.spl_db for level in last.levels] == pytest.approx([85, 100], abs=0.5)


@pytest.mark.parametrize("snr_db", [-30, -10])
def test_the_in_ear_snr_is_that_of_the_stems(snr_db):
    voice, noise, _ = stems = listen_then_talk(snr_db)
    found = readings(stems.sum(axis=0), "headset")
    assert not any(reading.scores[SPEAKING] for reading in found[:46])
    assert np.mean([reading.scores[SPEAKING] for reading in found[50:]]) > 0.7
    high_pass = signal.butter(6, 80, "high", fs=RATE, output="sos")
    level, leak = (signal.sosfilt(high_pass, x[-70000:, 0]).std() for x in (voice, noise))
    assert found[-1].scores["iem.snr"] == pytest.approx(20 * np.log10(level / leak), abs=2)


def test_a_loss_of_10_db_raises_the_alarm_within_3_s_of_silence_and_a_refit_clears_it():
    stems = recording(
        (4, {"talking": False, "snr_db": -5}),
        (4, {"talking": True, "seal_loss_db": 10}),
        (3, {"talking": False}),
        (3, {"seal_loss_db": 0}),
    )
    alarms_s = [
        r.time_s
        for r in readings(stems.sum(axis=0), "headset")
        if "the earpiece has lost its seal" in r.warnings
    ]
    assert 4 < alarms_s[0] < 11 < alarms_s[-1] < 13.5


def test_another_persons_speech_is_not_the_wearers_and_measures_the_seal():
    stems = recording((6, {"talking": False, "snr_db": -10}), noise=speech(6, ("cori",)))
    report = earmeter.headset(stems.sum(axis=0), RATE)
    assert report.speaking_share == 0
    assert report.attenuation_db[500] > 15


def test_in_quiet_nothing_is_judged():
    found = readings(listen_then_talk(100).sum(axis=0), "headset")
    assert all(r.scores["iem.attenuation"] is r.scores["iem.snr"] is None for r in found)
    assert found[40].reasons["iem.attenuation"] == "too quiet to judge"
    assert found[-1].reasons["iem.snr"] == "leak not measured"


@pytest.mark.parametrize("snr_db", [0, 60])
def test_swapped_microphones_are_noticed(snr_db):
    x = listen_then_talk(snr_db).sum(axis=0)
    assert not earmeter.headset(x, RATE).warnings
    assert (
        "the microphones of the earpiece look swapped"
        in earmeter.headset(x[:, ::-1], RATE).warnings
    )


def test_a_wearers_weights_undo_the_colouring_of_their_ear(command, wav, tmp_path):
    ear = signal.butter(1, 400, fs=RATE)
    path = wav("take.wav", np.column_stack((3 * signal.lfilter(*ear, speech(10)), speech(10))) / 2)
    options = "--save-metric", "me.toml", "--plot", "spectra.png", "--format", "json"
    report = json.loads(command("headset", path, *options).stdout)
    assert report["attenuation_db"]["500"] is None
    assert "too quiet" in report["reasons"]["attenuation"]
    assert (tmp_path / "spectra.png").stat().st_size > 10_000

    result = earmeter.srmr(speech(2), RATE, tmp_path / "me.toml")
    wanted_db = -20 * np.log10(np.abs(signal.freqz(*ear, result.acoustic_hz, fs=RATE)[1]))
    np.testing.assert_allclose(
        result.metric.weighting.gains_db, wanted_db - wanted_db.mean(), atol=1.2
    )
    assert result.metric.limit == load_metric("srmr-iem").limit


def test_simulate_writes_headsets_that_the_headset_command_reads_rightly(command, tmp_path):
    command(
        "simulate",
        "set",
        "--scene",
        "headset",
        "--noise",
        "machine",
        "--snr",
        -15,
        "--seal-loss",
        0,
        "--seal-loss",
        10,
    )
    sealed, loose = (
        json.loads(command("headset", f"set/mixture/0000{n}.wav", "--format", "json").stdout)
        for n in (1, 2)
    )
    assert sealed["attenuation_db"]["1000"] - loose["attenuation_db"]["1000"] == pytest.approx(
        10, abs=0.5
    )
    voice, noise = (
        soundfile.read(tmp_path / f"set/{stem}/00001.wav")[0][2 * RATE :]
        for stem in ("speech", "noise")
    )
    assert 20 * np.log10(voice[:, 1].std() / noise[:, 1].std()) == pytest.approx(-15, abs=0.5)
    assert "1000 Hz" in command("headset", "set/mixture/00001.wav").stdout
    assert "no channel 2" in command("headset", "set/reference/00001.wav", status=2).stderr
