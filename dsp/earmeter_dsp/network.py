"""Runs a stack of dilated causal convolutions, hop by hop."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.lanes import WIDTH, aligned, filled, fma, load, store

_COLUMNS = min(32, 4 * WIDTH)  # of a layer at a time


class StackWeights(NamedTuple):
    """Each matrix is (inputs + 1, outputs), with its bias last. Widths are multiples of 32."""

    first: Floats
    mix: Floats
    """One for each block: from its input now and 2 ** block hops ago, to its hidden layer."""
    back: Floats
    """One for each block: from its hidden layer, to be added to its input."""
    last: Floats


def named(arrays: Mapping[str, Floats], prefix: str, fields: Iterable[str]) -> list[Floats]:
    """The stored weights of one part of a network, in the order of its fields."""
    return [aligned(arrays[f"{prefix}_{field}"]) for field in fields]


@kernel
def dense(x: Floats, weights: Floats, rectify: bool, out: Floats) -> None:
    """``out = x @ weights[:-1] + weights[-1]`` for an even number of inputs."""
    inputs, outputs = len(weights) - 1, weights.shape[1]
    for column in range(0, outputs, _COLUMNS):
        even, odd = load(weights, inputs * outputs + column, _COLUMNS), filled(0, _COLUMNS)
        for row in range(0, inputs, 2):
            at = row * outputs + column
            even = fma(x[np.uint64(row)], load(weights, at, _COLUMNS), even)
            odd = fma(x[np.uint64(row + 1)], load(weights, at + outputs, _COLUMNS), odd)
        store(out, column, even + odd)
    if rectify:
        for column in range(outputs):
            out[column] = out[column] if out[column] > 0 else 0


@kernel
def _run(
    x: Floats, first: Floats, mix: Floats, back: Floats, last: Floats,
    past: Floats, seen: int, out: Floats,
) -> None:  # fmt: skip
    width = first.shape[1]
    h, change = np.empty(2 * width, np.float32), np.empty(width, np.float32)
    hidden = np.empty(mix.shape[2], np.float32)
    for hop in range(len(x)):
        dense(x[hop], first, False, h)
        for block in range(len(mix)):
            slot = past[block, (seen + hop) % (1 << block)]
            for i in range(width):
                h[width + i], slot[i] = slot[i], h[i]
            dense(h, mix[block], True, hidden)
            dense(hidden, back[block], False, change)
            for i in range(width):
                h[i] += change[i]
        for i in range(width):
            h[i] = h[i] if h[i] > 0 else 0
        dense(h, last, False, out[hop])


class Stack:
    """A temporal convolutional network. Its receptive field is 2 ** blocks hops."""

    def __init__(self, weights: StackWeights) -> None:
        blocks = len(weights.mix)
        self._weights = weights
        self._past = np.zeros((blocks, 1 << blocks - 1, weights.first.shape[1]), np.float32)
        self._seen = 0

    def reset(self) -> None:
        """Forget all audio so far."""
        self._past[:], self._seen = 0, 0

    def push(self, features: Floats) -> Floats:
        """(hops, inputs) to (hops, outputs)."""
        out = np.empty((len(features), self._weights.last.shape[1]), np.float32)
        _run(features, *self._weights, self._past, self._seen, out)
        self._seen += len(features)
        return out
