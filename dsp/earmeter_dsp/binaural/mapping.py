"""Trained mappings from band SNRs to a score: the paper's four, run on NumPy alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.core import Doubles
from earmeter_dsp.spectra import CRITICAL25, MEL16, Bands

Kind = Literal["lr", "svr", "rf", "dnn"]
BandSet = Literal["mel16", "critical"]
Arrays = Mapping[str, NDArray[Any]]

BAND_SETS: dict[BandSet, Bands] = {"mel16": MEL16, "critical": CRITICAL25}


def _sigmoid(x: Doubles) -> Doubles:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def elu(x: Doubles) -> Doubles:
    return np.where(x > 0, x, np.expm1(np.minimum(x, 0)))


def run_layers(arrays: Arrays, x: Doubles) -> Doubles:
    """ELU layers and a sigmoid (binaural paper, section 3); with one layer, logistic regression.

    Each layer's matrix has its bias as the last row.
    """
    names = list(takewhile(arrays.__contains__, (f"layer{n}" for n in count())))
    for name in names[:-1]:
        x = elu(x @ arrays[name][:-1] + arrays[name][-1])
    return _sigmoid(x @ arrays[names[-1]][:-1, 0] + arrays[names[-1]][-1, 0])


def _support_vectors(arrays: Arrays, x: Doubles) -> Doubles:
    distances = np.sum((x[:, None] - arrays["vectors"]) ** 2, axis=2)
    return np.asarray(np.exp(-arrays["gamma"] * distances) @ arrays["weights"] + arrays["bias"])


def _forest(arrays: Arrays, x: Doubles) -> Doubles:
    """All trees are walked at once. A leaf's children are itself, and its value is its score."""
    node = np.tile(arrays["roots"], (len(x), 1))
    for _ in range(min(int(arrays["depth"]), 200)):
        tested = np.take_along_axis(x, arrays["feature"][node], axis=1)
        node = arrays["children"][node, (tested > arrays["value"][node]).astype(int)]
    return np.asarray(arrays["value"][node].mean(axis=1), np.float64)


_RUN: dict[Kind, Callable[[Arrays, Doubles], Doubles]] = {
    "lr": run_layers,
    "svr": _support_vectors,
    "rf": _forest,
    "dnn": run_layers,
}


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    kind: Kind
    bands: BandSet
    front_end: FrontEnd
    labels: str
    """What it was trained to predict."""
    arrays: Arrays
    """``centre`` and ``spread`` scale the input; the rest belong to the kind."""

    def __call__(self, features: Doubles) -> Doubles:
        """(cases, features) to a score from 0 to 1 for each."""
        scaled = (features - self.arrays["centre"]) / self.arrays["spread"]
        return _RUN[self.kind](self.arrays, scaled).clip(0, 1)
