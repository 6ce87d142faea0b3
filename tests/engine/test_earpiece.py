"""The two-microphone diagnostics: attenuation, the seal and the in-ear SNR."""

import json

import numpy as np
import pytest
import soundfile
from scipy import signal

import earmeter
from earmeter.settings.preset_files import load_metric
from earmeter_dsp.headset_simulator.electronics import Faults
from scripts.studies import check_headset
from scripts.studies.corpus import corpus
from tests import signals
from tests.signals import DATA, RATE, needs_data, readings, speech, white, worn

SPEAKING, ATTENUATION = "iem.wearer-speaking", "iem.attenuation"
LOST = "the earpiece has lost its seal"
OUT = "the earpiece has no seal: it looks out of the ear"
SWAPPED = "the microphones of the earpiece look swapped"
NOISE = {"talking": False, "snr_db": -5}


def listen_then_talk(snr_db=0, **headset):
    return worn((3, {"talking": False, "snr_db": snr_db}), (7, {"talking": True}), **headset)


def true_snr_db(stems, part):
    high_pass = signal.butter(6, 80, "high", fs=RATE, output="sos")
    level, leak = (signal.sosfilt(high_pass, x[:, 0])[part].std() for x in stems[:2])
    return 20 * np.log10(level / leak)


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
@pytest.mark.thorough
def test_ten_minutes_of_talk_in_changing_noise_raise_no_alarm_and_read_one_attenuation():
    faults = Faults(gain_db=-20, offset_ms=12, hum_db=-35)
    alarms, swings_db = check_headset.unchanged_fit(
        corpus("test"), np.random.default_rng(0), faults
    )
    assert alarms == 0
    assert np.abs(swings_db).max() <= 1.5


@needs_data
def test_a_real_earbud_reads_its_measured_leak_and_is_named_only_when_it_lies_open():
    for row in check_headset.real_earbud(corpus("test"), np.random.default_rng(0)):
        assert row["attenuation_rms_db"] <= 2
        assert (
            row["named out of the ear"] >= 0.8
            if "Open" in row["case"]
            else not row["named out of the ear"]
        )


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
    assert SWAPPED in earmeter.headset(x[:, ::-1], 48000).warnings


def test_a_flat_plug_reads_its_own_attenuation_and_calibration_corrects_it():
    outer = white(3, 0.1)
    x = np.column_stack((np.roll(outer, 2) * 10 ** (-25 / 20), outer))
    assert list(earmeter.headset(x, RATE).attenuation_db.values()) == pytest.approx(
        [25] * 6, abs=0.1
    )
    last = readings(x, "headset", calibration={"iem": 130, "oem": 120})[-1]
    assert last.scores[ATTENUATION] == pytest.approx(15, abs=0.1)
    assert [level.spl_db for level in last.levels] == pytest.approx([85, 100], abs=0.5)
    assert not last.warnings


@pytest.mark.parametrize("snr_db", [-16, 4])
def test_the_in_ear_snr_is_that_of_the_stems(snr_db):
    stems = listen_then_talk(snr_db)
    found = readings(stems.sum(axis=0), "headset")
    assert not any(reading.scores[SPEAKING] for reading in found[:46])
    assert np.mean([reading.scores[SPEAKING] for reading in found[50:]]) > 0.7
    assert found[-1].scores["iem.snr"] == pytest.approx(
        true_snr_db(stems, slice(-70000, None)), abs=2
    )


@pytest.mark.parametrize(
    "faults",
    [
        Faults(offset_ms=10),
        Faults(offset_ms=-20),
        Faults(offset_ms=5, drift_ppm=40),
        Faults(gain_db=-30),
        Faults(gain_db=30),
    ],
)
def test_an_offset_changes_no_reading_and_a_gain_only_shifts_the_attenuation(faults):
    tidy, untidy = (
        earmeter.headset(listen_then_talk(-5, faults=f).sum(axis=0) / 10, RATE)
        for f in (Faults(), faults)
    )
    assert untidy.speaking_share == pytest.approx(tidy.speaking_share, abs=0.03)
    assert untidy.snr_db == pytest.approx(tidy.snr_db, abs=1)
    expected_db = {hz: db - faults.gain_db for hz, db in tidy.attenuation_db.items()}
    assert untidy.attenuation_db == pytest.approx(expected_db, abs=1)
    assert not untidy.warnings


def test_the_snr_outlasts_a_change_of_offset_in_the_middle_of_speech():
    x = listen_then_talk(-5).sum(axis=0)
    steady = readings(x, "headset")[-1].scores["iem.snr"]
    x[4 * RATE :, 0] = x[4 * RATE - 240 : -240, 0].copy()
    found = [r.scores["iem.snr"] for r in readings(x, "headset")[100:]]
    assert found == pytest.approx([steady] * len(found), abs=4)


def test_a_file_that_starts_with_speech_gets_its_snr_from_a_later_pause():
    stems = worn((2.5, {"snr_db": 8}), (2, {"talking": False}))
    report = earmeter.headset(stems.sum(axis=0), RATE)
    assert report.snr_db == pytest.approx(true_snr_db(stems, slice(2 * RATE)), abs=2)


def test_a_loss_of_10_db_raises_the_alarm_within_3_s_of_silence_and_a_refit_clears_it():
    stems = worn(
        (4, NOISE),
        (4, {"talking": True, "seal_loss_db": 10}),
        (3, {"talking": False}),
        (3, {"seal_loss_db": 0}),
    )
    alarms_s = [r.time_s for r in readings(stems.sum(axis=0), "headset") if LOST in r.warnings]
    assert 4 < alarms_s[0] < 11 < alarms_s[-1] < 13.5


