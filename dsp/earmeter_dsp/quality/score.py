"""The quality network: a causal stack on each hop, and a head on its mean over the speech."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log, tanh
from typing import NamedTuple, Self

import numpy as np

from earmeter_dsp.core import Floats
from earmeter_dsp.network import Stack, StackWeights, dense, named
from earmeter_dsp.quality.features import QualityFeatures
from earmeter_dsp.speech_gate import Voice

ROW = 64


class QualityWeights(NamedTuple):
    stack: StackWeights
    head_hidden: Floats
    head_last: Floats

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        stack = StackWeights(*named(arrays, "stack", StackWeights._fields))
        return cls(stack, *named(arrays, "head", ("hidden", "last")))


@dataclass(frozen=True, slots=True)
class Quality:
    score: float
    """From 0 to 100."""


class QualityRows:
    def __init__(self, weights: QualityWeights, voice: StackWeights) -> None:
        self._features, self._stack = QualityFeatures(voice), Stack(weights.stack)

    def reset(self) -> None:
        """Forget all audio so far."""
        self._features.reset()
        self._stack.reset()

    def push(self, audio: Floats, voice: Voice) -> Floats:
        """Shape (hops, ROW)."""
        return np.maximum(self._stack.push(self._features.push(audio, voice)), 0)


def srmr_input(srmr_norm: float) -> float:
    return min(max(log(srmr_norm) - 0.8, -1.5), 1)


def judge(weights: QualityWeights, rows: Floats, srmr_norm: float) -> Quality:
    """From the rows of a window of speech, and the SRMRnorm of that window."""
    x = np.zeros(ROW + 2, np.float32)
    x[:-2], x[-1] = np.add.reduce(rows) / len(rows), srmr_input(srmr_norm)
    hidden = np.empty(weights.head_hidden.shape[1], np.float32)
    last = np.empty(weights.head_last.shape[1], np.float32)
    dense(x, weights.head_hidden, True, hidden)
    dense(hidden, weights.head_last, False, last)
    return Quality(50 + 50 * tanh(float(last[0]) / 2))
