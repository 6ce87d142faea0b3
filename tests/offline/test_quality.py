import json

import numpy as np
import pytest
import soxr

import earmeter
from scripts.studies import check_quality, damage
from tests import signals
from tests.signals import RATE, needs_data, speech, white


def quality(x, rate=RATE):
    return earmeter.quality(x, rate).score


@needs_data
def test_it_follows_pesq_and_the_order_of_the_papers_conditions():
    ours, pesq = (
        check_quality.on_the_papers_recordings(metric) for metric in ("quality", "pesq-nb")
    )
    assert np.corrcoef(ours.ravel(), pesq.ravel())[0, 1] >= 0.9
    assert ours.argmax(axis=1).tolist() == [0] * 10
    assert ours.argmin(axis=1).tolist() == [2] * 10
    *_, denoised, extended = ours.mean(axis=0)
    assert extended >= denoised - 3


@needs_data
@pytest.mark.parametrize("kind", damage.GRADED, ids=lambda kind: kind.__name__)
def test_it_falls_steadily_as_damage_grows(kind):
    scores = check_quality.as_damage_grows(kind)
    assert np.all(np.diff(scores) < 0)
    assert scores[-1] < scores[0] - 15


@needs_data
def test_clean_speech_cannot_be_flattered():
    assert {
        name: gains.max()
        for name, gains in check_quality.gains_by_flattery().items()
        if gains.max() > 3
    } == {}


def test_noise_clipping_and_lost_bandwidth_each_lower_it():
    x = speech(6)
    narrow = soxr.resample(x, RATE, 8000)
    assert (
        100
        >= quality(x)
        > max(quality(x + white(6, 0.005)), quality(x.clip(-0.04, 0.04)), quality(narrow, 8000)) + 8
    )


@pytest.mark.parametrize("sound", [white(3), signals.tone(3)], ids=["noise", "tone"])
def test_what_is_no_speech_scores_low(sound):
    assert 0 <= quality(sound) < 15


def test_level_and_rate_of_delivery_do_not_matter():
    x = speech(5) + white(5, 0.002)
    assert quality(x * 1e-3) == pytest.approx(quality(x), abs=0.05)
    assert quality(soxr.resample(x, RATE, 48000), 48000) == pytest.approx(quality(x), abs=3)


def test_live_and_file_scores_agree(command, wav):
    x = speech(4.5) + white(4.5, 0.003)
    live = signals.readings(x, window_s=10)[-1].scores["iem.quality"]
    row = json.loads(
        command("score", wav("a.wav", x), "--metric", "quality", "--format", "json").stdout
    )
    assert row["score"] == pytest.approx(quality(x), abs=1e-3)
    assert live == pytest.approx(quality(x), abs=1e-3)


def test_bad_input_is_refused():
    for audio, cause in (
        (np.zeros(RATE), "silent"),
        (white(0.1), "too short"),
        (np.ones((RATE, 2)), "channels"),
    ):
        with pytest.raises(earmeter.InputError, match=cause):
            quality(audio)