@pytest.mark.parametrize("gap_s", [4.5, 10])
def test_the_alarm_outlives_a_gap_before_or_after_the_loss(gap_s):
    x = worn((5, NOISE), (8, {"seal_loss_db": 10})).sum(axis=0)
    x[round(gap_s * RATE), 0] = np.nan
    found = readings(x, "headset")
    assert "gap: NaN or infinite samples" in {r.reasons.get(ATTENUATION) for r in found}
    assert all(LOST in r.warnings for r in found if r.time_s > 10.2)


@pytest.mark.parametrize("gain_db", [-30, 0, 30])
def test_an_earpiece_that_was_never_in_is_named_whatever_the_gains_until_it_is_put_in(gain_db):
    steps = (4, NOISE | {"seal_loss_db": 60}), (5, {"seal_loss_db": 0})
    found = readings(worn(*steps, faults=Faults(gain_db=gain_db)).sum(axis=0) / 10, "headset")
    assert found[40].warnings == (OUT,)
    assert not found[-1].warnings


def test_a_flat_plug_is_no_longer_taken_to_be_out_once_its_wearer_has_spoken():
    stems = worn((3, NOISE), (3, {"talking": True}), (3, {"talking": False}))
    stems[1, :, 0] = 0.1 * stems[1, :, 1]
    found = readings(stems.sum(axis=0), "headset")
    assert found[40].warnings == (OUT,)
    assert not any(reading.warnings for reading in found[80:])


def test_the_attenuation_stays_when_the_noise_leaves_its_upper_octaves():
    broad = signals.demo_sounds.machine_noise()
    rumble = signal.sosfilt(signal.butter(16, 450, fs=RATE, output="sos"), broad)
    steps = (4, NOISE | {"snr_db": 20}), (5, {"noise": 1})
    found = readings(worn(*steps, noises=[broad, rumble]).sum(axis=0), "headset")
    before, after = found[60][ATTENUATION], found[-1][ATTENUATION]
    assert None not in before.detail.attenuation_db
    assert after.detail.attenuation_db[-2:] == (None, None)
    assert before.value == pytest.approx(np.mean(before.detail.attenuation_db))
    assert after.value == pytest.approx(before.value, abs=1)


@pytest.mark.parametrize(
    "calibration", [(), ("--calibration", "iem=120"), ("--calibration", "iem=120,oem=120")]
)
def test_attenuation_says_uncalibrated_everywhere_until_both_gains_are_known(
    calibration, command, wav, tmp_path
):
    path = wav("a.wav", worn((2, NOISE)).sum(axis=0))
    monitor = "monitor", "--file", path, *calibration
    shown = [
        command("headset", path, *calibration).stdout,
        command("headset", path, *calibration, "--format", "json").stdout,
        command(*monitor, "--format", "json").stdout.splitlines()[-1],
        command(*monitor, "--format", "csv").stdout.splitlines()[-1],
        command(*monitor, "--headless", "--record", "R").stdout,
    ]
    command("report", "R")
    shown += [page.read_text() for page in tmp_path.rglob("*.html")]
    assert ["uncalibrated" in text for text in shown] == ["oem" not in "".join(calibration)] * 6


def test_another_persons_speech_is_not_the_wearers_and_measures_the_seal():
    stems = worn((6, NOISE | {"snr_db": -10}), noises=[speech(6, ("cori",))], earpiece="deep-plug")
    report = earmeter.headset(stems.sum(axis=0), RATE)
    assert report.speaking_share == 0
    assert report.attenuation_db[500] > 15


def test_in_quiet_nothing_is_judged():
    found = readings(listen_then_talk(100).sum(axis=0), "headset")
    assert all(r.scores[ATTENUATION] is r.scores["iem.snr"] is None for r in found)
    assert found[40].reasons[ATTENUATION] == "too quiet to judge"
    assert found[-1].reasons["iem.snr"] == "leak not measured"


@pytest.mark.parametrize("snr_db", [0, 60])
def test_swapped_microphones_are_noticed(snr_db):
    x = listen_then_talk(snr_db).sum(axis=0)
    assert not earmeter.headset(x, RATE).warnings
    assert SWAPPED in earmeter.headset(x[:, ::-1], RATE).warnings


def test_a_wearers_weights_undo_the_colouring_of_their_ear(command, wav, tmp_path):
    voice = worn((20, {"snr_db": 100})).sum(axis=0)
    path = wav("take.wav", voice)
    options = "--save-metric", "me.toml", "--plot", "spectra.png", "--format", "json"
    report = json.loads(command("headset", path, *options).stdout)
    assert report["attenuation_db"]["500"] is None
    assert "too quiet" in report["reasons"]["attenuation"]
    assert (tmp_path / "spectra.png").stat().st_size > 10_000

    result = earmeter.srmr(speech(2), RATE, tmp_path / "me.toml")
    hz, power = signal.welch(voice, RATE, nperseg=2048, axis=0)
    widths_hz = result.acoustic_hz / 9.26449 + 24.7
    bands = (np.abs(hz - result.acoustic_hz[:, None]) < widths_hz[:, None]) @ power
    wanted_db = 10 * np.log10(bands[:, 1] / bands[:, 0])
    np.testing.assert_allclose(
        result.metric.weighting.gains_db, (wanted_db - wanted_db.mean()).clip(-20, 20), atol=1.2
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
