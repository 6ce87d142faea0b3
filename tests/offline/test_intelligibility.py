"""The blind and reference estimates."""

import numpy as np
import pytest
import soxr

import earmeter
from earmeter.weights import kemar
from earmeter_dsp.binaural.room import room_response
from scripts.studies import check_blind
from tests import signals
from tests.signals import RATE, at, needs_data, twice


def blind(audio, **options):
    return earmeter.intelligibility(audio, RATE, **options)


@needs_data
@pytest.mark.parametrize(
    ("room", "with_reference", "most"),
    [
        ("none", False, 0.06),
        pytest.param("simulated", False, 0.12, marks=pytest.mark.thorough),
        pytest.param("none", True, 0.04, marks=pytest.mark.thorough),
    ],
)
def test_unseen_talkers_noises_and_heads_are_scored_as_their_stems_are(room, with_reference, most):
    random, count = np.random.default_rng(len(room)), 60 if with_reference else 300
    found = check_blind.compare(
        list(check_blind.cases("test", "noise", room, count, random)), with_reference
    )
    assert found["rms_error"] <= most
    assert found["r"] >= 0.95
    assert 0.85 <= found["interval_holds"] <= 0.95


@pytest.mark.parametrize("voice", signals.demo_sounds.VOICES)
@pytest.mark.parametrize("azimuth_deg", [0, 60])
def test_clean_speech_is_understood(voice, azimuth_deg):
    assert blind(at(signals.speech(4, (voice,)), azimuth_deg)).score >= 0.95


@pytest.mark.parametrize(
    "noise",
    [
        twice(signals.white(10)),
        np.column_stack((signals.white(10), signals.white(10, seed=1))),
        at(signals.demo_sounds.speech_shaped_noise(), 45),
        at(signals.demo_sounds.machine_noise() * (1 + signals.tone(20, 4, 0.9)), -90),
        twice(signals.tone(10)),
    ],
    ids=["white", "independent", "speech-shaped", "modulated", "tone"],
)
def test_noise_alone_gives_no_audible_speech(noise):
    result = blind(noise)
    assert (result.score, result.reason) == (None, "no audible speech")


def test_one_clear_word_in_a_long_quiet_is_scored():
    word = np.pad(signals.speech(0.6), 3 * RATE)
    assert blind(at(word + signals.white(6.6, 1e-3), 0)).score > 0.9


def test_the_head_shields_the_ear_away_from_the_noise():
    speech, noise = signals.scene(60, -6)
    result, truth = blind(speech + noise), blind(None, speech=speech, noise=noise)
    assert result.score >= result.better_ear >= result.left > result.right + 0.3
    assert result.score == pytest.approx(truth.score, abs=0.12)
    assert result.interval[0] < result.score < result.interval[1]
    assert result.source == "blind"
    assert set(result.winning_ears[4:]) == {"left"}


def test_swapping_the_channels_swaps_the_ears():
    mixture = sum(signals.scene(60, -6))
    result, swapped = blind(mixture), blind(mixture[:, ::-1])
    expected = (result.score, result.right, result.left)
    assert (swapped.score, swapped.left, swapped.right) == pytest.approx(expected, abs=1e-4)
    np.testing.assert_allclose(swapped.band_snr_db, result.band_snr_db[::-1], atol=0.01)


@pytest.mark.parametrize("gain_db", [-30, 30])
def test_gain_does_not_matter(gain_db):
    mixture = sum(signals.scene(45, -9))
    assert blind(mixture * 10 ** (gain_db / 20)).score == pytest.approx(
        blind(mixture).score, abs=0.002
    )


def test_the_rate_does_not_matter():
    mixture = sum(signals.scene(45, -6))
    result = earmeter.intelligibility(soxr.resample(mixture, RATE, 48000), 48000)
    assert result.score == pytest.approx(blind(mixture).score, abs=0.04)


def test_identical_channels_are_scored_with_no_better_ear():
    result = blind(sum(signals.scene(0, 0)))
    assert result.score == result.left == result.right == result.better_ear > 0.4
    assert result.winning_ears == (None,) * 16
    assert "identical" in result.note


def test_with_a_dead_channel_the_other_ear_is_scored():
    mixture = sum(signals.scene(0, 0))
    result = blind(mixture * [1, 0])
    assert result.left == result.score == pytest.approx(blind(mixture).score, abs=1e-3)
    assert result.right is None
    assert "right channel is dead" in result.note


def test_of_two_talkers_the_one_in_front_is_assumed_unless_told():
    faint, loud = at(0.05 * signals.speech(4, ("cori",)), 0), at(signals.speech(4, ("john",)), 60)
    assert blind(faint + loud).score < blind(faint + loud, talker_deg=60).score - 0.1
    assert "low confidence: another talker" in blind(10 * faint + loud).note


@pytest.mark.parametrize(("delay_s", "rt60_s"), [(0.002, 0), (0.3, 0.4), (-0.12, 0.3), (2.5, 0)])
def test_a_reference_is_matched_whatever_its_delay_gain_and_room(delay_s, rt60_s):
    dry = signals.speech(10)
    response = room_response(kemar(), 30, rt60_s, 0, np.random.default_rng(0))
    speech = np.column_stack([np.convolve(dry, ear)[3 * RATE : 9 * RATE] for ear in response])
    noise = at(signals.noise_like(dry[: 6 * RATE]), -60) * 3
    start = round((3 + delay_s) * RATE)
    result = blind(speech + noise, reference=-20 * dry[start:] if delay_s < 1 else dry[RATE // 2 :])
    assert result.source == "reference"
    assert result.score == pytest.approx(blind(None, speech=speech, noise=noise).score, abs=0.04)


def test_the_wrong_reference_finds_no_speech():
    result = blind(sum(signals.scene(45, 10)), reference=signals.speech(4, ("cori",)))
    assert result.reason == "no audible speech"


STEREO = twice(signals.white(2))


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (signals.white(2), {}, "two ears"),
        (0 * STEREO, {}, "silent"),
        (STEREO[:0], {}, "empty"),
        (STEREO[:8000], {}, "minimum is 1000 ms"),
        (STEREO * [1, np.nan], {}, "NaN"),
        (None, {"speech": STEREO}, "needs the other stem"),
        (STEREO, {"speech": STEREO, "noise": STEREO[:RATE]}, "as long as each other"),
        (STEREO, {"reference": STEREO}, "reference has shape"),
        (STEREO, {"reference": np.zeros(RATE)}, "reference is silent"),
        (STEREO, {"scale": "rhymes"}, "sentences or words"),
        (STEREO, {"model": "cnn"}, "no model 'cnn'"),
        (STEREO, {"talker_deg": 400}, "from -180 to 180"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(audio, options, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        blind(audio, **options)


@pytest.mark.parametrize("short", ["reference", "speech", "noise"])
def test_a_short_reference_or_stem_is_refused_and_not_cut_to(short):
    speech, noise = signals.scene(60, 0, 8)
    given = {"speech": speech, "noise": noise}
    given = {"reference": signals.speech(8)} if short == "reference" else given
    with pytest.raises(earmeter.InputError, match=short):
        earmeter.intelligibility(speech + noise, RATE, **given | {short: given[short][: 4 * RATE]})


def test_digital_silence_in_a_reference_does_no_harm():
    clean = signals.speech(4)
    padded = np.concatenate((np.zeros(4 * RATE), clean, np.zeros(4 * RATE)))
    scores = [
        earmeter.intelligibility(
            signals.at(x, 0) + signals.twice(signals.white(x.size / RATE, 0.03)), RATE, reference=x
        ).score
        for x in (clean, padded)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.05)
