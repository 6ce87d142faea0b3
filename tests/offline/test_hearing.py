"""Audibility: levels, audiograms and protectors, and the figures that the field reports."""

import csv
import json

import pytest

import earmeter
from earmeter.settings.rig_files import load_rig, save_rig
from tests import signals
from tests.signals import RATE, at, noise_like, twice

VOICE = signals.speech(4) / signals.speech(4).std() * 0.01  # at -40 dBFS
PLUG = [25, 27, 30, 32, 35, 40, 42]


def heard(speech_spl, snr_db=60, blind=False, **listener):
    speech, noise = twice(VOICE), twice(noise_like(VOICE)) * 10 ** (-snr_db / 20)
    calibration = dict.fromkeys(("left", "right"), speech_spl + 40)
    stems = {} if blind else {"speech": speech}
    return earmeter.intelligibility(
        speech + noise, RATE, calibration=calibration, **stems, **listener
    )


@pytest.mark.parametrize("blind", [False, True])
def test_speech_under_the_threshold_is_not_understood(blind):
    faint, soft, normal = (heard(spl, blind=blind) for spl in (3, 22, 62))
    assert faint.score < 0.05 < 0.3 < soft.score < 0.95 < normal.score
    assert (faint.sii < 0.02, normal.sii > 0.9, normal.audibility) == (True, True, "modelled")


def test_at_a_normal_level_a_calibration_changes_little_and_a_very_high_one_costs():
    speech, noise = twice(VOICE), twice(noise_like(VOICE))
    plain = earmeter.intelligibility(None, RATE, speech, noise)
    assert plain.audibility == "assumed"
    assert plain.sii == pytest.approx(0.5, abs=0.07)
    assert heard(62, 0).effective_snr_db == pytest.approx(plain.effective_snr_db, abs=1.2)
    assert heard(105, 0).effective_snr_db < plain.effective_snr_db - 2


def test_a_plug_costs_nothing_in_loud_noise_unless_hearing_is_impaired():
    bare, plugged = heard(90, 3), heard(90, 3, protector=PLUG)
    assert plugged.score >= bare.score - 0.02
    assert (
        heard(90, 3, audiogram="N3").score
        > heard(90, 3, audiogram="N3", protector=PLUG).score + 0.2
    )
    assert heard(45, protector=PLUG).score < 0.5


def test_each_ear_has_its_own_audiogram():
    result = heard(55, audiogram={"left": "N6", "right": "normal"})
    assert result.left < 0.05 < 0.95 < result.right == pytest.approx(result.score, abs=0.01)


def test_a_deaf_ear_gives_no_unmasking():
    stems = twice(VOICE), twice(noise_like(VOICE)) * [1, -1]
    two, one = (
        earmeter.intelligibility(
            None, RATE, *stems, calibration={"left": 100, "right": 100}, audiogram=audiogram
        ).spatial_release_db
        for audiogram in ("normal", "N7")
    )
    assert one < 0.5 < 2 < two


@pytest.mark.parametrize("noise_deg", [0, 45, 90])
def test_the_spatial_release_is_the_gain_over_a_noise_at_the_talker(noise_deg):
    together, apart = (
        earmeter.intelligibility(None, RATE, at(VOICE, 0), 2 * at(noise_like(VOICE), deg))
        for deg in (0, noise_deg)
    )
    gain_db = apart.effective_snr_db - together.effective_snr_db
    assert apart.spatial_release_db == pytest.approx(gain_db, abs=1.5)


TABLE = "frequency,left,right\n500,20,10\n1000,30,\n4000,60.5,40\n"
CURVES = {"left": {"500": 20, "1000": 30, "4000": 60.5}, "right": {"500": 10, "4000": 40}}


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "Worker 7\r\n\r\nFrequency (Hz);Left (dB HL);RIGHT\r\n500;20;10\r\n1k;30;\r\n4 kHz;60,5;40",
        "Frequency (kHz)\tright\tleft\n4\t40\t60.5\n0.5\t10\t20\n1\t\t30\n",
        "frequency;left;right\n500;20;10\n1.000;30;\n4 000;60,5;40\n",
    ],
)
def test_an_audiogram_is_read_however_it_was_saved_and_stays_in_a_preset(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    rig = load_rig("binaural", audiogram=tmp_path / "a.csv", protector="20, 22,25,28,32,38")
    assert (rig.audiogram, rig.protector["4000"]) == (CURVES, 38)
    save_rig(rig, tmp_path / "rig.toml")
    again = load_rig(tmp_path / "rig.toml")
    assert (again.audiogram, again.protector) == (rig.audiogram, rig.protector)


@pytest.mark.parametrize(
    ("listener", "cause"),
    [
        ({"audiogram": "N9"}, "N1, N2"),
        ({"audiogram": {"left": "N2"}}, "both left and right"),
        ({"audiogram": {500: 20, 1000: 500}}, "500 at 1000"),
        ({"audiogram": {0.5: 20, 1: 30}}, "no frequency"),
        ({"protector": [20, 30]}, "six or seven octaves"),
        ({"audiogram": "N2", "calibration": None}, "calibrate left and right"),
        ({"audiogram": "N2", "model": "dnn"}, "needs the listener model"),
    ],
)
def test_a_listener_that_cannot_be_allowed_for_is_refused(listener, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        earmeter.intelligibility(
            twice(VOICE), RATE, **{"calibration": {"left": 100, "right": 100}} | listener
        )


def test_files_logs_and_recordings_carry_the_figures_and_the_listener(command, wav):
    path = wav("a.wav", at(VOICE, 0) + at(noise_like(VOICE), 90))
    listener = "--calibration", "left=105,right=105", "--audiogram", "left=n2,right=N3"
    row = json.loads(command("intelligibility", path, *listener, "--format", "json").stdout)
    assert (row["audibility"], row["sti"]) == ("modelled", None)
    live = "monitor", "--file", path, "--preset", "binaural", "--format", "csv"
    *_, last = csv.DictReader(command(*live, *listener, "--record", "R").stdout.splitlines())
    names = {"effective-snr": "effective_snr_db", "spatial-release": "spatial_release_db"}
    for key, name in (names | {"sii": "sii"}).items():
        assert float(last[f"intelligibility.{key}"]) == pytest.approx(row[name], abs=0.02)
    assert last["intelligibility.audibility"] == "modelled"
    replayed = json.loads(command("intelligibility", "R", "--format", "json").stdout)
    assert replayed["score"] == pytest.approx(row["score"], abs=1e-4)
