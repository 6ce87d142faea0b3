import json

import numpy as np
import pesq
import pystoi
import pytest
import statsmodels.api as sm
from scipy import stats

import earmeter
from earmeter.lab.agreement import agreement
from earmeter.lab.ratings import read_ratings
from earmeter_dsp.alignment import lined_up
from scripts.studies import damage
from tests import signals
from tests.signals import RATE

RANDOM = np.random.default_rng(0)
SCORES = RANDOM.uniform(1, 4, 60).round(1)
RATINGS = (100 / (1 + np.exp(2.5 - SCORES)) + RANDOM.normal(0, 8, 60)).round()


def test_the_figures_agree_with_scipy_and_statsmodels():
    x, y = ((values - values.min()) / np.ptp(values) for values in (SCORES, RATINGS))
    fitted = (
        sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit().predict() * np.ptp(RATINGS)
        + RATINGS.min()
    )
    result = agreement(SCORES, RATINGS)
    expected = (
        stats.pearsonr(SCORES, RATINGS)[0],
        stats.spearmanr(SCORES, RATINGS)[0],
        stats.pearsonr(fitted, RATINGS)[0],
        np.sqrt(np.mean((fitted - RATINGS) ** 2)),
    )
    np.testing.assert_allclose(result.values, expected, rtol=1e-7)
    np.testing.assert_allclose([result.curve(score) for score in SCORES], fitted, rtol=1e-7)
    theirs = stats.bootstrap(
        (SCORES, RATINGS),
        lambda a, b, axis: stats.pearsonr(a, b, axis=axis)[0],
        paired=True,
        method="percentile",
        rng=0,
    )
    np.testing.assert_allclose(result.intervals[:, 0], theirs.confidence_interval, atol=0.01)


def test_a_perfect_step_does_not_break_the_fit():
    result = agreement(np.arange(6.0), np.array([0, 0, 0, 100, 100, 100.0]))
    assert result.values[2:] == pytest.approx([1, 0], abs=1e-3)
    assert np.isfinite(result.intervals).all()


