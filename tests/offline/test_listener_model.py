"""The listener model from stems, against people and against what its inputs must give."""

import numpy as np
import pytest
import soundfile
from scipy import optimize, signal

import earmeter
from tests import signals
from tests.signals import DATA, RATE, at, needs_data, noise_like, twice


def from_stems(speech, noise, snr_db=0, **options):
    return earmeter.intelligibility(None, RATE, speech, noise * 10 ** (-snr_db / 20), **options)


def threshold_db(speech, noise):
    return optimize.brentq(
        lambda snr: from_stems(speech, noise, snr).score - 0.5, -40, 20, xtol=0.02
    )


def hawley_errors_db():
    voices, errors = signals.talkers(4, 4), []
    for row in signals.table("tables/srt_hawley2004.csv"):
        azimuths = [float(azimuth) for azimuth in row["interferer_azimuths_deg"].split()]
        thresholds = [
            threshold_db(
                at(v, 0), sum(at(noise_like(v, seed), a) for seed, a in enumerate(azimuths))
            )
            for v in voices
        ]
        errors.append(np.mean(thresholds) - float(row["srt_binaural_db"]))
    return np.array(errors) - errors[0]


def keyword_errors():
    voices = signals.talkers(20, 8)
    return np.array(
        [
            np.mean(
                [
                    from_stems(twice(v), twice(noise_like(v)), float(row["snr"])).score
                    for v in voices
                ]
            )
            - float(row["mean"])
            for row in signals.table("tables/ieee_keywords_vs_snr_uw.csv")
        ]
    )


def masker_thresholds_db():
    voices = signals.talkers(56, 4)
    recorded = {
        name: soundfile.read(DATA / f"noise/maskers/{name}.wav")[0] for name in ("BMN3", "SSN")
    }
    thresholds = {}
    for index, voice in enumerate(voices[:6]):
        babble = np.sum(voices[8 * index + 8 : 8 * index + 16], axis=0)
        maskers = {name: x[index * voice.size :][: voice.size] for name, x in recorded.items()}
        for name, x in (maskers | {"babble": babble, "steady babble": noise_like(babble)}).items():
            thresholds.setdefault(name, []).append(threshold_db(twice(voice), twice(x / x.std())))
    return {name: float(np.mean(values)) for name, values in thresholds.items()}


@needs_data
def test_binaural_thresholds_are_within_0_7_db_of_hawleys():
    assert np.sqrt(np.mean(hawley_errors_db() ** 2)) <= 0.7


@needs_data
def test_scores_are_within_5_points_of_the_keyword_curve():
    assert np.abs(keyword_errors()).max() <= 0.05


@needs_data
def test_modulated_noise_is_easiest_and_babble_hardest():
    found = masker_thresholds_db()
    assert found["BMN3"] < found["SSN"] < found["babble"]
    assert found["steady babble"] < found["babble"]


def test_band_snrs_are_those_that_were_set():
    talker = twice(signals.white(4, seed=1))
    result = from_stems(talker, twice(signals.white(4)) * [0.1, 2])
    # A narrow band's mean in dB lies a little under its mean power.
    np.testing.assert_allclose(result.band_snr_db[:, 4:], [[20.3] * 12, [-5.7] * 12], atol=0.8)
    assert result.winning_ears == ("left",) * 16
    assert result.better_ear == pytest.approx(result.left)
    assert (result.source, result.mapping, result.scale) == ("stems", "listener", "sentences")


def test_the_better_ear_is_chosen_band_by_band():
    filters = (signal.butter(8, 1500, kind, fs=RATE, output="sos") for kind in ("low", "high"))
    low, high = (signal.sosfilt(sections, signals.white(4)) for sections in filters)
    result = from_stems(twice(signals.speech(4)), np.column_stack((low, high)))
    assert result.winning_ears[1] == "right"
    assert result.winning_ears[-2] == "left"
    assert result.better_ear > max(result.left, result.right) + 0.1


def test_antiphasic_noise_is_unmasked_though_neither_ear_is_better():
    voice = signals.speech(4)
    same, opposite = (
        from_stems(twice(voice), twice(noise_like(voice)) * [1, s], -8) for s in (1, -1)
    )
    assert same.score == pytest.approx(same.better_ear, abs=1e-3)
    assert opposite.better_ear == pytest.approx(same.better_ear, abs=1e-3)
    assert 3 < opposite.effective_snr_db - same.effective_snr_db < 9


def test_single_words_are_harder_than_sentences():
    stems = signals.scene(0, 30)
    assert from_stems(*stems).score > 0.99
    assert from_stems(*stems, scale="words").score == pytest.approx(0.816, abs=0.01)


def test_any_two_of_mixture_speech_and_noise_will_do():
    speech, noise = signals.scene(45, -8)
    expected = from_stems(speech, noise).score
    for given in ({"speech": speech}, {"noise": noise}):
        result = earmeter.intelligibility(speech + noise, RATE, **given)
        assert result.score == pytest.approx(expected, abs=1e-3)


def test_a_silent_stem_is_an_answer_and_no_error():
    speech, noise = signals.scene(0, 0)
    assert from_stems(speech, 0 * noise).score > 0.99
    assert from_stems(0 * speech, noise).reason == "no audible speech"


@pytest.mark.parametrize("model", ["dnn", "rf"])
def test_the_shipped_mappings_follow_their_labels(model):
    for snr_db in (-15, -4, 10):
        stems = signals.scene(0, snr_db)
        result = from_stems(*stems, model=model)
        assert result.score == pytest.approx(from_stems(*stems).score, abs=0.15)
        assert "model-labelled" in result.scale
