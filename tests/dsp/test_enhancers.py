import numpy as np
import pytest
from scipy import signal

import earmeter
from earmeter.engine.chain import new_chain
from earmeter.settings.rig_files import load_rig
from earmeter_dsp.enhance.processor import Parameter
from earmeter_dsp.headset_simulator.electronics import Faults
from scripts.studies import check_canceller, check_chain, check_extender
from scripts.studies.check_canceller import Cancelled
from scripts.studies.corpus import corpus
from scripts.studies.real_pairs import NEVER_TRAINED
from tests import signals
from tests.signals import RATE, needs_data

ENHANCERS = load_rig("tuning").enhancers
NOISE, TALK = {"snr_db": -5, "talking": False}, {"talking": True}


def db(above, below):
    return 10 * np.log10(np.mean(above**2) / np.mean(below**2))


def alone(stage, audio, rate=RATE, **values):
    return earmeter.enhance(audio, rate, chain={stage: values})


def gain_db(stage, hz, **values):
    x = signals.tone(1, hz)
    return db(alone(stage, x, **values)[8000:], x[8000:])


def test_the_high_pass_is_a_second_order_butterworth():
    x = signals.white(1)
    expected = signal.sosfilt(signal.butter(2, 300, "high", fs=RATE, output="sos"), x)
    np.testing.assert_allclose(alone("highpass", x, corner_hz=300), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("values", "expected_db"),
    [
        ({"bass_db": 12}, {30: 12, 300: 6, 4000: 0}),
        ({"treble_db": -10}, {100: 0, 3000: -5, 7800: -10}),
        ({"middle_db": 9, "centre_hz": 2000}, {60: 0, 2000: 9, 7800: 0}),
    ],
)
def test_the_equaliser_gives_the_gains_that_it_states(values, expected_db):
    found = {hz: gain_db("equaliser", hz, **values) for hz in expected_db}
    assert found == pytest.approx(expected_db, abs=0.1)


def test_the_chain_lags_by_what_it_states_which_is_under_20_ms():
    chain = new_chain(ENHANCERS, RATE, {"highpass.on": 0, "extender.from_hz": 6000}, live=True)
    x = signals.speech(1)
    lags = signal.correlate(chain.process(x, 0 * x), x)
    assert lags.argmax() - (x.size - 1) == chain.delay <= 0.02 * RATE


@pytest.mark.parametrize("size", [1000, 77])
@pytest.mark.parametrize("offset_ms", [0, -12])
def test_the_sound_does_not_depend_on_the_blocks(size, offset_ms):
    stems = signals.worn((2, NOISE), (1, TALK), faults=Faults(offset_ms=offset_ms))
    inner, outer = stems.sum(axis=0).T.copy()
    whole, chain = new_chain(ENHANCERS, RATE).process(inner, outer), new_chain(ENHANCERS, RATE)
    parts = [
        chain.process(inner[n : n + size], outer[n : n + size]) for n in range(0, inner.size, size)
    ]
    assert np.std(np.concatenate(parts) - whole) < 3e-4 * whole.std()


@pytest.mark.parametrize("address", ENHANCERS.parameters)
def test_no_change_makes_a_click(address):
    """A click on a low tone would show as treble, far over what either setting gives alone."""
    parameter, x = ENHANCERS.parameters[address], signals.tone(2, 440).astype(np.float32)
    others = {f"{stage}.on": 0 for stage in ENHANCERS.kinds if not address.startswith(stage)}
    quiet = others | {"extender.made": 0, "equaliser.middle_db": 9}
    treble = signal.butter(8, 3000, "high", fs=RATE, output="sos")

    def peak(first, second):
        chain = new_chain(ENHANCERS, RATE, quiet | {address: first})
        before = chain.process(0.1 * x[: RATE + 9], x[: RATE + 9])
        chain.set(address, second)
        out = np.append(before, chain.process(0.1 * x[RATE + 9 :], x[RATE + 9 :]))
        return np.abs(signal.sosfilt(treble, out)[RATE - 500 : -500]).max()

    least, most = parameter.least, parameter.most
    steady = max(peak(least, least), peak(most, most))
    assert max(peak(least, most), peak(most, least)) < max(2 * steady, 0.01 * 0.01)


def test_the_canceller_follows_a_plug_that_slips_and_is_pushed_back_in_fainter_noise():
    canceller = Cancelled()
    for change in ({}, {"seal_loss_db": 14}, {"seal_loss_db": 0, "snr_db": 12}):
        stems = signals.worn((3, TALK | {"snr_db": -5} | change), (3, {"talking": False}), (3, {}))
        canceller.push(stems[:, : 6 * RATE])
        off_db, allowed_db, _ = check_canceller.figures(canceller, stems[:, 6 * RATE :])
        assert off_db > allowed_db - 3 > 6


def test_a_leak_that_wholly_follows_the_outer_microphone_loses_over_15_db_in_speech():
    stems = signals.worn((3, NOISE | {"snr_db": -15}), (6, TALK), earpiece="deep-plug")
    stems[1, :, 0] = 0.1 * np.convolve(stems[1, :, 1], [0, 0.5, 0.3, 0.2])[:-3]
    off_db, _, gain_db = check_canceller.after_lead(stems)
    assert off_db > 15
    assert gain_db > 4


