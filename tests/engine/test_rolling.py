"""How the rolling scores follow speech, pauses and noise."""

import numpy as np
import pytest
import soundfile
from scipy import signal

import earmeter
from tests import reference, signals
from tests.signals import DATA, RATE, at, needs_data, readings, speech, tone, white

KEY = "iem.srmr-iem"


def in_ear(x):
    return signal.sosfilt(signal.butter(3, 800, fs=RATE, output="sos"), x)


def between(found, start_s, end_s):
    return [reading for reading in found if start_s <= reading.time_s <= end_s]


def test_the_first_value_comes_after_a_second_of_speech_and_the_window_fills():
    found = readings(np.concatenate((white(2, 1e-4), speech(6))))
    first = next(reading for reading in found if reading.scores[KEY])
    assert 3 <= first.time_s < 3.6
    assert first[KEY].fill == pytest.approx(0.25, abs=0.01)
    assert [between(found, t, 9)[0].reasons[KEY] for t in (1, 2.6)] == ["no speech", "warming up"]
    assert found[-1][KEY].fill == 1


def median_with_pauses(sentences, pause_s, rate=RATE):
    x = np.concatenate([np.pad(sentence, (0, pause_s * rate)) for sentence in sentences])
    return np.median([s for reading in readings(x, rate=rate) if (s := reading.scores[KEY])])


def test_pauses_between_sentences_barely_move_the_score():
    sentences = [
        in_ear(s) for voice in ("ljspeech", "cori") for s in signals.demo_sounds.sentences(voice)
    ]
    assert median_with_pauses(sentences, 3) == pytest.approx(
        median_with_pauses(sentences, 0), rel=0.05
    )


@needs_data
@pytest.mark.parametrize("condition", ["iem", "iem_N", "ref"])
def test_pauses_between_real_sentences_barely_move_the_score(condition):
    paths = sorted((DATA / "in-ear/paper-stimuli").glob(f"*_{condition}.wav"))
    sentences = [soundfile.read(path)[0] for path in paths]
    joined, apart = (median_with_pauses(sentences, pause_s, 8000) for pause_s in (0, 3))
    assert apart == pytest.approx(joined, rel=0.05)


@needs_data
def test_every_real_in_ear_and_throat_recording_gets_a_score():
    # That one is an open-air microphone, drowned by 85 dB of noise.
    paths = [path for path in (DATA / "in-ear").rglob("*.wav") if path.name != "ref_85dB.wav"]
    assert sum(path.name.endswith("_iem_N.wav") for path in paths) == 10
    for path in paths:
        x, rate = soundfile.read(path)
        assert readings(x, rate=rate)[-1].scores[KEY], path.name


@pytest.mark.parametrize("lead_s", [0, 1])
@pytest.mark.parametrize(
    ("sound", "reason"),
    [
        (tone(10), "no speech"),
        (tone(10, 150) + tone(10, 300) + tone(10, 450), "no speech"),
        (tone(10, 1000) * (tone(10, 2) > 0), None),
        (white(10, 0.1), "no speech"),
        (in_ear(white(10, 0.1)), "no speech"),
        (white(10, 0.1) * (1 + tone(10, 4, 0.9)), "no speech"),
        (np.zeros(10 * RATE), "silent"),
    ],
    ids=["tone", "hum", "beeps", "white", "dull", "modulated", "silence"],
)
def test_what_is_no_speech_gets_no_score_and_a_reason(sound, reason, lead_s):
    found = readings(np.pad(sound, (lead_s * RATE, 0)))
    assert all(reading.scores[KEY] is None and reading.reasons[KEY] for reading in found)
    assert reason in (None, found[-1].reasons[KEY])


@pytest.mark.parametrize("background", [0, 1e-4, 0.005])
def test_in_a_pause_the_value_is_held_until_its_speech_is_30_s_old(background):
    x = np.pad(speech(7.5), (0, 33 * RATE))
    found = readings(x + white(x.size / RATE, background))
    held = between(found, 8.5, 35)
    assert {reading.reasons[KEY] for reading in held} == {"held"}
    assert len({reading.scores[KEY] for reading in held}) == 1
    assert held[-1][KEY].fill < held[0][KEY].fill
    assert found[-1].scores[KEY] is None


