"""Scores from retrained models do not compare, so results say which models made them."""

import csv
import io
import json
import shutil

import numpy as np

import earmeter
from earmeter import weights
from earmeter.sinks.report import report
from earmeter.sources.recording import Recording
from tests import signals


def test_a_version_changes_with_its_own_model_alone(tmp_path, monkeypatch):
    before, afresh = earmeter.model_versions().split(), earmeter.model_versions.__wrapped__
    shutil.copytree(weights.SHIPPED / "models", tmp_path / "models")
    monkeypatch.setattr(weights, "SHIPPED", tmp_path)
    arrays = weights.read_arrays(path := tmp_path / "models" / "quality.npz")
    weights.write_arrays(path, arrays | {"head_last": 2 * arrays["head_last"]})
    (changed,) = set(afresh().split()) - set(before)
    assert changed.startswith("quality-")


def test_scores_name_the_models_that_they_rest_on(command, wav):
    path, wanted = wav("a.wav", signals.speech(2)), earmeter.model_versions("quality", "talker")
    done = command("score", path, "--metric", "quality", "--metric", "srmr", "--format", "csv")
    assert [row["models"] for row in csv.DictReader(io.StringIO(done.stdout))] == [wanted, ""]
    assert earmeter.quality(signals.speech(2), signals.RATE).models == wanted


def test_a_log_and_a_recording_name_every_model(command, wav, tmp_path):
    path, wanted = wav("a.wav", np.tile(signals.speech(1), (2, 1)).T), earmeter.model_versions()
    done = command("monitor", "--file", path, "--format", "json", "--record", "take")
    assert json.loads(done.stdout.splitlines()[0])["models"] == wanted
    with (tmp_path / "take" / "readings.csv").open() as readings:
        assert next(csv.DictReader(readings))["models"] == wanted
    page = report(Recording(tmp_path / "take"))
    assert wanted in page
    assert "will read differently" not in page
    assert "will read differently" in report(Recording(signals.ROOT / "tests/recordings/format-1"))
