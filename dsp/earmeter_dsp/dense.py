"""The dense layer of the networks: a matrix product with a bias."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from earmeter_dsp.core import Floats, kernel
from earmeter_dsp.lanes import LOADS_HALVES, WIDTH, aligned, fma, load, store

PANEL = 32
"""Outputs are computed in whole panels of this many."""
_PAIR = 2 * WIDTH


def packed(matrix: ArrayLike) -> Floats:
    """From (..., inputs + 1, outputs), bias last, to (..., panels, inputs + 1, PANEL).

    The weights are then read in the order in which they lie in memory. Live, that reading is most
    of a layer's time, so weights that were stored in half precision stay so where they can.
    """
    *rows, outputs = np.shape(matrix)
    whole = np.pad(matrix, [(0, 0)] * len(rows) + [(0, -outputs % PANEL)])
    panels = whole.reshape(*rows, -1, PANEL).swapaxes(-2, -3)
    if LOADS_HALVES and panels.dtype == np.float16:
        return aligned(panels.view(np.uint16), np.uint16)
    return aligned(panels)


def named(arrays: Mapping[str, Floats], prefix: str, fields: Iterable[str]) -> list[Floats]:
    """The stored layers of one part of a network, `packed`, in the order of its fields."""
    return [packed(arrays[f"{prefix}_{field}"]) for field in fields]


@kernel
def dense(x: Floats, weights: Floats, out: Floats) -> None:
    """``out = x @ matrix[:-1] + matrix[-1]``, from as many columns of `x` as it has inputs.

    Four rows at a time share each load of the weights. Every row is summed in the same order.
    """
    panels, inputs, stride = len(weights), weights.shape[1] - 1, out.shape[1]
    shared = len(x) // 4 * 4
    for panel in range(panels):
        start = panel * (inputs + 1) * PANEL
        for row in range(0, shared, 4):
            for column in range(0, PANEL, _PAIR):
                a = b = c = d = load(weights, start + inputs * PANEL + column, _PAIR)
                for n in range(inputs):
                    w = load(weights, start + n * PANEL + column, _PAIR)
                    a, b = fma(x[row, n], w, a), fma(x[row + 1, n], w, b)
                    c, d = fma(x[row + 2, n], w, c), fma(x[row + 3, n], w, d)
                for later, sums in enumerate((a, b, c, d)):
                    store(out, (row + later) * stride + panel * PANEL + column, sums)
        for row in range(shared, len(x)):
            whole = load(weights, start + inputs * PANEL, PANEL)
            for n in range(inputs):
                whole = fma(x[row, n], load(weights, start + n * PANEL, PANEL), whole)
            store(out, row * stride + panel * PANEL, whole)


@kernel
def rectify(x: Floats) -> None:
    """Make the negative values of some rows zero."""
    for row in range(len(x)):
        for n in range(x.shape[1]):
            x[row, n] = x[row, n] if x[row, n] > 0 else 0


@kernel
def head(x: Floats, to_hidden: Floats, to_last: Floats) -> Floats:
    """Each row through two layers, with a rectifier between."""
    hidden = np.empty((len(x), len(to_hidden) * PANEL), np.float32)
    out = np.empty((len(x), len(to_last) * PANEL), np.float32)
    dense(x, to_hidden, hidden)
    rectify(hidden)
    dense(hidden, to_last, out)
    return out
