import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from earmeter.sources.child.playback import ElasticBuffer
from earmeter_dsp.safe_level import CEILING, HowlWatch, SafeLevel
from tests import signals


def played(raw, processed, use_processed=True, volume_db=0):
    level, size = SafeLevel(), raw.size // 1024 * 1024
    hops = (x[:size].astype(np.float32).reshape(-1, 1024, 1) for x in (raw, processed))
    return np.concatenate(
        [level.push(*pair, use_processed, volume_db) for pair in zip(*hops, strict=True)]
    )[:, 0]


@given(
    st.sampled_from([0, 1e-9, 1, 1e9, np.nan, np.inf]),
    st.sampled_from([1e-3, 1, 1e9]),
    st.floats(-40, 20),
    st.integers(0, 30000),
)
def test_nothing_gets_past_the_ceiling(value, gain, volume_db, start):
    raw = gain * signals.speech(2)
    processed = raw.copy()
    processed[start : start + 3000] = value
    assert np.abs(played(raw, processed, True, volume_db)).max() <= CEILING


def test_it_fades_in_and_limits_without_clipping():
    out = played(*[signals.tone(3, 500, 5)] * 2)
    assert np.abs(out[:1500]).max() < 0.1 * CEILING
    steady = np.abs(np.fft.rfft(out[-8000:] * np.hanning(8000)))
    assert steady[750] < 1e-3 * steady[250]
    assert np.abs(out[-8000:]).max() > CEILING / 2


def test_raw_and_processed_are_as_loud_by_the_broadcast_standard():
    raw = 0.3 * signals.speech(12)
    processed = 20 * signal.sosfilt(signal.butter(2, 900, "high", fs=16000, output="sos"), raw)
    k_weighting = [  # ITU-R BS.1770, at 48 kHz
        [1.53512486, -2.69169619, 1.19839281, 1, -1.69065929, 0.73248077],
        [1, -2, 1, 1, -1.99004745, 0.99007225],
    ]
    a, b = (
        signal.sosfilt(k_weighting, signal.resample_poly(played(raw, processed, use), 3, 1))[
            96000:
        ].std()
        for use in (False, True)
    )
    assert abs(20 * np.log10(a / b)) < 1


@pytest.mark.parametrize(("loop_gain", "howls"), [(0.3, False), (2, True)])
def test_a_room_that_feeds_back_is_caught(loop_gain, howls):
    level, watch, found = SafeLevel(), HowlWatch(), False
    room, state = signal.iirpeak(1200, 3, fs=16000), np.zeros(2)
    returning = [np.zeros(1024)] * 3
    for speech in signals.speech(12.8).reshape(-1, 1024):
        echo, state = signal.lfilter(*room, returning.pop(0), zi=state)
        heard = (speech + loop_gain * echo).astype(np.float32)[:, None]
        returning.append((out := level.push(heard, heard, False, 0))[:, 0])
        found |= watch.push(out, level.limited)
    assert found == howls


@pytest.mark.parametrize("drift", [-0.001, 0.001])
def test_the_buffer_absorbs_the_drift_between_two_clocks(drift):
    buffer, owed, out = ElasticBuffer(8000, 1), 0.0, []
    for block in (
        np.sin(np.arange(8000 * 600) * 0.05, dtype=np.float64)
        .astype(np.float32)
        .reshape(-1, 160, 1)
    ):
        buffer.put(block)
        owed += 160 * (1 + drift)
        out.append(np.frombuffer(buffer.take(4 * int(owed)), np.float32))
        owed %= 1
    assert np.abs(np.diff(np.concatenate(out)[4000:], 2)).max() < 0.004
    assert 0.05 < buffer.seconds < 0.3
