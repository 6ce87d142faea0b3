import pickle

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

import earmeter
from earmeter.settings.preset_files import shipped_names
from tests import reference, signals
from tests.signals import DATA, RATE, needs_data

TABULATED = [metric for metric in reference.DEFINITIONS if "toolbox" not in metric]
TOOLBOX = {"srmr-toolbox": 6.11678382, "srmr-norm-toolbox": 2.30040332}


def errors_against_the_table(score, metric):
    rows = signals.table("srmr/expected.csv")
    assert len(rows) == 62
    return np.abs(
        [score(*soundfile.read(DATA / r["file"]), metric) / float(r[metric]) - 1 for r in rows]
    )


@needs_data
@pytest.mark.parametrize("metric", TABULATED)
def test_scores_match_the_table(metric):
    errors = errors_against_the_table(lambda *given: earmeter.srmr(*given).score, metric)
    assert np.median(errors) <= 0.001
    assert errors.max() <= 0.005


@needs_data
@pytest.mark.thorough
@pytest.mark.parametrize("metric", TABULATED)
def test_the_reference_matches_the_table(metric):
    assert errors_against_the_table(reference.srmr, metric).max() <= 1e-4


@needs_data
@pytest.mark.parametrize(("metric", "published"), TOOLBOX.items())
def test_toolbox_metrics_give_the_authors_values(metric, published):
    recording = soundfile.read(DATA / "srmr/toolbox-test.wav")
    assert earmeter.srmr(*recording, metric).score == pytest.approx(published, rel=0.005)
    assert reference.srmr(*recording, metric) == pytest.approx(published, rel=1e-8)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
@pytest.mark.parametrize("metric", shipped_names("metric"))
def test_every_metric_matches_the_reference(metric, rate):
    x = soxr.resample(signals.speech(2.5) + signals.white(2.5, 1e-4), RATE, rate)
    result = earmeter.srmr(x, rate, metric)
    assert result.score == pytest.approx(reference.srmr(x, rate, metric), rel=0.005)
    assert result.rate_hz == (8000 if "iem" in metric or rate < 16000 else 16000)


def test_frames_match_the_reference_cell_by_cell():
    x = signals.speech(2)
    result, expected = earmeter.srmr(x, RATE, "srmr"), reference.frame_energies(x, RATE, 128)
    assert result.frames.shape == expected.shape == (28, 23, 8)
    np.testing.assert_allclose(result.spectrum, expected.mean(axis=0), rtol=0.05)
    assert np.median(np.abs(result.frames / expected - 1)) < 0.02


def test_a_modulated_tone_lands_in_its_own_cell():
    result = earmeter.srmr(signals.tone(4, 1000) * (1 + signals.tone(4, 18, 0.8)), RATE, "srmr")
    row, column = np.unravel_index(result.spectrum.argmax(), (23, 8))
    assert result.acoustic_hz[row] == pytest.approx(1000, rel=0.08)
    assert result.modulation_hz[column] == pytest.approx(18, rel=0.05)


@pytest.mark.parametrize("rate", [44100, 48000, 96000])
def test_the_rate_of_delivery_does_not_matter(rate):
    x = signal.sosfilt(signal.butter(2, 1000, fs=RATE, output="sos"), signals.speech(6))
    delivered = earmeter.srmr(soxr.resample(x, RATE, rate), rate)
    assert delivered.score == pytest.approx(earmeter.srmr(x, RATE).score, rel=0.01)


@pytest.mark.parametrize(
    ("kind", "bits"), [(np.int16, 16), (np.int32, 32), (np.uint8, 8), (np.int64, 16)]
)
def test_integer_pcm_scores_as_float_does(kind, bits):
    steps = np.round(signals.speech(3).astype(float) * 2 ** (bits - 1))
    pcm = (steps + 128 * (kind is np.uint8)).astype(kind)
    result, expected = earmeter.srmr(pcm, RATE), earmeter.srmr(steps / 2 ** (bits - 1), RATE)
    np.testing.assert_allclose(result.spectrum, expected.spectrum, rtol=1e-4)


@pytest.mark.parametrize("gain", [1e-5, 1e9])
def test_level_does_not_matter(gain):
    x = signals.speech(3)
    assert earmeter.srmr(gain * x, RATE).score == pytest.approx(
        earmeter.srmr(x, RATE).score, rel=1e-3
    )


def test_silence_after_speech_stays_out_of_the_slow_denormal_range():
    frames = earmeter.srmr(np.pad(signals.speech(1), (0, 20 * RATE)), RATE, "srmr").frames
    assert frames.min() > 1e4 * np.finfo(np.float32).tiny


def test_pauses_count_unless_gated():
    sentences = signals.demo_sounds.sentences("john")
    joined, apart = (
        np.concatenate([np.pad(s, (0, gap)) for s in sentences]) for gap in (0, 3 * RATE)
    )
    assert earmeter.srmr(apart, RATE).score < 0.92 * earmeter.srmr(joined, RATE).score
    gated = [earmeter.srmr(x, RATE, gate=True).score for x in (joined, apart)]
    assert gated[1] == pytest.approx(gated[0], rel=0.05)


def test_one_channel_of_several_can_be_chosen():
    x = np.column_stack((signals.white(2), signals.speech(2)))
    assert earmeter.srmr(x, RATE, channel=2).score == earmeter.srmr(x[:, 1:], RATE).score


def test_the_shortest_audio_is_one_frame():
    assert earmeter.srmr(signals.white(0.256), RATE).frames.shape == (1, 23, 8)


def test_results_pickle():
    result = earmeter.srmr(signals.speech(1), RATE)
    assert pickle.loads(pickle.dumps(result)).score == result.score


def spoilt(value):
    x = signals.white(1)
    x[8000] = value
    return x


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (np.empty(0), {}, "empty"),
        (np.zeros(RATE), {}, "silent"),
        (np.full(RATE, 0.3), {}, "silent"),
        (signals.white(0.25), {}, "too short: 250 ms, and the minimum is 256 ms"),
        (spoilt(np.nan), {}, "NaN at 0.500 s"),
        (spoilt(-np.inf), {}, "infinite value at 0.500 s"),
        (spoilt(1e30), {}, "too large"),
        (np.ones((2, RATE)), {}, r"shape \(2, 16000\).*transpose"),
        (np.ones((9, 2, 2)), {}, "shape"),
        (np.ones((RATE, 2)), {}, "2 channels: choose one"),
        (np.ones((RATE, 2)), {"channel": 3}, "no channel 3"),
        ("speech.wav", {}, "not a str"),
        ([[1, 2], [3]], {}, "differ in length"),
        (np.ones(RATE, complex), {}, "complex"),
        (signals.white(1), {"sample_rate": 0}, "sample rate is 0"),
        (signals.white(1), {"sample_rate": 44100.5}, "whole number"),
        (signals.white(1), {"metric": "pesq"}, "no metric preset 'pesq'.*srmr-iem"),
        (signals.white(3), {"gate": True}, "less than 1 s of speech"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(audio, options, cause):
    with pytest.raises(earmeter.InputError, match=cause):
        earmeter.srmr(audio, **{"sample_rate": RATE} | options)
