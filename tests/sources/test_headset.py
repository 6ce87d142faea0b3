"""The headset simulator."""

import csv
import gc
import weakref

import numpy as np
import pytest
import soundfile
from scipy import signal

import earmeter
from earmeter.sources.headset import HeadsetSource
from earmeter_dsp.headset_simulator.acoustics import Acoustics
from earmeter_dsp.headset_simulator.electronics import Faults
from earmeter_dsp.headset_simulator.headset import Headset
from scripts.studies import check_simulator, real_pairs
from tests.signals import RATE, needs_data, speech, white, worn

TALK = 4, {"snr_db": 10}


def db(above, below):
    return 20 * np.log10(above.std() / below.std())


def lag(late, early):
    return int(signal.correlate(late, early).argmax()) - (early.size - 1)


def test_voice_and_leak_follow_the_outer_microphone_as_loosely_as_real_ones():
    voice, leak = np.percentile(check_simulator.coherences(30), (10, 50, 90), axis=0).T
    assert 0.1 < voice[0] < voice[1] < 0.7
    assert 0.1 < leak[0] < 0.6 < 0.85 < leak[2]


@needs_data
def test_noise_does_to_the_scores_what_it_does_in_the_papers_recordings():
    real_quiet, real_noisy = check_simulator.papers_scores()
    quiet, noisy = check_simulator.simulated_scores([c[1] for c in real_pairs.clips("paper")])
    assert noisy == pytest.approx(real_noisy, rel=0.1)
    assert noisy / quiet == pytest.approx(real_noisy / real_quiet, abs=0.15)


def test_a_gain_an_offset_and_drift_are_as_stated():
    tidy = worn(TALK)[0]
    louder, late, drifting = (
        worn(TALK, faults=f)[0]
        for f in (Faults(gain_db=-12), Faults(offset_ms=-15), Faults(drift_ppm=500))
    )
    assert db(louder[:, 0], tidy[:, 0]) == pytest.approx(-12, abs=0.01)
    assert (lag(late[:, 0], tidy[:, 0]), lag(late[:, 1], tidy[:, 1])) == (0, 240)
    around_3_s = slice(47000, 49000)
    assert lag(drifting[around_3_s, 0], tidy[around_3_s, 0]) == pytest.approx(24, abs=1)


def test_clipping_gain_control_and_hum_are_as_stated():
    voice = worn((8, {}))[0, :, 0]
    clipped = worn((8, {}), faults=Faults(clip_db=3)).sum(axis=0)[:, 0]
    assert 20 * np.log10(np.abs(clipped).max() / voice.std()) == pytest.approx(3, abs=1)

    steps = (4, {"talking": False, "snr_db": -30}), (4, {"snr_db": -10})
    even = worn(*steps, faults=Faults(outer_gain_control=0.5, release_s=0.2))[1, :, 1]
    assert db(even[2 * RATE : 4 * RATE], even[6 * RATE :]) == pytest.approx(10, abs=0.5)

    hum = worn((8, {}), faults=Faults(hum_db=-10, mains_hz=60))[2, :, 0]
    assert db(hum, voice) == pytest.approx(-10, abs=2)
    assert np.abs(np.fft.rfft(hum)).argmax() == 60 * 8


def test_a_bystander_is_heard_outside_and_the_loudspeaker_inside():
    voice, other = worn((8, {}))[0], speech(8, ("ljspeech",))
    quiet = {"talking": False, "snr_db": 200}
    near = worn((8, quiet | {"bystander_db": -6}), bystander=other).sum(axis=0)
    played = worn((8, quiet | {"playback_db": -6}), playback=other).sum(axis=0)
    assert db(near[:, 1], voice[:, 1]) == pytest.approx(-6, abs=1)
    assert db(played[:, 0], voice[:, 0]) == pytest.approx(-6, abs=1)
    assert db(near[:, 0], near[:, 1]) < -6
    assert db(played[:, 1], played[:, 0]) < -24


@pytest.mark.parametrize("size", [4 * RATE, 777])
def test_the_sound_does_not_depend_on_the_blocks_even_after_a_change(size):
    def rendered(size):
        faults = Faults(offset_ms=7, drift_ppm=30, clip_db=8, inner_gain_control=0.5, hum_db=-30)
        source = HeadsetSource(speech(3), [white(2)], faults=faults)
        source.stems(1000)
        source.steer(snr_db=0, seal_loss_db=10)
        return np.vstack([source.stems(size).mixture for _ in range(4 * RATE // size)])[: 3 * RATE]

    np.testing.assert_allclose(rendered(size), rendered(512), atol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: HeadsetSource(speech(1), [white(1)], earpiece="muff"), "earplug, deep-plug"),
        (lambda: HeadsetSource(speech(1), [white(1)]).steer(bystander_db=0), "give bystander="),
        (lambda: HeadsetSource(speech(1), [white(1)], playback=np.zeros(9)), "not silent"),
    ],
)
def test_what_cannot_be_simulated_is_explained(make, message):
    with pytest.raises(earmeter.InputError, match=message):
        make()


def test_simulate_lists_the_faults_that_it_drew(command, wav, tmp_path):
    talkers = [wav(f"talkers/{n}.wav", speech(1.5)) for n in range(3)]
    scene = (
        "simulate",
        "set",
        "--scene",
        "headset",
        "--speech",
        talkers[0].parent,
        "--noise",
        "machine",
    )
    command(*scene, "--earpiece", "Deep-Plug", "--faults", "--bystander", f"{talkers[0]}@-5")
    with (tmp_path / "set/manifest.csv").open() as manifest:
        rows = list(csv.DictReader(manifest))
    assert len({row["gain_db"] for row in rows}) == 3
    for row in rows:
        noise = soundfile.read(tmp_path / "set" / row["noise"])[0]
        if not float(row["inner_gain_control"]) and not float(row["outer_gain_control"]):
            assert -36 < db(*noise.T) - float(row["gain_db"]) < -14
    assert "FILE@DB" in command(*scene, "--force", "--playback", "a.wav", status=2).stderr
    assert "need --scene headset" in command("simulate", "other", "--faults", status=2).stderr


def test_a_headset_is_freed_without_the_garbage_collector():
    """Each holds minutes of sound, so a set of them must not pile up."""
    random = np.random.default_rng(0)
    gc.disable()
    try:
        headset = Headset(Acoustics.random(random, "earplug"), Faults(), random, speech(1), [])
        alive = weakref.ref(headset)
        del headset
        assert alive() is None
    finally:
        gc.enable()
