"""The layers of `earmeter_dsp.network`, in JAX, and the loop that trains them."""

import hashlib
import pickle
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter.outputs import replacing
from earmeter_dsp.band_network import NEIGHBOURLY
from scripts.studies.corpus import CACHE

Parameters = dict[str, Any]


def matrix(random: np.random.Generator, *shape: int, gain: float = 1) -> Any:
    """With a last row of zeros, for the bias."""
    weights = (
        gain * random.standard_normal((*shape[:-2], shape[-2] + 1, shape[-1])) / shape[-2] ** 0.5
    )
    weights[..., -1, :] = 0
    return jnp.asarray(weights, jnp.float32)


def new_stack(
    random: np.random.Generator, name: str, inputs: int, width: int, blocks: int, outputs: int
) -> Parameters:
    return {
        f"{name}_first": matrix(random, inputs, width),
        f"{name}_mix": matrix(random, blocks, 2 * width, width),
        f"{name}_back": matrix(random, blocks, width, width, gain=0.4),
        f"{name}_last": matrix(random, width, outputs, gain=0.2),
    }


def dense(x: Any, weights: Any) -> Any:
    flat = x.reshape(-1, x.shape[-1]) @ weights[:-1] + weights[-1]
    return flat.reshape(*x.shape[:-1], -1)


def shifted(x: Any, by: int, axis: int) -> Any:
    return jax.lax.pad(x, 0.0, [(by, -by, 0) if a == axis else (0, 0, 0) for a in range(x.ndim)])


def stack(p: Parameters, name: str, x: Any) -> Any:
    """On (..., hops, inputs)."""
    h = dense(x, p[f"{name}_first"])
    for block, (mix, back) in enumerate(zip(p[f"{name}_mix"], p[f"{name}_back"], strict=True)):
        now_and_then = jnp.concatenate((h, shifted(h, 1 << block, h.ndim - 2)), -1)
        h += dense(jax.nn.relu(dense(now_and_then, mix)), back)
    return dense(jax.nn.relu(h), p[f"{name}_last"])


def band_stack(p: Parameters, by_band: Any, shared: Any) -> Any:
    """On (..., hops, inputs, 16) and (..., hops, shared inputs)."""
    x = by_band.swapaxes(-1, -2)
    neighbours = (shifted(x[..., :NEIGHBOURLY], by, x.ndim - 2) for by in (1, -1))
    h = dense(jnp.concatenate((x, *neighbours), -1), p["band_first"]) + p["band_identity"].T
    h += dense(shared, p["band_context"])[..., None, :]
    for block in range(len(p["band_mix"])):
        now_and_then = jnp.concatenate((h, shifted(h, 1 << block, h.ndim - 3)), -1)
        common = dense(h.mean(axis=-2, keepdims=True), p["band_across"][block])
        hidden = jax.nn.relu(dense(now_and_then, p["band_mix"][block]) + common)
        h += dense(hidden, p["band_back"][block])
    return dense(h, p["band_last"]).swapaxes(-1, -2)


def descend[Batch](
    p: Parameters,
    loss: Callable[[Parameters, Batch], Any],
    batch: Callable[[], Batch],
    steps: int,
    decay: float,
    report: Callable[[Parameters], str],
    rate: float = 2.5e-3,
    reports: int = 10,
) -> Parameters:
    """If it is stopped, the same call goes on from its last report."""
    schedule = optax.warmup_cosine_decay_schedule(0, rate, 100, steps, 2e-5)
    matrices = jax.tree.map(lambda w: optax.contrib.MuonDimensionNumbers(w.ndim - 2, w.ndim - 1), p)
    muon = optax.contrib.muon(
        schedule, weight_decay=decay, muon_weight_dimension_numbers=matrices, consistent_rms=0.2
    )
    optimiser = optax.chain(optax.clip_by_global_norm(3), muon)
    state, started = optimiser.init(p), time.monotonic()

    @jax.jit
    def step(p: Parameters, state: Any, examples: Batch) -> tuple[Parameters, Any]:
        updates, state = optimiser.update(jax.grad(loss)(p, examples), state, p)
        return optax.apply_updates(p, updates), state

    examples, resumed = batch(), 0
    start = b"".join(np.asarray(x).tobytes() for x in jax.tree.leaves((p, examples, steps, rate)))
    checkpoint = CACHE / f"descent-{hashlib.sha256(start).hexdigest()[:12]}.pickle"
    if checkpoint.exists():
        p, state, resumed = pickle.loads(checkpoint.read_bytes())
    for done in range(1, steps + 1):
        if done > resumed:
            p, state = step(p, state, examples)
            if done % (steps // reports) == 0:
                print(f"step {done}, {time.monotonic() - started:.0f} s: {report(p)}", flush=True)
                with replacing(checkpoint) as unfinished:
                    unfinished.write_bytes(pickle.dumps((p, state, done)))
        examples = batch()
    checkpoint.unlink(missing_ok=True)
    return p


def halved(p: Parameters) -> dict[str, Any]:
    return {name: np.asarray(weights, np.float16) for name, weights in p.items()}
