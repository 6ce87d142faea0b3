import json

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

import earmeter
from earmeter.sources import demo_sounds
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
@pytest.mark.thorough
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


@needs_data
def test_clean_voices_score_high_in_any_language_and_at_any_pitch():
    assert np.mean(check_quality.clean_scores() >= 70) >= 0.95


@needs_data
def test_a_tilt_hardly_moves_it():
    assert np.abs(check_quality.moves_by_tilt()).max() <= 8


def sounds():
    """Clean speech, or speech in noise."""
    return st.builds(
        lambda voice, level: speech(4, (voice,)) + white(4, level),
        st.sampled_from(demo_sounds.VOICES),
        st.sampled_from((0, 0.001, 0.01)),
    )


@given(sounds(), st.floats(0.07, 3), st.floats(-0.3, 0.3))
def test_a_dc_offset_does_not_matter_whenever_it_starts(x, start_s, offset):
    shifted = x + offset * (np.arange(x.size) > start_s * RATE)
    assert quality(shifted) == pytest.approx(quality(x), abs=4)


@given(sounds(), st.floats(0, 5), st.floats(0, 1), st.sampled_from((8000, RATE, 44100)))
def test_silence_before_and_after_does_not_matter(x, before_s, after_s, rate):
    x = soxr.resample(x, RATE, rate)
    padded = np.pad(x, (round(before_s * rate), round(after_s * rate)))
    assert quality(padded, rate) == pytest.approx(quality(x, rate), abs=3)


@needs_data
def test_where_the_hops_fall_matters_little():
    assert np.sqrt(np.mean(check_quality.moves_by_shift() ** 2)) < 3


@given(sounds(), st.sampled_from((11025, 16000, 44100, 48000)))
def test_narrow_band_speech_scores_the_same_in_a_file_of_any_rate(x, rate):
    narrow = soxr.resample(x, RATE, 8000)
    expected = quality(narrow, 8000)
    assert quality(soxr.resample(narrow, 8000, rate), rate) == pytest.approx(expected, abs=2)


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


@pytest.mark.parametrize("silence", [0, 2500])
def test_live_and_file_scores_agree(command, wav, silence):
    x = np.pad(speech(4.5) + white(4.5, 0.003), (silence, 0))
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
