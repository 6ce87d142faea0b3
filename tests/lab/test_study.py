"""From `simulate` through `train` to the monitor."""

import csv
import json

import numpy as np
import pytest
import soundfile
from sklearn.ensemble import RandomForestRegressor
from sklearn.svm import SVR

from earmeter.lab import fit
from earmeter.lab.train import designs
from earmeter.settings.model_files import load_model, save_model
from tests import signals


def manifest(folder):
    with (folder / "manifest.csv").open() as lines:
        return list(csv.DictReader(lines))


def test_by_default_the_papers_grid_is_simulated_and_nothing_overwritten(command, wav, tmp_path):
    wav("word.wav", signals.speech(0.5))
    command("simulate", "set", "--speech", "word.wav", "--noise", "machine")
    rows = manifest(tmp_path / "set")
    assert len(rows) == 75
    assert {float(row["snr_db"]) for row in rows} == {-6, -12, -18}
    assert {float(row["noise_azimuth_deg"]) for row in rows} == {0, -45, 45, -90, 90}
    mixture, speech, noise = (
        soundfile.read(tmp_path / "set" / rows[8][k])[0] for k in ("mixture", "speech", "noise")
    )
    np.testing.assert_allclose(mixture, speech + noise, atol=1e-6)
    assert "--force" in command("simulate", "set", status=2).stderr


def test_the_snr_is_that_asked_for_with_every_noise_counted(command, wav, tmp_path):
    wav("hiss.wav", signals.white(3, 0.1)), wav("noise.wav", signals.white(9, 0.01, seed=1))
    places = "--speech-azimuth", 45, "--noise-azimuth", 45, "--add-noise", "noise.wav@45@-6"
    command("simulate", "set", "--speech", "hiss.wav", "--noise", "noise.wav", "--snr", -6, *places)
    speech, noise = (
        soundfile.read(tmp_path / f"set/{stem}/00001.wav")[0] for stem in ("speech", "noise")
    )
    np.testing.assert_allclose(20 * np.log10(speech.std(axis=0) / noise.std(axis=0)), -9, atol=0.3)


def test_a_labs_scores_train_a_model_that_the_monitor_runs(command, wav, tmp_path):
    wav("word.wav", signals.speech(1.5))
    snrs = [text for snr in range(-18, 13, 3) for text in ("--snr", snr)]
    command("simulate", "set", "--speech", "word.wav", "--speech-azimuth", 0, *snrs)
    assert (
        "--label listener"
        in command("train", "set/manifest.csv", "--hold-out", "machine", status=2).stderr
    )

    # This lab's listeners never pass 60%, and its spreadsheet is German.
    rows = [
        r | {"score": f"{60 * float(r['listener']):.1f} %".replace(".", ",")}
        for r in manifest(tmp_path / "set")
    ]
    with (tmp_path / "set/lab.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    options = "--mapping", "all", "--bands", "critical", "--out", "lab.npz", "--plot", "lab.png"
    done = command("train", "set/lab.csv", "--hold-out", "Machine", *options)
    *tables, _ = done.stdout.split("\n\n")
    errors, correlations = (
        {line.split()[0]: float(line.split()[2]) for line in t.splitlines()[2:]} for t in tables
    )
    assert list(errors) == ["lr", "svr", "rf", "dnn"]
    assert max(errors.values()) < 0.6 * np.std([float(row["listener"]) for row in rows])
    assert min(correlations.values()) > 0.85
    assert (tmp_path / "lab.png").stat().st_size > 10_000

    options = "--preset", "binaural", "--model", "lab.npz", "--format", "json"
    lines = command(
        "monitor", "--file", wav("live.wav", sum(signals.scene(45, 3))), *options
    ).stdout
    assert 0.4 < json.loads(lines.splitlines()[-1])["scores"]["intelligibility"] < 0.8

    (tmp_path / "set/noise/00003.wav").unlink()
    refusal = command("train", "set/lab.csv", "--hold-out", "machine", status=2).stderr
    assert "row 4: there is no file" in refusal


def test_a_listener_is_held_out_and_the_untrained_model_stands_beside_the_fit(
    command, wav, tmp_path
):
    snrs = [text for snr in range(-15, 7, 3) for text in ("--snr", snr)]
    place = "--speech-azimuth", 0, "--noise-azimuth", 0, "--noise", "machine"
    command("simulate", "set", "--speech", wav("word.wav", signals.speech(1.5)), *place, *snrs)
    rows = [
        (row["speech"], row["noise"], listener, float(row["listener"]) * share)
        for row in manifest(tmp_path / "set")
        for listener, share in (("P1", 0.55), ("P2", 0.65), ("P3", 0.6))
    ]
    with (tmp_path / "set/lab.csv").open("w") as file:
        csv.writer(file).writerows([("speech", "noise", "Listener ID", "score"), *rows])
    done = command("train", "set/lab.csv", "--hold-out-listener", "p3", "--mapping", "svr")
    assert "fitted 16 rows, tested 8" in done.stderr
    lines = done.stdout.split("\n\n")[-1].splitlines()[2:]
    baseline, _, fitted = ([*map(float, line.split()[-6:-3])] for line in lines)
    assert lines[0].startswith("listener, sentences (untrained)")
    assert fitted[1] < fitted[0] < fitted[2] < baseline[0]
    refusal = command("train", "set/lab.csv", "--hold-out-listener", "P4", status=2).stderr
    assert "no listener 'P4'" in refusal


def test_the_papers_tables_have_thirteen_entries():
    assert len(designs((), (), ())) == 13


@pytest.mark.parametrize("kind", ["rf", "svr"])
def test_a_saved_model_predicts_what_scikit_learn_does(kind, tmp_path):
    x = np.random.default_rng(0).normal(0, 10, (300, 16))
    scores = 1 / (1 + np.exp(-x[:, :4].mean(axis=1) / 3))
    save_model(
        fit.fit((kind, "mel16", "bbe"), x[:200], scores[:200], "test", 0), tmp_path / "m.npz"
    )
    model = load_model(tmp_path / "m.npz")
    scaled = (x - np.median(x[:200], axis=0)) / np.subtract(
        *np.percentile(x[:200], [75, 25], axis=0)
    )
    peer = (
        SVR(epsilon=0.02)
        if kind == "svr"
        else RandomForestRegressor(max_leaf_nodes=700, max_features=1 / 3, random_state=0)
    )
    expected = peer.fit(scaled[:200], scores[:200]).predict(scaled[200:]).clip(0, 1)
    np.testing.assert_allclose(model(x[200:]), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("design", "inputs", "sizes"),
    [(("mel16", "bbe"), 16, [32, 64, 32, 1]), (("critical", "pooled"), 50, [128, 128, 128, 1])],
)
@pytest.mark.thorough
def test_the_network_has_the_papers_layers_and_learns(design, inputs, sizes):
    x = np.random.default_rng(0).normal(0, 10, (700, 1)) + np.random.default_rng(1).normal(
        0, 3, (700, inputs)
    )
    scores = 1 / (1 + np.exp(-x.mean(axis=1) / 3))
    model = fit.fit(("dnn", *design), x[:600], scores[:600], "test", 0)
    assert [model.arrays[f"layer{n}"].shape[1] for n in range(4)] == sizes
    assert np.sqrt(np.mean((model(x[600:]) - scores[600:]) ** 2)) < 0.05
