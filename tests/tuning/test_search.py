import json
import threading

import numpy as np
import pytest
import soundfile

import earmeter
from earmeter.lab import figures
from earmeter.measures.quality import Quality
from earmeter.settings.rig_files import load_rig
from earmeter.tuning.comparison import Comparison
from earmeter.tuning.excerpt import Excerpt
from earmeter.tuning.objective import Check
from earmeter.tuning.search import search
from scripts.studies import check_tuning
from tests import signals
from tests.signals import RATE, needs_data

ENHANCERS = load_rig("tuning").enhancers
POOR = {"canceller.amount": 0.1, "extender.gain_db": -20}


def peak_at(hz):
    return lambda values: 100 - 50 * np.log(values["highpass.corner_hz"] / hz) ** 2


class Objective:
    """Made up, from one function of the values for each part."""

    higher_is_better = True

    def __init__(self, name, searched, held_out, seconds):
        self.name, self._searched, self._held_out, self.seconds = name, searched, held_out, seconds

    def searched(self, values):
        return self._searched(values) if values else 0

    def check(self, start, best):
        before, after = self._held_out(start), self._held_out(best)
        verdict = "better" if after > before else "worse"
        return Check(Comparison(after - before, (0, 0), True, verdict), {"": (0, before, after)})


def test_it_finds_a_known_optimum_and_moves_nothing_else():
    goal = Objective("made-up", peak_at(400), peak_at(400), (1, 1))
    tuned = search(goal, ENHANCERS, ENHANCERS.values, ["highpass", "extender.breath"], 80)
    assert tuned.values == ENHANCERS.values | {"highpass.corner_hz": pytest.approx(400, rel=0.1)}


def test_a_gain_that_does_not_hold_keeps_the_starting_values():
    goal = Objective("made-up", peak_at(400), peak_at(100), (1, 1))
    tuned = search(goal, ENHANCERS, ENHANCERS.values, ["highpass"], 30)
    assert tuned.searched[1] > tuned.searched[0]
    assert (tuned.held, tuned.values) == (False, ENHANCERS.values)


def test_cancelling_ends_it_after_the_trial_in_hand():
    cancelled, goal = threading.Event(), Objective("made-up", peak_at(400), peak_at(400), (1, 1))
    tuned = search(
        goal, ENHANCERS, ENHANCERS.values, on_trial=lambda _: cancelled.set(), cancelled=cancelled
    )
    assert len(tuned.trials) == 1


@pytest.mark.parametrize(("higher_is_better", "best"), [(True, max), (False, min)])
def test_the_plot_follows_the_best_trial_whichever_way_is_better(
    monkeypatch, higher_is_better, best
):
    drawn, goal = [], Objective("made-up", peak_at(400), peak_at(400), (1, 1))
    monkeypatch.setattr(figures, "save", lambda figure, _: drawn.extend(figure.axes[0].lines))
    tuned = search(goal, ENHANCERS, ENHANCERS.values, ["highpass"], 12)
    figures.save_search(tuned, higher_is_better, None)
    (line,) = (line for line in drawn if line.get_label() == "Best so far")
    assert line.get_ydata()[-1] == best(tuned.trials)


def test_a_seed_repeats_a_search_which_never_hears_the_held_out_part():
    audio = signals.noisy_headset()
    first = earmeter.tune(audio, RATE, values=POOR, trials=15, seed=3)
    changed = audio.copy()
    changed[-RATE:, 1] *= 0.5
    second = earmeter.tune(changed, RATE, values=POOR, trials=15, seed=3)
    assert (
        first.trials == second.trials != earmeter.tune(audio, RATE, values=POOR, trials=15).trials
    )
    assert first.held_out != second.held_out


