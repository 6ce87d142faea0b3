import re
import sys
import threading
import time

import numpy as np
import pytest
import soxr

import earmeter
from earmeter import Parameter, Processor
from earmeter.engine.block import Block
from earmeter.engine.chain import new_chain
from earmeter.settings.rig_files import load_rig, save_rig
from tests import signals
from tests.signals import RATE

EXAMPLE = signals.ROOT / "examples" / "soft_gate.py"


def test_the_chain_is_scored_beside_the_raw_microphone_and_agrees_with_files():
    audio = signals.noisy_headset()
    last, plain = signals.readings(audio, "tuning")[-1], signals.readings(audio, "headset")[-1]
    assert {key: last.scores[key] for key in plain.scores} == plain.scores
    assert last.scores["enhanced.quality"] > last.scores["iem.quality"] + 2
    from_file = signals.readings(earmeter.enhance(audio, RATE))[-1]
    assert last.scores["enhanced.srmr-norm"] == pytest.approx(
        from_file.scores["iem.srmr-norm"], rel=0.05
    )


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 48000, 192000])
def test_an_idle_chain_scores_as_its_input_at_any_rate(rate):
    audio = soxr.resample(signals.speech(5), RATE, rate)
    last = signals.readings(audio, rate=rate, chain={"equaliser": {}})[-1].scores
    assert last["enhanced.srmr-norm"] == pytest.approx(last["iem.srmr-norm"], rel=0.03)


def test_a_setting_reaches_the_scores_and_is_reported():
    monitor, audio = earmeter.Monitor("tuning", RATE), signals.noisy_headset()
    monitor.set("Canceller.On", 0)
    monitor.set("extender.on", False)
    monitor.mark("no chain")
    readings = monitor.push(audio)
    assert [(e.name, e.value) for e in readings[0].events] == [
        ("canceller.on", 0), ("extender.on", 0), ("no chain", None),
    ]  # fmt: skip
    assert (
        readings[-1].scores["enhanced.quality"]
        < signals.readings(audio, "tuning")[-1].scores["enhanced.quality"] - 2
    )


@pytest.mark.parametrize(
    ("address", "value", "message"),
    [
        ("canceller.step", 5, "canceller.step is 5, but must be from 0.001 to 0.9"),
        ("canceller.step", float("nan"), "must be from"),
        ("canceller.stp", 0.1, "did you mean 'canceller.step'"),
        ("canceller.on", 0.5, "must be 0 or 1"),
        ("extender.gain_db", "loud", "must be a number"),
    ],
)
def test_a_bad_value_is_refused_by_the_monitor_and_in_a_preset(address, value, message, tmp_path):
    with pytest.raises(earmeter.InputError, match=message):
        earmeter.Monitor("tuning", RATE).set(address, value)
    stage, name = address.split(".")
    (tmp_path / "p.toml").write_text(f"[channels]\niem = 1\n[chain.{stage}]\n{name} = {value!r}")
    with pytest.raises(earmeter.InputError, match=f"p.toml: .*{message}"):
        load_rig(tmp_path / "p.toml")


def test_a_saved_rig_needs_no_other_file_and_reads_the_same(tmp_path):
    (tmp_path / "mine.toml").write_text(
        "rate_hz = 8000\ntop_modulation_hz = 30\n[limit]\nrange_db = 20"
    )
    (tmp_path / "rig.toml").write_text(
        "model = 'dnn'\n[channels]\niem = 1\noem = 2\n[metrics]\niem = ['mine.toml', 'srmr']\n"
        "[ratings.mine]\nintercept = 1\nslope = 2\nleast = 0\nmost = "
        "5\n[chain.Extender]\nGain_dB = -3"
    )
    rig = load_rig(tmp_path / "rig.toml")
    (tmp_path / "elsewhere").mkdir()
    save_rig(rig, tmp_path / "elsewhere" / "saved.toml")
    again, audio = load_rig(tmp_path / "elsewhere" / "saved.toml"), signals.noisy_headset()
    assert again.enhancers.values["extender.gain_db"] == -3
    assert again.model is rig.model
    assert signals.readings(audio, again)[-1].scores == signals.readings(audio, rig)[-1].scores


def test_a_preset_cannot_load_code(tmp_path):
    for text, message in (
        ("plugins = ['x.py']\n", "never runs code"),
        ("chain.soft_gate = {}\n", "--plugin"),
    ):
        (tmp_path / "p.toml").write_text(text + "[channels]\niem = 1")
        with pytest.raises(earmeter.InputError, match=message):
            load_rig(tmp_path / "p.toml")


