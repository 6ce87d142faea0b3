"""A user's own measure works everywhere with no more code."""

import csv
import io
import json
import re

import numpy as np
import pytest

import earmeter
from earmeter.plan import Plan
from earmeter.settings import plugins
from earmeter.settings.catalogue import load_measure
from earmeter.settings.rig_files import load_rig
from earmeter.sources.choice import Choice
from earmeter.ui.panels.own_measure import OwnMeasurePanel
from earmeter.ui.panels.snapshots import SnapshotsPanel
from tests import signals
from tests.signals import RATE
from tests.ui.driver import Driver

BASS = signals.ROOT / "examples/bass_share.py"
_PAGE = (signals.ROOT / "docs/measures.md").read_text()
SNR = re.findall(r"```python\n(.*?)```", _PAGE, re.DOTALL)[1]


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def bass_share(x):
    power = np.abs(np.fft.rfft(x)) ** 2
    return power[np.fft.rfftfreq(x.size, 1 / RATE) < 485].sum() / power.sum()


def test_it_reaches_score_the_logs_and_evaluate(command, wav, tmp_path):
    x = np.pad(signals.speech(4), 4096)
    (row,) = rows(command("score", wav("a.wav", x), "--metric", BASS, "--format", "json"))
    assert (row["metric"], row["score"]) == ("bass_share", pytest.approx(bass_share(x), abs=0.03))
    log = command("monitor", "--file", "a.wav", "--plugin", BASS, "--format", "csv").stdout
    *_, last = csv.DictReader(io.StringIO(log))
    assert float(last["iem.bass_share"]) == pytest.approx(row["score"], abs=1e-5)
    sounds = [x + gain * np.diff(x, prepend=0) for gain in range(5)]
    table = "".join(f"{wav(f'{n}.wav', s).name},{bass_share(s)}\n" for n, s in enumerate(sounds))
    (tmp_path / "t.csv").write_text(f"file,rating\n{table}")
    (row,) = rows(command("evaluate", "t.csv", "--metric", BASS, "--format", "json"))
    assert row["pearson"] > 0.99


def test_tune_lowers_a_measure_of_which_less_is_better():
    tuned = earmeter.tune(
        signals.noisy_headset(), RATE, objective=BASS, parameters=["highpass"], trials=15
    )
    assert (tuned.held, tuned.objective) == (True, "bass_share")
    assert tuned.values["highpass.corner_hz"] > 300


def test_one_that_needs_the_whole_sound_and_a_reference(command, wav, tmp_path):
    (tmp_path / "snr.py").write_text(SNR)
    clean = signals.speech(4)
    wav("takes/a.wav", np.pad(clean + signals.white(4, 0.1 * clean.std()), (5000, 0)))
    wav("clean/a.wav", clean)
    options = "--metric", "snr.py", "--metric", "pesq", "--metric", "estoi", "--format", "json"
    snr, pesq, estoi = rows(command("score", "takes", "--reference", "clean", *options))
    assert snr["score"] == pytest.approx(20, abs=0.1)
    assert 1 < pesq["score"] < 3
    assert 0.8 < estoi["score"] < 1
    assert "give a reference" in rows(command("score", "takes", *options, status=1))[0]["reason"]
    assert not any(
        "snr" in key
        for key in earmeter.Monitor("single", RATE, plugins=[tmp_path / "snr.py"]).titles
    )


@pytest.mark.parametrize(
    ("made_rows", "made_score", "cause"),
    [
        (
            lambda hops: hops.samples,
            lambda rows: 1 / 0,
            r"ZeroDivisionError.*\(test_plugins.py, line",
        ),
        (lambda hops: hops.samples, lambda rows: rows[0], "must return one number"),
        (lambda hops: hops.samples, lambda rows: np.nan, "its score is nan"),
        (lambda hops: hops.samples.ravel(), np.mean, "rows of shape"),
        (lambda hops: hops.fits, np.mean, "no attribute 'fits'"),
    ],
)
def test_one_that_fails_is_named_and_the_monitor_goes_on(made_rows, made_score, cause):
    class Broken(earmeter.Measure):
        rows, score = staticmethod(made_rows), staticmethod(made_score)

    last = signals.readings(signals.speech(3), plugins=[Broken], metrics={"iem": []})[-1]
    assert last.reasons["iem.broken"] == "the measure failed"
    assert re.match(f"broken failed: .*{cause}", last.warnings[0])
    assert last.scores["iem.quality"]
    with pytest.raises(earmeter.InputError, match=cause):
        earmeter.tune(signals.speech(6), RATE, objective=Broken, trials=1)


def test_one_that_is_installed_goes_by_its_name(tmp_path, monkeypatch):
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    (tmp_path / "lab-1.dist-info/entry_points.txt").write_text(
        "[earmeter.measures]\nboom = examples.bass_share:BassShare\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    plugins.installed.cache_clear()
    assert load_measure("Boom").name == "boom"
    assert "iem.boom" in earmeter.Monitor("single", RATE, plugins=["boom"]).titles
    plugins.installed.cache_clear()


def test_it_gets_a_panel_and_a_column_of_the_snapshots(qtbot, tmp_path, wav):
    ui, take = Driver(qtbot, tmp_path), wav("a.wav", signals.noisy_headset())
    with qtbot.waitSignal(ui.window.sessions.ended, timeout=120_000):
        rig = load_rig("headset", plugins=[BASS])
        ui.window.sessions.start(Plan(Choice("file", str(take)), rig), real_time=False)
    ui.settle()
    panel, value = ui.panel(OwnMeasurePanel), ui.history.latest.scores["iem.bass_share"]
    assert panel.tiles["iem.bass_share"].number == f"{100 * value:.0f}"
    bottom, top = panel.timeline.canvas.ranges[0]
    assert bottom < value < top
    ui.press("N")
    table = ui.panel(SnapshotsPanel).list
    ui.until(table.rowCount)
    titles = [table.horizontalHeaderItem(n).text() for n in range(table.columnCount())]
    assert "±" in table.item(0, titles.index("Share of bass")).text()
    ui.window.close()


def test_a_misspelt_direction_is_refused():
    class Hiss(earmeter.Measure):
        higher_is_beter = False

    with pytest.raises(earmeter.InputError, match="did you mean 'higher_is_better'"):
        earmeter.Monitor("single", RATE, plugins=[Hiss])
