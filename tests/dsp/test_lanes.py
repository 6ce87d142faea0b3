"""The kernels that are written in lanes, against NumPy, and on processors of other widths."""

import json
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmeter
from earmeter_dsp.dense import dense, packed
from earmeter_dsp.fir import decimate, decimator
from tests import signals

SCORE = """
import json, earmeter
from earmeter_dsp.lanes import WIDTH
from tests import signals
print(json.dumps([WIDTH, earmeter.srmr(signals.speech(3), 44100, "srmr").score]))
"""


def noise(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


@given(st.integers(1, 7), st.integers(1, 400), st.integers(1, 700), st.booleans())
def test_a_decimator_keeps_every_so_many_outputs_of_its_filter(down, length, count, sparse):
    taps = noise(length).astype(float) * (np.arange(length) % (1 + sparse) == 0)
    x, out = noise((count - 1) * down + length), np.empty(count, np.float32)
    decimate(x, *decimator(taps, down), out)
    np.testing.assert_allclose(out, np.correlate(x, taps)[::down], atol=2e-4)


@given(st.integers(1, 11), st.integers(1, 70), st.integers(1, 70), st.sampled_from("fe"))
def test_a_dense_layer_gives_a_row_the_same_alone_and_among_others(rows, inputs, outputs, stored):
    x, matrix = noise(rows, inputs), noise(inputs + 1, outputs).astype(stored)
    weights = packed(matrix)
    together, alone = np.empty((2, rows, -(-outputs // 32) * 32), np.float32)
    dense(x, weights, together)
    for row in range(rows):
        dense(x[row : row + 1], weights, alone[row : row + 1])
    np.testing.assert_array_equal(together, alone)
    np.testing.assert_allclose(together[:, :outputs], x @ matrix[:-1] + matrix[-1], atol=1e-4)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 processors")
@pytest.mark.parametrize(
    ("name", "features", "width"),
    [
        ("nehalem", "+sse4.2", 4),
        pytest.param("haswell", "+avx,+avx2,+fma", 8, marks=pytest.mark.thorough),
    ],
)
def test_the_width_follows_numbas_target_and_the_score_does_not(name, features, width, tmp_path):
    target = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
    variables = os.environ | target | {"NUMBA_CACHE_DIR": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", SCORE], env=variables, cwd=signals.ROOT)
    here = earmeter.srmr(signals.speech(3), 44100, "srmr").score
    assert json.loads(said) == [width, pytest.approx(here, rel=1e-4)]
