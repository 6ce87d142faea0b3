import csv
import io
import json
import os

import numpy as np
import pytest

import earmeter
from tests import signals
from tests.signals import RATE


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_each_channel_and_metric_of_each_file_gets_a_row(command, wav):
    x = np.column_stack((np.pad(signals.speech(3), (0, 3 * RATE)), signals.speech(6)))
    wav("takes/b.wav", x), wav("takes/deep/A.FLAC", x[:, 1], subtype="PCM_24")
    found = rows(
        command("score", "takes", "--metric", "srmr", "--metric", "SRMR-IEM", "--format", "json")
    )
    assert [(row["file"], row["channel"], row["metric"], row["rate_hz"]) for row in found] == [
        (os.path.normpath(file), channel, *metric)
        for file, channel in (("takes/b.wav", 1), ("takes/b.wav", 2), ("takes/deep/A.FLAC", 1))
        for metric in (("srmr", 16000), ("srmr-iem", 8000))
    ]
    assert found[0]["score"] == pytest.approx(earmeter.srmr(x[:, 0], RATE, "srmr").score, rel=1e-6)
    assert found[5]["score"] == pytest.approx(found[3]["score"], rel=1e-3)
    power = np.mean(x[: 93 * 1024].reshape(93, 1024, 2) ** 2, axis=1)
    sounding = np.mean(power > 1e-3 * power.max(), axis=0)
    assert [found[n]["speech_share"] for n in (0, 2)] == pytest.approx(sounding, abs=0.08)
    gated = rows(command("score", "takes/b.wav", "--gate", "--format", "json"))[0]["score"]
    assert gated == pytest.approx(earmeter.srmr(x[:, 0], RATE, gate=True).score, rel=1e-6)


def test_a_bad_input_keeps_its_row_and_the_rest_go_on(command, wav, tmp_path):
    good = signals.speech(2)
    wav("short.wav", good[:1600]), wav("no-samples.wav", good[:0]), wav("good.wav", good)
    wav("mixed.wav", np.column_stack((0 * good, good * np.nan, good)))
    (tmp_path / "text.wav").write_text("not audio")
    (tmp_path / "zero.wav").touch()
    (tmp_path / "folder").mkdir()
    names = [
        "absent.wav",
        "short.wav",
        "no-samples.wav",
        "mixed.wav",
        "text.wav",
        "zero.wav",
        "folder",
        "good.wav",
    ]
    done = command("score", *names, "--format", "json", status=1)
    causes = [
        "no such file",
        "minimum is 256 ms",
        "empty",
        "silent",
        "NaN",
        None,
        "cannot decode",
        "empty",
        "folder",
        None,
    ]
    for row, cause in zip(rows(done), causes, strict=True):
        assert (row["score"] is None) == (cause is not None)
        assert cause is None or cause in row["reason"]
    assert "7 of 8 inputs" in done.stderr


@signals.not_on_windows("control codes in a file name")
def test_file_names_stay_text(command, wav, tmp_path):
    names = ["=1+1.wav", "[red]\x1b[2J.wav", "耳 é.wav", os.fsdecode(b"\xff.wav")]
    for name in names:
        wav("x.wav", signals.speech(1)).rename(tmp_path / name)
    table = command("score", *names).stdout
    assert "[red]\\x1b[2J.wav" in table
    assert "耳 é.wav" in table
    cells = list(csv.DictReader(io.StringIO(command("score", *names, "--format", "csv").stdout)))
    assert cells[0]["file"] == "'=1+1.wav"
    assert len({float(row["score"]) for row in cells}) == 1


def test_an_unknown_metric_lists_the_known(command):
    assert "srmr-norm" in command("score", "a.wav", "--metric", "polqa", status=2).stderr


def test_intelligibility_takes_each_of_the_three_sources(command, wav):
    speech, noise = signals.scene(60, -8)
    for folder, x in (("mix", speech + noise), ("speech", speech), ("noise", noise)):
        wav(f"{folder}/a.wav", x)
    (
        wav("dry.wav", signals.speech(4)),
        wav("three.wav", np.column_stack((signals.speech(4), speech + noise))),
    )
    ways = [
        ("stems", "mix", "--speech", "speech", "--noise", "noise"),
        ("stems", "mix/a.wav", "--speech", "speech/a.wav"),
        ("reference", "mix/a.wav", "--reference", "dry.wav"),
        ("reference", "three.wav", "--channels", "reference=1,left=2,right=3"),
        ("blind", "mix"),
    ]
    truth = earmeter.intelligibility(None, RATE, speech, noise).score
    for source, *arguments in ways:
        (row,) = rows(command("intelligibility", *arguments, "--format", "json"))
        assert row["source"] == source
        assert row["score"] == pytest.approx(
            truth, abs={"stems": 1e-3, "reference": 0.04, "blind": 0.15}[source]
        )
        assert np.shape(row["band_snr_db"]) == (2, 16)
    done = command("intelligibility", "dry.wav", "noise/a.wav", status=1)
    assert "no channel 2" in done.stdout
    assert "no audible speech" in done.stdout


def test_many_files_are_shared_among_processes_and_come_back_in_order(command, wav):
    for number in range(40):
        wav(f"many/{number:02}.wav", np.roll(signals.speech(1), 300 * number) * (number != 7))
    one, two = (command("score", "many", "--format", "csv", "--jobs", n, status=1) for n in (1, 2))
    assert (one.stdout, one.stderr) == (two.stdout, two.stderr)
    assert "1 of 40 inputs lack a score" in two.stderr


def test_cached_kernels_start_without_scipys_slow_parts(command, wav):
    arguments = "score", wav("a.wav", signals.speech(1)), "--metric", "quality", "--metric", "srmr"
    command(*arguments)
    imported = command(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "earmeter_dsp.lanes" in imported
    assert "scipy.linalg" not in imported
