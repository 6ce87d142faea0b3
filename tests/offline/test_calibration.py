"""Sound levels, the ways to calibrate, and the fit check."""

import csv
import io
import json

import numpy as np
import pytest

import earmeter
from earmeter.offline import calibration
from earmeter.sources import demo_sounds
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.a_weighting import AWeighted, a_weighting_db
from earmeter_dsp.headset.protection import protection_of
from tests import signals
from tests.signals import RATE

# IEC 61672-1, table 3. Class 1 allows at least 0.7 dB at each of these.
TABLE_DB = {31.62: -39.4, 63.1: -26.2, 125.9: -16.1, 251.2: -8.6, 501.2: -3.2, 1000: 0, 1995: 1.2,
            3981: 1.0, 7943: -1.1, 10000: -2.5, 12589: -4.3, 15849: -6.6}  # fmt: skip


def tone(hz, rate, seconds=2, level=0.1):
    return (level * np.sin(2 * np.pi * hz * np.arange(seconds * rate) / rate)).astype("f")


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000, 192000])
def test_a_weighting_is_within_class_1(rate):
    for hz, table_db in TABLE_DB.items():
        assert a_weighting_db(hz) == pytest.approx(table_db, abs=0.06)
        if hz < 0.4 * rate:
            meter, (first, second) = AWeighted(rate), np.split(tone(hz, rate) + np.float32(0.2), 2)
            meter.push(first)
            assert 10 * np.log10(meter.push(second) / 0.005) == pytest.approx(table_db, abs=0.5)


def test_a_calibrators_94_db_read_94_in_the_logs_and_the_report(command, wav, tmp_path):
    sound = tone(1000, 48000, 4, 0.0371)
    offset_db = calibration.by_calibrator(sound + np.float32(0.01), 48000, 94)
    options = "monitor", "--file", wav("a.wav", sound, 48000), "--calibration", f"iem={offset_db}"
    last = json.loads(command(*options, "--format", "json").stdout.splitlines()[-2])
    assert [last[key] for key in ("levels_db_spl", "levels_dba", "laeq_db")] == [{"iem": 94}] * 3
    log = command(*options, "--format", "csv", "--record", "take").stdout
    row = list(csv.DictReader(io.StringIO(log)))[-2]
    assert (row["iem.dba"], row["iem.laeq_db"]) == ("94.0", "94.0")
    command("report", "take")
    assert "In-ear LAeq: 94.0 dB" in (tmp_path / "take/report.html").read_text()


def test_a_datasheets_sensitivity_gives_the_calibrators_answer():
    at_94_db = tone(1000, RATE, level=10 ** (-26 / 20))  # its peak is 26 dB under full scale
    measured_db = calibration.by_calibrator(at_94_db, RATE, 94)
    assert calibration.by_digital_sensitivity(-26) == pytest.approx(measured_db, abs=0.01)
    assert calibration.by_analogue_sensitivity(-38, -12) == pytest.approx(measured_db, abs=0.01)


@pytest.mark.parametrize(
    ("sound", "cause"),
    [
        (signals.speech(2), "no pure tone"),
        (tone(50, RATE), "no pure tone"),
        (np.zeros(2 * RATE), "no pure tone"),
        (tone(1000, RATE, level=2).clip(-1, 1), "clips"),
        (tone(1000, RATE) * np.linspace(0.5, 1, 2 * RATE), "not steady"),
        (tone(1000, RATE, 1), "needs 2 s"),
    ],
)
def test_what_is_no_calibrator_is_refused(sound, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        calibration.by_calibrator(sound, RATE, 94)


def in_noise(wearer, seconds, loss_db=0):
    source = HeadsetSource(signals.speech(1), [demo_sounds.machine_noise()], wearer)
    source.steer(snr_db=0, talking=False, seal_loss_db=loss_db)
    return source.stems(seconds * RATE).mixture


@pytest.mark.parametrize(("wearer", "gain_db"), [(0, 20), (1, -20), (2, 20), (3, -20)])
def test_holding_it_out_of_the_ear_matches_its_microphones(wearer, gain_db):
    gains, worn = np.float32([10 ** (gain_db / 20), 1]), in_noise(wearer, 5)
    matching = {"iem": calibration.by_matching(in_noise(wearer, 4, 60) * gains, RATE)}
    found = signals.readings(worn * gains, "headset", matching=matching)[-1]["iem.attenuation"]
    true = signals.readings(worn, "headset")[-1]["iem.attenuation"]
    assert (found.value, found.note) == (pytest.approx(true.value, abs=1.5), None)
    with pytest.raises(earmeter.InputError, match="is the earpiece out of the ear"):
        calibration.by_matching(worn[: 4 * RATE] * gains, RATE)


def test_a_verdict_needs_the_whole_interval_and_known_gains():
    flat = np.full((60, 6), 20.0)
    found = protection_of(flat, calibrated=True)
    assert found.a_weighted_db == pytest.approx(20)
    assert [found.against(db)[0] for db in (17, 21, 23)] == ["pass", "cannot judge", "fail"]
    assert "neither calibrated nor matched" in protection_of(flat, False).against(5)[1]
    assert "needs 2 s" in protection_of(flat[:20], True).against(5)[1]
    flat[:, 3:] = np.nan
    assert protection_of(flat, True).against(17)[0] == "cannot judge"


def test_a_new_wearer_starts_without_the_last_ones_baseline():
    monitor = earmeter.Monitor("headset", RATE)
    monitor.push(in_noise(0, 5))
    assert "lost its seal" in monitor.push(in_noise(0, 3, 9))[-1].warnings[-1]
    monitor.new_wearer("Bo")
    assert not any(reading.warnings for reading in monitor.push(in_noise(0, 4, 9)))


def test_headset_judges_many_files_and_a_target_sets_its_exit_status(command, wav, tmp_path):
    wav("fits/good.wav", in_noise(0, 4))
    wav("fits/loose.wav", in_noise(0, 4, 10))
    options = "--calibration", "iem=120,oem=120", "--format", "csv", "--target"
    table = command("headset", "fits", *options, 12, status=3).stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["verdict"] for row in rows] == ["pass", "fail"]
    assert float(rows[0]["1000_hz"]) - float(rows[1]["1000_hz"]) == pytest.approx(10, abs=1.5)
    assert (
        "Against 12 dB: pass"
        in command("headset", "fits/good.wav", *options[:2], "--target", 12).stdout
    )
    done = command("headset", "fits/good.wav", "gone.wav", "--target", 5, status=1)
    assert "neither calibrated nor matched" in done.stdout
    assert "gone.wav" in done.stdout
