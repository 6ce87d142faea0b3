"""Runs a causal stack whose weights are shared by the 16 bands."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.dense import PANEL, dense, packed
from earmeter_dsp.lanes import WIDTH, aligned, filled, fma, load, rectified, store, total

BANDS = 16
NEIGHBOURLY = 16
"""This many of a band's inputs are also given to the two bands beside it."""
_LANES = min(2 * WIDTH, BANDS)
_OUTPUTS = 8 * WIDTH // _LANES


class BandWeights(NamedTuple):
    """Each matrix is (inputs + 1, outputs), with its bias last. Widths are multiples of 8."""

    first: Floats
    context: Floats
    """From what holds for all bands, to be added to each."""
    identity: Floats
    """A learnt embedding of each band, shape (width, 16)."""
    mix: Floats
    across: Floats
    """One for each block: from its input's mean over the bands, to be added to its hidden layer."""
    back: Floats
    last: Floats

    @classmethod
    def named(cls, arrays: Mapping[str, Floats]) -> Self:
        """The two layers that are not run by band are `packed`."""
        forms = (packed if name in ("context", "across") else aligned for name in cls._fields)
        return cls(*(form(arrays[f"band_{n}"]) for form, n in zip(forms, cls._fields, strict=True)))


@kernel
def _with_four(sums: Any, inputs: Any, weights: Floats, row: int, column: int) -> Any:
    return (
        fma(weights[row, column], inputs, sums[0]),
        fma(weights[row, column + 1], inputs, sums[1]),
        fma(weights[row, column + 2], inputs, sums[2]),
        fma(weights[row, column + 3], inputs, sums[3]),
    )


@kernel
def _shared(x: Floats, weights: Floats, out: Floats) -> None:
    """The same dense layer on each band: (inputs, 16) to (outputs, 16).

    Eight registers of sums are under way: four outputs of two each, or on AVX-512 eight of one.
    """
    inputs, zeros = len(weights) - 1, filled(0, _LANES)
    for group in range(weights.shape[1] // _OUTPUTS):
        column = group * _OUTPUTS
        for band in range(0, BANDS, _LANES):
            first = second = zeros, zeros, zeros, zeros
            for row in range(inputs):
                values = load(x, row * BANDS + band, _LANES)
                first = _with_four(first, values, weights, row, column)
                if _OUTPUTS == 8:
                    second = _with_four(second, values, weights, row, column + 4)
            for n, sums in enumerate((first + second)[:_OUTPUTS]):
                store(out, (column + n) * BANDS + band, sums + weights[inputs, column + n])


@kernel
def _run(
    x: Floats, shared: Floats, first: Floats, context: Floats, identity: Floats, mix: Floats,
    across: Floats, back: Floats, last: Floats, past: Floats, seen: int,
) -> Floats:  # fmt: skip
    out = np.empty((len(x), last.shape[1], BANDS), np.float32)
    width, inputs = first.shape[1], x.shape[1]
    wide = np.zeros((inputs + 2 * NEIGHBOURLY, BANDS), np.float32)
    h, change = np.empty((2 * width, BANDS), np.float32), np.empty((width, BANDS), np.float32)
    hidden = np.empty((width, BANDS), np.float32)
    mean, common = np.empty((1, width), np.float32), np.empty((1, len(context) * PANEL), np.float32)
    for hop in range(len(x)):
        for i in range(inputs):
            store(wide, i * BANDS, load(x[hop], i * BANDS, BANDS))
        for i in range(NEIGHBOURLY):
            for band in range(BANDS - 1):
                wide[inputs + i, band + 1] = wide[i, band]
                wide[inputs + NEIGHBOURLY + i, band] = wide[i, band + 1]
        _shared(wide, first, h)
        dense(shared[hop : hop + 1], context, common)
        for i in range(width):
            store(
                h,
                i * BANDS,
                load(h, i * BANDS, BANDS) + load(identity, i * BANDS, BANDS) + common[0, i],
            )
        for block in range(len(mix)):
            slot = past[block, (seen + hop) % (1 << block)]
            for i in range(width):
                store(h, (width + i) * BANDS, load(slot, i * BANDS, BANDS))
                store(slot, i * BANDS, load(h, i * BANDS, BANDS))
                mean[0, i] = total(load(h, i * BANDS, BANDS)) / BANDS
            _shared(h, mix[block], hidden)
            dense(mean, across[block], common)
            for i in range(width):
                store(hidden, i * BANDS, rectified(load(hidden, i * BANDS, BANDS) + common[0, i]))
            _shared(hidden, back[block], change)
            for i in range(width):
                store(h, i * BANDS, load(h, i * BANDS, BANDS) + load(change, i * BANDS, BANDS))
        _shared(h, last, out[hop])
    return out


class BandStack:
    def __init__(self, weights: BandWeights) -> None:
        blocks = len(weights.mix)
        self._weights = weights
        self._past = np.zeros((blocks, 1 << blocks - 1, weights.first.shape[1], BANDS), np.float32)
        self._seen = 0

    def reset(self) -> None:
        """Forget all audio so far."""
        self._past[:], self._seen = 0, 0

    def push(self, by_band: Floats, shared: Floats) -> Floats:
        """(hops, inputs, 16) and (hops, shared inputs) to (hops, outputs, 16)."""
        out = _run(by_band, shared, *self._weights, self._past, self._seen)
        self._seen += len(by_band)
        return out
