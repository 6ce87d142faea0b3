import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from earmeter_dsp.resample import Resampler, resampled

RATES = [
    (48000, 8000),
    (44100, 16000),
    (16000, 8000),
    (8000, 16000),
    (192000, 16000),
    (22051, 8000),
]


def sine(hz, rate):
    return np.sin(2 * np.pi * hz * np.arange(rate) / rate).astype(np.float32)[None]


@pytest.mark.parametrize(("rate_in", "rate_out"), RATES)
def test_a_tone_in_the_passband_keeps_its_size_and_timing(rate_in, rate_out):
    hz = 0.91 * min(rate_in, rate_out) / 2
    error = resampled(sine(hz, rate_in), rate_in, rate_out) - sine(hz, rate_out)
    assert np.abs(error[0, 500:-500]).max() < 2e-3


@pytest.mark.parametrize(("rate_in", "rate_out"), [r for r in RATES if r[0] > r[1]])
def test_nothing_folds_back_from_above_the_new_nyquist_frequency(rate_in, rate_out):
    folded = resampled(sine(1.003 * rate_out / 2, rate_in), rate_in, rate_out)
    assert np.abs(folded[0, 500:-500]).max() < 10 ** (-65 / 20)


def test_it_agrees_with_soxr_in_the_passband_and_in_power():
    x = np.random.default_rng(0).standard_normal(48000, np.float32)
    ours, theirs = resampled(x[None], 48000, 8000)[0], soxr.resample(x, 48000, 8000)
    error, wanted = (
        np.abs(np.fft.rfft(y * np.hanning(8000))) ** 2 for y in (ours - theirs, theirs)
    )
    assert error[:3640].sum() < 1e-7 * wanted.sum()
    assert np.std(ours) == pytest.approx(np.std(theirs), rel=0.002)


@given(st.sampled_from(RATES), st.lists(st.integers(0, 6000), max_size=12))
def test_blocks_join_up_exactly(rates, cuts):
    x = np.random.default_rng(0).standard_normal(6000, np.float32)
    stream = Resampler(*rates)
    pieces = [stream.push(piece) for piece in np.split(x, sorted(cuts))]
    np.testing.assert_array_equal(np.concatenate(pieces), Resampler(*rates).push(x))
