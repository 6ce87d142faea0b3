"""Train the quality model, presets/models/quality.npz, on the shards of `label_quality`.

It learns from the teachers first. It is then tuned with the listeners' ratings as well: once with
each listening test left out, for `check_quality`, and once with all of them, to be shipped.
"""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from earmeter.weights import read_arrays, write_arrays
from earmeter_dsp.band_network import NEIGHBOURLY
from earmeter_dsp.quality.features import BAND_FEATURES, BANDS, SHARED_FEATURES
from earmeter_dsp.quality.score import BAND_OUTPUTS, ROW, on_listeners_scale
from scripts.studies import quality_inputs
from scripts.studies.corpus import Split, read
from scripts.studies.folds import SHIPPED, weights_path
from scripts.studies.label_quality import SHARDS
from scripts.studies.layers import Parameters, band_stack, dense, descend, halved, matrix
from scripts.studies.listening_tests import TESTS, stimuli
from scripts.studies.quality_inputs import FEATURE_STEP, UNLABELLED_SHARDS, Inputs, inputs_of
from scripts.studies.quality_targets import HOP_TARGETS, TARGETS, estimated, filled_in, targets

Arrays = dict[str, Any]

TAUGHT = "taught"
"""The fold that has learnt from the teachers alone."""
STEPS, TUNING_STEPS = 40_000, 1500
WIDTH, BLOCKS = 32, 5
PAIR_SHARDS, SHIFTED_SHARDS = 24, 20
LABELLED, PAIRS, SHIFTED, RATED = 20, 4, 6, 8  # in a batch
HEARD = 7  # of the labelled ones, by the teachers themselves
_TARGET_WEIGHTS = jnp.array([1, 0.3, 0.1, 0.3, 0.2, 0.1, 0.3, 0.2])
_TEST_SHARES = 0.25, 0.35, 0.28, 0.06, 0.06  # of the rated examples; the last two tests are small


def _joined(parts: Iterable[Arrays]) -> Arrays:
    parts = list(parts)
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _by_sound(data: Arrays) -> Arrays:
    return {name: array.reshape(-1, *array.shape[2:]) for name, array in data.items()}


@cache
def _labelled(split: Split) -> Arrays:
    data = _joined(quality_inputs.labelled(f"{split}-{n}", n) for n in range(SHARDS[split]))
    data["targets"] = targets(filled_in(data.pop("labels"), data["damage"])).astype(np.float32)
    return _by_sound(data)


@cache
def _unlabelled() -> Arrays:
    data = _by_sound(_joined(map(quality_inputs.unlabelled, range(UNLABELLED_SHARDS))))
    known = _labelled("train")
    data["targets"] = estimated(known["damage"], known["targets"], data["damage"]).astype("f")
    return data


@cache
def _pairs() -> Arrays:
    return _joined(map(quality_inputs.pairs, range(PAIR_SHARDS)))


@cache
def _shifted() -> Arrays:
    return _joined(map(quality_inputs.shifted_pairs, range(SHIFTED_SHARDS)))


def forward(p: Parameters, inputs: Inputs) -> tuple[Any, Any]:
    """The targets of each window, and those of each hop."""
    features = (x.astype(jnp.float32) * FEATURE_STEP for x in (inputs.by_band, inputs.shared))
    out = band_stack(p, *features)
    rows = jax.nn.relu(out).reshape(*out.shape[:2], ROW)
    weights = inputs.weights.astype(jnp.float32)
    mean = jnp.einsum("bt,btc->bc", weights / weights.sum(axis=1, keepdims=True), rows)
    said = dense(jax.nn.relu(dense(mean, p["head_hidden"])), p["head_last"])
    return jax.nn.sigmoid(said[:, :TARGETS]), dense(out.swapaxes(2, 3), p["by_hop"]).swapaxes(2, 3)


def _loss(p: Parameters, batch: Arrays) -> Any:
    """Labelled examples come first, then ordered pairs, shifted pairs, and any rated ones."""
    said, by_hop = forward(p, Inputs(*(batch[name] for name in Inputs._fields)))
    errors = optax.huber_loss(said[:LABELLED], batch["targets"], delta=0.15).mean(axis=0)
    hop_errors = optax.huber_loss(by_hop[:LABELLED], batch["by_hop"], delta=0.5)
    first, second = said[LABELLED : LABELLED + 2 * PAIRS, 0].reshape(PAIRS, 2).T
    least, most = batch["bounds"].T
    outside = jax.nn.relu(second - first - most) + jax.nn.relu(least - second + first)
    loss = 50 * errors @ _TARGET_WEIGHTS + 4 * hop_errors.mean() + 10 * outside.mean()
    scores = on_listeners_scale(said[LABELLED + 2 * PAIRS :, 0], jnp.tanh)
    loss += 7 * jnp.abs(jnp.diff(scores[: 2 * SHIFTED].reshape(SHIFTED, 2))).mean()
    if "ratings" in batch:
        # Each test has its own scale, so only differences within one are compared.
        misses = scores[2 * SHIFTED :] - batch["ratings"]
        loss += 14 * optax.huber_loss(misses - misses.mean(), delta=0.15).mean()
    return loss


