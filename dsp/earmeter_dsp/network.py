"""Runs a stack of dilated causal convolutions on a stream."""

from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.dense import PANEL, dense, rectify

_AT_ONCE = 32  # hops, which stay in the processor's cache from layer to layer


class StackWeights(NamedTuple):
    """Each is a `packed` layer, whose width is a whole number of panels."""

    first: Floats
    mix: Floats
    """One for each block: from its input now and 2 ** block hops ago, to its hidden layer."""
    back: Floats
    """One for each block: from its hidden layer, to be added to its input."""
    last: Floats


@kernel
def _run(
    x: Floats, first: Floats, mix: Floats, back: Floats, last: Floats,
    past: Floats, seen: int, out: Floats,
) -> None:  # fmt: skip
    width = past.shape[2]
    for start in range(0, len(x), _AT_ONCE):
        count = min(_AT_ONCE, len(x) - start)
        h, change = np.empty((count, 2 * width), np.float32), np.empty((count, width), np.float32)
        hidden = np.empty((count, mix.shape[1] * PANEL), np.float32)
        dense(x[start : start + count], first, h)
        for block in range(len(mix)):
            for hop in range(count):
                now, then, slot = (
                    h[hop],
                    h[hop, width:],
                    past[block, (seen + start + hop) % (1 << block)],
                )
                for i in range(width):
                    then[i], slot[i] = slot[i], now[i]
            dense(h, mix[block], hidden)
            rectify(hidden)
            dense(hidden, back[block], change)
            for hop in range(count):
                for i in range(width):
                    h[hop, i] += change[hop, i]
        rectify(h)
        dense(h, last, out[start : start + count])


class Stack:
    """A temporal convolutional network. Its receptive field is 2 ** blocks hops."""

    def __init__(self, weights: StackWeights) -> None:
        blocks = len(weights.mix)
        self._weights, self._outputs = weights, len(weights.last) * PANEL
        self._past = np.zeros((blocks, 1 << blocks - 1, len(weights.first) * PANEL), np.float32)
        self._seen = 0

    def reset(self) -> None:
        """Forget all audio so far."""
        self._past[:], self._seen = 0, 0

    def push(self, features: Floats) -> Floats:
        """(hops, inputs) to (hops, outputs)."""
        count = len(features)
        out = np.empty((count, self._outputs), np.float32)
        _run(features, *self._weights, self._past, self._seen, out)
        self._seen += count
        return out