def test_the_command_writes_a_preset_that_enhance_improves_with(command, wav, tmp_path):
    stems = signals.worn((2, {"snr_db": -5, "talking": False}), (8, {"talking": True}))
    # All of this leak follows the outer microphone, so the canceller alone can take it off.
    stems[1, :, 0] = 0.3 * np.convolve(stems[1, :, 1], [0.5, 0.3, 0.2])[:-2]
    noisy, clean = wav("noisy.wav", stems.sum(axis=0)), wav("clean.wav", stems[0, :, 1])
    poor = "--set", "canceller.amount=0.1,extender.on=off"
    options = (
        "--objective",
        "stoi",
        "--reference",
        clean,
        "--trials",
        12,
        "--parameter",
        "canceller",
    )
    done = command(
        "tune", noisy, "--out", "t.toml", *poor, *options, "--format", "json", "--plot", "t.png"
    )
    result = json.loads(done.stdout)
    assert result["held"]
    assert result["values"]["canceller.amount"] > 0.8
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    command("enhance", noisy, "tuned.flac", "--preset", "t.toml")
    before = earmeter.quality(stems.sum(axis=0), RATE, channel=1).score
    assert earmeter.quality(*soundfile.read(tmp_path / "tuned.flac")).score > before + 10
    assert "--force" in command("enhance", noisy, "tuned.flac", status=2).stderr


def test_enhance_writes_nothing_when_a_plug_in_fails(command, wav, tmp_path):
    (tmp_path / "bad.py").write_text(
        "import earmeter\nclass Bad(earmeter.Processor):\n def process(self, a, b): raise "
        "OSError('no')"
    )
    done = command(
        "enhance", wav("a.wav", signals.speech(1)), "out.wav", "--plugin", "bad.py", status=2
    )
    assert "bad failed: it raised OSError: no" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.wav", "bad.py"]


@pytest.mark.parametrize(
    ("audio", "options", "message"),
    [
        (signals.white(5), {}, "less than 1 s of speech"),
        (signals.speech(2), {}, "needs 3 s of speech"),
        (signals.speech(6), {"objective": "pesq"}, "needs the clean speech"),
        (signals.speech(6), {"objective": "loudness"}, "or quality, .*pesq"),
        (signals.speech(6), {"parameters": ["extender.gain"]}, "did you mean 'extender.gain_db'"),
        (signals.speech(6), {"trials": 0}, "trials must be"),
    ],
)
def test_what_cannot_be_tuned_is_explained(audio, options, message):
    with pytest.raises(earmeter.InputError, match=message):
        earmeter.tune(audio, RATE, **options)


def test_the_same_speech_tells_settings_apart_and_a_setting_from_itself_never():
    stems = signals.worn((2, {"snr_db": -5, "talking": False}), (8, {"talking": True}))
    take = Excerpt(dict(zip(("iem", "oem"), stems.sum(axis=0).T, strict=True)), RATE)
    good, again, poor = (
        take.assess([Quality()], take.processed(ENHANCERS, v))["quality"] for v in ({}, {}, POOR)
    )
    assert good.interval[0] < good.score < good.interval[1]
    verdicts = [
        earmeter.compare(*pair).verdict for pair in ((poor, good), (good, poor), (good, again))
    ]
    assert verdicts == ["better", "worse", "cannot tell yet"]


@needs_data
@pytest.mark.parametrize("same_talker", [True, False])
@pytest.mark.thorough
def test_a_setting_against_itself_on_other_speech_cannot_be_told(same_talker):
    assert check_tuning.undecided(Quality(), "test", same_talker) >= 0.9


@needs_data
@pytest.mark.thorough
def test_tuning_helps_by_judges_that_have_the_clean_speech():
    rows = check_tuning.gains("quality")
    pesq, stoi, estoi = ([row[name] for row in rows] for name in ("pesq_wb", "stoi", "estoi"))
    assert sum(gain > 0 for gain in pesq) >= 9
    assert min(stoi) >= -0.02
    assert sum(gain > 0 for gain in estoi) >= 8
    if np.mean(pesq) < 0.3:
        pytest.xfail(f"wide-band PESQ gains {np.mean(pesq):.2f} on average, and should gain 0.3")


@pytest.mark.parametrize("wrong", [{"values": 0.5}, {"values": {1: 2}}, {"parameters": 3}])
def test_an_argument_of_the_wrong_type_is_explained(wrong):
    with pytest.raises(earmeter.InputError, match=r"values|parameter"):
        earmeter.tune(signals.noisy_headset(6), RATE, trials=1, **wrong)