PLAIN = "file,rating,POLQA\na.wav,10.5,1.5\nb.wav,30,2\nb.wav,50,2\nc.wav,60,3.25\nd.wav,90,4\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff"
        + PLAIN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace("\n", "\r\n"),
        "Listening test, May\n\n"
        + PLAIN.replace("file,rating,POLQA", "File,RATING,Polqa").replace("c.wav", ",,\nc.wav"),
    ],
    ids=["plain", "german", "titled"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    _, rated = read_ratings(tmp_path / "t.csv", ["POLQA"], None)
    found = [(item.file.name, item.rating, item.columns["POLQA"]) for item in rated]
    assert found == [("a.wav", 10.5, 1.5), ("b.wav", 40, 2), ("c.wav", 60, 3.25), ("d.wav", 90, 4)]


def test_a_row_of_totals_is_not_taken_for_a_file(tmp_path):
    (tmp_path / "t.csv").write_text(PLAIN + "Total,240.5,12.75")
    with pytest.raises(earmeter.InputError, match="row 7: 'Total' is no file"):
        read_ratings(tmp_path / "t.csv", ["POLQA"], None)


@pytest.mark.parametrize("delay", [0, 1234, -777])
def test_a_late_file_is_lined_up_even_if_its_waveform_is_new(delay):
    clean = signals.speech(3.2)
    np.testing.assert_array_equal(
        lined_up(clean, np.roll(clean, delay))[1, 2000:-2000], clean[2000:-2000]
    )
    vocoded = damage.rebuilt_phase(clean, 0.6, None, np.random.default_rng(2))
    found = pystoi.stoi(*lined_up(clean, np.roll(vocoded, delay)), RATE)
    assert found == pytest.approx(pystoi.stoi(clean, vocoded, RATE), abs=0.02)


def test_columns_need_no_audio_and_a_missing_file_names_its_row(command, tmp_path):
    (tmp_path / "t.csv").write_text(PLAIN)
    assert "POLQA" in command("evaluate", "t.csv", "--column", "POLQA").stdout
    assert "row 2: there is no file a.wav" in command("evaluate", "t.csv", status=2).stderr


def test_a_webmushra_test_is_scored_drawn_and_its_curve_shown_live(command, wav, tmp_path):
    clean, levels = signals.speech(3), {"C1": 0.001, "C2": 0.004, "C3": 0.015, "C4": 0.05}
    sounds = {"reference": clean} | {
        name: clean + signals.white(3, level) for name, level in levels.items()
    }
    for name, sound in sounds.items():
        wav(f"configs/audio/{name}.wav", sound)
    stimuli = "".join(f"\n        {name}: configs/audio/{name}.wav" for name in levels)
    (tmp_path / "configs/test.yaml").write_text(
        "pages:\n  - type: generic\n  -\n    - random\n    - type: mushra\n      id: 1\n"
        f"      reference: configs/audio/reference.wav\n      stimuli:{stimuli}\n"
    )
    ratings = dict(zip([*sounds, "anchor35"], (95, 80, 55, 35, 10, 20), strict=True))
    rows = [
        f"test,P{n},1,{name},{rating + n},900," for name, rating in ratings.items() for n in (-2, 2)
    ]
    header = "session_test_id,name,trial_id,rating_stimulus,rating_score,rating_time,rating_comment"
    (tmp_path / "mushra.csv").write_text("\n".join((header, *rows)))
    assert "--config" in command("evaluate", "mushra.csv", status=2).stderr

    outputs = "--plot", "fit.png", "--spectra", "spectra.png", "--save-curves", "lab.toml"
    done = command(
        "evaluate", "mushra.csv", "--config", "configs/test.yaml", "--format", "json", *outputs
    )
    found = {row["metric"]: row for row in map(json.loads, done.stdout.splitlines())}
    peers = {
        "quality": lambda x: earmeter.quality(x, RATE).score,
        "pesq": lambda x: pesq.pesq(RATE, clean, x, "wb"),
        "stoi": lambda x: pystoi.stoi(clean, x, RATE),
    }
    for name, score in peers.items():
        expected = stats.pearsonr([score(x) for x in sounds.values()], list(ratings.values())[:5])[
            0
        ]
        assert (found[name]["files"], found[name]["pearson"]) == (
            5,
            pytest.approx(expected, abs=1e-4),
        )
    assert min((tmp_path / name).stat().st_size for name in ("fit.png", "spectra.png")) > 10_000

    live = command(
        "monitor", "--file", "configs/audio/C2.wav", "--ratings", "lab.toml", "--format", "json"
    )
    assert json.loads(live.stdout.splitlines()[-1])["scores"][
        "iem.quality.rating"
    ] == pytest.approx(55, abs=15)


@pytest.fixture
def late_files(wav, tmp_path):
    """Six rated files, which start 0.7 s after their reference."""
    wav("clean.wav", clean := signals.speech(3))
    for n in range(6):
        wav(f"{n}.wav", np.concatenate((np.zeros(11200), clean + signals.white(3, 0.003 * 2**n))))
    rows = "".join(f"{n}.wav,{90 - 15 * n},clean.wav\n" for n in range(6))
    (tmp_path / "t.csv").write_text(f"file,rating,reference\n{rows}")


def test_late_files_are_lined_up_and_namesake_metrics_each_get_a_row(late_files, command, tmp_path):
    for folder, top_hz in (("x", 40), ("y", 128)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "own.toml").write_text(f"rate_hz = 8000\ntop_modulation_hz = {top_hz}")
    metrics = "stoi", "x/own.toml", "y/own.toml"
    done = command("evaluate", "t.csv", "--format", "json", *(f"--metric={m}" for m in metrics))
    found = {row["metric"]: row["pearson"] for row in map(json.loads, done.stdout.splitlines())}
    assert (sorted(found), len(set(found.values()))) == (list(metrics), 3)
    clean = signals.speech(3)
    in_step = [pystoi.stoi(clean, clean + signals.white(3, 0.003 * 2**n), RATE) for n in range(6)]
    assert found["stoi"] == pytest.approx(-np.corrcoef(in_step, range(6))[0, 1], abs=1e-3)


def test_a_curve_finds_its_metric_in_any_letter_case(late_files, command, tmp_path):
    (tmp_path / "Own.toml").write_text("rate_hz = 8000\ntop_modulation_hz = 40")
    (tmp_path / "rig.toml").write_text('[channels]\niem = 1\n[metrics]\niem = ["Own.toml"]')
    command("evaluate", "t.csv", "--metric", "Own.toml", "--save-curves", "lab.toml")
    options = "--preset", "rig.toml", "--ratings", "lab.toml", "--format", "json"
    last = json.loads(command("monitor", "--file", "0.wav", *options).stdout.splitlines()[-1])
    assert {key.lower(): value for key, value in last["scores"].items()}["iem.own.rating"] > 60