@pytest.mark.parametrize("offset_ms", [-20, 15])
@pytest.mark.parametrize("live", [False, True])
def test_the_canceller_works_with_the_channels_apart(offset_ms, live):
    def off_db(faults):
        inner, outer = signals.worn((6, NOISE), faults=faults).sum(axis=0).T.copy()
        chain = new_chain(load_rig("headset", chain={"canceller": {}}).enhancers, RATE, live=live)
        return db(inner[3 * RATE :], chain.process(inner, outer)[3 * RATE :])

    assert off_db(Faults(offset_ms=offset_ms)) == pytest.approx(off_db(Faults()), abs=1)


def test_one_channel_twice_is_enhanced_as_one_microphone():
    x = signals.noisy_headset()[:, 0]
    both, one = earmeter.enhance(signals.twice(x), RATE), earmeter.enhance(x, RATE)
    assert np.corrcoef(both, one)[0, 1] > 0.95


def test_the_extender_can_be_kept_from_the_outer_microphone():
    x = signals.noisy_headset()
    without = alone("extender", x, outer=0)
    np.testing.assert_array_equal(without, alone("extender", x * [1, 0], outer=0))
    assert np.std(alone("extender", x) - without) > 0.05 * without.std()


@pytest.mark.parametrize("inner_db", [-15, 0, 15])
def test_the_canceller_leaves_a_voice_in_quiet_alone_whatever_the_gains(inner_db):
    mixture = signals.worn((10, {"snr_db": 60})).sum(axis=0) * [10 ** (inner_db / 20), 1]
    assert np.std(alone("canceller", mixture) - mixture[:, 0]) < 0.01 * mixture[:, 0].std()


def test_the_canceller_adds_nothing_when_the_noise_outside_is_not_what_leaks_in():
    voice, noise, hiss = signals.worn((3, NOISE), (5, TALK))
    noise[:, 0] = np.roll(noise[:, 0], RATE + 123)
    out = alone("canceller", voice + noise + hiss)
    assert db(out - voice[:, 0], (noise + hiss)[:, 0]) < 0.2


@needs_data
@pytest.mark.thorough
def test_the_canceller_on_real_speech_and_noise():
    data, random = corpus("test"), np.random.default_rng(0)
    assert check_canceller.simulated(data, 20, random, talks=(False, False))["short by"] <= 3
    talking = check_canceller.simulated(data, 20, random)
    assert talking["gain"] > 4
    assert min(talking["least off"], talking["least gain"]) >= -1
    assert check_canceller.simulated(data, 10, random, snr_db=30)["least off"] >= -1
    grown_db, (then_db, *_) = check_canceller.endurance(data, random, minutes=5)
    assert grown_db <= 1
    assert then_db >= 3


@needs_data
@pytest.mark.parametrize("device", NEVER_TRAINED)
def test_the_chain_does_no_harm_in_quiet_and_helps_in_noise_on_devices_that_it_never_heard(device):
    quiet, noisy = (
        check_chain.figures(check_chain.real_cases(device, db, "test", 3)) for db in (None, 0)
    )
    assert min(quiet["chain"], quiet["inner only"]) >= -0.01
    assert noisy["chain"] >= 0.04


@needs_data
def test_the_extender_comes_closer_to_the_mouth_than_the_papers_own():
    ours, papers, denoised = (
        check_extender.means("paper-stimuli", "_ref", condition, extend)
        for condition, extend in (("_iem_NS", True), ("_iem_BWE", False), ("_iem_NS", False))
    )
    assert ours[0] <= 0.8 * papers[0]
    assert ours[1] >= denoised[1]


def test_the_extender_fills_the_treble_at_any_level_and_keeps_silence_silent():
    x = signals.speech(4)
    dull = signal.sosfilt(signal.butter(10, 1800, fs=RATE, output="sos"), x)
    treble = signal.butter(8, (2500, 6000), "band", fs=RATE, output="sos")
    out = alone("extender", dull)
    before, after, true = (
        signal.sosfilt(treble, y).reshape(-1, 400).std(axis=1) for y in (dull, out, x)
    )
    assert np.median(before / true) < 0.1
    assert 0.4 < np.median(after / true) < 2.5
    assert db(1000 * alone("extender", dull / 1000) - out, out) < -30
    assert not earmeter.enhance(np.zeros((RATE, 2)), RATE).any()


@pytest.mark.parametrize("rate", [8000, 44100])
def test_enhanced_audio_has_the_length_and_the_timing_of_its_input(rate):
    x = np.sin(np.arange(rate + 17) * 2 * np.pi * 500 / rate) * np.hanning(rate + 17)
    out = earmeter.enhance(x, rate, values={"highpass.on": 0, "extender.on": 0})
    np.testing.assert_allclose(out, x, atol=1e-3)


@pytest.mark.parametrize(
    "arguments",
    [(5, 0, 1), (0, 1, 0), (1, 0, 2, "", "log"), (0, 0, np.inf), (0, 0, 1, "", "cubic")],
)
def test_an_impossible_parameter_is_refused(arguments):
    with pytest.raises(ValueError, match=r"range|must be"):
        Parameter(*arguments)
