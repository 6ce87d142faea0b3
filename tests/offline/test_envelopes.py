"""Intelligibility in rooms and after processing."""

import numpy as np
import pytest

import earmeter
from scripts.studies import check_envelopes, noises
from tests import signals
from tests.signals import RATE, needs_data


@needs_data
@pytest.mark.parametrize(
    ("table", "with_reference", "most_db"),
    [("reverberation", True, 2), ("reverberation", False, 3), ("spectral_subtraction", True, 2)],
)
@pytest.mark.thorough
def test_thresholds_shift_as_peoples_do(table, with_reference, most_db):
    voices = check_envelopes.talkers("test", 4)
    ours_db, people_db = check_envelopes.shifts_db(table, voices, with_reference)
    assert np.sqrt(np.mean((ours_db - people_db) ** 2)) <= most_db


@needs_data
@pytest.mark.thorough
def test_with_a_reference_no_classical_noise_reducer_helps_and_an_ideal_mask_does():
    gains = check_envelopes.gains_by_reducers(check_envelopes.talkers("test", 2), True, "test")
    assert gains.pop("ideal mask").mean() > 0.2
    assert {name: x.mean(0).max() for name, x in gains.items() if x.mean(0).max() > 0.1} == {}


def test_a_hall_and_muting_are_hard_and_a_vocoder_is_easy():
    found = dict(check_envelopes.in_quiet(signals.speech(8, ("john",))))
    hard = "RT60 8 s, from stems", "RT60 8 s, from stems and the dry speech"
    muted = "70% muted, blind", "70% muted, with a reference"
    assert max(found[name] for name in (*hard, *muted)) < 0.4
    assert found["16-channel vocoder, with a reference"] > 0.85
    assert min(found["clean, blind"], found["clean, with a reference"]) > 0.98


@pytest.mark.parametrize("with_reference", [False, True])
def test_spectral_subtraction_does_not_pass_for_clear_speech(with_reference):
    speech = noises.unit(signals.speech(8, ("john",)))
    noise = check_envelopes.noise_like(speech, np.random.default_rng(0)) * np.float32(
        10 ** (7 / 20)
    )
    before, after = (
        check_envelopes.score(sound, speech if with_reference else None)
        for sound in (speech + noise, check_envelopes.subtracted(8, speech, noise))
    )
    assert after < before + 0.1 < 0.45


def test_simulate_gives_stems_that_add_up_and_repeats_with_its_seed():
    speech = signals.speech(3)
    made = earmeter.simulate(speech, RATE, "babble", -3, noise_deg=92, rt60_s=0.3, seed=4)
    np.testing.assert_allclose(made.mixture, made.speech + made.noise, atol=1e-6)
    assert (made.mixture.shape, made.facts["noise_azimuth_deg"]) == ((speech.size, 2), 90)
    again = earmeter.simulate(speech, RATE, "babble", -3, noise_deg=92, rt60_s=0.3, seed=4)
    np.testing.assert_array_equal(made.mixture, again.mixture)
    worn = earmeter.simulate(speech, RATE, signals.white(4), 0, scene="headset")
    assert worn.facts["in_ear_snr_db"] > 5
    with pytest.raises(earmeter.InputError, match="azimuths"):
        earmeter.simulate(speech, RATE, scene="headset", rt60_s=1)
