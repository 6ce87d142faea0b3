"""Whose speech the in-ear and enhanced scores are of."""

import logging

import numpy as np
import pytest
from scipy import signal

import earmeter
from earmeter.weights import SHIPPED, read_arrays, talker_weights
from earmeter_dsp.network import Stack
from scripts.studies import check_gate, check_wearer, talker_examples, train_talker
from scripts.studies.real_pairs import NEVER_TRAINED
from tests import signals
from tests.signals import RATE, needs_data, readings, speech, white, worn

KEYS = "iem.srmr-iem", "iem.quality", "enhanced.srmr-iem", "enhanced.quality"
OTHER = speech(12, ("ljspeech",))
SILENT = {"talking": False, "snr_db": 50}
VOICES = {"bystander_db": "someone else speaking", "playback_db": "loudspeaker playing"}


def with_other_voices(*steps, **headset):
    return worn(*steps, bystander=OTHER, playback=OTHER, **headset).sum(axis=0)


@needs_data
@pytest.mark.parametrize("device", NEVER_TRAINED)
def test_the_wearer_of_a_real_device_that_training_never_heard_is_found_and_scored(device):
    found = {c: check_wearer.on_device(device, c, most=6) for c in check_wearer.CONDITIONS}
    assert found["as recorded"]["agrees"] >= 0.9
    for condition, figures in found.items():
        assert figures["scored"] >= 0.9, condition
        assert figures["agrees"] >= found["as recorded"]["agrees"] - 0.05, condition


@needs_data
@pytest.mark.parametrize("source", ["bystander", "bystander in a room", "loudspeaker"])
@pytest.mark.parametrize("gain_db", [-20, 0, 20])
def test_other_voices_through_a_real_earbud_get_no_score(source, gain_db):
    pairs = check_wearer.through_real_earbud("test", source, gain_db, rounds=1)
    assert check_wearer.other_voice_figures(pairs, "")["fresh"] < 0.05


@pytest.mark.parametrize(("level", "reason"), VOICES.items())
@pytest.mark.parametrize("earpiece", ["earbud", "deep-plug", "sensor"])
def test_another_voice_is_named_and_never_scored(level, reason, earpiece):
    found = readings(with_other_voices((8, SILENT | {level: 0}), earpiece=earpiece), "tuning")
    for key in KEYS:
        assert all(reading.scores[key] is None for reading in found)
        assert np.mean([reading.reasons[key] == reason for reading in found]) > 0.9


def test_the_simplest_bystander_and_loudspeaker_are_never_scored():
    voice, hiss = speech(10, ("john",)), 1e-5 * white(20).reshape(-1, 2)
    leaked = 0.05 * signal.lfilter(*signal.butter(1, 1500, fs=RATE), voice)
    for pair in (np.c_[leaked, voice], np.c_[voice, 0 * voice]):
        assert not any(r.scores[KEYS[0]] for r in readings(pair + hiss, "headset"))


@pytest.mark.parametrize(("level", "reason"), VOICES.items())
def test_in_a_conversation_the_wearers_score_is_of_their_own_turns(level, reason):
    def last(db):
        turns = (
            (4, {"snr_db": 50}),
            (5, SILENT | {level: db}),
            (1.5, {"talking": True, level: -200}),
        )
        return readings(with_other_voices(*turns), "headset")

    alone, together = last(-200), last(0)
    assert (together[120].scores[KEYS[0]], together[120].reasons[KEYS[0]]) == (None, reason)
    assert together[-1].scores[KEYS[0]] == pytest.approx(alone[-1].scores[KEYS[0]], rel=0.1)


@pytest.mark.parametrize("sound", [signals.tone(6), signals.tone(6, 150), white(6)])
@pytest.mark.parametrize("level", ["snr_db", "playback_db"])
def test_tones_and_noise_get_no_score(sound, level):
    x = worn((6, SILENT | {level: 0}), noises=[sound], playback=sound).sum(axis=0)
    assert not any(reading.scores[KEYS[0]] for reading in readings(x, "headset"))


@pytest.mark.parametrize("wearer", range(6))
def test_any_simulated_headset_scores_its_wearer_from_the_first_word_on(wearer):
    x = worn((6, {"snr_db": 15}), wearer=wearer, earpiece="any", faults=True).sum(axis=0)
    assert all(reading.scores[KEYS[0]] for reading in readings(x, "headset")[28:])


def test_without_the_gate_any_voice_is_scored():
    x = with_other_voices((3, SILENT | {"bystander_db": 0}))
    assert readings(x, "headset", gate=False)[-1].scores[KEYS[0]]


@pytest.mark.parametrize(
    ("level", "whose"), [("bystander_db", "someone else's"), ("playback_db", "the loudspeaker's")]
)
def test_tune_refuses_a_take_in_which_the_wearer_never_speaks(level, whose):
    with pytest.raises(
        earmeter.InputError, match=f"by the wearer in it; the voice in it is {whose}"
    ):
        earmeter.tune(with_other_voices((8, SILENT | {level: 0})), RATE, trials=2)


def test_enhance_and_tune_warn_as_the_monitor_does(command, wav, caplog):
    x = (12 * signals.noisy_headset()[:, ::-1]).clip(-1, 1)
    expected = {warning for reading in readings(x, "headset") for warning in reading.warnings}
    assert {"clips", "swapped"} <= {word for w in expected for word in w.replace(":", "").split()}
    with caplog.at_level(logging.WARNING, "earmeter"):
        earmeter.enhance(x, RATE)
    said = (
        command("enhance", wav("a.wav", x), "b.wav").stderr,
        command("tune", "a.wav", "--out", "t.toml", "--trials", 2).stderr,
        caplog.text,
    )
    for text in said:
        assert all(warning in " ".join(text.split()) for warning in expected)


@needs_data
def test_the_one_microphone_gate_passes_speech_of_every_manner():
    for kind, shares in check_gate.manners("test").items():
        assert shares["scored"] >= 0.9, kind


@needs_data
def test_the_kernels_compute_the_networks_that_were_trained():
    example = next(talker_examples.examples("validation", "", 0))
    batch = talker_examples.Examples(*(field[None] for field in example))
    stored = {
        k: v.astype(np.float32) for k, v in read_arrays(SHIPPED / "models/talker.npz").items()
    }
    gate, said = train_talker.forward(stored, batch)

    step, weights = np.float32(talker_examples.FEATURE_STEP), talker_weights()
    inner, outer = example.voices * step
    states = [Stack(weights.gate).push(features) for features in (inner, outer)]
    inputs = np.hstack((inner, states[0], outer, states[1], example.cues * step))
    np.testing.assert_allclose(states[0][:, 0], gate[0, 0], atol=0.01)
    np.testing.assert_allclose(Stack(weights.detector).push(inputs), said[0], atol=0.01)


def test_with_an_outer_channel_of_digital_silence_the_wearer_is_still_scored():
    audio = signals.noisy_headset() * [1, 0]
    assert (
        np.mean([r.scores["iem.srmr-iem"] is not None for r in signals.readings(audio)[-40:]]) == 1
    )
