import dataclasses
import pickle
import subprocess
import sys
from functools import cache
from itertools import cycle

import numpy as np
import pytest
import soxr
from hypothesis import example, given
from hypothesis import strategies as st

import earmeter
from tests import signals
from tests.signals import RATE, readings, twice

KEY = "iem.srmr-iem"


def plain(reading):
    return reading.time_s, reading.scores, reading.reasons, reading.levels, reading.warnings


@cache
def four_channels(rate):
    """Someone else speaks, and then the wearer, whose right earpiece has its channels apart."""
    other = np.tile(sum(signals.scene(60, 10, 1.7)), 2) * [0.1, 0.1, 1, 1]
    own = signals.worn((1.7, {})).sum(axis=0)[:, [0, 0, 1, 1]]
    audio = np.vstack((other, own))
    audio[:, 3] = np.roll(audio[:, 3], 200)
    audio = soxr.resample(audio, RATE, rate)
    audio = audio[:, [0, 2, 1, 3]]
    return audio, [plain(reading) for reading in readings(audio, "both", rate)]


@given(st.sampled_from([8000, 44100]), st.lists(st.integers(1, 9000), min_size=1, max_size=20))
@example(44100, [1])
def test_any_block_sizes_give_the_readings_of_one_block(rate, sizes):
    audio, expected = four_channels(rate)
    for key in ("iem-left.quality", "iem-right.quality", "intelligibility"):
        assert any(scores[key] for _, scores, *_ in expected)
    monitor, found, start = earmeter.Monitor("both", rate), [], 0
    for size in cycle(sizes):
        found += monitor.push(audio[start : start + size])
        if (start := start + size) >= len(audio):
            break
    assert [plain(reading) for reading in found + monitor.finish()] == expected


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 192000])
def test_a_reading_comes_every_64_ms(rate):
    found = readings(np.zeros(round(6.4 * rate)), rate=rate)
    assert [reading.time_s for reading in found] == [n * 64 / 1000 for n in range(1, 101)]


def test_without_the_gate_a_window_as_long_as_the_file_gives_the_files_score():
    x = soxr.resample(signals.speech(5), RATE, 44100)
    last = readings(x, rate=44100, gate=False, window_s=10)[-1]
    for metric in ("srmr-iem", "srmr-norm"):
        assert last.scores[f"iem.{metric}"] == pytest.approx(
            earmeter.srmr(x, 44100, metric).score, rel=1e-6
        )


def test_any_channel_can_take_any_role():
    inner, outer = signals.worn((3, {})).sum(axis=0).T
    x = np.column_stack((outer, signals.white(3), inner))
    last = readings(x, "headset", channels={"iem": 3, "oem": 1})[-1]
    assert last.scores[KEY]
    assert last.scores == readings(np.column_stack((inner, outer)), "headset")[-1].scores


def test_integer_pcm_reads_as_float_does():
    pcm = (signals.speech(2) * 32768).astype(np.int16)
    assert plain(readings(pcm)[-1]) == plain(readings(pcm / 32768)[-1])


def test_levels_are_in_db_re_full_scale():
    x = np.column_stack((signals.tone(1, 1000, 0.1), signals.tone(1, 1000, 2).clip(-1, 1)))
    last = readings(x, "headset")[10]
    inner, outer = last.levels
    assert (inner.rms_db, inner.peak_db) == pytest.approx((-23.01, -20), abs=0.01)
    assert (inner.clipped, outer.clipped) == (False, True)
    assert last.warnings == ("channel 2 (oem) clips: lower its gain",)


