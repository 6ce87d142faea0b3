"""Runs a stack of dilated causal convolutions on a stream."""

from typing import Any, NamedTuple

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
def run_stack(x: Floats, state: Any) -> Floats:
    """`Stack.push` for other kernels."""
    first, mix, back, last, past, counter = state
    out = np.empty((len(x), len(last) * PANEL), np.float32)
    width, seen = past.shape[2], counter[0]
    counter[0] += len(x)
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
    return out


class Stack:
    """A temporal convolutional network. Its receptive field is 2 ** blocks hops."""

    def __init__(self, weights: StackWeights) -> None:
        blocks = len(weights.mix)
        self._past = np.zeros((blocks, 1 << blocks - 1, len(weights.first) * PANEL), np.float32)
        self.state = *weights, self._past, np.zeros(1, np.intp)

    def reset(self) -> None:
        """Forget all audio so far."""
        self._past.fill(0)

    def push(self, features: Floats) -> Floats:
        """(hops, inputs) to (hops, outputs)."""
        return run_stack(features, self.state)