def test_the_example_plug_in_gates_and_its_parameters_are_declared():
    x = np.append(signals.white(1, 1e-4), signals.white(1, 0.1))
    out = earmeter.enhance(x, RATE, "single", plugins=[EXAMPLE])
    assert out[:RATE].std() < 0.02 * x[:RATE].std()
    assert out[-8000:].std() == pytest.approx(x[-8000:].std(), rel=0.01)
    opened = earmeter.enhance(
        x, RATE, "single", values={"soft_gate.threshold_db": -90}, plugins=EXAMPLE
    )
    assert opened[:RATE].std() > 0.8 * x[:RATE].std()


def test_a_plug_in_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab_plug.py").write_text(EXAMPLE.read_text())
    (tmp_path / "lab_plug-1.dist-info").mkdir()
    (tmp_path / "lab_plug-1.dist-info/METADATA").write_text("Name: lab-plug\nVersion: 1")
    (tmp_path / "lab_plug-1.dist-info/entry_points.txt").write_text(
        "[earmeter.processors]\nhush = lab_plug:SoftGate"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert load_rig("single", chain={"hush": {"time_ms": 5}}).enhancers.values["hush.time_ms"] == 5
    assert "hush.on" in load_rig("single", plugins=["hush"]).enhancers.values


def spin(x):
    while True:
        x = x + 1


FAULTS = {
    "raised ZeroDivisionError": lambda x: 1 // 0,
    "raised SystemExit": lambda x: sys.exit(1),
    "returned NaN": lambda x: x * np.nan,
    "overflowed": lambda x: x + np.inf,
    r"returned shape \(\)": lambda x: None,
    "too slow, and took": lambda x: time.sleep(0.05) or x,
    "too slow, and gave no answer": spin,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_plug_in_that_goes_wrong_is_bypassed_and_named(message):
    class Flaky(Processor):
        gain = Parameter(1, 0, 2)
        calls = 0

        def process(self, inner, outer):
            self.calls += 1
            return FAULTS[message](inner) if self.calls > 5 else inner

    last = signals.readings(signals.speech(6), plugins=[Flaky])[-1]
    (warning,) = last.warnings
    assert re.match(f"flaky is bypassed: .*{message}", warning)
    assert last.scores["enhanced.srmr-iem"] == pytest.approx(last.scores["iem.srmr-iem"], rel=0.03)
    signals.wait_for(lambda: all(t.name != "earmeter-plug-in" for t in threading.enumerate()))


def test_a_plug_in_that_returns_1e9_spoils_no_other_score():
    class Loud(Processor):
        def process(self, inner, outer):
            return np.full_like(inner, 1e9)

    audio = signals.noisy_headset()
    readings = signals.readings(audio, "tuning", plugins=[Loud])
    assert all(v is None or np.isfinite(v) for r in readings for v in r.scores.values())
    assert (
        readings[-1].scores["iem.quality"]
        == signals.readings(audio, "headset")[-1].scores["iem.quality"]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import nothing_here", "ModuleNotFoundError"),
        ("x = (", "SyntaxError"),
        ("x = 1", "no subclass"),
    ],
)
def test_a_plug_in_file_that_cannot_load_says_why(text, message, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(earmeter.InputError, match=f"mine.py: .*{message}"):
        load_rig("single", plugins=[tmp_path / "mine.py"])


def test_a_stage_that_is_off_does_not_run_and_returns_without_its_old_sound():
    heard = []

    class Late(Processor):
        delay = 400

        def __init__(self):
            self.held = np.ones(400, np.float32)  # stands for sound from before its rest

        def process(self, inner, outer):
            heard.append(inner.size)
            out, self.held = np.split(np.concatenate((self.held, inner)), [inner.size])
            return out

    rig = load_rig("single", plugins=[Late], chain={"late": {"on": 0}})
    chain, silence = new_chain(rig.enhancers, RATE), np.zeros(1024, np.float32)
    chain.process(silence, silence)
    assert not heard
    chain.set("late.on", 1)
    assert not chain.process(silence, silence).any()
    assert heard == [1024]


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_resting_chain_joins_in_step_and_disturbs_no_other_score(rate):
    audio = soxr.resample(signals.speech(9), RATE, rate)
    always, resting = (earmeter.Monitor("single", rate, chain={"equaliser": {}}) for _ in "ab")
    resting.chain_rests = True
    early = resting.take(Block(audio[: 2 * rate]))
    resting.set("equaliser.on", 1)
    steps, expected = early + resting.take(Block(audio[2 * rate :])), always.take(Block(audio))
    assert early[-1].reading.reasons["enhanced.quality"] == "chain not in use"
    for step, other in zip(steps, expected, strict=True):
        assert step.reading["iem.srmr-iem"].value == other.reading["iem.srmr-iem"].value
    ours, theirs = (last.hops["enhanced"].spectra for last in (steps[-1], expected[-1]))
    np.testing.assert_allclose(ours, theirs, atol=1e-6 * np.abs(theirs).max())