def _batch(random: np.random.Generator, tests: Sequence[str]) -> Arrays:
    parts: dict[str, list[Any]] = {name: [] for name in (*Inputs._fields, "targets", "by_hop")}
    for data, count in ((_labelled("train"), HEARD), (_unlabelled(), LABELLED - HEARD)):
        chosen, guise = random.integers(data["weights"].shape[:2], size=(count, 2)).T
        for name, part in parts.items():
            part.append(data[name][chosen, guise] if name in Inputs._fields else data[name][chosen])
    pairs = _pairs()
    paired = random.integers(len(pairs["bounds"]), size=PAIRS)
    shifted = random.integers(len(_shifted()["weights"]), size=SHIFTED)
    batch = {"bounds": pairs["bounds"][paired]}
    for name in Inputs._fields:
        parts[name].extend((*pairs[name][paired], *_shifted()[name][shifted]))
    if tests:
        shares = np.array([_TEST_SHARES[TESTS.index(test)] for test in tests])
        rated = _rated(tests[random.choice(len(tests), p=shares / shares.sum())])
        picked = random.integers(len(rated["ratings"]), size=RATED)
        batch["ratings"] = rated["ratings"][picked]
        for name in Inputs._fields:
            parts[name].append(rated[name][picked])
    batch |= {name: np.concatenate(part) for name, part in parts.items()}
    batch["weights"] = batch["weights"].astype(np.float32)
    # Each step hears a share of the hops, which keeps it from learning its excerpts by heart.
    batch["weights"][:LABELLED] *= random.gamma(2, size=batch["weights"][:LABELLED].shape)
    return batch


_rated = cache(quality_inputs.rated)


@cache
def _whole_files(test: str) -> Inputs:
    inputs = [inputs_of(read(stimulus.file)) for stimulus in stimuli(test)]
    most = max(len(one.weights) for one in inputs)

    def padded(x: Any) -> Any:
        return np.concatenate((x, np.zeros((most - len(x), *x.shape[1:]), x.dtype)))

    return Inputs(*(np.array([*map(padded, field)]) for field in zip(*inputs, strict=True)))


def _report(p: Parameters, tests: Sequence[str] = TESTS) -> str:
    run, figures = jax.jit(forward), []
    splits: tuple[Split, ...] = "train", "validation"
    for data in map(_labelled, splits):
        said = run(p, Inputs(*(data[name][:720, 0] for name in Inputs._fields)))[0]
        figures.append(f"{100 * np.std(said[:, 0] - data['targets'][:720, 0]):.1f}")
    for test in tests:
        ratings = [stimulus.rating for stimulus in stimuli(test)]
        scores = on_listeners_scale(run(p, _whole_files(test))[0][:, 0], jnp.tanh)
        figures.append(f"{test} {np.corrcoef(scores, ratings)[0, 1]:.2f}")
    return "RMS error in training and validation, and r: " + ", ".join(figures)


def _new_weights(random: np.random.Generator) -> Parameters:
    return {
        "band_first": matrix(random, BAND_FEATURES + 2 * NEIGHBOURLY, WIDTH),
        "band_context": matrix(random, SHARED_FEATURES, WIDTH, gain=0.3),
        "band_identity": matrix(random, WIDTH - 1, BANDS),
        "band_mix": matrix(random, BLOCKS, 2 * WIDTH, WIDTH),
        "band_across": matrix(random, BLOCKS, WIDTH, WIDTH, gain=0.5),
        "band_back": matrix(random, BLOCKS, WIDTH, WIDTH, gain=0.4),
        "band_last": matrix(random, WIDTH, BAND_OUTPUTS),
        "head_hidden": matrix(random, ROW, 64),
        "head_last": matrix(random, 64, 32, gain=0.3),
        "by_hop": matrix(random, BAND_OUTPUTS, HOP_TARGETS, gain=0.3),
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--folds", nargs="*", default=[SHIPPED, *TESTS])
    options, random, taught = (
        parser.parse_args(),
        np.random.default_rng(0),
        weights_path("quality", TAUGHT),
    )
    if not taught.exists():
        batch = partial(_batch, random, ())
        p = descend(_new_weights(random), _loss, batch, options.steps, 0.1, _report, 4e-3, 5)
        write_arrays(taught, halved(p))
    for fold in options.folds:
        p = {name: jnp.asarray(w, jnp.float32) for name, w in read_arrays(taught).items()}
        batch = partial(_batch, random, [test for test in TESTS if test != fold])
        p = descend(p, _loss, batch, TUNING_STEPS, 0.1, _report, rate=5e-4, reports=1)
        del p["by_hop"]
        write_arrays(weights_path("quality", fold), halved(p))


if __name__ == "__main__":
    main()