@pytest.mark.parametrize(
    "noise", [white(6, 1.5), signals.noise_like(speech(6)) * 15], ids=["white", "shaped"]
)
def test_noise_that_hides_the_speech_blanks_the_score_and_the_old_one_never_returns(noise):
    found = readings(speech(18) + np.pad(noise, 6 * RATE))
    assert between(found, 5, 6)[0].scores[KEY] > 1.2
    assert all(reading.scores[KEY] is None for reading in between(found, 7, 12.9))
    assert {reading.reasons[KEY] for reading in between(found, 7, 12)} == {"masked by noise"}
    assert found[-1].scores[KEY] > 1.2


def test_noise_that_creeps_up_masks_too():
    rising = signals.noise_like(speech(40)) * np.geomspace(0.01, 30, 40 * RATE)
    found = readings(speech(40) + rising)
    assert between(found, 10, 11)[0].scores[KEY]
    assert {reading.reasons[KEY] for reading in found[-20:]} == {"masked by noise"}


def test_with_the_gate_off_the_window_simply_slides():
    x = np.concatenate((speech(3), tone(8), np.zeros(5 * RATE)))
    found = readings(x, gate=False, window_s=2)
    frames = earmeter.srmr(x, RATE).frames
    expected = reference.ratio(
        frames[67:98].astype(float), 8000, "srmr-iem"
    )  # the 31 up to this hop
    assert found[100].scores[KEY] == pytest.approx(expected, rel=1e-5)
    assert KEY not in found[100].reasons
    assert (found[-1].scores[KEY], found[-1].reasons[KEY]) == (None, "silent")


def test_live_intelligibility_follows_the_noise_round_the_head():
    voice = speech(16)
    noise = 2 * signals.noise_like(voice)
    found = readings(
        at(voice, 0) + np.vstack((at(noise, 60)[: 8 * RATE], at(noise, -60)[8 * RATE :])),
        "binaural",
    )
    early, late = between(found, 7.5, 8)[0].scores, found[-1].scores
    assert early["intelligibility.left"] > early["intelligibility.right"] + 0.3
    assert late["intelligibility.right"] > late["intelligibility.left"] + 0.3


def test_live_noise_alone_is_no_audible_speech():
    found = readings(at(signals.demo_sounds.speech_shaped_noise(), 45), "binaural")
    assert all(reading.scores["intelligibility"] is None for reading in found)
    assert found[-1].reasons["intelligibility"] == "no audible speech"


@pytest.mark.parametrize("delay", [800, -1600])
def test_a_live_reference_channel_gives_the_score_of_the_stems(delay):
    clean, noise = signals.scene(45, -10, 14)
    x = np.column_stack((clean + noise, 3 * np.roll(speech(14), -delay)))
    last = readings(x, "binaural", channels={"left": 1, "right": 2, "reference": 3})[-1]
    truth = earmeter.intelligibility(None, RATE, clean[-70000:], noise[-70000:])
    assert last["intelligibility"].detail.source == "reference"
    assert last.scores["intelligibility"] == pytest.approx(truth.score, abs=0.06)


def test_two_earpieces_suspend_intelligibility_while_the_wearer_speaks():
    other, own = at(speech(6), 20), 5 * signals.worn((4, {"snr_db": 60})).sum(axis=0)
    outer, inner = np.vstack((other, own[:, [1, 1]])), np.vstack((0.1 * other, own[:, [0, 0]]))
    found = readings(np.column_stack((inner, outer))[:, [0, 2, 1, 3]], "both")
    assert between(found, 5, 6)[0].scores["intelligibility"] > 0.9
    assert {r.reasons["intelligibility"] for r in between(found, 6.6, 9)} == {"wearer speaking"}
    assert found[-1].scores["iem-left.srmr-iem"]


def test_with_a_reference_a_pause_in_fluctuating_noise_is_a_pause():
    dry = np.pad(signals.speech(5), (0, 3 * RATE))
    swell = 1 + signals.tone(8, 0.8, 0.7)
    noise = signals.at(signals.noise_like(dry) * swell * 2, 60)
    x = np.column_stack((signals.at(dry, 0) + noise, dry))
    said = readings(x, "binaural", channels={"left": 1, "right": 2, "reference": 3})
    assert {reading.reasons.get("intelligibility") for reading in said[60:]} == {None, "held"}
