"""Train the bandwidth extender's network, presets/models/extender.npz."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from earmeter_dsp.enhance.extender import log_gains
from earmeter_dsp.enhance.extender_features import BANDS, CENTRES_HZ, FEATURES
from scripts.studies import layers
from scripts.studies.extender_examples import FLOOR, Examples, examples
from scripts.studies.folds import Arrays, Recipe, train_folds
from scripts.studies.layers import Parameters
from scripts.studies.talker_examples import FEATURE_STEP

RECIPE = Recipe(
    "extender", examples, {"": 60, "fyp": 4, "vibration": 5, "bone": 2, "throat": 2}, 12
)
STEPS, STEPS_WITH_REAL = 15_000, 1500

_USED = CENTRES_HZ > 100
_CHANGED = CENTRES_HZ[_USED] > 450  # the bass stays as it is, as changing it makes the voice rough
_WEIGHTS = np.where(CENTRES_HZ < 4200, 1, 0.5)[_USED] * _CHANGED
# ESTOI (Jensen and Taal, 2016): 15 third octaves from 150 Hz, in segments of 384 ms.
_THIRDS_HZ = 150 * 2 ** (np.arange(15) / 3)
_SEGMENT = 24  # pairs of frames


def _into_thirds() -> Any:
    """The share of each band that lies in each third octave, shape (bands, 15)."""
    hz = np.arange(8000)
    triangles = np.array([np.interp(hz, CENTRES_HZ, band) for band in np.eye(BANDS)])
    inside = np.abs(np.log2(np.maximum(hz, 1)[:, None] / _THIRDS_HZ)) < 1 / 6
    return (triangles @ inside / triangles.sum(axis=1, keepdims=True))[_USED]


def _estoi(out: Any, target: Any) -> Any:
    """ESTOI's correlation, on the network's own bands. Both are logarithms of power."""

    def segments(log_power: Any) -> Any:
        power = jnp.exp(log_power) @ _into_thirds()
        power = power[:, 0::2] + power[:, 1::2]
        count = power.shape[1] // _SEGMENT * _SEGMENT
        both = jnp.concatenate((power[:, :count], power[:, -count:]), axis=1)
        return both.reshape(len(power), -1, _SEGMENT, _THIRDS_HZ.size)

    wanted = segments(target)
    spoken = wanted.sum(axis=3, keepdims=True) > 1e-3
    count = spoken.sum(axis=2, keepdims=True)

    def normalised(power: Any) -> Any:
        x = jnp.sqrt(power)
        x = spoken * (x - (x * spoken).sum(axis=2, keepdims=True) / (count + 1e-6))
        x /= jnp.sqrt((x**2).sum(axis=2, keepdims=True) + 1e-7)
        x -= x.mean(axis=3, keepdims=True)
        return x / jnp.sqrt((x**2).sum(axis=3, keepdims=True) + 1e-4)

    counted = spoken & (count >= _SEGMENT // 3)
    return (counted * normalised(segments(out)) * normalised(wanted)).sum() / (counted.sum() + 1)


def _errors(p: Parameters, arrays: Arrays) -> tuple[Any, Any, Any]:
    """The mean error in dB, ESTOI, and how far the gains that are heard jump between frames."""
    batch = Examples(*(part.astype(np.float32) for part in arrays))
    gains = log_gains(layers.stack(p, "stack", batch.features * FEATURE_STEP))
    sources = batch.power[:, 0], batch.power[:, 1], batch.level[..., None]
    parts = [jnp.exp(gains[:, :, row] + source)[..., _USED] for row, source in enumerate(sources)]
    power, target = sum(parts) + FLOOR, batch.target[..., _USED]
    out = jnp.where(_CHANGED, jnp.log(power), batch.power[:, 0][..., _USED])
    jumps = sum(
        jax.lax.stop_gradient(parts[row] / power)[:, 1:]
        * jnp.abs(jnp.diff(gains[:, :, row], axis=1))[..., _USED]
        for row in range(2)
    )
    error_db = jnp.sqrt(jnp.mean(_WEIGHTS * (4.343 * (out - target)) ** 2, axis=-1) + 1)
    return error_db.mean(), _estoi(out, target), jnp.mean(_WEIGHTS * jumps)


def fit(start: Parameters | None, batch: Callable[[], Arrays], held_out: Arrays) -> Parameters:
    p = start or layers.new_stack(np.random.default_rng(0), "stack", FEATURES, 96, 5, 3 * BANDS)
    validate = jax.jit(_errors)

    def loss(p: Parameters, arrays: Arrays) -> Any:
        error_db, estoi, jumps = _errors(p, arrays)
        return error_db / 5 - 5 * estoi + 0.4 * jumps

    def report(p: Parameters) -> str:
        return "{:.2f} dB, ESTOI {:.3f}, jumps {:.2f}".format(
            *validate(p, tuple(x[:400] for x in held_out))
        )

    steps, rate = (STEPS_WITH_REAL, 8e-4) if start else (STEPS, 2.5e-3)
    return layers.halved(layers.descend(p, loss, batch, steps, 0.1, report, rate))


if __name__ == "__main__":
    train_folds(RECIPE, fit)
