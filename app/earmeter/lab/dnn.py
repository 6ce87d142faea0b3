"""The paper's network: ELU layers with batch normalisation and dropout, and a sigmoid output."""

from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter_dsp.binaural.band_snr import FrontEnd
from earmeter_dsp.binaural.mapping import BandSet, elu, run_layers
from earmeter_dsp.core import Doubles

BATCH, DROPOUT = 64, 0.5
# The paper leaves these open.
_RATE, _VALIDATION_SHARE, _EPSILON = 0.002, 0.15, 1e-3
_PATIENCE_STEPS, _PATIENCE_EPOCHS, _MOST_EPOCHS = 1000, 20, 3000

_Layers = list[dict[str, Any]]
_ADAMAX = optax.adamax(_RATE)


def layer_sizes(bands: BandSet, front_end: FrontEnd) -> tuple[int, ...]:
    """The units of each layer before the output (binaural paper, section 3).

    The text speaks of two hidden layers and lists three sizes, so the first is its input layer.
    """
    if bands == "critical":
        return (128, 128, 128) if front_end == "pooled" else (64, 128, 64)
    return (64, 128, 64) if front_end == "pooled" else (32, 64, 32)


def _loss(layers: _Layers, x: Any, scores: Any, key: Any) -> Any:
    for layer, mask_key in zip(layers[:-1], jax.random.split(key, len(layers) - 1), strict=True):
        x = jax.nn.standardize(x @ layer["weights"], axis=0, epsilon=_EPSILON)
        x = jax.nn.elu(x * layer["gain"] + layer["bias"])
        x *= jax.random.bernoulli(mask_key, 1 - DROPOUT, x.shape) / (1 - DROPOUT)
    output = jax.nn.sigmoid(x @ layers[-1]["weights"] + layers[-1]["bias"])
    return jnp.mean((output[:, 0] - scores) ** 2)


@jax.jit
def _epoch(layers: _Layers, state: Any, x: Any, scores: Any, key: Any) -> tuple[_Layers, Any]:
    def step(carried: tuple[_Layers, Any], batch: tuple[Any, ...]) -> tuple[Any, None]:
        updates, state = _ADAMAX.update(jax.grad(_loss)(carried[0], *batch), carried[1])
        return (optax.apply_updates(carried[0], updates), state), None

    return jax.lax.scan(step, (layers, state), (x, scores, jax.random.split(key, len(x))))[0]


def _folded(layers: _Layers, x: Doubles) -> dict[str, Any]:
    """Merge each normalisation, with the statistics of all the training data, into its weights."""
    arrays = {}
    for number, layer in enumerate(jax.device_get(layers)):
        weights, bias = layer["weights"], layer["bias"]
        if number < len(layers) - 1:
            z = x @ weights
            gain = layer["gain"] / np.sqrt(z.var(axis=0) + _EPSILON)
            weights, bias = weights * gain, bias - z.mean(axis=0) * gain
            x = elu(x @ weights + bias)
        arrays[f"layer{number}"] = np.vstack((weights, bias)).astype(np.float32)
    return arrays


def fit_dnn(x: Doubles, scores: Doubles, sizes: tuple[int, ...], seed: int) -> dict[str, Any]:
    """Stops early, and keeps the epoch that did best on a share of the cases set aside."""
    random = np.random.default_rng(seed)
    aside, used = np.split(random.permutation(len(x)), [max(1, round(_VALIDATION_SHARE * len(x)))])
    layers = [
        {
            "weights": random.normal(0, (2 / (inputs + outputs)) ** 0.5, (inputs, outputs)).astype(
                np.float32
            ),
            "gain": np.ones(outputs, np.float32),
            "bias": np.zeros(outputs, np.float32),
        }
        for inputs, outputs in pairwise((x.shape[1], *sizes, 1))
    ]
    state, steps = _ADAMAX.init(layers), -(-used.size // BATCH)
    best: tuple[float, int, dict[str, Any]] = np.inf, 0, {}
    for epoch in range(_MOST_EPOCHS):
        batches = np.resize(random.permutation(used), (steps, BATCH))
        key = jax.random.key(random.integers(2**31))
        layers, state = _epoch(layers, state, x[batches], scores[batches], key)
        arrays = _folded(layers, x[used])
        if (error := float(np.mean((run_layers(arrays, x[aside]) - scores[aside]) ** 2))) < best[0]:
            best = error, epoch, arrays
        if epoch - best[1] > max(_PATIENCE_EPOCHS, _PATIENCE_STEPS // steps):
            break
    return best[2]
