"""The quality network: a causal stack that all bands share, and a head on its mean output."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from earmeter_dsp.band_network import BandStack, BandWeights
from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.dense import head, named
from earmeter_dsp.quality.features import BANDS, quality_features
from earmeter_dsp.speech_gate import Voice

BAND_OUTPUTS = 16
ROW = BAND_OUTPUTS * BANDS
"""The outputs of the stack for one hop."""
# docs/models.md says how these were chosen.
_STEP_AT, _STEP_WIDTH, _STEP_SHARE = 0.63, 0.1, 0.3


class QualityWeights(NamedTuple):
    stack: BandWeights
    head_hidden: Floats
    head_last: Floats

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(BandWeights.named(arrays), *named(arrays, "head", ("hidden", "last")))


class QualityRows:
    def __init__(self, weights: QualityWeights) -> None:
        self._stack = BandStack(weights.stack)

    def reset(self) -> None:
        """Forget all audio so far."""
        self._stack.reset()

    def push(self, samples: Floats, voice: Voice) -> Floats:
        """From samples (hops, HOP) and the gate's findings in them, to (hops, ROW)."""
        return self._stack.push(*quality_features(samples, voice)).reshape(len(samples), ROW)


@kernel
def _head(rows: Floats, to_hidden: Floats, to_last: Floats) -> float:
    mean, share = np.zeros((1, ROW), np.float32), np.float32(1 / len(rows))
    for hop in range(len(rows)):
        for n in range(ROW):
            mean[0, n] += share * (rows[hop, n] if rows[hop, n] > 0 else np.float32(0))
    return float(head(mean, to_hidden, to_last)[0, 0])


def on_listeners_scale(share: Any, tanh: Callable[[Any], Any] = math.tanh) -> Any:
    """From the network's output to the score, both from 0 to 1. Training gives it JAX's `tanh`.

    The teachers fall evenly with damage. Listeners rate all that is nearly clean high, and drop
    steeply once damage is plain.
    """
    step = (1 + tanh((share - _STEP_AT) / _STEP_WIDTH)) / 2
    return (1 - _STEP_SHARE) * share + _STEP_SHARE * step


def window_quality(weights: QualityWeights, rows: Floats) -> float:
    """The score from 0 to 100, from the rows of a window of speech."""
    odds = _head(rows, weights.head_hidden, weights.head_last)
    return 100 * float(on_listeners_scale((1 + math.tanh(odds / 2)) / 2))