def test_no_score_spans_a_gap_and_time_goes_on():
    monitor, x = earmeter.Monitor("single", RATE), signals.speech(3)
    assert monitor.push(x)[-1].scores[KEY]
    after = monitor.gap(RATE) + monitor.push(x)
    assert {reading.reasons[KEY] for reading in after[:16]} == {"gap"}
    assert all(reading.scores[KEY] is None for reading in after if reading.time_s < 5)
    assert after[-1].scores[KEY]
    assert (after[-1].time_s, after[-1].dropouts) == (6.976, 1)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_bad_sample_is_named_and_spoils_one_window_at_most(value):
    x = signals.speech(10)
    expected = readings(x)[-1].scores[KEY]
    x[2 * RATE] = value
    found = readings(x)
    assert "NaN or infinite" in found[31].reasons[KEY]
    assert all(v is None or np.isfinite(v) for reading in found for v in reading.scores.values())
    assert found[-1].scores[KEY] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("gains", "warning"),
    [
        ([1, 1], "channel 1 (left) and channel 2 (right) are identical"),
        ([1, 0], "channel 2 (right) looks dead"),
        ([1e-3, 1], "channel 1 (left) looks dead"),
        ([0, 0], "every channel is exactly zero"),
    ],
)
def test_wiring_faults_are_named(gains, warning):
    found = readings(twice(signals.speech(3) + signals.white(3, 1e-3)) * gains, "binaural")
    assert not found[5].warnings
    assert [text[: len(warning)] for text in found[-1].warnings] == [warning]


def test_a_file_may_hold_one_channel_twice():
    assert not readings(twice(signals.speech(3)), "binaural", device=False)[-1].warnings


def test_readings_are_immutable_and_pickle():
    reading = readings(signals.speech(2))[-1]
    with pytest.raises(dataclasses.FrozenInstanceError):
        reading.time_s = 0
    with pytest.raises(ValueError, match="read-only"):
        reading[KEY].detail.spectrum[0, 0] = 0
    assert plain(pickle.loads(pickle.dumps(reading))) == plain(reading)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"channels": {"iem": 3}}, "no channel 3 for the role iem"),
        ({"channels": {"iem": 0}}, "channel for iem is 0"),
        ({"channels": {"ear": 1}}, "unknown role 'ear'"),
        ({"channels": {"left": 1}}, "need each other"),
        ({"channels": [1, 2]}, "map roles to numbers"),
        ({"window_s": 0.1}, "from 1 to 600"),
        ({"window_s": 60}, "drops out after 30 s"),
        ({"windows": 2}, "windows"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(settings, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        readings(np.zeros((100, 2)), "headset", **settings)


def run_python(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout


def test_the_api_loads_neither_qt_nor_portaudio():
    loaded = run_python("import sys; from earmeter import *; print(*sys.modules)").split()
    assert not {"PySide6", "sounddevice", "jax", "sklearn"} & set(loaded)


def test_after_the_warm_up_no_kernel_is_compiled_or_loaded():
    code = """
import gc, numba, numpy as np, soxr, earmeter
from earmeter.engine.compiling import warm_up
from earmeter.sources.demo_sounds import talk
from tests.signals import noisy_headset
worn = soxr.resample(noisy_headset(), 16000, 44100)[:, [0, 1, 1]].astype(float)
Kernel = numba.core.registry.CPUDispatcher
kernels = lambda: sum(len(k.overloads) for k in gc.get_objects() if type(k) is Kernel)
monitor = earmeter.Monitor("tuning", 44100, channels={"iem": 1, "oem": 2, "left": 2, "right": 3})
warm_up(monitor.rig, 44100)
before = kernels()
voice = soxr.resample(talk("john"), 16000, 44100)[:, None]
monitor.push(voice * [0.05, 1, 1])
last = monitor.push(np.frombuffer(worn.tobytes()).reshape(-1, 3))[-20]
print(before > 0, kernels() - before, None in last.scores.values())
"""
    assert run_python(code).split() == ["True", "0", "False"]


@pytest.mark.parametrize("snr_db", [5, -5])
def test_a_live_reference_follows_a_talker_who_walks_round_the_head(snr_db):
    voice = signals.speech(40)
    noise = signals.at(signals.noise_like(voice), 60) * 10 ** (-snr_db / 20)
    speech = np.vstack((signals.at(voice, 0)[: 28 * RATE], signals.at(voice, -50)[28 * RATE :]))
    audio = np.column_stack((speech + noise, np.roll(voice, -300)))
    readings = signals.readings(audio, "binaural", channels={"left": 1, "right": 2, "reference": 3})
    for end_s in (8, 27, 39):
        part = slice(round((end_s - 4.7) * RATE), end_s * RATE)
        exact = earmeter.intelligibility(None, RATE, speech[part], noise[part])
        live = readings[round(end_s / 0.064)]["intelligibility"].detail
        assert live.effective_snr_db == pytest.approx(exact.effective_snr_db, abs=1.5)
